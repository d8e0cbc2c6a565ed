//! Finding the steps that apply to no scheme, by playing them on two records.

use std::sync::Arc;

use super::case::{Case, script};
use crate::mistake::{Mistake, Place};
use crate::protocol::Party;
use crate::scenario::execute::in_order;
use crate::scenario::{Error, Options, Scenario};
use crate::step::{Attacks, Objection, Purpose, Reason, Setup, adapted, walk};

#[derive(Debug, thiserror::Error)]
#[error("this applies to no scheme: {0}")]
struct Idle(Reason);

/// `cases` holds each scheme once. The inner error is the first step that applies to none of them.
pub fn refuse_idle_steps(
    scenario: &Scenario,
    cases: &[Case],
    options: &Options,
) -> Result<Result<(), Mistake>, Error> {
    let silos = cases
        .iter()
        .map(|case| case.outline.silos)
        .max()
        .unwrap_or(0);
    let named = walk(&scenario.steps, &Place::of("steps"), &mut |step, place| {
        step.get()
            .parties()
            .into_iter()
            .try_for_each(|(field, party)| match party {
                Party::Silo(silo) if usize::from(silo) >= silos => Err(place
                    .field(field)
                    .mistake(Idle(Reason::NoSuchSilo { silo, silos }))),
                _ => Ok(()),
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
