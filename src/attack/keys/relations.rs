//! What the look of irises, or another capture of the eye, says about the bits of a codeword.

use super::information_set::{Equation, POOL};
use super::placement::Placement;
use crate::template::Bits;
use crate::transform::Offset;

/// Relations are gathered until there are so many, or they are this much weaker than the best.
const ENOUGH: usize = 4 * POOL;
const WEAKER: f32 = 0.6;
/// Where that leaves too few, weaker ones are taken down to this strength.
const WEAKEST: f32 = 0.2;

/// The likelier value of one bit of the codeword, or of the XOR of two.
#[derive(Clone, Copy)]
pub struct Relation {
    first: usize,
    second: Option<usize>,
    sum: bool,
    /// The chance that it is right, less the chance that it is wrong.
    pub strength: f32,
}

impl Relation {
    /// In terms of key bits, given the codeword of each.
    pub fn equation(&self, basis: &[Bits]) -> Equation {
        let term = |word: &Bits| word.get(self.first) ^ self.second.is_some_and(|at| word.get(at));
        Equation {
            terms: basis
                .iter()
                .rev()
                .fold(0, |terms, word| terms << 1 | u128::from(term(word))),
            sum: self.sum,
        }
    }
}

/// One for each correlated pair of leaked bits, until there are enough.
pub fn between_neighbours(offset: &Offset, placement: &Placement) -> Vec<Relation> {
    let (lanes, placed) = (placement.lattice.lanes, placed(offset, placement));
    let mut relations = Vec::new();
    for pair in placement.correlations.pairs() {
        let strength = pair.correlation.abs();
        if relations.len() >= enough(offset.code().dimension()) || strength < WEAKEST {
            break;
        }
        for column in (0..placed.len()).step_by(lanes) {
            let other = (column + pair.ahead * lanes + pair.lanes[1]) % placed.len();
            if let Some(((first, x), (second, y))) =
                placed[column + pair.lanes[0]].zip(placed[other])
            {
                relations.push(Relation {
                    first,
                    second: Some(second),
                    sum: x ^ y ^ (pair.correlation < 0.0),
                    strength,
                });
            }
        }
    }
    relations
}

/// One for each leaked bit that another capture, given as aligned signs, says something about.
pub fn from_copy(offset: &Offset, placement: &Placement, signs: &[f32]) -> Vec<Relation> {
    let copy = signs.iter().map(|&sign| (sign != 0.0).then_some(sign));
    let known = [vec![None; signs.len()], copy.collect()];
    let relation = |(place, bit): (usize, Option<(usize, bool)>)| {
        let (first, sum) = bit?;
        let weights = placement.correlations.predict(0, place, &known).weights;
        let expected: f32 = weights.iter().map(|(sign, weight)| sign * weight).sum();
        Some(Relation {
            first,
            second: None,
            sum: sum ^ (expected < 0.0),
            strength: expected.abs().min(0.9),
        })
    };
    placed(offset, placement)
        .into_iter()
        .enumerate()
        .filter_map(relation)
        .collect()
}

/// The relations that are worth solving.
pub fn strongest(mut relations: Vec<Relation>, unknowns: usize) -> Vec<Relation> {
    relations.retain(|relation| relation.strength >= WEAKEST);
    relations.sort_by(|a, b| b.strength.total_cmp(&a.strength));
    let floor = relations.first().map_or(0.0, |best| WEAKER * best.strength);
    let strong = relations.partition_point(|relation| relation.strength > floor);
    relations.truncate(strong.clamp((4 * unknowns).min(POOL), enough(unknowns)));
    relations
}

fn enough(unknowns: usize) -> usize {
    ENOUGH.max(8 * unknowns)
}

/// For each place: the number of the codeword's bit there, and its XOR with the eye's bit.
fn placed(offset: &Offset, placement: &Placement) -> Vec<Option<(usize, bool)>> {
    let mut placed = vec![None; placement.places()];
    for (at, bit) in offset.bits.iter().enumerate() {
        if let Some((site, sum)) = *bit
            && let Some((place, inverted)) = placement.locate(site)
        {
            placed[place] = Some((at, sum ^ inverted));
        }
    }
    placed
}
