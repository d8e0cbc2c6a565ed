//! Cutting a step's long loop short in a sample, which is played only to be timed.

use super::Simulation;
use crate::stopwatch::Stopwatch;

/// The part of a loop that is played.
#[must_use]
pub(super) struct Portion {
    pub count: usize,
    all: usize,
    stopwatch: Stopwatch,
}

impl Simulation<'_> {
    /// All of a loop, or in a sample at most `most` turns of it. While other steps run alongside,
    /// the time is theirs too and says nothing of one turn, so then all are played.
    pub(super) fn portion(&self, all: usize, most: usize) -> Portion {
        let is_alone = self.world.dispatcher().background_steps == 0;
        Portion {
            count: if self.is_sample && is_alone {
                all.min(most)
            } else {
                all
            },
            all,
            stopwatch: Stopwatch::start(),
        }
    }
}

impl Portion {
    /// Books the turns that were left out.
    pub fn finish(self) {
        if self.count < self.all {
            self.stopwatch
                .stands_for(self.all as f64 / self.count as f64);
        }
    }
}
