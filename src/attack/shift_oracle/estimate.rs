//! The mean of a reference, given at which shifts some probes passed.
//!
//! A probe's agreement at one shift is nearly normal round what the mean predicts. A match bit says
//! on which side of the rule's demand it fell, and moves the mean and narrows the doubt along that probe.

use std::sync::Arc;

use rand::RngExt;

use crate::attack::Public;
use crate::attack::forger::mean_beyond;
use crate::population::{Field, Texture};
use crate::random::Random;
use crate::scheme::Batch;
use crate::template::{Bits, Count, Template, shifts};

/// How often the weights of the copies are corrected for one probe, and how boldly.
const CORRECTIONS: usize = 6;
const CORRECTION_RATE: f32 = 0.8;

/// The copies of the mean may be so much stronger than the noise. Beyond that a probe shows little that is new.
const MOST_POWER: f32 = 4.0;

/// The least share of the reference's variance that is taken to be unknown.
const LEAST_DOUBT: f32 = 0.1;

/// How many match bits narrow the doubt one by one, which bounds the time and memory of a step.
pub(super) const MEMORY: usize = 128;

/// A match bit that was foreseen by so many standard deviations teaches nothing.
const FORESEEN: f32 = 2.0;

pub(super) struct Estimate {
    public: Public,
    texture: Arc<Texture>,
    mean: Field,
    /// The share of a code's variance that was unknown when the memory was last cleared.
    doubt: f32,
    /// The covariance that the match bits since then have explained is the sum of these fields' outer squares.
    explained: Vec<Field>,
    /// By shift, from the lowest: the weight of that copy of the mean in the last probe, if it was aimed at.
    weights: Vec<Option<f32>>,
}

impl Estimate {
    pub fn new(public: &Public) -> Self {
        let (texture, shifts) = (
            Texture::of(public.eyes()),
            2 * public.scheme.setting().max_shift + 1,
        );
        Self {
            public: public.clone(),
            mean: texture.mean.times(&texture.validity),
            texture,
            doubt: 1.0,
            explained: Vec::new(),
            weights: vec![None; shifts],
        }
    }

    pub fn learn(&mut self, probe: &Template, matches: &Bits) {
        let demand = self.demand(probe);
        let mut usual_deviation = None;
        for (shift, passes) in shifts(self.reach()).zip(matches.iter()) {
            let (met, side) = (
                Field::of_template(&probe.rolled(shift)),
                if passes { 1.0 } else { -1.0 },
            );
            let shortfall = side * (demand - met.dot(&self.mean));
            if usual_deviation.is_some_and(|deviation: f32| shortfall < -FORESEEN * deviation) {
                continue;
            }
            let echo = self.doubt_about(&met);
            let deviation = *usual_deviation.insert(echo.dot(&met).max(1.0).sqrt());
            let hurdle = shortfall / deviation;
            if hurdle > -FORESEEN {
                let surprise = mean_beyond(hurdle.into()) as f32;
                self.mean = self.mean.zip(&echo, |mean, echo| {
                    (mean + side * surprise * echo / deviation).clamp(-1.0, 1.0)
                });
                self.explain(
                    echo,
                    (surprise * (surprise - hurdle)).clamp(0.0, 0.95).sqrt() / deviation,
                );
            }
        }
    }

    fn explain(&mut self, echo: Field, scale: f32) {
        self.explained.push(echo.map(|cell| cell * scale));
        if self.explained.len() >= MEMORY {
            self.explained.clear();
            self.doubt =
                (1.0 - self.mean.dot(&self.mean) / self.texture.validity.sum()).max(LEAST_DOUBT);
            // Every probe has held copies of the mean, so how well that agrees is known.
            let echo = self.doubt_about(&self.mean);
            let deviation = echo.dot(&self.mean).max(1.0).sqrt();
            self.explain(echo, 0.95 / deviation);
        }
    }

