//! Finds the iris's outer boundary, from its sides, which eyelids seldom hide.

use std::ops::Range;

use super::boundary::{Fit, Search};
use super::circle::{Circle, direction};
use super::picture::{Point, Pyramid};

const RAYS_EACH_SIDE: usize = 20;
/// The iris's radius in pupil radii.
const RADII: Range<f32> = 1.25..6.5;
/// How far the two centres may lie apart, across and down, in iris radii.
const MAX_OFFSET: Point = [0.17, 0.13];

/// The likeliest boundary round a pupil, with a merit of up to 1.
pub fn find(pyramid: &Pyramid, pupil: Circle) -> (Circle, f32) {
    let rays = sides(-25.0, 50.0);
    let search = search(&rays, 0.016);
    let fan = search.cast(
        pyramid,
        Circle {
            oval: [0.0; 2],
            ..pupil
        },
        RADII,
    );
    fan.best(MAX_OFFSET, |[left, right], offset, radius| {
        // An eyelid or a shadow may give a strong edge on one side, but seldom on both.
        let support = 0.25 * (left + right) + 0.5 * left.min(right);
        support * plausibility(offset, pupil.radius / radius)
    })
}

/// Places the boundary to a fraction of a pixel.
pub fn refine(pyramid: &Pyramid, iris: Circle) -> Circle {
    let fit = Fit {
        tolerance: 0.08,
        height_stiffness: 0.05,
        oval_stiffness: 0.1,
    };
    search(&sides(-35.0, 60.0), 0.012)
        .cast(pyramid, iris, 0.92..1.09)
        .polish(iris, fit)
}

fn search(directions: &[Point], step: f32) -> Search<'_> {
    Search {
        directions,
        ray_width: 0.07,
        step,
        half_contrast: 0.03,
        ceiling: f32::MAX,
    }
}

/// 1 for a centred pupil of 0.25 to 0.62 of the iris's radius, and less for rarer eyes.
fn plausibility([x, y]: Point, dilation: f32) -> f32 {
    let odd_size = 4.0 * (dilation - 0.62).max(0.0) + 1.5 * (0.25 - dilation).max(0.0);
    (1.0 - 8.0 * x * x - 16.0 * y * y - odd_size).max(0.0)
}

/// Directions to the left and right, between two angles below the horizontal.
fn sides(from_degrees: f32, to_degrees: f32) -> Vec<Point> {
    let step = (to_degrees - from_degrees) / (RAYS_EACH_SIDE - 1) as f32;
    let right = (0..RAYS_EACH_SIDE).map(|at| direction((from_degrees + at as f32 * step) / 360.0));
    right
        .flat_map(|[cos, sin]| [[cos, sin], [-cos, sin]])
        .collect()
}
