//! One Metropolis proposal in every lane at once.
//!
//! A flip is accepted with probability p = 0.b1 b2 b3... in binary. Each lane tosses its own coins
//! until the first head, and a head at toss k accepts if bk is 1, which has probability p in all.
//! About a dozen tosses settle all 512 lanes.

use fearless_simd::Simd;

use super::sfc::Sfc;
use super::{Lattice, Sampling};
use crate::lanes::{Lanes, any};

/// Binary digits of an acceptance probability.
const DIGITS: usize = 32;

/// The lattice, with the odds of a flip inside a column and at its ends.
pub(super) struct Model {
    lattice: Lattice,
    inside: Odds,
    end: Odds,
}

/// The odds of a flip at a site with a stronger and a weaker pair of bonds.
///
/// Only four cases can raise the energy: both strong bonds are satisfied, with two, one or none of
/// the weak ones; or one strong bond is, with both weak ones.
struct Odds {
    vertical_is_strong: bool,
    /// All ones if the strong, then the weak, coupling favours unlike bits.
    signs: [u64; 2],
    /// Bit `case` of entry `k` is digit `k` of that case's probability.
    digits: [u8; DIGITS],
}

/// A site and all that a proposal needs to know of it.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub index: u32,
    /// The strong pair, then the weak pair.
    neighbours: [u32; 4],
    odds: &'a Odds,
}

impl Model {
    pub fn new(lattice: Lattice, sampling: Sampling) -> Self {
        let vertical = if lattice.rows > 1 { sampling.vertical } else { 0.0 };
        let horizontal = if lattice.columns > 1 { sampling.horizontal } else { 0.0 };
        // At the end of a column, the one neighbour stands in twice at half the strength.
        Self { lattice, inside: Odds::new(vertical, horizontal), end: Odds::new(vertical / 2.0, horizontal) }
    }

    pub fn site(&self, index: usize) -> Site<'_> {
        let Lattice { rows, columns } = self.lattice;
        let (row, sites) = (index % rows, rows * columns);
        let (up, down, odds) = match (row > 0, row + 1 < rows) {
            (true, true) => (index - 1, index + 1, &self.inside),
            (true, false) => (index - 1, index - 1, &self.end),
            (false, true) => (index + 1, index + 1, &self.end),
            (false, false) => (index, index, &self.end),
        };
        let (left, right) = ((index + sites - rows) % sites, (index + rows) % sites);
        let neighbours =
            if odds.vertical_is_strong { [up, down, left, right] } else { [left, right, up, down] };
        Site { index: index as u32, neighbours: neighbours.map(|at| at as u32), odds }
    }
}

impl Odds {
    fn new(vertical: f64, horizontal: f64) -> Self {
        let vertical_is_strong = vertical.abs() > horizontal.abs();
        let couplings = if vertical_is_strong { [vertical, horizontal] } else { [horizontal, vertical] };
        let [strong, weak] = couplings.map(f64::abs);
        // The cast saturates, so a probability of 1 becomes 0.111...1.
        let cases = [strong + weak, strong, strong - weak, weak]
            .map(|field| (libm::exp(-4.0 * field) * (1_u64 << DIGITS) as f64) as u32);
        let digit = |k| (0..4).map(|case| ((cases[case] >> (DIGITS - 1 - k) & 1) as u8) << case).sum();
        let signs = couplings.map(|coupling| if coupling < 0.0 { u64::MAX } else { 0 });
        Self { vertical_is_strong, signs, digits: std::array::from_fn(digit) }
    }
}

/// Proposes to flip `site` in the lanes of `free`.
///
/// Two generators take turns, because one alone would leave the processor waiting for its result.
#[inline(always)]
pub(super) fn propose<S: Simd, V: Lanes<S>>(
    simd: S,
    spins: &mut [V],
    site: &Site,
    free: V,
    coins: &mut [Sfc<V>; 2],
) {
    let spin = spins[site.index as usize];
    let (strong, weak) = (spin ^ site.odds.signs[0], spin ^ site.odds.signs[1]);
    let [a, b, c, d] = site.neighbours;
    let (a, b) = (strong ^ spins[a as usize], strong ^ spins[b as usize]);
    let (c, d) = (weak ^ spins[c as usize], weak ^ spins[d as usize]);
    let cases = [!(a | b | c | d), !(a | b) & (c ^ d), !(a | b) & c & d, (a ^ b) & !(c | d)];
    // For each set of cases, the lanes that are in one of them.
    let mut lanes_in = [V::splat(simd, 0); 16];
    for set in 1..16_usize {
        lanes_in[set] = lanes_in[set & (set - 1)] | cases[set.trailing_zeros() as usize];
    }

    let mut undecided = free & lanes_in[15];
    let mut flip = free ^ undecided;
    // So many tosses usually settle every lane, which keeps the branch below predictable.
    let half = 4 + V::LEN.ilog2().div_ceil(2) as usize;
    let (usual, rare) = site.odds.digits.split_at(2 * half);
    for digits in &usual[..half] {
        toss(coins[0].next(), lanes_in[usize::from(digits & 15)], &mut undecided, &mut flip);
    }
    for digits in &usual[half..] {
        toss(coins[1].next(), lanes_in[usize::from(digits & 15)], &mut undecided, &mut flip);
    }
    for digits in rare.chunks_exact(2) {
        if !any(simd, undecided) {
            break;
        }
        toss(coins[0].next(), lanes_in[usize::from(digits[0] & 15)], &mut undecided, &mut flip);
        toss(coins[1].next(), lanes_in[usize::from(digits[1] & 15)], &mut undecided, &mut flip);
    }
    spins[site.index as usize] = spin ^ flip;
}

#[inline(always)]
fn toss<S: Simd, V: Lanes<S>>(heads: V, digit: V, undecided: &mut V, flip: &mut V) {
    let decided = *undecided & heads;
    *flip |= decided & digit;
    *undecided ^= decided;
}
