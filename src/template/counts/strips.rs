//! A probe with all its alignments, unrolled into one strip of columns.
//!
//! Each alignment has a slot. In slot `s`, the reference's column `c` meets the strip's column
//! `c + s`. The strip of a rolled probe repeats a few columns at each end. That of a prealigned
//! probe has a whole template in each column.

use std::sync::Arc;

use crate::template::Template;

#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub column_bits: usize,
    /// The columns of a reference.
    pub columns: usize,
    pub slots: usize,
}

pub(super) struct Strips<'a> {
    pub shape: Shape,
    /// A strip runs round and round its probe's templates, taking one from each layer in turn.
    pub layers: Vec<Vec<&'a Template>>,
    /// The column of the first layer at which it starts.
    pub first_column: usize,
}

/// The slot of an alignment that is numbered as in [`shifts`](crate::template::shifts).
pub(super) fn slot(alignment: usize, slots: usize) -> usize {
    let middle = (slots - 1) / 2;
    if alignment % 2 == 1 {
        middle + alignment.div_ceil(2)
    } else {
        middle - alignment / 2
    }
}

impl Shape {
    /// The bits of a reference.
    pub fn bits(self) -> usize {
        self.columns * self.column_bits
    }

    pub fn strip_columns(self) -> usize {
        self.columns + self.slots - 1
    }

    pub fn strip_bits(self) -> usize {
        self.strip_columns() * self.column_bits
    }
}

impl<'a> Strips<'a> {
    pub fn rolled(probes: &'a [Arc<Template>], max_shift: usize) -> Self {
        let geometry = probes.first().map(|probe| probe.geometry());
        assert!(
            probes
                .iter()
                .all(|probe| Some(probe.geometry()) == geometry),
            "probes differ in geometry"
        );
        let (column_bits, columns) =
            geometry.map_or((1, 1), |shape| (shape.column_bits(), shape.columns()));
        Self {
            shape: Shape {
                column_bits,
                columns,
                slots: 2 * max_shift + 1,
            },
            layers: vec![probes.iter().map(Arc::as_ref).collect()],
            first_column: (columns - max_shift % columns) % columns,
        }
    }

    pub fn prealigned(probes: &'a [Vec<Template>]) -> Self {
        let (slots, bits) = probes
            .first()
            .map_or((1, 1), |probe| (probe.len(), probe[0].geometry().bits()));
        assert!(
            probes.iter().all(|probe| probe.len() == slots),
            "probes differ in their alignments"
        );
        assert!(
            probes
                .iter()
                .flatten()
                .all(|probe| probe.geometry().bits() == bits),
            "probes differ in size"
        );
        let mut layers = vec![Vec::new(); slots];
        for alignment in 0..slots {
            layers[slot(alignment, slots)] = probes.iter().map(|probe| &probe[alignment]).collect();
        }
        Self {
            shape: Shape {
                column_bits: bits,
                columns: 1,
                slots,
            },
            layers,
            first_column: 0,
        }
    }

    /// The number of probes.
    pub fn len(&self) -> usize {
        self.layers[0].len()
    }
}
