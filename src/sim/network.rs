//! What the network does to each message.

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::{Fate, MS, Micros};
use crate::random::Random;

/// The state of the network. The default is a sound one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Network {
    /// The chance that a message is lost.
    pub loss: f64,
    /// The chance that a message arrives twice.
    pub duplicate: f64,
    /// The chance that a message is held back.
    pub reorder: f64,
    /// The least time that a message takes.
    pub latency_ms: f64,
    /// The most that chance adds to the latency of any message.
    pub jitter_ms: f64,
    /// The longest that a message is held back.
    pub reorder_ms: f64,
}

impl Default for Network {
    fn default() -> Self {
        Self {
            loss: 0.0,
            duplicate: 0.0,
            reorder: 0.0,
            latency_ms: 1.0,
            jitter_ms: 0.0,
            reorder_ms: 500.0,
        }
    }
}

impl Network {
    /// The delay and fate of a message.
    pub(super) fn carry(&self, random: &mut Random) -> (Micros, Fate) {
        let delay = micros(self.latency_ms) + up_to(self.jitter_ms, random);
        if happens(self.loss, random) {
            (delay, Fate::Lost)
        } else if happens(self.reorder, random) {
            (delay + up_to(self.reorder_ms, random), Fate::Late)
        } else {
            (delay, Fate::Delivered)
        }
    }

    /// The delay of a message's second copy, if it gets one.
    pub(super) fn echo(&self, random: &mut Random) -> Option<Micros> {
        happens(self.duplicate, random).then(|| self.carry(random).0)
    }
}

/// Milliseconds as virtual time.
pub fn micros(ms: f64) -> Micros {
    (ms * MS as f64).round() as Micros
}

fn happens(chance: f64, random: &mut Random) -> bool {
    chance > 0.0 && random.random_bool(chance)
}

fn up_to(ms: f64, random: &mut Random) -> Micros {
    if ms > 0.0 {
        random.random_range(0..=micros(ms))
    } else {
        0
    }
}
