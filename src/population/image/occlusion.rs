//! Which parts of the iris are hidden by eyelids, lashes, highlights or the image's border.

use super::circle::{Ring, directions};
use super::eyelid::{self, Lid};
use super::picture::{Picture, Point, Pyramid, mix, quantile, tone};

/// Cells across the square patch that holds the iris, whatever its size in pixels.
const SIZE: usize = 128;
/// The iris's radius in cells.
const RADIUS: f32 = 58.0;
const BANDS: usize = 8;
/// How many spreads from its usual tone the iris stops: for lashes and lids, and for highlights.
const STRANGE: f32 = 2.5;
const GLARING: f32 = 4.5;
/// Keeps a smooth iris from having its own texture masked.
const MIN_SPREAD: f32 = 0.015;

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
    /// How much the light brightens with each pixel to the right.
    slope: f32,
}

impl Occlusion {
    pub fn find(pyramid: &Pyramid, ring: Ring) -> Self {
        let pitch = ring.iris.radius / RADIUS;
        let corner = ring
            .iris
            .centre()
            .map(|centre| centre - pitch * (SIZE / 2) as f32);
        let point = |x: usize, y: usize| {
            [
                corner[0] + (x as f32 + 0.5) * pitch,
                corner[1] + (y as f32 + 0.5) * pitch,
            ]
        };
        let level = pyramid.for_spacing(pitch);
        let tones = Picture::from_fn(SIZE, SIZE, pitch, |x, y| tone(level.at(point(x, y))));
        let depths = Picture::from_fn(SIZE, SIZE, pitch, |x, y| ring.depth(point(x, y)));
        let look = Look::measure(level, ring);
        let levelled = |x, y| tones.get(x, y) - look.slope * (point(x, y)[0] - ring.iris.x);
        let deviations = Picture::from_fn(SIZE, SIZE, pitch, |x, y| {
            look.deviation(levelled(x, y), depths.get(x, y))
        });
        let within = |x, y| (0.04..0.96).contains(&depths.get(x, y));
        let strangeness = Picture::from_fn(SIZE, SIZE, pitch, |x, y| match within(x, y) {
            true => (deviations.get(x, y).abs() / STRANGE - 1.0).min(1.0),
            false => 0.0,
        });
        let [upper, lower] =
            [Lid::Upper, Lid::Lower].map(|lid| eyelid::cover(lid, &tones, &strangeness));
        let mut hidden = vec![false; SIZE * SIZE];
        for (x, y) in (1..SIZE - 1).flat_map(|y| (1..SIZE - 1).map(move |x| (x, y))) {
            let deviation = deviations.get(x, y);
            let lash = deviation < -STRANGE && within(x, y);
            hidden[y * SIZE + x] |=
                lash || y < upper[x] || y + lower[x] >= SIZE || !level.contains(point(x, y));
            if deviation > GLARING && (-0.03..0.9).contains(&depths.get(x, y)) {
                (y - 1..=y + 1).for_each(|y| hidden[y * SIZE + x - 1..][..3].fill(true));
            }
        }
        Self {
            corner,
            pitch,
            hidden,
        }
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
        // Each sample is its distance to the right of the centre, and its tone.
        let bands: [Vec<[f32; 2]>; BANDS] = std::array::from_fn(|band| {
            let depth = (band as f32 + 0.5) / BANDS as f32;
            let points = rays.iter().map(|&direction| ring.point(direction, depth));
            let open = points
                .filter(|[_, y]| (-0.15..0.6).contains(&((y - ring.iris.y) / ring.iris.radius)));
            open.map(|point| [point[0] - ring.iris.x, tone(level.at(point))])
                .collect()
        });
        let side = |right: bool, part: usize| {
            median(
                bands
                    .iter()
                    .flatten()
                    .filter(|[x, _]| (*x > 0.0) == right)
                    .map(|sample| sample[part]),
            )
        };
        let slope = (side(true, 1) - side(false, 1)) / (side(true, 0) - side(false, 0)).max(1.0);
        let levelled = |&[x, tone]: &[f32; 2]| tone - slope * x;
        let medians = bands
            .each_ref()
            .map(|band| median(band.iter().map(levelled)));
        let misses = (bands.iter().zip(medians)).flat_map(|(band, median)| {
            band.iter()
                .map(move |sample| (levelled(sample) - median).abs())
        });
        let spread = 1.48 * median(misses);
        Self {
            medians,
            spread: spread.max(MIN_SPREAD),
            slope,
        }
    }

    /// How many spreads brighter than usual a tone is.
    #[inline]
    fn deviation(&self, tone: f32, depth: f32) -> f32 {
        let at = (depth * BANDS as f32 - 0.5).clamp(0.0, (BANDS - 1) as f32);
        let band = (at as u8 as usize).min(BANDS - 2);
        (tone - mix(self.medians[band], self.medians[band + 1], at - band as f32)) / self.spread
    }
}

fn median(values: impl Iterator<Item = f32>) -> f32 {
    quantile(&mut values.collect::<Vec<_>>(), 0.5)
}
