//! How nearby bits of an iris code hang together, on the lattice that a scheme reads.

use std::sync::Arc;

use crate::population::{Population, PublicEyes};
use crate::template::{Bits, Template};
use crate::transform::Lattice;

/// Columns of the lattice, each way, within which bits are correlated.
const REACH: usize = 4;
pub const MOST_LANES: usize = 128;
const EYES: usize = 256;
const SWEEPS: usize = 24;
/// Keeps the regression steady where bits are nearly copies.
const RIDGE: f32 = 0.05;
const WEAKEST_COUPLING: f32 = 0.03;
/// A bit is predicted from so many of the known bits that are most correlated with it.
const PREDICTORS: usize = 8;
const WEAKEST_PREDICTOR: f32 = 0.08;
/// About how two captures of one eye correlate. It is a guess on the low side, which costs little.
const BETWEEN_CAPTURES: f32 = 0.5;

/// What public eyes show of each pair of lanes.
pub struct Correlations {
    lanes: usize,
    columns: usize,
    /// By lane, lane, and how many columns the second is ahead.
    correlations: Vec<f32>,
    /// For each lane: other bits, as (lane, columns ahead, coupling).
    couplings: Vec<Vec<(usize, isize, f32)>>,
    /// For each place, the share of eyes in which it is valid.
    pub valid_shares: Vec<f32>,
    /// For each lane: bits as (lane, columns ahead, correlation), the strongest first, itself included.
    nearest: Vec<Vec<(usize, isize, f32)>>,
}

/// A least-squares prediction of a bit's sign.
pub struct Prediction<T> {
    pub weights: Vec<(T, f32)>,
    /// What it leaves unexplained.
    pub variance: f32,
}

/// A pair of bits, wherever it lies round the eye.
#[derive(Clone, Copy)]
pub struct Pair {
    pub lanes: [usize; 2],
    pub ahead: usize,
    pub correlation: f32,
}

impl Correlations {
    pub fn of(eyes: &PublicEyes, lattice: &Lattice) -> Arc<Self> {
        eyes.learn(lattice, |eyes| Self::learn(eyes, lattice))
    }

    fn learn(eyes: &Population, lattice: &Lattice) -> Self {
        let (lanes, columns) = (lattice.lanes, lattice.columns());
        let mut sums = vec![(0_i64, 0_i64); lanes * lanes * (2 * REACH + 1)];
        let (mut valid_counts, count) = (vec![0_u16; lanes * columns], eyes.eyes().min(EYES));
        for eye in 0..count {
            let sample = lattice.sample(&eyes.capture(eye, 0).template);
            for place in sample.mask().indices() {
                valid_counts[place] += 1;
            }
            let lines = lines(&sample, 0);
            let turned: Vec<_> = (0..=2 * REACH)
                .map(|ahead| self::lines(&sample, ahead))
                .collect();
            for (at, (sum, count)) in sums.iter_mut().enumerate() {
                let (pair, ahead) = (at / turned.len(), at % turned.len());
                let ([code, mask], [other_code, other_mask]) =
                    (&lines[pair / lanes], &turned[ahead][pair % lanes]);
                for word in 0..code.words().len() {
                    let valid = mask.words()[word] & other_mask.words()[word];
                    let differing = (code.words()[word] ^ other_code.words()[word]) & valid;
                    *sum += i64::from(valid.count_ones()) - 2 * i64::from(differing.count_ones());
                    *count += i64::from(valid.count_ones());
                }
            }
        }
        // The padding shrinks what was seen on only a few bits.
        let correlations = sums
            .into_iter()
            .map(|(sum, count)| sum as f32 / (count + 64) as f32)
            .collect();
        let mut learned = Self {
            lanes,
            columns,
            correlations,
            valid_shares: valid_counts
                .iter()
                .map(|&valid| f32::from(valid + 1) / (count + 2) as f32)
                .collect(),
            couplings: Vec::new(),
            nearest: Vec::new(),
        };
        learned.couplings = (0..lanes).map(|lane| learned.regress(lane)).collect();
        learned.nearest = (0..lanes).map(|lane| learned.strongest(lane)).collect();
        learned
    }

    fn strongest(&self, lane: usize) -> Vec<(usize, isize, f32)> {
        let reach = REACH.min((self.columns - 1) / 2) as isize;
        let mut bits: Vec<_> = (0..self.lanes)
            .flat_map(|other| {
                (-reach..=reach)
                    .map(move |ahead| (other, ahead, self.correlation(lane, other, ahead)))
            })
            .filter(|(.., correlation)| correlation.abs() >= WEAKEST_PREDICTOR)
            .collect();
        bits.sort_by(|a, b| b.2.abs().total_cmp(&a.2.abs()));
        bits
    }

    fn correlation(&self, a: usize, b: usize, ahead: isize) -> f32 {
        let (a, b) = if ahead < 0 { (b, a) } else { (a, b) };
        self.correlations[(a * self.lanes + b) * (2 * REACH + 1) + ahead.unsigned_abs()]
    }

