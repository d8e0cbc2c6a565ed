//! Where each probe of a request sits on a circuit's wires.

use std::sync::Arc;

use super::rounds::Opened;
use super::threshold::Threshold;
use crate::template::{Bits, Counts};

/// The probes of all claims, one after another, each have one bit of every block.
pub(super) struct Lanes {
    /// For each claim.
    probes: Vec<usize>,
    alignments: usize,
}

impl Lanes {
    pub fn of(parts: &[Counts]) -> Self {
        Self {
            probes: parts.iter().map(Counts::probes).collect(),
            alignments: parts.iter().map(Counts::alignments).max().unwrap_or(1),
        }
    }

    /// The words in one shift's block.
    pub fn block(&self) -> usize {
        self.len().div_ceil(64)
    }

    /// How many bits of some blocks belong to a probe.
    pub fn bits_in(&self, blocks: &[u64]) -> u64 {
        (blocks.len() / self.block() * self.len()) as u64
    }

    /// One silo's input wires, from its parts of each claim's sums and of each probe's bar.
    pub fn inputs(
        &self,
        threshold: &Threshold,
        silo: usize,
        parts: &[Counts],
        bars: &[u64],
    ) -> Vec<Vec<u64>> {
        let lanes: Vec<(&Counts, usize)> = parts
            .iter()
            .flat_map(|part| (0..part.probes()).map(move |probe| (part, probe)))
            .collect();
        let widths = threshold.input_bits();
        let mut wires = vec![
            Vec::with_capacity(self.alignments * self.block());
            widths.iter().sum::<u32>() as usize
        ];
        for alignment in 0..self.alignments {
            for (lanes, bars) in lanes.chunks(64).zip(bars.chunks(64)) {
                let inputs = |(&(part, probe), &bar): (&(&Counts, usize), _)| {
                    threshold.inputs(
                        silo,
                        part.get(probe, alignment.min(part.alignments() - 1)),
                        bar,
                    )
                };
                let numbers: Vec<[u64; 4]> = lanes.iter().zip(bars).map(inputs).collect();
                let bits = widths
                    .iter()
                    .enumerate()
                    .flat_map(|(input, &width)| (0..width).map(move |bit| (input, bit)));
                for (wire, (input, bit)) in wires.iter_mut().zip(bits) {
                    wire.push(
                        numbers
                            .iter()
                            .rev()
                            .fold(0, |word, lane| word << 1 | (lane[input] >> bit & 1)),
                    );
                }
            }
        }
        wires
    }

    /// What some opened blocks say of each claim. One block is the decision, and more are the shifts.
    pub fn opened(&self, blocks: &[u64]) -> Arc<[Opened]> {
        let blocks: Vec<Bits> = blocks
            .chunks(self.block())
            .map(|words| Bits::from_words(words.iter().copied(), self.len()))
            .collect();
        let mut lanes = 0..self.len();
        let claim = |&probes: &usize| {
            let matches: Vec<Bits> = lanes
                .by_ref()
                .take(probes)
                .map(|lane| blocks.iter().map(|block| block.get(lane)).collect())
                .collect();
            let accepted = matches
                .iter()
                .map(|shifts| shifts.count_ones() > 0)
                .collect();
            Opened {
                matches: if blocks.len() > 1 {
                    matches
                } else {
                    Vec::new()
                },
                accepted,
            }
        };
        self.probes.iter().map(claim).collect()
    }

    fn len(&self) -> usize {
        self.probes.iter().sum()
    }
}
