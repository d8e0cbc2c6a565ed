//! The rows of a run.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::outline::{Heading, Outline};
use super::{Check, Event, GainMap, Kind, Sample, Scenario, judge, searches};
use crate::random::stream;
use crate::sim::MS;
use crate::stats::{Histogram, Linkage, equal_error_rate};
use crate::template::Metric;
use crate::world::{Basis, Ledger, Outcome};

pub(super) const UNLINKABLE: &str = "linking needs two leaked enrolments of each of several eyes; \
     put a `Leak`, a `Replace()` and another `Leak` before it";

/// What a run gave. As JSON it holds nothing that varies between runs.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Results {
    /// The version of this layout.
    pub format: u32,
    /// The scenario's title.
    pub title: String,
    /// The scenario's seed.
    pub seed: u64,
    /// Covers every message of every simulation, contents included.
    pub digest: String,
    /// Whether every expectation held, and no checker found anything unexpected.
    pub passed: bool,
    /// One for each case, rule and label.
    pub rows: Vec<Row>,
    /// One for each expectation.
    pub expectations: Vec<Finding>,
    /// What the checkers found.
    pub violations: Vec<Violation>,
    /// How often each kind of fault struck while a request or an enrolment was under way.
    pub faults: BTreeMap<String, u64>,
    /// The events in all logs.
    pub events: u64,
    /// What the reader should know.
    pub notes: Vec<String>,
    /// The first events about the first record of the first scheme.
    #[serde(skip)]
    pub story: Vec<Event>,
    /// The scenario that was run.
    #[serde(skip)]
    pub scenario: Option<Scenario>,
}

/// The trials of one label, for one scheme and rule. `docs/results.md` defines each field. What doesn't apply is `None`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the docs define them in one table")]
pub struct Row {
    pub scheme: usize,
    pub scheme_name: String,
    pub rule: usize,
    pub metric: Option<Metric>,
    pub threshold: Option<f64>,
    pub label: String,
    pub trials: u64,
    pub accepted: u64,
    pub unavailable: u64,
    pub rate: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub mean_score: Option<f64>,
    pub kind: Kind,
    pub method: Option<String>,
    pub chosen: bool,
    pub reason: Option<String>,
    pub seed: u64,
    pub population: usize,
    pub max_shift: usize,
    pub silos: usize,
    pub records: usize,
    pub eyes: usize,
    pub left_out: u64,
    pub eyes_broken: Option<f64>,
    pub fmr: Option<f64>,
    pub fnmr: Option<f64>,
    pub eer: Option<f64>,
    pub fpir: Option<f64>,
    pub fnir: Option<f64>,
    pub fnmr_without_defences: Option<f64>,
    pub wolf_rate: Option<f64>,
    pub gain_over_wolf: Option<f64>,
    pub bits_known: Option<f64>,
    pub bits_recovered: Option<f64>,
    pub bits_used: Option<f64>,
    pub linkability: Option<f64>,
    pub linkability_floor: Option<f64>,
    pub key_bits: Option<usize>,
    pub capacity_bits: Option<f64>,
    pub over_capacity: Option<f64>,
    pub work_bits: Option<f64>,
    pub work_basis: Option<Basis>,
    pub queries_mean: Option<f64>,
    pub queries_max: Option<u64>,
    pub latency_p50_ms: Option<f64>,
    pub latency_p95_ms: Option<f64>,
    pub latency_p99_ms: Option<f64>,
    pub messages_per_trial: Option<f64>,
    pub bytes_per_trial: Option<f64>,
    pub bytes_stored: Option<f64>,
    pub published: Option<f64>,
    pub published_eer: Option<f64>,
    /// The scores.
    #[serde(skip)]
    pub histogram: Histogram,
    /// For a link: the distances of its best method.
    #[serde(skip)]
    pub linkage: Option<Linkage>,
    /// For an adaptive attack under the rule in force: queries made, and the trials that then got in.
    #[serde(skip)]
    pub successes_by_queries: Vec<(u64, u64)>,
    /// One attack on the first record. For loaded eyes, only if the options allow it.
    #[serde(skip)]
    pub sample: Option<Sample>,
    /// How the first record was refined. For loaded eyes, only if the options allow it.
    #[serde(skip)]
    pub gain_map: Option<GainMap>,
}

/// How one expectation fared.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    /// The expectation, as a scenario would write it.
    pub expectation: String,
    /// Whether it held.
    pub passed: bool,
    /// Why not.
    pub reason: Option<String>,
}

/// A broken promise of the protocol.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Violation {
    /// Which.
    pub check: Check,
    /// Under which scheme.
    pub scheme: usize,
    /// How often.
    pub count: u64,
    /// The first time, in words.
    pub first: String,
    /// Whether the scenario expects it.
    pub expected: bool,
}

