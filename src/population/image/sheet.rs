//! Unwraps the iris into rows and columns.

use super::circle::{Ring, directions};
use super::occlusion::Occlusion;
use super::picture::{Pyramid, mix, tone};
use crate::template::Geometry;

/// Cells average enough samples to make at least this many from pupil to sclera, and round the eye.
const SAMPLES: [usize; 2] = [60, 480];
/// The depths at which the rows start and end: clear of both boundaries, which are alike in every eye.
const DEPTHS: [f32; 2] = [0.03, 0.88];

/// The unwrapped iris. Cell (row, column) is at `column * rows + row`.
pub struct Sheet {
    pub cells: Vec<f32>,
    pub valid: Vec<bool>,
}

impl Sheet {
    pub fn unwrap(
        pyramid: &Pyramid,
        ring: Ring,
        occlusion: &Occlusion,
        geometry: Geometry,
    ) -> Self {
        let (rows, columns) = (geometry.rows(), geometry.columns());
        let (deep, wide) = (SAMPLES[0].div_ceil(rows), SAMPLES[1].div_ceil(columns));
        let level = pyramid.for_spacing((ring.iris.radius - ring.pupil.radius) / SAMPLES[0] as f32);
        let depth = |at: usize| {
            mix(
                DEPTHS[0],
                DEPTHS[1],
                (at as f32 + 0.5) / (rows * deep) as f32,
            )
        };
        let depths: Vec<f32> = (0..rows * deep).map(depth).collect();
        let mut sums = vec![(0.0, 0); rows * columns];
        for (ray, direction) in directions(columns * wide).enumerate() {
            for (sum, depths) in sums[ray / wide * rows..]
                .iter_mut()
                .zip(depths.chunks(deep))
            {
                let points = depths.iter().map(|&depth| ring.point(direction, depth));
                for point in points.filter(|&point| !occlusion.hides(point)) {
                    *sum = (sum.0 + level.at(point), sum.1 + 1);
                }
            }
        }
        let mut sheet = Self {
            cells: sums
                .iter()
                .map(|&(sum, seen)| tone(sum / seen.max(1) as f32))
                .collect(),
            valid: sums
                .iter()
                .map(|&(_, seen)| 3 * seen >= 2 * deep * wide)
                .collect(),
        };
        (0..rows).for_each(|row| sheet.bridge(row, geometry));
        sheet
    }

    /// Draws a straight line across each masked stretch of a row, so that the filter meets no step
    /// there, which would set the valid bits nearby alike in every eye.
    fn bridge(&mut self, row: usize, geometry: Geometry) {
        let columns = geometry.columns();
        let cell = |column: usize| column % columns * geometry.rows() + row;
        let seen: Vec<usize> = (0..columns)
            .filter(|&column| self.valid[cell(column)])
            .collect();
        let ends = seen
            .iter()
            .skip(1)
            .copied()
            .chain(seen.first().map(|first| first + columns));
        for (&from, to) in seen.iter().zip(ends) {
            for column in from + 1..to {
                let share = (column - from) as f32 / (to - from) as f32;
                self.cells[cell(column)] = mix(self.cells[cell(from)], self.cells[cell(to)], share);
            }
        }
    }
}
