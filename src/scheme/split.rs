//! The paper's partial templates.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::storage::{Content, Question};
use super::{
    Assemble, Assembly, Batch, Clue, Coverage, Cutter, DesignError, Division, Exposure, Layout,
    Piece, Positions, Query, Scheme, Storage, Terms,
};
use crate::random::{Random, stream};
use crate::template::{Bits, Counts, Geometry, Reference, Template};

/// The template in pieces, one for each silo.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Split {
    /// Which bits go where.
    pub division: Division,
    /// The number of pieces.
    pub silos: usize,
    /// Which side carries the extra bits that rotation needs.
    #[serde(default)]
    pub padding: Padding,
    /// Where bits are compared.
    #[serde(default)]
    pub matching: Matching,
    /// Who cuts up the probe.
    #[serde(default)]
    pub cut_at: Cutter,
    /// Whether silos mask their counts, so that the tally learns only the sum.
    #[serde(default)]
    pub blind: bool,
    /// How many silos hold each piece. Silo `s` holds pieces `s`, `s + 1`, and so on.
    #[serde(default = "one")]
    pub replicas: usize,
    /// What the tally does when a piece gives no answer.
    #[serde(default)]
    pub missing: Missing,
}

/// Which side carries the extra bits that rotation needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Padding {
    /// A silo sees more of each probe.
    #[default]
    Probe,
    /// A silo stores more of the reference.
    Reference,
}

/// Where bits are compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Matching {
    /// Each silo counts, and the tally adds.
    #[default]
    InSilos,
    /// The tally stitches the pieces together.
    Central,
}

/// What the tally does when a piece gives no answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Missing {
    /// It gives no decision.
    #[default]
    Refuse,
    /// It decides on the rest. This is unsafe, and exists to be studied.
    Skip,
}

fn one() -> usize {
    1
}

impl Split {
    /// The most silos.
    pub const MAX_SILOS: usize = 2048;

    /// The most silos that hold one piece.
    pub const MAX_REPLICAS: usize = 16;

    /// The paper's design.
    pub fn new(division: Division, silos: usize) -> Self {
        Self {
            division,
            silos,
            padding: Padding::Probe,
            matching: Matching::InSilos,
            cut_at: Cutter::Tally,
            blind: false,
            replicas: 1,
            missing: Missing::Refuse,
        }
    }

    fn check(&self, geometry: Geometry, joins: bool) -> Result<(), DesignError> {
        self.division.check(geometry, self.silos)?;
        let needs_counts = [
            (self.blind, "blind: true"),
            (self.cut_at == Cutter::Terminal, "cut_at: Terminal"),
            (self.padding == Padding::Reference, "padding: Reference"),
            (self.missing == Missing::Skip, "missing: Skip"),
        ];
        let most_replicas = self.silos.min(Self::MAX_REPLICAS);
        if self.silos > Self::MAX_SILOS {
            Err(DesignError::TooManySilos(self.silos))
        } else if !(1..=most_replicas).contains(&self.replicas) {
            Err(DesignError::Replicas {
                replicas: self.replicas,
                most: most_replicas,
            })
        } else if let Some((_, option)) = needs_counts.iter().find(|(set, _)| *set && joins) {
            Err(DesignError::NeedsCounts { option })
        } else if self.blind && self.missing == Missing::Skip {
            Err(DesignError::BlindSkip)
        } else {
            Ok(())
        }
    }
}

impl Assemble for Split {
    fn assemble(&self, assembly: Assembly) -> Result<Scheme, DesignError> {
        let (geometry, joins) = (
            assembly.geometry(),
            assembly.must_join() || self.matching == Matching::Central,
        );
        self.check(geometry, joins)?;
        let mut pieces = Pieces {
            split: self.clone(),
            geometry,
            joins,
            rolling: assembly.rolling(),
            fixed: None,
        };
        if self.division.is_fixed() {
            pieces.fixed =
                Some(pieces.layout(&Template::blank(geometry), &mut stream(0, "unused", &[])));
        }
        assembly.store(pieces)
    }
}

struct Pieces {
    split: Split,
    geometry: Geometry,
    joins: bool,
    rolling: usize,
    fixed: Option<Layout>,
}

impl Pieces {
    fn layout(&self, template: &Template, random: &mut Random) -> Layout {
        let pieces = self.split.division.deal(template, self.split.silos, random);
        pieces
            .into_iter()
            .map(|bits| Positions::new(self.pad(&bits).count_ones(), bits))
            .collect()
    }

    fn piece(&self, template: &Template, positions: &Arc<Positions>) -> Piece {
        let padded = self.split.padding == Padding::Reference;
        let reference = Reference::new(template.restricted(&self.reach(positions, padded)));
        Piece {
            content: Content::Bits {
                reference,
                positions: positions.clone(),
                padded,
            },
            blind: None,
        }
    }

    /// Every position that some shift brings to one of `positions`.
    fn pad(&self, positions: &Bits) -> Bits {
        let column = self.geometry.column_bits() as isize;
        let (mut padded, mut width) = (positions.rotated(-column * self.rolling as isize), 1);
        while width <= 2 * self.rolling {
            let step = width.min(2 * self.rolling + 1 - width);
            padded = &padded | &padded.rotated(column * step as isize);
            width += step;
        }
        padded
    }

