//! Packing probes into batches, for speed alone.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::{Pairing, Probe, World};
use crate::population::Population;
use crate::scheme::Batch;
use crate::stopwatch;
use crate::template::Capture;

/// Batches are kept up to this size in all; later ones are made again for each slice.
const KEPT_BYTES: usize = 1 << 29;

/// How a scheme wants its probes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Packing {
    /// The most probes in a batch.
    pub width: usize,
    responses: bool,
    max_shift: usize,
}

/// The probes of a pairing, in batches that every slice shares.
pub struct ProbePool {
    pub pairing: Pairing,
    population: Population,
    packing: Packing,
    batches: Vec<Range<usize>>,
    kept: Vec<OnceLock<Arc<Batch>>>,
    /// About what the kept batches take once all are made.
    pub(super) bytes: usize,
}

impl World<'_> {
    /// For a step that starts now.
    pub fn packing(&self) -> Packing {
        let scheme = self.scheme();
        Packing {
            width: if self.dispatcher().is_disturbed() {
                1
            } else {
                scheme.batch_limit()
            },
            responses: scheme.reads_responses(),
            max_shift: scheme.setting().max_shift,
        }
    }
}

impl Packing {
    pub fn pack(self, captures: impl IntoIterator<Item = Capture>) -> Arc<Batch> {
        let lighten = |capture: Capture| {
            if self.responses {
                capture
            } else {
                capture.template.into()
            }
        };
        Batch::captured(captures.into_iter().map(lighten), self.max_shift)
    }
}

impl ProbePool {
    pub(super) fn new(population: Population, pairing: Pairing, packing: Packing) -> Self {
        let parts = |all: Range<usize>, size: usize| {
            all.clone()
                .step_by(size)
                .map(move |start| start..all.end.min(start + size))
        };
        let blocks = parts(0..pairing.probes.len(), pairing.block);
        let batches: Vec<_> = blocks
            .flat_map(|block| parts(block, packing.width))
            .collect();
        let probe_bytes =
            256 + population.geometry().bits() * if packing.responses { 5 } else { 1 };
        let kept = batches.partition_point(|batch| batch.end * probe_bytes <= KEPT_BYTES);
        Self {
            bytes: (pairing.probes.len() * probe_bytes).min(KEPT_BYTES),
            pairing,
            population,
            packing,
            batches,
            kept: (0..kept).map(|_| OnceLock::new()).collect(),
        }
    }

    pub fn batches(&self) -> usize {
        self.batches.len()
    }

    /// The batch that starts at a record's first probe.
    pub fn batch_from(&self, probe: usize) -> usize {
        self.batches.partition_point(|batch| batch.start < probe)
    }

    /// The number of a batch's first probe in the pairing, and its probes.
    pub fn members(&self, batch: usize) -> (usize, &[Probe]) {
        let range = self.batches[batch].clone();
        (range.start, &self.pairing.probes[range])
    }

    pub fn batch(&self, batch: usize) -> Arc<Batch> {
        let capture = |probe: &Probe| {
            self.population
                .capture(probe.eye.0 as usize, probe.capture as usize)
        };
        let make = || self.packing.pack(self.members(batch).1.iter().map(capture));
        self.kept.get(batch).map_or_else(make, |kept| {
            kept.get_or_init(|| stopwatch::shared(make).shared())
                .clone()
        })
    }
}
