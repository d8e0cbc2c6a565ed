//! Fits a circle to an edge that is darker inside, on rays cast from a point near its centre.
//!
//! Radii grow by a constant ratio along a ray. A circle whose centre is off by a given share of its
//! radius then has one shape at every size, and all sizes are scored in one pass.

use std::ops::Range;

use super::circle::Circle;
use super::picture::{Point, Pyramid, tone};

/// Slopes compare this many samples on either side.
const REACH: usize = 3;
/// Radii summed in one go.
const LANES: usize = 8;
/// Zeros at each end of a ray: more than any offset shifts it by, with [`LANES`] to spare.
const PADDING: usize = 32;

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
    samples: usize,
    rays: Vec<Vec<f32>>,
}

impl Search<'_> {
    /// Casts rays from the centre of `around`, over a range of multiples of its radius.
    pub fn cast(&self, pyramid: &Pyramid, around: Circle, radii: Range<f32>) -> Fan<'_> {
        let first = Circle {
            radius: around.radius * radii.start,
            ..around
        };
        let samples = (libm::logf(radii.end / radii.start) / self.step) as usize + 1;
        let rings: Vec<_> = (0..samples + 2 * REACH)
            .map(|at| libm::expf((at as f32 - REACH as f32) * self.step))
            .map(|radii| (radii, pyramid.for_spacing(radii * first.radius * self.step)))
            .collect();
        let ray = |&[cos, sin]: &Point| {
            let strands = [-1.0 / 3.0, 0.0, 1.0 / 3.0].map(|side| side * self.ray_width);
            let strands = strands.map(|turn| [cos - turn * sin, sin + turn * cos]);
            let tones: Vec<f32> = (rings.iter())
                .map(|&(radii, level)| {
                    let at = |strand: usize| level.at(first.point(strands[strand], radii));
                    tone((at(0) + at(1) + at(2)) / 3.0).min(self.ceiling)
                })
                .collect();
            let mut ray = vec![0.0; samples + 2 * PADDING];
            for (evidence, tones) in ray[PADDING..].iter_mut().zip(tones.windows(2 * REACH + 1)) {
                *evidence = self.evidence(tones);
            }
            ray
        };
        Fan {
            search: self,
            first,
            samples,
            rays: self.directions.iter().map(ray).collect(),
        }
    }

    fn evidence(&self, tones: &[f32]) -> f32 {
        let rise = (1..=REACH)
            .map(|by| tones[REACH + by] - tones[REACH - by])
            .sum::<f32>()
            / REACH as f32;
        rise / (rise.abs() + self.half_contrast)
    }
}

