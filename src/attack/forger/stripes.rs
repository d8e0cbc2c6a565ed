//! Waves round the eye. They agree or disagree with a reference in many bits at once, so their luck is great.

use std::f64::consts::TAU;

use rand::RngExt;

use crate::population::{Field, Texture};
use crate::random::Random;

/// A wave that is in step in all rows, with each plane in the phase that real codes give it.
#[derive(Clone, Copy, PartialEq)]
pub struct Stripes {
    /// In one turn.
    pub cycles: f64,
    /// In turns of the wave.
    pub phase: f64,
    /// Slow swings of the phase, at 1, 2 and 3 a turn: the size of each in radians, and where it starts.
    pub swings: [(f64, f64); 3],
}

impl Stripes {
    pub fn plain(cycles: f64) -> Self {
        Self {
            cycles,
            phase: 0.03,
            swings: [(0.0, 0.0); 3],
        }
    }

    /// Stripes whose frequency strays from `cycles` by about the share `stray`.
    pub fn drawn(cycles: f64, stray: f64, random: &mut Random) -> Self {
        let swing = |at: usize| {
            (
                stray * cycles * random.random::<f64>() / (at + 1) as f64,
                random.random(),
            )
        };
        Self {
            swings: std::array::from_fn(swing),
            phase: random.random(),
            cycles,
        }
    }

    /// A cosine, from -1 to 1.
    pub fn field(self, texture: &Texture) -> Field {
        let (geometry, phases) = (texture.geometry(), texture.covariance.phases(self.cycles));
        let angle = |column: usize| {
            let turn = column as f64 / geometry.columns() as f64;
            let swings = self
                .swings
                .iter()
                .zip(1..)
                .filter(|((size, _), _)| *size > 0.0);
            let swung = swings.map(|(&(size, start), rate)| {
                size * libm::sin(TAU * (f64::from(rate) * turn + start))
            });
            TAU * (self.cycles * turn + self.phase) + swung.sum::<f64>()
        };
        let angles: Vec<f64> = (0..geometry.columns()).map(angle).collect();
        let mut field = Field::filled(geometry, 0.0);
        for (plane, phase) in field
            .cells
            .chunks_mut(geometry.rows() * geometry.columns())
            .zip(phases)
        {
            let line: Vec<f32> = angles
                .iter()
                .map(|angle| libm::cos(angle + phase) as f32)
                .collect();
            plane
                .chunks_mut(line.len())
                .for_each(|row| row.copy_from_slice(&line));
        }
        field
    }
}
