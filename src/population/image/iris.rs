//! Finds the iris's outer boundary, from its sides, which eyelids seldom hide.

use super::boundary::Search;
use super::circle::{Circle, direction};
use super::picture::{Point, Pyramid};

const RAYS_EACH_SIDE: usize = 20;

pub fn find(pyramid: &Pyramid, pupil: Circle) -> Option<Circle> {
    let rays = sides(-25.0, 50.0);
    let search = Search { directions: &rays, ray_width: 0.07, step: 0.016, half_contrast: 0.03 };
    let (circle, merit) =
        search.cast(pyramid, pupil, 1.25..6.5).best([0.17, 0.13], |[left, right], [x, y]| {
            let balanced = 0.25 * (left + right) + 0.5 * left.min(right);
            balanced - 3.0 * x * x - 6.0 * y * y
        });
    let rays = sides(-35.0, 60.0);
    let fine = Search { directions: &rays, step: 0.012, ..search };
    let circle = fine.cast(pyramid, circle, 0.92..1.09).polish(circle, 0.05, 0.01);
    let encloses = circle.radii_to(pupil.centre()) + pupil.radius / circle.radius < 0.95;
    (merit > 0.05 && encloses).then_some(circle)
}

/// Directions to the left and right, between two angles below the horizontal.
fn sides(from_degrees: f32, to_degrees: f32) -> Vec<Point> {
    let step = (to_degrees - from_degrees) / (RAYS_EACH_SIDE - 1) as f32;
    let right = (0..RAYS_EACH_SIDE).map(|at| direction((from_degrees + at as f32 * step) / 360.0));
    right.flat_map(|[cos, sin]| [[cos, sin], [-cos, sin]]).collect()
}
