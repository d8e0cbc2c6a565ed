//! The attacker compares leaked enrolments.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::knowledge::View;
use super::{Attacker, Task, TaskKind};
use crate::attack::Knowledge;
use crate::attack::link::{Distances, Linking};
use crate::protocol::RecordId;
use crate::scheme::Exposure;
use crate::sim::fingerprint;

/// How alike are the older enrolment of one record and the newer of another?
#[derive(Hash)]
pub struct LinkPairs {
    pub method: Linking,
    pub records: Vec<RecordId>,
    pub pairs: Vec<[RecordId; 2]>,
}

/// The distances that one way of linking gave, from one part of the knowledge.
#[derive(Clone, Hash)]
pub struct Linked {
    pub method: Linking,
    pub from: Evidence,
    pub distances: Distances,
}

/// What is used of each enrolment. A secret that opens only one of two makes them look less alike,
/// so the attacker also tries without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Evidence {
    Everything,
    NoTokens,
    NothingOpened,
    OnlyPieces,
}

/// Why nothing can be linked.
#[derive(Hash)]
pub enum Unlinkable {
    NoSecondEnrolment,
    /// In the method's own words.
    Objection(String),
}

impl Task for LinkPairs {
    const KIND: TaskKind = TaskKind::Link;
    type Output = Result<Vec<Linked>, Unlinkable>;

    fn run(&self, attacker: &mut Attacker) -> Self::Output {
        attacker.knowledge.begin_lesson();
        let (scheme, access) = (
            &attacker.config.scheme,
            attacker.knowledge.access(View::ALL),
        );
        let known = |&record: &RecordId| (record.0, attacker.knowledge.of(record, View::ALL));
        let known: Vec<(u32, Knowledge)> = self.records.iter().map(known).collect();
        if known
            .iter()
            .all(|(_, knowledge)| Evidence::Everything.best_two(knowledge).is_none())
        {
            return Err(Unlinkable::NoSecondEnrolment);
        }
        if let Some(objection) = self.method.objection(&access, scheme) {
            return Err(Unlinkable::Objection(objection));
        }
        let mut methods = if self.pairs.is_empty() {
            Vec::new()
        } else {
            self.method.candidates()
        };
        methods.retain(|method| method.objection(&access, scheme).is_none());
        let pairs: Vec<[u32; 2]> = self
            .pairs
            .iter()
            .map(|pair| pair.map(|record| record.0))
            .collect();
        let (mut linked, mut worked_out) = (Vec::new(), BTreeMap::new());
        for from in Evidence::ALL {
            let twice = known
                .iter()
                .filter_map(|(record, known)| Some((*record, from.best_two(known)?)));
            let twice: BTreeMap<u32, [Exposure; 2]> = twice.collect();
            let distances: &mut Vec<Distances> =
                worked_out.entry(fingerprint(&twice)).or_insert_with(|| {
                    methods
                        .iter()
                        .map(|method| method.distances(scheme, &twice, &pairs))
                        .collect()
                });
            for (method, distances) in methods.iter().zip(distances) {
                linked.push(Linked {
                    method: method.clone(),
                    from,
                    distances: distances.clone(),
                });
            }
        }
        Ok(linked)
    }
}

impl Evidence {
    const ALL: [Self; 4] = [
        Self::Everything,
        Self::NoTokens,
        Self::NothingOpened,
        Self::OnlyPieces,
    ];

    fn of(self, exposure: &Exposure) -> Exposure {
        let all = exposure.clone();
        match self {
            Self::Everything => all,
            Self::NoTokens => Exposure {
                token: None,
                enrolled: None,
                ..all
            },
            Self::NothingOpened => Exposure {
                opened: None,
                enrolled: None,
                ..all
            },
            Self::OnlyPieces => Exposure {
                pieces: all.pieces,
                layout: all.layout,
                ..Exposure::default()
            },
        }
    }

    /// The two enrolments that have the most in common, the older first. Newer ones win ties.
    fn best_two(self, knowledge: &Knowledge) -> Option<[Exposure; 2]> {
        /// Bounds the pairs that are weighed.
        const FULLEST: usize = 8;
        let leaked = knowledge
            .references
            .iter()
            .filter(|(_, exposure)| exposure.has_material());
        let mut leaked: Vec<_> = leaked
            .map(|(&version, exposure)| (version, self.of(exposure)))
            .collect();
        leaked.sort_by_key(|(_, exposure)| in_common(exposure, exposure));
        leaked.drain(..leaked.len().saturating_sub(FULLEST));
        leaked.sort_by_key(|(version, _)| *version);
        let pairs = (0..leaked.len()).flat_map(|new| (0..new).map(move |old| [old, new]));
        let best = pairs.max_by_key(|&[old, new]| in_common(&leaked[old].1, &leaked[new].1))?;
        Some(best.map(|at| leaked[at].1.clone()))
    }
}

/// What is known of both enrolments, the most telling first.
fn in_common(a: &Exposure, b: &Exposure) -> impl Ord + use<> {
    let both = |has: fn(&Exposure) -> bool| has(a) && has(b);
    let has_bits = both(|known| {
        !known.pieces.is_empty() || known.opened.is_some() || known.enrolled.is_some()
    });
    (
        both(|known| known.enrolled.is_some()),
        has_bits && both(|known| known.token.is_some() || known.enrolled.is_some()),
        both(|known| known.opened.is_some() || known.enrolled.is_some()),
        has_bits && both(|known| known.key.is_some()),
        a.pieces
            .keys()
            .filter(|piece| b.pieces.contains_key(piece))
            .count(),
        a.pieces.len().min(b.pieces.len()),
        a.layout.len().min(b.layout.len()),
        a.pieces.len() + b.pieces.len(),
    )
}
