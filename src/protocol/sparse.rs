//! Bits that take little room when few are set, as in a piece among hundreds.

use std::borrow::Cow;

use crate::template::Bits;

/// A list of places must be four times as small as the bits to be worth unpacking at each use.
const BITS_FOR_EACH_ONE: usize = 128;

#[derive(Clone, Debug, Hash)]
pub(super) enum SparseBits {
    Many(Bits),
    Few { len: usize, ones: Box<[u32]> },
}

impl SparseBits {
    pub fn new(bits: Bits) -> Self {
        if !are_few(&bits) {
            return Self::Many(bits);
        }
        Self::Few {
            len: bits.len(),
            ones: bits.indices().map(|at| at as u32).collect(),
        }
    }

    pub fn get(&self) -> Cow<'_, Bits> {
        match self {
            Self::Many(bits) => Cow::Borrowed(bits),
            Self::Few { len, ones } => {
                Cow::Owned(Bits::from_indices(*len, ones.iter().map(|&at| at as usize)))
            }
        }
    }
}

pub(super) fn are_few(bits: &Bits) -> bool {
    bits.count_ones() * BITS_FOR_EACH_ONE < bits.len()
}
