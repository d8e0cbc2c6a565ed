//! Fits the synthetic model to templates, so that a scenario can be shared without the eyes.

use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::sync::Arc;

use super::generator::MIN_WAVELENGTH;
use super::sample::{Sample, Spread, valid_share};
use super::{LogGabor, Population, Synthetic};
use crate::template::{Alignment, Metric, Template};

/// How often the model is simulated and corrected.
const ROUNDS: usize = 5;

/// The valid model whose eyes are most like `population`'s. It prints as one line of RON.
///
/// The filter and the row correlation follow from the correlations of bits. The rest is corrected
/// until simulated eyes measure as these do. What the templates cannot show keeps its default:
/// without two captures of some eye, that is the noise and the rotation.
pub fn fit(population: &Population) -> Synthetic {
    let (sample, geometry) = (Sample::of(population), population.geometry());
    let captures = Spread::of((0..population.eyes()).map(|eye| population.captures(eye) as f64));
    let mut model = Synthetic {
        eyes: Synthetic::MAX_EYES,
        captures: captures
            .map_or(1, |captures| captures.mean.round() as usize)
            .clamp(2, Synthetic::MAX_CAPTURES),
        planes: geometry.planes().min(Synthetic::MAX_PLANES),
        rows: geometry.rows().min(Synthetic::MAX_SIDE),
        columns: geometry.columns().min(Synthetic::MAX_SIDE),
        ..Synthetic::default()
    };
    fit_filter(&mut model, &sample);
    fit_rows(&mut model, &sample);
    let most_occluded = sample
        .templates()
        .map(|template| 1.0 - valid_share(template))
        .fold(0.0, f64::max);
    // In coarse steps, so that it says nothing about one capture.
    model.max_occlusion = model
        .max_occlusion
        .max((most_occluded * 10.0 - 1e-9).ceil() / 10.0);
    let (wanted, filter_cycles, pooled_sigma) =
        (Moments::of(&sample), model.cycles, model.sigma_on_f);
    for _ in 0..ROUNDS {
        let got = Moments::of(&Sample::of(&Population::synthetic(&model, 0)));
        correct(&mut model, &wanted, &got);
        // The filter was fitted to all eyes together, whose differences widen its band.
        let own_width = libm::pow(libm::log(pooled_sigma), 2.0)
            - 2.0 * model.cycles_spread * model.cycles_spread;
        model.sigma_on_f = rounded(libm::exp(-own_width.max(0.0).sqrt()).clamp(0.1, 0.9));
        // Real masks and shared structure leave fewer degrees of freedom than neighbouring bits suggest,
        // and a model that hid this would flatter every false match rate. Longer waves make up for it.
        if let (Some(wanted), Some(got)) = (wanted.degrees_of_freedom, got.degrees_of_freedom) {
            let cycles =
                (model.cycles * wanted / got).clamp(filter_cycles * 2.0 / 3.0, filter_cycles);
            model.cycles = rounded(cycles.max(1.0));
        }
    }
    Synthetic {
        eyes: population.eyes().clamp(1, Synthetic::MAX_EYES),
        ..model
    }
}

/// Searches for the filter whose output has the sample's correlations along rows. The signs of two
/// Gaussians with correlation `r` have correlation `asin(r) / (pi / 2)`.
fn fit_filter(model: &mut Synthetic, sample: &Sample) {
    let (columns, width) = (model.columns, sample.geometry.columns());
    let observe = |lag: usize| {
        let turn = TAU * lag as f64 / width as f64;
        let cosines: Vec<f64> = (1..=columns / 2)
            .map(|harmonic| libm::cos(turn * harmonic as f64))
            .collect();
        Some((cosines, sample.along_rows(lag)?))
    };
    let lags = (1..=width / 2).step_by(width.div_ceil(256)).take(24);
    let observed: Vec<_> = lags.filter_map(observe).collect();
    let misfit = |cycles: f64, sigma_on_f: f64| -> f64 {
        let gains = LogGabor::gains(columns, columns as f64 / cycles, sigma_on_f);
        let power: f64 = gains.iter().map(|gain| gain * gain).sum();
        let square = |(cosines, correlation): &(Vec<f64>, f64)| {
            let covariance: f64 = gains
                .iter()
                .zip(cosines)
                .map(|(gain, cosine)| gain * gain * cosine)
                .sum();
            let miss = libm::asin((covariance / power).clamp(-1.0, 1.0)) / FRAC_PI_2 - correlation;
            miss * miss
        };
        observed.iter().map(square).sum()
    };
    let mut least = misfit(model.cycles, model.sigma_on_f);
    let most_cycles = (columns as f64 / MIN_WAVELENGTH).min(1_000.0);
    let cycles = std::iter::successors(Some(1.0), |cycles| Some(rounded(cycles * 1.02)));
    for cycles in cycles.take_while(|&cycles| cycles <= most_cycles) {
        for sigma_on_f in (10..=90).map(|hundredths| f64::from(hundredths) / 100.0) {
            let misfit = misfit(cycles, sigma_on_f);
            if misfit < least {
                (least, model.cycles, model.sigma_on_f) = (misfit, cycles, sigma_on_f);
            }
        }
    }
}

