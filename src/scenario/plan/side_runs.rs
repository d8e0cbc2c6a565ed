//! The runs behind the figures that rows are set beside. Each plays the scenario's own steps on the
//! same records with one thing changed, so its figure is what a step that asked for it would give.

use std::collections::BTreeSet;

use super::case::{Case, assemble, script};
use super::eyes::FEWEST_PUBLIC_EYES;
use crate::mistake::Mistake;
use crate::scenario::outline::RunKind;
use crate::scenario::{Options, Scenario};
use crate::scheme::Defences;
use crate::step::{Purpose, Script, Step, adapted, total, written};
use crate::world::MAX_LEARNED_BITS;

/// A label with more trials gets no `wolf_rate`, which would double the time of a long run.
const MAX_WOLF_TRIALS: usize = 100_000;

impl Case {
    pub(super) fn add_side_runs(
        &mut self,
        scenario: &Scenario,
        options: &Options,
    ) -> Result<(), Mistake> {
        let mut main = self.main().clone();
        main.world.rescores = false;
        let participants = &main.world.participants;
        let can_learn = participants.public.population().eyes() >= FEWEST_PUBLIC_EYES
            && participants.population.geometry().bits() <= MAX_LEARNED_BITS;
        if let Some(script) = can_learn
            .then(|| wolves(scenario, participants.roster.len(), options))
            .flatten()
        {
            self.runs.insert(
                RunKind::Wolves,
                crate::step::Setup {
                    script,
                    ..main.clone()
                },
            );
        }
        if self.scheme().setting().defences.affect_fnmr()
            && let Some(script) = main
                .script
                .clone()
                .only_for(|step| matches!(step, Step::Genuine(_)))
        {
            let design = scenario.schemes[self.outline.scheme].undefended();
            let mut world = main.world.clone();
            world.actors.scheme = assemble(
                scenario,
                &self.outline,
                design,
                Defences::default(),
                participants,
                &options.registry,
            )?;
            self.runs
                .insert(RunKind::Undefended, crate::step::Setup { world, script });
        }
        Ok(())
    }
}

/// For the labels whose every step is an attack that `Wolf` can stand in for.
fn wolves(scenario: &Scenario, records: usize, options: &Options) -> Option<Script> {
    let attempts = |label: &str| {
        total(&scenario.steps, &|step| match step {
            Step::Attack(attack) if attack.label == label => attack.attempts,
            _ => 0,
        })
    };
    let has_wolf = |step: &Step| matches!(step, Step::Attack(attack) if attack.has_wolf_rate() && records * attempts(&attack.label) <= MAX_WOLF_TRIALS);
    let others = written(&scenario.steps)
        .into_iter()
        .filter(|step| !has_wolf(step));
    let without: BTreeSet<&str> = others
        .filter_map(|step| Some(step.get().label()?.0))
        .collect();
    let script = script(scenario, adapted(&scenario.steps, Purpose::Wolves), options);
    script.only_for(|step| {
        step.get()
            .label()
            .is_some_and(|(label, _)| !without.contains(label))
    })
}
