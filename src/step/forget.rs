//! The `Forget` step.

use serde::{Deserialize, Serialize};

use super::{Checking, Play, Simulation};
use crate::attacker::Briefing;
use crate::mistake::{Mistake, Place};
use crate::protocol::Actor;
use crate::world::Change;

/// Every tap ends and the attacker loses all that it has, so that the next incident stands alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Forget {}

impl Play for Forget {
    fn check(&self, checking: &mut Checking, place: &Place) -> Result<(), Mistake> {
        checking.needs_foreground(place)
    }

    async fn play(&self, simulation: &Simulation<'_>, _: &Place) {
        simulation.leaks_done().await;
        let world = &simulation.world;
        world
            .dispatcher()
            .note(Change::Forget, [Actor::World, Actor::Attacker]);
        world.dispatcher().situation.forget();
        world.dispatcher().truth.forget_leaks();
        world.ask_attacker(&[], Briefing::Forget).await;
    }
}
