//! What a run folder keeps so that a replay can be compared with it.

use std::fs;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use crate::scenario::{DIGEST_FORMAT, Error, Results};
use crate::sim::fingerprint;
use crate::step::Outcome;

pub(super) const RECORD: &str = "replay.json";

/// What `replay.json` holds.
#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    format: u32,
    pub version: String,
    pub digest: String,
    pub digest_format: u32,
    /// Fingerprints of `scenario.ron` and of each loaded population.
    pub scenario: String,
    pub inputs: Vec<String>,
    /// Whether the folder may picture loaded templates.
    pub shows_real_templates: bool,
    pub simulations: Vec<Simulation>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Simulation {
    digest: String,
    /// Two bytes of the running digest for each event, in base64.
    marks: String,
}

pub(super) fn read_json<T: serde::de::DeserializeOwned>(
    folder: &Path,
    name: &str,
) -> Result<T, Error> {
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
    pub fn of(outcome: &Outcome) -> Self {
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
    pub fn agrees_until(&self, outcome: &Outcome) -> u64 {
        let saved = BASE64_STANDARD.decode(&self.marks).unwrap_or_default();
        saved
            .chunks(2)
            .zip(&outcome.observed.marks)
            .take_while(|(saved, now)| **saved == now.to_le_bytes())
            .count() as u64
    }
}
