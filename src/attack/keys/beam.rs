//! Which Hadamard word each block hides, where a block's bits have few neighbours of their own:
//! because a salt scattered them, or because only some have leaked.
//!
//! Blocks are taken one by one. Each bit is predicted from the known bits near it that came before,
//! in any enrolment of the eye, and the likeliest choices of words so far are kept.

use super::correlations::{Prediction, walsh};
use super::placement::{Placement, sign};

/// The known bits of one block.
#[derive(Clone)]
pub struct Block {
    /// Which capture of the eye it hides.
    pub capture: usize,
    pub bits: Vec<BlockBit>,
}

#[derive(Clone, Copy)]
pub struct BlockBit {
    /// Its number within the block.
    pub at: usize,
    pub place: usize,
    /// The sign of the eye's bit, if the codeword's is 0.
    pub sign: f32,
}

/// A symbol for each block.
#[derive(Clone)]
pub struct Choice {
    pub symbols: Vec<u16>,
    pub log_likelihood: f32,
}

pub struct Beam {
    size: usize,
    blocks: usize,
    steps: Vec<Step>,
    /// Whether nothing tells the eye from its negative.
    is_symmetric: bool,
}

/// One block's part of the log-likelihood: minus half the sum of its bits' squared residuals.
struct Step {
    block: usize,
    residuals: Vec<Residual>,
    /// For each word, the part that doesn't depend on other blocks.
    within: Vec<f32>,
}

/// A bit less its prediction, in standard deviations, as a weighted sum of codeword bits.
#[derive(Default)]
struct Residual {
    constant: f32,
    /// The number of a bit in this block, and its weight.
    own: Vec<(usize, f32)>,
    /// An earlier block, the number of a bit in it, and its weight.
    earlier: Vec<(usize, usize, f32)>,
}

/// A bit of the eye that later ones can be predicted from.
#[derive(Clone, Copy)]
enum Predictor {
    Known(f32),
    InBlock(usize, BlockBit),
}

impl Beam {
    /// `copy` has the signs of a further capture, already aligned.
    pub fn new(blocks: &[Block], size: usize, copy: Option<&[f32]>, placement: &Placement) -> Self {
        let captures = blocks
            .iter()
            .map(|block| block.capture + 1)
            .max()
            .unwrap_or(0);
        let mut predictors = vec![vec![None; placement.places()]; captures];
        if let Some(signs) = copy {
            let known = |&sign: &f32| (sign != 0.0).then_some(Predictor::Known(sign));
            predictors.push(signs.iter().map(known).collect());
        }
        let steps = order(blocks, placement)
            .into_iter()
            .map(|block| Step::new(block, &blocks[block], size, &mut predictors, placement))
            .collect();
        Self {
            size,
            blocks: blocks.len(),
            steps,
            is_symmetric: copy.is_none(),
        }
    }

    /// Up to `width` choices, the likeliest first. Each costs about one decoding, so counts as a guess.
    pub fn search(&self, width: usize, guesses: &mut u64) -> Vec<Choice> {
        let mut choices = vec![Choice {
            symbols: vec![0; self.blocks],
            log_likelihood: 0.0,
        }];
        *guesses += width as u64;
        let likelier = |a: &(f32, usize, usize), b: &(f32, usize, usize)| {
            b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2)))
        };
        for (number, step) in self.steps.iter().enumerate() {
            let symbols = if number == 0 && self.is_symmetric {
                self.size
            } else {
                2 * self.size
            };
            let (mut next, mut floor) = (Vec::new(), f32::MIN);
            for (parent, choice) in choices.iter().enumerate() {
                let (base, across) = step.given(choice, self.size);
                for symbol in 0..symbols {
                    let word = symbol & (self.size - 1);
                    let total = base + step.within[word] + sign(symbol >= self.size) * across[word];
                    if total > floor {
                        next.push((total, parent, symbol));
                    }
                }
                if next.len() > 2 * width {
                    floor = next.select_nth_unstable_by(width, likelier).1.0;
                    next.truncate(width);
                }
            }
            next.sort_unstable_by(likelier);
            let extend = |&(log_likelihood, parent, symbol): &(f32, usize, usize)| {
                let mut symbols = choices[parent].symbols.clone();
                symbols[step.block] = symbol as u16;
                Choice {
                    symbols,
                    log_likelihood,
                }
            };
            choices = next.iter().take(width).map(extend).collect();
        }
        choices
    }
}

