//! Moving rows between the blocks of a code, so that a block's words come from all over the eye.

use rand::seq::SliceRandom;

use crate::template::{Bits, Geometry, Template};
use crate::transform::Secret;

/// A row is one bit of a column, taken across the columns of one sector. It moves as a whole.
pub(super) struct RowOrder {
    /// Where each bit comes from.
    sources: Vec<usize>,
}

impl RowOrder {
    /// `sectors` must divide the columns.
    pub fn new(geometry: Geometry, sectors: usize, token: Secret) -> Self {
        let (height, block) = (geometry.column_bits(), geometry.bits() / sectors);
        let mut starts: Vec<usize> = (0..sectors * height)
            .map(|row| row / height * block + row % height)
            .collect();
        starts.shuffle(&mut token.stream("rows", 0));
        let source =
            |at: usize| starts[at / block * height + at % height] + at % block / height * height;
        Self {
            sources: (0..geometry.bits()).map(source).collect(),
        }
    }

    pub fn apply(&self, template: &Template) -> Template {
        let moved = |bits: &Bits| Bits::from_fn(bits.len(), |at| bits.get(self.sources[at]));
        Template::new(
            template.geometry(),
            moved(template.code()),
            moved(template.mask()),
        )
    }

    pub fn undo(&self, moved: &Template) -> Template {
        let mut template = Template::blank(moved.geometry());
        for (at, &source) in self.sources.iter().enumerate() {
            template.set(source, moved.get(at));
        }
        template
    }
}
