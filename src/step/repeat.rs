//! The `Repeat` step.

use serde::{Deserialize, Serialize};

use super::checking::MAX_STEPS;
use super::{Checking, Play, Purpose, Simulation, Step};
use crate::mistake::{Mistake, Place};

const SAMPLED_ROUNDS: usize = 8;

/// The steps, again and again. Those with one label add up in one row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Repeat {
    pub times: usize,
    pub steps: Vec<Step>,
}

impl Play for Repeat {
    fn check(&self, checking: &mut Checking, place: &Place) -> Result<(), Mistake> {
        place.not_empty("steps", self.steps.len())?;
        place.within("times", self.times, 1..=MAX_STEPS)?;
        (0..self.times).try_for_each(|_| checking.all(&self.steps, &place.field("steps")))
    }

    fn inner(&self) -> (&[Step], usize) {
        (&self.steps, self.times)
    }

    fn inner_mut(&mut self) -> Option<&mut Vec<Step>> {
        Some(&mut self.steps)
    }

    fn adapt(&mut self, to: Purpose) {
        if matches!(to, Purpose::DryRun | Purpose::Exploration { .. }) {
            self.times = self.times.min(2);
        }
    }

    async fn play(&self, simulation: &Simulation<'_>, place: &Place) {
        let place = place.field("steps");
        // The first round may cost more than the others, so it stands for none of them.
        simulation.play_all(&self.steps, &place).await;
        let later = simulation.portion(self.times - 1, SAMPLED_ROUNDS);
        for _ in 0..later.count {
            simulation.play_all(&self.steps, &place).await;
        }
        later.finish();
    }
}
