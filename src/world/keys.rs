//! What is counted only where a scheme binds keys.

use serde::{Deserialize, Serialize};

use super::director::Director;
use super::ledger::Mean;
use super::trials::Trials;
use crate::attack::Work;
use crate::scheme::{Damage, Occasion};

/// One label's part.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct KeyLedger {
    /// Over genuine pairs: the capacity bound, and the share in which it is below the key's length.
    pub capacity_bits: Mean,
    pub over_capacity: Mean,
    /// The first fault that the tally found in helper data.
    pub damage: Option<Damage>,
    /// Over the records whose key was searched for.
    searches: u64,
    opened: u64,
    guesses: u64,
    forecast_bits: Mean,
}

/// How far a figure for an attack's work can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// At least half of the keys were found.
    Measured,
    /// From the few keys that were found, or from the attack's own model if none was.
    Extrapolated,
    /// No key was found, and this is the 95% lower bound.
    AtLeast,
}

impl KeyLedger {
    /// A key that too little of the hash had leaked to confirm was still found, if its forgery `got_in`.
    pub(super) fn add_work(&mut self, work: Work, got_in: bool) {
        self.searches += 1;
        self.opened += u64::from(work.opened || got_in);
        self.guesses += work.guesses;
        work.forecast_bits
            .into_iter()
            .for_each(|bits| self.forecast_bits.add(bits, 1));
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.capacity_bits.merge(other.capacity_bits);
        self.over_capacity.merge(other.over_capacity);
        self.damage = self.damage.or(other.damage);
        self.searches += other.searches;
        self.opened += other.opened;
        self.guesses += other.guesses;
        self.forecast_bits.merge(other.forecast_bits);
    }

    /// The base-2 logarithm of the guesses made for each key found, failed searches included.
    pub fn work_bits(&self) -> Option<(f64, Basis)> {
        let for_each = |keys: f64| libm::log2((self.guesses as f64 / keys).max(1.0));
        match (self.opened, self.forecast_bits.get()) {
            (0, Some(forecast)) if forecast > for_each(3.0) => {
                Some((forecast, Basis::Extrapolated))
            }
            (0, _) => (self.guesses > 0).then(|| (for_each(3.0), Basis::AtLeast)),
            (few, _) if 2 * few < self.searches => {
                Some((for_each(few as f64), Basis::Extrapolated))
            }
            (most, _) => Some((for_each(most as f64), Basis::Measured)),
        }
    }
}

impl Director<'_> {
    pub(super) fn note_capacities(&self, ledger: usize, trials: &[Trials]) {
        let scheme = &self.setup.charter.scheme;
        let Some(key_bits) = scheme.binding().map(|bind| bind.key_bits() as f64) else {
            return;
        };
        let mut stage = self.stage();
        let now = stage.sim.now();
        for Trials { claim, .. } in trials {
            let capacities = stage
                .book
                .page(claim.record)
                .issue()
                .zip(claim.probes.as_ref())
                .and_then(|(issue, probes)| {
                    let occasion = Occasion {
                        record: claim.record,
                        now,
                        token: issue.token,
                        key: issue.key,
                    };
                    scheme.capacities(&issue.stored, &issue.reference, probes, occasion)
                });
            let keys = &mut stage.outcome.ledgers[ledger].keys;
            for bits in capacities.into_iter().flatten() {
                keys.capacity_bits.add(bits, 1);
                keys.over_capacity
                    .add(f64::from(u8::from(bits < key_bits)), 1);
            }
        }
    }
}
