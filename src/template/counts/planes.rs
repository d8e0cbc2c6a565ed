//! Counts that stay sliced: a plane holds one binary digit of each of them.

use std::hash::{Hash, Hasher};

use fearless_simd::{prelude::*, u64x8};
use fearless_simd_macros::simd;

use crate::lanes::{add, transpose};

/// The probes in a block.
pub(super) const LANES: usize = 512;
/// The digits of a count.
const DIGITS: usize = 32;

/// Rows of 512 numbers. Each row of differing bits is followed by its row of valid bits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Planes {
    rows: usize,
    width: usize,
    /// For each digit from the lowest, every row.
    digits: Vec<[u64; 8]>,
}

impl Planes {
    /// Zeros, with room for numbers up to `most`.
    pub fn zeros(rows: usize, most: usize) -> Self {
        let width = (usize::BITS - most.leading_zeros()) as usize;
        Self {
            rows,
            width,
            digits: vec![[0; 8]; rows * width],
        }
    }

    /// The number of planes.
    pub fn width(&self) -> usize {
        self.width
    }

    #[inline(always)]
    pub fn digit(&mut self, row: usize, digit: usize) -> &mut [u64; 8] {
        &mut self.digits[digit * self.rows + row]
    }

    /// Drops the highest planes while they are all zeros, so that equal numbers have one form.
    pub fn trimmed(mut self) -> Self {
        let used = self
            .digits
            .iter()
            .rposition(|digit| *digit != [0; 8])
            .map_or(0, |last| last + 1);
        self.width = used.div_ceil(self.rows);
        self.digits.truncate(self.width * self.rows);
        self
    }

    fn planes(&self) -> std::slice::ChunksExact<'_, [u64; 8]> {
        self.digits.chunks_exact(self.rows)
    }
}

impl Hash for Planes {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digits.as_flattened().hash(state);
    }
}

/// Adds up parts of the same shape, wrapping round at 2^32.
#[simd]
pub(super) fn sum<S: Simd>(simd: S, parts: &[&Planes]) -> Planes {
    let most: u64 = parts.iter().map(|part| (1 << part.width) - 1).sum();
    let mut sum = Planes::zeros(parts[0].rows, most.min(u32::MAX.into()) as usize);
    let mut carries = vec![u64x8::splat(simd, 0); sum.rows];
    let zeros = vec![[0; 8]; sum.rows];
    for part in parts {
        carries.fill(u64x8::splat(simd, 0));
        let mut terms = part.planes();
        for plane in sum.digits.chunks_exact_mut(sum.rows) {
            for ((digit, term), carry) in plane
                .iter_mut()
                .zip(terms.next().unwrap_or(&zeros))
                .zip(&mut carries)
            {
                let total;
                (total, *carry) = add(
                    simd,
                    (*digit).simd_into(simd),
                    (*term).simd_into(simd),
                    *carry,
                );
                *digit = total.into();
            }
        }
    }
    sum.trimmed()
}

/// Visits each pair of rows in turn, with the first number plus 2^32 times the second in each lane.
#[simd]
pub(super) fn unslice<S: Simd>(simd: S, planes: &Planes, mut visit: impl FnMut(&[u64])) {
    let mut cells = [[0; 8]; 64];
    // One transposition serves as many pairs as fit side by side.
    let (width, own) = (
        planes.width,
        ((1_u64 << planes.width) - 1) * (1 << DIGITS | 1),
    );
    let pairs = DIGITS / width.max(1);
    for first in (0..planes.rows).step_by(2 * pairs) {
        let rows = (first..planes.rows).step_by(2).take(pairs);
        let mut square = [u64x8::splat(simd, 0); 64];
        for (pair, row) in rows.clone().enumerate() {
            for (digit, plane) in planes.planes().enumerate() {
                square[pair * width + digit] = u64x8::load_array(simd, plane[row]);
                square[DIGITS + pair * width + digit] = u64x8::load_array(simd, plane[row + 1]);
            }
        }
        transpose(simd, &mut square);
        for pair in 0..rows.len() {
            for (cells, &words) in cells.iter_mut().zip(&square) {
                *cells = (words >> (pair * width) as u32 & own).into();
            }
            visit(cells.as_flattened());
        }
    }
}

/// The inverse of [`unslice`].
#[simd]
pub(super) fn slice<S: Simd>(simd: S, cells: &[u64]) -> Planes {
    let mut planes = Planes::zeros(cells.len() / LANES * 2, u32::MAX as usize);
    for (pair, cells) in cells.chunks_exact(LANES).enumerate() {
        let square: [u64x8<S>; 64] = crate::lanes::slice(simd, cells.iter().copied());
        for (at, bits) in square.into_iter().enumerate() {
            *planes.digit(2 * pair + at / DIGITS, at % DIGITS) = bits.into();
        }
    }
    planes.trimmed()
}
