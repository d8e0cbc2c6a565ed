//! Circles, and the ring between two of them.

use std::f32::consts::TAU;

use super::picture::{Point, mix};

/// A circle in pixels, which may be slightly flattened. The first pixel's centre is at (0, 0).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Circle {
    /// The centre's distance from the left.
    pub x: f32,
    /// The centre's distance from the top.
    pub y: f32,
    /// The mean radius.
    pub radius: f32,
    /// The share of the radius by which it is stretched along the horizontal, and along the diagonal
    /// that falls to the right. It is squeezed by as much at right angles to each.
    pub oval: [f32; 2],
}

/// The iris between its two boundaries, whose centres may differ.
#[derive(Clone, Copy, Debug)]
pub struct Ring {
    pub pupil: Circle,
    pub iris: Circle,
}

/// The unit vector `turns` of a turn clockwise from three o'clock.
pub fn direction(turns: f32) -> Point {
    let (sin, cos) = libm::sincosf(TAU * turns);
    [cos, sin]
}

/// The middles of `count` equal sectors.
pub fn directions(count: usize) -> impl Iterator<Item = Point> {
    (0..count).map(move |at| direction((at as f32 + 0.5) / count as f32))
}

impl Circle {
    /// The point `radii` radii from the centre.
    #[inline]
    pub(super) fn point(self, [cos, sin]: Point, radii: f32) -> Point {
        let [wide, skew] = self.oval;
        let [cos, sin] = [cos + wide * cos + skew * sin, sin - wide * sin + skew * cos];
        [
            self.x + radii * self.radius * cos,
            self.y + radii * self.radius * sin,
        ]
    }

    /// How many radii a point is from the centre.
    #[inline]
    pub(super) fn radii_to(self, [x, y]: Point) -> f32 {
        let ([wide, skew], x, y) = (self.oval, x - self.x, y - self.y);
        let [x, y] = [x - wide * x - skew * y, y + wide * y - skew * x];
        (x * x + y * y).sqrt() / (self.radius * (1.0 - wide * wide - skew * skew))
    }

    pub(super) fn centre(self) -> Point {
        [self.x, self.y]
    }
}

impl Ring {
    /// Daugman's rubber sheet: `depth` runs from 0 at the pupil to 1 at the sclera.
    #[inline]
    pub fn point(self, direction: Point, depth: f32) -> Point {
        let (inner, outer) = (
            self.pupil.point(direction, 1.0),
            self.iris.point(direction, 1.0),
        );
        [
            mix(inner[0], outer[0], depth),
            mix(inner[1], outer[1], depth),
        ]
    }

    /// Nearly the inverse of [`point`](Self::point); exact on both circles.
    #[inline]
    pub fn depth(self, point: Point) -> f32 {
        let past_pupil = (self.pupil.radii_to(point) - 1.0) * self.pupil.radius;
        let before_sclera = (1.0 - self.iris.radii_to(point)) * self.iris.radius;
        past_pupil / (past_pupil + before_sclera)
    }
}
