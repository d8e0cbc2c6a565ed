//! Simulating the cases of a plan whose thresholds are set.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Case;
use super::rehearse::rehearse;
use crate::scenario::execute::in_parallel;
use crate::scenario::outline::{Outline, RunKind, Unit};
use crate::scenario::{Error, Options};
use crate::step::{Outcome, Setup};
use crate::world::{Narration, Watch};

/// What is learned for a seed's rehearsals stays until its simulations are done. So a sweep goes on
/// in batches, each with just enough rehearsals to keep the threads busy.
const REHEARSALS_PER_THREAD: usize = 2;

pub(crate) struct Run {
    pub outline: Outline,
    pub(super) cases: Vec<Case>,
}

impl Run {
    /// Simulates the units for which `adjust` keeps a watch. `Strongest` first chooses for their cases.
    pub fn simulate(
        self,
        options: &Options,
        adjust: &(dyn Fn(Unit, Watch) -> Option<Watch> + Sync),
        sink: &mut dyn FnMut(Unit, Outcome) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Self { outline, cases } = self;
        let trace = tracing::enabled!(target: "irisilo::event", tracing::Level::DEBUG)
            .then_some(&options.trace);
        let watch = |unit: Unit| {
            let may_picture = outline.cases[unit.case].is_synthetic || outline.shows_real_templates;
            let watch = match unit.run {
                RunKind::Main => Watch {
                    sample: unit.slice == 0 && may_picture,
                    narration: (unit.number == 0).then_some(Narration::FirstRecord),
                    trace: trace.cloned(),
                    ..Watch::default()
                },
                RunKind::Wolves | RunKind::Undefended => Watch::default(),
            };
            adjust(unit, watch)
        };
        // One thread keeps a trace in order.
        let jobs = if trace.is_some() {
            options.jobs.min(1)
        } else {
            options.jobs
        };
        let wanted = || outline.units().filter(|&unit| watch(unit).is_some());
        let main_units = wanted().filter(|unit| unit.run == RunKind::Main);
        let with_main: BTreeSet<usize> = main_units.map(|unit| unit.case).collect();
        let (total, mut done) = (wanted().count(), 0);
        let (mut units, mut numbers) = (outline.units(), 0..);
        let quiet = Options {
            progress: Arc::new(|_, _, _| {}),
            ..options.clone()
        };
        for mut batch in batches(cases, REHEARSALS_PER_THREAD * options.jobs) {
            let numbered = batch.iter_mut().zip(&mut numbers);
            let due =
                numbered.filter_map(|(case, number)| with_main.contains(&number).then_some(case));
            rehearse(due, if done == 0 { options } else { &quiet })?;
            (options.progress)("Simulating", done, total);
            let setups = batch.into_iter().flat_map(|case| case.runs.into_values());
            let setups: Vec<Arc<Setup>> = setups.map(Arc::new).collect();
            let count = setups.iter().map(|setup| setup.slices()).sum();
            // A case's probes and models are freed as soon as its last slice is done.
            let slices = setups
                .into_iter()
                .flat_map(|setup| std::iter::repeat_n(setup.clone(), setup.slices()))
                .zip(&mut units)
                .filter_map(|(setup, unit)| Some((unit, setup, watch(unit)?)));
            let options_here = Options {
                jobs,
                ..quiet.clone()
            };
            in_parallel(
                "",
                (slices, count),
                &options_here,
                simulate,
                |(unit, outcome)| {
                    done += 1;
                    (options.progress)("Simulating", done, total);
                    sink(unit, outcome)
                },
            )?;
        }
        Ok(())
    }
}

fn simulate(
    (unit, setup, watch): (Unit, Arc<Setup>, Watch),
) -> Result<(Unit, Outcome), crate::world::Breakdown> {
    let _span = tracing::debug_span!(target: "irisilo::event", "simulation", case = unit.case, slice = unit.slice).entered();
    Ok((unit, setup.simulate(unit.slice, &watch)?))
}

/// Each batch but the last has at least so many rehearsals, and ends with its seed.
fn batches(cases: Vec<Case>, rehearsals: usize) -> Vec<Vec<Case>> {
    let mut batches: Vec<Vec<Case>> = Vec::new();
    let eyes = |case: &Case| (case.outline.population, case.outline.seed);
    for case in cases {
        match batches.last_mut() {
            Some(batch)
                if case.rehearsal.is_none()
                    || batch.len() < rehearsals
                    || batch.last().map(eyes) == Some(eyes(&case)) =>
            {
                batch.push(case)
            }
            _ => batches.push(vec![case]),
        }
    }
    batches
}
