//! The `Meanwhile` step.

use serde::{Deserialize, Serialize};

use super::wait::MAX_WAIT_MS;
use super::{Checking, Play, Simulation, Step, total};
use crate::mistake::{Mistake, Place};
use crate::sim::micros;

/// These steps start after a delay, alongside those that follow.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Meanwhile {
    #[serde(default)]
    pub after_ms: f64,
    pub steps: Vec<Step>,
}

impl Play for Meanwhile {
    fn check(&self, checking: &mut Checking, place: &Place) -> Result<(), Mistake> {
        place.not_empty("steps", self.steps.len())?;
        place.within("after_ms", self.after_ms, 0.0..=MAX_WAIT_MS)?;
        let before = std::mem::replace(&mut checking.in_background, true);
        checking.all(&self.steps, &place.field("steps"))?;
        checking.in_background = before;
        Ok(())
    }

    fn inner(&self) -> (&[Step], usize) {
        (&self.steps, 1)
    }

    fn inner_mut(&mut self) -> Option<&mut Vec<Step>> {
        Some(&mut self.steps)
    }

    fn is_fault(&self) -> bool {
        true
    }

    async fn play(&self, simulation: &Simulation<'_>, place: &Place) {
        simulation.start_in_background(self, place);
    }
}

impl Meanwhile {
    pub(super) async fn play_in_background(&self, simulation: &Simulation<'_>, place: &Place) {
        simulation.world.wait(micros(self.after_ms)).await;
        simulation
            .play_all(&self.steps, &place.field("steps"))
            .await;
    }

    /// How many leaks it makes, those of the steps that it starts included.
    pub(super) fn leaks(&self) -> usize {
        total(&self.steps, &|step| {
            usize::from(matches!(step, Step::Leak(_)))
        })
    }
}
