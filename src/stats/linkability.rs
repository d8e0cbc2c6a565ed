//! How well a distance tells enrolments of one eye from those of two: D_sys, after Gomez-Barrero,
//! Galbally, Rathgeb and Busch.

use std::collections::BTreeMap;

use rand::seq::index;
use serde::{Deserialize, Serialize};

use super::Histogram;
use crate::random::Random;

/// Labels are shuffled this often, or less where there are so many that one shuffle is like the next.
const SHUFFLES: u64 = 32;
const SHUFFLED_PAIRS: u64 = 1 << 20;

/// The distances that one way of linking gave.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Linkage {
    /// Between two enrolments of one eye.
    pub mated: Histogram,
    /// Between enrolments of different eyes.
    pub non_mated: Histogram,
}

/// The mated and the non-mated pairs in a range of distances.
type Bin = [u64; 2];

impl Linkage {
    /// Adds another's pairs.
    pub fn merge(&mut self, other: &Self) {
        self.mated.merge(&other.mated);
        self.non_mated.merge(&other.non_mated);
    }

    /// From 0, if the distance says nothing, to 1, if it links every mated pair. It is the mean of
    /// `max(0, (LR - 1) / (LR + 1))` over the mated pairs, where LR is the ratio of a bin's mated
    /// mass to its non-mated mass. `None` unless there are pairs of both kinds.
    ///
    /// Neighbouring bins are pooled until LR falls with distance. They are thus as wide as the sample
    /// needs, and none blurs a gap between the two kinds.
    pub fn d_sys(&self) -> Option<f64> {
        d_sys(&self.bins())
    }

    /// What the best of these gives on average when the labels are shuffled, and so by chance alone.
    pub fn floor(all: &[&Self], random: &mut Random) -> Option<f64> {
        let shuffles = (SHUFFLED_PAIRS / all.first()?.mated.total().max(1)).clamp(1, SHUFFLES);
        let all: Vec<Vec<Bin>> = all.iter().map(|linkage| linkage.bins()).collect();
        let mut best = || {
            all.iter()
                .filter_map(|bins| d_sys(&shuffled(bins, random)))
                .max_by(f64::total_cmp)
        };
        Some((0..shuffles).map(|_| best()).sum::<Option<f64>>()? / shuffles as f64)
    }

    /// Rising. Pairs without evidence come last.
    fn bins(&self) -> Vec<Bin> {
        let mut bins: BTreeMap<u64, Bin> = BTreeMap::new();
        for (kind, histogram) in [&self.mated, &self.non_mated].into_iter().enumerate() {
            let beyond = (f64::INFINITY, histogram.total() - histogram.at_most(1.0));
            for (edge, count) in histogram
                .occupied()
                .chain([beyond])
                .filter(|&(_, count)| count > 0)
            {
                bins.entry(edge.to_bits()).or_default()[kind] = count;
            }
        }
        bins.into_values().collect()
    }
}

fn totals(bins: &[Bin]) -> Bin {
    [0, 1].map(|kind| bins.iter().map(|bin| bin[kind]).sum())
}

fn d_sys(bins: &[Bin]) -> Option<f64> {
    let mut pooled: Vec<Bin> = Vec::new();
    for &(mut bin) in bins {
        let times = |a: u64, b: u64| u128::from(a) * u128::from(b);
        while let Some(nearer) =
            pooled.pop_if(|nearer| times(nearer[0], bin[1]) <= times(bin[0], nearer[1]))
        {
            bin = [nearer[0] + bin[0], nearer[1] + bin[1]];
        }
        pooled.push(bin);
    }
    let totals = totals(bins);
    let linked = |bin: &Bin| {
        let [mated, non_mated] = [0, 1].map(|kind| bin[kind] as f64 / totals[kind] as f64);
        mated * ((mated - non_mated) / (mated + non_mated)).max(0.0)
    };
    (!totals.contains(&0)).then(|| pooled.iter().map(linked).sum())
}

fn shuffled(bins: &[Bin], random: &mut Random) -> Vec<Bin> {
    let [mated, non_mated] = totals(bins).map(|total| total as usize);
    let mut chosen = index::sample(random, mated + non_mated, mated).into_vec();
    chosen.sort_unstable();
    let (mut rest, mut end) = (&chosen[..], 0);
    let relabel = |bin: &Bin| {
        end += bin[0] + bin[1];
        let mated = rest.partition_point(|&pair| (pair as u64) < end);
        rest = &rest[mated..];
        [mated as u64, bin[0] + bin[1] - mated as u64]
    };
    bins.iter().map(relabel).collect()
}
