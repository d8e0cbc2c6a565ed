//! Each site's majority over the snapshots, in every lane.
//!
//! A site is counted only when it is about to change, so a snapshot costs nothing at the sites that
//! no proposal reached. On a large lattice that is most of them.

use fearless_simd::Simd;

use crate::lanes::{Lanes, add};

pub(super) struct Votes<V> {
    /// For each site, how many of the counted snapshots were 1: `width` words, lowest bit first.
    ones: Vec<V>,
    width: usize,
    /// For each site, how many snapshots have been counted.
    counted: Vec<u32>,
}

impl<V> Votes<V> {
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, sites: usize, snapshots: u32) -> Self
    where
        V: Lanes<S>,
    {
        let width = snapshots.ilog2() as usize + 1;
        Self {
            ones: vec![V::splat(simd, 0); sites * width],
            width,
            counted: vec![0; sites],
        }
    }

    /// Counts `spin` for those of the first `taken` snapshots that `site` has not counted yet.
    #[inline(always)]
    pub fn catch_up<S: Simd>(&mut self, simd: S, site: usize, spin: V, taken: u32)
    where
        V: Lanes<S>,
    {
        let times = taken - std::mem::replace(&mut self.counted[site], taken);
        self.add(
            simd,
            site,
            spin,
            times.into(),
            (u32::BITS - taken.leading_zeros()) as usize,
        );
    }

    /// Whether `site` has counted fewer than `taken` snapshots.
    #[inline(always)]
    pub fn is_behind(&self, site: usize, taken: u32) -> bool {
        self.counted[site] < taken
    }

    /// The lanes in which at least half of the snapshots were 1, given the site's last `spin`.
    #[inline(always)]
    pub fn majority<S: Simd>(&mut self, simd: S, site: usize, spin: V, snapshots: u32) -> V
    where
        V: Lanes<S>,
    {
        self.catch_up(simd, site, spin, snapshots);
        let to_overflow = (1 << self.width) - u64::from(snapshots.div_ceil(2));
        self.add(
            simd,
            site,
            V::splat(simd, u64::MAX),
            to_overflow,
            self.width,
        )
    }

    /// Adds `times` to the lowest `width` bits in `lanes`, and gives the lanes that overflowed.
    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, site: usize, lanes: V, mut times: u64, width: usize) -> V
    where
        V: Lanes<S>,
    {
        let mut carry = V::splat(simd, 0);
        for bit in &mut self.ones[site * self.width..][..width] {
            (*bit, carry) = add(simd, *bit, lanes & (times & 1).wrapping_neg(), carry);
            times >>= 1;
        }
        carry
    }
}
