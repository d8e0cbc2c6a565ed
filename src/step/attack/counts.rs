//! What is counted of attacks and of tampering.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::key_search::KeySearchCounts;
use super::{Basis, RecordOutcomes};
use crate::attack::MethodName;
use crate::attacker::Forged;
use crate::protocol::{Lie, RecordId};
use crate::scheme::Rule;
use crate::stats::{Hits, Mean};
use crate::step::measured::Measure;
use crate::step::measured::Presenters;
use crate::step::trials::TrialCounts;
use crate::step::{Audited, Detail, Measured, Reason};
use crate::template::{Probes, Reference, Template};
use crate::world::{Answered, Situation, World};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct AttackCounts {
    pub(super) trials: TrialCounts,
    pub(super) records: RecordOutcomes,
    pub(in crate::step) methods: Vec<MethodName>,
    role: Role,
    /// As the label's first step met it.
    situation: Situation,
    later: Option<Situation>,
    rounds: BTreeMap<usize, Role>,
    locked_out: u64,
    /// For each number of queries: the trials that made so many, and that the rule in force accepted.
    queries: BTreeMap<u64, Hits>,
    bits_known: Mean,
    bits_recovered: Mean,
    key_search: KeySearchCounts,
    sample: Option<Sample>,
}

/// What a row's success says about the risk. A label of several steps has the greatest of theirs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Role {
    /// Nothing: the one who gets in is the record's own user, past damage that went unnoticed.
    #[default]
    Sabotage,
    /// The risk is at least this.
    Named,
    /// No attack that irisilo has does better.
    Strongest,
}

#[derive(Clone, Debug)]
pub struct AttackDetail {
    pub methods: Vec<MethodName>,
    pub role: Role,
    pub situation: Situation,
    /// The last other breach, remedy or rule under which the label came again. Its row is then a mixture.
    pub later: Option<Situation>,
    /// The number of each incident in which the label came, with the greatest role that it had there.
    pub rounds: BTreeMap<usize, Role>,
    pub records: RecordOutcomes,
    /// Attempts that a lockout prevented. They are no trials.
    pub locked_out: u64,
    /// For an adaptive attack: queries made, and the trials that made so many.
    pub queries: Vec<(u64, Hits)>,
    /// The share of a reference's valid bits that the attacker knew, and that its forgery had right.
    pub bits_known: Option<f64>,
    pub bits_recovered: Option<f64>,
    /// The base-2 logarithm of the guesses made for each bound key that was found.
    pub work_bits: Option<(f64, Basis)>,
    pub sample: Option<Sample>,
    pub audited: Option<Audited>,
}

/// One attack on one record, for pictures.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sample {
    /// What was enrolled.
    pub reference: Template,
    /// What the attacker knew.
    pub known: Template,
    /// What it presented.
    pub forgery: Template,
}

pub fn note_method(methods: &mut Vec<MethodName>, name: MethodName) {
    if !methods.contains(&name) {
        methods.push(name);
    }
}

impl AttackCounts {
    /// Starts one play of the step, and gives the records that take part.
    pub(in crate::step) fn begin(&mut self, world: &World, role: Role) -> Vec<RecordId> {
        let now = world.dispatcher().situation.clone();
        let state = |of: &Situation| {
            (
                of.breach.clone(),
                of.remedy.map(|remedy| remedy.kind),
                of.rule,
            )
        };
        let is_first = self.rounds.is_empty();
        self.rounds
            .entry(now.incident)
            .and_modify(|known| *known = role.max(*known))
            .or_insert(role);
        self.role = self.role.max(role);
        if is_first {
            self.situation = now;
        } else if state(&self.situation) != state(&now) {
            self.later = Some(now);
        }
        // A record that is never tried, as when it could not be replaced, is not shown to hold.
        for record in world.records() {
            self.records.of(record, world);
        }
        self.trials.step.begin(world)
    }

    pub(in crate::step) fn object(&mut self, reason: Reason) {
        self.trials.step.objection = Some(reason);
    }

    /// Counts the probes that are trials.
    pub(in crate::step) fn add(&mut self, answered: &Answered, world: &World) {
        let locked_out = answered
            .decided
            .map_or(0, |decided| decided.finding.locked_out);
        self.locked_out += locked_out as u64;
        let outcome = self.records.of(answered.record, world);
        // A silo that keeps everyone out is an outage, and shows nothing of what the record would accept.
        let is_jammed = world
            .dispatcher()
            .situation
            .breach
            .liars
            .values()
            .any(|&lie| lie == Lie::LockOut);
        outcome.note_trial(answered.decided.is_some() && !is_jammed);
        let in_force = answered.decided.map(|decided| decided.rule);
        let seen = answered.counted.len() - locked_out;
        self.trials.add(answered, seen, world, |rule, _| {
            outcome.note_break_in(rule, in_force == Some(rule))
        });
    }

