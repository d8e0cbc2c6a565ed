//! irisilo tells you what a breach of an iris recognition system costs.

pub mod ising;
mod lanes;
pub mod population;
pub mod random;
mod simd;
pub mod stats;
pub mod template;
