//! All that is known of a run before its simulations, and the joining of their outcomes.

use serde::{Deserialize, Serialize};

use super::execute::{InOrder, Unit, units};
use super::language::{options, spelled_out};
use super::{Error, Results, Scenario};
use crate::scheme;
use crate::sim::Log;
use crate::template::Metric;
use crate::world::{Outcome, SLICE, Setup};

/// Rises whenever the same scenario is meant to give another digest.
pub const DIGEST_FORMAT: u32 = 1;

/// Shards of one run have equal outlines, and merging them needs nothing else.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    pub scenario: Scenario,
    pub cases: Vec<Heading>,
    pub notes: Vec<String>,
    /// A fingerprint of each loaded population.
    pub inputs: Vec<u64>,
    /// Whether its results may hold loaded templates.
    pub shows_real_templates: bool,
}

/// One scheme under one combination of the sweep.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Heading {
    pub seed: u64,
    pub population: usize,
    pub max_shift: usize,
    pub scheme: usize,
    pub scheme_name: String,
    pub silos: usize,
    pub records: usize,
    pub synthetic: bool,
    /// Whether it has faults, under which one label's trials say nothing about another's.
    pub faulty: bool,
    /// Whether it gives scores, and not just keys.
    pub scored: bool,
    pub key_bits: Option<usize>,
    pub rules: Vec<Threshold>,
    pub labels: Vec<Label>,
}

/// A rule, once its threshold is known.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Threshold {
    pub metric: Metric,
    pub threshold: f64,
    /// The share of `pairs` that passed in calibration, if there was one.
    pub fmr: Option<f64>,
    pub pairs: u64,
    /// Whether the pairs were too few for the rate that was asked for.
    pub too_few: bool,
}

/// What is known of one label in one case.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Label {
    /// Why its attack doesn't apply.
    pub reason: Option<String>,
    pub methods: Vec<String>,
    /// Whether `Strongest` picked them.
    pub chosen: bool,
    /// By rule.
    pub fnmr_without_defences: Vec<f64>,
    /// By rule.
    pub wolf_rate: Vec<f64>,
}

/// Adds up the outcomes of all units, in their order, whatever order they come in.
pub struct Collector {
    outline: Outline,
    in_order: InOrder,
    totals: Vec<Outcome>,
    digest: Log,
    added: usize,
}

impl Outline {
    pub fn to_ron(&self) -> String {
        spelled_out(self)
    }

    pub fn from_ron(text: &str) -> Option<Self> {
        options().from_str(text).ok()
    }

    pub fn units(&self) -> impl Iterator<Item = Unit> + '_ {
        units(self.cases.iter().map(|case| case.records.div_ceil(SLICE)))
    }
}

impl Heading {
    pub fn describe(&mut self, setup: &Setup, labels: Vec<Label>) {
        let scheme = &setup.charter.scheme;
        (self.silos, self.records, self.labels) =
            (scheme.terms().silos, setup.roster.len(), labels);
        self.faulty = setup.one_by_one;
        (self.synthetic, self.scored) =
            (setup.population.is_synthetic(), scheme.binding().is_none());
        self.key_bits = scheme.binding().map(scheme::Bind::key_bits);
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
            totals: vec![Outcome::default(); outline.cases.len()],
            outline,
            in_order: InOrder::default(),
            digest,
            added: 0,
        }
    }

    pub fn add(&mut self, unit: Unit, outcome: Outcome) {
        for (unit, outcome) in self.in_order.push(unit, outcome) {
            self.digest.record((unit.case, outcome.digest));
            self.totals[unit.case].merge(outcome);
            self.added += 1;
        }
    }

    pub fn finish(self) -> Result<Results, Error> {
        let expected = self.outline.units().count();
        if self.added < expected {
            return Err(Error::Breakdown(format!(
                "only {} of {expected} simulations finished",
                self.added
            )));
        }
        Ok(Results::new(
            self.outline,
            self.totals,
            format!("{:032x}", self.digest.digest()),
        ))
    }
}
