//! A packed row of bits that can be rotated.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{BitAnd, BitOr, BitXor, Not};

use rand::Rng;
use serde::{Deserialize, Serialize};

/// Bits packed into words, lowest first. The spare bits of the last word are always 0.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bits {
    words: Box<[u64]>,
    len: usize,
}

impl Bits {
    /// Takes the first `len` bits of `words`, filling up with zeros.
    pub fn from_words(words: impl IntoIterator<Item = u64>, len: usize) -> Self {
        let mut words: Vec<u64> = words.into_iter().take(len.div_ceil(64)).collect();
        words.resize(len.div_ceil(64), 0);
        if let Some(last) = words.last_mut() {
            *last &= u64::MAX >> (len.wrapping_neg() % 64);
        }
        Self {
            words: words.into(),
            len,
        }
    }

    /// All zeros.
    pub fn zeros(len: usize) -> Self {
        Self::from_words([], len)
    }

    /// All ones.
    pub fn ones(len: usize) -> Self {
        Self::from_words(std::iter::repeat_n(u64::MAX, len.div_ceil(64)), len)
    }

    /// Fair coins.
    pub fn random(len: usize, random: &mut impl Rng) -> Self {
        Self::from_words((0..len.div_ceil(64)).map(|_| random.next_u64()), len)
    }

    /// Asks for each bit in turn.
    #[inline]
    pub fn from_fn(len: usize, mut bit: impl FnMut(usize) -> bool) -> Self {
        let words = (0..len).step_by(64).map(|start| {
            (start..len.min(start + 64))
                .fold(0, |word, at| word | u64::from(bit(at)) << (at - start))
        });
        Self::from_words(words, len)
    }

    /// Ones at `indices`, zeros elsewhere.
    pub fn from_indices(len: usize, indices: impl IntoIterator<Item = usize>) -> Self {
        let mut bits = Self::zeros(len);
        indices.into_iter().for_each(|index| bits.set(index, true));
        bits
    }

    /// Takes `run` bits from each of some equally long rows in turn, until they are used up.
    pub fn interleaved(rows: &[Self], run: usize) -> Self {
        let len = rows.len() * rows[0].len;
        let (mut words, mut filled) = (vec![0; len / 64 + 2], 0);
        for start in (0..rows[0].len).step_by(run) {
            for row in rows {
                row.append_run(start, run, &mut words, &mut filled);
            }
        }
        Self::from_words(words, len)
    }

    /// Takes `run` bits from `start` on, and again every `rows` runs: one of the rows that were interleaved.
    pub fn strided(&self, start: usize, run: usize, rows: usize) -> Self {
        let (mut words, mut filled) = (vec![0; self.len / rows / 64 + 2], 0);
        for start in (start..self.len).step_by(run * rows) {
            self.append_run(start, run, &mut words, &mut filled);
        }
        Self::from_words(words, self.len / rows)
    }

    #[inline]
    fn append_run(&self, start: usize, run: usize, words: &mut [u64], filled: &mut usize) {
        for at in (start..start + run).step_by(64) {
            let taken = (start + run - at).min(64);
            let bits =
                u128::from(self.word_at(at as isize) & u64::MAX >> (64 - taken)) << (*filled % 64);
            words[*filled / 64] |= bits as u64;
            words[*filled / 64 + 1] |= (bits >> 64) as u64;
            *filled += taken;
        }
    }

    /// A 1 wherever at least half of some equally long rows have one.
    pub fn majority(rows: &[&Self]) -> Self {
        let width = rows.len().ilog2() as usize + 1;
        // Counters start so high that the vote which makes half carries out of them.
        let start = (1 << width) - rows.len().div_ceil(2);
        let mut digits = vec![0; width];
        let word = |at: usize| {
            (0..width).for_each(|digit| digits[digit] = (start as u64 >> digit & 1).wrapping_neg());
            rows.iter().fold(0, |won, row| {
                won | digits.iter_mut().fold(row.words[at], |carry, digit| {
                    std::mem::replace(digit, *digit ^ carry) & carry
                })
            })
        };
        Self::from_words((0..rows[0].words.len()).map(word), rows[0].len)
    }

    /// The number of bits.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no bits at all.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The packed words.
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    /// The bit at `index`.
    #[inline]
    pub fn get(&self, index: usize) -> bool {
        debug_assert!(index < self.len);
        self.words[index / 64] >> (index % 64) & 1 == 1
    }

    /// Sets the bit at `index`.
    #[inline]
    pub fn set(&mut self, index: usize, bit: bool) {
        assert!(index < self.len);
        let word = &mut self.words[index / 64];
        *word = *word & !(1 << (index % 64)) | u64::from(bit) << (index % 64);
    }

