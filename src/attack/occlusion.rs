//! The paper's occlusion attack.

use serde::{Deserialize, Serialize};

use super::{Attack, Public, Target};
use crate::random::Random;
use crate::template::Capture;

/// Presents the known bits, and masks all the others.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Occlusion {}

impl Attack for Occlusion {
    fn forge(&self, _: &Public, target: &Target, attempts: usize, _: &mut Random) -> Vec<Capture> {
        vec![target.known().into(); attempts]
    }

    fn needs_clue(&self) -> bool {
        true
    }
}
