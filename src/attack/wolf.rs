//! Probes that pass for many eyes at once, and need no leak.

use serde::{Deserialize, Serialize};

use super::forger::Forger;
use super::{Access, Attack, Public, Target};
use crate::random::Random;
use crate::scheme::Scheme;
use crate::template::{Capture, Geometry};

/// The probe that the most strangers' records would accept, under the rule and defences in force.
/// It ignores every leak, so it is the baseline for what a leak adds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Wolf {
    /// Plain stripes with so many cycles a turn, in place of the search. Each further attempt has one more.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stripes: Option<u32>,
}

impl Attack for Wolf {
    fn forge(&self, public: &Public, _: &Target, attempts: usize, _: &mut Random) -> Vec<Capture> {
        let forgery = |attempt: usize| match self.stripes {
            Some(cycles) => Forger::plain_stripes(public, f64::from(cycles) + attempt as f64),
            None => Forger::wolf(public, attempt),
        };
        (0..attempts)
            .map(|attempt| forgery(attempt).into())
            .collect()
    }

    fn check(&self) -> Result<(), String> {
        match self.stripes {
            Some(0) => Err("`stripes` counts cycles a turn, and must be at least 1".into()),
            _ => Ok(()),
        }
    }

    fn objection(&self, _: &Access, scheme: &Scheme) -> Option<String> {
        let most = scheme.setting().geometry.columns() / 2;
        let cycles = self.stripes.filter(|&cycles| cycles as usize > most)?;
        Some(format!(
            "`stripes` is {cycles}, but a cycle takes two columns, so these templates show at most {most}"
        ))
    }

    fn learns(&self) -> bool {
        true
    }

    fn cost(&self, geometry: Geometry) -> f64 {
        geometry.bits() as f64 / 100.0
    }
}
