//! The run in which `Strongest` chooses its attacks, with public eyes as the victims.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::case::{assemble, script};
use super::{Case, Plan};
use crate::mistake::Mistake;
use crate::population::{Population, PublicEyes};
use crate::scenario::execute::in_order;
use crate::scenario::outline::RunKind;
use crate::scenario::{Error, Options, Scenario};
use crate::step::{Attacks, Choice, Purpose, Script, Setup, Step, adapted, written};
use crate::world::{Participants, Roster};

/// The eyes that play the victims, and those from which attacks learn meanwhile.
type StandIns = (Population, Arc<PublicEyes>);

impl Plan {
    /// One for each case, or none if no step needs one.
    pub(super) fn rehearsals(&self, options: &Options) -> Result<Vec<Setup>, Error> {
        let scenario = &self.scenario;
        let is_strongest = |step: &Step| step.get().is_rehearsed();
        let Some(last) = scenario.steps.iter().rposition(|step| {
            written(std::slice::from_ref(step))
                .into_iter()
                .any(is_strongest)
        }) else {
            return Ok(Vec::new());
        };
        // An adaptive attack teaches those that follow it.
        let matters = |step: &Step| {
            is_strongest(step)
                || matches!(step, Step::Attack(attack) if attack.budget(&options.registry) > 0)
        };
        let script = script(
            scenario,
            adapted(&scenario.steps[..=last], Purpose::Rehearsal),
            options,
        )
        .only_for(matters);
        let mut script = script.expect("one of the steps is `Strongest`");
        script.attacks = Attacks::Rehearsed;
        let (mut shared, mut setups) = (BTreeMap::new(), Vec::new());
        for case in &self.cases {
            let stand_ins = shared.entry((case.outline.population, case.outline.seed));
            let stand_ins =
                stand_ins.or_insert_with(|| self::stand_ins(&case.main().world.participants));
            setups.push(
                case.rehearsal(scenario, stand_ins, &script)
                    .map_err(|mistake| scenario.origin.blame(mistake))?,
            );
        }
        Ok(setups)
    }

    pub(super) fn rehearse(&mut self, options: &Options) -> Result<(), Error> {
        let setups = self.rehearsals(options)?;
        let mut cases = self.cases.iter_mut();
        in_order(
            "Rehearsing",
            setups,
            options,
            |setup| setup.simulate_all(),
            |played| {
                if let Some(main) = cases
                    .next()
                    .and_then(|case| case.runs.get_mut(&RunKind::Main))
                {
                    main.script.attacks = Attacks::Chosen(played.choices.into());
                }
            },
        )
    }
}

/// No attack may have learned from its victims. Loaded public eyes are divided for that; of
/// synthetic ones, further are drawn.
fn stand_ins(participants: &Participants) -> StandIns {
    let (public, seed) = (participants.public.population(), participants.seed);
    if public.is_synthetic() {
        return (
            public.split(public.eyes(), seed).1,
            participants.public.clone(),
        );
    }
    let (victims, teachers) = public.split(public.eyes() / 2, seed);
    (victims, Arc::new(PublicEyes::new(teachers, seed)))
}

impl Case {
    fn rehearsal(
        &self,
        scenario: &Scenario,
        (victims, teachers): &StandIns,
        script: &Script,
    ) -> Result<Setup, Mistake> {
        let roster = Roster::new(victims, true, Some(Choice::stand_ins(self.scheme())));
        let mut world = self.main().world.clone();
        world.participants = Arc::new(Participants::new(
            victims.clone(),
            teachers.clone(),
            roster,
            self.outline.seed,
        ));
        let design = &scenario.schemes[self.outline.scheme];
        world.actors.scheme = assemble(
            scenario,
            &self.outline,
            design,
            scenario.defences,
            &world.participants,
            script.registry(),
        )
        .map_err(|Mistake { place, cause }| place.mistake(AmongPublicEyes(cause)))?;
        Ok(Setup {
            world,
            script: script.clone(),
        })
    }
}

#[derive(Debug, thiserror::Error)]
#[error("among the public eyes, {0}")]
struct AmongPublicEyes(Box<dyn std::error::Error + Send + Sync>);
