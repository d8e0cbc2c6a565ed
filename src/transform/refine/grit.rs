//! Genetically Refined Iris Templates: the design and its preprocessor.

use serde::{Deserialize, Serialize};

use super::MAX_CAPTURES;
use super::consensus::Consensus;
use super::evolution::Evolution;
use crate::random::Random;
use crate::range::within;
use crate::template::Capture;
use crate::transform::{Assembly, DesignError, Refine, Transform};

/// The published algorithm mutates 100 of 61 x 360 x 2 bits.
const PUBLISHED_MUTATIONS: usize = 100;
const PUBLISHED_BITS: usize = 43_920;

/// Flips and masks bits by their consistency, and then evolves a mask with few bits that still
/// accepts every training capture. The genetic algorithm's defaults are the published ones.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Grit<Then> {
    /// The captures that it trains on. The published work has 10.
    pub captures: usize,
    /// How far it goes.
    pub stage: Stage,
    /// A bit is only used if this share of the training captures saw it and agree on it.
    pub agreement: f64,
    /// The masks that live at a time.
    pub population: usize,
    /// The masks that are bred after those.
    pub offspring: usize,
    /// The bits flipped in each offspring. By default 100 for every 43,920 bits.
    pub mutations: Option<usize>,
    /// The Hamming distance above which a training capture counts as rejected.
    pub threshold: f64,
    /// What each rejected capture adds to the fitness, beyond its excess. By default the template's bits.
    pub penalty: Option<usize>,
    /// What stores the result.
    pub then: Box<Then>,
}

/// Which of GRIT's templates is enrolled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stage {
    /// The first capture as it is: a baseline that is tested on the same captures as the others.
    Original,
    /// Outvoted bits are flipped, and tied ones masked.
    Preprocessed,
    /// The genetic algorithm's fittest mask.
    Evolved,
}

impl<Then: Default> Default for Grit<Then> {
    fn default() -> Self {
        Self {
            captures: 3,
            stage: Stage::Evolved,
            agreement: 0.0,
            population: 20,
            offspring: 4820,
            mutations: None,
            threshold: 0.35,
            penalty: None,
            then: Box::default(),
        }
    }
}

struct Refiner {
    captures: usize,
    stage: Stage,
    agreement: f64,
    max_shift: usize,
    bits: usize,
    evolution: Evolution,
}

impl<Then> Transform for Grit<Then> {
    fn add_to(&self, assembly: Assembly) -> Result<Assembly, DesignError> {
        let Self {
            captures,
            stage,
            agreement,
            population,
            offspring,
            threshold,
            ..
        } = *self;
        let (max_shift, bits) = (assembly.setting.max_shift, assembly.geometry().bits());
        let mutations = self
            .mutations
            .unwrap_or((PUBLISHED_MUTATIONS * bits).div_ceil(PUBLISHED_BITS));
        within("captures", captures, 1..=MAX_CAPTURES)?;
        within("agreement", agreement, 0.0..=1.0)?;
        within("population", population, 2..=1000)?;
        within("offspring", offspring, 0..=10_000_000)?;
        within("mutations", mutations, 0..=bits)?;
        within("threshold", threshold, 0.0..=1.0)?;
        let penalty = self.penalty.unwrap_or(bits) as f64;
        let evolution = Evolution {
            population,
            offspring,
            mutations,
            threshold,
            penalty,
        };
        let refiner = Refiner {
            captures,
            stage,
            agreement,
            max_shift,
            bits,
            evolution,
        };
        assembly.refine("Grit", refiner)
    }
}

impl Refine for Refiner {
    fn captures(&self) -> usize {
        self.captures
    }

    fn refine(&self, captures: &[Capture], random: &mut Random) -> Capture {
        if self.stage == Stage::Original {
            return captures[0].template.clone().into();
        }
        let consensus = Consensus::new(captures, self.max_shift);
        let agreed = |majority: f64| majority / self.captures as f64 >= self.agreement;
        let preprocessed =
            consensus.majority(|minority, majority| minority < majority && agreed(majority));
        if self.stage == Stage::Preprocessed {
            return preprocessed.into();
        }
        let usable = consensus.majority(|_, majority| agreed(majority));
        self.evolution
            .evolve(&preprocessed, usable.mask(), &consensus, random)
            .into()
    }

    fn gains(&self, captures: &[Capture]) -> Option<Vec<i16>> {
        Some(Consensus::new(captures, self.max_shift).gains())
    }

    fn cost(&self) -> f64 {
        let evolving = self.evolution.cost(self.bits, self.captures);
        (self.captures * self.bits) as f64 / 8.0
            + if self.stage == Stage::Evolved {
                evolving
            } else {
                0.0
            }
    }
}