    /// How many bits are 1.
    pub fn count_ones(&self) -> usize {
        self.words
            .iter()
            .map(|word| word.count_ones() as usize)
            .sum()
    }

    /// Every bit in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = bool> + '_ {
        (0..self.len).map(|index| self.get(index))
    }

    /// The indices of the ones, rising.
    pub fn indices(&self) -> impl Iterator<Item = usize> + '_ {
        self.words.iter().enumerate().flat_map(|(at, &word)| {
            let mut rest = word;
            (0..word.count_ones()).map(move |_| {
                let lowest = rest.trailing_zeros() as usize;
                rest &= rest - 1;
                at * 64 + lowest
            })
        })
    }

    /// Every bit moved `by` places towards higher indices, wrapping round.
    pub fn rotated(&self, by: isize) -> Self {
        let up = by.rem_euclid(self.len.max(1) as isize);
        let wrapped = self.len as isize - up;
        let starts = (0..self.words.len() as isize).map(|word| word * 64);
        Self::from_words(
            starts.map(|at| self.word_at(at - up) | self.word_at(at + wrapped)),
            self.len,
        )
    }

    /// The 64 bits from index `start` on; those outside the row are 0.
    #[inline]
    fn word_at(&self, start: isize) -> u64 {
        let word = |at: isize| u128::from(self.words.get(at as usize).copied().unwrap_or(0));
        ((word(start >> 6) | word((start >> 6) + 1) << 64) >> (start & 63)) as u64
    }

    fn zip(&self, other: &Self, join: impl Fn(u64, u64) -> u64) -> Self {
        assert_eq!(self.len, other.len);
        let words = self
            .words
            .iter()
            .zip(&other.words)
            .map(|(&a, &b)| join(a, b));
        Self {
            words: words.collect(),
            len: self.len,
        }
    }
}

impl BitAnd for &Bits {
    type Output = Bits;
    fn bitand(self, other: Self) -> Bits {
        self.zip(other, |a, b| a & b)
    }
}

impl BitOr for &Bits {
    type Output = Bits;
    fn bitor(self, other: Self) -> Bits {
        self.zip(other, |a, b| a | b)
    }
}

impl BitXor for &Bits {
    type Output = Bits;
    fn bitxor(self, other: Self) -> Bits {
        self.zip(other, |a, b| a ^ b)
    }
}

impl Not for &Bits {
    type Output = Bits;
    fn not(self) -> Bits {
        Bits::from_words(self.words.iter().map(|word| !word), self.len)
    }
}

impl FromIterator<bool> for Bits {
    fn from_iter<I: IntoIterator<Item = bool>>(bits: I) -> Self {
        let bits: Vec<bool> = bits.into_iter().collect();
        Self::from_fn(bits.len(), |index| bits[index])
    }
}

impl Hash for Bits {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_usize(self.len);
        u64::hash_slice(&self.words, state);
    }
}

/// Shows no bit, so that a log or a panic never holds part of a real template.
impl fmt::Debug for Bits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Bits({})", self.len)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn interleaving_and_majority_agree_with_plain_loops() {
        let random = &mut crate::random::stream(2, "bits", &[]);
        for (count, run) in [(1, 1), (2, 8), (3, 61), (4, 64), (7, 70), (10, 3)] {
            let rows: Vec<Bits> = (0..count).map(|_| Bits::random(5 * run, random)).collect();
            let source = |at: usize| rows[at / run % count].get(at / run / count * run + at % run);
            assert_eq!(
                Bits::interleaved(&rows, run),
                Bits::from_fn(5 * run * count, source)
            );
            let wins = |at| 2 * rows.iter().filter(|row| row.get(at)).count() >= count;
            assert_eq!(
                Bits::majority(&rows.iter().collect::<Vec<_>>()),
                Bits::from_fn(5 * run, wins)
            );
        }
    }

    #[test]
    fn rotation_moves_each_bit_and_keeps_spare_bits_clear() {
        for len in [1, 5, 63, 64, 65, 128, 200] {
            let bits = Bits::random(len, &mut crate::random::stream(1, "bits", &[]));
            for by in -210..210_isize {
                let source = |at: usize| (at as isize - by).rem_euclid(len as isize) as usize;
                assert_eq!(
                    bits.rotated(by),
                    Bits::from_fn(len, |at| bits.get(source(at)))
                );
            }
            assert_eq!((!&bits).count_ones(), len - bits.count_ones());
            assert_eq!(Bits::from_indices(len, bits.indices()), bits);
        }
    }
}
