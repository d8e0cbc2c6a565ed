//! Searching seeds and fault schedules for a run that breaks a promise of the protocol.

mod schedule;
mod setup;
mod shrink;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rand::RngExt;
use setup::ExploreSetup;

use super::{Check, Error, Options, Scenario};
use crate::random::stream;
use crate::ron_text::terse_lines;
use crate::step::written;
use crate::world::Watch;

/// Runs that share a seed and a scheme, and with them whatever attackers have learned.
const GROUP: u64 = 16;

/// How far to search.
#[derive(Clone, Copy, Debug)]
pub struct Search {
    /// How many runs.
    pub runs: u64,
    /// What their seeds and faults follow from.
    pub seed: u64,
    /// How many records each enrols. A flaw in a protocol needs few.
    pub records: usize,
}

/// What a search found.
#[derive(Debug, Default)]
pub struct Exploration {
    /// The runs that broke no promise.
    pub sound_runs: u64,
    /// How often each kind of fault struck in them while a request or an enrolment was under way.
    pub faults: BTreeMap<String, u64>,
    /// The first run that did break one, shrunk.
    pub counterexample: Option<Counterexample>,
}

/// A short scenario that fails.
#[derive(Debug)]
pub struct Counterexample {
    /// The run that it was shrunk from.
    pub run: u64,
    /// How it fails.
    pub failure: Failure,
    /// Running it fails the same way.
    pub scenario: Scenario,
}

/// How a run failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The checker that objected, or `None` if the simulation broke down.
    pub check: Option<Check>,
    /// What happened.
    pub what: String,
}

impl Default for Search {
    fn default() -> Self {
        Self {
            runs: 1000,
            seed: 0,
            records: 2,
        }
    }
}

impl Scenario {
    /// Runs small copies of the scenario, scheme by scheme, with random faults among its steps.
    /// Only the checkers judge them: expectations were made for other eyes and a sound network.
    pub fn explore(&self, search: Search, options: &Options) -> Result<Exploration, Error> {
        explore(self, search, options, &Watch::default())
    }
}

fn explore(
    scenario: &Scenario,
    search: Search,
    options: &Options,
    watch: &Watch,
) -> Result<Exploration, Error> {
    let miniatures = setup::miniatures(scenario, search.records, options)?;
    // Few runs must still reach every scheme.
    let group = GROUP.min(search.runs / miniatures.len() as u64).max(1);
    let (next, failed, done) = (
        AtomicU64::new(0),
        AtomicU64::new(u64::MAX),
        AtomicU64::new(0),
    );
    let work = || -> Result<Findings, Error> {
        let mut found = Findings::default();
        loop {
            let first = next.fetch_add(group, Relaxed);
            if first >= search.runs.min(failed.load(Relaxed)) {
                return Ok(found);
            }
            let miniature = &miniatures[(first / group) as usize % miniatures.len()];
            let seed = stream(search.seed, "explored seed", &[first]).random_range(0..1_000_000);
            let setup = ExploreSetup::new(
                Scenario {
                    seed,
                    ..miniature.scenario.clone()
                },
                &miniature.source,
                options,
            )?;
            for run in first..search.runs.min(first + group) {
                let steps = schedule::disturbed(
                    &setup.scenario.steps,
                    &setup.own_parties(),
                    &mut stream(search.seed, "faults", &[run]),
                );
                match setup.play(&steps, options, watch) {
                    Ok(faults) => faults.into_iter().for_each(|(fault, count)| {
                        *found.faults.entry(fault).or_default() += count
                    }),
                    Err(failure) => {
                        failed.fetch_min(run, Relaxed);
                        found.failed = Some(Counterexample {
                            run,
                            failure,
                            scenario: Scenario {
                                steps,
                                ..setup.scenario
                            },
                        });
                        return Ok(found);
                    }
                }
            }
            (options.progress)(
                "Exploring",
                search.runs.min(done.fetch_add(group, Relaxed) + group) as usize,
                search.runs as usize,
            );
        }
    };
    let findings: Vec<Findings> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..options.jobs.max(1))
            .map(|_| scope.spawn(work))
            .collect();
        workers
            .into_iter()
            .map(|worker| {
                worker
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
            .collect::<Result<_, _>>()
    })?;
    (options.progress)("Exploring", search.runs as usize, search.runs as usize);
    let mut faults = BTreeMap::new();
    findings
        .iter()
        .flat_map(|found| &found.faults)
        .for_each(|(fault, count)| *faults.entry(fault.clone()).or_default() += count);
    let Some(first) = findings
        .into_iter()
        .filter_map(|found| found.failed)
        .min_by_key(|failed| failed.run)
    else {
        return Ok(Exploration {
            sound_runs: search.runs,
            faults,
            counterexample: None,
        });
    };
    // Threads may have run past the failure, so their counts of faults would vary between searches.
    let source = &miniatures[(first.run / group) as usize % miniatures.len()].source;
    let shrunk = std::thread::scope(|scope| {
        scope
            .spawn(|| shrink::shrink(first, source, options, watch))
            .join()
    });
    let shrunk = shrunk.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    Ok(Exploration {
        sound_runs: shrunk.run,
        faults: BTreeMap::new(),
        counterexample: Some(shrunk),
    })
}

/// What one thread has seen.
#[derive(Default)]
struct Findings {
    faults: BTreeMap<String, u64>,
    failed: Option<Counterexample>,
}

impl Counterexample {
    /// How many steps it has, those inside others included.
    pub fn steps(&self) -> usize {
        written(&self.scenario.steps).len()
    }

    /// The text of its scenario file.
    pub fn to_ron(&self) -> String {
        let failure = self.failure.to_string().replace(char::is_control, " ");
        format!(
            "// Does the protocol survive this? It did not: {failure}.\n{}",
            terse_lines(&self.scenario.anchored())
        )
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.check
            .iter()
            .try_for_each(|check| write!(f, "{check:?} "))?;
        f.write_str(&self.what)
    }
}
