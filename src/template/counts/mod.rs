//! Many comparisons at once: a batch of probes against one reference, at every shift.
//!
//! A few probes are compared a word at a time, with popcounts. Many are sliced across the bits of
//! a vector, and only the reference's valid positions are visited. The number of probes alone
//! chooses between the two, so equal counts always have the same form and the same hash.

mod adders;
mod narrow;
mod planes;
mod strips;
mod table;
#[cfg(test)]
mod tests;
mod wide;

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{Level, dispatch};

use super::Template;
use narrow::Windows;
use strips::{Shape, Strips};
pub use table::Counts;
use wide::Sliced;

/// The largest batch that is not worth slicing.
const MAX_NARROW: usize = 128;

/// A batch of probes, prepared once and compared with many references.
///
/// A large batch costs least per probe when it holds a multiple of 512.
pub struct Probes {
    len: usize,
    shape: Shape,
    form: Form,
}

enum Form {
    Narrow(Windows),
    Wide(Sliced),
}

/// A template, or a piece of one, prepared once and compared with many probes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reference {
    template: Template,
    /// No bit outside it is valid.
    span: Range<usize>,
}

impl Probes {
    /// Probes that are tried at each of [`shifts`](super::shifts).
    ///
    /// # Panics
    /// If they differ in geometry.
    pub fn rolled(probes: &[Arc<Template>], max_shift: usize) -> Self {
        Self::new(crate::simd::level(), &Strips::rolled(probes, max_shift))
    }

    /// Probes that bring their own alignments, the same number each, because a keyed rewrite
    /// came after the roll.
    ///
    /// # Panics
    /// If they differ in geometry or in their number of alignments, or have none.
    pub fn prealigned(probes: &[Vec<Template>]) -> Self {
        Self::new(crate::simd::level(), &Strips::prealigned(probes))
    }

    fn new(level: Level, strips: &Strips) -> Self {
        let form = match strips.len() {
            ..=MAX_NARROW => Form::Narrow(dispatch!(level, simd => narrow::prepare(simd, strips))),
            _ => Form::Wide(dispatch!(level, simd => wide::prepare(simd, strips))),
        };
        Self {
            len: strips.len(),
            shape: strips.shape,
            form,
        }
    }

    /// The number of probes.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether the batch is empty.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }
}

/// Shows no bit, so that a log or a panic never holds part of a real template.
impl std::fmt::Debug for Probes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Probes({} x {})", self.len, self.shape.slots)
    }
}

impl Reference {
    /// Prepares the valid bits of `template`.
    pub fn new(template: Template) -> Self {
        let mask = template.mask().words();
        let start = mask.iter().position(|&word| word != 0).unwrap_or(0);
        let end = mask
            .iter()
            .rposition(|&word| word != 0)
            .map_or(0, |last| last + 1);
        Self {
            template,
            span: 64 * start..64 * end,
        }
    }

    /// The template that was prepared.
    pub fn template(&self) -> &Template {
        &self.template
    }

    /// Compares every probe at every alignment.
    ///
    /// # Panics
    /// If the probes have another number of bits.
    pub fn count(&self, probes: &Probes) -> Counts {
        self.count_at(crate::simd::level(), probes)
    }

    fn count_at(&self, level: Level, probes: &Probes) -> Counts {
        let &Probes {
            len,
            shape,
            ref form,
        } = probes;
        assert!(
            len == 0 || self.template.geometry().bits() == shape.bits(),
            "probes and reference differ in size"
        );
        match form {
            Form::Narrow(windows) => {
                let cells = dispatch!(level, simd => narrow::count(simd, windows, self));
                Counts::narrow(len, shape.slots, cells)
            }
            Form::Wide(sliced) => {
                let planes = dispatch!(level, simd => wide::count(simd, sliced, &self.template));
                Counts::wide(len, shape.slots, planes)
            }
        }
    }
}
