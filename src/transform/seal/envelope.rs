//! A template as a string of bits under a pad, followed by a tag, in a shape that silos can divide.

use crate::template::{Bits, Geometry, Template};
use crate::transform::{Clue, DesignError};

pub const TAG_BITS: usize = 128;

/// Each column of the body holds a column's code and then its mask, so a sector is still a sector.
/// The tag has columns of its own.
pub struct Envelope {
    inner: Geometry,
    pub outer: Geometry,
}

impl Envelope {
    pub fn new(inner: Geometry) -> Result<Self, DesignError> {
        let columns = inner.columns() + TAG_BITS.div_ceil(2 * inner.column_bits());
        let outer = Geometry::new(2 * inner.planes(), inner.rows(), columns)
            .map_err(DesignError::SealedTooLarge)?;
        Ok(Self { inner, outer })
    }

    pub fn body_bits(&self) -> usize {
        2 * self.inner.bits()
    }

    pub fn flatten(&self, template: &Template) -> Bits {
        let halves = [template.code() & template.mask(), template.mask().clone()];
        Bits::interleaved(&halves, self.inner.column_bits())
    }

    pub fn unflatten(&self, body: &Bits) -> Template {
        let [code, mask] = self.halves(body);
        Template::new(self.inner, code, mask)
    }

    pub fn close(&self, body: &Bits, tag: &Bits) -> Template {
        let mut code = Bits::from_words(body.words().iter().copied(), self.outer.bits());
        tag.indices().for_each(|at| code.set(body.len() + at, true));
        Template::new(self.outer, code, Bits::ones(self.outer.bits()))
    }

    /// The body and the tag, unless some other bit has been changed.
    pub fn parts(&self, sealed: &Template) -> Option<(Bits, Bits)> {
        let (body, tag) = (
            self.body(sealed.code()),
            Bits::from_fn(TAG_BITS, |at| sealed.code().get(self.body_bits() + at)),
        );
        (self.close(&body, &tag) == *sealed).then_some((body, tag))
    }

    /// What the known bits of an envelope show to someone who has its pad. A code bit counts as valid
    /// unless its mask bit is known to be 0: masked code bits are 0, and most bits are valid.
    pub fn read(&self, sealed: &Template, pad: Option<Bits>) -> Clue {
        let Some(pad) = pad else {
            return Clue::nothing(self.inner);
        };
        let [code, mask] = self.halves(&(&self.body(sealed.code()) ^ &pad));
        let [code_known, mask_known] = self.halves(&self.body(sealed.mask()));
        let occluded = &mask_known & &!&mask;
        let bits = Template::new(self.inner, code, code_known).restricted(&!&occluded);
        Clue {
            occluded,
            ..Clue::partial(bits)
        }
    }

    fn body(&self, bits: &Bits) -> Bits {
        Bits::from_words(bits.words().iter().copied(), self.body_bits())
    }

    fn halves(&self, body: &Bits) -> [Bits; 2] {
        [0, 1]
            .map(|half| body.strided(half * self.inner.column_bits(), self.inner.column_bits(), 2))
    }
}
