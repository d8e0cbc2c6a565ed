//! Part of a template, as an attacker has it.

use crate::template::{Bits, Geometry, Template};

/// Part of a template of the victim's eye.
#[derive(Clone, Debug, PartialEq)]
pub struct Clue {
    /// Where it came from.
    pub source: Source,
    /// The bits that are known. All others are masked.
    pub bits: Template,
    /// Positions that are known to be masked in the victim's template.
    pub occluded: Bits,
    /// Under a Z-dispersion, the chance that a position which is not known holds a 1.
    pub ones_elsewhere: Option<f64>,
}

/// Where a clue came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// A stored reference, which may have been replaced since.
    Reference,
    /// Another capture, with its own noise and rotation.
    Probe,
}

impl Clue {
    /// No bit at all.
    pub fn nothing(geometry: Geometry) -> Self {
        Self::partial(Template::blank(geometry))
    }

    /// A whole template.
    pub fn whole(template: Template) -> Self {
        Self {
            occluded: !template.mask(),
            ..Self::partial(template.restricted(template.mask()))
        }
    }

    /// Some bits, and nothing about the rest.
    pub fn partial(bits: Template) -> Self {
        Self {
            source: Source::Reference,
            occluded: Bits::zeros(bits.geometry().bits()),
            bits,
            ones_elsewhere: None,
        }
    }

    /// Whether no bit is known.
    pub fn is_empty(&self) -> bool {
        self.bits.mask().count_ones() == 0
    }
}