    /// Noise, with copies of the mean that bring as many shifts as it can afford to the edge.
    pub fn next_probe(&mut self, random: &mut Random) -> Template {
        let geometry = self.mean.geometry();
        let noise =
            unit(self.doubt_about(&Field::from_fn(geometry, |_| random.random::<f32>() - 0.5)));
        let (copy, most) = (
            unit(self.mean.clone()),
            self.mean.dot(&self.mean.signs()).max(1.0),
        );
        let (mut probe, mut expected) = (noise.signs(), Vec::new());
        for _ in 0..CORRECTIONS {
            let weights: Vec<f32> = self
                .weights
                .iter()
                .map(|weight| weight.unwrap_or(0.0))
                .collect();
            probe = noise.plus(1.0, &copy.blurred(&weights)).signs();
            expected = probe.lagged_dots(&self.mean, self.reach());
            let (demand, aimed) = (
                self.demand(&probe.template()),
                self.weights.iter().flatten().count(),
            );
            let rate =
                CORRECTION_RATE * (1.0 + self.power()).sqrt() / most / (aimed.clamp(1, 2) as f32);
            for (weight, expected) in self.weights.iter_mut().zip(&expected) {
                *weight = weight.map(|weight| weight + rate * (demand - expected));
            }
        }
        self.aim(&expected);
        probe.template()
    }

    /// The likeliest bits, if they are all but sure to pass.
    pub fn if_sure(&self) -> Option<Template> {
        let best = self.mean.signs();
        let deviation = self.doubt_about(&best).dot(&best).max(1.0).sqrt();
        (best.dot(&self.mean) > self.demand(&best.template()) + 2.0 * deviation)
            .then(|| best.template())
    }

    /// Gives up the dearest shift if the copies drown the noise, or takes on the cheapest if there is room.
    fn aim(&mut self, expected: &[f32]) {
        let (aimed, free): (Vec<usize>, Vec<usize>) =
            (0..expected.len()).partition(|&at| self.weights[at].is_some());
        if self.power() > MOST_POWER && aimed.len() > 1 {
            let weight = |&at: &usize| self.weights[at].unwrap_or(0.0).abs();
            if let Some(dearest) = aimed
                .into_iter()
                .max_by(|a, b| weight(a).total_cmp(&weight(b)))
            {
                self.weights[dearest] = None;
            }
        } else if self.power() < MOST_POWER / 2.0
            && let Some(cheapest) = free
                .into_iter()
                .max_by(|&a, &b| expected[a].total_cmp(&expected[b]))
        {
            self.weights[cheapest] = Some(0.0);
        }
        let excess = (self.power() / MOST_POWER).max(1.0).sqrt();
        self.weights
            .iter_mut()
            .flatten()
            .for_each(|weight| *weight /= excess);
    }

    fn power(&self) -> f32 {
        self.weights
            .iter()
            .flatten()
            .map(|weight| weight * weight)
            .sum()
    }

    /// The covariance of what is still unknown with a probe's agreement. The smooth part of a code
    /// is learned first, so what is left is ever more like white noise.
    fn doubt_about(&self, probe: &Field) -> Field {
        let (doubt, smooth) = (self.doubt, self.texture.covariance.with(probe));
        let smoothness = doubt * doubt;
        let mut echo = smooth.zip(probe, |smooth, white| {
            doubt * (smoothness * smooth + (1.0 - smoothness) * white)
        });
        for part in &self.explained {
            let overlap = part.dot(probe);
            echo.cells
                .iter_mut()
                .zip(&part.cells)
                .for_each(|(cell, part)| *cell -= overlap * part);
        }
        echo
    }

    /// The least agreement with which a probe passes a usual reference.
    fn demand(&self, probe: &Template) -> f32 {
        let Public { scheme, rule } = &self.public;
        let standings = scheme.standings(&Batch::captured([probe.clone().into()], self.reach()));
        let valid = Field::of_bits(probe.geometry(), probe.mask())
            .map(|shown| shown.max(0.0))
            .dot(&self.texture.validity) as u32;
        let edge = Count::last_to_pass(
            valid,
            scheme.passes_but_for_minimum(*rule, standings.map(|standings| standings[0])),
        );
        edge.map_or(valid as f32 + 1.0, |edge| {
            valid as f32 - 2.0 * edge.differing as f32 - 1.0
        })
    }

    fn reach(&self) -> usize {
        self.weights.len() / 2
    }
}

/// Scaled to a mean square of 1.
fn unit(field: Field) -> Field {
    let scale = (field.cells.len() as f32 / field.dot(&field).max(1e-9)).sqrt();
    field.map(|cell| cell * scale)
}
