//! Draws captures from a [`Synthetic`] model.

use std::f64::consts::TAU;

use rand::{Rng, RngExt};

use super::{LogGabor, Synthetic};
use crate::random::{Random, stream};
use crate::template::{Bits, Capture, Geometry, Site, Template};

/// A narrower template is cut from a texture this wide, so that every plane has a response.
const MIN_WIDTH: usize = 8;
/// Below this many columns, rounding each edge of a lid would hide far too much or too little.
const FEW_COLUMNS: usize = 16;
/// Below this many columns a wave has no distinct real and imaginary parts.
pub(super) const MIN_WAVELENGTH: f64 = 4.0;
/// The first filter's wavelength over the last one's.
const WAVELENGTH_SPAN: f64 = 3.0;
/// Equally likely grades of fineness: the means of the fifths of a normal, scaled to variance 1.
const GRADES: [f64; 5] = [-1.478, -0.562, 0.0, 0.562, 1.478];

/// A model with the work that all its eyes share already done.
#[derive(Debug)]
pub(super) struct Generator {
    model: Synthetic,
    geometry: Geometry,
    /// The filters of each grade.
    filters: [Vec<LogGabor>; GRADES.len()],
    /// The correlation of neighbouring rows.
    row_step: f32,
}

/// What stays the same in every capture of an eye.
pub(super) struct Iris {
    seed: u64,
    eye: u64,
    texture: Vec<f32>,
    grade: usize,
    /// Standard normal: how much noisier, and how much more occluded, than other eyes.
    noisiness: f64,
    droop: f64,
}

impl Generator {
    pub(super) fn new(model: &Synthetic) -> Self {
        let geometry =
            Geometry::new(model.planes, model.rows, model.columns).expect("a validated model");
        let (width, rows) = (model.columns.max(MIN_WIDTH), model.rows as f64);
        let filters = model.planes.div_ceil(2);
        let filter = |grade: f64, at: usize| {
            let cycles = model.cycles * libm::exp(model.cycles_spread * grade);
            let longest = (width as f64 / cycles).max(MIN_WAVELENGTH);
            let shrink = libm::pow(WAVELENGTH_SPAN, at as f64 / (filters - 1).max(1) as f64);
            LogGabor::new(width, longest / shrink, model.sigma_on_f)
        };
        Self {
            model: model.clone(),
            geometry,
            filters: GRADES.map(|grade| (0..filters).map(|at| filter(grade, at)).collect()),
            row_step: libm::pow(model.row_correlation, 8.0 / rows) as f32,
        }
    }

    pub(super) fn geometry(&self) -> Geometry {
        self.geometry
    }

    pub(super) fn captures(&self) -> usize {
        self.model.captures
    }

    pub(super) fn iris(&self, seed: u64, eye: usize) -> Iris {
        let eye = eye as u64;
        let mut random = stream(seed, "synthetic eye", &[eye]);
        let (noisiness, droop) = (normal(&mut random), normal(&mut random));
        let grade = random.random_range(0..GRADES.len() as u32) as usize;
        Iris {
            seed,
            eye,
            grade,
            noisiness,
            droop,
            texture: self.white_field(&mut random),
        }
    }

    pub(super) fn capture(&self, iris: &Iris, capture: usize) -> Capture {
        let model = &self.model;
        let mut random = stream(iris.seed, "synthetic capture", &[iris.eye, capture as u64]);
        let mut blend =
            |eye: f64, part: f64| part.sqrt() * eye + (1.0 - part).sqrt() * normal(&mut random);
        let noise = model.noise
            * libm::exp(model.noise_spread * blend(iris.noisiness, model.noise_per_eye));
        let (droop, spread) = (
            blend(iris.droop, model.occlusion_per_eye),
            model.occlusion_spread,
        );
        let occluded = model.occlusion * libm::exp(spread * (droop - spread / 2.0));
        let turn = libm::round(normal(&mut random) * model.rotation / 360.0 * model.columns as f64)
            as isize;

        let mut field = self.white_field(&mut random);
        for (cell, texture) in field.iter_mut().zip(&iris.texture) {
            *cell = texture + noise as f32 * *cell;
        }
        self.correlate_rows(&mut field);
        let mut response = self.filter(&field, iris.grade);

        // A tilted head turns the lids with the iris.
        let by = turn.rem_euclid(model.columns as isize) as usize * self.geometry.column_bits();
        response.rotate_right(by);
        let mask = self
            .mask(occluded.min(model.max_occlusion))
            .rotated(by as isize);
        let template = Template::new(self.geometry, signs(&response), mask);
        Capture {
            template,
            response: Some(response.into()),
        }
    }

