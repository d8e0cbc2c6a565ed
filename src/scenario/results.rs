//! What a run gave.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::outline::{Heading, Outline};
use super::row::{Row, rows_of};
use super::{Check, Event, Scenario, judge, searches};
use crate::world::Outcome;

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
        let Outline {
            scenario,
            cases,
            mut notes,
            ..
        } = outline;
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
                (0..heading.rules.len())
                    .flat_map(|rule| rows_of(&scenario, &labels, heading, total, rule)),
            );
            notes.extend(notes_on(heading, total));
            total
                .faults
                .iter()
                .for_each(|(fault, count)| *faults.entry(fault.clone()).or_default() += count);
            violations.extend(total.violations.iter().map(|(&check, (count, first))| {
                let expected = judge::expects(&scenario, check, heading.scheme);
                Violation {
                    check,
                    scheme: heading.scheme,
                    count: *count,
                    first: first.clone(),
                    expected,
                }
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
            story: totals
                .into_iter()
                .next()
                .map(|total| total.story)
                .unwrap_or_default(),
            scenario: Some(scenario),
        }
    }

    /// The first row with this label, for this scheme, under the first rule.
    pub fn row(&self, scheme: usize, label: &str) -> Option<&Row> {
        self.rows
            .iter()
            .find(|row| row.scheme == scheme && row.label == label)
    }
}

fn notes_on(heading: &Heading, total: &Outcome) -> Vec<String> {
    let too_few = heading
        .rules
        .iter()
        .enumerate()
        .filter(|(_, rule)| rule.too_few);
    let mut notes: Vec<String> = too_few
        .map(|(at, rule)| {
            format!(
                "Rule {at} was set on only {} impostor pairs, too few to fix its rate well.",
                rule.pairs
            )
        })
        .collect();
    let damage = total.ledgers.iter().filter_map(|ledger| ledger.keys.damage);
    notes.extend(damage.map(|cause| {
        format!(
            "Scheme {}: the tally refused some trials because {cause}.",
            heading.scheme
        )
    }));
    if total.failed_enrolments > 0 {
        notes.push(format!(
            "Scheme {}: {} enrolments or replacements were not acknowledged.",
            heading.scheme, total.failed_enrolments
        ));
    }
    notes
}
