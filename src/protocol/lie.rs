//! What a dishonest silo sends in place of the truth.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{ActorConfig, RecordId};
use crate::scheme::{Answer, Occasion, Piece, Scheme, Secret};

use crate::template::{Capture, Count, Counts};

/// What a dishonest silo wants. It knows the tally's checks, and stays within them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Lie {
    /// To let anyone in.
    Admit,
    /// To keep everyone out.
    LockOut,
}

/// A silo's orders to lie.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Liar {
    pub wants: Lie,
    /// How many silos tell this lie, this one included.
    pub among: u32,
}

/// What an intruder has told the lying silos.
#[derive(Debug, Hash)]
pub struct Accomplice {
    /// What it is about to present, and with which token.
    pub capture: Capture,
    pub token: Option<Secret>,
    /// The tally's key, if that has leaked.
    pub key: Option<Secret>,
}

/// The piece that a silo is asked about.
pub(super) struct Asked<'a> {
    pub record: RecordId,
    pub number: usize,
    pub piece: &'a Arc<Piece>,
    pub accomplice: Option<&'a Accomplice>,
}

impl Liar {
    pub(super) fn falsify(self, truth: Answer, asked: Asked, config: &ActorConfig) -> Answer {
        let Asked {
            record,
            number,
            piece,
            accomplice,
        } = asked;
        let (scheme, seed) = (&config.scheme, config.seed);
        match (truth, self.wants) {
            (Answer::Counts(counts), _) => Answer::Counts(self.counts(&counts, piece, scheme)),
            (truth @ Answer::Piece(_), Lie::Admit) => accomplice.map_or(truth, |accomplice| {
                let occasion = Occasion {
                    record: record.0,
                    // A watermark holds the time, and the liars are not all asked at once.
                    now: 0,
                    token: accomplice.token,
                    key: accomplice.key,
                };
                Answer::Piece(scheme.planted_piece(
                    number,
                    piece,
                    &accomplice.capture,
                    occasion,
                    seed,
                ))
            }),
            (Answer::Piece(_), Lie::LockOut) => {
                Answer::Piece(scheme.spoiled_piece(number, piece, record.0, seed))
            }
        }
    }

    fn counts(self, counts: &Counts, piece: &Piece, scheme: &Scheme) -> Counts {
        let bits = scheme.compared().bits() as u32;
        let checked = scheme.setting().defences.check_counts;
        let visible_size = piece.size().filter(|_| !scheme.terms().blind);
        // Where only the sum is seen, the liars share out a change that leaves it plausible.
        let part = |change: u32| change / self.among;
        let falsified = |Count { differing, valid }| {
            let (differing, valid) = match (visible_size, self.wants) {
                (None, Lie::Admit) if checked => (differing.wrapping_sub(part(bits / 6)), valid),
                (None, Lie::LockOut) if checked => (differing.wrapping_add(part(bits / 3)), valid),
                (None, Lie::Admit) => (differing, valid.wrapping_add(part(bits))),
                (None, Lie::LockOut) => (differing.wrapping_add(part(2 * bits)), valid),
                (Some(size), wants) => {
                    let valid = if checked { size } else { 2 * bits };
                    (if wants == Lie::Admit { 0 } else { valid }, valid)
                }
            };
            Count { differing, valid }
        };
        Counts::from_fn(counts.probes(), counts.alignments(), |probe, at| {
            falsified(counts.get(probe, at))
        })
    }
}
