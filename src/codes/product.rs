//! Bringer and others' code: a product of two first-order Reed-Muller codes, decoded by min-sum.

use fearless_simd::{dispatch, i16x16, prelude::*};
use fearless_simd_macros::simd;

use super::hadamard::{stages, transform, vote};
use super::{BinaryCode, CodeError, Hadamard, require, to_bits, to_symbol};

const LANES: usize = 16;
/// Passes, over rows and columns in turn, before the decoder gives up.
const DAMPED_PASSES: usize = 8;
/// The belief in a received bit, large enough that rounding the advice costs little.
const RECEIVED_WEIGHT: i16 = 16;
/// The sum of a line's beliefs stays within `2^SUM_BITS`.
const SUM_BITS: u32 = 14;

/// A table of bits, row by row, whose every row and column is a Hadamard codeword.
///
/// The decoder expects scattered errors, so interleave bits that fail together.
#[derive(Clone, Copy, Debug)]
pub struct ReedMullerProduct {
    row: Hadamard,
    column: Hadamard,
}

impl ReedMullerProduct {
    /// Both sides are powers of two, from 16 up, with at most 16,384 bits in all. The published
    /// code is `(64, 32)`, and carries 42 bits.
    pub fn new(rows: usize, columns: usize) -> Result<Self, CodeError> {
        let sides =
            |other: usize| (LANES.ilog2()..=SUM_BITS - other.ilog2()).map(|order| 1 << order);
        require("the number of rows of a product code", rows, sides(LANES))?;
        require(
            &format!("the number of columns of a product code with {rows} rows"),
            columns,
            sides(rows),
        )?;
        Ok(Self {
            row: Hadamard::new(columns)?,
            column: Hadamard::new(rows)?,
        })
    }

    /// The message, if the signs of `beliefs` are a codeword. `steps` lead to the next row and column.
    fn settled(&self, beliefs: &[i16], steps: (usize, usize)) -> Option<Vec<bool>> {
        let bit = |row: usize, column: usize| beliefs[row * steps.0 + column * steps.1] < 0;
        let symbol = |row| self.row.read(|column| bit(row, column));
        let first = symbol(0);
        let mut symbols: Vec<u16> = (1..self.column.dimension())
            .map(|at| symbol(1 << (at - 1)) ^ first)
            .collect();
        symbols.push(first);
        let agrees = |row| {
            let expected = self.row.codeword(self.row_symbol(&symbols, row));
            expected
                .enumerate()
                .all(|(column, expected)| expected == bit(row, column))
        };
        let message = || {
            symbols
                .iter()
                .flat_map(|&symbol| to_bits(symbol, self.row.dimension()))
                .collect()
        };
        ((0..self.column.length()).all(agrees) && !beliefs.contains(&0)).then(message)
    }

    /// The column code applied to whole symbols of the row code.
    fn row_symbol(&self, symbols: &[u16], row: usize) -> u16 {
        let chosen = symbols
            .iter()
            .enumerate()
            .filter(|(at, _)| self.column.bit(1 << at, row));
        chosen.fold(0, |sum, (_, symbol)| sum ^ symbol)
    }
}

impl BinaryCode for ReedMullerProduct {
    fn length(&self) -> usize {
        self.row.length() * self.column.length()
    }

    fn dimension(&self) -> usize {
        self.row.dimension() * self.column.dimension()
    }

    fn guarantee(&self) -> usize {
        self.length() / 4 - 1
    }

    fn encode(&self, message: &[bool]) -> Vec<bool> {
        assert_eq!(message.len(), self.dimension());
        let symbols: Vec<u16> = message
            .chunks(self.row.dimension())
            .map(to_symbol)
            .collect();
        (0..self.column.length())
            .flat_map(|row| self.row.codeword(self.row_symbol(&symbols, row)))
            .collect()
    }

    fn decode(&self, word: &[Option<bool>]) -> Option<Vec<bool>> {
        if word.len() != self.length() {
            return None;
        }
        dispatch!(crate::simd::level(), simd => iterate(simd, self, word))
    }
}

