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
    /// Brighter tones are cut to this, which hides edges between things brighter than the one sought.
    pub ceiling: f32,
}

/// How a fit treats edges that stray from the circle, and how freely the circle follows them.
#[derive(Clone, Copy)]
pub struct Fit {
    /// An edge counts for less the further it is from the circle, and for nothing past so many radii.
    pub tolerance: f32,
    /// Holds the centre's height, which edges at the sides alone leave loose.
    pub height_stiffness: f32,
    /// Holds the circle round.
    pub oval_stiffness: f32,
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
                .map(|[a, b, c]| tone((a + b + c) / 3.0).min(self.ceiling))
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
    /// radius from the rays' origin. `merit` gets the mean evidence on the left and on the right, that
    /// offset, and the radius.
    pub fn best(&self, max_offset: Point, merit: impl Fn([f32; 2], Point, f32) -> f32) -> (Circle, f32) {
        let Search { directions, step, .. } = *self.search;
        let samples = self.rays[0].len();
        let radii: Vec<f32> = (0..samples).map(|at| self.radius(at as f32)).collect();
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
                let merit = merit([left * scale, right * scale], offset, radii[at]);
                if merit > best.1 {
                    let circle = Circle { radius: radii[at], ..self.first };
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

    /// The share of rays with a clear edge within about `tolerance` radii of `circle`.
    pub fn agreement(&self, circle: Circle, tolerance: f32) -> f32 {
        let near = |(point, evidence): (Point, f32)| {
            let miss = (circle.radii_to(point) - 1.0) / tolerance;
            (4.0 * evidence).min(1.0) / (1.0 + miss * miss)
        };
        self.edges().map(near).sum::<f32>() / self.rays.len() as f32
    }

    /// Moves `start` to fit the rays' edges, by reweighted least squares.
    pub fn polish(&self, start: Circle, fit: Fit) -> Circle {
        let edges: Vec<_> = self.edges().collect();
        // The axes are x, y, the radius and the two parts of the oval, all in pixels.
        let stiffness = [0.0, fit.height_stiffness, 0.0, fit.oval_stiffness, fit.oval_stiffness];
        (0..24).fold(start, |circle, _| {
            let [wide, skew] = circle.oval.map(|part| part * circle.radius);
            let strain = [0.0, circle.y - start.y, 0.0, wide, skew];
            let mut pull: [f32; 5] = std::array::from_fn(|axis| -stiffness[axis] * strain[axis]);
            let mut weights = stiffness.map(|stiffness| stiffness + 1e-3);
            for &(point, evidence) in &edges {
                let miss = circle.radii_to(point) - 1.0;
                let nearness = (1.0 - miss * miss / (fit.tolerance * fit.tolerance)).max(0.0);
                let weight = evidence * nearness * nearness / self.rays.len() as f32;
                let [cos, sin] = [point[0] - circle.x, point[1] - circle.y].map(|part| part / circle.radius);
                for (axis, slope) in
                    [cos, sin, 1.0, cos * cos - sin * sin, 2.0 * cos * sin].iter().enumerate()
                {
                    pull[axis] += weight * slope * miss * circle.radius;
                    weights[axis] += weight * slope * slope;
                }
            }
            // The axes aren't independent, and whole steps on all of them could overshoot.
            let step: [f32; 5] = std::array::from_fn(|axis| 0.5 * pull[axis] / weights[axis]);
            let oval = [wide + step[3], skew + step[4]].map(|part| part / circle.radius);
            Circle { x: circle.x + step[0], y: circle.y + step[1], radius: circle.radius + step[2], oval }
        })
    }
}
