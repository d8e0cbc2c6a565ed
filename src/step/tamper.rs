//! The `Tamper` step.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::attack::{AttackCounts, Role, note_method};
use super::{Checking, Kind, Leak, Play, Reason, Simulation, Sizes, Store};
use crate::attack::{MethodName, Tampering};
use crate::attacker::{Briefing, Presenter, Rewrite};
use crate::mistake::{Mistake, Place};
use crate::protocol::{Actor, Claim, Message, Party, RecordId, Series, Write};
use crate::ron_text::terse;
use crate::world::{Trials, World};

/// The attacker reads and rewrites these silos, or all; one login is tried for each record; and
/// the silos are put back as they were.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tamper {
    pub label: String,
    pub how: Tampering,
    #[serde(default)]
    pub silos: Vec<u16>,
}

impl Play for Tamper {
    fn check(&self, checking: &mut Checking, place: &Place) -> Result<(), Mistake> {
        checking.needs_foreground(place)?;
        let Tampering::Damage { share } = self.how else {
            return Ok(());
        };
        place.field("how").fraction("share", share)
    }

    fn label(&self) -> Option<(&str, Kind)> {
        Some((&self.label, Kind::Attack))
    }

    fn parties(&self) -> Vec<(&'static str, Party)> {
        self.silos
            .iter()
            .map(|&silo| ("silos", Party::Silo(silo)))
            .collect()
    }

    fn work(&self, sizes: &Sizes, _: &Place) -> Result<f64, Mistake> {
        Ok((sizes.scheme.compared().bits() as f64 + sizes.trial()) * sizes.records())
    }

    async fn play(&self, simulation: &Simulation<'_>, place: &Place) {
        simulation.leaks_done().await;
        let (world, counts) = (&simulation.world, || {
            simulation.counts::<AttackCounts>(&self.label)
        });
        let role = if self.how.impersonates() {
            Role::Named
        } else {
            Role::Sabotage
        };
        let silos = match self.silos_in(world) {
            Ok(silos) => silos,
            Err(reason) => {
                counts().begin(world, role);
                counts().object(reason.clone());
                return simulation.object(&self.clone().into(), &place.field("how"), reason);
            }
        };
        // Whoever can write to a silo can read it.
        Leak {
            from: Store::Silos(silos.clone()),
            share: 1.0,
        }
        .play(simulation, place)
        .await;
        world.dispatcher().situation.is_tampering = true;
        let active = counts().begin(world, role);
        note_method(
            &mut counts().methods,
            MethodName {
                short: <&str>::from(self.how).into(),
                full: terse(&self.how),
            },
        );
        let with_donor = |(at, &record): (usize, &RecordId)| match self.how {
            Tampering::Swap {} => {
                Some([record, world.participants().strangers(&active, at).next()?])
            }
            _ => Some([record, record]),
        };
        let records: Vec<[RecordId; 2]> =
            active.iter().enumerate().filter_map(with_donor).collect();
        let rewrite = Rewrite {
            how: self.how,
            silos,
            records: records.clone(),
            now: world.dispatcher().now(),
        };
        let rewritten = world.ask_attacker(&active, rewrite).await;
        let trial = |&[record, user]: &[RecordId; 2]| {
            let own = rewritten.claims.get(&record)?.clone();
            Some(Trials::all(
                own.unwrap_or_else(|| login(world, user, record)),
            ))
        };
        let trials: Vec<Trials> = records.iter().filter_map(trial).collect();

        overwrite(world, &rewritten.writes);
        let series = Series::Attack(world.next_series());
        world
            .present(Presenter::Forger, series, &trials, |answered| {
                counts().add(&answered, world)
            })
            .await;
        overwrite(world, &rewritten.originals);
        world.ask_attacker(&[], Briefing::Restored).await;
        world.dispatcher().situation.is_tampering = false;
    }
}

impl Tamper {
    /// The silos that it writes to, or why it can't.
    fn silos_in(&self, world: &World) -> Result<Vec<u16>, Reason> {
        if let Some(objection) = self.how.objection(world.scheme()) {
            return Err(Reason::Objection(objection));
        }
        let silos = world.scheme().silos();
        let is_named = |silo: &u16| self.silos.is_empty() || self.silos.contains(silo);
        let named: Vec<u16> = (0..silos as u16).filter(is_named).collect();
        if named.is_empty() {
            Err(Reason::no_such(
                Party::Silo(self.silos.first().copied().unwrap_or(0)),
                silos,
            ))
        } else {
            Ok(named)
        }
    }
}

/// The attacker writes to the disk, so it doesn't matter whether the silo is up.
fn overwrite(world: &World, by_silo: &BTreeMap<u16, Vec<Write>>) {
    for (&silo, writes) in by_silo {
        world.dispatcher().tell(
            Actor::Attacker,
            Party::Silo(silo),
            Message::Overwrite(writes[..].into()),
        );
    }
}

/// The user of one record claims another, with a capture that was not enrolled if there is one.
fn login(world: &World, user: RecordId, record: RecordId) -> Claim {
    let (participants, used) = (world.participants(), world.captures_in_use(user));
    let fresh = (0..participants.captures_of(user)).find(|capture| !used.contains(capture));
    let probes = world
        .packing()
        .pack([participants.capture(user, fresh.unwrap_or(0))]);
    Claim::new(record, probes, world.token(user))
}
