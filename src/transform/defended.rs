//! Defences that any scheme can have. All are off unless a scenario names them.

use serde::{Deserialize, Serialize};

use super::{Assembly, DesignError, Transform};
use crate::template::Geometry;

/// Settings of the matcher that make attacks harder. Attackers know them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Defences {
    /// A shift at which fewer bits are jointly valid gives no match.
    pub min_valid_bits: u32,
    /// Whether each score is rescaled by how well its probe would do against the public eyes.
    pub cohort: bool,
    /// What the tally tells whoever presents a probe.
    pub reply: Disclosure,
    /// After this many failures in a row, a record accepts nothing until the step ends.
    pub lockout: Option<u32>,
    /// Whether the tally refuses counts that no honest silo could have sent.
    pub check_counts: bool,
}

/// What the tally tells whoever presents a probe.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Disclosure {
    /// Yes or no.
    #[default]
    Decision,
    /// The score too.
    Score,
}

/// One scheme with defences of its own, in place of the scenario's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Defended<Then> {
    /// The defences.
    pub by: Defences,
    /// The scheme.
    pub then: Box<Then>,
}

impl Defences {
    /// Whether they are tuned on public eyes.
    pub fn learn(&self) -> bool {
        self.cohort
    }

    /// Whether they can turn away a genuine user.
    pub fn affect_fnmr(&self) -> bool {
        *self
            != Self {
                reply: self.reply,
                check_counts: self.check_counts,
                ..Self::default()
            }
    }

    pub(super) fn check(&self, compared: Geometry) -> Result<(), DesignError> {
        if self.lockout == Some(0) {
            Err(DesignError::ZeroLockout)
        } else if self.min_valid_bits as usize > compared.bits() {
            Err(DesignError::MinValidBits {
                asked: self.min_valid_bits,
                bits: compared.bits(),
            })
        } else {
            Ok(())
        }
    }
}

impl<Then> Transform for Defended<Then> {
    fn add_to(&self, mut assembly: Assembly) -> Result<Assembly, DesignError> {
        if !assembly.is_empty() {
            return Err(DesignError::DefendedInside);
        }
        assembly.setting.defences = self.by;
        Ok(assembly)
    }

    fn learns(&self) -> bool {
        self.by.learn()
    }
}