impl Results {
    pub(super) fn new(outline: Outline, mut totals: Vec<Outcome>, digest: String) -> Self {
        let Outline { scenario, cases, mut notes, .. } = outline;
        let (mut rows, mut violations, mut faults) = (Vec::new(), Vec::new(), BTreeMap::new());
        let labels = scenario.labels();
        for (heading, total) in cases.iter().zip(&mut totals) {
            let rules: Vec<_> = heading.rules.iter().map(|rule| rule.rule()).collect();
            total
                .ledgers
                .iter_mut()
                .zip(&labels)
                .for_each(|(ledger, (_, kind))| searches::finish(ledger, *kind, &rules));
            rows.extend(
                (0..heading.rules.len()).flat_map(|rule| rows_of(&scenario, &labels, heading, total, rule)),
            );
            notes.extend(notes_on(heading, total));
            total.faults.iter().for_each(|(fault, count)| *faults.entry(fault.clone()).or_default() += count);
            violations.extend(total.violations.iter().map(|(&check, (count, first))| {
                let expected = judge::expects(&scenario, check, heading.scheme);
                Violation { check, scheme: heading.scheme, count: *count, first: first.clone(), expected }
            }));
        }
        let mut seen = std::collections::BTreeSet::new();
        notes.retain(|note| seen.insert(note.clone()));
        let expectations = judge::findings(&scenario, &rows, &violations, &digest);
        Self {
            format: 1,
            title: scenario.title.clone(),
            seed: scenario.seed,
            digest,
            passed: expectations.iter().all(|finding| finding.passed)
                && violations.iter().all(|violation| violation.expected),
            rows,
            expectations,
            violations,
            faults,
            events: totals.iter().map(|total| total.events).sum(),
            notes,
            story: totals.into_iter().next().map(|total| total.story).unwrap_or_default(),
            scenario: Some(scenario),
        }
    }

    /// The first row with this label, for this scheme, under the first rule.
    pub fn row(&self, scheme: usize, label: &str) -> Option<&Row> {
        self.rows.iter().find(|row| row.scheme == scheme && row.label == label)
    }
}

impl Row {
    /// Its trials are the mated pairs. The first of equal methods is the simplest.
    fn take_best_link(&mut self, ledger: &Ledger) {
        let scored = ledger.links.iter().filter_map(|link| Some((link.1.d_sys()?, link)));
        let Some((d_sys, (method, linkage))) = scored.rev().max_by(|a, b| a.0.total_cmp(&b.0)) else {
            return;
        };
        let all: Vec<&Linkage> = ledger.links.iter().map(|(_, linkage)| linkage).collect();
        self.linkability_floor = Linkage::floor(&all, &mut stream(self.seed, "shuffled labels", &[]));
        (self.linkability, self.method, self.reason) = (Some(d_sys), Some(method.clone()), None);
        (self.trials, self.eyes) = (linkage.mated.total(), ledger.linked_eyes.len());
        self.linkage = Some(linkage.clone());
    }

    /// Whether two rows come from the same combination of the sweep.
    pub fn is_beside(&self, other: &Self) -> bool {
        (self.seed, self.population, self.max_shift) == (other.seed, other.population, other.max_shift)
    }
}

fn rows_of(
    scenario: &Scenario,
    labels: &[(String, Kind)],
    heading: &Heading,
    total: &Outcome,
    rule: usize,
) -> Vec<Row> {
    let mut rows: Vec<Row> =
        labels.iter().enumerate().map(|(at, label)| row(label, at, heading, total, rule)).collect();
    for ((row, ledger), about) in rows.iter_mut().zip(&total.ledgers).zip(&heading.labels) {
        if row.kind == Kind::Link {
            row.reason = about.reason.clone().or_else(|| Some(UNLINKABLE.into()));
            row.take_best_link(ledger);
        }
    }
    let first = |kind| {
        rows.iter()
            .find(|row| row.kind == kind && row.trials > 0 && !heading.faulty)
            .map(|row| (row.rate, row.histogram.clone()))
    };
    let (genuine, impostor) = (first(Kind::Genuine), first(Kind::Impostor));
    for row in &mut rows {
        row.fmr = if row.kind == Kind::Impostor && !heading.faulty {
            row.rate
        } else {
            row.fmr.or(impostor.as_ref().and_then(|(rate, _)| *rate))
        };
        row.eer = match (row.kind, &genuine, &impostor) {
            (Kind::Genuine, _, Some((_, impostor))) if heading.scored => {
                equal_error_rate(&row.histogram, impostor)
            }
            (Kind::Impostor, Some((_, genuine)), _) if heading.scored => {
                equal_error_rate(genuine, &row.histogram)
            }
            _ => None,
        };
        if let Some(published) = scenario
            .published
            .iter()
            .find(|published| published.label == row.label && published.scheme == row.scheme)
        {
            (row.published, row.published_eer) =
                (published.rates.get(rule).copied(), published.eers.get(rule).copied());
        }
    }
    rows
}

