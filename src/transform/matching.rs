//! From probes to scores.

use std::sync::Arc;

use super::{
    Batch, Cohort, Damage, Distance, Distort, Lock, Occasion, Pipeline, Rule, Scores, Secret,
    Standing,
};
use crate::template::{Bits, Count, Counts, Reference, Template, shifts};

/// A batch of probes compared with one record.
#[derive(Debug)]
pub enum Comparison {
    /// Bits were counted.
    Counted(Counts),
    /// Each probe's lowest distance, where a distortion has one of its own.
    Measured(Vec<f64>),
    /// Whether each probe gave the key; or all `false`, if a seal was broken.
    Passed(Vec<bool>),
    /// The helper data can't be used, so nothing passes.
    Damaged {
        /// Why not.
        cause: Damage,
        /// How many probes there were.
        probes: usize,
    },
}

impl Pipeline {
    /// The probes in the form in which they are compared.
    pub fn prepare(&self, probes: &Arc<Batch>, token: Option<Secret>) -> Arc<Batch> {
        match self.distortion().zip(token) {
            Some((distort, token)) => Batch::rewritten(distort.probes(probes, token)),
            None => probes.clone(),
        }
    }

    /// What a terminal sends that skips the distortion: the probes' first bits as they stand, in
    /// the shape of a rewritten template.
    pub(crate) fn unprepared(&self, probes: &Arc<Batch>) -> Arc<Batch> {
        let Some(geometry) = self.distortion().map(Distort::geometry) else {
            return probes.clone();
        };
        let fitted =
            |bits: &Bits| Bits::from_fn(geometry.bits(), |at| at < bits.len() && bits.get(at));
        let alignments = |probe| {
            let captured = probes.template(probe);
            let view = Template::new(geometry, fitted(captured.code()), fitted(captured.mask()));
            shifts(probes.rolling())
                .map(|shift| view.rolled(shift))
                .collect()
        };
        Batch::rewritten((0..probes.len()).map(alignments).collect())
    }

    /// The cohort against which scores are normalised, if that defence is on.
    pub(crate) fn cohort(&self) -> Option<Arc<Cohort>> {
        self.setting
            .defences
            .cohort
            .then(|| Cohort::of(&self.setting.public))
    }

    /// What a cohort makes of each probe. The terminal works it out, as only it is sure to see whole probes.
    pub fn standings(&self, probes: &Batch) -> Option<Arc<[Standing]>> {
        self.cohort().map(|cohort| probes.standings(&cohort))
    }

    /// Whether a score follows from counts of bits, once the seals are off.
    pub(crate) fn counts_bits(&self) -> bool {
        self.binding().is_none() && self.distortion().and_then(Distort::distance).is_none()
    }

    /// Compares prepared probes with a whole stored template. Also returns the reference, as far as
    /// it lay open on the way.
    pub fn compare(
        &self,
        stored: &Template,
        probes: &Batch,
        occasion: Occasion,
    ) -> (Comparison, Option<Template>) {
        match self.open_seals(stored, occasion) {
            None => (Comparison::Passed(vec![false; probes.len()]), None),
            Some(opened) => self.compare_unsealed(opened, probes),
        }
    }

    /// The same, with the seals off.
    pub(crate) fn compare_unsealed(
        &self,
        opened: Template,
        probes: &Batch,
    ) -> (Comparison, Option<Template>) {
        let Some(bind) = self.binding() else {
            let comparison = match self.distortion().and_then(Distort::distance) {
                Some(distance) => Comparison::Measured(self.measure(distance, &opened, probes)),
                None => {
                    Comparison::Counted(Reference::new(opened.clone()).count(probes.laid_out()))
                }
            };
            return (comparison, Some(opened));
        };
        let locks = match bind.read(&opened) {
            Ok(locks) => locks,
            Err(cause) => {
                return (
                    Comparison::Damaged {
                        cause,
                        probes: probes.len(),
                    },
                    None,
                );
            }
        };
        let min_valid = self.setting.defences.min_valid_bits;
        let unlock = |probe| {
            let mut alignments = probes.alignments(probe).into_iter();
            alignments.find_map(|view| {
                Lock::open_all(&locks, &view)
                    .filter(|_| view.mask().count_ones() >= min_valid as usize)
            })
        };
        let unlocked: Vec<_> = (0..probes.len()).map(unlock).collect();
        (
            Comparison::Passed(unlocked.iter().map(Option::is_some).collect()),
            unlocked.into_iter().flatten().next(),
        )
    }

    fn measure(&self, distance: &dyn Distance, reference: &Template, probes: &Batch) -> Vec<f64> {
        let has_enough = |view: &&Template| {
            view.count(reference).valid >= self.setting.defences.min_valid_bits.max(1)
        };
        let lowest = |probe| {
            let views = probes.views(probe).iter().filter(has_enough);
            views
                .map(|view| distance.between(view, reference))
                .fold(f64::INFINITY, f64::min)
        };
        (0..probes.len()).map(lowest).collect()
    }

    /// What a matcher that had the whole stored template would score.
    pub fn score_whole(
        &self,
        stored: &Template,
        probes: &Arc<Batch>,
        occasion: Occasion,
        rule: Rule,
    ) -> Vec<f64> {
        let (comparison, _) = self.compare(stored, &self.prepare(probes, occasion.token), occasion);
        self.score(&comparison, self.standings(probes).as_deref(), &[rule])
            .under(rule.metric)
            .to_vec()
    }

    /// Scores a comparison for every rule. A score is from 0 to 1, or infinite. A key that was
    /// released scores 0.
    pub fn score(
        &self,
        comparison: &Comparison,
        standings: Option<&[Standing]>,
        rules: &[Rule],
    ) -> Scores {
        let (bits, min_valid) = (self.compared().bits(), self.setting.defences.min_valid_bits);
        Scores::new(rules, |metric| match comparison {
            Comparison::Counted(counts) => {
                let mut scores = counts.best(self.metric(metric), bits, min_valid);
                for score in &mut scores {
                    *score = bounded(*score);
                }
                if let Some((cohort, standings)) = self.cohort().zip(standings) {
                    for (score, &standing) in scores.iter_mut().zip(standings) {
                        *score = cohort.normalise(*score, standing);
                    }
                }
                scores
            }
            Comparison::Measured(distances) => distances.iter().copied().map(bounded).collect(),
            Comparison::Damaged { probes, .. } => vec![f64::INFINITY; *probes],
            Comparison::Passed(passed) => passed
                .iter()
                .map(|&passed| if passed { 0.0 } else { f64::INFINITY })
                .collect(),
        })
    }

    /// Tells whether a count at one shift passes a rule, for a probe of this standing. Whether it
    /// has enough valid bits is left to the caller.
    pub fn passes_but_for_minimum(
        &self,
        rule: Rule,
        standing: Option<Standing>,
    ) -> impl Fn(Count) -> bool + use<> {
        let (metric, bits, cohort) = (
            self.metric(rule.metric),
            self.compared().bits(),
            self.cohort().zip(standing),
        );
        move |count| {
            let score = metric.score(count, bits).map_or(f64::INFINITY, bounded);
            rule.accepts(cohort.as_ref().map_or(score, |(cohort, standing)| {
                cohort.normalise(score, *standing)
            }))
        }
    }
}

/// Impossible counts, from lies or tampered shares, can give any score. A tally that doesn't check
/// them accepts one below 0 and refuses one above 1, and so does this.
fn bounded(score: f64) -> f64 {
    if score > 1.0 {
        f64::INFINITY
    } else {
        score.max(0.0)
    }
}
