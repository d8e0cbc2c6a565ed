//! Layers that make a better reference, mostly by masking bits that can't be trusted.

mod consensus;
mod evolution;
mod fragile;
mod grit;

pub use fragile::{Fragile, Fragility};
pub use grit::{Grit, Stage};

/// As many as a synthetic eye can have.
const MAX_CAPTURES: usize = 1000;
