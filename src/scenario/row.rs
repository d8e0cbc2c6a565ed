//! One row of results, from the counts that simulations left.

use serde::{Deserialize, Serialize};

use super::outline::Heading;
use super::{GainMap, Kind, Sample, Scenario};
use crate::random::stream;
use crate::sim::MS;
use crate::stats::{Histogram, Linkage, equal_error_rate};
use crate::template::Metric;
use crate::world::{Basis, Ledger, Outcome};

pub(super) const UNLINKABLE: &str = "linking needs two leaked enrolments of each of several eyes; \
     put a `Leak`, a `Replace()` and another `Leak` before it";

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

impl Row {
    /// Its trials are the mated pairs. The first of equal methods is the simplest.
    fn take_best_link(&mut self, ledger: &Ledger) {
        let scored = ledger
            .links
            .iter()
            .filter_map(|link| Some((link.1.d_sys()?, link)));
        let Some((d_sys, (method, linkage))) = scored.rev().max_by(|a, b| a.0.total_cmp(&b.0))
        else {
            return;
        };
        let all: Vec<&Linkage> = ledger.links.iter().map(|(_, linkage)| linkage).collect();
        self.linkability_floor =
            Linkage::floor(&all, &mut stream(self.seed, "shuffled labels", &[]));
        (self.linkability, self.method, self.reason) = (Some(d_sys), Some(method.clone()), None);
        (self.trials, self.eyes) = (linkage.mated.total(), ledger.linked_eyes.len());
        self.linkage = Some(linkage.clone());
    }

    /// Whether two rows come from the same combination of the sweep.
    pub fn is_beside(&self, other: &Self) -> bool {
        (self.seed, self.population, self.max_shift)
            == (other.seed, other.population, other.max_shift)
    }
}

pub(super) fn rows_of(
    scenario: &Scenario,
    labels: &[(String, Kind)],
    heading: &Heading,
    total: &Outcome,
    rule: usize,
) -> Vec<Row> {
    let mut rows: Vec<Row> = labels
        .iter()
        .enumerate()
        .map(|(at, label)| row(label, at, heading, total, rule))
        .collect();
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
            (row.published, row.published_eer) = (
                published.rates.get(rule).copied(),
                published.eers.get(rule).copied(),
            );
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
    let queries_max = ledger
        .queries
        .keys()
        .next_back()
        .copied()
        .filter(|&most| most > 0);
    let queries = ledger
        .queries
        .iter()
        .map(|(queries, hits)| queries * hits.trials)
        .sum();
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
            about
                .reason
                .clone()
                .unwrap_or_else(|| "the population has no captures for such trials".into())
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
        gain_over_wolf: share(hits.accepted)
            .zip(wolf_rate)
            .map(|(rate, wolf)| rate - wolf),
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
