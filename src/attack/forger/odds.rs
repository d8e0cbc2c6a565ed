//! How likely a probe is to pass, and which way to change it.
//!
//! At each shift the agreement (equal bits less differing ones) is a sum of many bits, and so nearly
//! normal. The probe passes if the agreement at any shift reaches what the rule demands.

use std::sync::Arc;

use super::belief::Belief;
use super::matcher::Matcher;
use super::normal::{mean_beyond, shares};
use crate::attack::Public;
use crate::population::{Field, Texture};
use crate::scheme::Clue;
use crate::template::Count;
use crate::transform::Standing;

/// The public masks from which the chance of too few valid bits is read.
const MASKS: usize = 48;
const CLIMBS: usize = 5;

/// The matcher and the reference, as the attacker sees them.
pub struct Odds {
    pub texture: Arc<Texture>,
    pub beliefs: Vec<Belief>,
    pub matcher: Matcher,
}

/// A probe that has been weighed.
#[derive(Clone)]
pub struct Draft {
    /// 1, -1, or 0 for a masked bit.
    pub probe: Field,
    /// The chance that it passes.
    pub chance: f64,
    /// The covariance of each bit of a reference with its agreement with the probe.
    echo: Field,
    /// For each belief and shift, how fast the chance grows with the agreement's mean.
    by_mean: Vec<Vec<f32>>,
    /// How fast it grows along the echo.
    by_echo: f32,
}

impl Draft {
    /// The number of bits that are not masked.
    pub fn shown(&self) -> usize {
        self.probe.dot(&self.probe) as usize
    }
}

impl Odds {
    pub fn new(public: &Public, clues: &[Clue]) -> Self {
        let (texture, matcher) = (Texture::of(public.eyes()), Matcher::of(public));
        Self {
            beliefs: Belief::all(&texture, clues, matcher.reach),
            texture,
            matcher,
        }
    }

    /// A multiple of the frequency at which codes have the most power, in whole cycles a turn.
    pub fn cycles(&self, multiple: f64) -> f64 {
        libm::round(self.texture.covariance.cycles * multiple).max(1.0)
    }

    /// Follows the gradient for as long as that helps. The mask stays.
    pub fn climb(&self, mut draft: Draft) -> Draft {
        for _ in 0..CLIMBS {
            let probe = self
                .gradient(&draft)
                .zip(&draft.probe, |slope, bit| bit.copysign(slope));
            let next = self.weigh(probe);
            let gain = next.chance / draft.chance;
            draft = best([draft, next]);
            if gain < 1.003 {
                break;
            }
        }
        draft
    }

    pub fn weigh(&self, probe: Field) -> Draft {
        let (echo, shown) = (self.texture.covariance.with(&probe), probe.times(&probe));
        let (energy, correlations) = (probe.times(&echo), self.correlations(&probe, &echo));
        let enough = self.enough_valid(&probe);
        let standing = self
            .matcher
            .cohort
            .as_ref()
            .map(|cohort| cohort.standing_with(&probe, &echo, self.matcher.reach));
        let (mut chance, mut by_mean, mut by_echo) = (0.0, Vec::new(), 0.0);
        for belief in &self.beliefs {
            let demand = self.demand(shown.dot(&belief.validity), standing);
            let toll = self.toll(demand, standing);
            let means = probe.lagged_dots(&belief.mean, self.matcher.reach);
            let variances = energy.lagged_dots(&belief.doubt, self.matcher.reach);
            let deviations: Vec<f64> = variances
                .iter()
                .map(|&variance| f64::from(variance).max(0.1).sqrt())
                .collect();
            let hurdles: Vec<f64> = means
                .iter()
                .zip(&deviations)
                .map(|(&mean, deviation)| (demand - f64::from(mean)) / deviation)
                .collect();
            let mut slopes = vec![0.0; hurdles.len()];
            for (at, share) in shares(&hurdles, &correlations)
                .into_iter()
                .enumerate()
                .filter(|share| share.1 > 0.0)
            {
                let share = share * belief.weights[at] * enough;
                let slope = share * mean_beyond(hurdles[at]) / deviations[at];
                chance += share;
                slopes[at] = slope;
                by_echo += slope * (hurdles[at] / deviations[at] - toll);
            }
            by_mean.push(slopes);
        }
        // Only the direction matters, and the slopes themselves may be too small for single precision.
        let scale = by_mean.iter().flatten().sum::<f64>().max(f64::MIN_POSITIVE);
        let scaled = |slope: f64| {
            Some((slope / scale) as f32)
                .filter(|slope| slope.abs() > 1e-4)
                .unwrap_or(0.0)
        };
        let by_mean = by_mean
            .into_iter()
            .map(|slopes| slopes.into_iter().map(scaled).collect())
            .collect();
        Draft {
            probe,
            chance,
            echo,
            by_mean,
            by_echo: scaled(by_echo),
        }
    }

