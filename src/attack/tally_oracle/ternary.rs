//! Linear equations modulo 3. A stored bit is 1, -1 or masked, so its residue says everything.

use crate::template::Template;

/// 64 coefficients: those that are 1, and those that are -1.
type Word = (u64, u64);

/// Equations in some of a template's bits, kept in echelon form.
pub(super) struct Equations {
    /// The position of each unknown.
    unknowns: Vec<usize>,
    /// By their first unknown, whose coefficient is 1. Each holds the words from that one on, and a sum.
    rows: Vec<Option<(Vec<Word>, i64)>>,
    rank: usize,
}

impl Equations {
    pub fn new(unknowns: Vec<usize>) -> Self {
        Self {
            rows: vec![None; unknowns.len()],
            unknowns,
            rank: 0,
        }
    }

    pub fn is_determined(&self) -> bool {
        self.rank == self.unknowns.len()
    }

    /// Adds that the unknowns, each times its bit of `probe`, sum to `sum`.
    pub fn add(&mut self, probe: &Template, mut sum: i64) {
        let pack = |unknowns: &[usize]| {
            let bits = unknowns.iter().rev().map(|&at| probe.get(at));
            bits.fold((0, 0), |(plus, minus), bit| {
                (
                    plus << 1 | u64::from(bit == Some(true)),
                    minus << 1 | u64::from(bit == Some(false)),
                )
            })
        };
        let mut words: Vec<Word> = self.unknowns.chunks(64).map(pack).collect();
        for word in 0..words.len() {
            while words[word] != (0, 0) {
                let bit = (words[word].0 | words[word].1).trailing_zeros() as usize;
                // Scaling by -1 swaps the two halves of a word.
                if words[word].0 >> bit & 1 == 0 {
                    words[word..]
                        .iter_mut()
                        .for_each(|word| *word = (word.1, word.0));
                    sum = -sum;
                }
                let Some((pivot, pivot_sum)) = &self.rows[64 * word + bit] else {
                    self.rows[64 * word + bit] = Some((words.split_off(word), sum % 3));
                    self.rank += 1;
                    return;
                };
                words[word..]
                    .iter_mut()
                    .zip(pivot)
                    .for_each(|(own, &other)| *own = subtract(*own, other));
                sum -= pivot_sum;
            }
        }
    }

    /// Each unknown's position and value, once they are determined.
    pub fn solution(&self) -> Vec<(usize, Option<bool>)> {
        let mut values: Vec<Word> = vec![(0, 0); self.unknowns.len().div_ceil(64)];
        let solve = |(at, row): (usize, &Option<(Vec<Word>, i64)>)| {
            let (words, sum) = row.as_ref()?;
            let later: i64 = words
                .iter()
                .zip(&values[at / 64..])
                .map(|(&a, &b)| dot(a, b))
                .sum();
            let value = [None, Some(true), Some(false)][(sum - later).rem_euclid(3) as usize];
            values[at / 64].0 |= u64::from(value == Some(true)) << (at % 64);
            values[at / 64].1 |= u64::from(value == Some(false)) << (at % 64);
            Some((self.unknowns[at], value))
        };
        self.rows
            .iter()
            .enumerate()
            .rev()
            .filter_map(solve)
            .collect()
    }
}

fn subtract(a: Word, b: Word) -> Word {
    let carry = (a.0 | b.0) ^ (a.1 | b.1);
    ((a.1 | b.0) ^ carry, (a.0 | b.1) ^ carry)
}

fn dot(a: Word, b: Word) -> i64 {
    i64::from((a.0 & b.0 | a.1 & b.1).count_ones())
        - i64::from((a.0 & b.1 | a.1 & b.0).count_ones())
}
