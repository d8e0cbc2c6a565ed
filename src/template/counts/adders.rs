//! Adds up lines of bits in every slot, with a tree of carry-save adders.
//!
//! Each level of the tree keeps four binary digits. It takes sixteen lines and passes one line of
//! carries up, so a line costs about two logical operations for 512 probes.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::lanes::{Lanes, add};

/// The lines that a level takes at a time.
const GROUP: usize = 16;

/// A bit of each of 512 probes, in one cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Line(pub [u64; 8]);

pub(super) struct Adders {
    /// For each level and slot, its digits.
    digits: Vec<[Line; 4]>,
    /// The carries that wait for each level, and those that leave the highest.
    carries: Vec<Line>,
    blank: Vec<Line>,
}

impl Adders {
    /// Adders for sums of `width` digits.
    pub fn new(slots: usize, width: usize) -> Self {
        let levels = width.div_ceil(4).max(1);
        Self {
            digits: vec![Default::default(); levels * slots],
            carries: vec![Line::default(); ((levels - 1) * GROUP + 1) * slots],
            blank: vec![Line::default(); slots],
        }
    }

    /// Sums the `picked` lines in the first slot, the lines after them in the next, and so on.
    #[inline(always)]
    pub fn sum<S: Simd>(&mut self, simd: S, lines: &[Line], picked: &[u32]) {
        self.digits.fill(Default::default());
        let (out, waiting) = self.carries.split_at_mut(self.blank.len());
        add_level(
            simd,
            [lines, &self.blank],
            picked,
            &mut self.digits,
            waiting,
            out,
        );
    }

    /// One digit of a slot's sum.
    #[inline(always)]
    pub fn digit(&self, slot: usize, digit: usize) -> [u64; 8] {
        self.digits[digit / 4 * self.blank.len() + slot][digit % 4].0
    }
}

/// Adds up to 16^n lines to the n levels of `digits`.
#[simd]
fn add_level<S: Simd>(
    simd: S,
    sources: [&[Line]; 2],
    picked: &[u32],
    digits: &mut [[Line; 4]],
    waiting: &mut [Line],
    out: &mut [Line],
) {
    let ([lines, blank], slots) = (sources, out.len());
    let (lower, digits) = digits.split_at_mut(digits.len() - slots);
    let mut runs = [blank; GROUP];
    if lower.is_empty() {
        runs.iter_mut()
            .zip(picked)
            .for_each(|(run, &line)| *run = &lines[line as usize..]);
    } else {
        let (own, waiting) = waiting.split_at_mut(GROUP * slots);
        let shares = picked.chunks(GROUP.pow((lower.len() / slots) as u32));
        for ((run, carries), share) in runs.iter_mut().zip(own.chunks_exact_mut(slots)).zip(shares)
        {
            add_level(simd, sources, share, lower, waiting, carries);
            *run = carries;
        }
    }
    runs.iter_mut().for_each(|run| *run = &run[..slots]);
    for slot in 0..slots {
        // The digits stay in registers only if they are no wider than the processor's vectors.
        for first in (0..8).step_by(S::u64s::LEN) {
            let words = first..first + S::u64s::LEN;
            let mut sum = [S::u64s::splat(simd, 0); 4];
            for (digit, line) in sum.iter_mut().zip(&digits[slot]) {
                *digit = S::u64s::from_slice(simd, &line.0[words.clone()]);
            }
            let line = |at: usize| S::u64s::from_slice(simd, &runs[at][slot].0[words.clone()]);
            add_group(simd, &mut sum, line).store_slice(&mut out[slot].0[words.clone()]);
            for (digit, line) in sum.iter().zip(&mut digits[slot]) {
                digit.store_slice(&mut line.0[words.clone()]);
            }
        }
    }
}

/// Adds sixteen lines to four digits, and gives the carry.
#[inline(always)]
fn add_group<S: Simd, V: Lanes<S>>(simd: S, digits: &mut [V; 4], line: impl Fn(usize) -> V) -> V {
    let [ones, twos, fours, eights] = digits;
    let low = add_eight(simd, ones, twos, &line);
    let high = add_eight(simd, ones, twos, |at| line(8 + at));
    let (partial, first) = add(simd, low[0], low[1], *fours);
    let (second, carry);
    (*fours, second) = add(simd, high[0], high[1], partial);
    (*eights, carry) = add(simd, first, second, *eights);
    carry
}

/// Adds eight lines to two digits, and gives the two carries. Few adders wait for another.
#[inline(always)]
fn add_eight<S: Simd, V: Lanes<S>>(
    simd: S,
    ones: &mut V,
    twos: &mut V,
    line: impl Fn(usize) -> V,
) -> [V; 2] {
    let a = add(simd, line(0), line(1), line(2));
    let b = add(simd, line(3), line(4), line(5));
    let c = add(simd, line(6), line(7), *ones);
    let d = add(simd, a.0, b.0, c.0);
    let e = add(simd, a.1, b.1, *twos);
    let f = add(simd, c.1, d.1, e.0);
    (*ones, *twos) = (d.0, f.0);
    [e.1, f.1]
}
