//! Running many simulations on several threads.

use std::sync::{Arc, Mutex, PoisonError, mpsc};

use super::{Error, Options};
use crate::world::{Outcome, Setup, Watch};

/// One simulation: a slice of one case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unit {
    /// Its place among all of the run's.
    pub number: usize,
    pub case: usize,
    pub slice: usize,
}

/// Simulates each unit that `watch` gives a watch for, and hands the outcomes to `sink` as they
/// finish. With no jobs it all happens on this thread.
pub fn execute(
    stage: &str,
    setups: Vec<Setup>,
    options: &Options,
    watch: &(dyn Fn(Unit) -> Option<Watch> + Sync),
    sink: &mut dyn FnMut(Unit, Outcome) -> Result<(), Error>,
) -> Result<(), Error> {
    let total = units(setups.iter().map(Setup::slices))
        .filter(|&unit| watch(unit).is_some())
        .count();
    // A case's probes and models are freed as soon as its last slice is done.
    let all = units(setups.iter().map(Setup::slices).collect::<Vec<_>>());
    let setups = setups
        .into_iter()
        .map(Arc::new)
        .flat_map(|setup| std::iter::repeat_n(setup.clone(), setup.slices()));
    let queue = Mutex::new(
        all.zip(setups)
            .filter_map(|(unit, setup)| Some((unit, setup, watch(unit)?))),
    );
    let simulate_next = || {
        let (unit, setup, watch) = queue
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .next()?;
        let _span = tracing::debug_span!(target: "irisilo::event", "simulation", case = unit.case, slice = unit.slice).entered();
        Some(
            setup
                .simulate(unit.slice, &watch)
                .map(|outcome| (unit, outcome))
                .map_err(|cause| Error::Breakdown(cause.to_string())),
        )
    };
    let mut done = 0;
    let mut take = |finished: Result<(Unit, Outcome), Error>| {
        done += 1;
        (options.progress)(stage, done, total);
        finished.and_then(|(unit, outcome)| sink(unit, outcome))
    };
    if options.jobs == 0 {
        return std::iter::from_fn(simulate_next).try_for_each(take);
    }
    (options.progress)(stage, 0, total);
    std::thread::scope(|scope| {
        let (sender, receiver) = mpsc::sync_channel(4 * options.jobs);
        for _ in 0..options.jobs.min(total) {
            let sender = sender.clone();
            scope.spawn(move || {
                std::iter::from_fn(simulate_next)
                    .try_for_each(|finished| sender.send(finished).ok())
            });
        }
        drop(sender);
        receiver.into_iter().try_for_each(&mut take)
    })
}

/// Every unit, given the number of slices of each case.
pub fn units(slices: impl IntoIterator<Item = usize>) -> impl Iterator<Item = Unit> {
    let cases = slices
        .into_iter()
        .enumerate()
        .flat_map(|(case, slices)| (0..slices).map(move |slice| (case, slice)));
    cases.enumerate().map(|(number, (case, slice))| Unit {
        number,
        case,
        slice,
    })
}

/// Puts outcomes that finish in any order back into that of their units.
#[derive(Default)]
pub struct InOrder {
    next: usize,
    early: std::collections::BTreeMap<usize, (Unit, Outcome)>,
}

impl InOrder {
    /// Takes one, and gives those that are now due.
    pub fn push(
        &mut self,
        unit: Unit,
        outcome: Outcome,
    ) -> impl Iterator<Item = (Unit, Outcome)> + '_ {
        self.early.insert(unit.number, (unit, outcome));
        std::iter::from_fn(|| self.early.remove(&self.next).inspect(|_| self.next += 1))
    }
}

/// Each setup's slices added up, for the passes that come before a run.
pub fn totals(stage: &str, setups: Vec<Setup>, options: &Options) -> Result<Vec<Outcome>, Error> {
    let (mut totals, mut in_order) = (vec![Outcome::default(); setups.len()], InOrder::default());
    execute(
        stage,
        setups,
        options,
        &|_| Some(Watch::default()),
        &mut |unit, outcome| {
            in_order
                .push(unit, outcome)
                .for_each(|(unit, outcome)| totals[unit.case].merge(outcome));
            Ok(())
        },
    )?;
    Ok(totals)
}
