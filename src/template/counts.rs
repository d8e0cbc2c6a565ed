//! Many comparisons at once: a batch of probes against one reference, at every shift.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::{Count, Metric, Template, shifts};

/// A batch of probes, prepared once and compared with many references.
#[derive(Debug)]
pub struct Probes {
    /// For each shift in turn, every probe.
    aligned: Vec<Template>,
    alignments: usize,
}

/// A template, or a piece of one, prepared once and compared with many probes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reference(Template);

/// For each probe of a batch and each alignment, how many bits were compared and how many differed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counts {
    counts: Vec<Count>,
    alignments: usize,
}

impl Probes {
    /// Probes that are tried at each of [`shifts`].
    pub fn rolled(probes: &[Arc<Template>], max_shift: usize) -> Self {
        let aligned = shifts(max_shift).flat_map(|by| probes.iter().map(move |probe| probe.rolled(by)));
        Self { aligned: aligned.collect(), alignments: 2 * max_shift + 1 }
    }

    /// Probes that bring their own alignments, the same number each, because a keyed rewrite
    /// came after the roll.
    pub fn prealigned(probes: &[Vec<Template>]) -> Self {
        let alignments = probes.first().map_or(1, Vec::len);
        let aligned = (0..alignments).flat_map(|at| probes.iter().map(move |probe| probe[at].clone()));
        Self { aligned: aligned.collect(), alignments }
    }

    /// The number of probes.
    pub fn len(&self) -> usize {
        self.aligned.len() / self.alignments
    }

    /// Whether the batch is empty.
    pub fn is_empty(&self) -> bool {
        self.aligned.is_empty()
    }
}

impl Reference {
    /// Prepares the valid bits of `template`.
    pub fn new(template: Template) -> Self {
        Self(template)
    }

    /// The template that was prepared.
    pub fn template(&self) -> &Template {
        &self.0
    }

    /// Compares every probe at every alignment.
    pub fn count(&self, probes: &Probes) -> Counts {
        let counts = probes.aligned.iter().map(|probe| probe.count(&self.0)).collect();
        Counts { counts, alignments: probes.alignments }
    }
}

impl Counts {
    /// Builds counts from `count(probe, alignment)`. Any `u32` values are kept.
    pub fn from_fn(probes: usize, alignments: usize, mut count: impl FnMut(usize, usize) -> Count) -> Self {
        let cells = (0..alignments).flat_map(|at| (0..probes).map(move |probe| (probe, at)));
        Self { counts: cells.map(|(probe, at)| count(probe, at)).collect(), alignments }
    }

    /// The number of probes.
    pub fn probes(&self) -> usize {
        self.counts.len() / self.alignments
    }

    /// The number of alignments of each probe.
    pub fn alignments(&self) -> usize {
        self.alignments
    }

    /// One probe at one alignment, numbered as in [`shifts`].
    pub fn get(&self, probe: usize, alignment: usize) -> Count {
        self.counts[alignment * self.probes() + probe]
    }

    /// Adds the counts of several pieces, wrapping round at 2^32.
    ///
    /// # Panics
    /// If there are none, or they differ in shape.
    pub fn sum(parts: &[&Self]) -> Self {
        let mut sum = parts[0].clone();
        for part in &parts[1..] {
            assert_eq!((part.alignments, part.counts.len()), (sum.alignments, sum.counts.len()));
            for (sum, part) in sum.counts.iter_mut().zip(&part.counts) {
                sum.differing = sum.differing.wrapping_add(part.differing);
                sum.valid = sum.valid.wrapping_add(part.valid);
            }
        }
        sum
    }

    /// Each probe's lowest score over its alignments, for a template of `bits` bits. Alignments
    /// with no valid bit, or fewer than `min_valid`, don't count; with none left the score is infinite.
    pub fn best(&self, metric: Metric, bits: usize, min_valid: u32) -> Vec<f64> {
        let best = |probe| {
            (0..self.alignments)
                .map(|at| self.get(probe, at))
                .filter(|count| count.valid >= min_valid)
                .filter_map(|count| metric.score(count, bits))
                .fold(f64::INFINITY, f64::min)
        };
        (0..self.probes()).map(best).collect()
    }
}

impl Hash for Counts {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.counts.hash(state);
    }
}
