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
    /// open-iris's normalised distance, with its defaults: `0.45 - (0.45 - h)(0.5 + 0.00005 n)` for a
    /// Hamming distance `h` over `n` bits. As there, the constants don't follow the template's size.
    /// It is what open-iris gives with `normalise=True` and `separate_half_matching=False`.
    OpenIris,
    /// Daugman's normalisation: `0.5 - (0.5 - h) sqrt(n / 911)`, where 911 is the typical `n` for
    /// codes of 2,048 bits. For other sizes it is the same share of the template, as more bits sample
    /// the same iris more finely.
    Daugman,
}

const OPEN_IRIS_MEAN: f64 = 0.45;
const OPEN_IRIS_GRADIENT: f64 = 0.00005;
const DAUGMAN_VALID_SHARE: f64 = 911.0 / 2048.0;

impl Count {
    /// Of the counts with so many valid bits, the one with the most differing bits that still passes.
    pub fn last_to_pass(valid: u32, passes: impl Fn(Self) -> bool) -> Option<Self> {
        let (mut passing, mut failing) = (0, valid + 1);
        while passing < failing {
            let differing = passing.midpoint(failing);
            if passes(Self { differing, valid }) {
                passing = differing + 1
            } else {
                failing = differing
            }
        }
        Some(Self {
            differing: failing.checked_sub(1)?,
            valid,
        })
    }
}

impl Metric {
    /// The distance for a template of `bits` bits, or `None` if no bit was compared.
    ///
    /// Both Hamming distances are one correctly rounded division of integers, so a score equals
    /// a typed threshold exactly when the two fractions are equal. The normalised distances are
    /// held between 0 and 1.
    #[inline]
    pub fn score(self, count: Count, bits: usize) -> Option<f64> {
        let (differing, valid, bits) = (
            f64::from(count.differing),
            f64::from(count.valid),
            bits as f64,
        );
        (count.valid > 0).then(|| match self {
            Self::Hamming => differing / valid,
            Self::ModifiedHamming => (2.0 * differing + bits - valid) / (2.0 * bits),
            Self::OpenIris => normalised(
                differing / valid,
                OPEN_IRIS_MEAN,
                OPEN_IRIS_GRADIENT * valid + 0.5,
            ),
            Self::Daugman => normalised(
                differing / valid,
                0.5,
                (valid / (DAUGMAN_VALID_SHARE * bits)).sqrt(),
            ),
        })
    }
}

/// Scales a distance about that of unrelated eyes: the fewer bits were compared, the less it says.
#[inline]
fn normalised(hamming: f64, unrelated: f64, weight: f64) -> f64 {
    (unrelated - (unrelated - hamming) * weight).clamp(0.0, 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn score(metric: Metric, differing: u32, valid: u32, bits: usize) -> f64 {
        metric.score(Count { differing, valid }, bits).unwrap()
    }

    #[test]
    fn open_iris_gives_the_values_of_its_normalized_hd() {
        for (differing, valid, expected) in [
            (2578, 11752, 0.19916345813478553),
            (5794, 11799, 0.49475178214255444),
            (0, 16384, 0.0),
            (300, 1000, 0.3675),
            (7, 7, 0.7251925),
        ] {
            assert_eq!(score(Metric::OpenIris, differing, valid, 16384), expected);
        }
    }

    #[test]
    fn daugman_keeps_a_typical_comparison_and_discounts_a_small_one() {
        assert!((score(Metric::Daugman, 300, 911, 2048) - 300.0 / 911.0).abs() < 1e-15);
        // A quarter of the typical bits, at eight times the size: half as far from 0.5.
        assert_eq!(score(Metric::Daugman, 0, 1822, 16384), 0.25);
        assert_eq!(score(Metric::Daugman, 100, 200, 2048), 0.5);
        assert_eq!(
            [0, 2048].map(|differing| score(Metric::Daugman, differing, 2048, 2048)),
            [0.0, 1.0]
        );
        assert_eq!(Metric::Daugman.score(Count::default(), 2048), None);
    }
}
