//! Cohort normalisation: a probe is judged by how far it beats its own luck against strangers.
//!
//! The cohort is the public eyes, boiled down to the means and covariances of their bits. Comparing
//! with the eyes themselves would let an attacker, who knows them, find a probe that misses just those.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::population::{Field, PublicEyes, Texture};
use crate::sim::fingerprint;
use crate::template::Template;

/// The share of real probes whose spread is so narrow that it is raised to the floor.
const BELOW_FLOOR: f64 = 0.1;

/// What strangers' references are like.
pub(crate) struct Cohort {
    /// Tells cohorts apart.
    pub fingerprint: u64,
    texture: Arc<Texture>,
    /// The mean of each bit of a stranger's reference, with a masked one as 0.
    stranger: Field,
    /// No probe is credited with a narrower spread, so showing a few known bits gains nothing.
    floor: f32,
    /// The spread of a median probe, which keeps its score.
    typical: f32,
}

/// How one probe's agreement (equal bits less differing ones) with strangers is distributed.
/// It is all that the tally needs to know of the probe.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Standing {
    /// The mean, at the shift where it is highest.
    pub(crate) lead: f32,
    /// The standard deviation, against a reference with no masked bit.
    pub(crate) spread: f32,
}

impl Cohort {
    /// Learned once for each set of public eyes.
    pub fn of(public: &PublicEyes) -> Arc<Self> {
        public.learn((), |_| {
            let texture = Texture::of(public);
            let probes = texture.samples.iter().map(Field::of_template);
            let mut spreads: Vec<f32> = probes
                .map(|probe| spread(&probe, &texture.covariance.with(&probe)))
                .collect();
            spreads.sort_by(f32::total_cmp);
            let quantile = |share: f64| spreads[(share * spreads.len() as f64) as usize];
            let stranger = texture.mean.times(&texture.validity);
            Self {
                fingerprint: fingerprint(&texture.samples),
                texture,
                stranger,
                floor: quantile(BELOW_FLOOR),
                typical: quantile(0.5),
            }
        })
    }

    /// The standing of a probe that is tried at `max_shift` columns each way.
    pub fn standing(&self, probe: &Template, max_shift: usize) -> Standing {
        let probe = Field::of_template(probe);
        self.standing_with(&probe, &self.texture.covariance.with(&probe), max_shift)
    }

    /// The same, for someone who has the probe's covariance with each bit at hand.
    pub fn standing_with(&self, probe: &Field, covariance: &Field, max_shift: usize) -> Standing {
        let means = probe.lagged_dots(
            &self.stranger,
            max_shift.min(probe.geometry().columns() / 2),
        );
        Standing {
            lead: means.into_iter().fold(0.0, f32::max),
            spread: spread(probe, covariance).max(self.floor),
        }
    }

    /// Whether a wider spread would count against the probe.
    pub fn charges_for_spread(&self, standing: Standing) -> bool {
        standing.spread > self.floor
    }

    /// Rescales a modified Hamming distance, which is one half less the agreement over twice the bits.
    pub fn normalise(&self, score: f64, standing: Standing) -> f64 {
        if score.is_infinite() {
            return score;
        }
        let lead = f64::from(standing.lead) / (2 * self.texture.geometry().bits()) as f64;
        (0.5 - (0.5 - score - lead) * f64::from(self.typical / standing.spread)).clamp(0.0, 1.0)
    }
}

fn spread(probe: &Field, covariance: &Field) -> f32 {
    probe.dot(covariance).max(1.0).sqrt()
}

impl Standing {
    /// Its size when sent.
    pub const BYTES: u64 = 8;
}

impl Hash for Standing {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.lead.to_bits(), self.spread.to_bits()).hash(state);
    }
}
