//! All that is known of a run before its simulations, and the joining of their outcomes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::execute::Sorter;
use super::{Error, Fmr, Results, Scenario};
use crate::ron_text::{options, spelled_out};
use crate::scheme;
use crate::sim::Log;
use crate::step::Outcome;
use crate::template::Metric;
use crate::world::{Breakdown, SLICE};

/// Rises whenever the same scenario is meant to give another digest.
pub const DIGEST_FORMAT: u32 = 3;

/// Shards of one run have equal outlines, and merging them needs nothing else.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    pub scenario: Scenario,
    pub cases: Vec<CaseOutline>,
    pub notes: Vec<String>,
    /// A fingerprint of each loaded population.
    pub inputs: Vec<u64>,
    /// Whether its results may hold loaded templates.
    pub shows_real_templates: bool,
}

/// One scheme under one combination of the sweep.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CaseOutline {
    pub seed: u64,
    pub population: usize,
    pub max_shift: usize,
    pub scheme: usize,
    pub scheme_name: String,
    pub silos: usize,
    pub records: usize,
    pub is_synthetic: bool,
    /// If it binds a key, and so gives no scores.
    pub key_bits: Option<usize>,
    /// For each kind of run that it has, the rules.
    pub runs: BTreeMap<RunKind, Vec<Threshold>>,
}

/// A case's steps are played for its own rows, and again for each figure that is shown beside them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum RunKind {
    Main,
    /// With `Wolf` in place of every attack.
    Wolves,
    /// Without the scheme's defences.
    Undefended,
}

/// A rule, once its threshold is known.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Threshold {
    pub metric: Metric,
    pub threshold: f64,
    /// What calibration measured, if there was one.
    pub fmr: Option<Fmr>,
    /// Whether the pairs were too few for the rate that was asked for.
    pub had_too_few_pairs: bool,
}

/// One simulation: a slice of one run of one case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unit {
    /// Its place among all.
    pub number: usize,
    pub case: usize,
    pub run: RunKind,
    pub slice: usize,
}

/// Adds up the outcomes of all units, in their order, whatever order they come in.
pub struct Collector {
    outline: Outline,
    sorter: Sorter<(Unit, Outcome)>,
    totals: Vec<BTreeMap<RunKind, Outcome>>,
    digest: Log,
}

impl Outline {
    pub fn to_ron(&self) -> String {
        spelled_out(self)
    }

    pub fn from_ron(text: &str) -> Option<Self> {
        options().from_str(text).ok()
    }

    pub fn unit_count(&self) -> usize {
        let of_case = |case: &CaseOutline| case.records.div_ceil(SLICE) * case.runs.len();
        self.cases
            .iter()
            .map(of_case)
            .fold(0, usize::saturating_add)
    }

    pub fn units(&self) -> impl Iterator<Item = Unit> + Send + '_ {
        let all = self.cases.iter().enumerate().flat_map(|(case, outline)| {
            let slices = 0..outline.records.div_ceil(SLICE);
            outline
                .runs
                .keys()
                .flat_map(move |&run| slices.clone().map(move |slice| (case, run, slice)))
        });
        all.enumerate().map(|(number, (case, run, slice))| Unit {
            number,
            case,
            run,
            slice,
        })
    }
}

impl CaseOutline {
    pub fn rules(&self) -> &[Threshold] {
        &self.runs[&RunKind::Main]
    }
}

impl Threshold {
    pub fn rule(&self) -> scheme::Rule {
        scheme::Rule {
            metric: self.metric,
            threshold: self.threshold,
        }
    }
}

impl Collector {
    pub fn new(outline: Outline) -> Self {
        let mut digest = Log::default();
        digest.record((DIGEST_FORMAT, SLICE));
        Self {
            totals: vec![BTreeMap::new(); outline.cases.len()],
            outline,
            sorter: Sorter::default(),
            digest,
        }
    }

    pub fn add(&mut self, unit: Unit, outcome: Outcome) {
        for (unit, outcome) in self.sorter.push(unit.number, (unit, outcome)) {
            self.digest.record((unit.case, outcome.observed.digest));
            self.totals[unit.case]
                .entry(unit.run)
                .or_default()
                .merge(outcome);
        }
    }

    pub fn finish(self) -> Result<Results, Error> {
        let (finished, expected) = (self.sorter.given(), self.outline.unit_count());
        if finished < expected {
            return Err(Breakdown::Incomplete { finished, expected }.into());
        }
        Ok(Results::new(
            self.outline,
            self.totals,
            format!("{:032x}", self.digest.digest()),
        ))
    }
}
