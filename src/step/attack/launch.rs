//! Carrying an attack's probes to the terminal, and counting what comes of them.

use std::cell::RefMut;
use std::sync::Arc;

use super::{AttackCounts, note_method};
use crate::attacker::{Conclude, Continue, Forged, Plan, Presenter, Progress, Start, Tactic};
use crate::protocol::{RecordId, Series};
use crate::sim::fingerprint;
use crate::step::Simulation;
use crate::step::work::COMPARISON_SECONDS;
use crate::stopwatch;
use crate::world::{Trials, World};

/// The most attempts in a sample. Offline ones may be made side by side, so a few would mislead.
const SAMPLED_OFFLINE_ATTEMPTS: usize = 128;
const SAMPLED_ADAPTIVE_ATTEMPTS: usize = 2;
/// An attack that may take longer than this on a sample's few records isn't played there.
const MAX_SAMPLED_SECONDS: f64 = 60.0;

pub(super) async fn launch<'c>(
    mut plan: Plan,
    simulation: &Simulation<'_>,
    counts: impl Fn() -> RefMut<'c, AttackCounts>,
) {
    let most = match is_adaptive(&plan) {
        true => SAMPLED_ADAPTIVE_ATTEMPTS,
        false => SAMPLED_OFFLINE_ATTEMPTS,
    };
    let portion = simulation.portion(plan.attempts, most);
    plan.attempts = portion.count;
    let seconds = rough_seconds(&plan, &simulation.world);
    if simulation.is_sample && seconds > MAX_SAMPLED_SECONDS {
        stopwatch::skip(seconds);
    } else {
        carry_out(plan, &simulation.world, counts).await;
    }
    portion.finish();
}

fn is_adaptive(plan: &Plan) -> bool {
    plan.tactics
        .iter()
        .any(|(tactic, _)| tactic.attack.budget() > 0)
}

/// By the attacks' own account of their cost.
fn rough_seconds(plan: &Plan, world: &World) -> f64 {
    let geometry = world.scheme().setting().geometry;
    let work = |(tactic, records): &(Tactic, Vec<RecordId>)| {
        tactic.attack.cost(geometry) * records.len() as f64
    };
    plan.tactics.iter().map(work).sum::<f64>() * plan.attempts as f64 * COMPARISON_SECONDS
}

async fn carry_out<'c>(
    plan: Plan,
    world: &World<'_>,
    counts: impl Fn() -> RefMut<'c, AttackCounts>,
) {
    let plan = Arc::new(plan);
    let records: Vec<RecordId> = plan
        .tactics
        .iter()
        .flat_map(|(_, records)| records.iter().copied())
        .collect();
    for (tactic, _) in &plan.tactics {
        note_method(&mut counts().methods, tactic.name.clone());
    }
    let (by, rounds) = match is_adaptive(&plan) {
        true => (Presenter::Querier, (0..plan.attempts).map(Some).collect()),
        false => (Presenter::Forger, vec![None]),
    };
    for adaptive_attempt in rounds {
        let series = Series::Attack(world.next_series());
        let mut progress = world
            .ask_attacker(
                &records,
                Start {
                    plan: plan.clone(),
                    adaptive_attempt,
                },
            )
            .await;
        let forged = loop {
            match &*progress {
                Progress::Done(forged) => break forged,
                Progress::Queries(claims) => {
                    let queries: Vec<Trials> = claims.iter().cloned().map(Trials::all).collect();
                    world.present(by, series, &queries, |_| {}).await;
                    progress = world.ask_attacker(&records, Continue).await;
                }
            }
        };
        let (cut_short, forged): (Vec<&Forged>, Vec<&Forged>) =
            forged.iter().partition(|forged| forged.is_cut_short);
        let trials: Vec<Trials> = forged
            .iter()
            .map(|forged| Trials::all(forged.claim.clone()))
            .collect();
        let (mut got_in, mut refused) = (vec![false; trials.len()], Vec::new());
        world
            .present(by, series, &trials, |answered| {
                counts().add(&answered, world);
                let Some(decided) = answered.decided else {
                    return;
                };
                let accepted = &decided.decision.accepted;
                got_in[answered.index] |= accepted.count_ones() > 0;
                if plan.continues.is_some() {
                    let probes = &trials[answered.index].claim.probes;
                    let seen = 0..accepted.len() - decided.finding.locked_out;
                    let failed = seen
                        .filter(|&probe| !accepted.get(probe))
                        .map(|probe| probes.template(answered.origin(probe)));
                    refused.extend(failed.map(|probe| (answered.record, fingerprint(probe))));
                }
            })
            .await;
        world.ask_attacker(&records, Conclude { refused }).await;
        for (forged, got_in) in forged.into_iter().zip(got_in) {
            counts().add_forged(forged, got_in, world);
        }
        for forged in cut_short {
            counts().add_cut_short(forged, world);
        }
    }
}
