//! Masks that hide each silo's counts, and cancel in their sum.

use rand::Rng;

use super::Secret;
use crate::random::Random;
use crate::template::{Count, Counts};

/// The silos stand in a ring, and each shares one key with either neighbour.
#[derive(Clone, Copy, Debug, Hash)]
pub(super) struct Blind {
    add: Secret,
    subtract: Secret,
}

impl Blind {
    pub fn ring(silos: usize, random: &mut Random) -> impl Iterator<Item = Self> + use<> {
        let keys: Vec<Secret> = (0..silos).map(|_| Secret::draw(random)).collect();
        (0..silos).map(move |silo| Self {
            add: keys[silo],
            subtract: keys[(silo + 1) % silos],
        })
    }

    /// All silos use the same `nonce` for one comparison, and never use it again.
    pub fn hide(self, counts: &Counts, nonce: u64) -> Counts {
        let [mut add, mut subtract] =
            [self.add, self.subtract].map(|key| key.stream("blind", nonce));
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