    /// Predicts a bit from its neighbours by least squares. Each weight over the variance that is
    /// left is a coupling: the log-likelihood of a code is about the sum of `coupling * x * y` over pairs.
    fn regress(&self, lane: usize) -> Vec<(usize, isize, f32)> {
        let reach = REACH.min((self.columns - 1) / 2) as isize;
        let others = (0..self.lanes)
            .flat_map(|other| (-reach..=reach).map(move |ahead| (other, ahead, 0.0)));
        let mut others: Vec<_> = others
            .filter(|&(other, ahead, _)| (other, ahead) != (lane, 0))
            .collect();
        let targets: Vec<f32> = others
            .iter()
            .map(|&(other, ahead, _)| self.correlation(lane, other, ahead))
            .collect();
        let mut left = targets.clone();
        for at in (0..others.len()).cycle().take(SWEEPS * others.len()) {
            let (a, from, weight) = others[at];
            let step = (left[at] - RIDGE * weight) / (1.0 + RIDGE);
            others[at].2 += step;
            left.iter_mut()
                .zip(&others)
                .for_each(|(left, &(b, to, _))| *left -= step * self.correlation(a, b, to - from));
        }
        let explained: f32 = others
            .iter()
            .zip(targets)
            .map(|(&(.., weight), target)| weight * target)
            .sum();
        others
            .iter_mut()
            .for_each(|(.., weight)| *weight /= (1.0 - explained).max(RIDGE));
        others.retain(|(.., coupling)| coupling.abs() >= WEAKEST_COUPLING);
        others
    }

    /// The places on the lattice that one place is coupled with, and how strongly.
    pub fn neighbours(&self, place: usize) -> impl Iterator<Item = (usize, f32)> + '_ {
        let couplings = self.couplings[place % self.lanes].iter();
        couplings.map(move |&(lane, ahead, coupling)| (self.beside(place, lane, ahead), coupling))
    }

    /// The places that one place is most correlated with, and how strongly.
    pub fn nearest(&self, place: usize) -> impl Iterator<Item = (usize, f32)> + '_ {
        let nearest = self.nearest[place % self.lanes].iter().take(2 * PREDICTORS);
        nearest
            .map(move |&(lane, ahead, correlation)| (self.beside(place, lane, ahead), correlation))
    }

    /// The place in a lane, so many columns ahead of another.
    fn beside(&self, place: usize, lane: usize, ahead: isize) -> usize {
        let (column, size) = (place / self.lanes * self.lanes, self.lanes * self.columns);
        (column + size + lane).wrapping_add_signed(ahead * self.lanes as isize) % size
    }

    /// Predicts one capture's bit from those that are `known`, by capture and place.
    pub fn predict<T: Copy>(
        &self,
        capture: usize,
        place: usize,
        known: &[Vec<Option<T>>],
    ) -> Prediction<T> {
        let between = |a: usize, b: usize| if a == b { 1.0 } else { BETWEEN_CAPTURES };
        let mut used = Vec::new();
        for (other, known) in known.iter().enumerate() {
            let near = self.nearest[place % self.lanes].iter().filter_map(
                |&(lane, ahead, correlation)| {
                    let bit = known[self.beside(place, lane, ahead)]?;
                    Some((
                        correlation * between(capture, other),
                        (other, lane, ahead),
                        bit,
                    ))
                },
            );
            used.extend(near.take(PREDICTORS));
        }
        used.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
        used.truncate(PREDICTORS);
        let (mut left, mut weights) = ([0.0; PREDICTORS], [0.0; PREDICTORS]);
        let mut among = [[0.0; PREDICTORS]; PREDICTORS];
        for (row, &(correlation, (first, a, from), _)) in used.iter().enumerate() {
            left[row] = correlation;
            for (column, &(_, (second, b, to), _)) in used.iter().enumerate() {
                among[row][column] = self.correlation(a, b, to - from) * between(first, second);
            }
        }
        for at in (0..used.len()).cycle().take(PREDICTORS * used.len()) {
            let step = (left[at] - RIDGE * weights[at]) / (1.0 + RIDGE);
            weights[at] += step;
            for (left, correlation) in left.iter_mut().zip(among[at]) {
                *left -= step * correlation;
            }
        }
        let explained: f32 = used
            .iter()
            .zip(weights)
            .map(|(each, weight)| each.0 * weight)
            .sum();
        Prediction {
            weights: used
                .iter()
                .zip(weights)
                .map(|(each, weight)| (each.2, weight))
                .collect(),
            variance: (1.0 - explained).max(RIDGE),
        }
    }

    /// Each pair once, the most correlated first.
    pub fn pairs(&self) -> Vec<Pair> {
        let mut pairs = Vec::new();
        for (a, b) in (0..self.lanes * self.lanes).map(|at| (at / self.lanes, at % self.lanes)) {
            let pair = |ahead| Pair {
                lanes: [a, b],
                ahead,
                correlation: self.correlation(a, b, ahead as isize),
            };
            pairs.extend((usize::from(a >= b)..=REACH.min((self.columns - 1) / 2)).map(pair));
        }
        pairs.sort_by(|a, b| b.correlation.abs().total_cmp(&a.correlation.abs()));
        pairs
    }
}

/// The code and mask of each lane, starting so many columns `ahead`.
fn lines(sample: &Template, ahead: usize) -> Vec<[Bits; 2]> {
    let (lanes, columns) = (sample.geometry().rows(), sample.geometry().columns());
    let line = |bits: &Bits, lane| {
        Bits::from_fn(columns, |column| {
            bits.get((column + ahead) % columns * lanes + lane)
        })
    };
    (0..lanes)
        .map(|lane| [sample.code(), sample.mask()].map(|bits| line(bits, lane)))
        .collect()
}

/// Replaces values by their correlation with each Hadamard word.
pub fn walsh(values: &mut [f32]) {
    for stage in 0..values.len().ilog2() {
        for run in values.chunks_exact_mut(2 << stage) {
            let (lows, highs) = run.split_at_mut(1 << stage);
            lows.iter_mut()
                .zip(highs)
                .for_each(|(low, high)| (*low, *high) = (*low + *high, *low - *high));
        }
    }
}
