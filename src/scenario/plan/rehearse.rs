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
    /// Gives each case its rehearsal, if a step needs one.
    pub(super) fn add_rehearsals(&mut self, options: &Options) -> Result<(), Error> {
        let scenario = &self.scenario;
        let is_strongest = |step: &Step| step.get().is_rehearsed();
        let Some(last) = scenario.steps.iter().rposition(|step| {
            written(std::slice::from_ref(step))
                .into_iter()
                .any(is_strongest)
        }) else {
            return Ok(());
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
        let mut shared = BTreeMap::new();
        for case in &mut self.cases {
            let stand_ins = shared.entry((case.outline.population, case.outline.seed));
            let stand_ins =
                stand_ins.or_insert_with(|| self::stand_ins(&case.main().world.participants));
            let rehearsal = case.on_stand_ins(scenario, stand_ins, &script);
            case.rehearsal = Some(rehearsal.map_err(|mistake| scenario.origin.blame(mistake))?);
        }
        Ok(())
    }
}

/// Has `Strongest` choose in some calibrated cases.
pub(super) fn rehearse<'a>(
    cases: impl IntoIterator<Item = &'a mut Case>,
    options: &Options,
) -> Result<(), Error> {
    let with_rehearsal = |case: &'a mut Case| Some((case.take_rehearsal()?, case));
    in_order(
        "Rehearsing",
        cases.into_iter().filter_map(with_rehearsal).collect(),
        options,
        |(setup, case)| Ok((setup.simulate_all()?, case)),
        |(played, case)| case.choose(played.choices),
    )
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
    /// With the thresholds that calibration has set.
    pub(super) fn take_rehearsal(&mut self) -> Option<Setup> {
        let mut setup = self.rehearsal.take()?;
        setup.world.rules = self.main().world.rules.clone();
        Some(setup)
    }

    pub(super) fn choose(&mut self, choices: Vec<Choice>) {
        let main = self
            .runs
            .get_mut(&RunKind::Main)
            .expect("every case has a main run");
        main.script.attacks = Attacks::Chosen(choices.into());
    }

    fn on_stand_ins(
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
