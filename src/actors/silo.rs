//! A silo: it holds pieces, and answers queries about them.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::shelf::Shelf;
use super::{Actor, Charter, Message, Phase, RecordId, RequestId, Version};
use crate::scheme::{Answer, Exposure, Piece, Query};
use crate::sim::{MS, Micros, Outbox, Role};
use crate::template::{Count, Counts};

/// How long a write takes to become durable.
const WRITE: Micros = 2 * MS;

/// Holds one piece of each record, or more with replicas.
pub struct Silo {
    charter: Charter,
    shelf: Shelf<Vec<(usize, Arc<Piece>)>>,
    writing: BTreeMap<Version, Pieces>,
    lie: Option<Lie>,
}

type Pieces = Arc<[(RecordId, usize, Arc<Piece>)]>;

/// What a dishonest silo wants. It knows the tally's checks, and stays within them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Lie {
    /// To let anyone in.
    Admit,
    /// To keep everyone out.
    LockOut,
}

impl Silo {
    pub fn new(charter: Charter) -> Self {
        Self {
            charter,
            shelf: Shelf::new(),
            writing: BTreeMap::new(),
            lie: None,
        }
    }

    fn shelve(&mut self, record: RecordId, version: Version, number: usize, piece: &Arc<Piece>) {
        let Some(held) = self.shelf.place(record, version) else {
            return;
        };
        held.retain(|(other, _)| *other != number);
        held.push((number, piece.clone()));
    }

    fn answer(
        &self,
        request: RequestId,
        piece: usize,
        asks: &[(RecordId, Version, Query)],
    ) -> Message {
        let answer = |(place, (record, version, query)): (usize, &(RecordId, Version, Query))| {
            let held = self
                .shelf
                .get(*record, *version)
                .and_then(|held| held.iter().find(|(number, _)| *number == piece));
            let answer = held.map(|(_, held)| {
                match (
                    self.charter
                        .scheme
                        .answer(held, query, request << 20 | place as u64),
                    self.lie,
                ) {
                    (Answer::Counts(counts), Some(lie)) => {
                        Answer::Counts(self.falsify(&counts, held, lie))
                    }
                    (answer, _) => answer,
                }
            });
            (*version, answer)
        };
        Message::Answer {
            request,
            piece,
            answers: asks.iter().enumerate().map(answer).collect(),
        }
    }

    fn falsify(&self, counts: &Counts, piece: &Piece, lie: Lie) -> Counts {
        let scheme = &self.charter.scheme;
        let (bits, checked) = (
            scheme.compared().bits() as u32,
            scheme.setting().defences.check_counts,
        );
        let falsified = |Count { differing, valid }| match (
            piece.size().filter(|_| !scheme.terms().blind),
            lie,
        ) {
            // Only the sum can be checked, so the silo moves it by as much as stays plausible.
            (None, Lie::Admit) if checked => Count {
                differing: differing.wrapping_sub(bits / 6),
                valid,
            },
            (None, Lie::LockOut) if checked => Count {
                differing: differing.wrapping_add(bits / 3),
                valid,
            },
            (None, Lie::Admit) => Count {
                differing,
                valid: valid.wrapping_add(bits),
            },
            (None, Lie::LockOut) => Count {
                differing: differing.wrapping_add(2 * bits),
                valid,
            },
            (Some(size), _) => {
                let valid = if checked { size } else { 2 * bits };
                Count {
                    differing: if lie == Lie::Admit { 0 } else { valid },
                    valid,
                }
            }
        };
        Counts::from_fn(counts.probes(), counts.alignments(), |probe, at| {
            falsified(counts.get(probe, at))
        })
    }
}

impl Role<Message> for Silo {
    fn handle(&mut self, from: Actor, message: Message, out: &mut Outbox<Message>) {
        match message {
            Message::Store { version, pieces } => {
                self.writing.insert(version, pieces);
                out.after(WRITE, Message::Timeout(version));
            }
            Message::Timeout(version) => {
                let Some(pieces) = self.writing.remove(&version) else {
                    return;
                };
                for (record, number, piece) in pieces.iter() {
                    self.shelve(*record, version, *number, piece);
                }
                out.send(
                    Actor::Authority,
                    Message::Done {
                        version,
                        phase: Phase::Store,
                    },
                );
            }
            Message::Retire { version, records } => {
                self.shelf.retire(&records, version);
                out.send(
                    from,
                    Message::Done {
                        version,
                        phase: Phase::Retire,
                    },
                );
            }
            Message::Query {
                request,
                piece,
                asks,
            } => out.send(Actor::Tally, self.answer(request, piece, &asks)),
            Message::Breach { ticket, records } => {
                let loot = self.shelf.copy(&records).map(|(record, version, held)| {
                    (
                        record,
                        version,
                        Exposure {
                            pieces: held.iter().cloned().collect(),
                            ..Exposure::default()
                        },
                    )
                });
                out.hand(
                    from,
                    Message::Loot {
                        ticket,
                        loot: loot.collect(),
                    },
                );
            }
            Message::Overwrite(writes) => {
                writes.iter().for_each(|(record, version, number, piece)| {
                    self.shelve(*record, *version, *number, piece)
                });
            }
            Message::Corrupt(lie) => self.lie = lie,
            _ => {}
        }
    }

    fn crash(&mut self) {
        self.writing.clear();
    }
}
