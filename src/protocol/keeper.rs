//! A party's disk, and what an attacker has made of that party.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::store::VersionedStore;
use super::{
    Accomplice, Actor, ActorConfig, Falsehood, Holding, Liar, Lie, Message, Phase, Piece, RecordId,
    Version,
};
use crate::sim::{MS, Micros, Outbox};

/// How long a write takes to become durable.
const WRITE: Micros = 2 * MS;

/// Keeps holdings for every party but the authority and the tally.
pub(super) struct Keeper {
    store: VersionedStore<Holding>,
    writing: BTreeMap<Version, Arc<[(RecordId, Holding)]>>,
    liar: Option<Liar>,
    accomplices: BTreeMap<RecordId, Arc<Accomplice>>,
}

impl Keeper {
    pub fn new() -> Self {
        Self {
            store: VersionedStore::new(),
            writing: BTreeMap::new(),
            liar: None,
            accomplices: BTreeMap::new(),
        }
    }

    pub fn get(&self, record: RecordId, version: Version) -> Option<&Holding> {
        self.store.get(record, version)
    }

    /// A piece, or the false one that a liar uses in its place.
    pub fn as_told(
        &self,
        record: RecordId,
        number: usize,
        piece: &Arc<Piece>,
        config: &ActorConfig,
    ) -> Arc<Piece> {
        let ActorConfig { scheme, seed, .. } = config;
        match (
            self.liar.map(|liar| liar.wants),
            self.accomplices.get(&record),
        ) {
            (Some(Lie::Admit), Some(accomplice)) => {
                scheme.planted_piece(record, (number, piece), accomplice, *seed)
            }
            (Some(Lie::LockOut), _) => scheme.spoiled_piece(record, (number, piece), *seed),
            (Some(Lie::Admit), None) | (None, _) => piece.clone(),
        }
    }

    pub fn falsehood(&self, record: RecordId) -> Option<Falsehood> {
        let offsets = self
            .accomplices
            .get(&record)
            .and_then(|accomplice| accomplice.offsets);
        self.liar
            .map(|liar| offsets.map_or(Falsehood::Blanket(liar), Falsehood::Offsets))
    }

    /// Handles the messages that are about the disk, and ignores the others.
    pub fn handle(&mut self, from: Actor, message: Message, out: &mut Outbox<Message>) {
        match message {
            Message::Store { version, holdings } => {
                self.writing.insert(version, holdings);
                out.after(WRITE, Message::Written(version));
            }
            Message::Written(version) => {
                let Some(holdings) = self.writing.remove(&version) else {
                    return;
                };
                for (record, holding) in holdings.iter() {
                    if let Some(place) = self.store.place(*record, version) {
                        place.clone_from(holding);
                    }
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
            Message::Breach { ticket, records } => {
                let loot = self
                    .store
                    .copy(&records)
                    .map(|(record, version, holding)| (record, version, holding.exposed()));
                out.hand(
                    from,
                    Message::Loot {
                        ticket,
                        loot: loot.collect(),
                    },
                );
            }
            Message::Overwrite(writes) => {
                for (record, version, number, piece) in writes.iter() {
                    if let Some(Holding { pieces, .. }) = self.store.place(*record, *version) {
                        pieces.retain(|(other, _)| other != number);
                        pieces.push((*number, piece.clone()));
                    }
                }
            }
            Message::Corrupt(liar) => self.liar = liar,
            Message::Collude {
                record,
                accomplice: Some(accomplice),
            } => {
                self.accomplices.insert(record, accomplice);
            }
            Message::Collude {
                record,
                accomplice: None,
            } => {
                self.accomplices.remove(&record);
            }
            _ => {}
        }
    }

    pub fn crash(&mut self) {
        self.writing.clear();
    }
}
