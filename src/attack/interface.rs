//! What an attack is given, and what it must give back.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Access, Target, Work};
use crate::population::PublicEyes;
use crate::protocol::Cheat;
use crate::random::{Random, stream};
use crate::scheme::{Rule, Scheme};
use crate::template::{Bits, Capture, Counts, Geometry};

/// A way to forge probes. Only [`forge`](Self::forge) is required.
pub trait Attack: Send + Sync {
    /// Forges `attempts` probes for one record, in the geometry of a capture. Each is one trial,
    /// or for an adaptive attack the start of one.
    fn forge(
        &self,
        public: &Public,
        target: &Target,
        attempts: usize,
        random: &mut Random,
    ) -> Vec<Capture>;

    /// Forges for many records at once, for an attack that gains speed by it.
    fn forge_all(
        &self,
        public: &Public,
        targets: &[&Target],
        attempts: usize,
        bench: &mut Bench,
    ) -> Vec<Vec<Capture>> {
        let forge =
            |target: &&Target| self.forge(public, target, attempts, &mut bench.random(target));
        targets.iter().map(forge).collect()
    }

    /// Says what is wrong with the attack's parameters.
    fn check(&self) -> Result<(), String> {
        Ok(())
    }

    /// Says why the attack can't apply to a scheme, given what the attacker has by then. Its row
    /// then holds that reason, never 0%. By default it needs a leak or something overheard.
    fn objection(&self, access: &Access, scheme: &Scheme) -> Option<String> {
        access.lacks_clues().or_else(|| access.lacks_bits(scheme))
    }

    /// Whether it works from nothing but [`Target::clues`], so that `Strongest` need not try it where there are none.
    fn needs_clue(&self) -> bool {
        false
    }

    /// Whether other built-in attacks do all that it could against a scheme, so that `Strongest` need not try it.
    fn is_outdone(&self, _scheme: &Scheme) -> bool {
        false
    }

    /// What a breached terminal or a lying silo is to do with one of its probes. Honest parties ignore it.
    fn cheat(&self, _public: &Public, _probe: &Capture) -> Option<Cheat> {
        None
    }

    /// Whether it reads the public eyes. They are only provided if something says so.
    fn learns(&self) -> bool {
        false
    }

    /// The most queries that one trial may make before its presentation. 0 is an offline attack.
    fn budget(&self) -> usize {
        0
    }

    /// Starts one adaptive trial from a forged probe.
    fn search(
        &self,
        _public: &Public,
        _target: &Target,
        _start: Capture,
        _random: Random,
    ) -> Option<Box<dyn Search>> {
        None
    }

    /// How many templates it holds in memory for each forgery.
    fn drafts(&self) -> usize {
        1
    }

    /// Roughly how many plain comparisons one forgery costs, for the limit on total work.
    fn cost(&self, geometry: Geometry) -> f64 {
        geometry.bits() as f64
    }

    /// The settings of this attack that `Strongest` tries within a budget of queries.
    fn candidates(_budget: usize) -> Vec<Self>
    where
        Self: Sized + Default,
    {
        vec![Self::default()]
    }
}

/// One adaptive trial: queries, and then one presentation that counts.
pub trait Search {
    /// The next query, or `None` to present now. It is not called once the budget is spent, or
    /// when one more failure would lock the record. If some query was accepted, that one is then
    /// repeated to clear the failures, which costs a query, and the search goes on.
    fn ask(&mut self) -> Option<Capture>;

    /// Takes the reply to the last query, and all that is now known of the record.
    fn hear(&mut self, reply: &Reply, target: &Target);

    /// The probe to present.
    fn finish(&mut self) -> Capture;
}

/// What everyone knows about the system.
#[derive(Clone)]
pub struct Public {
    /// The scheme, with its geometry, shifts and defences.
    pub scheme: Arc<Scheme>,
    /// The rule in force.
    pub rule: Rule,
}

/// What the attacker learns from one query.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    /// The decision.
    pub accepted: bool,
    /// The score, if the tally replies with it or a tap hears it.
    pub score: Option<f64>,
    /// The counts of each piece that was overheard, unless they are blinded.
    pub counts: BTreeMap<usize, Counts>,
    /// The counts of the whole template, if they or every piece's were overheard.
    pub total: Option<Counts>,
    /// Whether it passed at each shift, if that was overheard.
    pub matches: Option<Bits>,
    /// The version of the record that was compared, if a tap showed it.
    pub version: Option<u64>,
}

/// One attacker's randomness, and a place for work that two of its attacks can share.
pub struct Bench {
    seed: u64,
    kept: Option<(u64, Box<dyn Any>)>,
    /// What the search for each record's key took, until the attacker collects it.
    pub(crate) work: BTreeMap<u32, Work>,
}

impl Public {
    /// The shape of a capture, and so of a forgery.
    pub fn geometry(&self) -> Geometry {
        self.scheme.setting().geometry
    }

    /// The eyes from which an attack may learn.
    pub fn eyes(&self) -> &PublicEyes {
        &self.scheme.setting().public
    }
}

impl Bench {
    pub(crate) fn new(seed: u64) -> Self {
        Self {
            seed,
            kept: None,
            work: BTreeMap::new(),
        }
    }

    /// The generator for one record's forgeries.
    pub fn random(&self, target: &Target) -> Random {
        stream(self.seed, "forgery", &[target.record.into()])
    }

    /// Does `work`, or returns its result if the last work had the same `key`.
    pub fn keep<T: Any>(&mut self, key: u64, work: impl FnOnce(&Self) -> T) -> &T {
        if !self
            .kept
            .as_ref()
            .is_some_and(|(last, kept)| *last == key && kept.is::<T>())
        {
            self.kept = Some((key, Box::new(work(self))));
        }
        self.kept
            .as_ref()
            .and_then(|(_, kept)| kept.downcast_ref())
            .expect("it was just put there")
    }
}

/// The objection of an attack that makes no filter responses to a scheme that reads them.
pub(super) const BITS_ONLY: &str =
    "this scheme compares filter responses, and the attack varies only bits";

/// An adaptive attack with no queries would pass for a failed one.
pub(super) fn check_budget(budget: usize) -> Result<(), String> {
    match budget {
        0 => Err(
            "`budget` must be at least 1; for an attack that makes no queries, use `Learned()`"
                .into(),
        ),
        _ => Ok(()),
    }
}
