//! The attacks among which `Strongest` chooses, and what it chose.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::built;
use crate::attack::{self, Method, Registry, Retry};
use crate::attacker::{Footing, Ignored, Tactic};
use crate::mistake::Place;

/// The winners of one rehearsed step.
#[derive(Clone, Default)]
pub struct Choice {
    /// Where that step is written.
    pub place: Place,
    pub(super) winners: BTreeMap<Footing, Candidate>,
}

#[derive(Clone)]
pub(super) struct Candidate {
    pub method: Method,
    pub tactic: Tactic,
}

impl Choice {
    /// The winner against the records of which most is known.
    pub fn method(&self) -> Option<&Method> {
        self.winners
            .values()
            .next_back()
            .map(|candidate| &candidate.method)
    }

    /// For records on a footing that no stand-in had, the winner on the nearest footing.
    pub(super) fn nearest(&self, footing: Footing) -> Option<&Candidate> {
        let alike = self
            .winners
            .iter()
            .filter(|(other, _)| other.can_replay() == footing.can_replay());
        alike
            .min_by_key(|(other, _)| other.distance(footing))
            .map(|(_, candidate)| candidate)
    }
}

impl Candidate {
    /// With a budget, an offline attack spends it on its own further forgeries.
    pub fn new(
        method: Method,
        attack: Arc<dyn attack::Attack>,
        budget: usize,
        waits_for_tap: bool,
    ) -> Self {
        let attack = match budget > 0 && attack.budget() == 0 {
            true => Arc::new(Retry {
                attack,
                budget,
                waits_for_tap,
            }),
            false => attack,
        };
        Self {
            tactic: Tactic {
                attack,
                name: method.name(),
                ignored: Ignored::Nothing,
            },
            method,
        }
    }
}

/// Every attack that fits a budget.
pub(super) fn candidates(
    budget: usize,
    registry: &Registry,
) -> Vec<(Method, Arc<dyn attack::Attack>)> {
    let with_attack = |method| built(&method, registry).map(|attack| (method, attack));
    let all = Method::candidates(budget, registry)
        .into_iter()
        .filter_map(with_attack);
    all.filter(|(_, attack)| attack.budget() <= budget)
        .collect()
}
