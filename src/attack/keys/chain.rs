//! Which Hadamard word each block hides, judged by how much what it leaves looks like an iris.
//!
//! Within a block, several words look about equally good: they differ by inverting whole rows.
//! Only the seams between blocks tell those apart, so the blocks form a Markov chain.

use rand::RngExt;

use super::correlations::{Correlations, walsh};
use crate::random::Random;

/// The words kept for each block, each of which stands for its negative too.
const KEPT: usize = 16;
/// Keeps exponentials finite.
const MOST_ENERGY: f32 = 300.0;

/// The chances of each block's words, given the word of the block before it.
pub struct Chain {
    size: usize,
    /// Round the eye, from the block after the emptiest.
    links: Vec<Link>,
}

struct Link {
    block: usize,
    words: Vec<usize>,
    /// For each word of the last block: the running total of the odds of each word here, as it is and inverted.
    odds: Vec<Vec<f64>>,
}

impl Chain {
    /// `sums` is the stored offset: +1 for a 0, -1 for a 1, and 0 if unknown.
    pub fn new(sums: &[f32], size: usize, correlations: &Correlations) -> Self {
        let (blocks, kept) = (sums.len() / size, KEPT.min(size));
        let known = |block: &usize| {
            sums[block * size..][..size]
                .iter()
                .filter(|&&sum| sum != 0.0)
                .count()
        };
        let emptiest = (0..blocks).min_by_key(known).unwrap_or(0);
        let order: Vec<usize> = (1..=blocks)
            .map(|step| (emptiest + step) % blocks)
            .collect();
        let likeliest: Vec<_> = order
            .iter()
            .map(|&block| likeliest(&seam(sums, size, correlations, [block; 2]), size))
            .collect();

        // From the last block back, so that each choice allows for all that follows it.
        let (mut links, mut onwards) = (Vec::new(), vec![1.0; kept]);
        for at in (0..blocks).rev() {
            let (pairs, lasts) = match at.checked_sub(1) {
                Some(last) => (
                    seam(sums, size, correlations, [order[last], order[at]]),
                    &likeliest[last][..],
                ),
                None => (Vec::new(), &likeliest[0][..1]),
            };
            let given = |&(last, _): &(usize, f32)| {
                let (across, mut total) = (across(&pairs, last, size), 0.0);
                let each = likeliest[at].iter().zip(&onwards).flat_map(
                    |(&(word, within), &onwards): (_, &f64)| {
                        [1.0, -1.0].map(|sign| {
                            onwards
                                * libm::exp((within + sign * across[word]).min(MOST_ENERGY).into())
                        })
                    },
                );
                each.map(|odds| {
                    total += odds;
                    total
                })
                .collect::<Vec<f64>>()
            };
            let odds: Vec<Vec<f64>> = lasts.iter().map(given).collect();
            let most = odds
                .iter()
                .map(|odds| odds[2 * kept - 1])
                .fold(f64::MIN_POSITIVE, f64::max);
            onwards = odds.iter().map(|odds| odds[2 * kept - 1] / most).collect();
            links.push(Link {
                block: order[at],
                words: likeliest[at].iter().map(|&(word, _)| word).collect(),
                odds,
            });
        }
        links.reverse();
        Self { size, links }
    }

    /// A symbol for each block, in the chain's order, drawn with its likelihood.
    pub fn draw(&self, random: &mut Random) -> Vec<(usize, u16)> {
        let (mut last, mut inverted) = (0, false);
        let next = |link: &Link| {
            let odds = &link.odds[last];
            let mark = random.random::<f64>() * odds[odds.len() - 1];
            let choice = odds
                .partition_point(|&total| total <= mark)
                .min(odds.len() - 1);
            (last, inverted) = (choice / 2, inverted ^ (choice % 2 == 1));
            (
                link.block,
                (link.words[last] + usize::from(inverted) * self.size) as u16,
            )
        };
        self.links.iter().map(next).collect()
    }
}

/// The coupled pairs with a bit in each of two blocks, and the coupling times both stored signs.
fn seam(
    sums: &[f32],
    size: usize,
    correlations: &Correlations,
    [from, to]: [usize; 2],
) -> Vec<(usize, usize, f32)> {
    let mut pairs = Vec::new();
    for a in (from * size..(from + 1) * size).filter(|&a| sums[a] != 0.0) {
        let inside = correlations
            .neighbours(a)
            .filter(|(b, _)| (to * size..(to + 1) * size).contains(b));
        pairs.extend(
            inside.map(|(b, coupling)| {
                (a - from * size, b - to * size, coupling * sums[a] * sums[b])
            }),
        );
    }
    pairs
}

/// A block's best words, with their log-likelihood against the very best.
fn likeliest(pairs: &[(usize, usize, f32)], size: usize) -> Vec<(usize, f32)> {
    // A word's two bits differ by its bit at the XOR of their places. Each pair is listed twice.
    let mut energies = vec![0.0; size];
    pairs
        .iter()
        .for_each(|&(a, b, coupling)| energies[a ^ b] += coupling / 2.0);
    walsh(&mut energies);
    let mut words: Vec<(usize, f32)> = energies.into_iter().enumerate().collect();
    words.sort_by(|a, b| b.1.total_cmp(&a.1));
    words
        .iter()
        .take(KEPT)
        .map(|&(word, energy)| (word, energy - words[0].1))
        .collect()
}

/// The log-likelihood of a seam for each word after it, given the word before it.
fn across(pairs: &[(usize, usize, f32)], before: usize, size: usize) -> Vec<f32> {
    let mut energies = vec![0.0; size];
    for &(a, b, coupling) in pairs {
        energies[b] += if (a & before).count_ones() % 2 == 1 {
            -coupling
        } else {
            coupling
        };
    }
    walsh(&mut energies);
    energies
}
