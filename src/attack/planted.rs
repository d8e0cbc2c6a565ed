//! The accomplice of a lying silo.

use serde::{Deserialize, Serialize};

use super::{Access, Attack, Public, Target};
use crate::random::Random;
use crate::scheme::Scheme;
use crate::template::{Capture, Geometry};

/// Presents the template whose pieces the lying silos send in place of the victim's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Planted {}

impl Attack for Planted {
    fn forge(&self, public: &Public, _: &Target, attempts: usize, _: &mut Random) -> Vec<Capture> {
        vec![public.scheme.planted_capture(public.eyes().seed()); attempts]
    }

    fn objection(&self, access: &Access, _: &Scheme) -> Option<String> {
        (!access.accomplice)
            .then(|| "no silo lies for the attacker; put `Lie(silos, to: Admit)` before it".into())
    }

    fn cost(&self, geometry: Geometry) -> f64 {
        geometry.bits() as f64 / 100.0
    }
}
