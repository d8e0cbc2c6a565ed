//! What an attacker who can write to the silos puts there.

use std::hash::{Hash, Hasher};

use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use crate::random::Random;
use crate::scheme::{Exposure, Occasion, Scheme, Secret};
use crate::template::{Bits, Capture, Template};

/// The share of bits that is flipped in the hope of destroying a mark that can't be found.
const BLIND_STRIPPING: f64 = 0.1;

/// A change to a stored record, and the login that it is meant to let through.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(deny_unknown_fields)]
pub enum Tampering {
    /// Copies another user's record over it. That user then logs in as the victim.
    Swap {},
    /// Stores a template of the attacker's own, under the tally's key if that has leaked, and
    /// otherwise under a guess. The attacker then presents it.
    Plant {},
    /// Plants a template, and copies the victim's watermark into it. Where the mark can't be found,
    /// a random half of the old bits stay.
    CopyMark {},
    /// Removes the watermark, or where it can't be found flips a tenth of the bits. The user then logs in.
    StripMark {},
    /// Flips stored bits. The user then logs in, so an acceptance is damage that went unnoticed.
    Damage {
        /// The share of the valid bits. At least one is flipped.
        #[serde(default = "a_hundredth")]
        share: f64,
    },
}

fn a_hundredth() -> f64 {
    0.01
}

impl Hash for Tampering {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
    }
}

impl Tampering {
    /// Whether an acceptance lets in someone other than the record's user.
    pub fn impersonates(self) -> bool {
        !matches!(self, Self::StripMark {} | Self::Damage { .. })
    }

    /// Says why it can't apply to a scheme.
    pub fn objection(self, scheme: &Scheme) -> Option<String> {
        let needs_mark = matches!(self, Self::CopyMark {} | Self::StripMark {});
        (needs_mark && !scheme.has_mark())
            .then(|| "no watermark lies open in this scheme's silos".into())
    }

    /// What to store, and the attacker's own probe if it is the one to log in. `occasion` holds the
    /// attacker's token, and `donor` is what it has read of another user's record.
    pub(crate) fn apply(
        self,
        scheme: &Scheme,
        victim: &Exposure,
        donor: &Exposure,
        occasion: Occasion,
        random: &mut Random,
    ) -> (Template, Option<Capture>) {
        let stored = scheme.as_rewritable(victim);
        let plant = |key: Option<Secret>, random: &mut Random| {
            let (own, guess) = (
                Capture::noise(scheme.setting().geometry, random),
                Secret::draw(random),
            );
            (
                scheme.protect(
                    &own,
                    Occasion {
                        key: key.or(Some(guess)),
                        ..occasion
                    },
                    random,
                ),
                Some(own),
            )
        };
        let mark = || {
            let unmarked = scheme.compared_clue(occasion.record, victim).bits;
            Some(stored.mask() & &!unmarked.mask()).filter(|mark| mark.count_ones() > 0)
        };
        match self {
            Self::Swap {} => (scheme.as_rewritable(donor), None),
            Self::Plant {} => plant(victim.key, random),
            Self::CopyMark {} => {
                let (planted, own) = plant(None, random);
                let kept = mark().unwrap_or_else(|| Bits::random(stored.mask().len(), random));
                (
                    stored
                        .restricted(&kept)
                        .over(&planted.restricted(stored.mask())),
                    own,
                )
            }
            Self::StripMark {} => match mark() {
                Some(mark) => (stored.restricted(&!&mark), None),
                None => (damaged(&stored, BLIND_STRIPPING, random), None),
            },
            Self::Damage { share } => (damaged(&stored, share, random), None),
        }
    }
}

fn damaged(stored: &Template, share: f64, random: &mut Random) -> Template {
    let mut valid: Vec<usize> = stored.mask().indices().collect();
    let count = ((share * valid.len() as f64).ceil() as usize).max(1);
    let flips = Bits::from_indices(
        stored.mask().len(),
        valid.partial_shuffle(random, count).0.iter().copied(),
    );
    Template::new(
        stored.geometry(),
        stored.code() ^ &flips,
        stored.mask().clone(),
    )
}
