//! The attacker who has studied iris codes.

use serde::{Deserialize, Serialize};

use super::forger::Forger;
use super::{Attack, Public, Target, Wolf};
use crate::random::Random;
use crate::template::{Capture, Geometry};

/// Predicts the reference from every clue, and forges the probe and mask that are likeliest to pass
/// under the rule and defences in force. With no clue it is [`Wolf`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Learned {}

impl Attack for Learned {
    fn forge(
        &self,
        public: &Public,
        target: &Target,
        attempts: usize,
        random: &mut Random,
    ) -> Vec<Capture> {
        if target.clues.is_empty() {
            return Wolf::default().forge(public, target, attempts, random);
        }
        let forger = Forger::new(public, &target.clues);
        (0..attempts)
            .map(|attempt| forger.forge(attempt, random).into())
            .collect()
    }

    fn learns(&self) -> bool {
        true
    }

    fn cost(&self, geometry: Geometry) -> f64 {
        (geometry.bits() * geometry.planes() * geometry.columns()) as f64 / 25.0
    }

    fn needs_clue(&self) -> bool {
        true
    }
}
