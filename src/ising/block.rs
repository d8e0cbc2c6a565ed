//! Chains that run side by side, one in each lane, through the same order of sites.

use std::cmp::Reverse;

use fearless_simd::{Simd, SimdBase, u64x8};
use fearless_simd_macros::simd;

use super::coins::Coins;
use super::metropolis::{Model, Site, propose};
use super::sfc::Sfc;
use super::vote::Votes;
use super::{Guess, Sampling, Seeds};
use crate::lanes::{Lanes, slice, transpose};
use crate::random::Random;
use crate::template::Bits;

const MAX_CHAINS: usize = 512;
/// How many sites are drawn at a time.
const STRETCH: usize = 256;

pub(super) struct Chain<'a> {
    /// Its place in the caller's list.
    pub index: usize,
    seeds: &'a Seeds,
    free_sites: usize,
}

pub(super) struct Block<'a> {
    /// Those with the most free sites come first.
    pub chains: Vec<Chain<'a>>,
    /// The sites that are free in some chain. Each step draws one of them.
    free: Bits,
}

impl<'a> Block<'a> {
    /// Groups the chains that have a free site.
    ///
    /// A block runs until its most clamped chain has had its proposals. A chain joins only if that
    /// adds no more steps than it would take alone, so there is at most one step per proposal.
    pub fn pack(chains: &[&'a Seeds]) -> Vec<Self> {
        let chain = |(index, &seeds): (usize, &&'a Seeds)| Chain {
            index,
            seeds,
            free_sites: seeds.fixed.len() - seeds.fixed.count_ones(),
        };
        let mut chains: Vec<Chain> = chains.iter().enumerate().map(chain).collect();
        chains.retain(|chain| chain.free_sites > 0);
        chains.sort_by_key(|chain| Reverse(chain.free_sites));

        let mut blocks: Vec<Self> = Vec::new();
        // The last block takes `drawn / fewest` steps per proposal.
        let (mut drawn, mut fewest) = (0, 0);
        for chain in chains {
            let (own, free_sites) = (!&chain.seeds.fixed, chain.free_sites as u64);
            let open = blocks
                .last_mut()
                .filter(|block| block.chains.len() < MAX_CHAINS);
            let joined = open.map(|block| (&block.free | &own, block));
            match joined.map(|(free, block)| (free.count_ones() as u64, free, block)) {
                Some((wider, free, block)) if wider * fewest <= (drawn + fewest) * free_sites => {
                    block.chains.push(chain);
                    (block.free, drawn) = (free, wider);
                }
                _ => {
                    blocks.push(Self {
                        chains: vec![chain],
                        free: own,
                    });
                    drawn = free_sites;
                }
            }
            fewest = free_sites;
        }
        blocks
    }

    /// For each site, the bit that each chain has in one part of its seeds.
    #[inline(always)]
    fn sliced<S: Simd, V: Lanes<S>>(&self, simd: S, part: impl Fn(&Seeds) -> &Bits) -> Vec<V> {
        let mut sites = Vec::with_capacity(64 * self.free.words().len());
        for word in 0..self.free.words().len() {
            sites.extend(slice::<S, V>(
                simd,
                self.chains
                    .iter()
                    .map(|chain| part(chain.seeds).words()[word]),
            ));
        }
        sites
    }

    /// The inverse of [`sliced`](Self::sliced).
    #[inline(always)]
    fn unsliced<S: Simd, V: Lanes<S>>(&self, simd: S, mut sites: Vec<V>) -> Vec<Bits> {
        let (squares, _) = sites.as_chunks_mut();
        for square in squares.iter_mut() {
            transpose(simd, square);
        }
        let words = |lane: usize| {
            squares
                .iter()
                .map(move |square| square[lane / V::LEN].as_slice()[lane % V::LEN])
        };
        (0..self.chains.len())
            .map(|lane| Bits::from_words(words(lane), self.free.len()))
            .collect()
    }

    /// For each number of free sites, most first: the steps that give such a chain its proposals,
    /// and the lanes with as many or fewer, which are the ones that still need those steps.
    #[inline(always)]
    fn quotas<S: Simd, V: Lanes<S>>(&self, simd: S, proposals: u64) -> Vec<(u128, V)> {
        let work = u128::from(proposals) * self.free.count_ones() as u128;
        let (mut quotas, mut lanes) = (Vec::new(), V::splat(simd, 0));
        for (lane, chain) in self.chains.iter().enumerate().rev() {
            lanes.as_mut_slice()[lane % V::LEN] |= 1 << (lane / V::LEN);
            if lane == 0 || self.chains[lane - 1].free_sites != chain.free_sites {
                quotas.push((work.div_ceil(chain.free_sites as u128), lanes));
            }
        }
        quotas.reverse();
        quotas
    }
}

/// Runs a block's chains, and gives each one's guess.
#[simd]
pub(super) fn run<S: Simd, V: Lanes<S>>(
    simd: S,
    block: &Block,
    model: &Model,
    sampling: Sampling,
    random: &mut Random,
) -> Vec<Guess> {
    let mut coins = Coins::<V>::new(simd, random);
    let mut order = Order {
        dice: Sfc::new(simd, random),
        drawn: [0; STRETCH],
        next: STRETCH,
    };
    let sites: Vec<Site> = block
        .free
        .indices()
        .map(|index| model.site(index))
        .collect();
    let fixed: Vec<V> = block.sliced(simd, |seeds| &seeds.fixed);
    let mut spins: Vec<V> = block.sliced(simd, |seeds| &seeds.values);
    for (spin, &fixed) in spins.iter_mut().zip(&fixed) {
        *spin = (*spin & fixed) | (coins.toss(0) & !fixed);
    }

    let quotas = block.quotas::<S, V>(simd, sampling.proposals);
    let mut votes = Votes::new(simd, spins.len(), sampling.snapshots);
    let mut behind = [0; STRETCH];
    for taken in 0..sampling.snapshots {
        let mut done = 0;
        for &(steps, lanes) in &quotas {
            let until =
                |snapshot: u32| steps * u128::from(snapshot) / u128::from(sampling.snapshots);
            let due = until(taken + 1) - until(taken);
            while done < due {
                let stretch = order.take(sites.len(), (due - done).min(STRETCH as u128) as usize);
                done += stretch.len() as u128;
                // Listing them first avoids a branch that no processor could predict.
                let mut count = 0;
                for &site in stretch {
                    behind[count] = sites[site as usize].index as usize;
                    count += usize::from(votes.is_behind(behind[count], taken));
                }
                for &index in &behind[..count] {
                    votes.catch_up(simd, index, spins[index], taken);
                }
                for &site in stretch {
                    let site = &sites[site as usize];
                    propose(
                        simd,
                        &mut spins,
                        site,
                        lanes & !fixed[site.index as usize],
                        &mut coins,
                    );
                }
            }
        }
    }
    let last = block.unsliced(simd, spins.clone());
    for (index, spin) in spins.iter_mut().enumerate() {
        *spin = votes.majority(simd, index, *spin, sampling.snapshots);
    }
    last.into_iter()
        .zip(block.unsliced(simd, spins))
        .map(|(last, vote)| Guess { last, vote })
        .collect()
}

/// The random order of sites.
struct Order<S: Simd> {
    dice: Sfc<u64x8<S>>,
    drawn: [u32; STRETCH],
    next: usize,
}

impl<S: Simd> Order<S> {
    /// From one to `most` further numbers below `sites`.
    #[inline(always)]
    fn take(&mut self, sites: usize, most: usize) -> &[u32] {
        if self.next == STRETCH {
            for drawn in self.drawn.chunks_exact_mut(8) {
                for (site, &word) in drawn.iter_mut().zip(self.dice.next().as_slice()) {
                    *site = ((u128::from(word) * sites as u128) >> 64) as u32;
                }
            }
            self.next = 0;
        }
        let start = self.next;
        self.next = STRETCH.min(start + most);
        &self.drawn[start..self.next]
    }
}
