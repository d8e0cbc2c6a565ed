//! The scenario language: what a file may say, how it is read, and what is refused.

mod expectation;
mod origin;
mod syntax;
mod validate;

use std::path::PathBuf;

pub use expectation::{Expectation, Figure};
pub(crate) use origin::Origin;
use serde::{Deserialize, Serialize};
pub(crate) use syntax::{offer, parse};
pub(crate) use validate::validate;

use crate::mistake::Place;
use crate::population::{LoadOptions, Synthetic};
use crate::scheme::{Defences, Design};
use crate::step::{self, Hosts, Kind, Rule, RuleChoice, Step, UseRule};

/// A system and an incident. `docs/scenarios.md` is the reference.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    /// The heading of its results.
    #[serde(default)]
    pub title: String,
    /// Every random draw follows from it.
    #[serde(default)]
    pub seed: u64,
    /// Whose eyes.
    pub population: Eyes,
    /// Each is simulated on its own, with the same population and steps.
    pub schemes: Vec<Design>,
    /// Each is scored on the same comparisons. The first is in force.
    #[serde(default = "default_rules")]
    pub rules: Vec<Rule>,
    /// Rotations tried, in columns each way.
    #[serde(default = "default_max_shift")]
    pub max_shift: usize,
    /// For every scheme that has none of its own.
    #[serde(default)]
    pub defences: Defences,
    /// Who runs which parties.
    #[serde(default)]
    pub hosts: Hosts,
    /// How long an actor waits for a reply.
    #[serde(default = "default_timeout_ms")]
    pub timeout_ms: u64,
    /// How often it then asks again.
    #[serde(default = "default_retries")]
    pub retries: u32,
    /// The scenario runs for each combination.
    #[serde(default)]
    pub sweep: Sweep,
    /// What happens.
    pub steps: Vec<Step>,
    /// What must hold for the run to pass.
    #[serde(default)]
    pub expect: Vec<Expectation>,
    /// The share of records that an incident may break. The ranking says which schemes stay within it.
    #[serde(default)]
    pub risk_limit: Option<f64>,
    /// Figures from elsewhere, which are shown beside the results and change nothing.
    #[serde(default)]
    pub published: Vec<Published>,
    #[serde(skip)]
    pub(crate) origin: Origin,
}

/// Where eyes come from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename = "Population", deny_unknown_fields)]
pub enum Eyes {
    /// Drawn from a model.
    Synthetic(Synthetic),
    /// Template files or eye images.
    Files {
        /// A file, a folder or a manifest, relative to the scenario file.
        path: PathBuf,
        /// How many eyes to set aside for attackers to learn from.
        #[serde(default)]
        public_eyes: Option<usize>,
        /// The rows at which images are encoded.
        #[serde(default = "default_rows")]
        rows: usize,
        /// The columns at which images are encoded.
        #[serde(default = "default_columns")]
        columns: usize,
    },
}

/// Values to try in place of the scenario's own. An empty list keeps its own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Sweep {
    pub seeds: Vec<u64>,
    pub populations: Vec<Eyes>,
    pub max_shifts: Vec<usize>,
}

/// Published figures for one label, one for each rule in turn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Published {
    /// The rows' label.
    pub label: String,
    /// The rows' scheme.
    #[serde(default)]
    pub scheme: usize,
    /// Match rates; or for genuine trials, false non-match rates.
    pub rates: Vec<f64>,
    /// Equal error rates.
    #[serde(default)]
    pub eers: Vec<f64>,
}

impl Scenario {
    /// Its rules, followed by any others that `UseRule` steps spell out.
    pub(crate) fn all_rules(&self) -> Vec<Rule> {
        let mut rules = self.rules.clone();
        for step in step::written(&self.steps) {
            if let Step::UseRule(UseRule {
                rule: RuleChoice::Spelled(rule),
            }) = step
                && !rules.contains(rule)
            {
                rules.push(*rule);
            }
        }
        rules
    }

    /// Its labels, in the order in which they first come.
    pub(crate) fn labels(&self) -> Vec<(String, Kind)> {
        step::labels(&self.steps)
    }

    /// The populations to run, each with its place in the file.
    pub(crate) fn populations(&self) -> Vec<(&Eyes, Place)> {
        let swept = self.sweep.populations.iter().enumerate();
        let swept: Vec<_> = swept
            .map(|(at, eyes)| (eyes, Place::of("sweep").field("populations").item(at)))
            .collect();
        if swept.is_empty() {
            vec![(&self.population, Place::of("population"))]
        } else {
            swept
        }
    }
}

fn default_rules() -> Vec<Rule> {
    vec![Rule {
        metric: Rule::default_metric(),
        threshold: None,
        fmr: Some(0.001),
    }]
}

fn default_max_shift() -> usize {
    8
}

fn default_timeout_ms() -> u64 {
    200
}

fn default_retries() -> u32 {
    2
}

fn default_rows() -> usize {
    LoadOptions::default().rows
}

fn default_columns() -> usize {
    LoadOptions::default().columns
}
