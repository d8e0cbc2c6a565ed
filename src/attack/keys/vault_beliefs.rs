//! Which word each position of a vault hides, judged by how well it fits its neighbours.

use super::placement::{Placement, sign};
use super::sorted;
use crate::template::{Template, shifts};
use crate::transform::Points;

/// Rounds in which the positions revise their beliefs.
const ROUNDS: usize = 8;
/// Raises the odds that a position is masked: any of its bits masks it, and mean fields are overconfident.
const MASKED_WEIGHT: f32 = 3.0;
/// About how often two captures of one eye have the same word at a position.
const SAME_WORD: f32 = 0.5;
/// Keeps every word possible.
const MOST_PULL: f32 = 5.0;

/// A word that a position may hide.
pub struct Candidate {
    pub position: usize,
    pub word: u16,
    /// What has leaked of its point's value, lowest bit first.
    pub value: Vec<Option<bool>>,
    /// The chance that it is the genuine word, before its neighbours are looked at.
    pub prior: f32,
    /// The same, given its neighbours.
    pub chance: f32,
}

pub struct VaultBeliefs {
    /// For each position of which anything has leaked.
    pub candidates: Vec<Vec<Candidate>>,
    /// The expected sign of the eye's bit at each place.
    pub means: Vec<f32>,
}

impl VaultBeliefs {
    /// From the vault alone, before any neighbour is looked at.
    pub fn new(vault: &Points, helper: &Template, placement: &Placement) -> Self {
        let candidates = (vault.stored_bits(helper).iter().enumerate())
            .filter(|(_, points)| points.iter().flatten().any(Option::is_some))
            .map(|(position, points)| candidates(position, points, vault.places(0).count()))
            .filter(|candidates| !candidates.is_empty())
            .collect();
        Self {
            candidates,
            means: vec![0.0; placement.places()],
        }
    }

    /// Favours the words that another vault of the eye holds too, at the rotation where most are shared.
    /// Both must read the eye in the same order.
    pub fn intersect(&mut self, other: &Self, vault: &Points, max_shift: usize) {
        let word_bits = vault.places(0).count();
        let (positions, per_column) = (vault.words.len(), vault.lattice().lanes / word_bits);
        // How much likelier each word is there than a random one, less 1.
        let mut excess = vec![0.0; positions << word_bits];
        for candidates in &other.candidates {
            let words = &mut excess[candidates[0].position << word_bits..][..1 << word_bits];
            words.fill(-1.0);
            for candidate in candidates {
                words[usize::from(candidate.word)] += candidate.prior * words.len() as f32;
            }
        }
        let excess_of = |candidate: &Candidate, shift: isize| {
            let position = (candidate.position as isize + shift * per_column as isize)
                .rem_euclid(positions as isize);
            excess[(position as usize) << word_bits | usize::from(candidate.word)]
        };
        let shared = |shift| -> f32 {
            self.candidates
                .iter()
                .flatten()
                .map(|each| each.prior * excess_of(each, shift))
                .sum()
        };
        let best = shifts(max_shift)
            .max_by(|&a, &b| shared(a).total_cmp(&shared(b)))
            .unwrap_or(0);
        for candidate in self.candidates.iter_mut().flatten() {
            candidate.prior *= 1.0 + SAME_WORD * excess_of(candidate, best);
        }
    }

    /// Mean-field inference. `hints` has half the log-odds of a 0 at each place, from other captures.
    pub fn infer(self, vault: &Points, placement: &Placement, hints: &[f32]) -> Self {
        let Self {
            mut candidates,
            mut means,
        } = self;
        for _ in 0..ROUNDS {
            for candidates in &mut candidates {
                let places: Vec<_> = (vault.places(candidates[0].position))
                    .filter_map(|place| placement.locate(vault.lattice().sites[place]))
                    .collect();
                let pull = |&(place, inverted): &(usize, bool)| {
                    let neighbours = placement.correlations.neighbours(place);
                    let pull: f32 = neighbours
                        .map(|(other, coupling)| coupling * means[other])
                        .sum();
                    (pull + hints[place]).clamp(-MOST_PULL, MOST_PULL) * sign(inverted)
                };
                let valid = places
                    .iter()
                    .map(|&(place, _)| placement.correlations.valid_shares[place])
                    .fold(1.0, f32::min);
                weigh(
                    candidates,
                    &places.iter().map(pull).collect::<Vec<_>>(),
                    MASKED_WEIGHT * (1.0 - valid) / valid,
                );
                for (bit, &(place, inverted)) in places.iter().enumerate() {
                    let vote = |each: &Candidate| {
                        each.chance * sign(inverted ^ (each.word >> bit & 1 == 1))
                    };
                    means[place] = candidates.iter().map(vote).sum();
                }
            }
        }
        Self { candidates, means }
    }

    /// The work that it took, in guesses.
    pub fn words_weighed(&self) -> u64 {
        (ROUNDS * self.candidates.iter().map(Vec::len).sum::<usize>()) as u64
    }

    /// Each position's best word, the surest first.
    pub fn likeliest(&self) -> Vec<&Candidate> {
        let mut best: Vec<_> = (self.candidates.iter())
            .filter_map(|each| each.iter().max_by(|a, b| a.chance.total_cmp(&b.chance)))
            .collect();
        best.sort_by(|a, b| b.chance.total_cmp(&a.chance));
        best
    }
}

/// Sets the chances of one position's words, given the pull on each of its bits. A masked position
/// holds only chaff, so a word must also fit better than a random one would.
fn weigh(candidates: &mut [Candidate], pulls: &[f32], masked_odds: f32) {
    let expected: Vec<f32> = pulls.iter().map(|&pull| libm::tanhf(pull)).collect();
    let mut total = masked_odds;
    for candidate in candidates.iter_mut() {
        let fit =
            |(bit, expected): (usize, &f32)| 1.0 + expected * sign(candidate.word >> bit & 1 == 1);
        candidate.chance = candidate.prior * expected.iter().enumerate().map(fit).product::<f32>();
        total += candidate.chance;
    }
    for candidate in candidates {
        candidate.chance /= total;
    }
}

/// Every word that each point may have. Points are stored in the order of their words, which says
/// much about the bits that didn't leak.
fn candidates(position: usize, points: &[Vec<Option<bool>>], word_bits: usize) -> Vec<Candidate> {
    let words: Vec<_> = points.iter().map(|point| &point[..word_bits]).collect();
    let mut candidates = Vec::new();
    for (point, chances) in points.iter().zip(sorted::chances(&words, 1 << word_bits)) {
        for (word, chance) in chances
            .into_iter()
            .enumerate()
            .filter(|&(_, chance)| chance > 0.0)
        {
            candidates.push(Candidate {
                position,
                word: word as u16,
                value: point[word_bits..].to_vec(),
                prior: chance as f32 / points.len() as f32,
                chance: 0.0,
            });
        }
    }
    candidates
}
