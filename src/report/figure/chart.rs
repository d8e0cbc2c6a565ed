//! Line charts, drawn by plotters. Its coordinates are whole, so they are drawn at twice their size.

use std::error::Error;

use maud::{Markup, html};
use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{Axis, BLUE, FAINT, Figure, INK, MUTED, PAPER, VERMILION, wrapped};

const WIDTH: u32 = 960;
const HEIGHT: u32 = 600;
const MARGIN: u32 = 20;
const LEFT: u32 = 180;
const RIGHT: u32 = 40;
const BOTTOM: u32 = 90;
const LINE: u32 = 34;
/// The left edge, width, top edge and height of the area within the axes, as shares of the chart's width.
pub const PLOT_AREA: [f64; 4] = [
    LEFT as f64 / WIDTH as f64,
    (WIDTH - LEFT - RIGHT) as f64 / WIDTH as f64,
    MARGIN as f64 / WIDTH as f64,
    (HEIGHT - MARGIN - BOTTOM) as f64 / WIDTH as f64,
];
/// Okabe and Ito's colours, which colour-blind readers can tell apart. Past these, lines are dashed.
const COLOURS: [&str; 7] = [
    BLUE, "#E69F00", INK, "#CC79A7", "#56B4E9", VERMILION, "#009E73",
];

pub struct Chart {
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
    /// Upright dashed lines.
    pub marks: Vec<f64>,
}

#[derive(Clone)]
pub struct Series {
    pub name: String,
    pub shape: Shape,
}

#[derive(Clone, PartialEq)]
pub enum Shape {
    Line(Vec<(f64, f64)>),
    /// A line with a tint under it.
    Area(Vec<(f64, f64)>),
    /// Points with whiskers, joined by a line.
    Estimates(Vec<Estimate>),
}

#[derive(Clone, Copy, PartialEq)]
pub struct Estimate {
    pub at: f64,
    pub rate: f64,
    pub low: f64,
    pub high: f64,
}

type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), Box<dyn Error>>;
type Pixel = (i32, i32);

impl Shape {
    pub fn points(&self) -> Vec<(f64, f64)> {
        match self {
            Self::Line(points) | Self::Area(points) => points.clone(),
            Self::Estimates(estimates) => estimates
                .iter()
                .map(|point| (point.at, point.rate))
                .collect(),
        }
    }
}

impl Chart {
    pub fn figure(&self, name: String, caption: &str) -> Figure {
        let (legend, mut svg) = (self.legend(), String::new());
        let height = legend
            .iter()
            .map(|((_, y), lines)| *y as u32 + LINE * lines.len() as u32)
            .max();
        let canvas = SVGBackend::with_string(&mut svg, (WIDTH, height.unwrap_or(HEIGHT)))
            .into_drawing_area();
        self.draw(&canvas, &legend)
            .expect("a string takes any drawing");
        drop(canvas);
        Figure {
            name,
            caption: caption.into(),
            svg,
        }
    }

    /// Where each name goes under the chart, and its lines.
    fn legend(&self) -> Vec<(Pixel, Vec<String>)> {
        let longest = self
            .series
            .iter()
            .map(|series| series.name.chars().count())
            .max()
            .unwrap_or(0);
        let (columns, mut y) = ((58 / (longest + 6)).clamp(1, 4), HEIGHT + LINE);
        let mut legend = Vec::new();
        for row in self.series.chunks(columns) {
            let names: Vec<_> = row
                .iter()
                .map(|series| wrapped(&series.name, 56, 3))
                .collect();
            let lines = names.iter().map(Vec::len).max().unwrap_or(1) as u32;
            let place =
                |column: usize| ((MARGIN as usize + column * 920 / columns) as i32, y as i32);
            legend.extend(
                names
                    .into_iter()
                    .enumerate()
                    .map(|(column, name)| (place(column), name)),
            );
            y += LINE * lines;
        }
        legend
    }

