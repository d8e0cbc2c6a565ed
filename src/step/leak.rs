//! The `Leak` step.

use std::collections::BTreeMap;

use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::{Checking, Play, Purpose, Reason, Simulation, share};
use crate::attack::Access;
use crate::attacker::Briefing;
use crate::mistake::{Mistake, Place};
use crate::protocol::{Actor, Leaked, Party, RecordId};
use crate::random::stream;
use crate::scheme::Exposure;
use crate::world::{Change, Holder, World};

/// The attacker gets a copy of what is stored now.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Leak {
    pub from: Store,
    #[serde(default = "share::all")]
    pub share: f64,
}

/// What can leak.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Store {
    /// These silos.
    Silos(Vec<u16>),
    /// So many silos, drawn for each record from those that have not leaked since it was enrolled.
    AnySilos(usize),
    /// Every silo.
    AllSilos,
    /// The tally's keys, and the layouts if it cuts up probes.
    Tally,
    /// The layouts, if the terminal cuts up probes.
    Terminal,
    /// The users' tokens.
    Tokens,
}

impl Play for Leak {
    fn check(&self, checking: &mut Checking, place: &Place) -> Result<(), Mistake> {
        checking.needs_records(place)?;
        match self.from {
            Store::Silos(ref silos) => place.not_empty("from", silos.len())?,
            Store::AnySilos(count) => place.not_empty("from", count)?,
            Store::AllSilos | Store::Tally | Store::Terminal | Store::Tokens => {}
        }
        place.fraction("share", self.share)
    }

    fn parties(&self) -> Vec<(&'static str, Party)> {
        let Store::Silos(silos) = &self.from else {
            return Vec::new();
        };
        silos
            .iter()
            .map(|&silo| ("from", Party::Silo(silo)))
            .collect()
    }

    fn adapt(&mut self, to: Purpose) {
        match to {
            Purpose::DryRun => self.share = 1.0,
            // Enough stand-ins with the leak, and enough without, to choose an attack for both.
            Purpose::Rehearsal if self.share < 1.0 => self.share = 0.5,
            Purpose::Rehearsal | Purpose::Wolves | Purpose::Exploration { .. } => {}
        }
    }

    async fn play(&self, simulation: &Simulation<'_>, place: &Place) {
        let (world, is_hit) = (
            &simulation.world,
            simulation.draw_share("leak share", self.share),
        );
        let (records, _) = world.active_records();
        let (mut loot, mut is_copied) = (Vec::new(), false);
        for (party, records) in self.holders(world, &records, &is_hit) {
            loot.extend_from_slice(&world.copy_store(party, records).await);
            is_copied = true;
        }
        if self.from == Store::Tokens {
            loot = tokens(world, &records);
        }
        let store = Access {
            stores: loot
                .iter()
                .any(|(.., exposure)| exposure.has_material() || exposure.key.is_some()),
            tokens: loot.iter().any(|(.., exposure)| exposure.token.is_some()),
            ..Access::default()
        };
        if store == Access::default() {
            let reason = match self.from {
                _ if records.is_empty() => return,
                Store::Tokens => Reason::NoTokens,
                Store::Tally => Reason::EmptyTally,
                Store::Terminal => Reason::EmptyTerminal,
                _ if is_copied => Reason::EmptySilos,
                // They have all leaked already, or the scheme has none of them.
                _ => return,
            };
            return simulation.object(&self.clone().into(), &place.field("from"), reason);
        }
        loot.retain(|&(record, ..)| is_hit(record));
        self.note(world, &loot);
        world
            .ask_attacker(&records, Briefing::Loot { loot, store })
            .await;
    }
}

impl Leak {
    /// Whose store is copied for which records. The silos of records that are hit count as leaked from now on.
    fn holders(
        &self,
        world: &World,
        records: &[RecordId],
        is_hit: impl Fn(RecordId) -> bool,
    ) -> BTreeMap<Party, Vec<RecordId>> {
        let (silos, mut holders) = (
            world.scheme().terms().silos as u16,
            BTreeMap::<_, Vec<_>>::new(),
        );
        for &record in records {
            let mut dispatcher = world.dispatcher();
            let truth = dispatcher.truth.record(record);
            let mut leaking: Vec<u16> = (0..silos).collect();
            match &self.from {
                Store::Tally => return [(Party::Tally, records.into())].into(),
                Store::Terminal => return [(Party::Terminal, records.into())].into(),
                Store::Tokens => leaking.clear(),
                Store::AllSilos => {}
                Store::Silos(named) => leaking.retain(|silo| named.contains(silo)),
                Store::AnySilos(count) => {
                    let entity = [record.into(), truth.generation().unwrap_or(0).into()];
                    leaking.shuffle(&mut stream(world.config.actors.seed, "leak", &entity));
                    leaking.retain(|silo| !truth.leaked_silos.contains(silo));
                    leaking.truncate(*count);
                }
            }
            if is_hit(record) {
                truth.leaked_silos.extend(&leaking);
            }
            for silo in leaking {
                holders.entry(Party::Silo(silo)).or_default().push(record);
            }
        }
        holders
    }

    fn note(&self, world: &World, loot: &[Leaked]) {
        let (mut dispatcher, mut most_silos) = (world.dispatcher(), 0);
        for &(record, ..) in loot {
            let truth = dispatcher.truth.record(record);
            truth.has_leaked = true;
            most_silos = most_silos.max(truth.leaked_silos.len());
        }
        let (situation, silos) = (&mut dispatcher.situation, world.scheme().terms().silos);
        situation.breach.is_partial |= self.share < 1.0;
        match &self.from {
            Store::Silos(named) => {
                situation.leak_silos(
                    most_silos,
                    named
                        .iter()
                        .copied()
                        .filter(|&silo| usize::from(silo) < silos),
                );
            }
            Store::AnySilos(_) | Store::AllSilos => {
                situation.leak_silos(most_silos, std::iter::empty())
            }
            Store::Tally => situation.leak_from(Holder::Tally),
            Store::Terminal => situation.leak_from(Holder::Terminal),
            Store::Tokens => {
                situation.leak_from(Holder::Users);
                dispatcher.note(Change::TokensLeak, [Actor::World, Actor::Attacker]);
            }
        }
    }
}

/// The users, who hold the tokens, are the world.
fn tokens(world: &World, records: &[RecordId]) -> Vec<Leaked> {
    let truth = &mut world.dispatcher().truth;
    let token = |&record: &RecordId| {
        let truth = truth.record(record);
        let exposure = Exposure {
            token: Some(truth.issue()?.token?),
            ..Exposure::default()
        };
        Some((record, truth.committed, exposure))
    };
    records.iter().filter_map(token).collect()
}
