//! How the bits of iris codes vary together.
//!
//! Within a band of frequencies, the covariance of two bits is the product of one factor for their
//! rows, and one for their planes and the columns between them. Bands differ because coarse features
//! reach across more rows than fine ones. It is the same all round the eye, so a few eyes give many samples.

use std::f64::consts::TAU;

use super::field::{Field, dot};
use crate::template::{Bits, Geometry, Template};

/// Correlations along a row are kept out to the last one that is this strong.
const FAINT: f32 = 0.02;
/// The centres of the bands, as multiples of the strongest frequency.
const CENTRES: [f64; 3] = [0.4, 1.0, 2.0];

/// Correlations by plane, other plane and lag.
type Taps = Vec<Vec<Vec<f32>>>;

/// The covariance of bits, read as 1 and -1, where none is masked.
pub(crate) struct Covariance {
    /// The whole number of cycles a turn at which codes have the most power.
    pub cycles: f64,
    columns: usize,
    along: Taps,
    bands: Vec<Band>,
}

struct Band {
    along: Taps,
    /// By row and other row.
    across: Vec<Vec<f32>>,
}

impl Covariance {
    pub(super) fn of(geometry: Geometry, samples: &[Template]) -> Self {
        let (columns, along) = (geometry.columns(), along_rows(geometry, samples));
        let power = |cycles: usize| {
            let each = along.iter().enumerate();
            each.map(|(plane, sources)| {
                spectrum(&sources[plane], cycles as f64 / columns as f64)[0]
            })
            .sum::<f64>()
        };
        let powers = (1..=columns / 2).map(|cycles| (power(cycles), cycles as f64));
        let cycles = powers
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(1.0, |(_, cycles)| cycles);
        let band = |band: usize| {
            let filter = band_filter(band, cycles, columns, along[0][0].len() / 2);
            let filtered = |sources: &Vec<Vec<f32>>| {
                sources
                    .iter()
                    .map(|taps| convolved(taps, &filter))
                    .collect()
            };
            Band {
                along: along.iter().map(filtered).collect(),
                across: across_rows(geometry, samples, &filter),
            }
        };
        Self {
            cycles,
            columns,
            bands: (0..CENTRES.len()).map(band).collect(),
            along,
        }
    }

    /// The covariance of each bit with the sum of all bits under `weights`.
    pub fn with(&self, weights: &Field) -> Field {
        let parts = self
            .bands
            .iter()
            .map(|band| weights.along_rows(&band.along).across_rows(&band.across));
        parts
            .reduce(|sum, part| sum.plus(1.0, &part))
            .expect("there are three bands")
    }

    /// The phase in each plane of a wave with so many cycles a turn, in radians.
    pub fn phases(&self, cycles: f64) -> impl Iterator<Item = f64> {
        let with_first = self
            .along
            .iter()
            .map(move |sources| spectrum(&sources[0], cycles / self.columns as f64));
        with_first.map(|[real, imaginary]| libm::atan2(imaginary, real))
    }
}

/// The Fourier transform of centred taps, at a frequency in cycles a column.
fn spectrum(taps: &[f32], frequency: f64) -> [f64; 2] {
    (-(taps.len() as isize / 2)..)
        .zip(taps)
        .fold([0.0; 2], |[real, imaginary], (lag, &tap)| {
            let (sin, cos) = libm::sincos(TAU * frequency * lag as f64);
            [
                real + f64::from(tap) * cos,
                imaginary + f64::from(tap) * sin,
            ]
        })
}

/// Taps whose gain is 1 at one band's centre, and falls evenly to 0 at the next. All bands add up to no filter.
fn band_filter(band: usize, strongest: f64, columns: usize, reach: usize) -> Vec<f32> {
    let gain = |cycles: usize| {
        let frequency = cycles.min(columns - cycles) as f64 / strongest;
        let risen = |to: usize| match to {
            0 => 1.0,
            to if to == CENTRES.len() => 0.0,
            to => ((frequency - CENTRES[to - 1]) / (CENTRES[to] - CENTRES[to - 1])).clamp(0.0, 1.0),
        };
        risen(band) - risen(band + 1)
    };
    let tap = |at: usize| {
        let step = TAU * at.abs_diff(reach) as f64 / columns as f64;
        ((0..columns)
            .map(|cycles| gain(cycles) * libm::cos(step * cycles as f64))
            .sum::<f64>()
            / columns as f64) as f32
    };
    (0..=2 * reach).map(tap).collect()
}

