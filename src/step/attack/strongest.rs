//! `Strongest`: for each kind of knowledge, the attack that did best in the rehearsal.

use super::choice::{Candidate, Choice};
use super::{Attack, as_played, built, rehearsal};
use crate::attack::{Access, Learned, Method, Replay, Wolf};
use crate::attacker::{Footing, Holdings, Tactic};
use crate::mistake::Place;
use crate::protocol::RecordId;
use crate::step::{Attacks, Simulation};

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

    let tactic = |(&footing, records): (&Footing, &Vec<RecordId>)| {
        // With no query to make, records of which nothing is known give an attack nothing to go on.
        let access = match step.budget(&simulation.script.registry) {
            0 => footing.within(holdings.access),
            _ => holdings.access,
        };
        let applies = |tactic: &Tactic| tactic.attack.objection(&access, scheme).is_none();
        let chosen = choice
            .nearest(footing)
            .map(|candidate| candidate.tactic.clone())
            .filter(applies);
        let tactic = chosen.unwrap_or_else(|| usual(step, footing, &access, simulation));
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
