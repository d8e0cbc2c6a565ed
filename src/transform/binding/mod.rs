//! Schemes that store helper data in place of a template. A probe gets the key, or doesn't.
//!
//! Helper data holds one or two [`Lock`]s. The tally and an attacker open them with the same code;
//! the attacker may have only part of one.

mod capacity;
mod code;
mod commitment;
mod form;
mod hash;
mod lattice;
mod offset;
mod reliable;
mod vault;

use std::any::Any;

pub use code::Code;
pub use commitment::{Commitment, Extractor};
pub use form::Damage;
pub(crate) use lattice::Lattice;
pub use offset::Offset;
pub use vault::{Points, Vault};

use crate::random::Random;
use crate::template::{Capture, Geometry, Template};

/// Binds a key to the reference. There is no score.
pub trait Bind: Any + Send + Sync {
    /// The shape of the helper data.
    fn geometry(&self) -> Geometry;

    /// The nominal length of the key.
    fn key_bits(&self) -> usize;

    /// The helper data for a fresh key, with the key's hash.
    fn bind(&self, reference: &Capture, random: &mut Random) -> Template;

    /// The locks in helper data whose masked bits are unknown. The key needs all of them.
    fn locks(&self, helper: &Template) -> Vec<Lock<'_>>;

    /// Roughly how many plain comparisons it costs to try one alignment on one lock.
    fn cost(&self) -> f64;
}

/// A key, or half of one, with its hash, hidden behind some bits of the reference.
pub enum Lock<'a> {
    /// A codeword added to those bits.
    Offset(Offset<'a>),
    /// Points of a polynomial among chaff.
    Points(Points<'a>),
}

impl Lock<'_> {
    /// Whether enough is known of the hash, and of what it covers, to tell the right key from others.
    pub fn can_confirm(&self) -> bool {
        match self {
            Self::Offset(offset) => offset.can_check() && hash::is_telling(&offset.hash),
            Self::Points(points) => hash::is_telling(&points.hash),
        }
    }

    pub(crate) fn offset(&self) -> Option<&Offset<'_>> {
        if let Self::Offset(offset) = self {
            Some(offset)
        } else {
            None
        }
    }

    /// The bits of the template that it is known to read.
    pub(crate) fn sites(&self) -> Vec<usize> {
        match self {
            Self::Offset(offset) => offset
                .bits
                .iter()
                .flatten()
                .map(|&(site, _)| site)
                .collect(),
            Self::Points(points) => points.lattice().sites.clone(),
        }
    }

    pub(crate) fn lattice(&self) -> &Lattice {
        match self {
            Self::Offset(offset) => offset.lattice(),
            Self::Points(points) => points.lattice(),
        }
    }

    /// If `probe` decodes to a key with the right hash, returns the reference's bits that this lays bare.
    pub fn open(&self, probe: &Template) -> Option<Template> {
        match self {
            Self::Offset(offset) => offset.open(probe),
            Self::Points(points) => points.open(probe),
        }
    }

    /// Opens all of some locks with one alignment of a probe.
    pub fn open_all(locks: &[Self], probe: &Template) -> Option<Template> {
        let (first, others) = locks.split_first()?;
        others.iter().try_fold(first.open(probe)?, |known, lock| {
            Some(known.over(&lock.open(probe)?))
        })
    }
}

impl dyn Bind {
    /// The locks in stored helper data, or why it can't be used.
    pub fn read(&self, helper: &Template) -> Result<Vec<Lock<'_>>, Damage> {
        form::verify(helper, self.geometry()).map(|()| self.locks(helper))
    }

    /// Locks with nothing in them, which show what kind of binding this is.
    pub(crate) fn empty_locks(&self) -> Vec<Lock<'_>> {
        self.locks(&Template::blank(self.geometry()))
    }
}
