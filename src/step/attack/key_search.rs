//! The work that searches for bound keys took.

use serde::{Deserialize, Serialize};

use crate::attack::Work;
use crate::stats::Mean;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct KeySearchCounts {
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

impl KeySearchCounts {
    /// A key that too little of the hash had leaked to confirm was still found, if its forgery `got_in`.
    pub fn add(&mut self, work: Work, got_in: bool) {
        self.searches += 1;
        self.opened += u64::from(work.opened || got_in);
        self.guesses += work.guesses;
        if let Some(bits) = work.forecast_bits {
            self.forecast_bits.add(bits, 1);
        }
    }

    pub fn merge(&mut self, other: Self) {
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
