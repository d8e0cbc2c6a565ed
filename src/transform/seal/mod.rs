//! Layers that the tally takes off before it matches, and that refuse what has been tampered with.

mod encrypted;
mod envelope;
mod two_share;
mod watermark;

pub use encrypted::Encrypted;
use hmac::{Hmac, KeyInit, Mac};
use rand::RngExt;
use sha2::Sha256;
pub use two_share::TwoShare;
pub use watermark::Watermark;
pub(super) use watermark::{FEWEST_BITS, MARK_BITS};

use super::Secret;
use crate::template::Bits;

/// HMAC-SHA-256 of a record's number and some bits, cut to `len` bits.
fn authenticate(key: Secret, record: u32, parts: &[&Bits], len: usize) -> Bits {
    let key: [u8; 32] = key.stream("authentication", 0).random();
    let mut mac = Hmac::<Sha256>::new_from_slice(&key).expect("HMAC takes a key of any size");
    mac.update(&record.to_le_bytes());
    parts.iter().for_each(|part| mac.update(&to_bytes(part)));
    from_bytes(&mac.finalize().into_bytes(), len)
}

/// Whole words, lowest byte first.
fn to_bytes(bits: &Bits) -> Vec<u8> {
    bits.words()
        .iter()
        .flat_map(|word| word.to_le_bytes())
        .collect()
}

fn from_bytes(bytes: &[u8], len: usize) -> Bits {
    Bits::from_words(
        bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes),
        len,
    )
}
