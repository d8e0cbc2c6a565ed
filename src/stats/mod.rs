//! Rates, their intervals, and distributions of scores.

mod histogram;
mod interval;
mod linkability;
mod mean;

pub use histogram::{Bins, FineHistogram, Histogram, equal_error_rate};
pub use interval::{ByEye, Hits, Interval};
pub use linkability::Linkage;
pub(crate) use mean::Mean;
