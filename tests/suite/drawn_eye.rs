//! Draws eyes whose circles, eyelids and texture are known.

use std::f32::consts::TAU;

use image::{GrayImage, Luma};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Knots of the iris's texture, from pupil to sclera and round the eye.
const KNOTS: [usize; 2] = [12, 56];

/// One photograph. Circles are `[x, y, radius]` in pixels.
#[derive(Clone, Debug)]
pub struct DrawnEye {
    pub size: [u32; 2],
    pub pupil: [f32; 3],
    pub iris: [f32; 3],
    /// Seeds the texture.
    pub eye: u64,
    /// Seeds the sensor's noise.
    pub capture: u64,
    /// How far the texture is turned clockwise.
    pub turns: f32,
    /// How far the upper and lower lids are from the iris's centre, in iris radii.
    pub opening: [f32; 2],
    pub highlights: Vec<[f32; 3]>,
}

impl DrawnEye {
    /// A 320 x 240 capture. Those of one eye differ in place, dilation, rotation and noise.
    pub fn new(eye: u64, capture: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(eye << 32 | capture);
        let mut within = |most: f32| random.random_range(-most..most);
        let iris = [
            160.0 + within(25.0),
            120.0 + within(15.0),
            80.0 + within(6.0),
        ];
        let pupil = [
            iris[0] + within(5.0),
            iris[1] + within(3.0),
            30.0 + within(7.0),
        ];
        let opening = [0.75 + within(0.1), 0.9 + within(0.05)];
        let highlights = vec![[pupil[0] + 8.0, pupil[1] + 5.0, 4.0]];
        Self {
            size: [320, 240],
            pupil,
            iris,
            eye,
            capture,
            turns: within(0.01),
            opening,
            highlights,
        }
    }

    /// The same view with `factor` times as many pixels each way.
    pub fn scaled(mut self, factor: f32) -> Self {
        self.size = self.size.map(|side| (side as f32 * factor) as u32);
        for circle in [&mut self.pupil, &mut self.iris]
            .into_iter()
            .chain(&mut self.highlights)
        {
            *circle = circle.map(|part| part * factor);
        }
        self
    }

    pub fn draw(&self) -> GrayImage {
        let mut random = ChaCha8Rng::seed_from_u64(self.eye);
        let knots: Vec<f32> = (0..KNOTS[0] * KNOTS[1])
            .map(|_| random.random_range(-25.0..25.0))
            .collect();
        let mut noise = ChaCha8Rng::seed_from_u64(!(self.eye << 32 | self.capture));
        GrayImage::from_fn(self.size[0], self.size[1], |x, y| {
            Luma(
                [
                    (self.level(&knots, [x as f32, y as f32]) + noise.random_range(-4.0..4.0))
                        as u8,
                ],
            )
        })
    }

    /// Whether an eyelid covers a point.
    pub fn is_under_lid(&self, [x, y]: [f32; 2]) -> bool {
        let [across, down] = [
            (x - self.iris[0]) / self.iris[2],
            (y - self.iris[1]) / self.iris[2],
        ];
        let narrowing = 0.22 * across * across;
        down < narrowing - self.opening[0] || down > self.opening[1] - narrowing
    }

    fn level(&self, knots: &[f32], point: [f32; 2]) -> f32 {
        let past = |[x, y, radius]: [f32; 3]| libm::hypotf(point[0] - x, point[1] - y) - radius;
        if self
            .highlights
            .iter()
            .any(|&highlight| past(highlight) < 0.0)
        {
            255.0
        } else if self.is_under_lid(point) {
            175.0
        } else if past(self.pupil) < 0.0 {
            20.0
        } else if past(self.iris) < 0.0 {
            let depth = past(self.pupil) / (past(self.pupil) - past(self.iris));
            let centre =
                |axis: usize| self.pupil[axis] + depth * (self.iris[axis] - self.pupil[axis]);
            let turns = libm::atan2f(point[1] - centre(1), point[0] - centre(0)) / TAU - self.turns;
            110.0 + texture(knots, depth, turns.rem_euclid(1.0))
        } else {
            205.0
        }
    }
}

fn texture(knots: &[f32], depth: f32, turns: f32) -> f32 {
    let (row, column) = (depth * (KNOTS[0] - 1) as f32, turns * KNOTS[1] as f32);
    let knot =
        |row: usize, column: usize| knots[row.min(KNOTS[0] - 1) * KNOTS[1] + column % KNOTS[1]];
    let mix = |from: f32, to: f32, at: f32| from + (to - from) * at.fract();
    let along = |row| {
        mix(
            knot(row, column as usize),
            knot(row, column as usize + 1),
            column,
        )
    };
    mix(along(row as usize), along(row as usize + 1), row)
}
