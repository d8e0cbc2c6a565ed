//! Scores counted in narrow bins, so that memory doesn't grow with trials.

use serde::{Deserialize, Serialize};

/// Counts of scores from 0 to 1. Bin `b` holds those above `(b - 1) / N` and up to `b / N`,
/// so the count at a threshold that lies on an edge is exact, ties included.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "Sparse", try_from = "Sparse")]
pub struct Bins<const N: usize> {
    /// Only the pages from the lowest score to the highest are kept, from this bin on.
    first: usize,
    counts: Vec<u64>,
    /// What no threshold accepts.
    unscored: u64,
}

/// What a row keeps of its scores.
pub type Histogram = Bins<4000>;

/// Fine enough to set a threshold of six decimals.
pub type FineHistogram = Bins<1_000_000>;

/// The occupied bins and their counts. Bin `N + 1` is what no threshold accepts.
#[derive(Serialize, Deserialize)]
struct Sparse(Vec<(usize, u64)>);

impl<const N: usize> Bins<N> {
    /// Bins between 0 and 1.
    pub const BINS: usize = N;
    const PAGE: usize = N / 125;

    /// Counts one score. An infinite one stands for a comparison that had no valid bit.
    #[inline]
    pub fn add(&mut self, score: f64) {
        // The nudge is above the product's rounding error and far below any gap between scores.
        self.add_to((score * N as f64 + (1.0 - 1e-9)) as u32 as usize, 1);
    }

    /// Adds another histogram's counts.
    pub fn merge(&mut self, other: &Self) {
        other
            .bins()
            .for_each(|(bin, count)| self.add_to(bin, count));
        self.unscored += other.unscored;
    }

    /// All scores counted.
    pub fn total(&self) -> u64 {
        self.counts.iter().sum::<u64>() + self.unscored
    }

    /// The upper edge and count of each occupied bin, rising. Scores above 1 are left out.
    pub fn occupied(&self) -> impl Iterator<Item = (f64, u64)> + '_ {
        self.bins()
            .map(|(bin, count)| (bin as f64 / N as f64, count))
    }

    /// How many scores a threshold accepts, with the threshold rounded down to an edge.
    pub fn at_most(&self, threshold: f64) -> u64 {
        self.occupied()
            .take_while(|&(edge, _)| edge <= threshold)
            .map(|(_, count)| count)
            .sum()
    }

    /// The largest edge that accepts at most the share `rate` of the scores, or 0 if too many are 0.
    pub fn threshold_for(&self, rate: f64) -> f64 {
        let (total, mut accepted) = (self.total() as f64, 0);
        let first_too_many = self.bins().find(|&(_, count)| {
            accepted += count;
            accepted as f64 / total > rate
        });
        first_too_many.map_or(1.0, |(bin, _)| bin.saturating_sub(1) as f64 / N as f64)
    }

    fn bins(&self) -> impl Iterator<Item = (usize, u64)> + '_ {
        let all = (self.first..).zip(self.counts.iter().copied());
        all.filter(|&(_, count)| count > 0)
    }

    fn count(&self, bin: usize) -> u64 {
        let kept = self.counts.get(bin.wrapping_sub(self.first)).copied();
        if bin > N {
            self.unscored
        } else {
            kept.unwrap_or(0)
        }
    }

    #[inline]
    fn add_to(&mut self, bin: usize, count: u64) {
        match self.counts.get_mut(bin.wrapping_sub(self.first)) {
            Some(sum) => *sum += count,
            None if bin > N => self.unscored += count,
            None => *self.widened_to(bin) += count,
        }
    }

    #[cold]
    fn widened_to(&mut self, bin: usize) -> &mut u64 {
        let page = bin - bin % Self::PAGE;
        let old = if self.counts.is_empty() {
            page
        } else {
            self.first
        };
        let (first, end) = (
            old.min(page),
            (old + self.counts.len()).max(page + Self::PAGE),
        );
        let mut counts = vec![0; end.min(N + 1) - first];
        counts[old - first..][..self.counts.len()].copy_from_slice(&self.counts);
        (self.first, self.counts) = (first, counts);
        &mut self.counts[bin - first]
    }
}

/// The rate at which false matches and false non-matches are equally common, interpolated
/// between the thresholds on either side. `None` if either histogram is empty.
pub fn equal_error_rate(genuine: &Histogram, impostor: &Histogram) -> Option<f64> {
    let (mated, others) = (genuine.total(), impostor.total());
    let (mut rejected, mut accepted) = (mated, 0);
    let (mut fnmr, mut fmr) = (1.0, 0.0);
    for bin in (0..=Histogram::BINS + 1).filter(|_| mated > 0 && others > 0) {
        (rejected, accepted) = (
            rejected - genuine.count(bin),
            accepted + impostor.count(bin),
        );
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

impl<const N: usize> From<Bins<N>> for Sparse {
    fn from(histogram: Bins<N>) -> Self {
        let unscored = (histogram.unscored > 0).then_some((N + 1, histogram.unscored));
        Self(histogram.bins().chain(unscored).collect())
    }
}

impl<const N: usize> TryFrom<Sparse> for Bins<N> {
    type Error = String;

    fn try_from(Sparse(bins): Sparse) -> Result<Self, String> {
        let mut histogram = Self::default();
        if !bins.is_sorted_by(|a, b| a.0 < b.0) || bins.last().is_some_and(|&(bin, _)| bin > N + 1)
        {
            return Err("these are not the bins of a histogram".into());
        }
        bins.into_iter()
            .for_each(|(bin, count)| histogram.add_to(bin, count));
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
    fn the_threshold_stops_just_short_of_the_first_score_too_many() {
        let mut scores = FineHistogram::default();
        for score in [
            0.46,
            0.1,
            0.45,
            0.45,
            0.47,
            0.48,
            0.49,
            0.5,
            0.5,
            f64::INFINITY,
        ] {
            scores.add(score);
        }
        let at = |rate| {
            (
                scores.threshold_for(rate),
                scores.at_most(scores.threshold_for(rate)),
            )
        };
        assert_eq!(at(0.0), (0.099999, 0));
        assert_eq!(at(0.001), (0.099999, 0));
        assert_eq!(at(0.1), (0.449999, 1));
        assert_eq!(
            at(0.2),
            (0.449999, 1),
            "tied scores pass together or not at all"
        );
        assert_eq!(at(0.3), (0.459999, 3));
        assert_eq!(at(0.9), (1.0, 9));
        assert_eq!(at(1.0), (1.0, 9));
    }

    #[test]
    fn every_ratio_of_counts_falls_in_the_first_fine_bin_that_accepts_it() {
        for (differing, valid) in
            (1..60).flat_map(|valid| (0..=valid).map(move |d| (d, 40 * valid)))
        {
            let (score, mut scores) = (
                f64::from(39 * differing) / f64::from(valid),
                FineHistogram::default(),
            );
            scores.add(score);
            let step = (u64::try_from(39 * differing).unwrap() * 1_000_000).div_ceil(valid as u64);
            assert_eq!(scores.bins().next(), Some((step as usize, 1)), "{score}");
        }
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