    fn draw(&self, canvas: &Canvas, legend: &[(Pixel, Vec<String>)]) -> Drawn {
        canvas.fill(&rgb(PAPER))?;
        let font = |colour| ("sans-serif", 32.24).into_font().color(&rgb(colour));
        let mut chart = ChartBuilder::on(&canvas.split_vertically(HEIGHT).0)
            .margin_top(MARGIN)
            .margin_right(RIGHT)
            .x_label_area_size(BOTTOM)
            .y_label_area_size(LEFT)
            .build_cartesian_2d(self.x.clone(), self.y.clone())?;
        chart
            .configure_mesh()
            .bold_line_style(rgb(FAINT).stroke_width(2))
            .axis_style(rgb(MUTED).stroke_width(2))
            .set_all_tick_mark_size(8)
            .label_style(font(MUTED))
            .axis_desc_style(font(INK))
            .x_desc(&self.x.title)
            .y_desc(&self.y.title)
            .draw()?;
        let pixel = |x, y| chart.backend_coord(&(x, y));
        for &mark in &self.marks {
            let ends = [pixel(mark, f64::MIN), pixel(mark, f64::MAX)];
            canvas.draw(&DashedPathElement::new(
                ends,
                14,
                12,
                rgb(MUTED).stroke_width(2),
            ))?;
        }
        for (at, (series, ((x, y), lines))) in self.series.iter().zip(legend).enumerate() {
            let pen = Pen { canvas, at };
            // Whiskers at one place stand side by side.
            pen.shape(
                &series.shape,
                8 * at as i32 - 4 * (self.series.len() as i32 - 1),
                &pixel,
            )?;
            pen.line(vec![(*x, *y), (x + 50, *y)])?;
            if matches!(series.shape, Shape::Estimates(_)) {
                pen.marker((x + 25, *y))?;
            }
            let style = font(INK).pos(Pos::new(HPos::Left, VPos::Center));
            for (line, y) in lines.iter().zip((*y..).step_by(LINE as usize)) {
                canvas.draw_text(line, &style, (x + 62, y))?;
            }
        }
        Ok(canvas.present()?)
    }
}

/// Draws in the style of one series.
struct Pen<'a, 'b> {
    canvas: &'a Canvas<'b>,
    at: usize,
}

impl Pen<'_, '_> {
    fn colour(&self) -> RGBColor {
        rgb(COLOURS[self.at % COLOURS.len()])
    }

    fn shape(&self, shape: &Shape, nudge: i32, pixel: &dyn Fn(f64, f64) -> Pixel) -> Drawn {
        let mut path: Vec<Pixel> = shape
            .points()
            .into_iter()
            .map(|(x, y)| pixel(x, y))
            .collect();
        match shape {
            Shape::Line(_) => {}
            Shape::Area(_) => {
                let foot = |end: Option<&Pixel>| end.map(|&(x, _)| (x, pixel(0.0, 0.0).1));
                path = foot(path.first())
                    .into_iter()
                    .chain(path.clone())
                    .chain(foot(path.last()))
                    .collect();
                self.canvas.draw(&Polygon::new(
                    simplified(path.clone()),
                    self.colour().mix(0.12),
                ))?;
            }
            Shape::Estimates(estimates) => {
                for (point, estimate) in path.iter_mut().zip(estimates) {
                    point.0 += nudge;
                    let ends = [estimate.low, estimate.high]
                        .map(|end| (point.0, pixel(estimate.at, end).1));
                    self.canvas
                        .draw(&PathElement::new(ends, self.colour().stroke_width(2)))?;
                    self.marker(*point)?;
                }
            }
        }
        self.line(simplified(path))
    }

    fn line(&self, path: Vec<Pixel>) -> Drawn {
        let style = self.colour().stroke_width(4);
        if self.at < COLOURS.len() {
            Ok(self.canvas.draw(&PathElement::new(path, style))?)
        } else {
            Ok(self
                .canvas
                .draw(&DashedPathElement::new(path, 18, 12, style))?)
        }
    }

    /// Neighbouring series differ in shape as well as in colour.
    fn marker(&self, (x, y): Pixel) -> Drawn {
        let style = self.colour().filled();
        match self.at % 3 {
            0 => self.canvas.draw(&Circle::new((x, y), 9, style))?,
            1 => self
                .canvas
                .draw(&Rectangle::new([(x - 8, y - 8), (x + 8, y + 8)], style))?,
            _ => self.canvas.draw(&TriangleMarker::new((x, y), 11, style))?,
        }
        Ok(())
    }
}

/// The same path, without the points inside its level and upright stretches.
fn simplified(path: Vec<Pixel>) -> Vec<Pixel> {
    let mut kept: Vec<Pixel> = Vec::new();
    for next in path {
        if let [.., before, last] = kept[..] {
            let within = |a: i32, b: i32, c: i32| (a.min(c)..=a.max(c)).contains(&b);
            let is_straight = before.0 == next.0 || before.1 == next.1;
            if is_straight && within(before.0, last.0, next.0) && within(before.1, last.1, next.1) {
                kept.pop();
            }
        }
        kept.push(next);
    }
    kept
}

/// The line of a series, for a table beside its chart.
pub fn swatch(at: usize) -> Markup {
    html! {
        svg.swatch viewBox="0 0 24 8" aria-hidden="true" {
            path d="M0 4H24" stroke=(COLOURS[at % COLOURS.len()]) stroke-width="3"
                stroke-dasharray=[(at >= COLOURS.len()).then_some("9 6")] {}
        }
    }
}

fn rgb(colour: &str) -> RGBColor {
    let [_, red, green, blue] = u32::from_str_radix(&colour[1..], 16)
        .unwrap_or(0)
        .to_be_bytes();
    RGBColor(red, green, blue)
}
