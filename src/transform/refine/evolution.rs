//! GRIT's steady-state genetic algorithm over masks.

use fearless_simd::{dispatch, prelude::*, u64x8};
use fearless_simd_macros::simd;
use rand::RngExt;

use super::consensus::Consensus;
use crate::random::Random;
use crate::template::{Bits, Count, Template};

/// The first mutants get this many times an offspring's mutations.
const FIRST_MUTATIONS: usize = 100;

pub struct Evolution {
    pub population: usize,
    pub offspring: usize,
    pub mutations: usize,
    pub threshold: f64,
    pub penalty: f64,
}

/// Bits in blocks that fill a vector.
type Blocks = Vec<[u64; 8]>;

struct Candidate {
    mask: Blocks,
    /// Lower is fitter.
    fitness: f64,
}

/// What stays the same while one template evolves.
struct Habitat<'a> {
    evolution: &'a Evolution,
    usable: &'a Bits,
    /// The gains once the outvoted bits are flipped, so that the least consistent bits have the highest.
    gains: Vec<i16>,
    /// For each training capture: its valid bits, and those of them that differ from the code.
    training: Vec<[Blocks; 2]>,
}

impl Evolution {
    /// The code of `start` under the fittest mask. Only `usable` bits are ever unmasked. Each training
    /// capture stays at the shift that the preprocessor found, where it scores no better than at its best.
    pub fn evolve(
        &self,
        start: &Template,
        usable: &Bits,
        consensus: &Consensus,
        random: &mut Random,
    ) -> Template {
        let against = |capture: &Template| {
            [
                blocks(capture.mask()),
                blocks(&(&(capture.code() ^ start.code()) & capture.mask())),
            ]
        };
        let habitat = Habitat {
            evolution: self,
            usable,
            gains: consensus
                .gains()
                .into_iter()
                .map(|gain| -gain.abs())
                .collect(),
            training: consensus.aligned.iter().map(against).collect(),
        };
        let founder = |at: usize| {
            let mutations = if at == 0 {
                0
            } else {
                FIRST_MUTATIONS * self.mutations
            };
            habitat.raise(blocks(start.mask()), mutations, random)
        };
        let mut living: Vec<Candidate> = (0..self.population).map(founder).collect();
        living.sort_by(|a, b| a.fitness.total_cmp(&b.fitness));
        for _ in 0..self.offspring {
            let mut embryo = living.pop().expect("the population is at least 2").mask;
            // The living are sorted, so the lower of two places wins its tournament.
            let places = 0..living.len() as u32;
            let mut parent = || {
                random
                    .random_range(places.clone())
                    .min(random.random_range(places.clone()))
            };
            let [mother, father] = [parent(), parent()].map(|at| &living[at as usize].mask);
            cross(mother, father, &mut embryo, random);
            let child = habitat.raise(embryo, self.mutations, random);
            living.insert(
                living.partition_point(|other| other.fitness <= child.fitness),
                child,
            );
        }
        let mask = Bits::from_words(living[0].mask.iter().flatten().copied(), usable.len());
        Template::new(start.geometry(), start.code().clone(), mask)
    }

    /// In plain comparisons.
    pub fn cost(&self, bits: usize, captures: usize) -> f64 {
        let each = 5.0 + (bits * (captures + 8)) as f64 / 8192.0 + self.mutations as f64 / 3.0;
        each * self.offspring as f64
            + (self.population * FIRST_MUTATIONS * self.mutations) as f64 / 3.0
    }
}

impl Habitat<'_> {
    /// Flips the less consistent of two random bits, so many times, and then judges the mask.
    fn raise(&self, mut mask: Blocks, mutations: usize, random: &mut Random) -> Candidate {
        for _ in 0..mutations {
            let [a, b] = [(); 2].map(|()| random.random_range(0..self.gains.len() as u32) as usize);
            let at = if self.gains[a] >= self.gains[b] { a } else { b };
            mask.as_flattened_mut()[at / 64] ^= u64::from(self.usable.get(at)) << (at % 64);
        }
        Candidate {
            fitness: self.fitness(&mask),
            mask,
        }
    }

    /// The bits used, and for each rejected capture its excess over the threshold and the penalty.
    fn fitness(&self, mask: &Blocks) -> f64 {
        let Evolution {
            threshold, penalty, ..
        } = *self.evolution;
        let each = self.training.iter().map(|capture| {
            let Count { differing, valid } =
                dispatch!(crate::simd::level(), simd => count(simd, mask, capture));
            let distance = if valid == 0 {
                1.0
            } else {
                f64::from(differing) / f64::from(valid)
            };
            f64::from(valid)
                + if distance > threshold {
                    distance - threshold + penalty
                } else {
                    0.0
                }
        });
        each.sum()
    }
}

fn blocks(bits: &Bits) -> Blocks {
    let mut blocks = vec![[0; 8]; bits.words().len().div_ceil(8)];
    blocks.as_flattened_mut()[..bits.words().len()].copy_from_slice(bits.words());
    blocks
}

/// Uniform crossover: a coin for each bit.
fn cross(mother: &Blocks, father: &Blocks, child: &mut Blocks, random: &mut Random) {
    random.fill(child.as_flattened_mut());
    let parents = mother.as_flattened().iter().zip(father.as_flattened());
    for (coins, (mother, father)) in child.as_flattened_mut().iter_mut().zip(parents) {
        *coins = mother ^ ((mother ^ father) & *coins);
    }
}

#[simd]
fn count<S: Simd>(simd: S, mask: &[[u64; 8]], [valid, differing]: &[Blocks; 2]) -> Count {
    let (mut valid_sum, mut differing_sum) = (u64x8::splat(simd, 0), u64x8::splat(simd, 0));
    for ((mask, valid), differing) in mask.iter().zip(valid).zip(differing) {
        let mask = u64x8::from_slice(simd, mask);
        valid_sum += (mask & u64x8::from_slice(simd, valid)).count_ones();
        differing_sum += (mask & u64x8::from_slice(simd, differing)).count_ones();
    }
    Count {
        differing: differing_sum.reduce_sum() as u32,
        valid: valid_sum.reduce_sum() as u32,
    }
}
