//! Fits a circle to an edge that is darker inside, on rays cast from a point near its centre.
//!
//! Radii grow by a constant ratio along a ray. A circle whose centre is off by a given share of its
//! radius then has one shape at every size, and all sizes are scored in one pass.

use std::ops::Range;

use super::circle::Circle;
use super::picture::{Point, Pyramid, tone};

/// Slopes compare this many samples on either side.
const REACH: usize = 3;

/// What to look for.
pub struct Search<'a> {
    pub directions: &'a [Point],
    /// The angle, in radians, over which each ray is averaged.
    pub ray_width: f32,
    /// The logarithm of the ratio between neighbouring radii.
    pub step: f32,
    /// A step in tone that counts half as much as the strongest, so that no lash outvotes a boundary.
    pub half_contrast: f32,
}

/// The evidence for an edge along each ray, from -1 to 1.
pub struct Fan<'a> {
    search: &'a Search<'a>,
    /// The circle through the first sample of every ray.
    first: Circle,
    rays: Vec<Vec<f32>>,
}

impl Search<'_> {
    /// Casts rays from the centre of `around`, over a range of multiples of its radius.
    pub fn cast(&self, pyramid: &Pyramid, around: Circle, radii: Range<f32>) -> Fan<'_> {
        let first = Circle { radius: around.radius * radii.start, ..around };
        let samples = (libm::logf(radii.end / radii.start) / self.step) as usize + 1;
        let rings: Vec<_> = (0..samples + 2 * REACH)
            .map(|at| libm::expf((at as f32 - REACH as f32) * self.step))
            .map(|radii| (radii, pyramid.for_spacing(radii * first.radius * self.step)))
            .collect();
        let ray = |&[cos, sin]: &Point| {
            let strands = [-1.0 / 3.0, 0.0, 1.0 / 3.0].map(|side| side * self.ray_width);
            let strands = strands.map(|turn| [cos - turn * sin, sin + turn * cos]);
            let tones: Vec<f32> = (rings.iter())
                .map(|&(radii, level)| strands.map(|strand| level.at(first.point(strand, radii))))
                .map(|[a, b, c]| tone((a + b + c) / 3.0))
                .collect();
            tones.windows(2 * REACH + 1).map(|tones| self.evidence(tones)).collect()
        };
        Fan { search: self, first, rays: self.directions.iter().map(ray).collect() }
    }

    fn evidence(&self, tones: &[f32]) -> f32 {
        let rise = (1..=REACH).map(|by| tones[REACH + by] - tones[REACH - by]).sum::<f32>() / REACH as f32;
        rise / (rise.abs() + self.half_contrast)
    }
}

impl Fan<'_> {
    /// The circle that `merit` likes best among those whose centres are within `max_offset` of their
    /// radius from the rays' origin. `merit` gets the mean evidence on the left and on the right, and
    /// that offset.
    pub fn best(&self, max_offset: Point, merit: impl Fn([f32; 2], Point) -> f32) -> (Circle, f32) {
        let Search { directions, step, .. } = *self.search;
        let samples = self.rays[0].len();
        let spacing = 1.5 * step;
        let [across, down] = max_offset.map(|most| (most / spacing) as i32);
        let mut best = (self.first, f32::MIN);
        for (x, y) in (-down..=down).flat_map(|y| (-across..=across).map(move |x| (x, y))) {
            let offset = [x as f32 * spacing, y as f32 * spacing];
            let mut sides = [vec![0.0; samples], vec![0.0; samples]];
            for (ray, &[cos, sin]) in self.rays.iter().zip(directions) {
                // To second order, the logarithm of the distance to the offset circle.
                let along = offset[0] * cos + offset[1] * sin;
                let stretch = along - 0.5 * (offset[0] * offset[0] + offset[1] * offset[1]);
                let shift = (stretch / step + 0.5_f32.copysign(stretch)) as isize;
                let sums = sides[usize::from(cos > 0.0)].iter_mut().skip((-shift).max(0) as usize);
                sums.zip(ray.iter().skip(shift.max(0) as usize)).for_each(|(sum, evidence)| *sum += evidence);
            }
            let scale = 2.0 / directions.len() as f32;
            for (at, (left, right)) in sides[0].iter().zip(&sides[1]).enumerate() {
                let merit = merit([left * scale, right * scale], offset);
                if merit > best.1 {
                    let circle = Circle { radius: self.radius(at as f32), ..self.first };
                    let [x, y] = circle.point(offset, 1.0);
                    best = (Circle { x, y, ..circle }, merit);
                }
            }
        }
        best
    }

    fn radius(&self, sample: f32) -> f32 {
        self.first.radius * libm::expf(sample * self.search.step)
    }

    /// Each ray's strongest edge, placed between samples, and its evidence.
    fn edges(&self) -> impl Iterator<Item = (Point, f32)> {
        self.rays.iter().zip(self.search.directions).filter_map(|(ray, &direction)| {
            let peaks = ray.windows(3).enumerate().filter(|(_, w)| w[1] > w[0].max(0.0) && w[1] >= w[2]);
            let (at, w) = peaks.max_by(|a, b| a.1[1].total_cmp(&b.1[1]))?;
            let sample = at as f32 + 1.0 + 0.5 * (w[2] - w[0]) / ((w[1] - w[0]) + (w[1] - w[2]));
            Some((self.first.point(direction, self.radius(sample) / self.first.radius), w[1]))
        })
    }

    /// Moves `start` to fit the rays' edges by least squares. An edge counts for less the further it
    /// is from the circle, and for nothing past `tolerance` radii. `stiffness` holds the centre's
    /// height, which edges at the sides alone leave loose.
    pub fn polish(&self, start: Circle, tolerance: f32, stiffness: f32) -> Circle {
        let edges: Vec<_> = self.edges().collect();
        (0..24).fold(start, |circle, _| {
            let (mut pull, mut weights) = ([0.0; 3], [1e-3; 3]);
            for &(point, evidence) in &edges {
                let radii = circle.radii_to(point);
                let miss = (radii - 1.0) / tolerance;
                let nearness = (1.0 - miss * miss).max(0.0);
                let weight = evidence * nearness * nearness / self.rays.len() as f32;
                let slopes =
                    [(point[0] - circle.x) / circle.radius, (point[1] - circle.y) / circle.radius, 1.0];
                for (axis, slope) in slopes.into_iter().enumerate() {
                    pull[axis] += weight * slope * (radii - 1.0) * circle.radius;
                    weights[axis] += weight * slope * slope;
                }
            }
            pull[1] += stiffness * (start.y - circle.y);
            weights[1] += stiffness;
            // The axes aren't independent, and whole steps on all three could overshoot.
            let [x, y, radius] = [0, 1, 2].map(|axis| 0.6 * pull[axis] / weights[axis]);
            Circle { x: circle.x + x, y: circle.y + y, radius: circle.radius + radius }
        })
    }
}
