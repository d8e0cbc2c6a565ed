//! Templates as pictures: planes one under another, columns running round the eye.

use std::fmt::Write;

use maud::html;

use super::{Figure, INK, MUTED, document};
use crate::template::{Geometry, Site};

const WIDTH: usize = 480;
/// A larger template is cropped to so many planes, rows and columns.
const MOST: [usize; 3] = [2, 32, 512];

/// One picture of a template's positions.
pub struct Strip {
    pub title: String,
    /// Each colour, and what it means.
    pub key: Vec<(&'static str, String)>,
    /// For each position, its place in `key`.
    pub cells: Vec<usize>,
}

pub fn strips(name: String, caption: &str, geometry: Geometry, strips: &[Strip]) -> Figure {
    let whole = [geometry.planes(), geometry.rows(), geometry.columns()];
    let shown = [0, 1, 2].map(|axis| whole[axis].min(MOST[axis]));
    let [planes, rows, columns] = shown;
    let lines = planes * (rows + 1) - 1;
    let across = (WIDTH - 16) as f64 / columns as f64;
    let down = across.min(90.0 / lines as f64);
    let step = (down * lines as f64) as usize + 50;
    let body = html! {
        @for (at, strip) in strips.iter().enumerate() {
            text x="8" y=(step * at + 15) font-weight="bold" fill=(INK) { (strip.title) }
            @for (place, (colour, meaning)) in strip.key.iter().enumerate() {
                @let x = 8 + place * (WIDTH - 16) / strip.key.len().max(4);
                path transform=(format!("translate(8 {}) scale({across:.4} {down:.4})", step * at + 22))
                    d=(runs(geometry, shown, |index| strip.cells[index] == place)) stroke=(colour) shape-rendering="crispEdges" {}
                rect x=(x) y=(step * (at + 1) - 22) width="9" height="9" fill=(colour) stroke=(MUTED) stroke-width="0.5" {}
                text x=(x + 13) y=(step * (at + 1) - 14) font-size="11" fill=(MUTED) { (meaning) }
            }
        }
        text x="8" y=(step * strips.len() + 8) font-size="11" fill=(MUTED) {
            "Across: round the eye. Down: from the pupil outwards, for each plane."
        }
    };
    let cropped = if shown == whole {
        String::new()
    } else {
        format!(" Cropped to {planes} × {rows} × {columns} bits.")
    };
    Figure {
        name,
        caption: format!("{caption}{cropped}"),
        svg: document(WIDTH, step * strips.len() + 16, 12, body),
    }
}

/// A path with a stroke for each run of chosen positions.
fn runs(
    geometry: Geometry,
    [planes, rows, columns]: [usize; 3],
    is_chosen: impl Fn(usize) -> bool,
) -> String {
    let mut path = String::new();
    for (plane, row) in (0..planes).flat_map(|plane| (0..rows).map(move |row| (plane, row))) {
        let chosen: Vec<bool> = (0..columns)
            .map(|column| is_chosen(geometry.index(Site { plane, row, column })))
            .collect();
        let _ = write!(path, "M0 {}.5", plane * (rows + 1) + row);
        for run in chosen.chunk_by(bool::eq) {
            let _ = if run[0] {
                write!(path, "h{}", run.len())
            } else {
                write!(path, "m{} 0", run.len())
            };
        }
    }
    path
}
