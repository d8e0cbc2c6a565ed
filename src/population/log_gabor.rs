//! The circular one-dimensional log-Gabor filter that turns the rows of an iris into responses.

use std::f64::consts::TAU;

use fearless_simd::{dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;

const LANES: usize = 16;
/// Two vectors of cells at a time, so that no sum waits for the one before it.
const CHUNK: usize = 2 * LANES;

/// A filter for rows of one length.
///
/// Its gain at frequency `f` is `exp(-ln(f * wavelength)^2 / (2 ln(sigma_on_f)^2))`, and 0 for a
/// constant or a negative frequency. It convolves directly, so that the order of every sum is fixed.
#[derive(Clone, Debug)]
pub struct LogGabor {
    columns: usize,
    /// The real and imaginary weights at distances 0 to `columns / 2`. The real kernel is even and
    /// the imaginary one odd, so each tap serves both sides.
    taps: Vec<[f32; 2]>,
}

impl LogGabor {
    /// A filter that peaks at `wavelength` columns. `sigma_on_f` lies strictly between 0 and 1, and
    /// a smaller one widens the band.
    pub fn new(columns: usize, wavelength: f64, sigma_on_f: f64) -> Self {
        let gains = Self::gains(columns, wavelength, sigma_on_f);
        let circle: Vec<_> = (0..columns)
            .map(|at| libm::sincos(TAU * at as f64 / columns as f64))
            .collect();
        let tap = |distance: usize| {
            let sum = (1..)
                .zip(&gains)
                .fold([0.0; 2], |[real, imaginary], (harmonic, gain)| {
                    let (sin, cos) = circle[harmonic * distance % columns];
                    [real + gain * cos, imaginary + gain * sin]
                });
            // At no distance and at half a turn, both sides are the same column.
            let sides = if (2 * distance).is_multiple_of(columns) {
                2
            } else {
                1
            };
            sum.map(|part| (part / (sides * columns) as f64) as f32)
        };
        Self {
            columns,
            taps: (0..=columns / 2).map(tap).collect(),
        }
    }

    /// The gain at 1 to `columns / 2` cycles a turn.
    pub(super) fn gains(columns: usize, wavelength: f64, sigma_on_f: f64) -> Vec<f64> {
        let gain = |harmonic: usize| {
            let distance =
                libm::log(harmonic as f64 * wavelength / columns as f64) / libm::log(sigma_on_f);
            libm::exp(-0.5 * distance * distance)
        };
        (1..=columns / 2).map(gain).collect()
    }

    /// Filters each row of `signal`, which holds cell `(row, column)` at `column * rows + row`.
    ///
    /// The result has two planes, real then imaginary, in the order of
    /// [`Geometry::index`](crate::template::Geometry::index). A cosine gives a cosine and a sine.
    ///
    /// # Panics
    /// If `signal` is empty or not a whole number of rows.
    pub fn apply(&self, signal: &[f32]) -> Vec<f32> {
        assert!(!signal.is_empty() && signal.len().is_multiple_of(self.columns));
        let rows = signal.len() / self.columns;
        let reach = self.columns / 2 * rows;
        let padded = signal.len().next_multiple_of(CHUNK);
        let mut wrapped = [&signal[signal.len() - reach..], signal, &signal[..reach]].concat();
        wrapped.resize(padded + 2 * reach, 0.0);
        let (mut real, mut imaginary) = (vec![0.0; padded], vec![0.0; padded]);
        dispatch!(crate::simd::level(), simd => {
            convolve(simd, &self.taps, rows, &wrapped, &mut real, &mut imaginary)
        });
        let mut response = Vec::with_capacity(2 * signal.len());
        for (real, imaginary) in real
            .chunks(rows)
            .zip(imaginary.chunks(rows))
            .take(self.columns)
        {
            response.extend_from_slice(real);
            response.extend_from_slice(imaginary);
        }
        response
    }
}

/// `wrapped` is the signal with half a turn before and after it.
#[simd]
fn convolve<S: Simd>(
    simd: S,
    taps: &[[f32; 2]],
    rows: usize,
    wrapped: &[f32],
    real: &mut [f32],
    imaginary: &mut [f32],
) {
    let reach = (taps.len() - 1) * rows;
    let outputs = real
        .chunks_exact_mut(CHUNK)
        .zip(imaginary.chunks_exact_mut(CHUNK));
    for (chunk, (real, imaginary)) in outputs.enumerate() {
        let centre = reach + chunk * CHUNK;
        let mut sums = [(f32x16::splat(simd, 0.0), f32x16::splat(simd, 0.0)); 2];
        for (distance, &[even, odd]) in taps.iter().enumerate() {
            let before = &wrapped[centre - distance * rows..][..CHUNK];
            let after = &wrapped[centre + distance * rows..][..CHUNK];
            for (half, (even_sum, odd_sum)) in sums.iter_mut().enumerate() {
                let before = f32x16::from_slice(simd, &before[half * LANES..][..LANES]);
                let after = f32x16::from_slice(simd, &after[half * LANES..][..LANES]);
                *even_sum += (before + after) * even;
                *odd_sum += (before - after) * odd;
            }
        }
        for (half, (even_sum, odd_sum)) in sums.into_iter().enumerate() {
            even_sum.store_slice(&mut real[half * LANES..][..LANES]);
            odd_sum.store_slice(&mut imaginary[half * LANES..][..LANES]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::template::Geometry;

    #[test]
    fn a_cosine_on_a_constant_gives_a_cosine_and_a_sine_at_the_stated_gain() {
        for (rows, columns) in [(1, 7), (3, 25), (8, 128), (5, 360)] {
            let geometry = Geometry::new(2, rows, columns).unwrap();
            let harmonic = |row: usize| (2 + 3 * row) as f64;
            let angle =
                |row, column: usize| TAU * harmonic(row) * column as f64 / columns as f64 + 0.3;
            let cell = |at: usize| 5.0 + libm::cos(angle(at % rows, at / rows)) as f32;
            let signal: Vec<f32> = (0..rows * columns).map(cell).collect();
            let response = LogGabor::new(columns, columns as f64 / 5.0, 0.5).apply(&signal);
            assert_eq!(response.len(), geometry.bits());
            for (site, got) in geometry.sites().zip(response) {
                let octaves = libm::log2(harmonic(site.row) / 5.0);
                let (sin, cos) = libm::sincos(angle(site.row, site.column));
                let expected = 0.5 * libm::exp(-0.5 * octaves * octaves) * [cos, sin][site.plane];
                assert!(
                    (f64::from(got) - expected).abs() < 1e-5,
                    "{site:?}: {got} is not {expected}"
                );
            }
        }
    }

    #[test]
    fn a_single_column_has_no_response() {
        assert_eq!(LogGabor::new(1, 4.0, 0.5).apply(&[1.0, 2.0]), [0.0; 4]);
    }
}
