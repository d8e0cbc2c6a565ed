//! The `Identify` step: one-to-many search. Each slice finds its own candidates, and the merge picks among them.

mod searches;

use std::sync::Arc;

use searches::{SearchBatch, Searches};
use serde::{Deserialize, Serialize};

use super::measured::Measure;
use super::measured::Presenters;
use super::{Checking, Detail, Kind, Measured, Play, Purpose, Reason, Simulation, Sizes, attack};
use crate::attack::{Method, MethodName, Registry};
use crate::attacker::ForgeForAnyone;
use crate::mistake::{Mistake, Place};
use crate::scheme::Rule;
use crate::world::Who;

/// Enough searches in a rehearsal for `Strongest` to learn what an overheard one is worth.
const REHEARSED_SEARCHES: usize = 32;
const SAMPLED_SEARCHES: usize = 1024;

/// Captures, or with a `method` forgeries, each search the whole gallery.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Identify {
    pub label: String,
    #[serde(default)]
    pub limit: Option<usize>,
    #[serde(default)]
    pub method: Option<Method>,
}

/// Of users' searches.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct IdentifyCounts(Searches);

/// Of forgeries' searches.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TrawlCounts {
    searches: Searches,
    methods: Vec<MethodName>,
}

#[derive(Clone, Copy, Debug)]
pub struct IdentifyDetail {
    /// The share of the decided searches in which another eye passed.
    pub fpir: Option<f64>,
}

#[derive(Debug, thiserror::Error)]
#[error("a search for anyone takes one offline attack that needs no leak, such as `Wolf()`")]
struct NotOffline;

impl Play for Identify {
    fn check(&self, checking: &mut Checking, place: &Place) -> Result<(), Mistake> {
        let limit = self.limit.unwrap_or(1);
        let Some(method) = &self.method else {
            return place.within("limit", limit, 1..=usize::MAX);
        };
        place.within("limit", limit, 1..=attack::MAX_ATTEMPTS)?;
        let place = place.field("method");
        match method
            .attack(checking.registry)
            .map_err(|error| place.mistake(error))?
        {
            Some(attack) if attack.budget() == 0 => Ok(()),
            _ => Err(place.mistake(NotOffline)),
        }
    }

    fn label(&self) -> Option<(&str, Kind)> {
        Some((
            &self.label,
            if self.method.is_some() {
                Kind::Trawl
            } else {
                Kind::Identify
            },
        ))
    }

    fn only_measures(&self) -> bool {
        true
    }

    fn learns(&self, registry: &Registry) -> bool {
        self.method
            .as_ref()
            .is_some_and(|method| attack::learns(method, registry))
    }

    fn work(&self, sizes: &Sizes, place: &Place) -> Result<f64, Mistake> {
        if let Some(method) = &self.method {
            return attack::work(method, self.limit.unwrap_or(1), sizes, place);
        }
        let searches = sizes
            .participants
            .captures
            .min(self.limit.unwrap_or(usize::MAX) as u64);
        Ok(searches as f64 * sizes.trial() * sizes.records())
    }

    fn adapt(&mut self, to: Purpose) {
        match (to, &self.method) {
            (Purpose::Wolves, _) => {}
            (Purpose::Rehearsal, None) => self.limit = Some(REHEARSED_SEARCHES),
            (Purpose::DryRun | Purpose::Rehearsal, _) => self.limit = Some(1),
            (Purpose::Exploration { .. }, _) => self.limit = Some(self.limit.unwrap_or(2).min(2)),
        }
    }

    async fn play(&self, simulation: &Simulation<'_>, place: &Place) {
        let played = match &self.method {
            _ if simulation.world.scheme().has_tokens() => Err(Reason::NeedsEveryToken),
            Some(method) => self.trawl(method, simulation).await,
            None => {
                self.identify(simulation).await;
                Ok(())
            }
        };
        if let Err(reason) = played {
            self.searches(simulation).step.objection = Some(reason.clone());
            simulation.object(&self.clone().into(), &place.field("method"), reason);
        }
    }
}

