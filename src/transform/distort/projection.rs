//! A keyed orthonormal transform in n log n steps: rounds of random signs and Walsh-Hadamard transforms.

use fearless_simd::{dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;

use crate::random::Random;
use crate::template::Bits;

/// Three rounds make each row much like that of a uniformly random rotation.
const ROUNDS: usize = 3;
const LANES: usize = 16;

pub struct Projection {
    /// For each round, plus or minus the factor that keeps lengths as they are.
    signs: [Vec<f32>; ROUNDS],
}

impl Projection {
    /// The length of the vectors that hold so many features, with zeros after them.
    pub fn len_for(features: usize) -> usize {
        features.next_power_of_two().max(64)
    }

    pub fn new(features: usize, random: &mut Random) -> Self {
        let len = Self::len_for(features);
        let scale = 1.0 / (len as f32).sqrt();
        let round = |()| {
            Bits::random(len, random)
                .iter()
                .map(|plus| if plus { scale } else { -scale })
                .collect()
        };
        Self {
            signs: [(); ROUNDS].map(round),
        }
    }

    /// The inner product of `features` with each row.
    pub fn apply(&self, features: &[f32]) -> Vec<f32> {
        let (mut vector, mut spare) = self.buffers(features);
        for signs in &self.signs {
            dispatch!(crate::simd::level(), simd => {
                multiply(simd, &mut vector, signs);
                hadamard(simd, &mut vector, &mut spare);
            });
        }
        vector
    }

    /// The shortest vector that has these first inner products.
    pub fn invert(&self, products: &[f32]) -> Vec<f32> {
        let (mut vector, mut spare) = self.buffers(products);
        for signs in self.signs.iter().rev() {
            dispatch!(crate::simd::level(), simd => {
                hadamard(simd, &mut vector, &mut spare);
                multiply(simd, &mut vector, signs);
            });
        }
        vector
    }

    fn buffers(&self, start: &[f32]) -> (Vec<f32>, Vec<f32>) {
        let mut vector = vec![0.0; self.signs[0].len()];
        vector[..start.len()].copy_from_slice(start);
        (vector, vec![0.0; self.signs[0].len()])
    }
}

/// Which of the first `len` products are above `bound`, and which are below its negative.
pub fn beyond(products: &[f32], bound: f32, len: usize) -> [Bits; 2] {
    let [above, below] = dispatch!(crate::simd::level(), simd => compare(simd, products, bound));
    [above, below].map(|words| Bits::from_words(words, len))
}

#[simd]
fn compare<S: Simd>(simd: S, products: &[f32], bound: f32) -> [Vec<u64>; 2] {
    let (mut above, mut below) = (vec![0; products.len() / 64], vec![0; products.len() / 64]);
    for (at, products) in products.as_chunks::<LANES>().0.iter().enumerate() {
        let (products, word, place) = (
            f32x16::from_slice(simd, products),
            at * LANES / 64,
            at * LANES % 64,
        );
        above[word] |= products.simd_gt(bound).to_bitmask() << place;
        below[word] |= products.simd_lt(-bound).to_bitmask() << place;
    }
    [above, below]
}

#[simd]
fn multiply<S: Simd>(simd: S, vector: &mut [f32], factors: &[f32]) {
    for (cells, factors) in vector
        .as_chunks_mut::<LANES>()
        .0
        .iter_mut()
        .zip(factors.as_chunks::<LANES>().0)
    {
        (f32x16::from_slice(simd, cells) * f32x16::from_slice(simd, factors)).store_slice(cells);
    }
}

/// In constant geometry: every stage interleaves the sums and differences of the two halves.
#[simd]
fn hadamard<S: Simd>(simd: S, vector: &mut Vec<f32>, spare: &mut Vec<f32>) {
    for _ in 0..vector.len().ilog2() {
        let (low, high) = vector
            .as_chunks::<LANES>()
            .0
            .split_at(vector.len() / LANES / 2);
        let pairs = spare.as_chunks_mut::<LANES>().0.as_chunks_mut::<2>().0;
        for ((low, high), [first, second]) in low.iter().zip(high).zip(pairs) {
            let (low, high) = (
                f32x16::from_slice(simd, low),
                f32x16::from_slice(simd, high),
            );
            let mixed = (low + high).interleave(low - high);
            mixed.0.store_slice(first);
            mixed.1.store_slice(second);
        }
        std::mem::swap(vector, spare);
    }
}
