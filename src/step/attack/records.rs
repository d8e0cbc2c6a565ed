//! Which records an attack broke. Risk is counted in these, not in attempts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::protocol::RecordId;
use crate::stats::{ByEye, Hits, Interval};
use crate::world::{EyeId, World};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RecordOutcomes(BTreeMap<RecordId, RecordOutcome>);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct RecordOutcome {
    eye: EyeId,
    /// A bit for each rule under which some probe passed. There are at most 64 rules.
    broken_under: u64,
    /// Whether one passed under the rule that was then in force.
    was_entered: bool,
    was_tried: bool,
    /// Whether some trial got no decision.
    is_in_doubt: bool,
}

/// How many of some records let the attacker in at least once.
#[derive(Clone, Copy, Debug)]
pub struct Broken {
    pub records: u64,
    pub broken: u64,
    /// Those that were not broken, but not shown to hold: a trial got no decision, or none was made.
    pub unknown: u64,
    /// Its upper end counts the unknown records as broken.
    pub interval: Interval,
    pub eyes: usize,
    pub eyes_broken: usize,
}

impl RecordOutcomes {
    pub(super) fn of(&mut self, record: RecordId, world: &World) -> &mut RecordOutcome {
        let eye = world.participants().roster.eye(record);
        self.0.entry(record).or_insert(RecordOutcome {
            eye,
            broken_under: 0,
            was_entered: false,
            was_tried: false,
            is_in_doubt: false,
        })
    }

    /// Adds other records, or other attacks on the same ones.
    pub fn merge(&mut self, other: &Self) {
        for (&record, other) in &other.0 {
            let outcome = self.0.entry(record).or_insert(*other);
            outcome.broken_under |= other.broken_under;
            outcome.was_entered |= other.was_entered;
            outcome.was_tried |= other.was_tried;
            outcome.is_in_doubt |= other.is_in_doubt;
        }
    }

    /// As one rule scores the probes. `None` if no record was tried.
    pub fn broken(&self, rule: usize) -> Option<Broken> {
        self.count(|outcome| outcome.broken_under >> rule & 1 == 1)
    }

    /// As it really went: each probe under the rule that was then in force.
    pub fn entered(&self) -> Option<Broken> {
        self.count(|outcome| outcome.was_entered)
    }

    /// Under a rule: how many records only this attack broke, and how many only another.
    pub fn beside(&self, other: &Self, rule: usize) -> [u64; 2] {
        let is_broken = |of: &Self, record| {
            of.0.get(record)
                .is_some_and(|outcome| outcome.broken_under >> rule & 1 == 1)
        };
        [[self, other], [other, self]].map(|[a, b]| {
            a.0.keys()
                .filter(|record| is_broken(a, record) && !is_broken(b, record))
                .count() as u64
        })
    }

    fn count(&self, is_broken: impl Fn(&RecordOutcome) -> bool) -> Option<Broken> {
        let (mut known, mut worst) = (ByEye::default(), ByEye::default());
        for outcome in self.0.values() {
            let is_broken = is_broken(outcome);
            let may_be_broken = is_broken || outcome.is_in_doubt || !outcome.was_tried;
            known.add(
                outcome.eye.0,
                Hits {
                    trials: 1,
                    accepted: is_broken.into(),
                },
            );
            worst.add(
                outcome.eye.0,
                Hits {
                    trials: 1,
                    accepted: may_be_broken.into(),
                },
            );
        }
        let Hits {
            trials: records,
            accepted: broken,
        } = known.total();
        self.0
            .values()
            .any(|outcome| outcome.was_tried)
            .then_some(Broken {
                records,
                broken,
                unknown: worst.total().accepted - broken,
                interval: Interval {
                    low: known.interval()?.low,
                    high: worst.interval()?.high,
                },
                eyes: known.eyes(),
                eyes_broken: known.eyes_accepting(),
            })
    }
}

impl RecordOutcome {
    pub fn note_trial(&mut self, is_decided: bool) {
        self.was_tried = true;
        self.is_in_doubt |= !is_decided;
    }

    pub fn note_break_in(&mut self, rule: usize, is_in_force: bool) {
        self.was_entered |= is_in_force;
        self.broken_under |= 1 << rule;
    }
}

impl Broken {
    pub fn share(self) -> f64 {
        self.broken as f64 / self.records as f64
    }

    /// The share, had every unknown record been broken.
    pub fn worst_share(self) -> f64 {
        (self.broken + self.unknown) as f64 / self.records as f64
    }
}
