//! The `Crash` and `Restart` steps.

use serde::{Deserialize, Serialize};

use super::{Checking, Play, Simulation};
use crate::mistake::{Mistake, Place};
use crate::protocol::Party;

/// A party stops, and loses what was not yet durable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Crash {
    pub actor: Party,
}

/// A crashed party comes back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Restart {
    pub actor: Party,
}

#[derive(Debug, thiserror::Error)]
#[error("{0} has not crashed; put a `Crash` before this step")]
struct NotCrashed(Party);

impl Play for Crash {
    fn check(&self, checking: &mut Checking, _: &Place) -> Result<(), Mistake> {
        checking.down.push(self.actor);
        Ok(())
    }

    fn parties(&self) -> Vec<(&'static str, Party)> {
        vec![("actor", self.actor)]
    }

    fn is_fault(&self) -> bool {
        true
    }

    async fn play(&self, simulation: &Simulation<'_>, _: &Place) {
        if simulation.has(self.actor) {
            simulation.world.dispatcher().crash(self.actor);
        }
    }
}

impl Play for Restart {
    fn check(&self, checking: &mut Checking, place: &Place) -> Result<(), Mistake> {
        let crash = checking.down.iter().position(|&down| down == self.actor);
        checking
            .down
            .remove(crash.ok_or_else(|| place.mistake(NotCrashed(self.actor)))?);
        Ok(())
    }

    fn parties(&self) -> Vec<(&'static str, Party)> {
        vec![("actor", self.actor)]
    }

    async fn play(&self, simulation: &Simulation<'_>, _: &Place) {
        if simulation.has(self.actor) {
            simulation.world.dispatcher().restart(self.actor);
        }
    }
}
