//! A number for each bit of a template, and the few sums that statistics of codes need.

use fearless_simd::{dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;

use crate::simd::level;
use crate::template::{Bits, Geometry, Site, Template};

const LANES: usize = 16;
/// Four vectors at a time, so that no sum waits for the one before it.
const CHUNK: usize = 4 * LANES;

/// Cells line by line. A line is one row of one plane, and wraps round.
///
/// Every sum has a fixed order, so results are the same on every machine.
#[derive(Clone, PartialEq)]
pub(crate) struct Field {
    geometry: Geometry,
    pub cells: Vec<f32>,
}

impl Field {
    pub fn filled(geometry: Geometry, value: f32) -> Self {
        Self {
            geometry,
            cells: vec![value; geometry.bits()],
        }
    }

    pub fn from_fn(geometry: Geometry, mut cell: impl FnMut(Site) -> f32) -> Self {
        let mut cells = Vec::with_capacity(geometry.bits());
        for plane in 0..geometry.planes() {
            for row in 0..geometry.rows() {
                cells.extend(
                    (0..geometry.columns()).map(|column| cell(Site { plane, row, column })),
                );
            }
        }
        Self { geometry, cells }
    }

    /// 1 at the ones, and 0 elsewhere.
    pub fn of_bits(geometry: Geometry, bits: &Bits) -> Self {
        Self::from_fn(geometry, |site| {
            f32::from(u8::from(bits.get(geometry.index(site))))
        })
    }

    /// 1 for a one, -1 for a zero, and 0 for a masked bit.
    pub fn of_template(template: &Template) -> Self {
        let [code, mask] =
            [template.code(), template.mask()].map(|bits| Self::of_bits(template.geometry(), bits));
        code.zip(&mask, |code, mask| (2.0 * code - 1.0) * mask)
    }

    /// The inverse of [`of_template`](Self::of_template).
    pub fn template(&self) -> Template {
        Template::new(
            self.geometry,
            self.bits(|cell| cell > 0.0),
            self.bits(|cell| cell != 0.0),
        )
    }

    /// A 1 for each cell that passes `test`.
    pub fn bits(&self, test: impl Fn(f32) -> bool) -> Bits {
        let mut words = vec![0; self.cells.len().div_ceil(64)];
        let stride = self.geometry.column_bits();
        for (line, cells) in self.lines().enumerate() {
            for (column, &cell) in cells.iter().enumerate() {
                let index = column * stride + line;
                words[index / 64] |= u64::from(test(cell)) << (index % 64);
            }
        }
        Bits::from_words(words, self.cells.len())
    }

    pub fn geometry(&self) -> Geometry {
        self.geometry
    }

    pub fn lines(&self) -> std::slice::ChunksExact<'_, f32> {
        self.cells.chunks_exact(self.geometry.columns())
    }

    #[inline]
    pub fn map(&self, change: impl Fn(f32) -> f32) -> Self {
        let mut field = self.clone();
        for cell in &mut field.cells {
            *cell = change(*cell);
        }
        field
    }

    #[inline]
    pub fn zip(&self, other: &Self, join: impl Fn(f32, f32) -> f32) -> Self {
        let mut field = self.clone();
        for (cell, &other) in field.cells.iter_mut().zip(&other.cells) {
            *cell = join(*cell, other);
        }
        field
    }

    /// This field, and `weight` times another.
    pub fn plus(&self, weight: f32, other: &Self) -> Self {
        self.zip(other, |own, other| own + weight * other)
    }

    /// 1 or -1 for each cell.
    pub fn signs(&self) -> Self {
        self.map(|cell| 1.0_f32.copysign(cell))
    }

    pub fn times(&self, other: &Self) -> Self {
        self.zip(other, |own, other| own * other)
    }

    pub fn dot(&self, other: &Self) -> f32 {
        dot(&self.cells, &other.cells)
    }

    pub fn sum(&self) -> f32 {
        self.dot(&Self::filled(self.geometry, 1.0))
    }

    /// For each lag from `-reach` to `reach`, the sum of `self[column] * other[column + lag]`.
    pub fn lagged_dots(&self, other: &Self, reach: usize) -> Vec<f32> {
        let (wrapped, stride) = (other.wrapped(reach), self.geometry.columns() + 2 * reach);
        let mut spaced = vec![0.0; self.geometry.column_bits() * stride];
        for (spaced, line) in spaced.chunks_exact_mut(stride).zip(self.lines()) {
            spaced[..line.len()].copy_from_slice(line);
        }
        spaced.resize((spaced.len() - 2 * reach).next_multiple_of(CHUNK), 0.0);
        (0..=2 * reach)
            .map(|start| dot(&spaced, &wrapped[start..][..spaced.len()]))
            .collect()
    }

    /// The sum of `weight * self[column + lag]`, with one weight for each lag from `-reach` to `reach`.
    pub fn blurred(&self, weights: &[f32]) -> Self {
        let terms: Vec<_> = weights
            .iter()
            .copied()
            .enumerate()
            .filter(|&(_, weight)| weight != 0.0)
            .collect();
        let stride = self.geometry.columns() + weights.len() - 1;
        self.combined(weights.len() / 2, |line| (line * stride, &terms))
    }

    /// Filters each row across its planes. `taps[plane][source]` has one weight for each lag.
    pub fn along_rows(&self, taps: &[Vec<Vec<f32>>]) -> Self {
        let (rows, lags) = (self.geometry.rows(), taps[0][0].len());
        let stride = self.geometry.columns() + lags - 1;
        let terms = |sources: &Vec<Vec<f32>>| {
            let each = sources.iter().enumerate();
            each.flat_map(|(source, weights)| {
                (source * rows * stride..).zip(weights.iter().copied())
            })
            .collect()
        };
        let terms: Vec<Vec<_>> = taps.iter().map(terms).collect();
        self.combined(lags / 2, |line| (line % rows * stride, &terms[line / rows]))
    }

    /// Mixes the rows of each plane by `weights[row][source]`.
    pub fn across_rows(&self, weights: &[Vec<f32>]) -> Self {
        let (rows, columns) = (self.geometry.rows(), self.geometry.columns());
        let terms = |weights: &Vec<f32>| {
            (0..)
                .step_by(columns)
                .zip(weights.iter().copied())
                .collect()
        };
        let terms: Vec<Vec<_>> = weights.iter().map(terms).collect();
        self.combined(0, |line| {
            (line / rows * rows * columns, &terms[line % rows])
        })
    }

    /// Builds each line from weighted stretches of the wrapped cells, which are counted from a start.
    fn combined<'a>(
        &self,
        reach: usize,
        recipe: impl Fn(usize) -> (usize, &'a Vec<(usize, f32)>),
    ) -> Self {
        let (wrapped, columns) = (self.wrapped(reach), self.geometry.columns());
        let mut cells = vec![0.0; self.cells.len() + CHUNK];
        for line in 0..self.geometry.column_bits() {
            // What spills past the line's end is overwritten by the next line.
            let out = &mut cells[line * columns..][..columns.next_multiple_of(CHUNK)];
            let (start, terms) = recipe(line);
            dispatch!(level(), simd => weighted_sum(simd, &wrapped[start..], terms, out));
        }
        cells.truncate(self.cells.len());
        Self {
            geometry: self.geometry,
            cells,
        }
    }

    /// Each line with `reach` more columns at either end, and room for a last chunk to overrun.
    fn wrapped(&self, reach: usize) -> Vec<f32> {
        let columns = self.geometry.columns();
        let mut wrapped =
            Vec::with_capacity(self.geometry.column_bits() * (columns + 2 * reach) + CHUNK);
        for line in self.lines() {
            wrapped.extend_from_slice(&line[columns - reach..]);
            wrapped.extend_from_slice(line);
            wrapped.extend_from_slice(&line[..reach]);
        }
        wrapped.extend_from_slice(&[0.0; CHUNK]);
        wrapped
    }
}

