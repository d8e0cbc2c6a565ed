//! From counts of bits to a distance.

use serde::{Deserialize, Serialize};

/// The outcome of comparing bits at one shift.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Count {
    /// Jointly valid bits that differ.
    pub differing: u32,
    /// Bits that are valid in both templates.
    pub valid: u32,
}

/// A distance between templates. Lower is more alike, and unrelated eyes give about 0.5.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Metric {
    /// The share of jointly valid bits that differ.
    Hamming,
    /// As if half of the bits that are not jointly valid differed.
    ModifiedHamming,
}

impl Metric {
    /// The distance for a template of `bits` bits, or `None` if no bit was compared.
    ///
    /// Both Hamming distances are one correctly rounded division of integers, so a score equals
    /// a typed threshold exactly when the two fractions are equal.
    #[inline]
    pub fn score(self, count: Count, bits: usize) -> Option<f64> {
        let (differing, valid, bits) = (f64::from(count.differing), f64::from(count.valid), bits as f64);
        (count.valid > 0).then(|| match self {
            Self::Hamming => differing / valid,
            Self::ModifiedHamming => (2.0 * differing + bits - valid) / (2.0 * bits),
        })
    }
}
