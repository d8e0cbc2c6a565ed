//! The `Tap` step.

use serde::{Deserialize, Serialize};

use super::{Checking, Play, Simulation};
use crate::attacker::Briefing;
use crate::mistake::{Mistake, Place};
use crate::protocol::{Actor, Party};
use crate::world::Change;

/// From now on the attacker sees a party's messages.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tap {
    pub on: Party,
}

impl Play for Tap {
    fn check(&self, checking: &mut Checking, place: &Place) -> Result<(), Mistake> {
        checking.needs_foreground(place)
    }

    fn parties(&self) -> Vec<(&'static str, Party)> {
        vec![("on", self.on)]
    }

    async fn play(&self, simulation: &Simulation<'_>, _: &Place) {
        if simulation.has(self.on) {
            let world = &simulation.world;
            world
                .dispatcher()
                .note(Change::Tap, [Actor::Attacker, self.on.into()]);
            world.dispatcher().situation.breach.taps.insert(self.on);
            world.ask_attacker(&[], Briefing::Tap(self.on)).await;
        }
    }
}