/// The sum of products of two equally long slices.
pub(super) fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks(), b.as_chunks());
    let rest: f32 = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
    dispatch!(level(), simd => chunked_dot(simd, a, b)) + rest
}

#[inline(always)]
fn vectors<S: Simd>(simd: S, chunk: &[f32]) -> [f32x16<S>; 4] {
    let chunk = &chunk[..CHUNK];
    [
        f32x16::from_slice(simd, &chunk[..LANES]),
        f32x16::from_slice(simd, &chunk[LANES..2 * LANES]),
        f32x16::from_slice(simd, &chunk[2 * LANES..3 * LANES]),
        f32x16::from_slice(simd, &chunk[3 * LANES..]),
    ]
}

#[simd]
fn chunked_dot<S: Simd>(simd: S, a: &[[f32; CHUNK]], b: &[[f32; CHUNK]]) -> f32 {
    let mut sums = [f32x16::splat(simd, 0.0); 4];
    for at in 0..a.len() {
        let (a, b) = (vectors(simd, &a[at]), vectors(simd, &b[at]));
        sums = [
            sums[0] + a[0] * b[0],
            sums[1] + a[1] * b[1],
            sums[2] + a[2] * b[2],
            sums[3] + a[3] * b[3],
        ];
    }
    let mut lanes = [0.0; LANES];
    ((sums[0] + sums[1]) + (sums[2] + sums[3])).store_slice(&mut lanes);
    lanes.iter().sum()
}

