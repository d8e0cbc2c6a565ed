//! A measurement, flattened for JSON, CSV and expectations.

use serde::{Deserialize, Serialize};

use super::{Basis, Kind, Measurement};
use crate::step::Role;
use crate::template::Metric;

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
    #[serde(default)]
    pub records_broken: Option<f64>,
    #[serde(default)]
    pub records_broken_low: Option<f64>,
    #[serde(default)]
    pub records_broken_high: Option<f64>,
    #[serde(default)]
    pub locked_out: u64,
    #[serde(default)]
    pub fmr_basis: Option<FmrBasis>,
    #[serde(default)]
    pub fmr_pairs: Option<u64>,
    #[serde(default)]
    pub rounds_per_trial: Option<f64>,
    #[serde(default)]
    pub breached: Option<Vec<String>>,
    #[serde(default)]
    pub servers: Option<usize>,
}

/// What kind of figure a row's `fmr` is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FmrBasis {
    /// The share of the pairs that passed.
    Counted,
    /// No pair passed, and this is the upper end of the 95% interval.
    AtMost,
}

impl Row {
    /// Whether two rows come from the same combination of the sweep.
    pub fn is_beside(&self, other: &Self) -> bool {
        (self.seed, self.population, self.max_shift)
            == (other.seed, other.population, other.max_shift)
    }

    /// `capacity_bits` is that of the case's genuine pairs.
    pub(super) fn new(row: &Measurement, capacity_bits: Option<f64>) -> Self {
        let (case, rate, traffic) = (row.outline(), row.rate(), row.measured.traffic);
        let (genuine, attack, link, broken) =
            (row.genuine(), row.attack(), row.link(), row.broken());
        // An intruder's trials that all got no decision show nothing, not a rate of 0.
        let shown = rate.filter(|rate| rate.decided() > 0 || !row.is_of_intruders());
        let broken_shown = broken.filter(|_| shown.is_some());
        let methods: Vec<&str> = row
            .methods()
            .iter()
            .map(|name| name.full.as_str())
            .collect();
        let (queries_mean, queries_max) = attack.and_then(|attack| attack.queries_made()).unzip();
        let (work_bits, work_basis) = attack.and_then(|attack| attack.work_bits).unzip();
        let (fnir, fpir) = row.search_errors().unzip();
        let latency = |at: usize| traffic.latency_ms.map(|times| times[at]);
        Self {
            scheme: case.scheme,
            scheme_name: case.scheme_name.clone(),
            rule: row.rule,
            metric: row.threshold().map(|rule| rule.metric),
            threshold: row.threshold().map(|rule| rule.threshold),
            label: row.step_label.clone(),
            trials: rate
                .map(|rate| rate.trials)
                .or(link.map(|link| link.linkage.mated.total()))
                .unwrap_or(0),
            accepted: rate.map_or(0, |rate| rate.accepted),
            unavailable: rate.map_or(0, |rate| rate.unavailable),
            rate: shown.map(|rate| rate.share()),
            low: rate.map(|rate| rate.interval.low),
            high: rate.map(|rate| rate.interval.high),
            mean_score: row.threshold().and(rate).and_then(|rate| rate.mean_score),
            kind: row.kind(),
            method: link
                .map(|link| link.method.clone())
                .or((!methods.is_empty()).then(|| methods.join(" and "))),
            chosen: attack.is_some_and(|attack| attack.role == Role::Strongest)
                || link.is_some_and(|link| link.is_chosen),
            reason: row.measured.reason.as_ref().map(ToString::to_string),
            seed: case.seed,
            population: case.population,
            max_shift: case.max_shift,
            silos: case.silos,
            records: case.records,
            eyes: rate
                .map(|rate| rate.eyes)
                .or(link.map(|link| link.eyes))
                .unwrap_or(0),
            left_out: row.measured.left_out,
            eyes_broken: match row.kind() {
                Kind::Impostor => shown.map(|rate| rate.eyes_accepting as f64 / rate.eyes as f64),
                _ => broken_shown.map(|found| found.eyes_broken as f64 / found.eyes as f64),
            },
            fmr: row.fmr.map(|fmr| fmr.rate),
            fnmr: row.fnmr(),
            eer: row.eer,
            fpir,
            fnir,
            fnmr_without_defences: row.fnmr_without_defences,
            wolf_rate: row.wolf.map(|wolf| wolf.rate),
            gain_over_wolf: row.gain_over_wolf(),
            bits_known: attack.and_then(|attack| attack.bits_known),
            bits_recovered: attack.and_then(|attack| attack.bits_recovered),
            bits_used: genuine.and_then(|genuine| genuine.bits_used),
            linkability: link.map(|link| link.d_sys),
            linkability_floor: link.map(|link| link.floor),
            key_bits: case.key_bits,
            capacity_bits: genuine
                .and_then(|genuine| genuine.capacity_bits)
                .or(capacity_bits),
            over_capacity: genuine.and_then(|genuine| genuine.over_capacity),
            work_bits,
            work_basis,
            queries_mean,
            queries_max,
            latency_p50_ms: latency(0),
            latency_p95_ms: latency(1),
            latency_p99_ms: latency(2),
            messages_per_trial: traffic.messages,
            bytes_per_trial: traffic.bytes,
            bytes_stored: row.case.bytes_stored,
            published: row.published,
            published_eer: row.published_eer,
            records_broken: broken_shown.map(|found| found.share()),
            records_broken_low: broken.map(|found| found.interval.low),
            records_broken_high: broken.map(|found| found.interval.high),
            locked_out: attack.map_or(0, |attack| attack.locked_out),
            fmr_basis: row.fmr.map(|fmr| {
                if fmr.is_bound {
                    FmrBasis::AtMost
                } else {
                    FmrBasis::Counted
                }
            }),
            fmr_pairs: row.fmr.map(|fmr| fmr.pairs),
            rounds_per_trial: traffic.rounds,
            breached: row.audited().map(|audited| audited.group.names.clone()),
            servers: row.audited().and_then(|audited| audited.group.servers()),
        }
    }
}
