//! Shamir's sharing over integers that wrap round at 2^16 or 2^32.
//!
//! Such integers have too few invertible differences to give three parties a point each. So numbers
//! go in pairs `a + b x` with `x^2 = x + 1`, a Galois ring, and the points are 1, `x` and `x^2`. A
//! share of `s` is `s + r p` for a random `r` and the party's point `p`: as large as the secret,
//! and on its own uniform. The constant term of a product of two pairs is their dot product.

use std::hash::Hash;

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use rand::RngExt;

use super::SILOS;
use crate::random::Random;

/// `a + b x`.
pub type Pair<W> = [W; 2];

const POINTS: [Pair<i64>; SILOS] = [[1, 0], [0, 1], [1, 1]];

/// Lagrange's weights for all three shares. They also open a product of two sharings.
const WEIGHTS: [Pair<i64>; SILOS] = [[1, 2], [-1, -2], [1, 0]];

/// The weights where the share of silo 0, 1 or 2 is missing.
const WEIGHTS_WITHOUT: [[Pair<i64>; SILOS]; SILOS] = [
    [[0, 0], [1, 1], [0, -1]],
    [[0, 1], [0, 0], [1, -1]],
    [[1, 1], [0, -1], [0, 0]],
];

/// An integer that wraps round.
pub trait Word: Copy + Default + Eq + Hash + Into<u32> + Send + Sync + 'static {
    const BITS: u32;

    fn of(value: i64) -> Self;
    fn signed(self) -> i64;
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn random(len: usize, random: &mut Random) -> Vec<Self>;
}

macro_rules! word {
    ($word:ty) => {
        impl Word for $word {
            const BITS: u32 = <$word>::BITS;

            #[inline(always)]
            fn of(value: i64) -> Self {
                value as Self
            }

            fn signed(self) -> i64 {
                self.cast_signed().into()
            }

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }

            fn random(len: usize, random: &mut Random) -> Vec<Self> {
                let mut words = vec![0; len];
                random.fill(&mut words[..]);
                words
            }
        }
    };
}

word!(u16);
word!(u32);

#[inline(always)]
fn product<W: Word>([a, b]: Pair<W>, factor: Pair<i64>) -> Pair<W> {
    let [c, d] = factor.map(W::of);
    [
        a.times(c).plus(b.times(d)),
        a.times(d).plus(b.times(c.plus(d))),
    ]
}

/// Adds `factor` times each pair of `terms` to that of `sums`.
fn add_multiple<W: Word>(sums: &mut [W], terms: &[W], factor: Pair<i64>) {
    dispatch!(crate::simd::level(), simd => add_pairs(simd, sums, terms, factor));
}

#[simd]
fn add_pairs<S: Simd, W: Word>(_: S, sums: &mut [W], terms: &[W], factor: Pair<i64>) {
    for (sum, &term) in sums
        .as_chunks_mut::<2>()
        .0
        .iter_mut()
        .zip(terms.as_chunks::<2>().0)
    {
        let [a, b] = product(term, factor);
        *sum = [sum[0].plus(a), sum[1].plus(b)];
    }
}

/// Each silo's share of an even number of numbers.
pub fn deal<W: Word>(secret: &[W], random: &mut Random) -> [Vec<W>; SILOS] {
    let slope = W::random(secret.len(), random);
    POINTS.map(|point| {
        let mut share = secret.to_vec();
        add_multiple(&mut share, &slope, point);
        share
    })
}

/// The secret, given two shares or all three. Of three, one that is false spoils it.
pub fn open<W: Word>(shares: [Option<&[W]>; SILOS]) -> Option<Vec<W>> {
    let missing: Vec<usize> = (0..SILOS).filter(|&silo| shares[silo].is_none()).collect();
    let weights = match missing[..] {
        [] => WEIGHTS,
        [silo] => WEIGHTS_WITHOUT[silo],
        _ => return None,
    };
    let mut secret = vec![W::default(); shares.iter().flatten().next()?.len()];
    for (share, weight) in shares.into_iter().zip(weights) {
        add_multiple(&mut secret, share.unwrap_or_default(), weight);
    }
    Some(secret)
}

/// A share, weighted so that its dot products with shares of another secret add up, over the silos,
/// to the dot product of the two secrets.
pub fn weighted<W: Word>(share: &[W], silo: usize) -> Vec<W> {
    let mut weighted = vec![W::default(); share.len()];
    add_multiple(&mut weighted, share, WEIGHTS[silo]);
    weighted
}
