//! The `Breach` step, and the hosts that it can name.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Checking, Leak, Play, Simulation, Store, Tap};
use crate::mistake::{Mistake, Place};
use crate::protocol::Party;
use crate::ron_text::quoted_names;

/// The attacker takes over some parties: it copies what they store, and taps them from now on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Breach {
    pub of: Vec<Party>,
    /// All that this host runs.
    pub host: Option<String>,
}

/// Who runs which parties, in the order in which the scenario lists them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hosts(pub Vec<(String, Vec<Party>)>);

#[derive(Debug, thiserror::Error)]
enum BadBreach {
    #[error("a breach needs either `of: [...]` or a `host`, and not both")]
    NotOneTarget,
    #[error("`hosts` has no {name:?} (it has: {known}); add it there, or name the parties in `of`")]
    NoSuchHost { name: String, known: String },
}

#[derive(Debug, thiserror::Error)]
enum BadHosts {
    #[error("the host {0:?} is listed twice; put all its parties in one list")]
    Twice(String),
    #[error("the host {0:?} runs nothing; list its parties, or remove it")]
    Idle(String),
    #[error("a host's name can't be empty or that of another party, as {0:?} is; rename it")]
    Misnamed(String),
    #[error(
        "{party} is on {first:?} and again on {second:?}; a party runs on one host, so keep one, or merge the hosts"
    )]
    Shared {
        party: Party,
        first: String,
        second: String,
    },
}

impl Play for Breach {
    fn check(&self, checking: &mut Checking, place: &Place) -> Result<(), Mistake> {
        checking.needs_records(place)?;
        checking.needs_foreground(place)?;
        match &self.host {
            host if host.is_some() != self.of.is_empty() => {
                Err(place.mistake(BadBreach::NotOneTarget))
            }
            Some(name) if checking.hosts.parties(name).is_none() => {
                let known = quoted_names(checking.hosts.0.iter().map(|(name, _)| name));
                Err(place.field("host").mistake(BadBreach::NoSuchHost {
                    name: name.clone(),
                    known,
                }))
            }
            _ => Ok(()),
        }
    }

    fn parties(&self) -> Vec<(&'static str, Party)> {
        self.of.iter().map(|&party| ("of", party)).collect()
    }

    async fn play(&self, simulation: &Simulation<'_>, place: &Place) {
        let hosted = self
            .host
            .as_ref()
            .and_then(|host| simulation.script.hosts.parties(host));
        if let Some(reason) = hosted.and_then(|parties| simulation.lacks_all(parties)) {
            simulation.object(&self.clone().into(), place, reason);
        }
        take_over(hosted.unwrap_or(&self.of), simulation, place).await;
    }
}

/// Leaks and taps those of some parties that the scheme has.
pub(super) async fn take_over(parties: &[Party], simulation: &Simulation<'_>, place: &Place) {
    for &party in parties.iter().filter(|&&party| simulation.has(party)) {
        // A party that stores nothing is still worth a tap.
        Leak {
            from: Store::of(party),
            share: 1.0,
        }
        .copy(simulation)
        .await
        .ok();
        Tap { on: party }.play(simulation, place).await;
        if party == Party::Terminal {
            simulation.world.dispatcher().situation.breach.runs_terminal = true;
            simulation
                .world
                .ask_attacker(&[], crate::attacker::Briefing::RunsTerminal)
                .await;
        }
    }
}

impl Hosts {
    /// Those that a host runs.
    pub fn parties(&self, host: &str) -> Option<&[Party]> {
        let found = self.0.iter().find(|(name, _)| name == host);
        found.map(|(_, parties)| &parties[..])
    }

    /// Refuses a host that has the name of one of these parties, unless it runs just that.
    pub(crate) fn check_names(
        &self,
        parties: &BTreeSet<Party>,
        place: &Place,
    ) -> Result<(), Mistake> {
        let is_misnamed = |(name, own): &&(String, Vec<Party>)| {
            parties
                .iter()
                .any(|&party| party.to_string() == *name && own[..] != [party])
        };
        self.0.iter().find(is_misnamed).map_or(Ok(()), |(name, _)| {
            Err(place.mistake(BadHosts::Misnamed(name.clone())))
        })
    }

    pub(crate) fn check(&self, place: &Place) -> Result<(), Mistake> {
        let mut placed = BTreeMap::new();
        for (at, (name, parties)) in self.0.iter().enumerate() {
            if self.0[..at].iter().any(|(other, _)| other == name) {
                return Err(place.mistake(BadHosts::Twice(name.clone())));
            } else if parties.is_empty() {
                return Err(place.mistake(BadHosts::Idle(name.clone())));
            } else if name.trim().is_empty() {
                return Err(place.mistake(BadHosts::Misnamed(name.clone())));
            }
            for &party in parties {
                if let Some(first) = placed.insert(party, name).filter(|&first| first != name) {
                    return Err(place.mistake(BadHosts::Shared {
                        party,
                        first: first.clone(),
                        second: name.clone(),
                    }));
                }
            }
        }
        Ok(())
    }
}

impl Serialize for Hosts {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, parties)| (name, parties)))
    }
}

/// A map would let a second host of the same name silently replace the first.
impl<'de> Deserialize<'de> for Hosts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Hosts::default())
    }
}

impl<'de> Visitor<'de> for Hosts {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("hosts, such as `{\"A\": [Silo(0), Tally]}`")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(host) = entries.next_entry()? {
            self.0.push(host);
        }
        Ok(self)
    }
}
