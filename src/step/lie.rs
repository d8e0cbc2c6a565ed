//! The `Lie` and `Honest` steps.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Checking, Play, Simulation};
use crate::attacker::Briefing;
use crate::mistake::{Mistake, Place};
use crate::protocol::{self, Actor, Liar, Message, Party};
use crate::world::{Change, World};

/// Silos send false counts, or false pieces.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lie {
    pub silos: Vec<u16>,
    pub to: protocol::Lie,
}

/// Every silo tells the truth again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Honest {}

impl Play for Lie {
    fn check(&self, _: &mut Checking, place: &Place) -> Result<(), Mistake> {
        place.not_empty("silos", self.silos.len())
    }

    fn parties(&self) -> Vec<(&'static str, Party)> {
        self.silos
            .iter()
            .map(|&silo| ("silos", Party::Silo(silo)))
            .collect()
    }

    async fn play(&self, simulation: &Simulation<'_>, _: &Place) {
        let mut liars = simulation.world.dispatcher().situation.breach.liars.clone();
        let existing = self
            .silos
            .iter()
            .filter(|&&silo| simulation.has(Party::Silo(silo)));
        liars.extend(existing.map(|&silo| (silo, self.to)));
        set_liars(&simulation.world, liars).await;
    }
}

impl Play for Honest {
    fn check(&self, _: &mut Checking, _: &Place) -> Result<(), Mistake> {
        Ok(())
    }

    async fn play(&self, simulation: &Simulation<'_>, _: &Place) {
        set_liars(&simulation.world, BTreeMap::new()).await;
    }
}

async fn set_liars(world: &World<'_>, liars: BTreeMap<u16, protocol::Lie>) {
    let before = std::mem::replace(
        &mut world.dispatcher().situation.breach.liars,
        liars.clone(),
    );
    for silo in before.into_keys().filter(|silo| !liars.contains_key(silo)) {
        world
            .dispatcher()
            .note(Change::Honest, [Actor::World, Actor::Silo(silo)]);
        world
            .dispatcher()
            .tell(Actor::World, Party::Silo(silo), Message::Corrupt(None));
    }
    for (&silo, &wants) in &liars {
        let among = liars.values().filter(|&&lie| lie == wants).count() as u32;
        world
            .dispatcher()
            .note(Change::Lie, [Actor::World, Actor::Silo(silo)]);
        world.dispatcher().tell(
            Actor::World,
            Party::Silo(silo),
            Message::Corrupt(Some(Liar { wants, among })),
        );
    }
    world.ask_attacker(&[], Briefing::Liars(liars)).await;
}
