//! How parties that the attacker runs depart from the protocol.

use serde::{Deserialize, Serialize};

use crate::template::{Capture, Count};
use crate::transform::Secret;

/// What a dishonest silo wants. It knows the checks, and stays within them.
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
    /// What for.
    pub wants: Lie,
    /// How many silos tell this lie, this one included.
    pub among: u32,
}

/// What an attack has its own parties do with one of its claims.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cheat {
    /// A breached terminal skips the distortion, and sends numbers by which each valid bit counts so many times.
    Weigh(u32),
    /// A lying silo adds the first count to the true one at shift 0, and the second at every other shift.
    Add([Count; 2]),
}

/// How a silo falsifies the counts of one claim.
#[derive(Clone, Copy, Debug)]
pub enum Falsehood {
    /// In the same way for everyone.
    Blanket(Liar),
    /// As its accomplice asked in [`Cheat::Add`].
    Offsets([Count; 2]),
}

/// What an intruder has told a lying silo.
#[derive(Debug, Hash)]
pub(crate) struct Accomplice {
    /// What it is about to present, and with which token.
    pub capture: Capture,
    pub token: Option<Secret>,
    /// The tally's key, if that has leaked.
    pub key: Option<Secret>,
    /// What to add to the counts, in place of letting it in.
    pub offsets: Option<[Count; 2]>,
}

impl Cheat {
    /// Whether it goes with a probe that is to pass. Otherwise it serves only queries.
    pub(crate) fn serves_to_get_in(&self) -> bool {
        matches!(self, Self::Weigh(_))
    }
}

impl Falsehood {
    /// What a silo whose count is taken at its word puts in place of the truth. It can't be caught
    /// if it claims no more than `most` bits.
    pub fn in_the_open(self, truth: Count, alignment: usize, most: u32) -> Count {
        match self {
            Self::Blanket(Liar {
                wants: Lie::Admit, ..
            }) => Count {
                differing: 0,
                valid: most,
            },
            Self::Blanket(Liar {
                wants: Lie::LockOut,
                ..
            }) => Count {
                differing: most,
                valid: most,
            },
            Self::Offsets(offsets) => {
                let Count { differing, valid } = offsets[alignment.min(1)];
                Count {
                    differing: truth.differing.wrapping_add(differing),
                    valid: truth.valid.wrapping_add(valid),
                }
            }
        }
    }
}
