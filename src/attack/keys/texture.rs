//! How nearby bits of an iris code hang together, on the lattice that a scheme reads.

use std::sync::Arc;

use crate::population::{Population, PublicEyes};
use crate::scheme::{Lattice, Scheme};
use crate::template::{Bits, Template};

/// Columns of the lattice, each way, within which bits are tied.
const REACH: usize = 4;
const MOST_LANES: usize = 128;
const EYES: usize = 256;
const SWEEPS: usize = 24;
/// Keeps the regression steady where bits are nearly copies.
const RIDGE: f32 = 0.05;
const WEAKEST_COUPLING: f32 = 0.03;

/// What public eyes show of each pair of lanes.
pub struct Ties {
    lanes: usize,
    columns: usize,
    /// By lane, lane, and how many columns the second is ahead.
    correlations: Vec<f32>,
    /// For each lane: other bits, as (lane, columns ahead, coupling).
    couplings: Vec<Vec<(usize, isize, f32)>>,
}

/// A pair of bits, wherever it lies round the eye.
#[derive(Clone, Copy)]
pub struct Pair {
    pub lanes: [usize; 2],
    pub ahead: usize,
    pub correlation: f32,
}

impl Ties {
    pub fn of(eyes: &PublicEyes, lattice: &Lattice) -> Arc<Self> {
        eyes.learn(lattice, |eyes| Self::learn(eyes, lattice))
    }

    /// Says why ties are of no use on a scheme.
    pub fn objection(scheme: &Scheme, lattice: &Lattice) -> Option<String> {
        if scheme.distortion().is_some() {
            Some(
                "this attack needs to know which bits are neighbours, and here a token rewrites them first"
                    .into(),
            )
        } else {
            (lattice.lanes > MOST_LANES).then(|| {
                format!("this attack handles codes with at most {MOST_LANES} bits in one column")
            })
        }
    }

    fn learn(eyes: &Population, lattice: &Lattice) -> Self {
        let (lanes, columns) = (lattice.lanes, lattice.columns());
        let mut sums = vec![(0_i64, 0_i64); lanes * lanes * (2 * REACH + 1)];
        for eye in 0..eyes.eyes().min(EYES) {
            let sample = lattice.sample(&eyes.capture(eye, 0).template);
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
        let mut ties = Self {
            lanes,
            columns,
            correlations,
            couplings: Vec::new(),
        };
        ties.couplings = (0..lanes).map(|lane| ties.regress(lane)).collect();
        ties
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
        let (column, size) = (place / self.lanes * self.lanes, self.lanes * self.columns);
        self.couplings[place % self.lanes]
            .iter()
            .map(move |&(lane, ahead, coupling)| {
                (
                    (column + size + lane).wrapping_add_signed(ahead * self.lanes as isize) % size,
                    coupling,
                )
            })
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
