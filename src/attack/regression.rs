//! Estimating a reference from how well some probes agree with it.

use std::sync::Arc;

use rand::RngExt;

use super::Public;
use crate::population::{Field, Texture};
use crate::random::Random;
use crate::template::Template;

/// How far a query strays from the estimate, as a ratio of their strengths.
const STRAY: f32 = 0.4;
/// The part of a measurement's variance that is put down to noise, such as a change of the best shift.
const NOISE: f32 = 0.003;
/// How many measurements are fitted together, which bounds the time and memory of a step.
pub(super) const MEMORY: usize = 128;

/// The mean of a Gaussian process with the covariance of iris codes, given linear measurements.
pub(super) struct Regression {
    texture: Arc<Texture>,
    estimate: Field,
    /// The covariance that the measurements have explained is the sum of these fields' outer squares.
    explained: Vec<Field>,
}

impl Regression {
    pub fn new(public: &Public) -> Self {
        let (texture, estimate) = (
            Texture::of(public.eyes()),
            Field::filled(public.geometry(), 0.0),
        );
        Self {
            texture,
            estimate,
            explained: Vec::new(),
        }
    }

    /// Takes a probe's agreement with the reference, in any one unit.
    pub fn learn(&mut self, probe: &Template, agreement: f32) {
        if self.explained.len() == MEMORY {
            self.explained.clear();
        }
        let probe = Field::of_template(probe);
        let prior = self.texture.covariance.with(&probe);
        let floor = NOISE * prior.dot(&probe).max(1.0);
        let left = self
            .explained
            .iter()
            .fold(prior, |left, part| left.plus(-part.dot(&probe), part));
        let variance = left.dot(&probe).max(0.0) + floor;
        let surprise = agreement - self.estimate.dot(&probe);
        self.estimate = self.estimate.plus(surprise / variance, &left);
        let scale = variance.sqrt().recip();
        self.explained.push(left.map(|cell| cell * scale));
    }

    /// The likeliest value of each bit.
    pub fn best(&self) -> Template {
        self.estimate.signs().template()
    }

    /// The estimate, nudged towards some public eye.
    pub fn explore(&self, random: &mut Random) -> Template {
        let (samples, columns) = (&self.texture.samples, self.texture.geometry().columns());
        let eye = &samples[random.random_range(0..samples.len() as u32) as usize];
        let eye = eye.rolled(random.random_range(0..columns as i32) as isize);
        let nudge = self.texture.covariance.with(&Field::of_template(&eye));
        let ratio = self.estimate.dot(&self.estimate).max(1e-20) / nudge.dot(&nudge).max(1.0);
        self.estimate
            .plus(STRAY * ratio.sqrt(), &nudge)
            .signs()
            .template()
    }
}
