//! The `Leak` step.

use std::collections::BTreeMap;
use std::fmt;

use rand::seq::SliceRandom;
use serde::de::{EnumAccess, VariantAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Checking, Play, Purpose, Reason, Simulation, share};
use crate::attack::Access;
use crate::attacker::Briefing;
use crate::mistake::{Mistake, Place};
use crate::protocol::{Actor, Leaked, Party, RecordId};
use crate::random::stream;
use crate::ron_text::Word;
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
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Store {
    /// These silos.
    Silos(Vec<u16>),
    /// So many silos, drawn for each record from those that have not leaked since it was enrolled.
    AnySilos(usize),
    /// Every silo.
    AllSilos,
    /// A party that is no silo. A scenario writes just its name.
    Party(Party),
    /// The users' tokens.
    Tokens,
}

impl Play for Leak {
    fn check(&self, checking: &mut Checking, place: &Place) -> Result<(), Mistake> {
        checking.needs_records(place)?;
        match self.from {
            Store::Silos(ref silos) => place.not_empty("from", silos.len())?,
            Store::AnySilos(count) => place.not_empty("from", count)?,
            Store::AllSilos | Store::Party(_) | Store::Tokens => {}
        }
        place.fraction("share", self.share)
    }

    fn parties(&self) -> Vec<(&'static str, Party)> {
        match &self.from {
            Store::Silos(silos) => silos
                .iter()
                .map(|&silo| ("from", Party::Silo(silo)))
                .collect(),
            Store::AnySilos(_) | Store::AllSilos => vec![("from", Party::Silo(0))],
            Store::Party(party) => vec![("from", *party)],
            Store::Tokens => Vec::new(),
        }
    }

    fn other_choices(&self) -> &'static [&'static str] {
        &["Silos", "AnySilos", "AllSilos", "Tokens"]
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
        if let Err(reason) = self.copy(simulation).await {
            simulation.object(&self.clone().into(), &place.field("from"), reason);
        }
    }
}

impl Leak {
    /// Gives the attacker the copy, or says why there is nothing to copy.
    pub(super) async fn copy(&self, simulation: &Simulation<'_>) -> Result<(), Reason> {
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
            return match self.from {
                _ if records.is_empty() => Ok(()),
                Store::Tokens => Err(Reason::NoTokens),
                // They have all leaked already, or the scheme has none of them.
                _ if !is_copied => Ok(()),
                Store::Party(Party::Tally) => Err(Reason::EmptyTally),
                Store::Party(Party::Terminal) => Err(Reason::EmptyTerminal),
                Store::Party(party) => Err(Reason::EmptyStore(party)),
                Store::Silos(_) | Store::AnySilos(_) | Store::AllSilos => Err(Reason::EmptySilos),
            };
        }
        loot.retain(|&(record, ..)| is_hit(record));
        self.note(world, &loot);
        world
            .ask_attacker(&records, Briefing::Loot { loot, store })
            .await;
        Ok(())
    }

    /// Whose store is copied for which records. The silos of records that are hit count as leaked from now on.
    fn holders(
        &self,
        world: &World,
        records: &[RecordId],
        is_hit: impl Fn(RecordId) -> bool,
    ) -> BTreeMap<Party, Vec<RecordId>> {
        let (silos, mut holders) = (world.scheme().silos() as u16, BTreeMap::<_, Vec<_>>::new());
        for &record in records {
            let mut dispatcher = world.dispatcher();
            let truth = dispatcher.truth.record(record);
            let mut leaking: Vec<u16> = (0..silos).collect();
            match &self.from {
                Store::Party(party) => {
                    return world
                        .scheme()
                        .has(*party)
                        .then(|| (*party, records.into()))
                        .into_iter()
                        .collect();
                }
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
        let (situation, silos) = (&mut dispatcher.situation, world.scheme().silos());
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
            Store::Party(party) => situation.leak_from(Holder::Party(*party)),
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

impl Store {
    /// What one party stores.
    pub fn of(party: Party) -> Self {
        party
            .silo()
            .map_or(Self::Party(party), |silo| Self::Silos(vec![silo]))
    }
}

impl Serialize for Store {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Silos(silos) => serializer.serialize_newtype_variant("Store", 0, "Silos", silos),
            Self::AnySilos(count) => {
                serializer.serialize_newtype_variant("Store", 1, "AnySilos", count)
            }
            Self::AllSilos => serializer.serialize_unit_variant("Store", 2, "AllSilos"),
            Self::Tokens => serializer.serialize_unit_variant("Store", 3, "Tokens"),
            Self::Party(party) => party.serialize(serializer),
        }
    }
}

/// Any word that is not one of its own is a party, since each protocol brings its own.
impl<'de> Deserialize<'de> for Store {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_enum("Store", &[], StoreVisitor)
    }
}

struct StoreVisitor;

impl<'de> Visitor<'de> for StoreVisitor {
    type Value = Store;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a store, such as `Silos([0])` or `Tally`")
    }

    fn visit_enum<A: EnumAccess<'de>>(self, data: A) -> Result<Store, A::Error> {
        let (Word::Any(word), rest) = data.variant()?;
        match &*word {
            "Silos" => rest.newtype_variant().map(Store::Silos),
            "AnySilos" => rest.newtype_variant().map(Store::AnySilos),
            "AllSilos" => rest.unit_variant().map(|()| Store::AllSilos),
            "Tokens" => rest.unit_variant().map(|()| Store::Tokens),
            _ => Party::read(&word, rest).map(Store::of),
        }
    }
}
