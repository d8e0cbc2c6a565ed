//! irisilo tells you what a breach of an iris recognition system costs.
//!
//! | To | Start at |
//! |---|---|
//! | Load a scenario, run it and read its rows | [`scenario`] |
//! | Run scenarios as tests of your crate | [`test_scenarios`] |
//! | Write an attack | [`attack::Attack`] |
//! | Write a transform or a protocol | [`transform::Transform`], [`protocol::Protocol`] |
//! | Save, shard or replay a run | [`archive`] |
//! | Load or draw eyes, and compare templates | [`population`], [`template`] |
//!
//! The other modules are what attacks are built from. `docs/architecture.md` maps them.

pub mod archive;
pub mod attack;
mod attacker;
pub mod cli;
pub mod codes;

mod disk;
pub mod ising;
mod lanes;
mod mistake;
pub mod population;
mod printable;
pub mod protocol;
pub mod random;
pub mod range;
pub mod report;
mod ron_text;
pub mod scenario;
pub mod scheme;
// Public only for `benches/delivery.rs`.
#[doc(hidden)]
pub mod sim;
mod simd;
// Public only for the tests that hold it against closed forms.
#[doc(hidden)]
pub mod stats;
mod step;
mod stopwatch;
pub mod template;
mod testing;
pub mod transform;
mod world;

pub use testing::{test_scenarios, test_scenarios_with};
