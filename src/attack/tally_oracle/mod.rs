//! Solving for a reference from the counts that a tap overhears.

mod elimination;
mod evidence;
mod hidden_layout;
mod linear;
mod search;
mod ternary;

use search::OracleSearch;
use serde::{Deserialize, Serialize};

use super::{Access, Attack, Learned, Public, Search, Target};
use crate::random::{Random, stream};
use crate::scheme::{Scheme, Secret};

use crate::template::{Bits, Capture, Geometry, Template};

/// Presents random probes, and solves the counts that a tap overhears for every stored bit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TallyOracle {
    /// The most queries for one trial.
    pub budget: usize,
}

impl Default for TallyOracle {
    fn default() -> Self {
        Self { budget: 200 }
    }
}

impl Attack for TallyOracle {
    fn forge(
        &self,
        public: &Public,
        target: &Target,
        attempts: usize,
        random: &mut Random,
    ) -> Vec<Capture> {
        Learned {}.forge(public, target, attempts, random)
    }

    fn check(&self) -> Result<(), String> {
        super::interface::check_budget(self.budget)
    }

    fn objection(&self, access: &Access, scheme: &Scheme) -> Option<String> {
        let objection = if scheme.key_bits().is_some() {
            "key binding counts no bits, and the tally sees only its helper data"
        } else if access.hears_references {
            return None;
        } else if !can_steer(scheme) {
            "no probe is rewritten into the bits that it would need to ask about; try `HillClimb()`"
        } else if access.hears_counts {
            return None;
        } else if !Access::total(scheme).hears_counts {
            "no party here sees any counts, or anything that they follow from"
        } else if !scheme.sights(scheme.parties()).blinded.is_empty() && access.silos_tapped > 0 {
            "a silo's counts are blinded, and only their sum says anything; put `Tap(on: Tally)` before it"
        } else {
            "the attacker hears no counts; tap a party that sees them, as with `Tap(on: Tally)` or `Tap(on: KeyHolder)`, before it"
        };
        Some(objection.into())
    }

    fn learns(&self) -> bool {
        true
    }

    fn budget(&self) -> usize {
        self.budget
    }

    fn search(
        &self,
        public: &Public,
        target: &Target,
        start: Capture,
        random: Random,
    ) -> Option<Box<dyn Search>> {
        Some(Box::new(OracleSearch::new(public, target, start, random)))
    }

    fn drafts(&self) -> usize {
        256
    }

    fn cost(&self, geometry: Geometry) -> f64 {
        // A search ends when it has a count for each bit, which takes longest if it hears only totals.
        let queries = self.budget.min(geometry.bits() / 16 + 1);
        2.0 * Learned {}.cost(geometry) + 4.0 * (queries * geometry.bits()) as f64
    }

    fn candidates(budget: usize) -> Vec<Self> {
        vec![Self { budget }]
    }
}

/// Whether a capture can be found that the distortion turns into mostly the bits that were asked for.
fn can_steer(scheme: &Scheme) -> bool {
    let (geometry, random) = (scheme.compared(), &mut stream(0, "steering", &[]));
    let wanted = Template::new(
        geometry,
        Bits::random(geometry.bits(), random),
        Bits::ones(geometry.bits()),
    );
    let token = Some(Secret::draw(random));
    let count = scheme
        .rewrite(&scheme.capture_for(wanted.clone(), token), token)
        .template
        .count(&wanted);
    3 * count.differing < count.valid
}
