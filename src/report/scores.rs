//! The scores of one case under one metric, as distributions and as rates against the threshold.

use super::figure::{Axis, Chart, Figure, Series, Shape};
use super::study::{Group, Study, Tried};
use super::text::one_line;
use crate::scenario::Kind;
use crate::stats::Histogram;
use crate::template::Metric;

/// The most panels in a report, and labels in a panel.
pub const MAX_PANELS: usize = 32;
pub const MAX_LABELS: usize = 14;
/// About how many bars a distribution has, and how many points a curve.
const BARS: usize = 56;
const POINTS: usize = 240;

pub struct Panel<'a> {
    /// Fit for a file name.
    pub id: String,
    pub title: String,
    pub metric: Metric,
    /// Each has scores.
    pub rows: Vec<Tried<'a>>,
    /// Those of the rules with this metric. There is at least one.
    pub thresholds: Vec<f64>,
    /// The first and last bin that the plots show.
    pub bins: [usize; 2],
}

/// The panels of as many cases as there is room for.
pub fn panels<'a>(study: &Study<'a>) -> Vec<Panel<'a>> {
    let of_case = |(at, case): (usize, &Group<'a>)| {
        let mut firsts: Vec<(usize, Metric)> = Vec::new();
        for (rule, metric) in case
            .rows
            .iter()
            .filter_map(|row| Some((row.rule, row.threshold()?.metric)))
        {
            if firsts.iter().all(|first| first.1 != metric) {
                firsts.push((rule, metric));
            }
        }
        firsts
            .into_iter()
            .filter_map(|(rule, metric)| Panel::new(at, case, rule, metric))
            .collect::<Vec<_>>()
    };
    study
        .cases
        .iter()
        .enumerate()
        .flat_map(of_case)
        .take(MAX_PANELS)
        .collect()
}

/// The bin whose upper edge this is.
pub fn bin(edge: f64) -> usize {
    (edge * Histogram::BINS as f64).round() as usize
}

pub fn edge(bin: usize) -> f64 {
    bin as f64 / Histogram::BINS as f64
}

/// The first and last bin of a plot that shows these scores with a margin.
pub fn span(scores: impl Iterator<Item = f64>) -> Option<[usize; 2]> {
    let bins: Vec<usize> = scores.map(bin).collect();
    let (least, most) = (bins.iter().min()?, bins.iter().max()?);
    let margin = (most - least) / 30 + 20;
    Some([
        least.saturating_sub(margin),
        (most + margin).min(Histogram::BINS),
    ])
}

/// The top of a bar chart. It is scaled to its own peak, so that a spike doesn't flatten the others.
pub fn outline(scores: &Histogram, [first, last]: [usize; 2]) -> Shape {
    let width = (last - first).div_ceil(BARS);
    let mut bars = vec![0; (last - first) / width + 1];
    scores
        .occupied()
        .for_each(|(edge, count)| bars[(bin(edge) - first) / width] += count);
    let peak = bars.iter().max().map_or(1, |&peak| peak.max(1)) as f64;
    let start = bars.iter().position(|&count| count > 0).unwrap_or(0);
    let end = bars
        .iter()
        .rposition(|&count| count > 0)
        .map_or(0, |last| last + 1);
    let top = |bar: usize| {
        [bar, bar + 1].map(|side| (edge(first + side * width), bars[bar] as f64 / peak))
    };
    Shape::Area((start..end).flat_map(top).collect())
}

impl<'a> Panel<'a> {
    fn new(number: usize, case: &Group<'a>, rule: usize, metric: Metric) -> Option<Self> {
        let rows = [Kind::Genuine, Kind::Impostor, Kind::Attack]
            .into_iter()
            .flat_map(|kind| case.tried(kind, rule));
        let rows: Vec<Tried> = rows
            .filter(|(_, rate)| rate.histogram.total() > 0)
            .take(MAX_LABELS)
            .collect();
        let same_metric = case
            .rows
            .iter()
            .filter_map(|row| row.threshold())
            .filter(|rule| rule.metric == metric);
        let mut thresholds: Vec<f64> = same_metric
            .map(|rule| rule.threshold.clamp(0.0, 1.0))
            .collect();
        thresholds.dedup();
        let scores = rows
            .iter()
            .flat_map(|(_, rate)| rate.histogram.occupied())
            .map(|(edge, _)| edge);
        let bins = span(scores.chain(thresholds.iter().copied()))?;
        (!rows.is_empty()).then(|| Self {
            id: format!("{number}-{metric:?}").to_lowercase(),
            title: format!("{}, {metric:?}", case.name),
            metric,
            rows,
            thresholds,
            bins,
        })
    }

    pub fn distributions(&self) -> Figure {
        let y = Axis::linear("Trials, relative to the label's peak", 0.0, 1.05);
        let chart = self.chart(&format!("{:?} distance", self.metric), y, |(_, rate)| {
            outline(&rate.histogram, self.bins)
        });
        chart.figure(
            format!("scores-{}", self.id),
            "Score distributions. Dashed: the scenario's thresholds.",
        )
    }

    /// Genuine trials are drawn as the share refused, so that lower is better on every curve.
    pub fn rates(&self) -> Figure {
        let most_trials = self
            .rows
            .iter()
            .map(|(_, rate)| rate.trials)
            .max()
            .unwrap_or(1);
        let stride = (self.bins[1] - self.bins[0]).div_ceil(POINTS);
        let curve = |(row, rate): Tried| {
            let (mut occupied, mut accepted) = (rate.histogram.occupied().peekable(), 0);
            let points = (self.bins[0]..=self.bins[1])
                .step_by(stride)
                .map(edge)
                .map(|threshold| {
                    while let Some((_, count)) = occupied.next_if(|&(edge, _)| edge <= threshold) {
                        accepted += count;
                    }
                    let errors = if row.kind() == Kind::Genuine {
                        rate.trials - accepted
                    } else {
                        accepted
                    };
                    (threshold, errors as f64 / rate.trials as f64)
                });
            Shape::Line(points.filter(|&(_, rate)| rate > 0.0).collect())
        };
        let y = Axis::logarithmic("Accepted (genuine: refused)", 1.0 / most_trials as f64);
        let chart = self.chart(
            &format!("Threshold on the {:?} distance", self.metric),
            y,
            curve,
        );
        chart.figure(
            format!("rates-{}", self.id),
            "Match rate against threshold. A curve ends where its count is zero.",
        )
    }

    fn chart(&self, title: &str, y: Axis, shape: impl Fn(Tried) -> Shape) -> Chart {
        let series = self.rows.iter().map(|&tried| Series {
            name: one_line(&tried.0.label),
            shape: shape(tried),
        });
        let x = Axis::linear(title, edge(self.bins[0]), edge(self.bins[1]));
        Chart {
            x,
            y,
            series: series.collect(),
            marks: self.thresholds.clone(),
        }
    }
}
