//! One Metropolis proposal in every lane at once.

use fearless_simd::Simd;

use super::coins::{Coins, DIGITS};
use super::{Lattice, Sampling};
use crate::lanes::Lanes;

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
        let vertical = if lattice.rows > 1 {
            sampling.vertical
        } else {
            0.0
        };
        let horizontal = if lattice.columns > 1 {
            sampling.horizontal
        } else {
            0.0
        };
        // At the end of a column, the one neighbour stands in twice at half the strength.
        Self {
            lattice,
            inside: Odds::new(vertical, horizontal),
            end: Odds::new(vertical / 2.0, horizontal),
        }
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
        let neighbours = if odds.vertical_is_strong {
            [up, down, left, right]
        } else {
            [left, right, up, down]
        };
        Site {
            index: index as u32,
            neighbours: neighbours.map(|at| at as u32),
            odds,
        }
    }
}

impl Odds {
    fn new(vertical: f64, horizontal: f64) -> Self {
        let vertical_is_strong = vertical.abs() > horizontal.abs();
        let couplings = if vertical_is_strong {
            [vertical, horizontal]
        } else {
            [horizontal, vertical]
        };
        let [strong, weak] = couplings.map(f64::abs);
        // The cast saturates, so a probability of 1 becomes 0.111...1.
        let cases = [strong + weak, strong, strong - weak, weak]
            .map(|field| (libm::exp(-4.0 * field) * (1_u64 << DIGITS) as f64) as u32);
        let digit = |k| {
            (0..4)
                .map(|case| ((cases[case] >> (DIGITS - 1 - k) & 1) as u8) << case)
                .sum()
        };
        let signs = couplings.map(|coupling| if coupling < 0.0 { u64::MAX } else { 0 });
        Self {
            vertical_is_strong,
            signs,
            digits: std::array::from_fn(digit),
        }
    }
}

/// Proposes to flip `site` in the lanes of `free`.
#[inline(always)]
pub(super) fn propose<S: Simd, V: Lanes<S>>(
    simd: S,
    spins: &mut [V],
    site: &Site,
    free: V,
    coins: &mut Coins<V>,
) {
    let spin = spins[site.index as usize];
    let (strong, weak) = (spin ^ site.odds.signs[0], spin ^ site.odds.signs[1]);
    let [a, b, c, d] = site.neighbours;
    let (a, b) = (strong ^ spins[a as usize], strong ^ spins[b as usize]);
    let (c, d) = (weak ^ spins[c as usize], weak ^ spins[d as usize]);
    let cases = [
        !(a | b | c | d),
        !(a | b) & (c ^ d),
        !(a | b) & c & d,
        (a ^ b) & !(c | d),
    ];
    // For each set of cases, the lanes that are in one of them.
    let mut lanes_in = [V::splat(simd, 0); 16];
    for set in 1..16_usize {
        lanes_in[set] = lanes_in[set & (set - 1)] | cases[set.trailing_zeros() as usize];
    }

    let uphill = free & lanes_in[15];
    let accepted = coins.accept(simd, uphill, |k| {
        lanes_in[usize::from(site.odds.digits[k] & 15)]
    });
    spins[site.index as usize] = spin ^ (free ^ uphill) ^ accepted;
}
