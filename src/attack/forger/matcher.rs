//! All that matters of a scheme and its rule to the choice of a probe.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::attack::Public;
use crate::scheme::{Rule, Setting};
use crate::template::{Count, Metric, Probes, Reference, Template};
use crate::transform::Cohort;

/// Stands in where a scheme's score is no distance between captures: a typical operating point.
const NOMINAL: Rule = Rule {
    metric: Metric::ModifiedHamming,
    threshold: 0.43,
};

/// The rule and the defences that a forgery must pass.
pub struct Matcher {
    pub rule: Rule,
    pub min_valid: u32,
    pub cohort: Option<Arc<Cohort>>,
    /// The shifts that are tried each way.
    pub reach: usize,
}

impl Matcher {
    pub fn of(Public { scheme, rule }: &Public) -> Self {
        let Setting {
            geometry,
            max_shift,
            defences,
            ..
        } = *scheme.setting();
        let is_distance = scheme.binding().is_none() && scheme.compared() == geometry;
        let (rule, min_valid) = match is_distance && scheme.metric(rule.metric) == rule.metric {
            true => (*rule, defences.min_valid_bits),
            false => (NOMINAL, 0),
        };
        Self {
            rule,
            min_valid,
            cohort: scheme.cohort(),
            reach: max_shift.min((geometry.columns() - 1) / 2),
        }
    }

    /// Whether masking bits can help. The modified distance counts a masked bit as a fair coin, without its luck.
    pub fn rewards_masks(&self) -> bool {
        self.rule.metric != Metric::ModifiedHamming || self.cohort.is_some()
    }

    /// Whether `probe` shows enough bits to pass a reference that agrees with all of them.
    pub fn can_pass(&self, probe: &Template) -> bool {
        let valid = probe.mask().count_ones() as u32;
        let perfect = Count {
            differing: 0,
            valid,
        };
        let score = self.rule.metric.score(perfect, probe.geometry().bits());
        let passes = |score| self.cohort.is_some() || self.rule.accepts(score);
        valid >= self.min_valid && score.is_some_and(passes)
    }

    /// The score of `probe` against each reference. Shifts run both ways, so the two can change
    /// places: the references are sliced once, and a count visits only the probe's valid bits.
    pub fn scores(&self, probe: &Template, references: &Probes) -> Vec<f64> {
        let counts = Reference::new(probe.clone()).count(references);
        let mut scores = counts.best(self.rule.metric, probe.geometry().bits(), self.min_valid);
        if let Some(cohort) = &self.cohort {
            let standing = cohort.standing(probe, self.reach);
            for score in &mut scores {
                *score = cohort.normalise(*score, standing);
            }
        }
        scores
    }
}

/// The cohort follows from the public eyes, under which lessons are filed anyway.
impl Hash for Matcher {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.rule, self.min_valid, self.cohort.is_some(), self.reach).hash(state);
    }
}
