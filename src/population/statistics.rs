//! What a population's templates are like: distances, correlations and masks.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use super::Population;
use super::sample::{Sample, Spread, valid_share};
use crate::stats::{Histogram, equal_error_rate};
use crate::template::{Geometry, Metric, Probes, Reference, Template};

/// Impostor pairs are all pairs of at most this many captures...
const MAX_IMPOSTORS: usize = 1_024;
/// ...and of fewer, where the captures squared times the bits and shifts would exceed this.
const MAX_IMPOSTOR_WORK: u64 = 1 << 37;

/// Measurements of a population, or of a fixed sample of a large one.
///
/// Distances are Hamming distances at the best shift. What the population cannot show, such as
/// genuine distances with one capture an eye, is `None` or empty.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Statistics {
    /// The shape of the templates.
    pub geometry: Geometry,
    /// Eyes in the population.
    pub eyes: usize,
    /// Captures in the population.
    pub captures: usize,
    /// Eyes that were measured.
    pub sampled_eyes: usize,
    /// Captures that were measured.
    pub sampled_captures: usize,
    /// Columns tried each way.
    pub max_shift: usize,
    /// The share of a capture's bits that are valid.
    pub valid: Option<Spread>,
    /// The same for each row, from the pupil outwards.
    pub valid_by_row: Vec<f64>,
    /// Distances between captures of one eye.
    pub genuine: Option<Spread>,
    /// Distances between captures of different eyes.
    pub impostor: Option<Spread>,
    /// The equal error rate. A pair with no jointly valid bit counts as no match.
    pub eer: Option<f64>,
    /// How many fair coins would spread as unshifted impostor distances do: `mean (1 - mean) / variance`.
    pub degrees_of_freedom: Option<f64>,
    /// The correlation of the first filter's bits 1 to 8 columns apart.
    pub along_rows: Vec<f64>,
    /// The correlation of bits 1 to 3 rows apart.
    pub across_rows: Vec<f64>,
    /// The correlation of the first filter's real bits with its imaginary bits 0 to 5 columns on.
    pub between_planes: Vec<f64>,
}

impl Statistics {
    /// Measures up to 4,096 captures, at most 16 of an eye, and fewer of large templates.
    pub fn of(population: &Population, max_shift: usize) -> Self {
        let (sample, geometry) = (Sample::of(population), population.geometry());
        let max_shift = max_shift.min(geometry.columns() / 2);
        let genuine: Vec<f64> = sample
            .eyes
            .iter()
            .flat_map(|eye| genuine_scores(eye, max_shift))
            .collect();
        let impostor = impostor_scores(&sample, max_shift);
        Self {
            geometry,
            eyes: population.eyes(),
            captures: (0..population.eyes())
                .map(|eye| population.captures(eye))
                .sum(),
            sampled_eyes: sample.eyes.len(),
            sampled_captures: sample.templates().count(),
            max_shift,
            valid: Spread::of(sample.templates().map(valid_share)),
            valid_by_row: sample.valid_by(geometry.rows(), |site| site.row),
            eer: equal_error_rate(&histogram(&genuine), &histogram(&impostor)),
            genuine: Spread::of(genuine),
            impostor: Spread::of(impostor),
            degrees_of_freedom: sample.degrees_of_freedom(),
            along_rows: (1..geometry.columns().min(9))
                .map_while(|lag| sample.along_rows(lag))
                .collect(),
            across_rows: (1..=3).map_while(|lag| sample.across_rows(lag)).collect(),
            between_planes: (0..geometry.columns().min(6))
                .map_while(|lag| sample.between_planes(lag))
                .collect(),
        }
    }
}

fn best(probes: &Probes, reference: &Template) -> Vec<f64> {
    Reference::new(reference.clone()).count(probes).best(
        Metric::Hamming,
        reference.geometry().bits(),
        0,
    )
}

fn genuine_scores(eye: &[Arc<Template>], max_shift: usize) -> Vec<f64> {
    let probes = Probes::rolled(eye, max_shift);
    let later =
        |(at, reference): (usize, &Arc<Template>)| best(&probes, reference).split_off(at + 1);
    eye.iter().enumerate().flat_map(later).collect()
}

fn impostor_scores(sample: &Sample, max_shift: usize) -> Vec<f64> {
    const BATCH: usize = 256;
    let bits = sample.geometry.bits();
    let affordable =
        (MAX_IMPOSTOR_WORK / bits as u64 / (2 * max_shift as u64 + 1)).isqrt() as usize;
    // Every eye's first capture comes before any second one, so that a cut keeps the most eyes.
    let numbered = sample
        .eyes
        .iter()
        .enumerate()
        .flat_map(|(eye, all)| (0..all.len()).map(move |at| (at, eye)));
    let mut chosen: Vec<(usize, usize)> = numbered.collect();
    chosen.sort_unstable();
    chosen.truncate(affordable.clamp(2, MAX_IMPOSTORS));
    let templates: Vec<_> = chosen
        .iter()
        .map(|&(at, eye)| sample.eyes[eye][at].clone())
        .collect();

    let mut scores = Vec::new();
    for (start, batch) in (0..).step_by(BATCH).zip(templates.chunks(BATCH)) {
        let probes = Probes::rolled(batch, max_shift);
        for (at, reference) in templates[..start + batch.len()].iter().enumerate() {
            for (probe, score) in best(&probes, reference).into_iter().enumerate() {
                if start + probe > at && chosen[start + probe].1 != chosen[at].1 {
                    scores.push(score);
                }
            }
        }
    }
    scores
}

fn histogram(scores: &[f64]) -> Histogram {
    let mut histogram = Histogram::default();
    scores.iter().for_each(|&score| histogram.add(score));
    histogram
}

impl fmt::Display for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spread = |spread: Spread| format!("{:.3} +- {:.3}", spread.mean, spread.deviation);
        let pairs = |pairs: Spread| format!("{} (pairs: {})", spread(pairs), pairs.count);
        let series = |values: &[f64]| {
            let values: Vec<String> = values.iter().map(|value| format!("{value:.2}")).collect();
            Some(values.join(" ").replace("-0.00", "0.00")).filter(|line| !line.is_empty())
        };
        let measured = |all: usize, sampled: usize| match sampled < all {
            true => format!("{all}, of which {sampled} were measured"),
            false => all.to_string(),
        };
        let lines = [
            ("Templates", Some(self.geometry.to_string())),
            ("Eyes", Some(measured(self.eyes, self.sampled_eyes))),
            (
                "Captures",
                Some(measured(self.captures, self.sampled_captures)),
            ),
            ("Valid share of bits", self.valid.map(spread)),
            ("  by row, from the pupil", series(&self.valid_by_row)),
            (
                "Hamming distance",
                Some(format!("best of shifts up to {} each way", self.max_shift)),
            ),
            ("  genuine", self.genuine.map(pairs)),
            ("  impostor", self.impostor.map(pairs)),
            (
                "  equal error rate",
                self.eer.map(|rate| format!("{:.3}%", 100.0 * rate)),
            ),
            (
                "Degrees of freedom",
                self.degrees_of_freedom
                    .map(|freedom| format!("{freedom:.0}")),
            ),
            (
                "Correlation along rows, from lag 1",
                series(&self.along_rows),
            ),
            ("  across rows, from lag 1", series(&self.across_rows)),
            (
                "  real with imaginary, from lag 0",
                series(&self.between_planes),
            ),
        ];
        lines.iter().try_for_each(|(name, value)| {
            writeln!(
                f,
                "{name:<36}{}",
                value.as_deref().unwrap_or("no pairs to measure it on")
            )
        })
    }
}
