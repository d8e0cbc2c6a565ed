//! From scores to decisions.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::template::Metric;

/// Accepts a score at or below the threshold.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Rule {
    pub metric: Metric,
    pub threshold: f64,
}

/// The scores of one batch of probes against one record, under each metric that a rule uses.
/// An infinite score is no match at any threshold.
#[derive(Clone, Debug, PartialEq)]
pub struct Scores(Arc<Vec<(Metric, Vec<f64>)>>);

impl Rule {
    /// Whether `score` passes.
    #[inline]
    pub fn accepts(self, score: f64) -> bool {
        score <= self.threshold
    }
}

impl Scores {
    pub(super) fn new(rules: &[Rule], mut scores: impl FnMut(Metric) -> Vec<f64>) -> Self {
        let mut by_metric: Vec<(Metric, Vec<f64>)> = Vec::new();
        for rule in rules {
            if by_metric.iter().all(|(metric, _)| *metric != rule.metric) {
                by_metric.push((rule.metric, scores(rule.metric)));
            }
        }
        Self(by_metric.into())
    }

    /// Each probe's score under a metric of the rules.
    pub fn under(&self, metric: Metric) -> &[f64] {
        self.0
            .iter()
            .find(|(scored, _)| *scored == metric)
            .map_or(&[], |(_, scores)| scores)
    }

    /// The number of probes.
    pub fn probes(&self) -> usize {
        self.0.first().map_or(0, |(_, scores)| scores.len())
    }

    /// Makes one probe fail at every threshold.
    pub fn refuse(&mut self, probe: usize) {
        Arc::make_mut(&mut self.0)
            .iter_mut()
            .for_each(|(_, scores)| scores[probe] = f64::INFINITY);
    }
}

impl Hash for Rule {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.metric, self.threshold.to_bits()).hash(state);
    }
}

impl Hash for Scores {
    fn hash<H: Hasher>(&self, state: &mut H) {
        for (_, scores) in self.0.iter() {
            scores
                .iter()
                .map(|score| score.to_bits())
                .collect::<Vec<_>>()
                .hash(state);
        }
    }
}
