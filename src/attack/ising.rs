//! The paper's intruder: the Seeded Ising Model grows the known bits into a whole template.

use std::borrow::Cow;

use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::{Attack, Bench, Public, Target};
use crate::ising::{Estimate, Guess, Lattice, Sampling, Seeds, sample};
use crate::random::Random;
use crate::sim::fingerprint;
use crate::template::{Bits, Capture, Geometry, Template};

/// Rebuilds each plane on its own from the known bits. The defaults are the paper's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Ising {
    /// `Last` is the paper's t, and `Vote` its r.
    pub estimate: Estimate,
    /// How many chains vote on each forgery: the paper's k.
    pub bags: usize,
    /// The coupling of neighbours in a column.
    pub vertical: f64,
    /// The coupling of neighbours in a row.
    pub horizontal: f64,
    /// The flips proposed to each chain: the paper's n.
    pub proposals: u64,
    /// The states of a chain that vote: the paper's L.
    pub snapshots: u32,
    /// Whether a Z-dispersed leak is balanced with random seeds of the other value.
    pub complement: bool,
}

impl Default for Ising {
    fn default() -> Self {
        Self {
            estimate: Estimate::Vote,
            bags: 1,
            vertical: 0.2,
            horizontal: 0.3,
            proposals: 100_000,
            snapshots: 100,
            complement: true,
        }
    }
}

impl Attack for Ising {
    fn forge(
        &self,
        public: &Public,
        target: &Target,
        attempts: usize,
        random: &mut Random,
    ) -> Vec<Capture> {
        let guesses = self.guess(public.geometry(), &[target], attempts * self.bags, random);
        self.vote(public.geometry(), &guesses)
    }

    /// Chains of many records share the sampler's lanes. As in the paper, both estimates, and any
    /// split of the same number of chains into attempts and bags, come from the same chains.
    fn forge_all(
        &self,
        public: &Public,
        targets: &[&Target],
        attempts: usize,
        bench: &mut Bench,
    ) -> Vec<Vec<Capture>> {
        let (geometry, chains) = (public.geometry(), attempts * self.bags);
        let model = (
            self.vertical.to_bits(),
            self.horizontal.to_bits(),
            self.proposals,
            self.snapshots,
            self.complement,
        );
        let known: Vec<u64> = targets.iter().map(|target| target.fingerprint).collect();
        let guesses = bench.keep(fingerprint((model, chains, known)), |bench| {
            self.guess(geometry, targets, chains, &mut bench.random(targets[0]))
        });
        guesses
            .chunks(chains * geometry.planes())
            .map(|guesses| self.vote(geometry, guesses))
            .collect()
    }

    fn check(&self) -> Result<(), String> {
        if ![self.vertical, self.horizontal]
            .iter()
            .all(|coupling| coupling.abs() <= 100.0)
        {
            Err("`vertical` and `horizontal` must be from -100 to 100".into())
        } else if !(1..=1000).contains(&self.bags) {
            Err(format!("`bags` must be from 1 to 1000, not {}", self.bags))
        } else if !(1..=100_000).contains(&self.snapshots) {
            Err(format!(
                "`snapshots` must be from 1 to 100000, not {}",
                self.snapshots
            ))
        } else {
            Ok(())
        }
    }

    fn drafts(&self) -> usize {
        self.bags
    }

    fn cost(&self, geometry: Geometry) -> f64 {
        (self.bags * geometry.planes()) as f64 * self.proposals as f64 / 500.0
    }

    fn candidates(_: usize) -> Vec<Self> {
        vec![
            Self::default(),
            Self {
                bags: 10,
                ..Self::default()
            },
        ]
    }

    fn needs_clue(&self) -> bool {
        true
    }
}

impl Ising {
    /// For each target, `chains` chains, and for each of those every plane.
    fn guess(
        &self,
        geometry: Geometry,
        targets: &[&Target],
        chains: usize,
        random: &mut Random,
    ) -> Vec<Guess> {
        let planes: Vec<Vec<Seeds>> = targets
            .iter()
            .map(|target| seeds(&target.known()))
            .collect();
        let mut all: Vec<Cow<Seeds>> =
            Vec::with_capacity(targets.len() * chains * geometry.planes());
        for (target, planes) in targets.iter().zip(&planes) {
            let by_value = self.complement
                && target
                    .clues
                    .iter()
                    .any(|clue| clue.ones_elsewhere.is_some());
            let mut free: Vec<Vec<usize>> = planes
                .iter()
                .map(|plane| (!&plane.fixed).indices().take_while(|_| by_value).collect())
                .collect();
            for _ in 0..chains {
                all.extend(
                    planes
                        .iter()
                        .zip(&mut free)
                        .map(|(plane, free)| match by_value {
                            true => Cow::Owned(balanced(plane, free, random)),
                            false => Cow::Borrowed(plane),
                        }),
                );
            }
        }
        let lattice = Lattice {
            rows: geometry.rows(),
            columns: geometry.columns(),
        };
        let Self {
            vertical,
            horizontal,
            proposals,
            snapshots,
            ..
        } = *self;
        let all: Vec<&Seeds> = all.iter().map(AsRef::as_ref).collect();
        sample(
            lattice,
            Sampling {
                vertical,
                horizontal,
                proposals,
                snapshots,
            },
            &all,
            random,
        )
    }

    /// One forgery, with every bit valid, from each `bags` chains.
    fn vote(&self, geometry: Geometry, guesses: &[Guess]) -> Vec<Capture> {
        let forgery = |bag: &[Guess]| {
            let plane = |plane: usize| {
                let votes = bag
                    .iter()
                    .skip(plane)
                    .step_by(geometry.planes())
                    .map(|guess| guess.by(self.estimate));
                Bits::majority(&votes.collect::<Vec<_>>())
            };
            let planes: Vec<Bits> = (0..geometry.planes()).map(plane).collect();
            Template::new(
                geometry,
                Bits::interleaved(&planes, geometry.rows()),
                Bits::ones(geometry.bits()),
            )
            .into()
        };
        guesses
            .chunks(self.bags * geometry.planes())
            .map(forgery)
            .collect()
    }
}

/// The known bits of each plane.
fn seeds(known: &Template) -> Vec<Seeds> {
    let geometry = known.geometry();
    let blank = Bits::zeros(geometry.rows() * geometry.columns());
    let mut planes = vec![
        Seeds {
            values: blank.clone(),
            fixed: blank
        };
        geometry.planes()
    ];
    for index in known.mask().indices() {
        let site = geometry.site(index);
        let at = site.column * geometry.rows() + site.row;
        planes[site.plane].fixed.set(at, true);
        planes[site.plane].values.set(at, known.code().get(index));
    }
    planes
}

/// The seeds, and as many of the rarer value at random `free` sites as make ones and zeros equal.
fn balanced(seeds: &Seeds, free: &mut [usize], random: &mut Random) -> Seeds {
    let ones = seeds.values.count_ones();
    let zeros = seeds.fixed.count_ones() - ones;
    let mut seeds = seeds.clone();
    for &mut site in free.partial_shuffle(random, ones.abs_diff(zeros)).0 {
        seeds.fixed.set(site, true);
        seeds.values.set(site, ones < zeros);
    }
    seeds
}
