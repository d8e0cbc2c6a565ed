//! Faults, for the actors that one scheme has.

use super::Compiler;
use crate::actors::{Actor, Lie};
use crate::scenario::Step;
use crate::scenario::language::{Fault, Place};
use crate::sim::micros;
use crate::world::Action;

impl Compiler<'_> {
    pub(super) fn fault(&mut self, step: &Step, place: &Place) -> Result<Vec<Action>, Fault> {
        let silos = 0..self.scheme.terms().silos as u16;
        Ok(match *step {
            Step::Wait { ms } => vec![Action::Wait(micros(ms))],
            Step::Network(network) => vec![Action::Network(network)],
            Step::Crash { actor } => self
                .existing([actor], place)
                .into_iter()
                .map(Action::Crash)
                .collect(),
            Step::Restart { actor } => self
                .existing([actor], place)
                .into_iter()
                .map(Action::Restart)
                .collect(),
            Step::Partition {
                ref from,
                ref to,
                one_way,
            } => {
                let everyone = [Actor::Authority, Actor::Tally, Actor::Terminal]
                    .into_iter()
                    .chain(silos.map(Actor::Silo));
                let (near, named) = (
                    self.existing(from.iter().copied(), place),
                    self.existing(to.iter().copied(), place),
                );
                let far: Vec<Actor> = if to.is_empty() {
                    everyone.filter(|actor| !from.contains(actor)).collect()
                } else {
                    named
                };
                let there = Action::Partition {
                    from: near.clone(),
                    to: far.clone(),
                };
                [there]
                    .into_iter()
                    .chain((!one_way).then_some(Action::Partition {
                        from: far,
                        to: near,
                    }))
                    .collect()
            }
            Step::Heal {} => vec![Action::Heal],
            // Only decoding gives a bound key, so there is no verdict that a silo could force.
            Step::Lie {
                to: Lie::Admit,
                silos: ref liars,
            } if self.scheme.binding().is_some() => {
                self.existing(liars.iter().copied().map(Actor::Silo), place);
                Vec::new()
            }
            Step::Lie { .. } if self.scheme.terms().joins => {
                return Err(place.fault("a silo lies about its counts, and one of these schemes sends none; study that scheme on its own"));
            }
            Step::Lie {
                silos: ref liars,
                to,
            } => {
                self.existing(liars.iter().copied().map(Actor::Silo), place);
                silos
                    .filter(|silo| liars.contains(silo))
                    .map(|silo| Action::Lie {
                        silo,
                        lie: Some(to),
                    })
                    .collect()
            }
            Step::Honest {} => silos.map(|silo| Action::Lie { silo, lie: None }).collect(),
            _ => unreachable!("`step` resolves the other steps"),
        })
    }
}
