//! The `Partition` and `Heal` steps.

use serde::{Deserialize, Serialize};

use super::{Checking, Play, Simulation};
use crate::mistake::{Mistake, Place};
use crate::protocol::Party;

/// Messages between two groups are dropped. An empty `to` is everyone else.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Partition {
    pub from: Vec<Party>,
    #[serde(default)]
    pub to: Vec<Party>,
    #[serde(default)]
    pub one_way: bool,
}

/// Every partition ends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Heal {}

impl Play for Partition {
    fn check(&self, _: &mut Checking, place: &Place) -> Result<(), Mistake> {
        place.not_empty("from", self.from.len())
    }

    fn parties(&self) -> Vec<(&'static str, Party)> {
        let near = self.from.iter().map(|&party| ("from", party));
        near.chain(self.to.iter().map(|&party| ("to", party)))
            .collect()
    }

    fn is_fault(&self) -> bool {
        true
    }

    async fn play(&self, Simulation { world, .. }: &Simulation<'_>, _: &Place) {
        let is_far = |party: &Party| {
            if self.to.is_empty() {
                !self.from.contains(party)
            } else {
                self.to.contains(party)
            }
        };
        for near in world
            .scheme()
            .parties()
            .filter(|party| self.from.contains(party))
        {
            for far in world.scheme().parties().filter(is_far) {
                world.dispatcher().partition(near, far);
                if !self.one_way {
                    world.dispatcher().partition(far, near);
                }
            }
        }
    }
}

impl Play for Heal {
    fn check(&self, _: &mut Checking, _: &Place) -> Result<(), Mistake> {
        Ok(())
    }

    async fn play(&self, simulation: &Simulation<'_>, _: &Place) {
        simulation.world.dispatcher().heal();
    }
}