impl Step {
    /// Also adds the block's bits to the `predictors`, which are by capture and place.
    fn new(
        number: usize,
        block: &Block,
        size: usize,
        predictors: &mut [Vec<Option<Predictor>>],
        placement: &Placement,
    ) -> Self {
        let (mut residuals, mut within) = (Vec::new(), vec![0.0; size]);
        for &bit in &block.bits {
            let Prediction { weights, variance } =
                placement
                    .correlations
                    .predict(block.capture, bit.place, predictors);
            let (scale, mut residual) = (variance.sqrt().recip(), Residual::default());
            residual.own.push((bit.at, scale * bit.sign));
            for (predictor, weight) in weights {
                let weight = -scale * weight;
                match predictor {
                    Predictor::Known(sign) => residual.constant += weight * sign,
                    Predictor::InBlock(other, bit) if other == number => {
                        residual.own.push((bit.at, weight * bit.sign));
                    }
                    Predictor::InBlock(other, bit) => {
                        residual.earlier.push((other, bit.at, weight * bit.sign))
                    }
                }
            }
            // A word's two bits differ by its bit at the XOR of their numbers.
            for &(a, first) in &residual.own {
                for &(b, second) in &residual.own {
                    within[a ^ b] -= first * second / 2.0;
                }
            }
            within[0] += libm::logf(scale);
            residuals.push(residual);
            predictors[block.capture][bit.place] = Some(Predictor::InBlock(number, bit));
        }
        walsh(&mut within);
        Self {
            block: number,
            residuals,
            within,
        }
    }

    /// After a choice of earlier blocks: the log-likelihood that all words share, and each word's own part.
    fn given(&self, choice: &Choice, size: usize) -> (f32, Vec<f32>) {
        let (mut base, mut across) = (choice.log_likelihood, vec![0.0; size]);
        for residual in &self.residuals {
            let mut outside = residual.constant;
            for &(block, at, weight) in &residual.earlier {
                let coded = (usize::from(choice.symbols[block]) & (at | size)).count_ones();
                outside += weight * sign(coded % 2 == 1);
            }
            base -= outside * outside / 2.0;
            for &(at, weight) in &residual.own {
                across[at] -= outside * weight;
            }
        }
        walsh(&mut across);
        (base, across)
    }
}

/// Each next block is the one most correlated with itself and with those before it.
fn order(blocks: &[Block], placement: &Placement) -> Vec<usize> {
    let mut owners = vec![Vec::new(); placement.places()];
    for (number, block) in blocks.iter().enumerate() {
        for bit in &block.bits {
            owners[bit.place].push(number);
        }
    }
    let mut shared = vec![vec![0.0; blocks.len()]; blocks.len()];
    for (number, block) in blocks.iter().enumerate() {
        for bit in &block.bits {
            for (place, correlation) in placement.correlations.nearest(bit.place) {
                for &other in &owners[place] {
                    if (other, place) != (number, bit.place) {
                        shared[number][other] += correlation * correlation;
                    }
                }
            }
        }
    }
    let mut evidence: Vec<f32> = (0..blocks.len())
        .map(|block| shared[block][block] / 2.0)
        .collect();
    let mut left: Vec<usize> = (0..blocks.len())
        .filter(|&block| !blocks[block].bits.is_empty())
        .collect();
    let mut order = Vec::new();
    while let Some(&next) = left
        .iter()
        .max_by(|&&a, &&b| evidence[a].total_cmp(&evidence[b]))
    {
        left.retain(|&block| block != next);
        for &block in &left {
            evidence[block] += shared[next][block];
        }
        order.push(next);
    }
    order
}