fn row(
    &(ref label, kind): &(String, Kind),
    at: usize,
    heading: &Heading,
    total: &Outcome,
    rule: usize,
) -> Row {
    let (ledger, about, threshold) = (&total.ledgers[at], &heading.labels[at], heading.rules[rule]);
    let column = &ledger.by_rule[rule];
    let (hits, interval) = (column.eyes.total(), column.eyes.interval());
    let share = |count: u64| (hits.trials > 0).then(|| count as f64 / hits.trials as f64);
    let wolf_rate = about.wolf_rate.get(rule).copied();
    let decided = hits.trials - ledger.unavailable;
    let missed = (decided > 0).then(|| (decided - hits.accepted) as f64 / decided as f64);
    let queries_max = ledger.queries.keys().next_back().copied().filter(|&most| most > 0);
    let queries = ledger.queries.iter().map(|(queries, hits)| queries * hits.trials).sum();
    let mut methods = about.methods.clone();
    methods.dedup();
    Row {
        scheme: heading.scheme,
        scheme_name: heading.scheme_name.clone(),
        rule,
        metric: heading.scored.then_some(threshold.metric),
        threshold: heading.scored.then_some(threshold.threshold),
        label: label.clone(),
        trials: hits.trials,
        accepted: hits.accepted,
        unavailable: ledger.unavailable,
        rate: share(hits.accepted),
        low: interval.map(|interval| interval.low),
        high: interval.map(|interval| interval.high),
        mean_score: column.score.get().filter(|_| heading.scored),
        kind,
        method: (!methods.is_empty()).then(|| methods.join(" and ")),
        chosen: about.chosen,
        reason: (hits.trials == 0).then(|| {
            about.reason.clone().unwrap_or_else(|| "the population has no captures for such trials".into())
        }),
        seed: heading.seed,
        population: heading.population,
        max_shift: heading.max_shift,
        silos: heading.silos,
        records: heading.records,
        eyes: column.eyes.eyes(),
        left_out: ledger.left_out,
        eyes_broken: (matches!(kind, Kind::Impostor | Kind::Attack) && hits.trials > 0)
            .then(|| column.eyes.eyes_accepting() as f64 / column.eyes.eyes() as f64),
        fmr: threshold.fmr,
        fnmr: missed.filter(|_| kind == Kind::Genuine),
        eer: None,
        fpir: share(column.false_positives).filter(|_| kind == Kind::Identify),
        fnir: missed.filter(|_| kind == Kind::Identify),
        fnmr_without_defences: about.fnmr_without_defences.get(rule).copied(),
        wolf_rate,
        gain_over_wolf: share(hits.accepted).zip(wolf_rate).map(|(rate, wolf)| rate - wolf),
        bits_known: ledger.bits_known.get(),
        bits_recovered: ledger.bits_recovered.get(),
        bits_used: ledger.bits_used.get(),
        gain_map: ledger.gain_map.clone(),
        linkability: None,
        linkability_floor: None,
        linkage: None,
        key_bits: heading.key_bits,
        capacity_bits: [ledger]
            .into_iter()
            .chain(&total.ledgers)
            .find_map(|ledger| ledger.keys.capacity_bits.get()),
        over_capacity: ledger.keys.over_capacity.get(),
        work_bits: ledger.keys.work_bits().map(|(bits, _)| bits),
        work_basis: ledger.keys.work_bits().map(|(_, basis)| basis),
        queries_mean: queries_max.and(share(queries)),
        queries_max,
        latency_p50_ms: latency_ms(ledger, 0.5),
        latency_p95_ms: latency_ms(ledger, 0.95),
        latency_p99_ms: latency_ms(ledger, 0.99),
        messages_per_trial: ledger.messages.get(),
        bytes_per_trial: ledger.bytes.get(),
        bytes_stored: total.bytes_stored.get(),
        published: None,
        published_eer: None,
        histogram: column.histogram.clone(),
        successes_by_queries: ledger
            .queries
            .iter()
            .filter(|_| queries_max.is_some())
            .map(|(&queries, hits)| (queries, hits.accepted))
            .collect(),
        sample: ledger.sample.clone(),
    }
}

/// The least time within which this share of the decided trials were decided.
fn latency_ms(ledger: &Ledger, share: f64) -> Option<f64> {
    let (all, mut so_far) = (ledger.latencies.values().sum::<u64>(), 0);
    let mut times = ledger.latencies.iter();
    let reached = times.find(|&(_, trials)| {
        so_far += trials;
        so_far as f64 >= share * all as f64
    });
    reached.map(|(&time, _)| time as f64 / MS as f64)
}

fn notes_on(heading: &Heading, total: &Outcome) -> Vec<String> {
    let too_few = heading.rules.iter().enumerate().filter(|(_, rule)| rule.too_few);
    let mut notes: Vec<String> = too_few
        .map(|(at, rule)| {
            format!("Rule {at} was set on only {} impostor pairs, too few to fix its rate well.", rule.pairs)
        })
        .collect();
    let damage = total.ledgers.iter().filter_map(|ledger| ledger.keys.damage);
    notes.extend(
        damage.map(|cause| {
            format!("Scheme {}: the tally refused some trials because {cause}.", heading.scheme)
        }),
    );
    if total.failed_enrolments > 0 {
        notes.push(format!(
            "Scheme {}: {} enrolments or replacements were not acknowledged.",
            heading.scheme, total.failed_enrolments
        ));
    }
    notes
}
