//! The chance that at least one of several correlated normal variables is large.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

/// Further out, tails are too small to divide by.
const FAR: f64 = 30.0;

/// The chance that a standard normal variable exceeds `z`.
pub fn tail(z: f64) -> f64 {
    0.5 * libm::erfc(z.min(FAR) * FRAC_1_SQRT_2)
}

/// The mean of a standard normal variable that exceeds `z`. It is also how fast the tail's logarithm falls.
pub fn mean_beyond(z: f64) -> f64 {
    let z = z.clamp(-FAR, FAR);
    libm::exp(-0.5 * z * z) / TAU.sqrt() / tail(z)
}

/// Each variable's share of the chance that some variable exceeds its hurdle.
///
/// A share is the variable's own chance, over the number that are then expected to exceed theirs
/// (de Caen's bound). `correlations` go by the distance between two variables' places.
pub fn shares(hurdles: &[f64], correlations: &[f64]) -> Vec<f64> {
    let chances: Vec<f64> = hurdles.iter().map(|&hurdle| tail(hurdle)).collect();
    let negligible = 0.01 * chances.iter().copied().fold(0.0, f64::max);
    let matter: Vec<usize> = (0..hurdles.len())
        .filter(|&at| chances[at] >= negligible)
        .collect();
    let mut shares = vec![0.0; hurdles.len()];
    for &at in &matter {
        let beyond = mean_beyond(hurdles[at]);
        let lost_variance = (beyond * (beyond - hurdles[at].min(FAR))).clamp(0.0, 0.99);
        let follows = |&other: &usize| {
            let correlation = correlations[at.abs_diff(other)];
            let deviation = (1.0 - correlation * correlation * lost_variance).sqrt();
            let hurdle = (hurdles[other] - correlation * beyond) / deviation;
            if other == at {
                1.0
            } else if hurdle > 3.0 {
                0.0
            } else {
                tail(hurdle)
            }
        };
        shares[at] = chances[at] / matter.iter().map(follows).sum::<f64>();
    }
    shares
}
