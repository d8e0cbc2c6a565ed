//! One committed word, as far as it is known.

use super::Lattice;
use super::code::Built;
use super::commitment::{Key, Sketch};
use super::hash::agrees;
use crate::codes::{BinaryCode, HadamardReedSolomon};
use crate::template::{Bits, Template};

/// A codeword added to some bits of the reference, and the hash of its key.
pub struct Offset<'a> {
    pub(super) sketch: &'a Sketch,
    /// For each bit of the codeword: its place in the template and the stored sum, unless it is masked or unknown.
    pub(crate) bits: Vec<Option<(usize, bool)>>,
    pub(super) hash: Vec<Option<bool>>,
    /// Whether all but the hash is known.
    pub(super) complete: bool,
}

impl Offset<'_> {
    pub(super) fn open(&self, probe: &Template) -> Option<Template> {
        let noisy =
            |bit: &Option<(usize, bool)>| bit.and_then(|(site, sum)| Some(probe.get(site)? ^ sum));
        self.confirm(
            &self
                .code()
                .decode(&self.bits.iter().map(noisy).collect::<Vec<_>>())?,
        )
    }

    /// The reference's bits, unless the hash shows that the codeword's message is not this one.
    pub(crate) fn confirm(&self, message: &[bool]) -> Option<Template> {
        if self.sketch.key == Key::Bound && !agrees(message, &self.hash) {
            return None;
        }
        let coded = self.bits.iter().zip(self.code().encode(message));
        let enrolled: Vec<_> = coded
            .filter_map(|(bit, coded)| bit.map(|(site, sum)| (site, sum ^ coded)))
            .collect();
        if self.sketch.key == Key::Generated
            && self.can_check()
            && !agrees(
                &self.sketch.generate(enrolled.iter().map(|&(_, bit)| bit)),
                &self.hash,
            )
        {
            return None;
        }
        let mut reference = Template::blank(self.sketch.lattice.geometry);
        enrolled
            .into_iter()
            .for_each(|(site, bit)| reference.set(site, Some(bit)));
        Some(reference)
    }

    pub(crate) fn code(&self) -> &dyn BinaryCode {
        self.sketch.built.code()
    }

    /// A generated key depends on every bit, so with part of a sketch its hash says nothing.
    pub(super) fn can_check(&self) -> bool {
        self.sketch.key == Key::Bound || self.complete
    }

    /// The code, if it is made of blocks. Its bits then lie in the lattice's order.
    pub(crate) fn blocks(&self) -> Option<&HadamardReedSolomon> {
        if let Built::Blocks(code) = &self.sketch.built {
            Some(code)
        } else {
            None
        }
    }

    pub(crate) fn lattice(&self) -> &Lattice {
        &self.sketch.lattice
    }

    /// The codeword of each single message bit.
    pub(crate) fn basis(&self) -> &[Bits] {
        let code = self.code();
        let row = |bit| {
            code.encode(
                &(0..code.dimension())
                    .map(|at| at == bit)
                    .collect::<Vec<_>>(),
            )
        };
        self.sketch.basis.get_or_init(|| {
            (0..code.dimension())
                .map(|bit| row(bit).into_iter().collect())
                .collect()
        })
    }
}