#[simd]
fn weighted_sum<S: Simd>(simd: S, source: &[f32], terms: &[(usize, f32)], out: &mut [f32]) {
    for (chunk, out) in out.chunks_exact_mut(CHUNK).enumerate() {
        let (source, mut sums) = (&source[chunk * CHUNK..], [f32x16::splat(simd, 0.0); 4]);
        for &(start, weight) in terms {
            let [a, b, c, d] = vectors(simd, &source[start..]);
            sums = [
                sums[0] + a * weight,
                sums[1] + b * weight,
                sums[2] + c * weight,
                sums[3] + d * weight,
            ];
        }
        for (at, sum) in sums.into_iter().enumerate() {
            sum.store_slice(&mut out[at * LANES..][..LANES]);
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn sums_agree_with_plain_loops() {
        let random = &mut crate::random::stream(1, "field", &[]);
        // Small whole numbers add up exactly in any order.
        let mut draw = || f32::from(random.random_range(-3..=3_i8));
        for (planes, rows, columns, reach) in
            [(1, 1, 1, 0), (2, 3, 7, 3), (3, 2, 65, 9), (2, 8, 128, 16)]
        {
            let geometry = Geometry::new(planes, rows, columns).unwrap();
            let [a, b] = [(); 2].map(|()| Field::from_fn(geometry, |_| draw()));
            let mut table = |high: usize, wide: usize| -> Vec<Vec<f32>> {
                (0..high)
                    .map(|_| (0..wide).map(|_| draw()).collect())
                    .collect()
            };
            let lags = 2 * reach + 1;
            let (mix, taps) = (
                table(rows, rows),
                (0..planes).map(|_| table(planes, lags)).collect::<Vec<_>>(),
            );
            let at = |field: &Field, site: Site, lag: usize| {
                field.cells[(site.plane * rows + site.row) * columns
                    + (site.column + columns + lag - reach) % columns]
            };
            let dots = (0..lags).map(|lag| {
                geometry
                    .sites()
                    .map(|site| at(&a, site, reach) * at(&b, site, lag))
                    .sum()
            });
            assert_eq!(a.lagged_dots(&b, reach), dots.collect::<Vec<f32>>());
            let along = |site: Site| {
                let terms = (0..planes).flat_map(|plane| (0..lags).map(move |lag| (plane, lag)));
                terms
                    .map(|(plane, lag)| {
                        taps[site.plane][plane][lag] * at(&a, Site { plane, ..site }, lag)
                    })
                    .sum()
            };
            assert!(a.along_rows(&taps) == Field::from_fn(geometry, along));
            let across = |site: Site| {
                (0..rows)
                    .map(|row| mix[site.row][row] * at(&a, Site { row, ..site }, reach))
                    .sum()
            };
            assert!(a.across_rows(&mix) == Field::from_fn(geometry, across));
            assert!(Field::of_template(&a.template()) == a.map(|cell| cell.clamp(-1.0, 1.0)));
        }
    }
}
