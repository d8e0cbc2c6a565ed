//! Rates, their intervals, and distributions of scores.

mod histogram;
mod interval;
mod threshold;

pub use histogram::{Histogram, equal_error_rate};
pub use interval::{ByEye, Hits, Interval};
pub use threshold::threshold_for;
