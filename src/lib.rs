//! irisilo tells you what a breach of an iris recognition system costs.

mod actors;
pub mod archive;
pub mod attack;
pub mod cli;
pub mod codes;
pub mod ising;
mod lanes;
pub mod population;
mod printable;
pub mod random;
pub mod report;
pub mod scenario;
pub mod scheme;
pub mod sim;
mod simd;
pub mod stats;
pub mod template;
mod testing;
mod world;

pub use testing::{test_scenarios, test_scenarios_with};
