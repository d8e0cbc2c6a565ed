//! A silo: it holds pieces, and answers queries about them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::lie::{Accomplice, Asked, Liar};
use super::store::VersionedStore;
use super::{Actor, ActorConfig, Message, Phase, RecordId, RequestId, Version};
use crate::scheme::{Exposure, Piece, Query};
use crate::sim::{MS, Micros, Outbox, Role};

/// How long a write takes to become durable.
const WRITE: Micros = 2 * MS;

/// Holds one piece of each record, or more with replicas.
pub struct Silo {
    config: ActorConfig,
    store: VersionedStore<Vec<(usize, Arc<Piece>)>>,
    writing: BTreeMap<Version, Pieces>,
    liar: Option<Liar>,
    accomplices: BTreeMap<RecordId, Arc<Accomplice>>,
}

type Pieces = Arc<[(RecordId, usize, Arc<Piece>)]>;

impl Silo {
    pub fn new(config: ActorConfig) -> Self {
        Self {
            config,
            store: VersionedStore::new(),
            writing: BTreeMap::new(),
            liar: None,
            accomplices: BTreeMap::new(),
        }
    }

    fn keep(&mut self, record: RecordId, version: Version, number: usize, piece: &Arc<Piece>) {
        let Some(held) = self.store.place(record, version) else {
            return;
        };
        held.retain(|(other, _)| *other != number);
        held.push((number, piece.clone()));
    }

    fn answer(
        &self,
        request: RequestId,
        number: usize,
        asks: &[(RecordId, Version, Query)],
    ) -> Message {
        let answer =
            |(place, &(record, version, ref query)): (usize, &(RecordId, Version, Query))| {
                let mut held = self.store.get(record, version).into_iter().flatten();
                let answer = held.find(|(held, _)| *held == number).map(|(_, piece)| {
                    let nonce = request << 20 | place as u64;
                    let truth = self.config.scheme.answer(piece, query, nonce);
                    match self.liar {
                        Some(liar) => liar.falsify(
                            truth,
                            Asked {
                                record,
                                number,
                                piece,
                                accomplice: self.accomplices.get(&record).map(AsRef::as_ref),
                            },
                            &self.config,
                        ),
                        None => truth,
                    }
                });
                (record, version, answer)
            };
        Message::Answer {
            request,
            piece: number,
            answers: asks.iter().enumerate().map(answer).collect(),
        }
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
                    self.keep(*record, version, *number, piece);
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
                self.store.retire(&records, version);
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
                let loot = self.store.copy(&records).map(|(record, version, held)| {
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
                    self.keep(*record, *version, *number, piece)
                });
            }
            Message::Corrupt(liar) => self.liar = liar,
            Message::Collude { record, accomplice } => match accomplice {
                Some(accomplice) => _ = self.accomplices.insert(record, accomplice),
                None => _ = self.accomplices.remove(&record),
            },
            _ => {}
        }
    }

    fn crash(&mut self) {
        self.writing.clear();
    }
}
