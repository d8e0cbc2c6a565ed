//! What parties keep of a record, and what that shows.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::sparse::SparseBits;
use super::{Exposure, Opaque, Party};
use crate::random::Random;
use crate::sim::fingerprint;
use crate::template::{Bits, Counts, Template};
use crate::transform::{Clue, Secret, Setting};

/// A way to deal a stored template into pieces, and what an attacker can make of some of them.
pub trait Storage: Send + Sync + 'static {
    /// The number of pieces.
    fn pieces(&self) -> usize;

    /// Who keeps a piece, in the order in which they are asked. By default, the silo of its number.
    fn holders(&self, piece: usize) -> Vec<Party> {
        vec![Party::Silo(piece as u16)]
    }

    /// Deals a stored template.
    fn divide(&self, stored: &Template, random: &mut Random) -> Vec<Piece>;

    /// What some pieces, with any layout and key beside them, show of the stored template.
    fn join(&self, exposure: &Exposure) -> Clue;

    /// What some parts of a batch of probes show of each view of each probe. Each part comes with
    /// its piece's number, and `key` is the record's if it has leaked.
    fn overhear(&self, _parts: &[(usize, &Opaque)], _key: Option<Secret>) -> Vec<Vec<Template>> {
        Vec::new()
    }

    /// Some pieces of a record, as they would be if they held another template.
    fn refill(
        &self,
        pieces: &BTreeMap<usize, Arc<Piece>>,
        stored: &Template,
        random: &mut Random,
    ) -> Vec<Piece> {
        let all = self.divide(stored, random);
        pieces.keys().map(|&number| all[number].clone()).collect()
    }

    /// The pieces read as bits, even where those mean nothing.
    fn face_value(&self, exposure: &Exposure) -> Template {
        self.join(exposure).bits
    }

    /// What someone who can write to the pieces can copy or alter, perhaps without being able to read it.
    fn rewritable(&self, exposure: &Exposure) -> Template {
        self.face_value(exposure)
    }

    /// The counts of the whole template, from those of all its pieces.
    fn total(&self, counts: &[&Counts]) -> Counts {
        Counts::sum(counts)
    }

    /// Which bits a piece's counts cover, if they are plain counts and that is public or exposed.
    fn coverage(&self, _piece: usize, _exposure: &Exposure) -> Option<Coverage> {
        None
    }

    /// Sets of holders that are alike, so that an audit need try only the first few of each. Put
    /// first those that are worth most to an attacker.
    fn alike(&self, _setting: &Setting) -> Vec<Vec<Party>> {
        Vec::new()
    }
}

/// One piece of one record.
#[derive(Clone, Debug, Hash)]
pub struct Piece {
    /// What it holds.
    pub contents: Opaque,
    /// Its size, without its positions.
    pub bytes: u64,
    /// Which bits of the template it holds, if it holds them as they are.
    pub positions: Option<Arc<Positions>>,
}

/// What one party keeps of one version of one record. A leak shows all of it but `public`.
#[derive(Clone, Debug, Default, Hash)]
pub struct Holding {
    /// Each with its number.
    pub pieces: Vec<(usize, Arc<Piece>)>,
    /// The positions of every piece, if the party cuts up probes.
    pub layout: Layout,
    /// The key that opens the record's seals or ciphertexts.
    pub key: Option<Secret>,
    /// The user's token.
    pub token: Option<Secret>,
    /// Anything that is of no use to an attacker, such as a public key.
    pub public: Option<Opaque>,
}

/// The bits of a template that belong to one piece.
#[derive(Debug)]
pub struct Positions {
    bits: SparseBits,
    /// How many there are, alone and with padding.
    sizes: [usize; 2],
    fingerprint: u64,
}

/// The stored bits that one piece's counts cover.
#[derive(Clone, Debug)]
pub struct Coverage {
    /// Those at shift 0.
    pub positions: Bits,
    /// Those at any shift. If there are more of these, the positions turn with the probe.
    pub reach: Bits,
}

/// The positions of each piece. Records with a fixed division share one.
pub type Layout = Arc<[Arc<Positions>]>;

impl Piece {
    /// A piece of so many bytes, which holds no bit as it is.
    pub fn new<T: Hash + Send + Sync + 'static>(contents: T, bytes: u64) -> Self {
        Self {
            contents: Opaque::new(contents),
            bytes,
            positions: None,
        }
    }
}

impl Holding {
    /// The piece with this number, if it is here.
    pub fn piece(&self, number: usize) -> Option<&Arc<Piece>> {
        let found = self.pieces.iter().find(|(held, _)| *held == number);
        found.map(|(_, piece)| piece)
    }

    /// As an attacker gets it.
    pub(super) fn exposed(&self) -> Exposure {
        Exposure {
            pieces: self.pieces.iter().cloned().collect(),
            key: self.key,
            token: self.token,
            ..Exposure::of_layout(&self.layout)
        }
    }
}

impl Positions {
    pub(super) fn new(padded_size: usize, bits: Bits) -> Arc<Self> {
        Arc::new(Self {
            sizes: [bits.count_ones(), padded_size],
            fingerprint: fingerprint(&bits),
            bits: SparseBits::new(bits),
        })
    }

    /// A 1 for each bit of the piece.
    pub fn bits(&self) -> Cow<'_, Bits> {
        self.bits.get()
    }

    pub(super) fn size(&self, padded: bool) -> usize {
        self.sizes[usize::from(padded)]
    }
}

impl Hash for Positions {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.fingerprint);
    }
}

impl dyn Storage {
    /// Each piece that has not been answered for, with the holder whose turn it is after so many time-outs.
    pub(super) fn to_ask<T>(
        &self,
        answered: &BTreeMap<usize, T>,
        attempt: u32,
    ) -> Vec<(Party, usize)> {
        let next_holder = |piece| {
            let holders = self.holders(piece);
            (holders[attempt as usize % holders.len()], piece)
        };
        let missing = (0..self.pieces()).filter(|piece| !answered.contains_key(piece));
        missing.map(next_holder).collect()
    }
}
