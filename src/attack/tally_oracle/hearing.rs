//! What the overheard counts show so far: some bits for certain, and a guess at the rest.

use super::solver::{Solver, agreement};
use crate::attack::regression::{MEMORY, Regression};
use crate::attack::{Public, Reply};
use crate::population::{Field, Texture};
use crate::scheme::{Coverage, Exposure};
use crate::template::{Bits, Counts, Template, shifts};

/// The counts of one version of the record.
pub(super) struct Hearing {
    /// The pieces whose counts are read, or `None` for their total.
    sources: Vec<(Option<usize>, Coverage)>,
    pub solver: Solver,
    /// Each probe's bits, weighted by how well they agreed. It leans towards the reference long
    /// before the equations can be solved.
    leaning: Vec<f32>,
    /// A better guess than that from totals alone, of which there are few enough to fit exactly.
    pub regression: Option<Regression>,
    /// How many counts the guess rests on.
    pub counts: usize,
}

impl Hearing {
    /// For replies like this one, or `None` if they hold no count whose bits are known.
    pub fn new(public: &Public, reply: &Reply, exposure: &Exposure) -> Option<Self> {
        let (scheme, geometry) = (&public.scheme, public.scheme.compared());
        let placed = |&piece: &usize| Some((Some(piece), scheme.coverage(piece, exposure)?));
        let mut sources: Vec<_> = reply.counts.keys().filter_map(placed).collect();
        if sources.len() < scheme.terms().silos && reply.total.is_some() {
            let all = Bits::ones(geometry.bits());
            sources = vec![(
                None,
                Coverage {
                    positions: all.clone(),
                    reach: all,
                },
            )];
        }
        if sources.is_empty() {
            return None;
        }
        let is_plain = scheme.distortion().is_none();
        let regression = (is_plain && sources.len() == 1 && reply.total.is_some())
            .then(|| Regression::new(public));
        let coverages = sources.iter().map(|(_, coverage)| coverage);
        let solver = Solver::new(geometry, coverages, is_plain);
        Some(Self {
            sources,
            solver,
            regression,
            leaning: vec![0.0; geometry.bits()],
            counts: 0,
        })
    }

    /// Takes the counts of a probe, given at each alignment.
    pub fn take(&mut self, reply: &Reply, views: &[Template], is_guess: bool) {
        for (source, (piece, Coverage { positions, reach })) in self.sources.iter().enumerate() {
            let counts: Option<&Counts> =
                piece.map_or(reply.total.as_ref(), |piece| reply.counts.get(&piece));
            let Some(counts) = counts.filter(|counts| counts.alignments() == views.len()) else {
                continue;
            };
            for ((alignment, view), shift) in views.iter().enumerate().zip(shifts(views.len())) {
                let turn = if positions == reach {
                    0
                } else {
                    shift * view.geometry().column_bits() as isize
                };
                let (probe, count) = (
                    view.restricted(&positions.rotated(turn)),
                    counts.get(0, alignment),
                );
                self.solver.add(source, &probe, count);
                if let Some(regression) = self.regression.as_mut().filter(|_| self.counts < MEMORY)
                {
                    regression.learn(&probe, agreement(count) as f32);
                    self.counts += 1;
                } else if !is_guess && self.regression.is_none() {
                    let weight = agreement(count) as f32 / probe.mask().count_ones().max(1) as f32;
                    let lean = |at| {
                        self.leaning[at] += if probe.code().get(at) {
                            weight
                        } else {
                            -weight
                        }
                    };
                    probe.mask().indices().for_each(lean);
                    self.counts += 1;
                }
            }
        }
        self.solver.settle();
    }

    /// What is solved, and a guess at the other bits that counts cover.
    pub fn estimate(&self, public: &Public) -> Template {
        let Solver {
            known,
            solved,
            watched,
            ..
        } = &self.solver;
        if let Some(regression) = &self.regression {
            return known.over(&regression.best().restricted(&!solved));
        }
        let geometry = known.geometry();
        let mut leaning = Field::from_fn(geometry, |site| self.leaning[geometry.index(site)]);
        if public.scheme.distortion().is_none() {
            leaning = Texture::of(public.eyes()).covariance.with(&leaning);
        }
        known.over(&Template::new(
            geometry,
            leaning.bits(|cell| cell > 0.0),
            watched & &!solved,
        ))
    }
}
