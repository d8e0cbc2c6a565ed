//! What the attacker has on one record.

use std::collections::BTreeMap;

use crate::scheme::{Clue, Exposure, Overheard, Scheme, Secret};
use crate::sim::fingerprint;
use crate::template::{Geometry, Template};

/// The raw material: everything that has leaked or been overheard.
#[derive(Clone, Debug, Default, Hash)]
pub struct Knowledge {
    /// By the record's version, which rises with each replacement.
    pub references: BTreeMap<u64, Exposure>,
    /// The user's own probes, in the order in which they were heard.
    pub probes: BTreeMap<u64, Overheard>,
    /// The token that was last stolen or overheard.
    pub token: Option<Secret>,
}

/// One record under attack.
#[derive(Clone, Debug)]
pub struct Target {
    /// The record's number.
    pub record: u32,
    /// What is known of the eye: references, newest first, then overheard probes, newest first.
    pub clues: Vec<Clue>,
    /// The token that goes with each forgery: a stolen one, or else the attacker's own.
    pub token: Option<Secret>,
    /// The material behind the clues.
    pub knowledge: Knowledge,
    /// Changes whenever the knowledge does.
    pub fingerprint: u64,
    geometry: Geometry,
}

impl Knowledge {
    /// The token under which overheard probes were rewritten, if it is known.
    pub fn token_of(&self, heard: &Overheard) -> Option<Secret> {
        heard
            .token
            .or_else(|| self.references.get(&heard.version?)?.token)
    }
}

impl Target {
    /// Works out what `knowledge` shows.
    pub fn new(scheme: &Scheme, record: u32, knowledge: Knowledge, own_token: Secret) -> Self {
        let token = scheme
            .has_tokens()
            .then(|| knowledge.token.unwrap_or(own_token));
        let references = knowledge.references.values().rev();
        let probes = knowledge
            .probes
            .values()
            .rev()
            .flat_map(|heard| scheme.probe_clues(heard, knowledge.token_of(heard).or(token)));
        let clues = references
            .filter_map(|exposure| scheme.reference_clue(record, exposure, token))
            .chain(probes);
        let (geometry, fingerprint) =
            (scheme.setting().geometry, fingerprint((record, &knowledge)));
        Self {
            record,
            clues: clues.collect(),
            token,
            knowledge,
            fingerprint,
            geometry,
        }
    }

    /// Every known bit, each from the first clue that has it. The rest is masked.
    pub fn known(&self) -> Template {
        self.clues
            .iter()
            .fold(Template::blank(self.geometry), |known, clue| {
                known.over(&clue.bits)
            })
    }
}
