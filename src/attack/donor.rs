//! The leak, pasted into someone else's code.

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::{Attack, Public, Target};
use crate::random::Random;
use crate::template::{Bits, Capture, Geometry, Template};

/// Fills in the unknown bits from a public eye, another for each attempt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Donor {}

impl Attack for Donor {
    fn forge(
        &self,
        public: &Public,
        target: &Target,
        attempts: usize,
        random: &mut Random,
    ) -> Vec<Capture> {
        let (donors, known, geometry) = (
            public.eyes().population(),
            target.known(),
            public.geometry(),
        );
        let first = random.random_range(0..donors.eyes() as u64) as usize;
        let forgery = |attempt: usize| {
            let (eye, round) = ((first + attempt) % donors.eyes(), attempt / donors.eyes());
            let donor = donors.capture(eye, round % donors.captures(eye)).template;
            known
                .over(&Template::new(
                    geometry,
                    donor.code().clone(),
                    Bits::ones(geometry.bits()),
                ))
                .into()
        };
        (0..attempts).map(forgery).collect()
    }

    fn learns(&self) -> bool {
        true
    }

    fn cost(&self, geometry: Geometry) -> f64 {
        geometry.bits() as f64 / 4.0
    }

    fn needs_clue(&self) -> bool {
        true
    }
}
