//! Randomness that neighbouring silos share, without having to talk.

use rand::Rng;

use crate::random::Random;
use crate::template::{Count, Counts};
use crate::transform::Secret;

/// The silos stand in a ring, and each shares one key with either neighbour.
#[derive(Clone, Copy, Debug, Hash)]
pub(super) struct RingKeys {
    /// The silo before has it too.
    own: Secret,
    /// The next silo's own.
    next: Secret,
}

impl RingKeys {
    pub const BYTES: u64 = 2 * Secret::BYTES;

    pub fn deal(silos: usize, random: &mut Random) -> Vec<Self> {
        let keys: Vec<Secret> = (0..silos).map(|_| Secret::draw(random)).collect();
        (0..silos)
            .map(|silo| Self {
                own: keys[silo],
                next: keys[(silo + 1) % silos],
            })
            .collect()
    }

    /// The own and the next stream. All silos use the same `nonce` for one job, and never use it again.
    pub fn streams(self, purpose: &str, nonce: u64) -> [Random; 2] {
        [self.own, self.next].map(|key| key.stream(purpose, nonce))
    }

    /// Adds masks that hide the counts of one claim of a request, and cancel in the sum of all silos'.
    pub fn blind(self, counts: &Counts, request: u64, claim: usize) -> Counts {
        let [mut add, mut subtract] = self.streams("blind", request << 20 | claim as u64);
        let mut hidden = |count: u32| {
            count
                .wrapping_add(add.next_u32())
                .wrapping_sub(subtract.next_u32())
        };
        Counts::from_fn(counts.probes(), counts.alignments(), |probe, alignment| {
            let count = counts.get(probe, alignment);
            Count {
                differing: hidden(count.differing),
                valid: hidden(count.valid),
            }
        })
    }
}
