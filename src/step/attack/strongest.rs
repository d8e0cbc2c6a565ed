//! `Strongest`: for each kind of knowledge, the attack that did best in the rehearsal.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Attack, as_played, built, rehearsal};
use crate::attack::{self, Access, Learned, Method, Registry, Replay, Retry, Wolf};
use crate::attacker::{Footing, Holdings, Ignored, Tactic};
use crate::mistake::Place;
use crate::protocol::RecordId;
use crate::step::{Attacks, Simulation};

/// The winners of one rehearsed step.
#[derive(Clone, Default)]
pub struct Choice(pub(super) BTreeMap<Footing, Candidate>);

#[derive(Clone)]
pub(super) struct Candidate {
    pub method: Method,
    pub tactic: Tactic,
}

impl Choice {
    /// The winner against the records of which most is known.
    pub fn method(&self) -> Option<&Method> {
        self.0
            .values()
            .next_back()
            .map(|candidate| &candidate.method)
    }

    /// For records on a footing that no stand-in had, the winner on the nearest footing.
    fn nearest(&self, footing: Footing) -> Option<&Candidate> {
        let alike = self
            .0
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

/// The attack for each group of records.
pub(super) async fn tactics(
    step: &Attack,
    holdings: &Holdings,
    simulation: &Simulation<'_>,
    place: &Place,
) -> Vec<(Tactic, Vec<RecordId>)> {
    let turn = simulation.attacks.borrow().choices.len();
    let choice = match &simulation.script.attacks {
        Attacks::Chosen(choices) => choices.get(turn).cloned().unwrap_or_default(),
        Attacks::Rehearsed => rehearsal::choose(step, holdings, simulation, place).await,
        Attacks::Blank => Choice::default(),
    };
    let scheme = simulation.world.scheme();
    let applies = |tactic: &Tactic| tactic.attack.objection(&holdings.access, scheme).is_none();
    let tactic = |(&footing, records): (&Footing, &Vec<RecordId>)| {
        let chosen = choice
            .nearest(footing)
            .map(|candidate| candidate.tactic.clone())
            .filter(applies);
        let tactic = chosen.unwrap_or_else(|| usual(step, footing, &holdings.access, simulation));
        (as_played(tactic, simulation), records.clone())
    };
    let tactics = holdings.groups.iter().map(tactic).collect();
    simulation.attacks.borrow_mut().choices.push(choice);
    tactics
}

/// The attack that is usually best, where the rehearsal says nothing.
fn usual(step: &Attack, footing: Footing, access: &Access, simulation: &Simulation) -> Tactic {
    let (registry, scheme) = (&simulation.script.registry, simulation.world.scheme());
    let replay = footing.can_replay().then_some(Method::Replay(Replay {}));
    let methods = replay
        .into_iter()
        .chain([Method::Learned(Learned {}), Method::Wolf(Wolf::default())]);
    let mut attacks = methods.filter_map(|method| Some((built(&method, registry)?, method)));
    let (attack, method) = attacks
        .find(|(attack, _)| attack.objection(access, scheme).is_none())
        .expect("`Wolf()` needs nothing");
    Candidate::new(method, attack, step.budget(registry), false).tactic
}
