//! From clues to a prediction of the reference, by kriging: the best linear guess under the learned covariance.

use super::normal::tail;

use crate::population::{Field, Texture};
use crate::scheme::{Clue, Source};
use crate::template::Template;

/// Further captures of an eye add next to nothing.
const MAX_CLUES: usize = 24;
/// Added to each known bit's variance, which keeps the equations well posed.
const NUGGET: f32 = 0.1;
const SOLVER_STEPS: usize = 10;
/// The chance that the attacker gives to its newest leaked reference being still in use.
const KEPT: f64 = 0.7;
/// What the public eyes' masks count for beside a clue's, in neighbouring bits.
const USUAL_LIDS: f32 = 0.3;

/// One view of the reference that a forgery will meet.
pub struct Belief {
    /// The mean of each bit, read as 1 or -1, and as 0 when it is masked.
    pub mean: Field,
    /// The chance that each bit is valid.
    pub validity: Field,
    /// The share of each bit's usual covariance that is left.
    pub doubt: Field,
    /// For each shift, the chance that this view is right and that the matcher reaches the shift.
    pub weights: Vec<f64>,
}

impl Belief {
    /// The attacker can't tell whether its newest leak has been replaced. So there is one belief for
    /// that reference, if any has leaked, and one for a capture that it has never seen.
    pub fn all(texture: &Texture, clues: &[Clue], reach: usize) -> Vec<Self> {
        let stranger = || {
            Self::new(
                &texture.mean,
                texture.validity.clone(),
                vec![1.0; 2 * reach + 1],
            )
        };
        let Some((newest, older)) = clues.split_first() else {
            return vec![stranger()];
        };
        let mut pool = Pool::new(texture);
        older.iter().take(MAX_CLUES).for_each(|clue| pool.add(clue));
        pool.turn_to(&newest.bits);
        let (bits, validity) = (completed(texture, newest, &pool.eye), lids(texture, newest));
        let eye = if older.is_empty() {
            another_capture(
                texture,
                &bits.zip(&texture.mean, |bit, mean| texture.likeness * (bit - mean)),
            )
        } else {
            pool.add(newest);
            pool.eye
        };
        let kept = if newest.source == Source::Reference {
            KEPT
        } else {
            0.0
        };
        // Another capture is turned another way, so the outer shifts may be out of reach.
        let margin = |shift: usize| (reach - shift.abs_diff(reach)) as f64 + 0.5;
        let reached =
            |shift: usize| (1.0 - kept) * (1.0 - tail(margin(shift) / f64::from(texture.turn)));
        let unseen = Self::new(
            &eye,
            validity.zip(&texture.validity, f32::midpoint),
            (0..=2 * reach).map(reached).collect(),
        );
        let leaked = (kept > 0.0).then(|| Self::new(&bits, validity, vec![kept; 2 * reach + 1]));
        leaked.into_iter().chain([unseen]).collect()
    }

    fn new(bits: &Field, validity: Field, weights: Vec<f64>) -> Self {
        // Lids hide neighbours together, so a covariance scales with the validity, not with its square.
        let doubt = bits.zip(&validity, |bit, valid| valid * (1.0 - bit * bit));
        Self {
            mean: bits.times(&validity),
            validity,
            doubt,
            weights,
        }
    }
}

/// Several captures of one eye, turned to fit each other.
struct Pool<'a> {
    texture: &'a Texture,
    sums: Field,
    counts: Field,
    /// The mean of each bit in a further capture.
    eye: Field,
    is_empty: bool,
}

impl<'a> Pool<'a> {
    fn new(texture: &'a Texture) -> Self {
        let zero = Field::filled(texture.geometry(), 0.0);
        Self {
            texture,
            sums: zero.clone(),
            counts: zero,
            eye: texture.mean.clone(),
            is_empty: true,
        }
    }

    fn add(&mut self, clue: &Clue) {
        self.turn_to(&clue.bits);
        let (bits, Texture { likeness, mean, .. }) = (Field::of_template(&clue.bits), self.texture);
        self.sums = self.sums.plus(1.0, &bits);
        self.counts = self.counts.zip(&bits, |count, bit| count + bit.abs());
        let surprise = self.sums.plus(-1.0, &self.counts.times(mean));
        let shrunk = surprise.zip(&self.counts, |sum, count| {
            sum * likeness / (likeness * (count - 1.0) + 1.0)
        });
        let filled = interpolated(
            self.texture,
            &shrunk,
            &self.counts.map(|count| count.min(1.0)),
        );
        self.eye = another_capture(self.texture, &filled);
        self.is_empty = false;
    }

