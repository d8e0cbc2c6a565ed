//! Running a saved run again, and finding where it goes another way.

use std::fmt;
use std::fs;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use super::folder::{RESULTS, SCENARIO};
use crate::scenario::{Collector, DIGEST_FORMAT, Error, Event, Options, Results, Scenario};
use crate::sim::fingerprint;
use crate::step::Outcome;
use crate::world::{Narration, Watch};

pub(super) const RECORD: &str = "replay.json";
/// How many events are shown before the first that differs.
const CONTEXT: u64 = 3;

/// What `replay.json` holds.
#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    format: u32,
    version: String,
    digest_format: u32,
    /// Fingerprints of `scenario.ron` and of each loaded population.
    scenario: String,
    inputs: Vec<String>,
    /// Whether the folder may picture loaded templates.
    pub shows_real_templates: bool,
    digest: String,
    simulations: Vec<Simulation>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Simulation {
    digest: String,
    /// Two bytes of the running digest for each event, in base64.
    marks: String,
}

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

fn read_json<T: serde::de::DeserializeOwned>(folder: &Path, name: &str) -> Result<T, Error> {
    let path = folder.join(name);
    let text = fs::read_to_string(&path).map_err(|error| {
        Error::at(&path)(format!(
            "{error}; name a finished folder of `irisilo run --out`"
        ))
    })?;
    serde_json::from_str(&text)
        .map_err(|error| Error::at(&path)(format!("this file is damaged: {error}")))
}

impl Record {
    pub fn new(scenario: &str, inputs: &[u64], shows_real_templates: bool) -> Self {
        Self {
            format: 1,
            version: env!("CARGO_PKG_VERSION").into(),
            digest_format: DIGEST_FORMAT,
            // By lines, so that a checkout which changes line ends changes nothing.
            scenario: format!("{:016x}", fingerprint(scenario.lines().collect::<Vec<_>>())),
            inputs: inputs.iter().map(|input| format!("{input:016x}")).collect(),
            shows_real_templates,
            digest: String::new(),
            simulations: Vec::new(),
        }
    }

    pub fn read(folder: &Path) -> Result<Self, Error> {
        read_json(folder, RECORD)
    }

    /// Whether the run that `planned` stands for would write just the same files.
    pub fn is_of(&self, planned: &Self) -> bool {
        (
            &self.version,
            self.digest_format,
            &self.scenario,
            &self.inputs,
            self.shows_real_templates,
        ) == (
            &planned.version,
            planned.digest_format,
            &planned.scenario,
            &planned.inputs,
            planned.shows_real_templates,
        )
    }

    pub fn add(&mut self, outcome: &Outcome) {
        self.simulations.push(Simulation::of(outcome));
    }

    pub fn finish(self, results: &Results) -> String {
        serde_json::json!(Self {
            digest: results.digest.clone(),
            ..self
        })
        .to_string()
            + "\n"
    }
}

impl Simulation {
    fn of(outcome: &Outcome) -> Self {
        let marks: Vec<u8> = outcome
            .observed
            .marks
            .iter()
            .flat_map(|mark| mark.to_le_bytes())
            .collect();
        Self {
            digest: format!("{:032x}", outcome.observed.digest),
            marks: BASE64_STANDARD.encode(marks),
        }
    }

    /// The number of the first event whose mark is another.
    fn agrees_until(&self, outcome: &Outcome) -> u64 {
        let saved = BASE64_STANDARD.decode(&self.marks).unwrap_or_default();
        saved
            .chunks(2)
            .zip(&outcome.observed.marks)
            .take_while(|(saved, now)| **saved == now.to_le_bytes())
            .count() as u64
    }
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