impl Fan<'_> {
    /// The circle that `merit` likes best among those whose centres are within `max_offset` of their
    /// radius from the rays' origin. `merit` gets the mean evidence on the left and on the right, that
    /// offset, and the radius.
    pub fn best(
        &self,
        max_offset: Point,
        merit: impl Fn([f32; 2], Point, f32) -> f32,
    ) -> (Circle, f32) {
        let radii: Vec<f32> = (0..self.samples).map(|at| self.radius(at as f32)).collect();
        let spacing = 1.5 * self.search.step;
        let [across, down] = max_offset.map(|most| (most / spacing) as i32);
        let scale = 2.0 / self.rays.len() as f32;
        let mut sides = [(); 2].map(|()| vec![0.0; self.samples.next_multiple_of(LANES)]);
        let (mut merits, mut best) = (Vec::new(), (self.first, f32::MIN));
        for (x, y) in (-down..=down).flat_map(|y| (-across..=across).map(move |x| (x, y))) {
            let offset = [x as f32 * spacing, y as f32 * spacing];
            self.sum_along_circles(offset, &mut sides);
            merits.clear();
            let sums = sides[0].iter().zip(&sides[1]).zip(&radii);
            merits.extend(sums.map(|((left, right), &radius)| {
                merit([left * scale, right * scale], offset, radius)
            }));
            for (&merit, &radius) in merits.iter().zip(&radii) {
                if merit > best.1 {
                    let circle = Circle {
                        radius,
                        ..self.first
                    };
                    let [x, y] = circle.point(offset, 1.0);
                    best = (Circle { x, y, ..circle }, merit);
                }
            }
        }
        best
    }

    /// For each radius, the evidence on the left and on the right of the circle at `offset`.
    fn sum_along_circles(&self, [x, y]: Point, sides: &mut [Vec<f32>; 2]) {
        sides.iter_mut().for_each(|side| side.fill(0.0));
        for (ray, &[cos, sin]) in self.rays.iter().zip(self.search.directions) {
            // To second order, the logarithm of the distance to the offset circle.
            let stretch = x * cos + y * sin - 0.5 * (x * x + y * y);
            let shift = (stretch / self.search.step + 0.5_f32.copysign(stretch)) as i32;
            let evidence = ray[(PADDING as i32 + shift) as usize..]
                .as_chunks::<LANES>()
                .0;
            for (sums, evidence) in sides[usize::from(cos > 0.0)]
                .as_chunks_mut::<LANES>()
                .0
                .iter_mut()
                .zip(evidence)
            {
                *sums = std::array::from_fn(|lane| sums[lane] + evidence[lane]);
            }
        }
    }

    fn radius(&self, sample: f32) -> f32 {
        self.first.radius * libm::expf(sample * self.search.step)
    }

    /// Each ray's strongest edge, placed between samples, and its evidence.
    fn edges(&self) -> impl Iterator<Item = (Point, f32)> {
        self.rays
            .iter()
            .zip(self.search.directions)
            .filter_map(|(ray, &direction)| {
                let ray = &ray[PADDING..][..self.samples];
                let peaks = ray
                    .windows(3)
                    .enumerate()
                    .filter(|(_, w)| w[1] > w[0].max(0.0) && w[1] >= w[2]);
                let (at, w) = peaks.max_by(|a, b| a.1[1].total_cmp(&b.1[1]))?;
                let sample =
                    at as f32 + 1.0 + 0.5 * (w[2] - w[0]) / ((w[1] - w[0]) + (w[1] - w[2]));
                Some((
                    self.first
                        .point(direction, self.radius(sample) / self.first.radius),
                    w[1],
                ))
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
        let stiffness = [
            0.0,
            fit.height_stiffness,
            0.0,
            fit.oval_stiffness,
            fit.oval_stiffness,
        ];
        (0..24).fold(start, |circle, _| {
            let [wide, skew] = circle.oval.map(|part| part * circle.radius);
            let strain = [0.0, circle.y - start.y, 0.0, wide, skew];
            let mut pull: [f32; 5] = std::array::from_fn(|axis| -stiffness[axis] * strain[axis]);
            let mut weights = stiffness.map(|stiffness| stiffness + 1e-3);
            for &(point, evidence) in &edges {
                let miss = circle.radii_to(point) - 1.0;
                let nearness = (1.0 - miss * miss / (fit.tolerance * fit.tolerance)).max(0.0);
                let weight = evidence * nearness * nearness / self.rays.len() as f32;
                let [cos, sin] =
                    [point[0] - circle.x, point[1] - circle.y].map(|part| part / circle.radius);
                for (axis, slope) in [cos, sin, 1.0, cos * cos - sin * sin, 2.0 * cos * sin]
                    .iter()
                    .enumerate()
                {
                    pull[axis] += weight * slope * miss * circle.radius;
                    weights[axis] += weight * slope * slope;
                }
            }
            // The axes aren't independent, and whole steps on all of them could overshoot.
            let step: [f32; 5] = std::array::from_fn(|axis| 0.5 * pull[axis] / weights[axis]);
            let oval = [wide + step[3], skew + step[4]].map(|part| part / circle.radius);
            Circle {
                x: circle.x + step[0],
                y: circle.y + step[1],
                radius: circle.radius + step[2],
                oval,
            }
        })
    }
}
