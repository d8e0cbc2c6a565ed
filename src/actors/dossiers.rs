//! How the attacker files what leaks and what it overhears.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Charter, Message, RecordId, RequestId, Ticket, Version};
use crate::attack::link::Enrolments;
use crate::attack::{Knowledge, Target};
use crate::random::stream;
use crate::scheme::{Answer, Exposure, Overheard, Secret};

/// What is known of each record.
pub(super) struct Dossiers {
    charter: Charter,
    knowledge: BTreeMap<RecordId, Knowledge>,
    /// Worked out when needed, and dropped when there is news.
    targets: BTreeMap<RecordId, Arc<Target>>,
    /// The records whose pieces each overheard request fetches, in the order of its answers.
    fetched: BTreeMap<RequestId, Vec<RecordId>>,
}

impl Dossiers {
    pub fn new(charter: Charter) -> Self {
        let (knowledge, targets, fetched) = Default::default();
        Self {
            charter,
            knowledge,
            targets,
            fetched,
        }
    }

    pub fn target(&mut self, record: RecordId) -> Arc<Target> {
        let work_out = || {
            let own_token = Secret::draw(&mut stream(
                self.charter.seed,
                "own token",
                &[record.into()],
            ));
            let knowledge = self.knowledge.get(&record).cloned().unwrap_or_default();
            Arc::new(Target::new(
                &self.charter.scheme,
                record,
                knowledge,
                own_token,
            ))
        };
        self.targets.entry(record).or_insert_with(work_out).clone()
    }

    /// The two enrolments of each record of which most is known, beyond secrets. Newer ones win ties.
    pub fn leaked_twice(&self) -> Enrolments<'_> {
        let best_two = self.knowledge.iter().filter_map(|(&record, knowledge)| {
            let mut leaked: Vec<_> = knowledge
                .references
                .iter()
                .filter(|(_, exposure)| exposure.has_material())
                .collect();
            leaked.sort_by_key(|(_, exposure)| {
                (
                    exposure.enrolled.is_some() || exposure.opened.is_some(),
                    exposure.pieces.len(),
                )
            });
            let &[.., a, b] = &leaked[..] else {
                return None;
            };
            Some((record, if a.0 < b.0 { [a.1, b.1] } else { [b.1, a.1] }))
        });
        best_two.collect()
    }

    /// The newest version of a record of which a piece is known.
    pub fn stored(&self, record: RecordId) -> Option<(Version, &Exposure)> {
        let mut known = self.knowledge.get(&record)?.references.iter();
        known
            .rfind(|(_, exposure)| !exposure.pieces.is_empty())
            .map(|(&version, exposure)| (version, exposure))
    }

    pub fn file(&mut self, record: RecordId, version: Version, exposure: Exposure) {
        let knowledge = self.knowledge.entry(record).or_default();
        knowledge.token = exposure.token.or(knowledge.token);
        if knowledge
            .references
            .entry(version)
            .or_default()
            .absorb(exposure)
        {
            self.targets.remove(&record);
        }
    }

    /// Files what a tapped message shows. Probes count only if they are part of a user's own `login`.
    pub fn overhear(&mut self, message: &Message, login: Option<Ticket>) {
        self.overhear_references(message);
        let Some(login) = login else { return };
        match message {
            Message::Present { claims, .. } => {
                for claim in claims.iter() {
                    self.hear(claim.record, claim.token, login)
                        .captured
                        .clone_from(&claim.probes);
                }
            }
            Message::Verify { claims, .. } => {
                for claim in claims.iter() {
                    self.hear(claim.record, claim.token, login)
                        .prepared
                        .clone_from(&claim.probes);
                }
            }
            Message::Query {
                request,
                piece,
                asks,
            } => {
                for (record, version, query) in asks.iter() {
                    let heard = self.hear(*record, None, login);
                    heard
                        .queries
                        .entry(*request)
                        .or_default()
                        .insert(*piece, query.clone());
                    heard.version = Some(*version);
                    let token = heard.token;
                    self.file(
                        *record,
                        *version,
                        Exposure {
                            token,
                            ..Exposure::default()
                        },
                    );
                }
            }
            _ => {}
        }
    }

    fn overhear_references(&mut self, message: &Message) {
        match message {
            Message::Issued { version, records } => {
                for issue in records.iter() {
                    let (enrolled, token, key) =
                        (Some(issue.reference.clone()), issue.token, issue.key);
                    self.file(
                        issue.record,
                        *version,
                        Exposure {
                            enrolled,
                            token,
                            key,
                            ..Exposure::default()
                        },
                    );
                }
            }
            Message::Store { version, pieces } => {
                pieces.iter().for_each(|(record, number, piece)| {
                    self.file(*record, *version, Exposure::of_piece(*number, piece))
                });
            }
            Message::Equip { version, layouts } => {
                layouts.iter().for_each(|(record, layout)| {
                    self.file(*record, *version, Exposure::of_layout(layout))
                });
            }
            Message::Commit { version, entries } => {
                for (record, entry) in entries
                    .iter()
                    .filter_map(|(record, entry)| Some((*record, entry.as_ref()?)))
                {
                    self.file(record, *version, entry.exposed());
                }
            }
            Message::Scored { findings, .. } => {
                for finding in findings.iter().filter(|finding| finding.opened.is_some()) {
                    self.file(
                        finding.record,
                        finding.version,
                        Exposure {
                            opened: finding.opened.clone(),
                            ..Exposure::default()
                        },
                    );
                }
            }
            Message::Query { request, asks, .. } if self.charter.scheme.terms().joins => {
                self.fetched
                    .insert(*request, asks.iter().map(|(record, ..)| *record).collect());
            }
            Message::Query { piece, asks, .. } => {
                for (record, version, query) in asks.iter() {
                    let layout = query
                        .positions()
                        .map(|positions| (*piece, positions.clone()))
                        .into_iter()
                        .collect();
                    self.file(
                        *record,
                        *version,
                        Exposure {
                            layout,
                            ..Exposure::default()
                        },
                    );
                }
            }
            Message::Answer {
                request,
                piece,
                answers,
            } => {
                let records = self.fetched.get(request).cloned().unwrap_or_default();
                for (record, (version, answer)) in records.into_iter().zip(answers.iter()) {
                    if let Some(Answer::Piece(sent)) = answer {
                        self.file(record, *version, Exposure::of_piece(*piece, sent));
                    }
                }
            }
            _ => {}
        }
    }

    fn hear(&mut self, record: RecordId, token: Option<Secret>, login: Ticket) -> &mut Overheard {
        self.targets.remove(&record);
        let knowledge = self.knowledge.entry(record).or_default();
        knowledge.token = token.or(knowledge.token);
        let heard = knowledge.probes.entry(login).or_default();
        heard.token = token.or(heard.token);
        heard
    }
}
