//! What the attacker has on one record.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::{Access, Reply};
use crate::protocol::Cheat;
use crate::scheme::{Clue, Exposure, Overheard, Rule, Scheme, Secret, Source};
use crate::sim::fingerprint;
use crate::template::{Capture, Geometry, Template};

/// The raw material: everything that has leaked, been overheard, or been asked.
#[derive(Clone, Debug, Default, Hash)]
pub struct Knowledge {
    /// By the record's version, which rises with each replacement.
    pub references: BTreeMap<u64, Exposure>,
    /// The user's own probes, and others' that it heard accepted, in the order in which they came.
    pub probes: BTreeMap<u64, Overheard>,
    /// The token that was last stolen or overheard.
    pub token: Option<Secret>,
    /// The queries of earlier adaptive trials, and the probes that ended them, oldest first.
    pub queries: Vec<Arc<PastQuery>>,
}

/// A probe that the attacker has presented, and what came of it.
#[derive(Clone, Debug)]
pub struct PastQuery {
    /// What it presented.
    pub probe: Capture,
    /// The token that went with it.
    pub token: Option<Secret>,
    /// How its own parties cheated with it. Its reply then says little of an honest system.
    pub cheat: Option<Cheat>,
    /// The rule that was in force.
    pub rule: Rule,
    /// What it learned. The record may have been replaced since.
    pub reply: Reply,
}

/// One record under attack.
#[derive(Clone, Debug)]
pub struct Target {
    /// The record's number.
    pub record: u32,
    /// What is known of the eye: references, then overheard probes, each newest first, and then
    /// the attacker's own last probe that was accepted.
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

    /// The attacker's own last probe that was accepted.
    pub fn way_in(&self) -> Option<&Capture> {
        let accepted = self
            .queries
            .iter()
            .rfind(|query| query.reply.accepted && query.cheat.is_none());
        accepted.map(|query| &query.probe)
    }
}

impl Target {
    /// Works out what `knowledge` shows.
    pub fn new(scheme: &Scheme, record: u32, knowledge: Knowledge, own_token: Secret) -> Self {
        let token = scheme
            .has_tokens()
            .then(|| knowledge.token.unwrap_or(own_token));
        let references = knowledge.references.values().rev();
        let references =
            references.filter_map(|exposure| scheme.reference_clue(record, exposure, token));
        let probes = knowledge.probes.values().rev();
        let probes =
            probes.flat_map(|heard| scheme.probe_clues(heard, knowledge.token_of(heard).or(token)));
        let way_in = knowledge.way_in().map(|Capture { template, .. }| Clue {
            source: Source::Probe,
            ..Clue::partial(template.restricted(template.mask()))
        });
        let mut target = Self {
            record,
            clues: references.chain(probes).chain(way_in).collect(),
            token,
            fingerprint: fingerprint((record, &knowledge)),
            knowledge,
            geometry: scheme.setting().geometry,
        };
        let read = Some(Clue::partial(target.read_by_cheating())).filter(|read| !read.is_empty());
        target.clues.splice(..0, read);
        target
    }

    /// The bits that earlier queries read one by one, while a silo added to the counts.
    pub(crate) fn read_by_cheating(&self) -> Template {
        let mut read = Template::blank(self.geometry);
        let is_reading = |query: &&Arc<PastQuery>| {
            query.token == self.token && matches!(query.cheat, Some(Cheat::Add(_)))
        };
        for PastQuery { probe, reply, .. } in self
            .knowledge
            .queries
            .iter()
            .filter(is_reading)
            .map(AsRef::as_ref)
        {
            if let [at] = Vec::from_iter(probe.template.mask().indices().take(2))[..] {
                read.set(at, Some(probe.template.code().get(at) == reply.accepted));
            }
        }
        read
    }

    /// Every known bit, each from the first clue that has it. The rest is masked.
    pub fn known(&self) -> Template {
        let blank = Template::blank(self.geometry);
        self.clues
            .iter()
            .fold(blank, |known, clue| known.over(&clue.bits))
    }

    /// The earlier queries without cheating that went with the token which the attacker holds now.
    pub fn past_queries(&self) -> impl DoubleEndedIterator<Item = &PastQuery> + Clone {
        let queries = self.knowledge.queries.iter().map(AsRef::as_ref);
        queries.filter(|query: &&PastQuery| query.token == self.token && query.cheat.is_none())
    }

    /// The kinds of thing that are known of this record.
    pub(crate) fn access(&self) -> Access {
        Access::of(&self.knowledge)
    }
}

/// The probe and the decision are enough to tell one history from another.
impl Hash for PastQuery {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.probe, self.reply.accepted).hash(state);
    }
}
