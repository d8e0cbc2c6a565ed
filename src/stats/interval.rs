//! Confidence intervals that treat eyes, not comparisons, as independent.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use statrs::function::beta::beta_reg;

/// Trials, and how many of them were accepted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Hits {
    pub trials: u64,
    pub accepted: u64,
}

/// Bounds on a rate at 95%.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

/// The trials of one row, by the eyes that took part.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ByEye {
    /// By the eye of the record.
    references: BTreeMap<u32, Hits>,
    /// By the eye of the probe, where that is another eye.
    probes: BTreeMap<u32, Hits>,
}

impl AddAssign for Hits {
    fn add_assign(&mut self, other: Self) {
        self.trials += other.trials;
        self.accepted += other.accepted;
    }
}

impl ByEye {
    /// Counts trials against a record of `eye`.
    pub fn add(&mut self, eye: u32, hits: Hits) {
        if hits.trials > 0 {
            *self.references.entry(eye).or_default() += hits;
        }
    }

    /// Notes that `eye` was the impostor in trials that [`add`](Self::add) has counted.
    pub fn add_impostor(&mut self, eye: u32, hits: Hits) {
        if hits.trials > 0 {
            *self.probes.entry(eye).or_default() += hits;
        }
    }

    /// Adds another's trials.
    pub fn merge(&mut self, other: &Self) {
        other
            .references
            .iter()
            .for_each(|(&eye, &hits)| self.add(eye, hits));
        other
            .probes
            .iter()
            .for_each(|(&eye, &hits)| self.add_impostor(eye, hits));
    }

    /// All trials.
    pub fn total(&self) -> Hits {
        let mut total = Hits::default();
        self.references.values().for_each(|&hits| total += hits);
        total
    }

    /// How many eyes' records were tried.
    pub fn eyes(&self) -> usize {
        self.references.len()
    }

    /// How many eyes' records accepted at least once.
    pub fn eyes_accepting(&self) -> usize {
        self.references
            .values()
            .filter(|hits| hits.accepted > 0)
            .count()
    }

    /// Bounds on the rate, or `None` without trials.
    ///
    /// Each bound is a quantile of the beta distribution that has the rate's mean and its variance
    /// between eyes, after adding one unseen unit that always passes (upper bound) or never does
    /// (lower bound). The unit is an eye, or for impostors a pair of eyes. With one trial per eye
    /// this is the Clopper-Pearson interval; with no hit the upper bound is about 3.7 / units.
    pub fn interval(&self) -> Option<Interval> {
        let total = self.total();
        let (trials, accepted) = (total.trials as f64, total.accepted as f64);
        if total.trials == 0 {
            return None;
        }
        let (squares, unit) = (
            self.squared_residuals(accepted / trials),
            trials / self.units(),
        );
        let bound = |unseen_rate: f64, probability: f64| {
            let widened = trials + unit;
            let rate = (accepted + unseen_rate * unit) / widened;
            let variance = (squares + (unit * (unseen_rate - rate)).powi(2)) / (widened * widened);
            let effective_trials = (rate * (1.0 - rate) / variance).min(widened);
            beta_quantile(
                rate * effective_trials,
                (1.0 - rate) * effective_trials,
                probability,
            )
        };
        Some(Interval {
            low: if total.accepted == 0 {
                0.0
            } else {
                bound(0.0, 0.025)
            },
            high: if total.accepted == total.trials {
                1.0
            } else {
                bound(1.0, 0.975)
            },
        })
    }

    /// Eyes; or for impostors the unordered pairs of eyes, if there are that many trials.
    fn units(&self) -> f64 {
        let (references, probes) = (self.references.len() as f64, self.probes.len() as f64);
        let pairs = references * (probes - 1.0) / 2.0;
        pairs.clamp(references, self.total().trials as f64)
    }

    /// An impostor trial counts under both of its eyes, which errs on the wide side.
    fn squared_residuals(&self, rate: f64) -> f64 {
        let mut eyes = self.references.clone();
        self.probes
            .iter()
            .for_each(|(&eye, &hits)| *eyes.entry(eye).or_default() += hits);
        eyes.values()
            .map(|hits| (hits.accepted as f64 - rate * hits.trials as f64).powi(2))
            .sum()
    }
}