    /// Independent cells of variance 1, column by column. Each is the sum of four random bytes,
    /// which the filter's sum over many cells makes as good as Gaussian.
    fn white_field(&self, random: &mut Random) -> Vec<f32> {
        const MEAN: i32 = 510;
        const SCALE: f32 = 1.0 / 147.8;
        let mut bytes = vec![0; 4 * self.model.rows * self.model.columns.max(MIN_WIDTH)];
        random.fill_bytes(&mut bytes);
        let cell = |&bytes: &[u8; 4]| {
            let word = u32::from_le_bytes(bytes);
            let pairs = (word & 0x00ff_00ff) + (word >> 8 & 0x00ff_00ff);
            (((pairs & 0xffff) + (pairs >> 16)) as i32 - MEAN) as f32 * SCALE
        };
        bytes.as_chunks().0.iter().map(cell).collect()
    }

    /// Makes each column a first-order autoregression, keeping the variance.
    fn correlate_rows(&self, field: &mut [f32]) {
        let fresh = (1.0 - self.row_step * self.row_step).sqrt();
        for column in field.chunks_exact_mut(self.model.rows) {
            let mut inner = column[0];
            for cell in &mut column[1..] {
                inner = self.row_step * inner + fresh * *cell;
                *cell = inner;
            }
        }
    }

    /// Every plane's response, in the order of the bits.
    fn filter(&self, field: &[f32], grade: usize) -> Vec<f32> {
        let mut pairs: Vec<Vec<f32>> = self.filters[grade]
            .iter()
            .map(|filter| filter.apply(field))
            .collect();
        if pairs[0].len() == self.geometry.bits() && self.model.planes == 2 {
            return pairs.swap_remove(0);
        }
        let rows = self.model.rows;
        let mut response = Vec::with_capacity(self.geometry.bits());
        for column in 0..self.model.columns {
            for plane in 0..self.model.planes {
                response.extend_from_slice(
                    &pairs[plane / 2][(2 * column + plane % 2) * rows..][..rows],
                );
            }
        }
        response
    }

    /// Two lids that hide `occluded` of the bits. As in encoded images, the top is at three quarters of a turn.
    fn mask(&self, occluded: f64) -> Bits {
        let Synthetic {
            planes,
            rows,
            columns,
            upper_lid,
            ..
        } = self.model;
        let mut hidden = vec![0_u64; self.geometry.bits().div_ceil(64)];
        let (mut overflow, mut owed) = (0.0, [0.0; 2]);
        for row in (0..rows).rev() {
            // The lids widen evenly from the pupil. What a full row has no room for goes inwards.
            let wanted = occluded * (2 * row + 1) as f64 / rows as f64 + overflow;
            let share = wanted.min(1.0);
            overflow = wanted - share;
            for ((centre, part), owed) in [(0.75, upper_lid), (1.25, 1.0 - upper_lid)]
                .into_iter()
                .zip(&mut owed)
            {
                let edge =
                    |side: f64| ((centre + side * share * part) * columns as f64 + 0.5) as usize;
                let (mut first, mut width) = (edge(-0.5), edge(0.5) - edge(-0.5));
                if columns < FEW_COLUMNS {
                    // Whole columns only: what rounding gains or loses is carried to the next row.
                    *owed += share * part * columns as f64;
                    width = (*owed + 0.5) as usize;
                    *owed -= width as f64;
                    first = (centre * columns as f64 - width as f64 / 2.0 + 0.5) as usize;
                }
                let mut column = first % columns;
                for _ in 0..width {
                    for plane in 0..planes {
                        let index = self.geometry.index(Site { plane, row, column });
                        hidden[index / 64] |= 1 << (index % 64);
                    }
                    column = if column + 1 == columns { 0 } else { column + 1 };
                }
            }
        }
        Bits::from_words(hidden.into_iter().map(|word| !word), self.geometry.bits())
    }
}

/// A 1 for each positive response.
fn signs(response: &[f32]) -> Bits {
    let word = |values: &[f32]| {
        let mut flags = [0_u8; 64];
        flags
            .iter_mut()
            .zip(values)
            .for_each(|(flag, &value)| *flag = u8::from(value > 0.0));
        // The product gathers the lowest bits of eight bytes in its top byte.
        let gather = |at: usize| {
            u64::from_le_bytes(flags.as_chunks().0[at]).wrapping_mul(0x0102_0408_1020_4080)
        };
        u64::from_le_bytes(std::array::from_fn(|at| (gather(at) >> 56) as u8))
    };
    Bits::from_words(response.chunks(64).map(word), response.len())
}

/// Box and Muller's standard normal. `rand_distr`'s would use the platform's logarithm.
fn normal(random: &mut Random) -> f64 {
    let (radius, angle): (f64, f64) = random.random();
    (-2.0 * libm::log(1.0 - radius)).sqrt() * libm::cos(TAU * angle)
}
