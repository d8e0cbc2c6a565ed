//! The counts of a batch: what a silo reports, and what the tally adds up and scores.

use std::hash::{Hash, Hasher};
use std::sync::OnceLock;

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use super::MAX_NARROW;
use super::planes::{self, LANES, Planes};
use super::strips::slot;
use crate::simd::level;
use crate::template::{Count, Metric};

/// For each probe of a batch and each alignment, how many bits were compared and how many differed.
#[derive(Clone, Debug)]
pub struct Counts {
    probes: usize,
    alignments: usize,
    /// The counts of a wide batch.
    planes: Option<Planes>,
    /// For each slot and probe, a packed count. A wide batch makes them only for `get`.
    cells: OnceLock<Vec<u64>>,
}

fn pack(count: Count) -> u64 {
    u64::from(count.differing) | u64::from(count.valid) << 32
}

#[inline(always)]
fn unpack(cell: u64) -> Count {
    Count {
        differing: cell as u32,
        valid: (cell >> 32) as u32,
    }
}

/// The cells in a slot, spare lanes included.
fn stride(probes: usize) -> usize {
    if probes <= MAX_NARROW {
        probes
    } else {
        probes.next_multiple_of(LANES)
    }
}

impl Counts {
    pub(super) fn narrow(probes: usize, alignments: usize, cells: Vec<u64>) -> Self {
        Self {
            probes,
            alignments,
            planes: None,
            cells: cells.into(),
        }
    }

    pub(super) fn wide(probes: usize, alignments: usize, planes: Planes) -> Self {
        Self {
            probes,
            alignments,
            planes: Some(planes),
            cells: OnceLock::new(),
        }
    }

    /// Builds counts from `count(probe, alignment)`. Any `u32` values are kept.
    ///
    /// # Panics
    /// If there are no alignments.
    pub fn from_fn(
        probes: usize,
        alignments: usize,
        mut count: impl FnMut(usize, usize) -> Count,
    ) -> Self {
        assert!(alignments > 0, "a probe has at least one alignment");
        let mut cells = vec![0; alignments * stride(probes)];
        for alignment in 0..alignments {
            let cells = &mut cells[slot(alignment, alignments) * stride(probes)..][..probes];
            cells
                .iter_mut()
                .enumerate()
                .for_each(|(probe, cell)| *cell = pack(count(probe, alignment)));
        }
        let planes =
            (probes > MAX_NARROW).then(|| dispatch!(level(), simd => planes::slice(simd, &cells)));
        Self {
            probes,
            alignments,
            planes,
            cells: cells.into(),
        }
    }

    /// The number of probes.
    pub fn probes(&self) -> usize {
        self.probes
    }

    /// The number of alignments of each probe.
    pub fn alignments(&self) -> usize {
        self.alignments
    }

    /// One probe at one alignment, numbered as in [`shifts`](crate::template::shifts).
    pub fn get(&self, probe: usize, alignment: usize) -> Count {
        assert!(probe < self.probes && alignment < self.alignments);
        unpack(self.cells()[slot(alignment, self.alignments) * stride(self.probes) + probe])
    }

    fn cells(&self) -> &[u64] {
        self.cells.get_or_init(|| {
            let planes = self
                .planes
                .as_ref()
                .expect("a narrow batch starts with its cells");
            let mut cells = Vec::with_capacity(self.alignments * stride(self.probes));
            dispatch!(level(), simd => planes::unslice(simd, planes, |block| cells.extend(block)));
            cells
        })
    }

    /// Whether every count could have come from `size` bits.
    pub fn could_come_from(&self, size: u32) -> bool {
        let mut cells = (0..self.probes)
            .flat_map(|probe| (0..self.alignments).map(move |at| self.get(probe, at)));
        cells.all(|Count { differing, valid }| differing <= valid && valid <= size)
    }

    /// Adds the counts of several pieces, wrapping round at 2^32.
    ///
    /// # Panics
    /// If there are none, or they differ in shape.
    pub fn sum(parts: &[&Self]) -> Self {
        let &Self {
            probes, alignments, ..
        } = parts[0];
        assert!(
            parts
                .iter()
                .all(|part| (part.probes, part.alignments) == (probes, alignments))
        );
        match parts
            .iter()
            .map(|part| part.planes.as_ref())
            .collect::<Option<Vec<_>>>()
        {
            Some(parts) => Self::wide(
                probes,
                alignments,
                dispatch!(level(), simd => planes::sum(simd, &parts)),
            ),
            None => Self::narrow(
                probes,
                alignments,
                dispatch!(level(), simd => sum_cells(simd, parts)),
            ),
        }
    }

    /// Each probe's lowest score over its alignments, for a template of `bits` bits. Alignments
    /// with no valid bit, or fewer than `min_valid`, don't count; with none left the score is infinite.
    pub fn best(&self, metric: Metric, bits: usize, min_valid: u32) -> Vec<f64> {
        // Naming the metric lets the compiler turn its score into vector code.
        dispatch!(level(), simd => match metric {
            Metric::Hamming => lowest(simd, self, min_valid, move |count| Metric::Hamming.score(count, bits)),
            Metric::ModifiedHamming => {
                lowest(simd, self, min_valid, move |count| Metric::ModifiedHamming.score(count, bits))
            }
            _ => lowest(simd, self, min_valid, move |count| metric.score(count, bits)),
        })
    }
}

#[simd]
fn sum_cells<S: Simd>(_: S, parts: &[&Counts]) -> Vec<u64> {
    let mut sum = parts[0].cells().to_vec();
    for part in &parts[1..] {
        for (sum, &cell) in sum.iter_mut().zip(part.cells()) {
            let (a, b) = (unpack(*sum), unpack(cell));
            *sum = pack(Count {
                differing: a.differing.wrapping_add(b.differing),
                valid: a.valid.wrapping_add(b.valid),
            });
        }
    }
    sum
}

#[inline(always)]
fn lowest<S: Simd>(
    simd: S,
    counts: &Counts,
    min_valid: u32,
    score: impl Fn(Count) -> Option<f64> + Copy,
) -> Vec<f64> {
    let score = move |count: Count| {
        score(count)
            .filter(|_| count.valid >= min_valid)
            .unwrap_or(f64::INFINITY)
    };
    let mut lowest = vec![f64::INFINITY; stride(counts.probes)];
    if let Some(planes) = &counts.planes {
        let mut first = 0;
        planes::unslice(simd, planes, |block| {
            lower(simd, &mut lowest[first..], block, score);
            first = (first + LANES) % lowest.len();
        });
    } else {
        let slots = counts.cells().chunks_exact(counts.probes.max(1));
        slots.for_each(|slot| lower(simd, &mut lowest, slot, score));
    }
    lowest.truncate(counts.probes);
    lowest
}

#[simd]
fn lower<S: Simd>(_: S, lowest: &mut [f64], cells: &[u64], score: impl Fn(Count) -> f64) {
    for (lowest, &cell) in lowest.iter_mut().zip(cells) {
        *lowest = lowest.min(score(unpack(cell)));
    }
}

impl PartialEq for Counts {
    fn eq(&self, other: &Self) -> bool {
        (self.probes, self.alignments, &self.planes)
            == (other.probes, other.alignments, &other.planes)
            && (self.planes.is_some() || self.cells() == other.cells())
    }
}

impl Eq for Counts {}

impl Hash for Counts {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.probes, self.alignments).hash(state);
        match &self.planes {
            Some(planes) => planes.hash(state),
            None => self.cells().hash(state),
        }
    }
}