/// Found by bisection on a fixed grid, so that the last digits of the platform's logarithm don't show.
fn beta_quantile(a: f64, b: f64, probability: f64) -> f64 {
    const NORMAL_FROM: f64 = 5000.0;
    const Z: f64 = 1.959964;
    if a > b {
        return 1.0 - beta_quantile(b, a, 1.0 - probability);
    }
    if a > NORMAL_FROM {
        let deviation = (a * b / (a + b + 1.0)).sqrt() / (a + b);
        return a / (a + b) + deviation * Z.copysign(probability - 0.5);
    }
    // Past a million trials the distribution only scales, and the series below loses precision.
    let scale = (1e6 / (a + b)).min(1.0);
    let b = (a + b) * scale - a;
    let (mut low, mut high) = (0.0, 1.0);
    while high - low > 1e-6 * high && high > 1e-30 {
        let middle = (low + high) / 2.0;
        *(if beta_reg(a, b, middle) < probability {
            &mut low
        } else {
            &mut high
        }) = middle;
    }
    high * scale
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::random::{Random, stream};

    fn by_eye(eyes: impl IntoIterator<Item = (u64, u64)>) -> ByEye {
        let mut by_eye = ByEye::default();
        (0..)
            .zip(eyes)
            .for_each(|(eye, (trials, accepted))| by_eye.add(eye, Hits { trials, accepted }));
        by_eye
    }

    #[test]
    fn one_trial_per_eye_gives_clopper_pearson() {
        let interval = by_eye((0..100).map(|eye| (1, u64::from(eye < 5))))
            .interval()
            .unwrap();
        assert!(
            (interval.low - 0.01643).abs() < 2e-4 && (interval.high - 0.11283).abs() < 1e-3,
            "{interval:?}"
        );
    }

    #[test]
    fn no_hit_on_few_eyes_is_bounded_by_the_eyes() {
        let interval = by_eye([(1_000_000, 0); 10]).interval().unwrap();
        assert!(
            interval.low == 0.0 && (0.28..0.33).contains(&interval.high),
            "{interval:?}"
        );
    }

    #[test]
    fn counts_stay_exact_past_32_bits() {
        let eyes = by_eye((0..100_000).map(|eye| ((1 << 33) + 1, (1 << 31) + eye % 2)));
        assert_eq!(eyes.total().trials, 100_000 * ((1 << 33) + 1));
        let interval = eyes.interval().unwrap();
        assert!(interval.low < 0.25 && interval.high > 0.25 && interval.high - interval.low < 1e-3);
    }

    fn coverage(truth: f64, study: impl Fn(&mut Random) -> ByEye) -> f64 {
        let covers = |&run: &u64| {
            let interval = study(&mut stream(5, "coverage", &[run]))
                .interval()
                .unwrap();
            (interval.low..=interval.high).contains(&truth)
        };
        (0..400).filter(covers).count() as f64 / 400.0
    }

    /// A share `odd` of eyes passes at `odd_rate`, the rest at `usual_rate`.
    fn two_kinds_of_eye(eyes: usize, trials: u64, odd: f64, odd_rate: f64, usual_rate: f64) -> f64 {
        coverage(odd * odd_rate + (1.0 - odd) * usual_rate, |random| {
            by_eye((0..eyes).map(|_| {
                let rate = if random.random_bool(odd) {
                    odd_rate
                } else {
                    usual_rate
                };
                (
                    trials,
                    (0..trials).filter(|_| random.random_bool(rate)).count() as u64,
                )
            }))
        })
    }

    #[test]
    fn intervals_cover_genuine_and_attack_rates() {
        assert!(
            two_kinds_of_eye(120, 7, 0.02, 0.5, 0.999) >= 0.93,
            "a few eyes are often rejected"
        );
        assert!(
            two_kinds_of_eye(120, 100, 0.01, 0.6, 0.0005) >= 0.93,
            "a rare attack breaks rare eyes"
        );
        assert!(
            two_kinds_of_eye(30, 50, 0.4, 0.9, 0.1) >= 0.93,
            "a common attack on few eyes"
        );
    }

    #[test]
    fn intervals_cover_impostor_rates_when_some_eyes_match_many() {
        let weight = |random: &mut Random| {
            if random.random_bool(0.1) {
                4.0
            } else {
                2.0 / 3.0
            }
        };
        let covered = coverage(0.002, |random| {
            let weights: Vec<f64> = (0..60).map(|_| weight(random)).collect();
            let mut by_eye = ByEye::default();
            for (a, b) in (0..60).flat_map(|a| (0..a).map(move |b| (a, b))) {
                // Two eyes that look alike do so in many of their captures, and both ways round.
                let alike = random.random_bool(0.008 * weights[a as usize] * weights[b as usize]);
                for (reference, probe) in [(a, b), (b, a)] {
                    let accepted =
                        (0..8).filter(|_| alike && random.random_bool(0.25)).count() as u64;
                    by_eye.add(
                        reference,
                        Hits {
                            trials: 8,
                            accepted,
                        },
                    );
                    by_eye.add_impostor(
                        probe,
                        Hits {
                            trials: 8,
                            accepted,
                        },
                    );
                }
            }
            by_eye
        });
        assert!(covered >= 0.92, "{covered}");
    }
}