    /// Counts what went into a record's forgeries.
    pub(super) fn add_forged(&mut self, forged: &Forged, got_in: bool, world: &World) {
        self.add_queries(forged, world);
        *self.queries.entry(forged.queries).or_default() += Hits {
            trials: 1,
            accepted: got_in.into(),
        };
        if let Some(work) = forged.work {
            self.key_search.add(work, got_in);
        }
        self.add_bits(forged, world);
    }

    pub(super) fn add_cut_short(&mut self, forged: &Forged, world: &World) {
        self.add_queries(forged, world);
        let record = forged.claim.record;
        self.records.of(record, world).note_trial(false);
        self.trials.add_undecided(
            world.participants().roster.eye(record).0,
            world.config.rules.len(),
        );
    }

    /// A query that is accepted is no trial, but the attacker was in.
    fn add_queries(&mut self, forged: &Forged, world: &World) {
        if forged.query_got_in {
            let rule = world.dispatcher().situation.rule;
            self.records
                .of(forged.claim.record, world)
                .note_break_in(rule, true);
        }
    }

    /// How much of the reference the attacker knew, and how much its first forgery has right.
    fn add_bits(&mut self, Forged { claim, known, .. }: &Forged, world: &World) {
        let reference = world
            .dispatcher()
            .truth
            .record(claim.record)
            .issue()
            .map(|issue| issue.reference.clone());
        let Some(reference) = reference.map(Reference::new) else {
            return;
        };
        let both = [known.clone(), Arc::new(claim.probes.template(0).clone())];
        let counts = reference.count(&Probes::rolled(&both, world.scheme().setting().max_shift));
        let valid = reference.template().mask().count_ones().max(1) as f64;
        let [knew, has] = [0, 1].map(|probe| {
            let aligned = (0..counts.alignments()).map(|at| counts.get(probe, at));
            let best =
                aligned.max_by_key(|count| i64::from(count.valid) - 2 * i64::from(count.differing));
            best.map_or(0.0, |count| {
                f64::from(count.valid - count.differing) / valid
            })
        });
        self.bits_known.add(knew, 1);
        self.bits_recovered.add(has, 1);
        if world.watch.sample && self.sample.is_none() {
            let [known, forgery] = both.map(Arc::unwrap_or_clone);
            self.sample = Some(Sample {
                reference: reference.template().clone(),
                known,
                forgery,
            });
        }
    }
}

impl Measure for AttackCounts {
    fn merge(&mut self, next: Self) {
        self.trials.merge(next.trials);
        self.records.merge(&next.records);
        for name in next.methods {
            note_method(&mut self.methods, name);
        }
        self.situation.merge(&next.situation);
        match (&mut self.later, next.later) {
            (Some(later), Some(next)) => later.merge(&next),
            (later, next) => *later = later.take().or(next),
        }
        self.locked_out += next.locked_out;
        for (queries, hits) in next.queries {
            *self.queries.entry(queries).or_default() += hits;
        }
        self.bits_known.merge(next.bits_known);
        self.bits_recovered.merge(next.bits_recovered);
        self.key_search.merge(next.key_search);
        self.sample = self.sample.take().or(next.sample);
    }

    fn measure(&self, rule: usize, _: &[Rule], _: u64) -> Vec<Measured> {
        let is_adaptive = self.queries.keys().any(|&queries| queries > 0);
        let detail = AttackDetail {
            methods: self.methods.clone(),
            role: self.role,
            situation: self.situation.clone(),
            later: self.later.clone(),
            rounds: self.rounds.clone(),
            records: self.records.clone(),
            locked_out: self.locked_out,
            queries: self
                .queries
                .iter()
                .filter(|_| is_adaptive)
                .map(|(&queries, &hits)| (queries, hits))
                .collect(),
            bits_known: self.bits_known.get(),
            bits_recovered: self.bits_recovered.get(),
            work_bits: self.key_search.work_bits(),
            sample: self.sample.clone(),
            audited: None,
        };
        vec![self.trials.step.measured(
            self.trials.rate(rule, Presenters::Intruders),
            Detail::Attack(detail.into()),
        )]
    }
}

impl AttackDetail {
    /// The mean and the most queries of a trial.
    pub fn queries_made(&self) -> Option<(f64, u64)> {
        let trials: u64 = self.queries.iter().map(|(_, hits)| hits.trials).sum();
        let all: u64 = self
            .queries
            .iter()
            .map(|(queries, hits)| queries * hits.trials)
            .sum();
        Some((all as f64 / trials as f64, self.queries.last()?.0))
    }
}
