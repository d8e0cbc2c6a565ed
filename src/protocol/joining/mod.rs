//! The silos send their pieces to the tally, which joins them and compares the whole.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{
    Evidence, Exposure, Party, Piece, Protocol, Revealed, Scheme, Size, Storage, Terms, Told, Turn,
};
use crate::transform::{Occasion, Pipeline};

/// A scheme in which the tally joins the pieces of any storage.
pub(super) fn scheme(pipeline: Pipeline, storage: Arc<dyn Storage>) -> Scheme {
    Scheme::new(pipeline, storage.clone(), Joining { storage })
}

struct Joining {
    storage: Arc<dyn Storage>,
}

#[derive(Hash)]
enum Message {
    /// Tally to silo: send this piece of each record.
    Fetch(usize),
    Pieces {
        number: usize,
        pieces: Arc<[Arc<Piece>]>,
    },
}

/// At the tally: by its number, that piece of each claim's record.
type Fetched = BTreeMap<usize, Arc<[Arc<Piece>]>>;

impl Protocol for Joining {
    type Message = Message;
    type State = Fetched;

    fn terms(&self) -> Terms {
        let pieces = self.storage.pieces();
        Terms {
            tally_is_told: Told::Probes,
            fallbacks: self.storage.holders(0).len() as u32 - 1,
            cost: (1 + pieces / 4) as f64,
            ..Terms::of((0..pieces as u16).map(Party::Silo))
        }
    }

    fn begin(&self, fetched: &mut Fetched, turn: &mut Turn<Message>) -> Option<()> {
        for (silo, number) in self.storage.to_ask(fetched, turn.attempt()) {
            turn.send(silo, Message::Fetch(number));
        }
        Some(())
    }

    fn retry(&self, fetched: &mut Fetched, turn: &mut Turn<Message>) -> Option<()> {
        self.begin(fetched, turn)
    }

    fn handle(
        &self,
        fetched: &mut Fetched,
        turn: &mut Turn<Message>,
        from: Party,
        message: &Message,
    ) -> Option<()> {
        match *message {
            Message::Fetch(number) => {
                let pieces = turn
                    .claims()
                    .map(|claim| turn.piece(claim, number))
                    .collect::<Option<_>>()?;
                turn.send(from, Message::Pieces { number, pieces });
            }
            Message::Pieces { number, ref pieces } => {
                fetched.entry(number).or_insert_with(|| pieces.clone());
                if fetched.len() == self.storage.pieces() {
                    let evidence = turn
                        .claims()
                        .map(|claim| self.compare(fetched, turn, claim))
                        .collect();
                    turn.decide_on(evidence);
                }
            }
        }
        Some(())
    }

    fn may_travel(&self, from: Party, to: Party, message: &Message) -> bool {
        match *message {
            Message::Fetch(number) => {
                from == Party::Tally && self.storage.holders(number).contains(&to)
            }
            Message::Pieces { .. } => from.silo().is_some() && to == Party::Tally,
        }
    }

    fn reveals<'m>(&self, message: &'m Message, found: &mut dyn FnMut(usize, Revealed<'m>)) {
        if let Message::Pieces { number, pieces } = message {
            for (claim, piece) in pieces.iter().enumerate() {
                found(claim, Revealed::Piece(*number, piece));
            }
        }
    }

    fn size(&self, message: &Message) -> Size {
        match message {
            Message::Fetch(_) => Size::default(),
            Message::Pieces { pieces, .. } => Size {
                for_probes: 0,
                for_claims: pieces.iter().map(|piece| 8 * piece.bytes).sum(),
            },
        }
    }

    fn name(message: &Message) -> &'static str {
        match message {
            Message::Fetch(_) => "Fetch",
            Message::Pieces { .. } => "Piece",
        }
    }
}

impl Joining {
    fn compare(
        &self,
        fetched: &Fetched,
        turn: &mut Turn<Message>,
        claim: usize,
    ) -> Option<Evidence> {
        let pieces = fetched
            .iter()
            .map(|(&number, pieces)| (number, pieces[claim].clone()))
            .collect();
        let stored = self
            .storage
            .join(&Exposure {
                pieces,
                ..Exposure::default()
            })
            .bits;
        let prepared = turn.prepared(claim)?;
        let occasion = Occasion {
            record: prepared.record.0,
            now: turn.now(),
            token: prepared.token,
            key: turn.holding(claim)?.key,
        };
        let (comparison, opened) =
            turn.pipeline()
                .compare(&stored, prepared.probes.as_ref()?, occasion);
        Some(Evidence {
            comparison,
            standings: prepared.standings.clone(),
            opened,
        })
    }
}
