//! Guessing a key piece by piece, from what irises look like.

use rand::RngExt;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::chain::Chain;
use super::texture::Ties;
use super::{Job, KeySearch};
use crate::scheme::{Lock, Offset, Points, Scheme};
use crate::template::Template;

/// Rounds in which a vault's positions revise their beliefs.
const ROUNDS: usize = 8;

/// Each Hadamard block, and each position of a vault, leaves a short list of candidates for a few
/// nearby bits. Picks those that look most like an iris, and decodes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Statistical {
    /// The most decodings for one record.
    pub guesses: u64,
}

impl Default for Statistical {
    fn default() -> Self {
        Self { guesses: 4096 }
    }
}

impl Statistical {
    fn open_blocks(&self, offset: &Offset, ties: &Ties, job: &mut Job) -> Option<Template> {
        let code = offset.blocks()?;
        let (blocks, needed) = (code.outer().length(), code.outer().dimension());
        let sign =
            |bit: &Option<(usize, bool)>| bit.map_or(0.0, |(_, sum)| if sum { -1.0 } else { 1.0 });
        let (size, sums) = (
            offset.bits.len() / blocks,
            offset.bits.iter().map(sign).collect::<Vec<f32>>(),
        );
        let is_useful = |block: &[f32]| 4 * block.iter().filter(|&&sum| sum != 0.0).count() >= size;
        let useful: Vec<bool> = sums.chunks(size).map(is_useful).collect();
        let spare = useful
            .iter()
            .filter(|&&useful| useful)
            .count()
            .checked_sub(needed)?;
        let chain = Chain::new(&sums, size, ties);
        job.work.guesses += 2 * sums.len() as u64;
        // A slip at one seam spoils every block after it, so most guesses use a short stretch.
        let mut stretch = Vec::new();
        (0..self.guesses).find_map(|guess| {
            if guess.is_multiple_of(2) {
                let extra = (2 * job.random.random_range(1..=4_u32) as usize).min(spare);
                let start = job.random.random_range(0..=(spare - extra) as u32) as usize;
                let drawn = chain
                    .draw(job.random)
                    .into_iter()
                    .filter(|&(block, _)| useful[block]);
                stretch = drawn.skip(start).take(needed + extra).collect();
            }
            let (mut symbols, inversion) = (vec![None; blocks], (guess % 2) as u16 * size as u16);
            stretch
                .iter()
                .for_each(|&(block, symbol)| symbols[block] = Some(symbol ^ inversion));
            job.work.guesses += 1;
            offset.confirm(&code.decode_symbols(&symbols)?)
        })
    }

    fn open_vault(&self, vault: &Points, ties: &Ties, job: &mut Job) -> Option<Template> {
        let (needed, mut set) = (vault.coefficients(), likeliest_words(vault, ties));
        job.work.guesses += (ROUNDS * vault.words.iter().map(Vec::len).sum::<usize>()) as u64;
        set.truncate(4 * needed);
        // After the surest points come samples of them, which may by luck hold less chaff.
        let guesses = if set.len() > 2 * needed {
            self.guesses
        } else {
            1
        };
        (0..guesses).find_map(|guess| {
            let count = if guess == 0 {
                set.len()
            } else {
                needed + needed / 4
            };
            if guess > 1 {
                set.shuffle(job.random);
            }
            job.work.guesses += 1;
            vault.open_with(set.iter().copied().take(count))
        })
    }
}

/// Each position's best word by mean-field inference, the surest first.
fn likeliest_words(vault: &Points, ties: &Ties) -> Vec<(usize, u16)> {
    let lattice = vault.lattice();
    let (mut means, mut best) = (vec![0.0; lattice.lanes * lattice.columns()], Vec::new());
    let sign = |word: u16, bit: usize| if word >> bit & 1 == 1 { -1.0 } else { 1.0_f32 };
    for _ in 0..ROUNDS {
        best.clear();
        for (position, words) in vault
            .words
            .iter()
            .enumerate()
            .filter(|(_, words)| !words.is_empty())
        {
            let pull = |place| {
                ties.neighbours(place)
                    .map(|(other, coupling)| coupling * means[other])
                    .sum()
            };
            let pulls: Vec<f32> = vault.places(position).map(pull).collect();
            let energy = |word| {
                pulls
                    .iter()
                    .enumerate()
                    .map(|(bit, pull)| pull * sign(word, bit))
                    .sum::<f32>()
            };
            let odds: Vec<f32> = words
                .iter()
                .map(|&(word, _)| libm::expf(energy(word).clamp(-40.0, 40.0)))
                .collect();
            let total: f32 = odds.iter().sum();
            for (bit, place) in vault.places(position).enumerate() {
                means[place] = words
                    .iter()
                    .zip(&odds)
                    .map(|(&(word, _), odds)| sign(word, bit) * odds / total)
                    .sum();
            }
            let top = (0..words.len())
                .max_by(|&a, &b| odds[a].total_cmp(&odds[b]))
                .unwrap_or(0);
            // A word that fits its neighbours well is seldom the chaff of a masked position.
            best.extend(
                words[top]
                    .1
                    .map(|_| (odds[top] * odds[top] / total, position, words[top].0)),
            );
        }
    }
    best.sort_by(|a, b| b.0.total_cmp(&a.0));
    best.into_iter()
        .map(|(_, position, word)| (position, word))
        .collect()
}

impl KeySearch for Statistical {
    fn open(&self, locks: &[Lock], job: &mut Job) -> Vec<Option<Template>> {
        let ties = Ties::of(&job.scheme.setting().public, locks[0].lattice());
        let open = |lock: &Lock| match lock {
            Lock::Offset(offset) => self.open_blocks(offset, &ties, job),
            Lock::Points(vault) => self.open_vault(vault, &ties, job),
        };
        locks.iter().map(open).collect()
    }

    fn unfit(&self, scheme: &Scheme, locks: &[Lock]) -> Option<String> {
        match &locks[0] {
            Lock::Offset(offset) if offset.blocks().is_none() => {
                Some("this code has no blocks to guess one by one; try `LinearAlgebra()`".into())
            }
            lock => Ties::objection(scheme, lock.lattice()),
        }
    }

    fn effort(&self) -> (u64, f64) {
        (self.guesses, 100.0)
    }
}
