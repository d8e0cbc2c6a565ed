//! What the public eyes show of iris codes in general. Attacks and defences both start from it.

use std::sync::Arc;

use super::covariance::Covariance;
use super::field::Field;
use super::{Population, PublicEyes};
use crate::template::{Geometry, Metric, Template};

/// About so many bits are studied, so that learning takes the same time at any geometry.
const STUDIED_BITS: usize = 1 << 21;
const FEWEST_EYES: usize = 32;
const CAPTURES_PER_EYE: usize = 3;

/// The correlation between two captures of an eye, if no public eye has two.
const USUAL_LIKENESS: f32 = 0.5;

/// Means and covariances of bits, read as 1 and -1.
pub(crate) struct Texture {
    /// The captures that were studied.
    pub samples: Vec<Template>,
    /// The chance that each bit is valid.
    pub validity: Field,
    /// What all eyes have in common: the mean of each bit, where it is valid.
    pub mean: Field,
    /// The correlation between the bits of two captures of one eye.
    pub likeness: f32,
    /// The standard deviation of the shift between two captures of one eye, in columns.
    pub turn: f32,
    /// How bits vary together.
    pub covariance: Covariance,
}

impl Texture {
    /// Learned once for each set of public eyes.
    pub fn of(public: &PublicEyes) -> Arc<Self> {
        public.learn((), Self::study)
    }

    fn study(population: &Population) -> Self {
        let geometry = population.geometry();
        let count = (STUDIED_BITS / CAPTURES_PER_EYE / geometry.bits())
            .max(FEWEST_EYES)
            .min(population.eyes());
        let eye = |eye: usize| {
            let captures = 0..population.captures(eye).min(CAPTURES_PER_EYE);
            captures
                .map(|capture| population.capture(eye, capture).template)
                .collect()
        };
        let eyes: Vec<Vec<Template>> = (0..count)
            .map(|at| eye(at * population.eyes() / count))
            .collect();
        let samples = eyes.concat();
        let covariance = Covariance::of(geometry, &samples);
        let ((validity, mean), (likeness, turn)) =
            (by_position(geometry, &eyes), between_captures(&eyes));
        Self {
            samples,
            validity,
            mean,
            likeness,
            turn,
            covariance,
        }
    }

    pub fn geometry(&self) -> Geometry {
        self.mean.geometry()
    }
}

/// Each bit's validity and mean. The mean is shrunk by how well two halves of the eyes agree on its sector.
fn by_position(geometry: Geometry, eyes: &[Vec<Template>]) -> (Field, Field) {
    let zero = Field::filled(geometry, 0.0);
    let (mut halves, mut validity) = ([zero.clone(), zero.clone()], zero);
    for (at, captures) in eyes.iter().enumerate() {
        let weight = 1.0 / (eyes.len() * captures.len()) as f32;
        for bits in captures.iter().map(Field::of_template) {
            halves[at % 2] = halves[at % 2].plus(weight, &bits);
            validity = validity.zip(&bits, |sum, bit| sum + weight * bit.abs());
        }
    }
    let total = halves[0].plus(1.0, &halves[1]);
    let (window, all_rows) = (
        vec![1.0; geometry.columns() / 16 * 2 + 1],
        vec![vec![1.0; geometry.rows()]; geometry.rows()],
    );
    let [shared, seen] = [halves[0].times(&halves[1]), total.times(&total)]
        .map(|power| power.blurred(&window).across_rows(&all_rows));
    let reliability = shared.zip(&seen, |shared, seen| {
        (4.0 * shared / seen.max(1e-9)).clamp(0.0, 1.0)
    });
    let mean = total
        .times(&reliability)
        .zip(&validity, |mean, valid| mean / valid.max(0.5));
    (validity.map(|valid| valid.clamp(0.01, 1.0)), mean)
}

/// How alike two captures of an eye are, and how far apart they are turned.
fn between_captures(eyes: &[Vec<Template>]) -> (f32, f32) {
    let pairs = eyes.iter().flat_map(|captures| captures.windows(2));
    let best: Vec<_> = pairs
        .filter_map(|pair| {
            pair[0].compare(
                &pair[1],
                pair[0].geometry().columns() / 16,
                Metric::ModifiedHamming,
            )
        })
        .collect();
    if best.is_empty() {
        return (USUAL_LIKENESS, 1.0);
    }
    let distance: f32 = best
        .iter()
        .map(|best| best.count.differing as f32 / best.count.valid as f32)
        .sum();
    let squares: f32 = best.iter().map(|best| best.shift.pow(2) as f32).sum();
    let pairs = best.len() as f32;
    (
        (1.0 - 2.0 * distance / pairs).clamp(0.05, 0.99),
        (squares / pairs).sqrt().max(0.3),
    )
}
