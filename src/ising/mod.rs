//! The Seeded Ising Model: guesses a bit plane from the part of it that is known.
//!
//! The sampler is random-site Metropolis, with one chain in each bit of a SIMD word. Chains that
//! run together visit sites in the same order, and each draws its own acceptances.
//!
//! ```
//! use irisilo::ising::{Lattice, Sampling, Seeds, sample};
//! use irisilo::template::Bits;
//!
//! let lattice = Lattice { rows: 8, columns: 128 };
//! let sampling = Sampling { vertical: 0.2, horizontal: 0.3, proposals: 100_000, snapshots: 100 };
//! let seeds = Seeds { values: Bits::ones(1024), fixed: Bits::from_fn(1024, |site| site % 5 == 0) };
//! let mut random = irisilo::random::stream(1, "example", &[]);
//! let guesses = sample(lattice, sampling, &[&seeds], &mut random);
//! assert!(guesses[0].vote.count_ones() > 1000);
//! ```

mod block;
mod coins;
mod metropolis;
mod sfc;
#[cfg(test)]
mod tests;
mod vote;

use fearless_simd::{Level, dispatch, u64x2, u64x4, u64x8};
use serde::{Deserialize, Serialize};

use crate::random::Random;
use crate::template::Bits;
use block::Block;
use metropolis::Model;

/// The shape of one plane. Each row is a ring; a column has two ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lattice {
    /// Sites in a column.
    pub rows: usize,
    /// Sites in a row. With two, both bonds of the ring join the same pair.
    pub columns: usize,
}

/// What is known of one plane. A site's index is `column * rows + row`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Seeds {
    /// The known bits. Those that are not fixed are ignored.
    pub values: Bits,
    /// Which sites are known.
    pub fixed: Bits,
}

/// The model's couplings, and how long a chain runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampling {
    /// The coupling of neighbours in a column. A negative one favours unlike bits.
    pub vertical: f64,
    /// The coupling of neighbours in a row.
    pub horizontal: f64,
    /// How many flips of its own free sites are proposed to each chain, on average.
    pub proposals: u64,
    /// How many states vote. They are evenly spaced and end with the last; 0 counts as 1.
    pub snapshots: u32,
}

/// How a chain becomes one guess.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Estimate {
    /// Its last state.
    Last,
    /// Each site's majority over the snapshots. A tie gives 1.
    Vote,
}

/// What one chain gives.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Guess {
    /// Its last state.
    pub last: Bits,
    /// Each site's majority over the snapshots.
    pub vote: Bits,
}

impl Guess {
    /// One of the two.
    pub fn by(&self, estimate: Estimate) -> &Bits {
        match estimate {
            Estimate::Last => &self.last,
            Estimate::Vote => &self.vote,
        }
    }
}

/// Runs an independent chain for each entry of `chains`. Free sites start as fair coins.
///
/// # Panics
/// If some seeds are not the size of the lattice.
pub fn sample(
    lattice: Lattice,
    sampling: Sampling,
    chains: &[&Seeds],
    random: &mut Random,
) -> Vec<Guess> {
    let sampling = Sampling {
        snapshots: sampling.snapshots.max(1),
        ..sampling
    };
    sample_at(crate::simd::level(), lattice, sampling, chains, random)
}

fn sample_at(
    level: Level,
    lattice: Lattice,
    sampling: Sampling,
    chains: &[&Seeds],
    random: &mut Random,
) -> Vec<Guess> {
    let sites = lattice.rows * lattice.columns;
    assert!(
        chains
            .iter()
            .all(|seeds| seeds.values.len() == sites && seeds.fixed.len() == sites)
    );
    let model = Model::new(lattice, sampling);
    // A chain with no free site joins no block, and stays as it is.
    let unchanged = |seeds: &&Seeds| Guess {
        last: seeds.values.clone(),
        vote: seeds.values.clone(),
    };
    let mut guesses: Vec<Guess> = chains.iter().map(unchanged).collect();
    for block in Block::pack(chains) {
        // The width depends on the chains alone, so that every processor draws the same bits.
        let results = dispatch!(level, simd => match block.chains.len() {
            ..=128 => block::run::<_, u64x2<_>>(simd, &block, &model, sampling, random),
            129..=256 => block::run::<_, u64x4<_>>(simd, &block, &model, sampling, random),
            _ => block::run::<_, u64x8<_>>(simd, &block, &model, sampling, random),
        });
        for (chain, result) in block.chains.iter().zip(results) {
            guesses[chain.index] = result;
        }
    }
    guesses
}
