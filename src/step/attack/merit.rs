//! How well a candidate of `Strongest` did on some stand-ins.

use super::AttackCounts;

/// So few hits may be luck, and count as none.
const LUCKY_HITS: u64 = 2;
/// How many standard errors a candidate must trail by to drop out after the heat.
const CLEARLY_BEHIND: f64 = 3.0;

/// So many standard deviations below the threshold, the scores of all stand-ins are likely to pass.
const BEYOND_DOUBT: f64 = 2.7;

/// Ordered by the share of records broken, and among equals by how near the scores came.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct Merit {
    pub broken: f64,
    /// The threshold less the mean score, in standard deviations.
    nearness: f64,
}

impl Merit {
    pub fn of(counts: &AttackCounts, rule: usize, threshold: f64) -> Self {
        let broken = counts.records.broken(rule).map_or(0.0, |found| {
            let known = found.records - found.unknown;
            let is_sure = found.broken > LUCKY_HITS || found.broken == known;
            if is_sure {
                found.broken as f64 / known.max(1) as f64
            } else {
                0.0
            }
        });
        let scores = counts
            .trials
            .by_rule
            .get(rule)
            .and_then(|counts| Some((&counts.histogram, counts.score.get()?)));
        let nearness = scores.map_or(f64::NEG_INFINITY, |(histogram, mean)| {
            let squares: f64 = histogram
                .occupied()
                .map(|(score, count)| (score - mean) * (score - mean) * count as f64)
                .sum();
            (threshold - mean) / (squares / histogram.total() as f64).sqrt().max(1e-4)
        });
        Self { broken, nearness }
    }

    /// Whether the scores lie so near the threshold that some further records would hold.
    pub fn is_marginal(self) -> bool {
        (0.0..BEYOND_DOUBT).contains(&self.nearness)
    }

    pub fn is_clearly_behind(self, best: f64, records: usize) -> bool {
        let pooled = (self.broken + best) / 2.0;
        best - self.broken
            > CLEARLY_BEHIND * (2.0 * pooled * (1.0 - pooled) / records as f64).sqrt()
    }
}
