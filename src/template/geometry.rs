//! The shape of a template, and the order of its bits.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Planes (such as real and imaginary), rows (pupil first) and columns (round the eye).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Geometry {
    planes: usize,
    rows: usize,
    columns: usize,
}

/// The place of one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Site {
    pub plane: usize,
    pub row: usize,
    pub column: usize,
}

/// A shape that is empty or too large.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a template of {0} must have from 1 to {max} bits", max = Geometry::MAX_BITS)]
pub struct GeometryError(Geometry);

impl Geometry {
    /// The most bits in a template: 64 times open-iris's.
    pub const MAX_BITS: usize = 1 << 20;

    /// Checks the size.
    pub fn new(planes: usize, rows: usize, columns: usize) -> Result<Self, GeometryError> {
        let geometry = Self {
            planes,
            rows,
            columns,
        };
        match planes.saturating_mul(rows).saturating_mul(columns) {
            1..=Self::MAX_BITS => Ok(geometry),
            _ => Err(GeometryError(geometry)),
        }
    }

    /// Bit planes. They come in pairs, real then imaginary, one pair per filter.
    pub fn planes(self) -> usize {
        self.planes
    }

    /// Rings, from the pupil outwards.
    pub fn rows(self) -> usize {
        self.rows
    }

    /// Angular steps. A rotation of the eye rolls them.
    pub fn columns(self) -> usize {
        self.columns
    }

    /// Bits in one column.
    pub fn column_bits(self) -> usize {
        self.planes * self.rows
    }

    /// Bits in all.
    pub fn bits(self) -> usize {
        self.column_bits() * self.columns
    }

    /// Where a site's bit is kept. Columns vary slowest, so a shift is a rotation of the bits
    /// and an angular sector is a range.
    #[inline]
    pub fn index(self, site: Site) -> usize {
        (site.column * self.planes + site.plane) * self.rows + site.row
    }

    /// The inverse of [`index`](Self::index).
    #[inline]
    pub fn site(self, index: usize) -> Site {
        let (stack, row) = (index / self.rows, index % self.rows);
        Site {
            plane: stack % self.planes,
            row,
            column: stack / self.planes,
        }
    }

    /// Every site, in the order of the bits.
    pub fn sites(self) -> impl Iterator<Item = Site> {
        (0..self.columns).flat_map(move |column| {
            (0..self.planes)
                .flat_map(move |plane| (0..self.rows).map(move |row| Site { plane, row, column }))
        })
    }
}

impl fmt::Display for Geometry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} rows x {} columns x {} planes",
            self.rows, self.columns, self.planes
        )
    }
}
