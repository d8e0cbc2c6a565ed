//! Which bits of a template a code of fixed length reads.

use crate::template::{Geometry, Template};

/// Bits spread evenly over rows, planes and columns, listed column by column. Of a finer template it
/// takes about the places that it would take of one with 2,048 bits, so error rates stay alike.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Lattice {
    /// The index of each bit in the template, rising.
    pub sites: Vec<usize>,
    /// How many it takes from each column that it uses.
    pub lanes: usize,
    /// The template's shape.
    pub geometry: Geometry,
}

impl Lattice {
    /// The bits taken from a column, unless it has fewer, or the length needs more.
    pub const LANES: usize = 16;

    /// `length` is at most the template's.
    pub fn new(geometry: Geometry, length: usize) -> Self {
        // Filters over one cell tend to agree, which would favour some words, so the first serves if it can.
        let first_filter = geometry.planes().min(2) * geometry.rows();
        let height = if first_filter * geometry.columns() >= length {
            first_filter
        } else {
            geometry.column_bits()
        };
        let lanes = height
            .min(Self::LANES)
            .max(length.div_ceil(geometry.columns()));
        let columns = length.div_ceil(lanes);
        let site = |at| {
            at / lanes * geometry.columns() / columns * geometry.column_bits()
                + at % lanes * height / lanes
        };
        Self {
            sites: (0..length).map(site).collect(),
            lanes,
            geometry,
        }
    }

    /// How many columns it uses. The last may not be full.
    pub fn columns(&self) -> usize {
        self.sites.len().div_ceil(self.lanes)
    }

    /// A template's bits on the lattice, as a template with one row for each lane.
    pub fn sample(&self, template: &Template) -> Template {
        let shape = Geometry::new(1, self.lanes, self.columns());
        let shape = shape.expect("a lattice is no larger than its template");
        Template::from_fn(shape, |site| {
            template.get(*self.sites.get(shape.index(site))?)
        })
    }
}
