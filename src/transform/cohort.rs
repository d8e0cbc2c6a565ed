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

/// What a probe pays, as a share of its spread, if one column's shift makes it a wholly new try.
/// The tries alone are worth about a third of this. The rest is a margin for errors of the model.
const NEW_TRY_CHARGE: f32 = 0.1;

/// How many of the public eyes' masks stand for the lids of strangers.
const MASKS: usize = 64;

/// What strangers' references are like.
pub(crate) struct Cohort {
    /// Tells cohorts apart.
    pub fingerprint: u64,
    texture: Arc<Texture>,
    /// The mean of each bit of a stranger's reference, with a masked one as 0.
    stranger: Field,
    /// Where some strangers' references are valid, as 1 and 0.
    masks: Vec<Field>,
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
    /// The standard deviation, allowing for strangers' lids, with a charge for separate tries.
    pub(crate) spread: f32,
}

impl Cohort {
    /// Learned once for each set of public eyes.
    pub fn of(public: &PublicEyes) -> Arc<Self> {
        public.learn((), |_| {
            let texture = Texture::of(public);
            let samples = texture.samples.iter();
            let masks: Vec<Field> = samples
                .step_by(texture.samples.len().div_ceil(MASKS))
                .map(|sample| Field::of_template(sample).map(f32::abs))
                .collect();
            let probes = texture.samples.iter().map(Field::of_template);
            let mut spreads: Vec<f32> = probes
                .map(|probe| spread(&probe, &texture.covariance.with(&probe), &masks))
                .collect();
            spreads.sort_by(f32::total_cmp);
            let quantile = |share: f64| spreads[(share * spreads.len() as f64) as usize];
            let stranger = texture.mean.times(&texture.validity);
            Self {
                fingerprint: fingerprint(&texture.samples),
                texture,
                stranger,
                masks,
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
            spread: spread(probe, covariance, &self.masks).max(self.floor),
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

fn spread(probe: &Field, covariance: &Field, masks: &[Field]) -> f32 {
    let by_bit = probe.times(covariance);
    let unmasked = by_bit.sum().max(1.0);
    let by_shift = probe.lagged_dots(covariance, 1);
    let likeness = (by_shift[0].midpoint(by_shift[2]) / unmasked).clamp(0.0, 1.0);
    let variance = unmasked * share_past_lids(&by_bit, unmasked, masks);
    variance.max(1.0).sqrt() * (1.0 + NEW_TRY_CHARGE * (1.0 - likeness))
}

/// The share of a probe's variance that strangers' masks leave. Each mask counts by what it adds to the tail,
/// so a probe gains neither from bits that lids never hide, nor from bits that only wide open eyes show.
/// Near z = 3.5 standard deviations, a normal tail grows as the variance to the power z² / 2, which is 6.
fn share_past_lids(by_bit: &Field, unmasked: f32, masks: &[Field]) -> f32 {
    let tail = |mask: &Field| {
        let share = (by_bit.dot(mask) / unmasked).max(0.0);
        let cube = share * share * share;
        cube * cube
    };
    libm::cbrtf(masks.iter().map(tail).sum::<f32>() / masks.len() as f32).sqrt()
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
