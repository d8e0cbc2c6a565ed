//! Carrying an attack's probes to the terminal, and counting what comes of them.

use std::cell::RefMut;
use std::sync::Arc;

use super::{AttackCounts, note_method};
use crate::attacker::{Conclude, Continue, Forged, Plan, Presenter, Progress, Start};
use crate::protocol::{RecordId, Series};
use crate::sim::fingerprint;
use crate::world::{Trials, World};

pub(super) async fn launch<'c>(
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
    let (by, rounds) = match plan
        .tactics
        .iter()
        .any(|(tactic, _)| tactic.attack.budget() > 0)
    {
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
