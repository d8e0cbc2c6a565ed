//! Scores counted in narrow bins, so that memory doesn't grow with trials.

use serde::{Deserialize, Serialize};

/// Counts of scores from 0 to 1. Bin `b` holds those above `(b - 1) / BINS` and up to `b / BINS`,
/// so the count at a threshold that lies on an edge is exact, ties included.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "Sparse", try_from = "Sparse")]
pub struct Histogram {
    /// Empty until the first score. The last bin holds what no threshold accepts.
    bins: Vec<u64>,
}

/// The occupied bins and their counts.
#[derive(Serialize, Deserialize)]
struct Sparse(Vec<(usize, u64)>);

impl Histogram {
    /// Bins between 0 and 1.
    pub const BINS: usize = 4000;

    /// Counts one score. An infinite one stands for a comparison that had no valid bit.
    #[inline]
    pub fn add(&mut self, score: f64) {
        // The nudge is far above the product's rounding error and far below any gap between scores.
        let bin = (score * Self::BINS as f64 + (1.0 - 1e-9)) as u32;
        self.bins_mut()[(bin as usize).min(Self::BINS + 1)] += 1;
    }

    /// Adds another histogram's counts.
    pub fn merge(&mut self, other: &Self) {
        if !other.bins.is_empty() {
            self.bins_mut()
                .iter_mut()
                .zip(&other.bins)
                .for_each(|(sum, count)| *sum += count);
        }
    }

    /// All scores counted.
    pub fn total(&self) -> u64 {
        self.bins.iter().sum()
    }

    /// The upper edge and count of each occupied bin, rising. Scores above 1 are left out.
    pub fn occupied(&self) -> impl Iterator<Item = (f64, u64)> + '_ {
        let bins = self.bins.iter().take(Self::BINS + 1).enumerate();
        bins.filter(|&(_, &count)| count > 0)
            .map(|(bin, &count)| (bin as f64 / Self::BINS as f64, count))
    }

    /// How many scores a threshold accepts, with the threshold rounded down to an edge.
    pub fn at_most(&self, threshold: f64) -> u64 {
        self.occupied()
            .take_while(|&(edge, _)| edge <= threshold)
            .map(|(_, count)| count)
            .sum()
    }

    #[inline]
    fn bins_mut(&mut self) -> &mut [u64] {
        if self.bins.is_empty() {
            self.bins = vec![0; Self::BINS + 2];
        }
        &mut self.bins
    }
}

/// The rate at which false matches and false non-matches are equally common, interpolated
/// between the thresholds on either side. `None` if either histogram is empty.
pub fn equal_error_rate(genuine: &Histogram, impostor: &Histogram) -> Option<f64> {
    let (mated, others) = (genuine.total(), impostor.total());
    let (mut rejected, mut accepted) = (mated, 0);
    let (mut fnmr, mut fmr) = (1.0, 0.0);
    for (genuine, impostor) in genuine.bins.iter().zip(&impostor.bins) {
        (rejected, accepted) = (rejected - genuine, accepted + impostor);
        let (next_fnmr, next_fmr) = (
            rejected as f64 / mated as f64,
            accepted as f64 / others as f64,
        );
        if next_fmr >= next_fnmr {
            let along = (fnmr - fmr) / ((fnmr - fmr) + (next_fmr - next_fnmr));
            return Some(fmr + along * (next_fmr - fmr));
        }
        (fnmr, fmr) = (next_fnmr, next_fmr);
    }
    None
}

impl From<Histogram> for Sparse {
    fn from(histogram: Histogram) -> Self {
        Self(
            histogram
                .bins
                .into_iter()
                .enumerate()
                .filter(|&(_, count)| count > 0)
                .collect(),
        )
    }
}

impl TryFrom<Sparse> for Histogram {
    type Error = String;

    fn try_from(sparse: Sparse) -> Result<Self, String> {
        let mut histogram = Self::default();
        for (bin, count) in sparse.0 {
            *histogram
                .bins_mut()
                .get_mut(bin)
                .ok_or_else(|| format!("there is no score bin {bin}"))? = count;
        }
        Ok(histogram)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(scores: &[f64]) -> Histogram {
        let mut histogram = Histogram::default();
        scores.iter().for_each(|&score| histogram.add(score));
        histogram
    }

    #[test]
    fn equal_error_rate_of_ties_separation_and_overlap() {
        assert_eq!(
            equal_error_rate(&of(&[0.3, 0.3]), &of(&[0.3, 0.3])),
            Some(0.5)
        );
        assert_eq!(
            equal_error_rate(&of(&[0.1, 0.2]), &of(&[0.4, 0.5])),
            Some(0.0)
        );
        assert_eq!(
            equal_error_rate(&of(&[0.1, 0.2, 0.3, 0.6]), &of(&[0.35, 0.5, 0.7, 0.8])),
            Some(0.25)
        );
        assert_eq!(
            equal_error_rate(&of(&[0.1, f64::INFINITY]), &of(&[0.5, 0.5])),
            Some(0.5)
        );
        assert_eq!(equal_error_rate(&of(&[]), &of(&[0.5])), None);
    }

    #[test]
    fn a_score_on_an_edge_counts_at_that_edge() {
        for thousandths in 1..=1000 {
            let edge = f64::from(thousandths) / 1000.0;
            let histogram = of(&[edge, edge + 1e-7]);
            assert_eq!(
                (histogram.at_most(edge - 1e-4), histogram.at_most(edge)),
                (0, 1),
                "{edge}"
            );
        }
    }
}
