//! Finding the steps that apply to no scheme, by playing them on two records.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::case::{Case, script};
use crate::mistake::{Mistake, Place};
use crate::protocol::Party;
use crate::scenario::execute::in_order;
use crate::scenario::language::offer;
use crate::scenario::{Error, Options, Scenario};
use crate::step::{Attacks, Objection, Purpose, Reason, Setup, adapted, walk};

#[derive(Debug, thiserror::Error)]
#[error("this applies to no scheme: {0}")]
struct Idle(Reason);

#[derive(Debug, thiserror::Error)]
#[error("this applies to no scheme: {0}{1}")]
struct UnknownParty(Reason, String);

/// `cases` holds each scheme once. The inner error is the first step that applies to none of them.
pub fn refuse_idle_steps(
    scenario: &Scenario,
    cases: &[Case],
    options: &Options,
) -> Result<Result<(), Mistake>, Error> {
    let parties: BTreeSet<Party> = cases
        .iter()
        .flat_map(|case| case.scheme().parties())
        .collect();
    let known = |party: Party, others: &[&str], place: Place| match party {
        _ if parties.contains(&party) => Ok(()),
        Party::Silo(_) => Err(place.mistake(Idle(Reason::no_such(
            party,
            parties.iter().filter_map(|party| party.silo()).count(),
        )))),
        _ => {
            let mut words: Vec<&str> = others
                .iter()
                .copied()
                .chain(parties.iter().map(|party| party.word()))
                .collect();
            words.dedup();
            Err(place.mistake(UnknownParty(
                Reason::NoSuchParty(party),
                offer(party.word(), &words),
            )))
        }
    };
    let mut hosted = scenario.hosts.0.iter().flat_map(|(_, parties)| parties);
    let named = hosted
        .try_for_each(|&party| known(party, &[], Place::of("hosts")))
        .and_then(|()| scenario.hosts.check_names(&parties, &Place::of("hosts")))
        .and_then(|()| {
            walk(&scenario.steps, &Place::of("steps"), &mut |step, place| {
                let (mut named, others) =
                    (step.get().parties().into_iter(), step.get().other_choices());
                named.try_for_each(|(field, party)| known(party, others, place.field(field)))
            })
        });
    if named.is_err() {
        return Ok(named);
    }
    let mut script = script(scenario, adapted(&scenario.steps, Purpose::DryRun), options);
    script.attacks = Attacks::Blank;
    let all = &cases[0].main().world.participants;
    let few = Arc::new(all.with_roster(all.roster.few(&all.population, 2)));
    // The scheme with the most silos is the likeliest to have a use for a step.
    let mut cases: Vec<&Case> = cases.iter().collect();
    cases.sort_by_key(|case| std::cmp::Reverse(case.outline.silos));
    let mut idle: Option<Vec<Objection>> = None;
    for case in cases {
        let mut setup = Setup {
            script: script.clone(),
            ..case.main().clone()
        };
        setup.world.participants = few.clone();
        let quiet = Options {
            progress: Arc::new(|_, _, _| {}),
            ..options.clone()
        };
        in_order(
            "",
            vec![setup],
            &quiet,
            |setup| setup.simulate_all(),
            |played| match &mut idle {
                Some(idle) => idle.retain(|first| {
                    played
                        .objections
                        .iter()
                        .any(|other| other.turn == first.turn)
                }),
                None => idle = Some(played.objections),
            },
        )?;
        if idle.as_ref().is_some_and(Vec::is_empty) {
            break;
        }
    }
    let first = idle.into_iter().flatten().next();
    Ok(first.map_or(Ok(()), |Objection { place, reason, .. }| {
        Err(place.mistake(Idle(reason)))
    }))
}