fn fit_rows(model: &mut Synthetic, sample: &Sample) {
    let rows = sample.geometry.rows();
    let lag = (rows / 8).max(1);
    if let Some(of_bits) = sample.across_rows(lag) {
        let of_responses = libm::sin(FRAC_PI_2 * of_bits.max(0.0));
        model.row_correlation = rounded(libm::pow(of_responses, rows as f64 / (8 * lag) as f64));
    }
}

/// Measurements that each answer to one parameter, roughly in that parameter's units.
struct Moments {
    /// Of the occluded share of each capture.
    occlusion: Option<Nested>,
    /// Of the logarithm of the noise that each genuine distance implies.
    noise: Option<Nested>,
    /// Half the mean square of genuine pairs' best shifts, in degrees.
    rotation_variance: Option<f64>,
    /// The part of the occluded bits in the half turn that has most.
    upper_lid: Option<f64>,
    degrees_of_freedom: Option<f64>,
    /// Of the logarithm of how often each eye's bits change along a row.
    fineness: Option<Spread>,
}

/// Values that come in groups, one for each eye.
#[derive(Clone, Copy)]
struct Nested {
    mean: f64,
    variance_between: f64,
    variance_within: f64,
}

impl Nested {
    fn of(eyes: impl Iterator<Item = Vec<f64>>) -> Option<Self> {
        let eyes: Vec<Spread> = eyes.filter_map(Spread::of).collect();
        let means = Spread::of(eyes.iter().map(|eye| eye.mean))?;
        let within = Spread::of(eyes.iter().map(|eye| eye.variance()))?;
        Some(Self {
            mean: means.mean,
            variance_between: means.variance(),
            variance_within: within.mean,
        })
    }

    /// As the variances of the logarithm, if the values are log-normal.
    fn log_normal(self) -> Self {
        let square = (self.mean * self.mean).max(f64::MIN_POSITIVE);
        let variance_between = libm::log1p(self.variance_between / square);
        let total = libm::log1p((self.variance_between + self.variance_within) / square);
        Self {
            variance_between,
            variance_within: total - variance_between,
            ..self
        }
    }
}

impl Moments {
    fn of(sample: &Sample) -> Self {
        let columns = sample.geometry.columns();
        let pairs: Vec<Vec<Alignment>> = sample
            .eyes
            .iter()
            .map(|eye| neighbours(eye, columns))
            .collect();
        // Two looks with noise `n` correlate `1 / (1 + n^2)`, which is `cos(pi * distance)`.
        let log_noise = |pair: &Alignment| {
            libm::log(1.0 / libm::cos(PI * pair.score.clamp(0.002, 0.48)) - 1.0) / 2.0
        };
        let degrees = |pair: &Alignment| pair.shift as f64 * 360.0 / columns as f64;
        let turns = Spread::of(pairs.iter().flatten().map(degrees));
        let occluded = |eye: &Vec<Arc<Template>>| {
            eye.iter()
                .map(|template| 1.0 - valid_share(template))
                .collect()
        };

        let hidden: Vec<f64> = sample
            .valid_by(columns, |site| site.column)
            .iter()
            .map(|valid| 1.0 - valid)
            .collect();
        let half_turn = |start: usize| {
            (start..start + columns / 2)
                .map(|at| hidden[at % columns])
                .sum()
        };
        let fullest = (0..columns)
            .step_by(columns.div_ceil(64))
            .map(half_turn)
            .fold(0.0, f64::max);
        Self {
            occlusion: Nested::of(sample.eyes.iter().map(occluded)).map(Nested::log_normal),
            noise: Nested::of(pairs.iter().map(|eye| eye.iter().map(log_noise).collect())),
            rotation_variance: turns
                .map(|turns| (turns.variance() + turns.mean * turns.mean) / 2.0),
            degrees_of_freedom: sample.degrees_of_freedom(),
            fineness: Spread::of(sample.eyes.iter().map(|eye| libm::log(change_rate(eye)))),
            upper_lid: (fullest > 0.0).then(|| fullest / hidden.iter().sum::<f64>()),
        }
    }
}