    fn reach(&self, positions: &Positions, padded: bool) -> Bits {
        if padded {
            self.pad(positions.bits())
        } else {
            positions.bits().clone()
        }
    }

    /// A Z-dispersed piece's positions are its bits, and make the other positions likelier to hold the other bit.
    fn read_positions(&self, exposure: &Exposure, clue: &mut Clue) {
        let (silos, zero_silos) = (self.split.silos, Division::zero_silos(self.split.silos));
        let (mut seen, mut ones) = (
            Bits::zeros(self.geometry.bits()),
            Bits::zeros(self.geometry.bits()),
        );
        let mut unseen = [zero_silos, silos - zero_silos];
        for piece in 0..silos {
            let Some(positions) = exposure.positions_of(piece) else {
                continue;
            };
            seen = &seen | positions.bits();
            if piece >= zero_silos {
                ones = &ones | positions.bits();
            }
            unseen[usize::from(piece >= zero_silos)] -= 1;
        }
        let (zeros_left, ones_left) = (
            unseen[0] as f64 / zero_silos as f64,
            unseen[1] as f64 / (silos - zero_silos) as f64,
        );
        if unseen[0] == 0 {
            ones = &ones | &!&seen;
        }
        if unseen.contains(&0) {
            seen = Bits::ones(seen.len());
        } else {
            clue.ones_elsewhere = Some(ones_left / (zeros_left + ones_left));
        }
        clue.bits = clue.bits.over(&Template::new(
            self.geometry,
            ones,
            &seen & &!&clue.occluded,
        ));
    }
}

impl Storage for Pieces {
    fn terms(&self) -> Terms {
        let Split {
            silos,
            replicas,
            cut_at,
            blind,
            missing,
            padding,
            ..
        } = self.split;
        let cost = 1 + silos as u32
            * if blind || padding == Padding::Reference {
                8
            } else {
                1
            }
            / 4;
        let skips_missing = missing == Missing::Skip;
        Terms {
            silos,
            replicas,
            cutter: cut_at,
            joins: self.joins,
            blind,
            skips_missing,
            cost,
        }
    }

    fn divide(&self, template: &Template, random: &mut Random) -> (Vec<Piece>, Layout) {
        let layout = self
            .fixed
            .clone()
            .unwrap_or_else(|| self.layout(template, random));
        (
            layout
                .iter()
                .map(|positions| self.piece(template, positions))
                .collect(),
            layout,
        )
    }

    fn refill(
        &self,
        pieces: &BTreeMap<usize, Arc<Piece>>,
        template: &Template,
        _: &mut Random,
    ) -> Vec<Piece> {
        let refilled = |piece: &Arc<Piece>| match &piece.content {
            Content::Bits { positions, .. } => self.piece(template, positions),
            Content::Shares(_) => unreachable!("a split makes only pieces of bits"),
        };
        pieces.values().map(refilled).collect()
    }

    fn cut(&self, probes: &Arc<Batch>, layout: &Layout, _: &mut Random) -> Vec<Query> {
        let query = |positions: &Arc<Positions>| {
            let padded = self.split.padding == Padding::Probe;
            let probes = if padded {
                probes.clone()
            } else {
                probes.restricted(positions.bits())
            };
            Query(Question::Window {
                probes,
                positions: positions.clone(),
                padded,
            })
        };
        layout.iter().map(query).collect()
    }

    fn count(&self, piece: &Piece, query: &Query) -> Counts {
        let (Content::Bits { reference, .. }, Question::Window { probes, .. }) =
            (&piece.content, &query.0)
        else {
            unreachable!("a split makes only pieces of bits and windows on probes");
        };
        reference.count(probes.laid_out())
    }

    fn coverage(&self, piece: usize, exposure: &Exposure) -> Option<Coverage> {
        let positions = self
            .fixed
            .as_ref()
            .map_or(exposure.positions_of(piece), |layout| layout.get(piece))?;
        let reach = self.reach(positions, self.split.padding == Padding::Reference);
        Some(Coverage {
            positions: positions.bits().clone(),
            reach,
        })
    }

    fn join(&self, exposure: &Exposure) -> Clue {
        let mut clue = Clue::nothing(self.geometry);
        for piece in exposure.pieces.values() {
            if let Content::Bits {
                reference,
                positions,
                padded,
            } = &piece.content
            {
                let template = reference.template();
                clue.bits = clue.bits.over(template);
                clue.occluded =
                    &clue.occluded | &(&self.reach(positions, *padded) & &!template.mask());
            }
        }
        if self.split.division == Division::ZDispersion {
            self.read_positions(exposure, &mut clue);
        }
        clue
    }

    fn overhear(&self, queries: &[(usize, &Query)]) -> Vec<Vec<Template>> {
        let mut heard: Vec<Vec<Template>> = Vec::new();
        for (_, query) in queries {
            let Question::Window {
                probes,
                positions,
                padded,
            } = &query.0
            else {
                continue;
            };
            let window = self.reach(positions, *padded);
            heard.resize_with(probes.len(), || {
                vec![Template::blank(self.geometry); probes.views(0).len()]
            });
            for (probe, views) in heard.iter_mut().enumerate() {
                for (known, view) in views.iter_mut().zip(probes.views(probe)) {
                    *known = known.over(&view.restricted(&window));
                }
            }
        }
        heard
    }
}
