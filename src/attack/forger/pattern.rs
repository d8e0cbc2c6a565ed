//! Stripes seen through a window: a family of probes with few enough settings to tune on real scores.

use std::ops::Range;

use rand::RngExt;

use super::stripes::Stripes;
use crate::population::{Field, Texture};
use crate::random::Random;
use crate::template::Geometry;

/// Stripes, shown in some planes and rows of one sector.
///
/// The sector is as wide as it takes to show `bits`. So a change to any other setting keeps the
/// number of bits, to which `min_valid_bits` and the normalised metrics are very sensitive.
#[derive(Clone, PartialEq)]
pub struct Pattern {
    /// Their phase is counted from the sector's middle.
    pub stripes: Stripes,
    pub planes: Range<usize>,
    pub rows: Range<usize>,
    /// The column in the middle of the sector.
    pub centre: usize,
    /// Bits where the wave is weaker than this are masked, as they are the least likely to follow it.
    pub crest: f32,
    /// Bits that are valid in a smaller share of references than this are masked.
    pub validity: f32,
    pub bits: usize,
}

/// One setting of a pattern, moved by a step from -1 to 1.
pub type Change = fn(&mut Pattern, f64, Geometry);

/// The changes that matter even where every bit is shown.
pub const STRIPE_CHANGES: [Change; 3] = [
    |pattern, step, geometry| {
        let cycles = pattern.stripes.cycles;
        // Stripes all round the eye meet themselves only after whole cycles.
        pattern.stripes.cycles = match pattern.bits < geometry.bits() {
            true => cycles * (1.0 + 0.2 * step),
            false => (cycles + libm::round(2.0 * step)).max(1.0),
        }
    },
    |pattern, step, _| pattern.stripes.phase += 0.25 * step,
    // This swing makes the frequency rise through the sector's middle.
    |pattern, step, _| pattern.stripes.swings[0].0 += 0.4 * step * pattern.stripes.cycles,
];

/// The changes to what is shown.
pub const WINDOW_CHANGES: [Change; 9] = [
    |pattern, step, geometry| pattern.scale_bits(libm::exp2(step), geometry),
    |pattern, step, geometry| pattern.scale_bits(1.0 + 0.1 * step, geometry),
    |pattern, step, _| pattern.crest = (pattern.crest + 0.4 * step as f32).clamp(0.0, 0.95),
    |pattern, step, geometry| move_end(&mut pattern.rows, 0.25 * step, geometry.rows()),
    |pattern, step, geometry| move_start(&mut pattern.rows, 0.25 * step, geometry.rows()),
    |pattern, step, geometry| move_end(&mut pattern.planes, 0.5 * step, geometry.planes()),
    |pattern, step, geometry| move_start(&mut pattern.planes, 0.5 * step, geometry.planes()),
    |pattern, step, geometry| {
        let columns = geometry.columns();
        pattern.centre =
            (pattern.centre + (columns as f64 * (1.0 + step / 8.0)) as usize) % columns;
    },
    |pattern, step, _| pattern.validity = (pattern.validity.max(0.5) + 0.4 * step as f32).min(0.95),
];

impl Pattern {
    /// Plain stripes in every bit.
    pub fn whole(geometry: Geometry, cycles: f64) -> Self {
        Self {
            stripes: Stripes {
                swings: [(0.0, 0.25); 3],
                ..Stripes::plain(cycles)
            },
            planes: 0..geometry.planes(),
            rows: 0..geometry.rows(),
            centre: 0,
            crest: 0.0,
            validity: 0.0,
            bits: geometry.bits(),
        }
    }

    /// As many bits in the same planes and rows, with other stripes in another place.
    pub fn varied(&self, geometry: Geometry, random: &mut Random) -> Self {
        let cycles = self.stripes.cycles * random.random_range(0.7..1.4);
        let places = [self.centre, self.centre + geometry.columns() / 2];
        let aside = random.random_range(0.875..1.125) * geometry.columns() as f64;
        Self {
            stripes: Stripes::drawn(cycles, random.random_range(0.0..0.4), random),
            centre: (places[usize::from(random.random::<bool>())] + aside as usize)
                % geometry.columns(),
            ..self.clone()
        }
    }

    /// 1, -1, or 0 for a masked bit.
    pub fn field(&self, texture: &Texture) -> Field {
        let geometry = texture.geometry();
        let (rows, columns) = (geometry.rows(), geometry.columns());
        // The wave is drawn with the sector's middle at half a turn, so its seam is on the far side.
        let phase = self.stripes.phase - self.stripes.cycles / 2.0;
        let wave = Stripes {
            phase,
            ..self.stripes
        }
        .field(texture);
        let (mut field, mut left) = (Field::filled(geometry, 0.0), self.bits);
        for column in outwards(columns) {
            let turned = (column + columns - columns / 2 + self.centre) % columns;
            for plane in self.planes.clone() {
                for line in self.rows.clone().map(|row| (plane * rows + row) * columns) {
                    let height = wave.cells[line + column];
                    let is_seen = texture.validity.cells[line + turned] >= self.validity;
                    if left > 0 && is_seen && height.abs() >= self.crest {
                        field.cells[line + turned] = 1.0_f32.copysign(height);
                        left -= 1;
                    }
                }
            }
        }
        field
    }

    fn scale_bits(&mut self, factor: f64, geometry: Geometry) {
        self.bits = (libm::round(self.bits as f64 * factor) as usize).clamp(1, geometry.bits());
    }
}

/// Every column, from the middle one outwards.
fn outwards(columns: usize) -> impl Iterator<Item = usize> {
    (0..columns).map(move |at| match at % 2 {
        0 => columns / 2 + at / 2,
        _ => columns / 2 - at.div_ceil(2),
    })
}

fn move_start(range: &mut Range<usize>, share: f64, of: usize) {
    range.start = moved(range.start, share, of).min(range.end - 1);
}

fn move_end(range: &mut Range<usize>, share: f64, of: usize) {
    range.end = moved(range.end, share, of).clamp(range.start + 1, of);
}

fn moved(edge: usize, share: f64, of: usize) -> usize {
    edge.saturating_add_signed(libm::round(share * of as f64) as isize)
}
