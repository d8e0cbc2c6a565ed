//! What an attacker has stolen or overheard, as raw material.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Layout, Opaque, Piece, Positions};
use crate::template::Template;
use crate::transform::{Batch, Secret};

/// What an attacker has of one version of one record.
#[derive(Clone, Debug, Default, Hash)]
pub struct Exposure {
    /// Pieces, by their number.
    pub pieces: BTreeMap<usize, Arc<Piece>>,
    /// Parts of the layout, by the piece's number.
    pub layout: BTreeMap<usize, Arc<Positions>>,
    /// The key to its seals or ciphertexts.
    pub key: Option<Secret>,
    /// The user's token.
    pub token: Option<Secret>,
    /// The reference as the party that compared it saw it, with its seals off.
    pub opened: Option<Template>,
    /// The reference as the authority saw it, before any keyed layer.
    pub enrolled: Option<Template>,
}

/// What an attacker heard of one batch of a user's own probes.
#[derive(Clone, Debug, Default, Hash)]
pub struct Overheard {
    /// As the terminal got them.
    pub captured: Option<Arc<Batch>>,
    /// As the terminal prepared them.
    pub prepared: Option<Arc<Batch>>,
    /// As the pieces' holders got them, by the try and the piece's number. Shares of different tries don't join.
    pub parts: BTreeMap<u64, BTreeMap<usize, Opaque>>,
    /// Which of the probes in those parts are the user's, unless all are.
    pub chosen: Option<Vec<usize>>,
    /// The version of the record that they were compared with, if a message said so.
    pub version: Option<u64>,
    /// The token that travelled with them.
    pub token: Option<Secret>,
    /// The key to that version, if it has leaked.
    pub key: Option<Secret>,
}

impl Exposure {
    /// A whole layout, and nothing else.
    pub fn of_layout(layout: &Layout) -> Self {
        Self {
            layout: layout.iter().cloned().enumerate().collect(),
            ..Self::default()
        }
    }

    /// One piece, and nothing else.
    pub fn of_piece(number: usize, piece: &Arc<Piece>) -> Self {
        Self {
            pieces: [(number, piece.clone())].into(),
            ..Self::default()
        }
    }

    /// Adds what `other` has, but keeps a piece that it has already. Returns whether any of it was new.
    pub fn absorb(&mut self, other: Self) -> bool {
        let size = |exposure: &Self| {
            let single = [exposure.key, exposure.token].map(|secret| secret.is_some());
            (
                exposure.pieces.len(),
                exposure.layout.len(),
                single,
                exposure.opened.is_some(),
                exposure.enrolled.is_some(),
            )
        };
        let before = size(self);
        for (number, piece) in other.pieces {
            self.pieces.entry(number).or_insert(piece);
        }
        self.layout.extend(other.layout);
        (self.key, self.token) = (self.key.or(other.key), self.token.or(other.token));
        self.opened = self.opened.take().or(other.opened);
        self.enrolled = self.enrolled.take().or(other.enrolled);
        size(self) != before
    }

    /// Whether it holds more than a key or a token.
    pub fn has_material(&self) -> bool {
        !self.pieces.is_empty()
            || !self.layout.is_empty()
            || self.opened.is_some()
            || self.enrolled.is_some()
    }

    /// The positions of a piece, known from the layout or from the piece itself.
    pub fn positions_of(&self, piece: usize) -> Option<&Arc<Positions>> {
        self.layout
            .get(&piece)
            .or_else(|| self.pieces.get(&piece)?.positions.as_ref())
    }
}

impl Overheard {
    /// What was heard of some of the batch's probes: at least one.
    pub(crate) fn select(&self, probes: &[usize]) -> Self {
        let select = |batch: &Arc<Batch>| batch.select(probes);
        Self {
            captured: self.captured.as_ref().map(select),
            prepared: self.prepared.as_ref().map(select),
            chosen: Some(probes.into()),
            ..self.clone()
        }
    }
}