/// The share of valid neighbours along a row that differ, which rises in step with `cycles`.
fn change_rate(eye: &[Arc<Template>]) -> f64 {
    let counts = eye
        .iter()
        .map(|template| template.count(&template.rolled(1)));
    let (differing, valid) = counts.fold((0, 0), |sum, count| {
        (sum.0 + count.differing, sum.1 + count.valid)
    });
    f64::from(differing) / f64::from(valid)
}

/// Each capture aligned with the one or two that follow it, over a sixteenth of a turn each way.
fn neighbours(eye: &[Arc<Template>], columns: usize) -> Vec<Alignment> {
    let pairs = (1..=2).flat_map(|gap| eye.iter().zip(eye.iter().skip(gap)));
    pairs
        .filter_map(|(a, b)| a.compare(b, (columns / 16).min(256), Metric::Hamming))
        .collect()
}

/// Moves each parameter by what its measurement misses.
fn correct(model: &mut Synthetic, wanted: &Moments, got: &Moments) {
    if let (Some(wanted), Some(got)) = (wanted.occlusion, got.occlusion) {
        let step = if wanted.mean > 0.0 {
            wanted.mean - got.mean
        } else {
            -1.0
        };
        model.occlusion = rounded((model.occlusion + step).clamp(0.0, model.max_occlusion));
        correct_spread(
            &mut model.occlusion_spread,
            &mut model.occlusion_per_eye,
            wanted,
            got,
            1.0,
        );
    }
    if let (Some(wanted), Some(got)) = (wanted.noise, got.noise) {
        model.noise = rounded((model.noise * libm::exp(wanted.mean - got.mean)).min(10.0));
        // A pair averages two captures, and so shows half their variance.
        correct_spread(
            &mut model.noise_spread,
            &mut model.noise_per_eye,
            wanted,
            got,
            2.0,
        );
    }
    if let (Some(wanted), Some(got)) = (wanted.rotation_variance, got.rotation_variance) {
        model.rotation = rounded(
            (model.rotation * model.rotation + wanted - got)
                .max(0.0)
                .sqrt()
                .min(180.0),
        );
    }
    if let (Some(wanted), Some(got)) = (wanted.fineness, got.fineness) {
        let variance =
            model.cycles_spread * model.cycles_spread + wanted.variance() - got.variance();
        model.cycles_spread = rounded(variance.max(0.0).sqrt().min(0.5));
    }
    if let (Some(wanted), Some(got)) = (wanted.upper_lid, got.upper_lid) {
        model.upper_lid = rounded((model.upper_lid + wanted - got).clamp(0.5, 1.0));
    }
}

fn correct_spread(
    spread: &mut f64,
    per_eye: &mut f64,
    wanted: Nested,
    got: Nested,
    within_gain: f64,
) {
    let variance = *spread * *spread;
    let between = (variance * *per_eye + wanted.variance_between - got.variance_between).max(0.0);
    let within_miss = within_gain * (wanted.variance_within - got.variance_within);
    let total = between + (variance * (1.0 - *per_eye) + within_miss).max(0.0);
    *spread = rounded(total.sqrt().min(2.0));
    if total > 0.0 {
        *per_eye = rounded(between / total);
    }
}

fn rounded(value: f64) -> f64 {
    (value * 1_000.0).round() / 1_000.0
}