#[simd]
fn iterate<S: Simd>(simd: S, code: &ReedMullerProduct, word: &[Option<bool>]) -> Option<Vec<bool>> {
    let (rows, columns) = (code.column.length(), code.row.length());
    let (mut by_row, mut spare) = (vec![0; word.len()], vec![0; word.len()]);
    by_row
        .iter_mut()
        .zip(word)
        .for_each(|(belief, &bit)| *belief = vote(bit));

    // Two plain passes are exact, and so give the guarantee.
    let mut beliefs = by_row.clone();
    pass(simd, &mut beliefs, &mut spare, columns);
    pass(simd, &mut beliefs, &mut spare, rows);
    if let Some(message) = code.settled(&beliefs, (columns, 1)) {
        return Some(message);
    }

    // More plain passes would believe their own echo and settle on a wrong codeword. Here each
    // starts from the received bits, plus a quarter of what the pass before it added.
    let mut by_column = by_row.clone();
    transpose(&mut by_column, &mut spare, columns);
    let turns = [
        (&by_column, rows, (columns, 1)),
        (&by_row, columns, (1, rows)),
    ];
    let mut prior = vec![0; word.len()];
    beliefs.fill(0);
    for (received, line, steps) in turns.into_iter().cycle().take(DAMPED_PASSES) {
        let limit = 1 << (SUM_BITS - line.ilog2());
        for ((belief, prior), bit) in beliefs.iter_mut().zip(&mut prior).zip(received) {
            let advice = belief.wrapping_sub(*prior) / 4;
            *belief = bit
                .wrapping_mul(RECEIVED_WEIGHT)
                .wrapping_add(advice)
                .max(-limit)
                .min(limit);
            *prior = *belief;
        }
        pass(simd, &mut beliefs, &mut spare, line);
        if let Some(message) = code.settled(&beliefs, steps) {
            return Some(message);
        }
        transpose(&mut prior, &mut spare, line);
    }
    None
}

/// Updates the beliefs along each stretch of `line` bits, and leaves the table transposed.
#[simd]
fn pass<S: Simd>(simd: S, beliefs: &mut Vec<i16>, spare: &mut Vec<i16>, line: usize) {
    transform(beliefs, spare, line);
    let lines = beliefs.len() / line;
    marginalise(simd, beliefs, spare, lines);
}

#[inline(always)]
fn transpose(table: &mut Vec<i16>, spare: &mut Vec<i16>, line: usize) {
    stages(table, spare, line, |a, b| (a, b));
}

/// From each line's correlations with its codewords, `lines` apart, to a belief in each bit: half
/// the lead of the best codeword with a 0 there over the best with a 1.
///
/// It is the transform's butterfly again, with maxima for sums.
#[simd]
fn marginalise<S: Simd>(simd: S, zeros: &mut [i16], ones: &mut [i16], lines: usize) {
    ones.iter_mut()
        .zip(&*zeros)
        .for_each(|(one, zero)| *one = zero.wrapping_neg());
    let (zero_lanes, one_lanes) = (
        zeros.as_chunks_mut::<LANES>().0,
        ones.as_chunks_mut::<LANES>().0,
    );
    let mut stride = lines / LANES;
    while stride < zero_lanes.len() {
        for pair in 0..zero_lanes.len() / 2 {
            let low = pair + (pair & stride.wrapping_neg());
            let high = low + stride;
            let zero_low = i16x16::from_slice(simd, &zero_lanes[low]);
            let zero_high = i16x16::from_slice(simd, &zero_lanes[high]);
            let one_low = i16x16::from_slice(simd, &one_lanes[low]);
            let one_high = i16x16::from_slice(simd, &one_lanes[high]);
            zero_low.max(zero_high).store_slice(&mut zero_lanes[low]);
            one_low.max(one_high).store_slice(&mut one_lanes[low]);
            zero_low.max(one_high).store_slice(&mut zero_lanes[high]);
            one_low.max(zero_high).store_slice(&mut one_lanes[high]);
        }
        stride *= 2;
    }
    // Both have one parity, so halving first is exact, and it cannot overflow.
    zeros
        .iter_mut()
        .zip(&*ones)
        .for_each(|(zero, one)| *zero = (*zero >> 1).wrapping_sub(one >> 1));
}
