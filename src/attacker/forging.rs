//! Making forgeries, once for each state of knowledge.

use std::collections::{BTreeMap, BTreeSet};

use std::sync::Arc;

use super::{Attacker, Tactic, Task, TaskKind};
use crate::attack::{Access, Bench, Knowledge, Public, Target, Work};
use crate::protocol::{Cheat, Claim, RecordId};
use crate::scheme::{Batch, Rule};
use crate::sim::fingerprint;
use crate::template::Template;

/// Stands for no record in particular, so that every slice's attacker forges the same probes.
const ANYONE: RecordId = RecordId(u32::MAX);
/// The most forgeries that are made for one record in search of some that were not refused yet.
const MAX_UNTRIED: usize = 256;

/// The attacker's probes for one record.
#[derive(Clone, Debug, Hash)]
pub struct Forged {
    pub claim: Claim,
    /// The bits that the attacker knew beforehand.
    pub known: Arc<Template>,
    /// What the search for a bound key took.
    pub work: Option<Work>,
    pub queries: u64,
    /// Whether one of the queries was accepted.
    pub query_got_in: bool,
    /// Whether a query got no decision, which cut the trial short.
    pub is_cut_short: bool,
}

pub(super) struct Forgeries {
    bench: Bench,
    /// By order and record, with the fingerprint of the knowledge that they came from.
    made: BTreeMap<(u64, RecordId), (u64, Forged)>,
    /// By label and record, the fingerprints of the forgeries that were refused.
    refused: BTreeMap<(usize, RecordId), BTreeSet<u64>>,
}

impl Forgeries {
    pub fn new(seed: u64) -> Self {
        Self {
            bench: Bench::new(seed),
            made: BTreeMap::new(),
            refused: BTreeMap::new(),
        }
    }

    /// Forges anew only for records on which there is news.
    pub fn forge(
        &mut self,
        tactic: &Tactic,
        public: &Public,
        targets: &[Arc<Target>],
        attempts: usize,
    ) -> Vec<Forged> {
        let order = fingerprint((tactic, public.rule, attempts));
        let key = |target: &Target| (order, RecordId(target.record));
        let is_news = |target: &&Target| {
            self.made
                .get(&key(target))
                .is_none_or(|(from, _)| *from != target.fingerprint)
        };
        let news: Vec<&Target> = targets.iter().map(AsRef::as_ref).filter(is_news).collect();
        let forged = match news.is_empty() {
            true => Vec::new(),
            false => tactic
                .attack
                .forge_all(public, &news, attempts, &mut self.bench),
        };
        for (target, probes) in news.into_iter().zip(forged) {
            let geometry = public.geometry();
            let fits = probes
                .iter()
                .all(|probe| probe.template.geometry() == geometry);
            assert!(
                fits && probes.len() == attempts,
                "`{}` must forge {attempts} probes of {geometry}",
                tactic.name.full
            );
            let cheat = tactic
                .attack
                .cheat(public, &probes[0])
                .filter(Cheat::serves_to_get_in);
            let probes = Batch::captured(probes, public.scheme.setting().max_shift);
            let forged = Forged {
                claim: Claim {
                    record: RecordId(target.record),
                    probes,
                    token: target.token,
                    cheat,
                },
                known: Arc::new(target.known()),
                work: self.bench.work.remove(&target.record),
                queries: 0,
                query_got_in: false,
                is_cut_short: false,
            };
            self.made.insert(key(target), (target.fingerprint, forged));
        }
        targets
            .iter()
            .map(|target| self.made[&key(target)].1.clone())
            .collect()
    }

    /// Forgeries that have not been refused under this label, as far as the attack has any.
    pub fn forge_untried(
        &mut self,
        label: usize,
        tactic: &Tactic,
        public: &Public,
        targets: &[Arc<Target>],
        attempts: usize,
    ) -> Vec<Forged> {
        let refusals = |target: &Arc<Target>| self.refused.get(&(label, RecordId(target.record)));
        let most_refused = targets
            .iter()
            .filter_map(refusals)
            .map(BTreeSet::len)
            .max()
            .unwrap_or(0);
        if most_refused == 0 {
            return self.forge(tactic, public, targets, attempts);
        }
        let enough = (most_refused + attempts)
            .next_power_of_two()
            .min(MAX_UNTRIED)
            .max(attempts);
        let mut forged = self.forge(tactic, public, targets, enough);
        for Claim { record, probes, .. } in forged.iter_mut().map(|forged| &mut forged.claim) {
            let refused = self.refused.entry((label, *record)).or_default();
            let mut order: Vec<usize> = (0..enough).collect();
            order.sort_by_cached_key(|&probe| {
                refused.contains(&fingerprint(probes.template(probe)))
            });
            *probes = probes.select(&order[..attempts]);
        }
        forged
    }

    pub fn note_refusal(&mut self, label: usize, record: RecordId, probe: u64) {
        self.refused
            .entry((label, record))
            .or_default()
            .insert(probe);
    }

    pub fn forget_refusals(&mut self) {
        self.refused.clear();
    }
}

/// Forges with no victim in mind, and so with nothing that has leaked. Gives the attack's objection if it needs more.
#[derive(Hash)]
pub struct ForgeForAnyone {
    pub tactic: Tactic,
    pub rule: Rule,
    pub attempts: usize,
}

impl Task for ForgeForAnyone {
    const KIND: TaskKind = TaskKind::Forge;
    type Output = Result<Arc<Batch>, String>;

    fn run(&self, attacker: &mut Attacker) -> Self::Output {
        let (public, token) = (
            attacker.public(self.rule),
            attacker.config.attackers_token(ANYONE),
        );
        if let Some(objection) = self
            .tactic
            .attack
            .objection(&Access::default(), &public.scheme)
        {
            return Err(objection);
        }
        let anyone = [Arc::new(Target::new(
            &public.scheme,
            ANYONE.0,
            Knowledge::default(),
            token,
        ))];
        let forged = attacker
            .forgeries
            .forge(&self.tactic, &public, &anyone, self.attempts)
            .remove(0);
        Ok(forged.claim.probes)
    }
}
