//! Which parts of the iris are hidden by eyelids, lashes, highlights or the image's border.

use super::circle::{Ring, directions};
use super::eyelid::{self, Lid};
use super::picture::{Picture, Point, Pyramid, mix, quantile, tone};

/// Cells across the square patch that holds the iris, whatever its size in pixels.
const SIZE: usize = 128;
/// The iris's radius in cells.
const RADIUS: f32 = 58.0;
const BANDS: usize = 8;

pub struct Occlusion {
    /// The first cell's outer corner.
    corner: Point,
    /// Pixels across a cell.
    pitch: f32,
    hidden: Vec<bool>,
}

/// What this iris looks like where it is least likely to be hidden.
struct Look {
    /// The median tone of each band from the pupil outwards.
    medians: [f32; BANDS],
    /// A robust standard deviation about those medians.
    spread: f32,
}

impl Occlusion {
    pub fn find(pyramid: &Pyramid, ring: Ring) -> Self {
        let pitch = ring.iris.radius / RADIUS;
        let corner = ring.iris.centre().map(|centre| centre - pitch * (SIZE / 2) as f32);
        let point =
            |x: usize, y: usize| [corner[0] + (x as f32 + 0.5) * pitch, corner[1] + (y as f32 + 0.5) * pitch];
        let patch = |value: &dyn Fn(usize, usize) -> f32| Picture::from_fn(SIZE, SIZE, pitch, value);
        let level = pyramid.for_spacing(pitch);
        let tones = patch(&|x, y| tone(level.at(point(x, y))));
        let depths = patch(&|x, y| ring.depth(point(x, y)));
        let look = Look::measure(level, ring);
        let deviations = patch(&|x, y| look.deviation(tones.get(x, y), depths.get(x, y)));
        let within = |x, y| (0.04..0.96).contains(&depths.get(x, y));
        let strangeness = patch(&|x, y| match within(x, y) {
            true => (deviations.get(x, y).abs() / 2.5 - 1.0).min(1.0),
            false => 0.0,
        });
        let [upper, lower] = [Lid::Upper, Lid::Lower].map(|lid| eyelid::cover(lid, &tones, &strangeness));
        let mut hidden = vec![false; SIZE * SIZE];
        for (x, y) in (1..SIZE - 1).flat_map(|y| (1..SIZE - 1).map(move |x| (x, y))) {
            let deviation = deviations.get(x, y);
            let lash = deviation < -4.0 && within(x, y);
            hidden[y * SIZE + x] |=
                lash || y < upper[x] || y + lower[x] >= SIZE || !level.contains(point(x, y));
            if deviation > 5.0 && depths.get(x, y) < 0.9 && depths.get(x, y) > -0.03 {
                (y - 1..=y + 1).for_each(|y| hidden[y * SIZE + x - 1..][..3].fill(true));
            }
        }
        Self { corner, pitch, hidden }
    }

    #[inline]
    pub fn hides(&self, [x, y]: Point) -> bool {
        let cell = |offset: f32| ((offset / self.pitch) as i32).clamp(0, SIZE as i32 - 1) as usize;
        self.hidden[cell(y - self.corner[1]) * SIZE + cell(x - self.corner[0])]
    }
}

impl Look {
    fn measure(level: &Picture, ring: Ring) -> Self {
        let rays: Vec<_> = directions(128).collect();
        let mut misses = Vec::new();
        let medians = std::array::from_fn(|band| {
            let depth = (band as f32 + 0.5) / BANDS as f32;
            let points = rays.iter().map(|&direction| ring.point(direction, depth));
            let open =
                points.filter(|point| (-0.15..0.6).contains(&((point[1] - ring.iris.y) / ring.iris.radius)));
            let mut tones: Vec<_> = open.map(|point| tone(level.at(point))).collect();
            let median = quantile(&mut tones, 0.5);
            misses.extend(tones.iter().map(|tone| (tone - median).abs()));
            median
        });
        Self { medians, spread: (1.48 * quantile(&mut misses, 0.5)).max(0.012) }
    }

    /// How many spreads brighter than usual a tone is.
    fn deviation(&self, tone: f32, depth: f32) -> f32 {
        let at = (depth * BANDS as f32 - 0.5).clamp(0.0, (BANDS - 1) as f32);
        let band = (at as usize).min(BANDS - 2);
        (tone - mix(self.medians[band], self.medians[band + 1], at - band as f32)) / self.spread
    }
}
