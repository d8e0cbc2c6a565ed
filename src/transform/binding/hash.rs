//! The hash by which a key is recognised.

use sha2::{Digest, Sha256};

use super::form::digits;
use crate::template::Bits;

pub(super) const HASH_BITS: usize = 256;
/// So many bits of a hash are seldom matched by a wrong key that also decodes.
const TELLING_BITS: usize = 24;

/// SHA-256 of some bits.
pub(super) fn hash(bits: &[bool]) -> Vec<bool> {
    let packed = Bits::from_fn(bits.len(), |at| bits[at]);
    let bytes: Vec<u8> = packed
        .words()
        .iter()
        .flat_map(|word| word.to_le_bytes())
        .collect();
    Sha256::digest(bytes)
        .into_iter()
        .flat_map(|byte| digits(byte.into(), 8))
        .collect()
}

/// Whether a key agrees with every known bit of a stored hash.
pub(super) fn agrees(key: &[bool], stored: &[Option<bool>]) -> bool {
    hash(key)
        .into_iter()
        .zip(stored)
        .all(|(bit, stored)| stored.is_none_or(|stored| stored == bit))
}

pub(super) fn is_telling(stored: &[Option<bool>]) -> bool {
    stored.iter().flatten().count() >= TELLING_BITS
}
