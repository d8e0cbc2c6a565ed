//! What silos hold, what they are asked, and what they answer.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::blinding::Blind;
use super::shares::Shares;
use super::{Batch, Clue, Exposure, Secret};
use crate::random::Random;
use crate::sim::fingerprint;
use crate::template::{Bits, Counts, Reference, Template};

/// A way to deal a template to silos and to match it there.
pub trait Storage: Send + Sync + 'static {
    /// What it declares about itself.
    fn terms(&self) -> Terms;

    /// The pieces, and the layout that whoever cuts up probes needs.
    fn divide(&self, template: &Template, random: &mut Random) -> (Vec<Piece>, Layout);

    /// Some pieces of a record, as they would be if they held another template.
    fn refill(
        &self,
        pieces: &BTreeMap<usize, Arc<Piece>>,
        template: &Template,
        random: &mut Random,
    ) -> Vec<Piece> {
        let (all, _) = self.divide(template, random);
        pieces.keys().map(|&number| all[number].clone()).collect()
    }

    /// The query for each piece. The result for one layout must be right for every record that has it.
    fn cut(&self, probes: &Arc<Batch>, layout: &Layout, random: &mut Random) -> Vec<Query>;

    /// One silo's counts.
    fn count(&self, piece: &Piece, query: &Query) -> Counts;

    /// The counts of the whole template, from those of its pieces.
    fn total(&self, counts: &[&Counts]) -> Counts {
        Counts::sum(counts)
    }

    /// Which bits a piece's counts cover, if they are plain counts and that is public or exposed.
    fn coverage(&self, _piece: usize, _exposure: &Exposure) -> Option<Coverage> {
        None
    }

    /// What some pieces, and some of the layout, show of the template.
    fn join(&self, exposure: &Exposure) -> Clue;

    /// What some pieces' queries show of each view of each probe.
    fn overhear(&self, queries: &[(usize, &Query)]) -> Vec<Vec<Template>>;
}

/// What a storage declares. The actors follow it, and a checker holds them to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Terms {
    /// The number of silos, which is also the number of pieces.
    pub silos: usize,
    /// How many silos hold each piece.
    pub replicas: usize,
    /// Who cuts up the probe.
    pub cutter: Cutter,
    /// Whether pieces travel to the tally, in place of counts.
    pub joins: bool,
    /// Whether a silo's counts mean nothing until all are added.
    pub blind: bool,
    /// Whether the tally decides without silos that don't answer, which is unsafe.
    pub skips_missing: bool,
    /// Roughly how many plain comparisons one comparison costs.
    pub cost: u32,
}

/// The actor that cuts up the probe, and so holds the layout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cutter {
    /// As in the paper. The tally sees every probe.
    #[default]
    Tally,
    /// The tally never sees a probe.
    Terminal,
}

/// The bits of a template that belong to one piece.
#[derive(Debug)]
pub struct Positions {
    bits: Bits,
    /// How many there are, alone and with padding.
    sizes: [usize; 2],
    fingerprint: u64,
}

/// The stored bits that one piece's counts cover.
#[derive(Clone, Debug)]
pub struct Coverage {
    /// Those at shift 0.
    pub positions: Bits,
    /// Those at any shift. If there are more of these, the positions turn with the probe.
    pub reach: Bits,
}

/// The positions of each piece. Records with a fixed division share one.
pub type Layout = Arc<[Arc<Positions>]>;

/// What one silo holds of one record.
#[derive(Clone, Debug, Hash)]
pub struct Piece {
    pub(super) content: Content,
    pub(super) blind: Option<Blind>,
}

#[derive(Clone, Debug, Hash)]
pub(super) enum Content {
    Bits {
        reference: Reference,
        positions: Arc<Positions>,
        padded: bool,
    },
    Shares(Shares),
}

/// What a silo is asked about one piece.
#[derive(Clone, Debug, Hash)]
pub struct Query(pub(super) Question);

#[derive(Clone, Debug, Hash)]
pub(super) enum Question {
    /// Count against the probes' bits at these positions. The message shares the whole batch to save
    /// copying; only those bits are ever counted or overheard.
    Window {
        probes: Arc<Batch>,
        positions: Arc<Positions>,
        padded: bool,
    },
    /// Count against these shares of each view of each probe.
    Shares {
        probes: Arc<[Vec<Shares>]>,
        rolling: usize,
    },
    /// Send the piece.
    Fetch,
}

/// What a silo sends back.
#[derive(Clone, Debug, Hash)]
pub enum Answer {
    /// Integer counts for each probe and shift.
    Counts(Counts),
    /// The piece itself, where the scheme joins at the tally.
    Piece(Arc<Piece>),
}

impl Positions {
    pub(super) fn new(padded_size: usize, bits: Bits) -> Arc<Self> {
        Arc::new(Self {
            sizes: [bits.count_ones(), padded_size],
            fingerprint: fingerprint(&bits),
            bits,
        })
    }

    /// A 1 for each bit of the piece.
    pub fn bits(&self) -> &Bits {
        &self.bits
    }

    pub(super) fn size(&self, padded: bool) -> usize {
        self.sizes[usize::from(padded)]
    }
}

impl Hash for Positions {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.fingerprint);
    }
}

impl Piece {
    /// Its size: code and mask bits, or shares, and any blinding keys. Positions are not counted.
    pub fn bytes(&self) -> u64 {
        let keys = self.blind.map_or(0, |_| 2 * Secret::BYTES);
        keys + match &self.content {
            Content::Bits {
                positions, padded, ..
            } => positions.size(*padded).div_ceil(4) as u64,
            Content::Shares(shares) => shares.bytes(),
        }
    }

    /// The most bits that one of its counts can cover, if it holds plain bits.
    pub fn size(&self) -> Option<u32> {
        match &self.content {
            Content::Bits { positions, .. } => Some(positions.size(false) as u32),
            Content::Shares(_) => None,
        }
    }
}

impl Query {
    /// Its size for each probe's bits or shares.
    pub fn bytes(&self) -> u64 {
        match &self.0 {
            Question::Window {
                probes,
                positions,
                padded,
            } => probes.bytes(positions.size(*padded)),
            Question::Shares { probes, .. } => probes.iter().flatten().map(Shares::bytes).sum(),
            Question::Fetch => 0,
        }
    }

    /// Whether it carries anything of the probes.
    pub(crate) fn has_probes(&self) -> bool {
        !matches!(self.0, Question::Fetch)
    }

    /// The same query about some of its probes: at least one.
    pub(crate) fn select(&self, chosen: &[usize]) -> Self {
        Self(match &self.0 {
            Question::Window {
                probes,
                positions,
                padded,
            } => Question::Window {
                probes: probes.select(chosen),
                positions: positions.clone(),
                padded: *padded,
            },
            Question::Shares { probes, rolling } => Question::Shares {
                probes: chosen.iter().map(|&probe| probes[probe].clone()).collect(),
                rolling: *rolling,
            },
            Question::Fetch => Question::Fetch,
        })
    }

    /// The positions that it gives away.
    pub fn positions(&self) -> Option<&Arc<Positions>> {
        match &self.0 {
            Question::Window { positions, .. } => Some(positions),
            _ => None,
        }
    }
}

impl Answer {
    /// Its size, at two 32-bit numbers a count.
    pub fn bytes(&self) -> u64 {
        match self {
            Self::Counts(counts) => (8 * counts.probes() * counts.alignments()) as u64,
            Self::Piece(piece) => piece.bytes(),
        }
    }
}
