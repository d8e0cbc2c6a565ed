//! The counts that a simulation leaves behind. They add up across slices.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::identify::Searches;
use super::keys::KeyLedger;
use super::{Check, Event, GainMap};
use crate::scheme::{Rule, Scores};
use crate::sim::Micros;
use crate::stats::{ByEye, Histogram, Hits, Linkage};
use crate::template::{Bits, Template};

/// What one or more simulations of one scheme gave.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    pub digest: u128,
    pub events: u64,
    pub marks: Vec<u16>,
    pub ledgers: Vec<Ledger>,
    /// How often each check failed, and the first time in words.
    pub violations: BTreeMap<Check, (u64, String)>,
    /// How often each kind of fault struck while a request or an enrolment was under way.
    pub faults: BTreeMap<String, u64>,
    /// Enrolments and replacements that were not acknowledged.
    pub failed_enrolments: u64,
    pub bytes_stored: Mean,
    pub story: Vec<Event>,
}

/// The trials of one label.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ledger {
    pub by_rule: Vec<Column>,
    pub unavailable: u64,
    /// Records passed over because they had no capture to be replaced with.
    pub left_out: u64,
    pub messages: Mean,
    pub bytes: Mean,
    /// How many decided trials took each time.
    pub latencies: BTreeMap<Micros, u64>,
    /// For each number of queries: the trials that made so many, and that the rule in force accepted.
    pub queries: BTreeMap<u64, Hits>,
    /// The share of a reference's valid bits that the attacker knew, and that its forgery had right.
    pub bits_known: Mean,
    pub bits_recovered: Mean,
    pub searches: Searches,
    pub sample: Option<Sample>,
    pub keys: KeyLedger,
    /// The bits that each genuine trial of a refined reference compared.
    pub bits_used: Mean,
    pub gain_map: Option<GainMap>,
    /// By the name of the way to link, in the order in which they were tried.
    pub links: Vec<(String, Linkage)>,
    pub linked_eyes: BTreeSet<u32>,
}

/// The trials of one label under one rule.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Column {
    pub eyes: ByEye,
    pub histogram: Histogram,
    pub score: Mean,
    /// The searches in which another eye passed. Known only once all slices are merged.
    pub false_positives: u64,
    /// Every score, in calibration only.
    pub scores: Vec<f64>,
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

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Mean {
    sum: f64,
    count: u64,
}

impl Mean {
    /// Adds `count` values whose sum is `sum`.
    pub fn add(&mut self, sum: f64, count: u64) {
        (self.sum, self.count) = (self.sum + sum, self.count + count);
    }

    pub fn get(self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.add(other.sum, other.count);
    }
}

impl Column {
    /// Counts the `counted` probes of one claim on a record of `eye`, and tells `accepted` of each that passed.
    /// Without scores, none passes.
    pub(super) fn count(
        &mut self,
        eye: u32,
        rule: Rule,
        scores: Option<&Scores>,
        counted: &Bits,
        mut accepted: impl FnMut(usize),
    ) {
        let mut hits = Hits {
            trials: counted.count_ones() as u64,
            accepted: 0,
        };
        if let Some(scores) = scores.map(|scores| scores.under(rule.metric)) {
            let (mut sum, mut finite) = (0.0, 0);
            for probe in counted.indices() {
                let score = scores[probe];
                self.histogram.add(score);
                if score.is_finite() {
                    (sum, finite) = (sum + score, finite + 1);
                }
                if rule.accepts(score) {
                    hits.accepted += 1;
                    accepted(probe);
                }
            }
            self.score.add(sum, finite);
        }
        self.eyes.add(eye, hits);
    }
}

impl Ledger {
    pub(super) fn new(rules: usize) -> Self {
        Self {
            by_rule: vec![Column::default(); rules],
            ..Self::default()
        }
    }

    pub(super) fn linkage(&mut self, method: &str) -> &mut Linkage {
        let at = self
            .links
            .iter()
            .position(|(name, _)| name == method)
            .unwrap_or_else(|| {
                self.links.push((method.into(), Linkage::default()));
                self.links.len() - 1
            });
        &mut self.links[at].1
    }

    fn merge(&mut self, other: Self) {
        self.by_rule
            .resize_with(other.by_rule.len(), Column::default);
        for (column, other) in self.by_rule.iter_mut().zip(other.by_rule) {
            column.eyes.merge(&other.eyes);
            column.histogram.merge(&other.histogram);
            column.score.merge(other.score);
            column.scores.extend(other.scores);
        }
        self.unavailable += other.unavailable;
        self.left_out += other.left_out;
        self.messages.merge(other.messages);
        self.bytes.merge(other.bytes);
        other
            .latencies
            .into_iter()
            .for_each(|(time, trials)| *self.latencies.entry(time).or_default() += trials);
        other
            .queries
            .into_iter()
            .for_each(|(queries, hits)| *self.queries.entry(queries).or_default() += hits);
        self.bits_known.merge(other.bits_known);
        self.bits_recovered.merge(other.bits_recovered);
        other
            .searches
            .into_iter()
            .for_each(|(search, found)| self.searches.entry(search).or_default().merge(found));
        self.keys.merge(other.keys);
        self.sample = self.sample.take().or(other.sample);
        self.bits_used.merge(other.bits_used);
        self.gain_map = self.gain_map.take().or(other.gain_map);
        other
            .links
            .iter()
            .for_each(|(method, linkage)| self.linkage(method).merge(linkage));
        self.linked_eyes.extend(other.linked_eyes);
    }
}

impl Outcome {
    /// Adds all but the digest and marks of the next slice. Slices must come in their order.
    pub fn merge(&mut self, next: Self) {
        self.events += next.events;
        self.ledgers
            .resize_with(next.ledgers.len(), Ledger::default);
        self.ledgers
            .iter_mut()
            .zip(next.ledgers)
            .for_each(|(ledger, next)| ledger.merge(next));
        for (check, (count, first)) in next.violations {
            self.violations.entry(check).or_insert((0, first)).0 += count;
        }
        next.faults
            .into_iter()
            .for_each(|(fault, count)| *self.faults.entry(fault).or_default() += count);
        self.failed_enrolments += next.failed_enrolments;
        self.bytes_stored.merge(next.bytes_stored);
        if self.story.is_empty() {
            self.story = next.story;
        }
    }
}
