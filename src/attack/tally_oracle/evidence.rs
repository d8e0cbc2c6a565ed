//! What the overheard counts show so far: some bits for certain, and a guess at the rest.

use super::hidden_layout::HiddenLayoutSolver;
use super::linear::{LinearSolver, agreement};
use crate::attack::regression::{MEMORY, Regression};
use crate::attack::{Public, Reply};
use crate::population::{Field, Texture};
use crate::random::Random;
use crate::scheme::{Coverage, Exposure};
use crate::template::{Bits, Counts, Template, shifts};

/// The counts of one version of the record.
pub(super) struct Evidence {
    /// The counts whose positions are known.
    sources: Vec<(Source, Coverage)>,
    solver: Solver,
    /// Each probe's bits, weighted by how well they agreed. It leans towards the reference long
    /// before the equations can be solved.
    leaning: Vec<f32>,
    /// A better guess than that from totals alone, of which there are few enough to fit exactly.
    pub regression: Option<Regression>,
    /// How many counts the guess rests on.
    pub counts: usize,
}

enum Source {
    Piece(usize),
    Total,
    /// The sum of the pieces that were heard. It is good for a guess, as if they lay everywhere.
    Heard,
}

enum Solver {
    Linear(LinearSolver),
    HiddenLayout(HiddenLayoutSolver),
}

impl Evidence {
    /// For replies like this one, or `None` if they hold no count.
    pub fn new(public: &Public, reply: &Reply, exposure: &Exposure) -> Option<Self> {
        let (scheme, geometry) = (&public.scheme, public.scheme.compared());
        let silos = scheme.pieces();
        let placed =
            |&piece: &usize| Some((Source::Piece(piece), scheme.coverage(piece, exposure)?));
        let mut sources: Vec<_> = reply.counts.keys().filter_map(placed).collect();
        let is_hidden = silos > 1 && sources.len() < reply.counts.len();
        let everywhere = Coverage {
            positions: Bits::ones(geometry.bits()),
            reach: Bits::ones(geometry.bits()),
        };
        if sources.len() < silos && reply.total.is_some() {
            sources = vec![(Source::Total, everywhere)];
        } else if is_hidden {
            sources.push((Source::Heard, everywhere));
        }
        if sources.is_empty() {
            return None;
        }
        let is_plain = scheme.distortion().is_none();
        let regression = (is_plain && sources.len() == 1 && reply.total.is_some())
            .then(|| Regression::new(public));
        let solver = if is_hidden {
            Solver::HiddenLayout(HiddenLayoutSolver::new(scheme, reply, exposure))
        } else {
            let coverages = sources.iter().map(|(_, coverage)| coverage);
            Solver::Linear(LinearSolver::new(geometry, coverages, is_plain))
        };
        Some(Self {
            sources,
            solver,
            regression,
            leaning: vec![0.0; geometry.bits()],
            counts: 0,
        })
    }

    /// Takes the counts of any probe, given at each alignment.
    pub fn take(&mut self, reply: &Reply, views: &[Template], is_guess: bool) {
        for (number, (source, Coverage { positions, reach })) in self.sources.iter().enumerate() {
            let Some(counts) = source.counts(reply, views.len()) else {
                continue;
            };
            for ((alignment, view), shift) in views.iter().enumerate().zip(shifts(views.len())) {
                let turn = if positions == reach {
                    0
                } else {
                    shift * view.geometry().column_bits() as isize
                };
                let probe = view.restricted(&positions.rotated(turn));
                let count = counts.get(0, alignment);
                if let Solver::Linear(solver) = &mut self.solver {
                    solver.add(number, &probe, count);
                }
                if let Some(regression) = self.regression.as_mut().filter(|_| self.counts < MEMORY)
                {
                    regression.learn(&probe, agreement(count) as f32);
                    self.counts += 1;
                } else if !is_guess && self.regression.is_none() {
                    let weight = agreement(count) as f32 / probe.mask().count_ones().max(1) as f32;
                    for at in probe.mask().indices() {
                        self.leaning[at] += if probe.code().get(at) {
                            weight
                        } else {
                            -weight
                        };
                    }
                    self.counts += 1;
                }
            }
        }
        match &mut self.solver {
            Solver::Linear(solver) => solver.settle(),
            Solver::HiddenLayout(solver) => solver.take(reply, views),
        }
    }

    /// Whether further counts would show nothing new.
    pub fn is_done(&self) -> bool {
        match &self.solver {
            Solver::Linear(solver) => solver.is_done(),
            Solver::HiddenLayout(solver) => solver.is_done(),
        }
    }

    /// Whether enough is solved for the estimate to be more than a rough guess.
    pub fn is_firm(&self) -> bool {
        match &self.solver {
            Solver::Linear(solver) => solver.solved.count_ones() > 0,
            Solver::HiddenLayout(solver) => {
                solver.is_done() || 4 * solver.known().mask().count_ones() >= self.leaning.len()
            }
        }
    }

    /// The bits that the next probe should show, if its counts are to be of most use.
    pub fn next_mask(&self, random: &mut Random) -> Bits {
        match &self.solver {
            Solver::Linear(solver) => solver.stage().clone(),
            Solver::HiddenLayout(solver) => solver.next_mask(random),
        }
    }

    /// The bits that some count may cover.
    pub fn watched(&self) -> Bits {
        match &self.solver {
            Solver::Linear(solver) => solver.watched.clone(),
            Solver::HiddenLayout(solver) if solver.hears_every_piece() => {
                Bits::ones(self.leaning.len())
            }
            Solver::HiddenLayout(solver) => !&solver.uncounted(),
        }
    }

    /// What is solved, and a guess at the other bits that counts cover.
    pub fn estimate(&self, public: &Public) -> Template {
        let (known, solved) = match &self.solver {
            Solver::Linear(solver) => (solver.known.clone(), solver.solved.clone()),
            Solver::HiddenLayout(solver) => {
                let known = solver.known();
                let solved = known.mask() | &solver.uncounted();
                (known, solved)
            }
        };
        if let Some(regression) = &self.regression {
            return known.over(&regression.best().restricted(&!&solved));
        }
        let geometry = known.geometry();
        let mut leaning = Field::from_fn(geometry, |site| self.leaning[geometry.index(site)]);
        if public.scheme.distortion().is_none() {
            leaning = Texture::of(public.eyes()).covariance.with(&leaning);
        }
        known.over(&Template::new(
            geometry,
            leaning.bits(|cell| cell > 0.0),
            &self.watched() & &!&solved,
        ))
    }
}

impl Source {
    /// Its counts in a reply, if there is one for each alignment.
    fn counts(&self, reply: &Reply, alignments: usize) -> Option<Counts> {
        let mut parts: Vec<&Counts> = match self {
            Self::Piece(piece) => reply.counts.get(piece).into_iter().collect(),
            Self::Total => reply.total.iter().collect(),
            Self::Heard => reply.counts.values().collect(),
        };
        parts.retain(|counts| counts.alignments() == alignments);
        (!parts.is_empty()).then(|| Counts::sum(&parts))
    }
}
