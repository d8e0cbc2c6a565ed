//! The paper's partial templates: each silo counts the differing bits in its own piece, and the tally adds up.

mod division;
mod error;
mod pieces;
mod rounds;
mod worth;

use std::sync::Arc;

pub use division::Division;
use error::SplitError;
use pieces::Pieces;
use rounds::Counting;
#[cfg(test)]
pub(crate) use rounds::Message;
use serde::{Deserialize, Serialize};

use super::{ProtocolDesign, Scheme, joining};
use crate::random::Random;
use crate::ron_text::terse;
use crate::template::{Bits, Geometry, Template};
use crate::transform::{DesignError, Pipeline};

/// The template in one silo: a split into one piece.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Whole {}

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

/// The party that cuts up the probe, and so holds the layout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cutter {
    /// As in the paper. The tally sees every probe.
    #[default]
    Tally,
    /// The tally never sees a probe.
    Terminal,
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

    fn check(&self, geometry: Geometry, joins: bool) -> Result<(), SplitError> {
        self.division.check(geometry, self.silos)?;
        let needs_counts = [
            (self.blind, "blind: true"),
            (self.cut_at == Cutter::Terminal, "cut_at: Terminal"),
            (self.padding == Padding::Reference, "padding: Reference"),
            (self.missing == Missing::Skip, "missing: Skip"),
        ];
        let most_replicas = self.silos.min(Self::MAX_REPLICAS);
        if self.silos > Self::MAX_SILOS {
            Err(SplitError::TooManySilos(self.silos))
        } else if !(1..=most_replicas).contains(&self.replicas) {
            Err(SplitError::Replicas {
                replicas: self.replicas,
                most: most_replicas,
            })
        } else if let Some((_, option)) = needs_counts.iter().find(|(set, _)| *set && joins) {
            Err(SplitError::NeedsCounts { option })
        } else if self.blind && self.missing == Missing::Skip {
            Err(SplitError::BlindSkip)
        } else {
            Ok(())
        }
    }
}

impl ProtocolDesign for Split {
    fn build(&self, pipeline: Pipeline) -> Result<Scheme, DesignError> {
        let joins = pipeline.must_join() || self.matching == Matching::Central;
        self.check(pipeline.stored(), joins)
            .map_err(DesignError::other)?;
        let pieces = Arc::new(Pieces::new(
            self.clone(),
            pipeline.stored(),
            pipeline.rolling(),
        ));
        if joins {
            return Ok(joining::scheme(pipeline, pieces));
        }
        let counting = Counting {
            pieces: pieces.clone(),
            checks_counts: pipeline.setting().defences.check_counts,
        };
        Ok(Scheme::new(pipeline, pieces, counting))
    }

    fn family(&mut self) -> Option<(String, &mut usize)> {
        Some((terse(&self.division), &mut self.silos))
    }

    fn sample_layout(
        &self,
        template: &Template,
        random: &mut Random,
    ) -> Option<(String, Vec<Bits>)> {
        let title = format!("{}, {} silos", terse(&self.division), self.silos);
        Some((title, self.division.deal(template, self.silos, random)))
    }
}

impl ProtocolDesign for Whole {
    fn build(&self, pipeline: Pipeline) -> Result<Scheme, DesignError> {
        Split::new(Division::Block, 1).build(pipeline)
    }
}
