//! Running a saved run again, and finding where it goes another way.

use std::fmt;
use std::fs;
use std::path::Path;

use super::folder::{RESULTS, SCENARIO};
use super::record::{Record, Simulation, read_json};
use crate::scenario::{Collector, Error, Event, Options, Results, Scenario};
use crate::world::{Narration, Watch};

/// How many events are shown before the first that differs.
const CONTEXT: u64 = 3;

/// What a replay found.
#[derive(Debug)]
pub enum Replay {
    /// The same digest, and the same counts.
    Confirmed {
        /// The digest.
        digest: String,
    },
    /// The scenario's eyes, as loaded now, are not those of the saved run.
    EyesChanged,
    /// The digest is the same, but `results.json` doesn't hold the counts that it stands for.
    ResultsChanged,
    /// Another digest.
    Differs {
        /// Whether `scenario.ron` was edited.
        scenario_changed: bool,
        /// The version that saved the run, if it is not this one.
        other_version: Option<String>,
        /// The case and slice of the first simulation that differs.
        simulation: Option<(usize, usize)>,
        /// Its first event that differs, after a few that don't.
        events: Vec<Event>,
    },
}

/// Runs the scenario of a run folder again, and compares.
pub fn replay(folder: impl AsRef<Path>, options: &Options) -> Result<Replay, Error> {
    let folder = folder.as_ref();
    let (saved, saved_results): (Record, Results) =
        (Record::read(folder)?, read_json(folder, RESULTS)?);
    let scenario = Scenario::load(folder.join(SCENARIO))?;
    let plan = scenario.plan(options)?;
    let now = Record::new(
        &fs::read_to_string(folder.join(SCENARIO)).map_err(Error::at(folder))?,
        plan.inputs(),
        false,
    );
    if now.scenario == saved.scenario && now.inputs != saved.inputs {
        return Ok(Replay::EyesChanged);
    }
    let run = plan.settle(options)?;
    let (mut collector, mut first) = (Collector::new(run.outline.clone()), None);
    run.simulate(
        options,
        &|_, watch| {
            Some(Watch {
                marks: true,
                ..watch
            })
        },
        &mut |unit, outcome| {
            let before = saved.simulations.get(unit.number);
            if before != Some(&Simulation::of(&outcome))
                && first
                    .is_none_or(|(other, _): (crate::scenario::Unit, _)| unit.number < other.number)
            {
                first = Some((
                    unit,
                    before.map_or(0, |before| before.agrees_until(&outcome)),
                ));
            }
            collector.add(unit, outcome);
            Ok(())
        },
    )?;
    let results = collector.finish()?;
    if results.digest == saved.digest {
        let counts = |results: &Results| {
            (
                results.digest.clone(),
                results
                    .rows
                    .iter()
                    .map(|row| (row.trials, row.accepted, row.rate))
                    .collect::<Vec<_>>(),
            )
        };
        let same = counts(&results) == counts(&saved_results);
        return Ok(if same {
            Replay::Confirmed {
                digest: results.digest,
            }
        } else {
            Replay::ResultsChanged
        });
    }
    let mut events = Vec::new();
    if let Some((differing, event)) = first {
        let narration = Some(Narration::Numbers(event.saturating_sub(CONTEXT)..=event));
        let watch = |unit, _| {
            (unit == differing).then(|| Watch {
                narration: narration.clone(),
                ..Watch::default()
            })
        };
        scenario
            .plan(options)?
            .settle(options)?
            .simulate(options, &watch, &mut |_, outcome| {
                events = outcome.observed.story;
                Ok(())
            })?;
    }
    Ok(Replay::Differs {
        scenario_changed: now.scenario != saved.scenario,
        other_version: ((&now.version, now.digest_format) != (&saved.version, saved.digest_format))
            .then_some(saved.version),
        simulation: first.map(|(unit, _)| (unit.case, unit.slice)),
        events,
    })
}

impl fmt::Display for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (simulation, events) = match self {
            Self::Confirmed { digest } => {
                return writeln!(f, "Confirmed: the run gives digest {digest} again.");
            }
            Self::EyesChanged => {
                return writeln!(
                    f,
                    "An input changed: the template files or images are not those of the saved run."
                );
            }
            Self::ResultsChanged => {
                return writeln!(
                    f,
                    "The digest is the same, but {RESULTS} doesn't hold the counts of this run."
                );
            }
            Self::Differs {
                scenario_changed,
                other_version,
                simulation,
                events,
            } => {
                match other_version {
                    _ if *scenario_changed => {
                        writeln!(f, "An input changed: {SCENARIO} was edited after the run.")?
                    }
                    Some(version) => writeln!(
                        f,
                        "The version changed: irisilo {version} saved this run, and may simulate it differently."
                    )?,
                    None => writeln!(f, "The run diverged, with the same inputs and version.")?,
                }
                (simulation, events)
            }
        };
        let Some((case, slice)) = simulation else {
            return writeln!(
                f,
                "The saved run has further simulations, or another digest."
            );
        };
        writeln!(
            f,
            "It first differs in case {case}, slice {slice}, at the last of these events:"
        )?;
        events.iter().try_for_each(|event| writeln!(f, "  {event}"))
    }
}
