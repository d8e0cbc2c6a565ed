//! Masking the bits that tend to flip.

use serde::{Deserialize, Serialize};

use super::MAX_CAPTURES;
use super::consensus::Consensus;
use crate::random::Random;
use crate::range::within;
use crate::template::{Capture, Template};
use crate::transform::{Assembly, DesignError, Refine, Transform};

/// Masks inconsistent bits, after Hollingsworth, Bowyer and Flynn.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fragile<Then> {
    /// How they are found.
    pub by: Fragility,
    /// What stores the result.
    pub then: Box<Then>,
}

/// What makes a bit fragile.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub enum Fragility {
    /// It differs from the majority in too many aligned captures. The other bits take the majority's value.
    Flips {
        /// The captures that vote.
        #[serde(default = "three")]
        captures: usize,
        /// The highest flip rate that is kept.
        #[serde(default = "quarter")]
        above: f64,
    },
    /// Its filter response is near zero.
    WeakResponse {
        /// The share of the valid bits that is masked.
        #[serde(default = "quarter")]
        share: f64,
    },
}

fn three() -> usize {
    3
}

fn quarter() -> f64 {
    0.25
}

impl Default for Fragility {
    fn default() -> Self {
        Self::Flips {
            captures: three(),
            above: quarter(),
        }
    }
}

struct Masker {
    by: Fragility,
    max_shift: usize,
    bits: usize,
}

impl<Then> Transform for Fragile<Then> {
    fn add_to(&self, assembly: Assembly) -> Result<Assembly, DesignError> {
        match self.by {
            Fragility::Flips { captures, above } => {
                within("captures", captures, 2..=MAX_CAPTURES)?;
                within("above", above, 0.0..=0.5)?;
            }
            Fragility::WeakResponse { share } => {
                within("share", share, 0.0..=0.99)?;
                assembly.needs_responses("WeakResponse")?;
            }
        }
        let (max_shift, bits) = (assembly.setting.max_shift, assembly.geometry().bits());
        assembly.refine(
            "Fragile",
            Masker {
                by: self.by,
                max_shift,
                bits,
            },
        )
    }
}

impl Refine for Masker {
    fn captures(&self) -> usize {
        match self.by {
            Fragility::Flips { captures, .. } => captures,
            Fragility::WeakResponse { .. } => 1,
        }
    }

    fn refine(&self, captures: &[Capture], _: &mut Random) -> Capture {
        let template = match self.by {
            Fragility::Flips { above, .. } => Consensus::new(captures, self.max_shift)
                .majority(|minority, majority| minority / (minority + majority) <= above),
            Fragility::WeakResponse { share } => without_weakest(&captures[0], share),
        };
        template.into()
    }

    fn gains(&self, captures: &[Capture]) -> Option<Vec<i16>> {
        (captures.len() > 1).then(|| Consensus::new(captures, self.max_shift).gains())
    }

    fn cost(&self) -> f64 {
        (self.captures() * self.bits) as f64 / 8.0
    }
}

fn without_weakest(capture: &Capture, share: f64) -> Template {
    let response = capture
        .response
        .as_deref()
        .expect("assembly checks that captures have responses");
    let mut valid: Vec<usize> = capture.template.mask().indices().collect();
    valid.sort_by(|&a, &b| response[a].abs().total_cmp(&response[b].abs()));
    let mut template = capture.template.clone();
    valid[..(share * valid.len() as f64) as usize]
        .iter()
        .for_each(|&at| template.set(at, None));
    template
}
