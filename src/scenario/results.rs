//! What a run gave.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::outline::{CaseOutline, Outline, RunKind};
use super::{Check, Event, Fmr, Measurement, Row, Scenario, Standing, judge, ranking};
use crate::step::{Outcome, Reason};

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
    /// The schemes, best first. It is empty if there is no attack.
    #[serde(default)]
    pub ranking: Vec<Standing>,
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
    pub(crate) story: Vec<Event>,
    /// What the rows are made from.
    #[serde(skip)]
    pub(crate) measurements: Vec<Measurement>,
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
    pub(super) fn new(
        outline: Outline,
        totals: Vec<BTreeMap<RunKind, Outcome>>,
        digest: String,
    ) -> Self {
        let Outline {
            scenario,
            cases,
            mut notes,
            ..
        } = outline;
        let (mut measurements, mut rows, mut violations) = (Vec::new(), Vec::new(), Vec::new());
        let (mut faults, mut events, mut story) = (BTreeMap::new(), 0, None);
        let mut idle_steps = IdleSteps::new();
        for (case, mut runs) in cases.into_iter().zip(totals) {
            let (scheme, of_case) = (
                case.scheme,
                Measurement::all(&scenario, case.clone(), &runs),
            );
            let capacity_bits = of_case.iter().find_map(|row| row.genuine()?.capacity_bits);
            rows.extend(of_case.iter().map(|row| Row::new(row, capacity_bits)));
            events += runs.values().map(|run| run.observed.events).sum::<u64>();
            let Outcome {
                observed,
                idle_steps: idle,
                ..
            } = runs.remove(&RunKind::Main).unwrap_or_default();
            notes.extend(notes_on(&case, &of_case, observed.failed_enrolments));
            measurements.extend(of_case);
            for (step, reason) in idle {
                idle_steps
                    .entry(step)
                    .or_insert((reason, BTreeSet::new()))
                    .1
                    .insert(scheme);
            }
            for (fault, count) in observed.faults {
                *faults.entry(fault).or_default() += count;
            }
            for (check, (count, first)) in observed.violations {
                let expected = judge::expects(&scenario, check, scheme);
                violations.push(Violation {
                    check,
                    scheme,
                    count,
                    first,
                    expected,
                });
            }
            story.get_or_insert(observed.story);
        }
        notes.extend(
            idle_steps
                .iter()
                .map(|(step, (reason, schemes))| idle_note(step, reason, schemes)),
        );
        let mut seen = BTreeSet::new();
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
            ranking: ranking::rank(&measurements, scenario.risk_limit),
            measurements,
            expectations,
            violations,
            faults,
            events,
            notes,
            story: story.unwrap_or_default(),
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

/// For each step without a row that could not act: why, and under which schemes.
type IdleSteps = BTreeMap<String, (Reason, BTreeSet<usize>)>;

fn idle_note(step: &str, reason: &Reason, schemes: &BTreeSet<usize>) -> String {
    let plural = if schemes.len() > 1 { "s" } else { "" };
    let schemes: Vec<String> = schemes.iter().map(usize::to_string).collect();
    format!(
        "{step} did nothing under scheme{plural} {}: {reason}.",
        schemes.join(", ")
    )
}

fn notes_on(case: &CaseOutline, rows: &[Measurement], failed_enrolments: u64) -> Vec<String> {
    let (mut notes, scheme) = (Vec::new(), case.scheme);
    for (at, rule) in case.rules().iter().enumerate() {
        if let Some(Fmr { pairs, .. }) = rule.fmr.filter(|_| rule.had_too_few_pairs) {
            notes.push(format!(
                "Rule {at} was set on only {pairs} impostor pairs, too few to fix its rate well."
            ));
        }
    }
    for cause in rows.iter().filter_map(|row| row.measured.damage) {
        notes.push(format!(
            "Scheme {scheme}: the tally refused some trials because {cause}."
        ));
    }
    if failed_enrolments > 0 {
        notes.push(format!(
            "Scheme {scheme}: {failed_enrolments} enrolments or replacements were not acknowledged."
        ));
    }
    notes
}
