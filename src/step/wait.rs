//! The `Wait` step.

use serde::{Deserialize, Serialize};

use super::{Checking, Play, Simulation};
use crate::mistake::{Mistake, Place};
use crate::sim::micros;

/// About three years.
pub(super) const MAX_WAIT_MS: f64 = 1e11;

/// Virtual time passes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wait {
    pub ms: f64,
}

impl Play for Wait {
    fn check(&self, _: &mut Checking, place: &Place) -> Result<(), Mistake> {
        place.within("ms", self.ms, 0.0..=MAX_WAIT_MS)
    }

    async fn play(&self, simulation: &Simulation<'_>, _: &Place) {
        simulation.world.wait(micros(self.ms)).await;
    }
}