impl Identify {
    fn searches<'s>(&self, simulation: &'s Simulation) -> std::cell::RefMut<'s, Searches> {
        use std::cell::RefMut;
        match self.method {
            Some(_) => RefMut::map(simulation.counts::<TrawlCounts>(&self.label), |counts| {
                &mut counts.searches
            }),
            None => RefMut::map(simulation.counts::<IdentifyCounts>(&self.label), |counts| {
                &mut counts.0
            }),
        }
    }

    async fn identify(&self, simulation: &Simulation<'_>) {
        let (world, searches) = (&simulation.world, || self.searches(simulation));
        let who = Who::Searchers {
            enrolled_captures: world.scheme().captures(),
            limit: self.limit,
        };
        let (pool, play) = (
            world.participants().pool(who, world.packing()),
            searches().next_play(),
        );
        let portion = simulation.portion(pool.batches(), pool.batch_from(SAMPLED_SEARCHES));
        for batch in 0..portion.count {
            let (first, members) = pool.members(batch);
            SearchBatch {
                probes: pool.batch(batch),
                play,
                first,
                members,
            }
            .search(world, searches)
            .await;
            world.dispatcher().situation.note_logins();
        }
        portion.finish();
    }

    /// Forgeries that are made with no victim in mind, each tried on the whole gallery.
    async fn trawl(&self, method: &Method, simulation: &Simulation<'_>) -> Result<(), Reason> {
        let (world, searches) = (&simulation.world, || self.searches(simulation));
        let (tactic, attempts) = (
            attack::named_tactic(method, simulation),
            self.limit.unwrap_or(1),
        );
        let (name, rule) = (
            tactic.name.clone(),
            world.config.rules[world.dispatcher().situation.rule],
        );
        let forged = world
            .ask_attacker(
                &[],
                ForgeForAnyone {
                    tactic,
                    rule,
                    attempts,
                },
            )
            .await;
        let probes = Arc::unwrap_or_clone(forged).map_err(Reason::Objection)?;
        attack::note_method(
            &mut simulation.counts::<TrawlCounts>(&self.label).methods,
            name,
        );
        let (numbers, play) = ((0..attempts).collect::<Vec<_>>(), searches().next_play());
        for numbers in numbers.chunks(world.packing().width) {
            let batch = SearchBatch {
                probes: probes.select(numbers),
                play,
                first: numbers[0],
                members: &[],
            };
            batch.search(world, searches).await;
        }
        Ok(())
    }
}

impl Measure for IdentifyCounts {
    fn merge(&mut self, next: Self) {
        self.0.merge(next.0);
    }

    /// A user's search succeeds if their own eye passes and beats every other.
    fn measure(&self, rule: usize, rules: &[Rule], _: u64) -> Vec<Measured> {
        let accepts = |score| rules[rule].accepts(score);
        let rate = self.0.rate(rule, Presenters::Users, |best| {
            accepts(best.own) && best.own < best.other
        });
        let strangers = self
            .0
            .rate(rule, Presenters::Intruders, |best| accepts(best.other));
        let fpir = strangers.and_then(|rate| rate.among_decided(rate.accepted));
        vec![
            self.0
                .step
                .measured(rate, Detail::Identify(IdentifyDetail { fpir })),
        ]
    }
}

impl Measure for TrawlCounts {
    fn merge(&mut self, next: Self) {
        self.searches.merge(next.searches);
        for name in next.methods {
            attack::note_method(&mut self.methods, name);
        }
    }

    /// A forger's search succeeds if anyone passes.
    fn measure(&self, rule: usize, rules: &[Rule], _: u64) -> Vec<Measured> {
        let rate = self.searches.rate(rule, Presenters::Intruders, |best| {
            rules[rule].accepts(best.other)
        });
        vec![
            self.searches
                .step
                .measured(rate, Detail::Trawl(self.methods.clone())),
        ]
    }
}
