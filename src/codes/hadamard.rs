//! Hadamard codes, which are the first-order Reed-Muller codes.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use super::{BinaryCode, CodeError, require, to_bits, to_symbol};

/// The code of `2^m` bits that carries `m + 1`, decoded to the nearest codeword.
#[derive(Clone, Copy, Debug)]
pub struct Hadamard {
    length: usize,
}

impl Hadamard {
    /// The code whose `length` is a power of two from 2 to 16,384.
    pub fn new(length: usize) -> Result<Self, CodeError> {
        require(
            "the length of a Hadamard code",
            length,
            (1..=14).map(|order| 1 << order),
        )?;
        Ok(Self { length })
    }

    /// The codeword for a message read as a number. Its top bit inverts the word.
    pub fn codeword(self, symbol: u16) -> impl Iterator<Item = bool> {
        (0..self.length).map(move |at| self.bit(symbol, at))
    }

    /// The symbol whose codeword is nearest, or `None` for a tie or a word of the wrong length.
    pub fn nearest(self, word: &[Option<bool>]) -> Option<u16> {
        if word.len() != self.length {
            return None;
        }
        self.nearest_each(word)[0]
    }

    /// The same for each of several consecutive blocks.
    pub(super) fn nearest_each(self, blocks: &[Option<bool>]) -> Vec<Option<u16>> {
        dispatch!(crate::simd::level(), simd => nearest_each(simd, self.length, blocks))
    }

    pub(super) fn bit(self, symbol: u16, at: usize) -> bool {
        (usize::from(symbol) & (at | self.length)).count_ones() % 2 == 1
    }

    /// The symbol of a word that has no errors, from the few places that settle it.
    pub(super) fn read(self, bit: impl Fn(usize) -> bool) -> u16 {
        let inverted = bit(0);
        let places = (0..self.length.ilog2()).rev();
        places.fold(inverted.into(), |symbol, place| {
            symbol << 1 | u16::from(bit(1 << place) != inverted)
        })
    }
}

/// +1 for a 0, -1 for a 1, and 0 for an erasure.
#[inline(always)]
pub(super) fn vote(bit: Option<bool>) -> i16 {
    i16::from(bit == Some(false)) - i16::from(bit == Some(true))
}

#[simd]
fn nearest_each<S: Simd>(_: S, length: usize, blocks: &[Option<bool>]) -> Vec<Option<u16>> {
    let mut values: Vec<i16> = blocks.iter().map(|&bit| vote(bit)).collect();
    transform(&mut values, &mut vec![0; blocks.len()], length);
    // Correlation in the high half and symbol in the low half, so that a plain maximum finds both.
    let count = blocks.len() / length;
    let (mut best, mut second) = (vec![0_u32; count], vec![0_u32; count]);
    for (symbol, values) in (0..).zip(values.chunks_exact(count)) {
        for ((best, second), value) in best.iter_mut().zip(&mut second).zip(values) {
            let inverted = if *value < 0 { length as u32 } else { 0 };
            let ranked = u32::from(value.unsigned_abs()) << 16 | inverted | symbol;
            (*best, *second) = (ranked.max(*best), ranked.min(*best).max(*second));
        }
    }
    best.iter()
        .zip(second)
        .map(|(&best, second)| (best >> 16 > second >> 16).then_some(best as u16))
        .collect()
}

/// The fast Walsh-Hadamard transform of each stretch of `line` values. The table ends up transposed.
#[inline(always)]
pub(super) fn transform(table: &mut Vec<i16>, spare: &mut Vec<i16>, line: usize) {
    stages(table, spare, line, |a, b| {
        (a.wrapping_add(b), a.wrapping_sub(b))
    });
}

/// Each stage joins neighbours and moves the lowest bit of the index to the top. Every stage is
/// thus the same flat loop, which the compiler vectorises.
#[inline(always)]
pub(super) fn stages(
    table: &mut Vec<i16>,
    spare: &mut Vec<i16>,
    line: usize,
    join: impl Fn(i16, i16) -> (i16, i16),
) {
    for _ in 0..line.ilog2() {
        let (lows, highs) = spare.split_at_mut(table.len() / 2);
        for ((&[a, b], low), high) in table.as_chunks().0.iter().zip(lows).zip(highs) {
            (*low, *high) = join(a, b);
        }
        std::mem::swap(table, spare);
    }
}

impl BinaryCode for Hadamard {
    fn length(&self) -> usize {
        self.length
    }

    fn dimension(&self) -> usize {
        self.length.ilog2() as usize + 1
    }

    fn guarantee(&self) -> usize {
        self.length / 2 - 1
    }

    fn encode(&self, message: &[bool]) -> Vec<bool> {
        assert_eq!(message.len(), self.dimension());
        self.codeword(to_symbol(message)).collect()
    }

    fn decode(&self, word: &[Option<bool>]) -> Option<Vec<bool>> {
        Some(to_bits(self.nearest(word)?, self.dimension()).collect())
    }
}