    /// Turns the pool by the shift that is likeliest, given how well it then fits and how far heads tilt.
    fn turn_to(&mut self, bits: &Template) {
        if self.is_empty {
            return;
        }
        let (bits, turn) = (Field::of_template(bits), self.texture.turn);
        let reach = ((4.0 * turn) as usize).min(bits.geometry().columns() / 2);
        // Neighbouring bits repeat each other's evidence.
        let repetition =
            (bits.dot(&self.texture.covariance.with(&bits)) / bits.dot(&bits).max(1.0)).max(1.0);
        let fits = bits.lagged_dots(&self.eye, reach);
        let log_odds = |at: usize| {
            fits[at] / repetition - (at.abs_diff(reach).pow(2) as f32) / (2.0 * turn * turn)
        };
        let mut weights = vec![0.0; fits.len()];
        weights[(0..fits.len())
            .max_by(|&a, &b| log_odds(a).total_cmp(&log_odds(b)))
            .unwrap_or(reach)] = 1.0;
        for field in [&mut self.sums, &mut self.counts, &mut self.eye] {
            *field = field.blurred(&weights);
        }
    }
}

/// The mean of each bit in another capture, from a linear guess at how the eye differs from others.
///
/// A bit is the sign of a response, and responses are more alike than their signs. So weak guesses,
/// which come from neighbours, hold better than the bits' own likeness says.
fn another_capture(texture: &Texture, guess: &Field) -> Field {
    let likeness = texture.likeness;
    let bonus = libm::sinf(std::f32::consts::FRAC_PI_2 * likeness) / likeness - 1.0;
    guess.zip(&texture.mean, |guess, mean| {
        let weakness = (1.0 - guess * guess / (likeness * likeness)).max(0.0);
        (mean + guess * (1.0 + bonus * weakness)).clamp(-0.99, 0.99)
    })
}

/// The chance that each bit of a clue's template is valid. Lids are wide, so neighbours tell.
fn lids(texture: &Texture, clue: &Clue) -> Field {
    let geometry = texture.geometry();
    let [known, hidden] =
        [clue.bits.mask(), &clue.occluded].map(|bits| Field::of_bits(geometry, bits));
    let bell = |apart: usize, width: usize| (1.0 - apart as f32 / (width + 1) as f32).max(0.0);
    let (wide, high) = (geometry.columns() / 16, geometry.rows() / 8);
    let along: Vec<f32> = (0..=2 * wide)
        .map(|at| bell(at.abs_diff(wide), wide))
        .collect();
    let across = |row: usize| {
        (0..geometry.rows())
            .map(|other| bell(row.abs_diff(other), high))
            .collect()
    };
    let across: Vec<Vec<f32>> = (0..geometry.rows()).map(across).collect();
    let [valid, masked] = [&known, &hidden].map(|bits| bits.blurred(&along).across_rows(&across));
    let valid = valid.plus(USUAL_LIDS, &texture.validity);
    let masked = masked.zip(&texture.validity, |masked, usual| {
        masked + USUAL_LIDS * (1.0 - usual)
    });
    let nearby = valid.zip(&masked, |valid, masked| valid / (valid + masked));
    nearby
        .zip(&known, |valid, known| valid.clamp(0.01, 0.99).max(known))
        .zip(&hidden, |valid, hidden| valid * (1.0 - hidden))
}

/// The mean of each bit of the template that a clue is part of, given what was expected of it before.
fn completed(texture: &Texture, clue: &Clue, expected: &Field) -> Field {
    let bits = Field::of_template(&clue.bits);
    let known = bits.map(f32::abs);
    let mut guess = expected.plus(
        1.0,
        &interpolated(texture, &bits.plus(-1.0, expected).times(&known), &known),
    );
    if let Some(ones) = clue.ones_elsewhere {
        let unknown = known.map(|known| 1.0 - known);
        let offset = (2.0 * ones - 1.0) as f32 - guess.dot(&unknown) / unknown.sum().max(1.0);
        guess = guess.map(|guess| guess + offset);
    }
    guess.zip(&bits, |guess, bit| {
        if bit == 0.0 {
            guess.clamp(-0.95, 0.95)
        } else {
            bit
        }
    })
}

/// Extends `values` from the cells where `known` is 1 to all others, by conjugate gradients.
fn interpolated(texture: &Texture, values: &Field, known: &Field) -> Field {
    let mut estimate = Field::filled(values.geometry(), 0.0);
    let (mut residual, mut direction, mut error) =
        (values.clone(), values.clone(), values.dot(values));
    let good_enough = 0.003 * error;
    for _ in 0..SOLVER_STEPS {
        let spread = texture.covariance.with(&direction).plus(NUGGET, &direction);
        let curvature = direction.dot(&spread);
        // A covariance that was learned from very few eyes may not be positive in every direction.
        if error <= good_enough || curvature <= 0.5 * NUGGET * direction.dot(&direction) {
            break;
        }
        estimate = estimate.plus(error / curvature, &spread);
        residual = residual.plus(-error / curvature, &spread).times(known);
        let before = std::mem::replace(&mut error, residual.dot(&residual));
        direction = residual.plus(error / before, &direction);
    }
    estimate.plus(1.0, &residual)
}
