//! From counts to the stored bits. Each count is one linear equation in the bits that it covers.

use super::ternary::Equations;
use crate::scheme::Coverage;
use crate::template::{Bits, Count, Geometry, Template};

/// The most unknowns that are solved together, unless one line has more. The work grows with their cube.
const MOST_UNKNOWNS: usize = 512;

/// Solves for a few lines at a time, while the probes mask the others.
pub(super) struct LinearSolver {
    /// The bits that are solved and valid.
    pub known: Template,
    /// Those that are solved, valid or not.
    pub solved: Bits,
    /// All that some count covers.
    pub watched: Bits,
    /// Sets of bits that no count spans two of.
    regions: Vec<Bits>,
    /// The region of each source of counts.
    region_of: Vec<usize>,
    /// The bits that are being solved for, and each region's equations in them.
    stage: Bits,
    equations: Vec<Equations>,
    /// Whether a probe's bits stay in their lines at every alignment.
    keeps_lines: bool,
}

impl LinearSolver {
    pub fn new<'a>(
        geometry: Geometry,
        sources: impl Iterator<Item = &'a Coverage> + Clone,
        keeps_lines: bool,
    ) -> Self {
        let (mut regions, none) = (Vec::new(), Bits::zeros(geometry.bits()));
        let mut watched = none.clone();
        for Coverage { reach, .. } in sources.clone() {
            let joined = regions.extract_if(.., |region| overlap(region, reach));
            let region = joined.fold(reach.clone(), |all, region| &all | &region);
            regions.push(region);
            watched = &watched | reach;
        }
        let region_of = sources
            .map(|source| {
                regions
                    .iter()
                    .position(|region| overlap(region, &source.reach))
                    .unwrap_or(0)
            })
            .collect();
        let (known, solved, stage) = (Template::blank(geometry), none.clone(), none);
        let equations = Vec::new();
        let mut solver = Self {
            known,
            solved,
            watched,
            regions,
            region_of,
            stage,
            equations,
            keeps_lines,
        };
        solver.next_stage();
        solver
    }

    pub fn is_done(&self) -> bool {
        self.solved == self.watched
    }

    /// The bits that a probe may show, if its counts are to be of use.
    pub fn stage(&self) -> &Bits {
        &self.stage
    }

    /// Takes one count of one source, and the probe's bits that it was counted on.
    pub fn add(&mut self, source: usize, probe: &Template, count: Count) {
        let equations = &mut self.equations[self.region_of[source]];
        if !equations.is_determined() && !overlap(probe.mask(), &!&self.stage) {
            equations.add(probe, agreement(count));
        }
    }

    /// Moves on to further lines, if these are determined.
    pub fn settle(&mut self) {
        if !self.equations.iter().all(Equations::is_determined) {
            return;
        }
        for (at, bit) in self.equations.iter().flat_map(Equations::solution) {
            self.known.set(at, bit);
            self.solved.set(at, true);
        }
        self.next_stage();
    }

    /// Takes every line for which each region has room.
    fn next_stage(&mut self) {
        let geometry = self.known.geometry();
        let (lines, open) = (
            if self.keeps_lines {
                geometry.column_bits()
            } else {
                1
            },
            !&self.solved,
        );
        let mut sizes = vec![vec![0; self.regions.len()]; lines];
        for (number, region) in self.regions.iter().enumerate() {
            (region & &open)
                .indices()
                .for_each(|at| sizes[at % lines][number] += 1);
        }
        let mut taken = vec![0; self.regions.len()];
        let take = |sizes: &Vec<usize>| {
            let has_room = |(&taken, &size): (&usize, &usize)| {
                taken * size == 0 || taken + size <= MOST_UNKNOWNS
            };
            let fits = taken.iter().zip(sizes).all(has_room);
            taken
                .iter_mut()
                .zip(sizes)
                .for_each(|(taken, size)| *taken += usize::from(fits) * size);
            fits && sizes.iter().any(|&size| size > 0)
        };
        let chosen: Vec<bool> = sizes.iter().map(take).collect();
        self.stage = Bits::from_fn(geometry.bits(), |at| chosen[at % lines]);
        let equations = |region: &Bits| Equations::new((region & &self.stage).indices().collect());
        self.equations = self.regions.iter().map(equations).collect();
    }
}

/// Agreements less disagreements: the dot product of probe and reference.
pub(super) fn agreement(count: Count) -> i64 {
    i64::from(count.valid) - 2 * i64::from(count.differing)
}

fn overlap(a: &Bits, b: &Bits) -> bool {
    a.words().iter().zip(b.words()).any(|(a, b)| a & b != 0)
}