    /// How fast the chance grows with each bit: in effect, the mean of the references that just pass.
    pub fn gradient(&self, draft: &Draft) -> Field {
        let by_echo = draft.by_echo.max(1e-4);
        let gradient = draft
            .echo
            .zip(&self.texture.validity, |echo, valid| by_echo * echo * valid);
        let each = self.beliefs.iter().zip(&draft.by_mean);
        each.fold(gradient, |gradient, (belief, slopes)| {
            gradient.plus(1.0, &belief.mean.blurred(slopes))
        })
    }

    /// Between the agreements at two shifts, by their distance.
    fn correlations(&self, probe: &Field, echo: &Field) -> Vec<f64> {
        let dots = probe
            .times(&self.beliefs[0].doubt)
            .lagged_dots(echo, 2 * self.matcher.reach);
        let (centre, variance) = (
            2 * self.matcher.reach,
            dots[2 * self.matcher.reach].max(1e-6),
        );
        let at = |lag: usize| f64::from(dots[centre - lag].midpoint(dots[centre + lag]) / variance);
        (0..=centre).map(|lag| at(lag).clamp(-1.0, 1.0)).collect()
    }

    /// The least agreement that passes when about `valid` bits are compared.
    fn demand(&self, valid: f32, standing: Option<Standing>) -> f64 {
        let (valid, bits) = (
            ((valid + 0.5) as u32).max(1),
            self.texture.geometry().bits(),
        );
        let Matcher { rule, cohort, .. } = &self.matcher;
        let passes = |count: Count| {
            let score = rule.metric.score(count, bits).unwrap_or(f64::INFINITY);
            rule.accepts(
                cohort
                    .as_ref()
                    .zip(standing)
                    .map_or(score, |(cohort, standing)| {
                        cohort.normalise(score, standing)
                    }),
            )
        };
        // Half way between the last count that passes and the first that fails. Where none passes, the
        // normal curve must not promise what bits can't give.
        let edge = Count::last_to_pass(valid, passes);
        edge.map_or(4.0 * bits as f64, |edge| {
            f64::from(valid) - 2.0 * f64::from(edge.differing) - 1.0
        })
    }

    /// How fast a cohort raises its demand as the probe moves along its echo.
    fn toll(&self, demand: f64, standing: Option<Standing>) -> f64 {
        match self.matcher.cohort.as_ref().zip(standing) {
            Some((cohort, standing)) if cohort.charges_for_spread(standing) => {
                (demand - f64::from(standing.lead)) / f64::from(standing.spread * standing.spread)
            }
            _ => 0.0,
        }
    }

    /// The chance that enough bits are jointly valid.
    fn enough_valid(&self, probe: &Field) -> f64 {
        if self.matcher.min_valid == 0 {
            return 1.0;
        }
        let (shown, samples) = (probe.bits(|bit| bit != 0.0), &self.texture.samples);
        let validity = &self.beliefs[0].validity;
        let (sure, possible) = (
            validity.bits(|valid| valid >= 1.0),
            &validity.bits(|valid| valid > 0.0) & &shown,
        );
        let masks = samples
            .iter()
            .step_by(samples.len().div_ceil(MASKS))
            .map(|sample| sample.mask() | &sure);
        let enough: Vec<bool> = masks
            .map(|mask| (&mask & &possible).count_ones() >= self.matcher.min_valid as usize)
            .collect();
        (enough.iter().filter(|&&enough| enough).count() as f64 / enough.len() as f64).max(1e-12)
    }
}

/// The first of the likeliest.
pub fn best(drafts: impl IntoIterator<Item = Draft>) -> Draft {
    let better = |best: Draft, next: Draft| {
        if next.chance > best.chance {
            next
        } else {
            best
        }
    };
    drafts
        .into_iter()
        .reduce(better)
        .expect("there is always a draft")
}