/// The middle of the convolution of two equally long rows of centred taps.
fn convolved(taps: &[f32], filter: &[f32]) -> Vec<f32> {
    let tap = |at: usize| {
        let each = taps.iter().enumerate();
        each.filter_map(|(from, tap)| {
            Some(tap * filter.get((at + taps.len() / 2).checked_sub(from)?)?)
        })
        .sum()
    };
    (0..taps.len()).map(tap).collect()
}

/// The correlations within a row, for each pair of planes.
fn along_rows(geometry: Geometry, samples: &[Template]) -> Taps {
    let (planes, rows, most) = (geometry.planes(), geometry.rows(), geometry.columns() / 4);
    let flat =
        Geometry::new(1, rows, geometry.columns()).expect("a plane is no larger than its template");
    // For each pair of planes and each lag from 0: the agreement, and the bits that were compared.
    let mut sums = vec![vec![vec![[0_i64; 2]; most + 1]; planes]; planes];
    for sample in samples {
        let plane = |plane: usize| {
            let pick = |bits: &Bits| {
                Bits::from_fn(flat.bits(), |at| {
                    bits.get((at / rows * planes + plane) * rows + at % rows)
                })
            };
            Template::new(flat, pick(sample.code()), pick(sample.mask()))
        };
        let split: Vec<Template> = (0..planes).map(plane).collect();
        for (source, other) in split.iter().enumerate() {
            for lag in 0..=most {
                let ahead = other.rolled(-(lag as isize));
                for (own, sums) in split.iter().zip(&mut sums) {
                    let (count, [agreement, compared]) =
                        (own.count(&ahead), &mut sums[source][lag]);
                    *agreement += i64::from(count.valid) - 2 * i64::from(count.differing);
                    *compared += i64::from(count.valid);
                }
            }
        }
    }
    let correlation = |[agreement, compared]: [i64; 2]| agreement as f32 / compared.max(1) as f32;
    let matters = |&lag: &usize| {
        sums.iter()
            .flatten()
            .any(|sums| correlation(sums[lag]).abs() >= FAINT)
    };
    let reach = (0..=most).rfind(matters).unwrap_or(0);
    let taps = |plane: usize, source: usize| {
        let behind = sums[source][plane][1..=reach].iter().rev();
        behind
            .chain(&sums[plane][source][..=reach])
            .copied()
            .map(correlation)
            .collect()
    };
    (0..planes)
        .map(|plane| (0..planes).map(|source| taps(plane, source)).collect())
        .collect()
}

/// The covariances of rows within one band, where the average row has a variance of 1.
fn across_rows(geometry: Geometry, samples: &[Template], filter: &[f32]) -> Vec<Vec<f32>> {
    let rows = geometry.rows();
    let (mut products, mut valid) = (vec![vec![0.0; rows]; rows], vec![0.0_f32; rows]);
    for bits in samples.iter().map(Field::of_template) {
        bits.lines()
            .enumerate()
            .for_each(|(at, line)| valid[at % rows] += dot(line, line));
        for plane in bits
            .blurred(filter)
            .lines()
            .collect::<Vec<_>>()
            .chunks(rows)
        {
            for (row, line) in plane.iter().enumerate() {
                (0..=row).for_each(|other| products[row][other] += dot(line, plane[other]));
            }
        }
    }
    let average =
        (0..rows).map(|row| products[row][row]).sum::<f32>() / valid.iter().sum::<f32>().max(1.0);
    let covariance = |a: usize, b: usize| match average * (valid[a] * valid[b]).sqrt() {
        0.0 => f32::from(u8::from(a == b)),
        usual => products[a.max(b)][a.min(b)] / usual,
    };
    (0..rows)
        .map(|row| (0..rows).map(|other| covariance(row, other)).collect())
        .collect()
}
