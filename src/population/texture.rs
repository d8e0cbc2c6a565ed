//! What the public eyes show of iris codes in general. Attacks and defences both start from it.

use std::sync::Arc;

use super::field::{Field, dot};
use super::{Population, PublicEyes};
use crate::template::{Bits, Geometry, Metric, Template};

/// About so many bits are studied, so that learning takes the same time at any geometry.
const STUDIED_BITS: usize = 1 << 21;
const FEWEST_EYES: usize = 32;
const CAPTURES_PER_EYE: usize = 3;
/// Correlations along a row are kept out to the last one that is this strong.
const FAINT: f32 = 0.02;
/// The correlation between two captures of an eye, if no public eye has two.
const USUAL_LIKENESS: f32 = 0.5;

/// Means and covariances of bits, read as 1 and -1.
///
/// The covariance of two bits is the product of one factor for their rows, and one for their planes
/// and the columns between them. It is the same all round the eye, so a few eyes give many samples.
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
    /// By plane, other plane and lag.
    along: Vec<Vec<Vec<f32>>>,
    /// By row and other row.
    across: Vec<Vec<f32>>,
}

impl Texture {
    /// Learned once for each set of public eyes.
    pub fn of(public: &PublicEyes) -> Arc<Self> {
        public.learn((), Self::study)
    }

    fn study(population: &Population) -> Self {
        let geometry = population.geometry();
        let count =
            (STUDIED_BITS / CAPTURES_PER_EYE / geometry.bits()).max(FEWEST_EYES).min(population.eyes());
        let eye = |eye: usize| {
            let captures = 0..population.captures(eye).min(CAPTURES_PER_EYE);
            captures.map(|capture| population.capture(eye, capture).template).collect()
        };
        let eyes: Vec<Vec<Template>> = (0..count).map(|at| eye(at * population.eyes() / count)).collect();
        let samples = eyes.concat();
        let along = along_rows(geometry, &samples);
        let across = across_rows(geometry, &samples, &along);
        let ((validity, mean), (likeness, turn)) = (by_position(geometry, &eyes), between_captures(&eyes));
        Self { samples, validity, mean, likeness, turn, along, across }
    }

    pub fn geometry(&self) -> Geometry {
        self.mean.geometry()
    }

    /// The covariance of each bit with the sum of all bits under `weights`.
    pub fn covariance(&self, weights: &Field) -> Field {
        weights.along_rows(&self.along).across_rows(&self.across)
    }

    /// The power of a wave with so many cycles a turn, and its phase in each plane.
    pub fn wave(&self, cycles: f64) -> (f64, Vec<f64>) {
        let step = std::f64::consts::TAU * cycles / self.geometry().columns() as f64;
        let spectrum = |taps: &Vec<f32>| {
            (-(taps.len() as isize / 2)..).zip(taps).fold([0.0; 2], |[real, imaginary], (lag, &tap)| {
                let (sin, cos) = libm::sincos(step * lag as f64);
                [real + f64::from(tap) * cos, imaginary + f64::from(tap) * sin]
            })
        };
        let with_first: Vec<[f64; 2]> = self.along.iter().map(|sources| spectrum(&sources[0])).collect();
        let power = with_first.iter().map(|&[real, imaginary]| libm::hypot(real, imaginary)).sum();
        (power, with_first.iter().map(|&[real, imaginary]| libm::atan2(imaginary, real)).collect())
    }
}

/// The correlations within a row, for each pair of planes.
fn along_rows(geometry: Geometry, samples: &[Template]) -> Vec<Vec<Vec<f32>>> {
    let (planes, rows, most) = (geometry.planes(), geometry.rows(), geometry.columns() / 4);
    let flat = Geometry::new(1, rows, geometry.columns()).expect("a plane is no larger than its template");
    // For each pair of planes and each lag from 0: the agreement, and the bits that were compared.
    let mut sums = vec![vec![vec![[0_i64; 2]; most + 1]; planes]; planes];
    for sample in samples {
        let plane = |plane: usize| {
            let pick = |bits: &Bits| {
                Bits::from_fn(flat.bits(), |at| bits.get((at / rows * planes + plane) * rows + at % rows))
            };
            Template::new(flat, pick(sample.code()), pick(sample.mask()))
        };
        let split: Vec<Template> = (0..planes).map(plane).collect();
        for (source, other) in split.iter().enumerate() {
            for lag in 0..=most {
                let ahead = other.rolled(-(lag as isize));
                for (own, sums) in split.iter().zip(&mut sums) {
                    let (count, [agreement, compared]) = (own.count(&ahead), &mut sums[source][lag]);
                    *agreement += i64::from(count.valid) - 2 * i64::from(count.differing);
                    *compared += i64::from(count.valid);
                }
            }
        }
    }
    let correlation = |[agreement, compared]: [i64; 2]| agreement as f32 / compared.max(1) as f32;
    let matters = |&lag: &usize| sums.iter().flatten().any(|sums| correlation(sums[lag]).abs() >= FAINT);
    let reach = (0..=most).rfind(matters).unwrap_or(0);
    let taps = |plane: usize, source: usize| {
        let behind = sums[source][plane][1..=reach].iter().rev();
        behind.chain(&sums[plane][source][..=reach]).copied().map(correlation).collect()
    };
    (0..planes).map(|plane| (0..planes).map(|source| taps(plane, source)).collect()).collect()
}

/// The correlations of rows, in the band of frequencies where codes have their power.
fn across_rows(geometry: Geometry, samples: &[Template], along: &[Vec<Vec<f32>>]) -> Vec<Vec<f32>> {
    let rows = geometry.rows();
    let mut products = vec![vec![0.0; rows]; rows];
    for sample in samples {
        let filtered = Field::of_template(sample).along_rows(along);
        for plane in filtered.lines().collect::<Vec<_>>().chunks(rows) {
            for (row, line) in plane.iter().enumerate() {
                (0..=row).for_each(|other| products[row][other] += dot(line, plane[other]));
            }
        }
    }
    let correlation = |a: usize, b: usize| match a == b {
        true => 1.0,
        false => products[a.max(b)][a.min(b)] / (products[a][a] * products[b][b]).sqrt().max(1.0),
    };
    (0..rows).map(|row| (0..rows).map(|other| correlation(row, other)).collect()).collect()
}

/// Each bit's validity and mean. The mean is shrunk by how well two halves of the eyes agree on it.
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
    let reliability = (4.0 * halves[0].dot(&halves[1]) / total.dot(&total).max(1e-9)).clamp(0.0, 1.0);
    let mean = total.zip(&validity, |total, valid| reliability * total / valid.max(0.5));
    (validity.map(|valid| valid.clamp(0.01, 1.0)), mean)
}

/// How alike two captures of an eye are, and how far apart they are turned.
fn between_captures(eyes: &[Vec<Template>]) -> (f32, f32) {
    let pairs = eyes.iter().flat_map(|captures| captures.windows(2));
    let best: Vec<_> = pairs
        .filter_map(|pair| {
            pair[0].compare(&pair[1], pair[0].geometry().columns() / 16, Metric::ModifiedHamming)
        })
        .collect();
    if best.is_empty() {
        return (USUAL_LIKENESS, 1.0);
    }
    let distance: f32 = best.iter().map(|best| best.count.differing as f32 / best.count.valid as f32).sum();
    let squares: f32 = best.iter().map(|best| best.shift.pow(2) as f32).sum();
    let pairs = best.len() as f32;
    ((1.0 - 2.0 * distance / pairs).clamp(0.05, 0.99), (squares / pairs).sqrt().max(0.3))
}
