//! The hash by which a key is recognised.

use sha2::{Digest, Sha256};

use super::form::digits;
use crate::template::Bits;

pub(super) const HASH_BITS: usize = 256;

/// SHA-256 of some bits.
pub(super) fn hash(bits: &[bool]) -> Vec<bool> {
    let packed = Bits::from_fn(bits.len(), |at| bits[at]);
    let bytes: Vec<u8> = packed.words().iter().flat_map(|word| word.to_le_bytes()).collect();
    Sha256::digest(bytes).into_iter().flat_map(|byte| digits(byte.into(), 8)).collect()
}

/// Whether a key agrees with every known bit of a stored hash.
pub(super) fn agrees(key: &[bool], stored: &[Option<bool>]) -> bool {
    hash(key).into_iter().zip(stored).all(|(bit, stored)| stored.is_none_or(|stored| stored == bit))
}
