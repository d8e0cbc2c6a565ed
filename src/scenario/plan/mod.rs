//! From a scenario to simulations: each combination of the sweep and each scheme is one case.
//!
//! Nothing here predicts what the steps will do. What must be known beforehand comes from small
//! runs of those same steps: a dry run, a calibration and a rehearsal.

mod calibrate;
mod case;
mod dry_run;
mod eyes;
mod rehearse;
mod side_runs;

use std::sync::Arc;

pub(super) use case::{Case, participants, script};
pub(super) use dry_run::refuse_idle_steps;
pub(super) use eyes::Source;

use super::execute::in_parallel;
use super::language::validate;
use super::outline::{CaseOutline, Collector, Outline, RunKind, Unit};
use super::{Error, Options, Results, Scenario};
use crate::mistake::Place;
use crate::protocol::{Actor, Party};
use crate::ron_text::terse;

use crate::step::{Outcome, Setup, Work, written};
use crate::world::{Narration, Watch};

/// Over all seeds and populations.
const MAX_SWEPT_RECORDS: usize = 50_000_000;

/// A scenario that has been checked, with its population loaded.
pub struct Plan {
    scenario: Scenario,
    cases: Vec<Case>,
    notes: Vec<String>,
    inputs: Vec<u64>,
    sources: Vec<Arc<Source>>,
    pub(crate) shows_real_templates: bool,
    work: f64,
}

/// A plan whose thresholds and strongest attacks are settled.
pub(crate) struct Run {
    pub outline: Outline,
    /// In the order of the outline's cases and their runs.
    setups: Vec<Setup>,
}

#[derive(Debug, thiserror::Error)]
#[error("the sweep enrols more than the limit of {MAX_SWEPT_RECORDS} records in all")]
struct TooManySweptRecords;

#[derive(Debug, thiserror::Error)]
#[error("no scheme has a party `{0}` to trace; the other actors are `Attacker` and `World`")]
struct NothingToTrace(Party);

impl Plan {
    pub(super) fn new(scenario: &Scenario, options: &Options) -> Result<Self, Error> {
        let blame = |mistake| scenario.origin.blame(mistake);
        validate(scenario, &options.registry).map_err(blame)?;
        let sweep = &scenario.sweep;
        let seeds = if sweep.seeds.is_empty() {
            &[scenario.seed][..]
        } else {
            &sweep.seeds
        };
        let shifts = if sweep.max_shifts.is_empty() {
            &[scenario.max_shift][..]
        } else {
            &sweep.max_shifts
        };
        let (mut cases, mut inputs, mut sources) = (Vec::new(), Vec::new(), Vec::new());
        let (mut notes, learns) = (scenario.origin.notes.clone(), learns(scenario, options));
        let (mut work, mut records) = (Work::new(options.shards), 0);
        let names: Vec<String> = scenario.schemes.iter().map(terse).collect();
        let script = case::script(scenario, scenario.steps.clone(), options);
        for (population, (eyes, place)) in scenario.populations().into_iter().enumerate() {
            let source = Arc::new(Source::open(eyes, &scenario.origin.folder, options)?);
            notes.extend(source.notes(learns));
            inputs.extend(source.fingerprint());
            for &seed in seeds {
                let participants =
                    participants(scenario, &source, seed, learns, &place).map_err(blame)?;
                records += participants.roster.len();
                if records > MAX_SWEPT_RECORDS {
                    return Err(blame(Place::of("sweep").mistake(TooManySweptRecords)));
                }
                for &max_shift in shifts {
                    for (scheme, scheme_name) in names.iter().cloned().enumerate() {
                        let outline = CaseOutline {
                            seed,
                            population,
                            max_shift,
                            scheme,
                            scheme_name,
                            ..CaseOutline::default()
                        };
                        let mut case =
                            Case::new(scenario, outline, &participants, &script).map_err(blame)?;
                        work.add(
                            &scenario.steps,
                            case.scheme(),
                            &participants,
                            &scenario.hosts,
                            &options.registry,
                        )
                        .map_err(blame)?;
                        calibrate::check_pairs(&scenario.all_rules(), case.main())
                            .map_err(blame)?;
                        case.add_side_runs(scenario, options).map_err(blame)?;
                        cases.push(case);
                    }
                }
            }
            sources.push(source);
        }
        if let Some(party) = options.trace.actor.and_then(Actor::party)
            && !cases.iter().any(|case| case.scheme().has(party))
        {
            return Err(blame(Place::of("schemes").mistake(NothingToTrace(party))));
        }
        // Which steps apply doesn't depend on the seed.
        for schemes in cases
            .chunks(names.len())
            .filter(|cases| cases[0].outline.seed == seeds[0])
        {
            refuse_idle_steps(scenario, schemes, options)?.map_err(blame)?;
        }
        let plan = Self {
            scenario: scenario.clone(),
            cases,
            notes,
            inputs,
            sources,
            shows_real_templates: options.show_real_templates,
            work: work.total,
        };
        // A scheme may suit the enrolled eyes, and not the public ones.
        plan.rehearsals(options)?;
        Ok(plan)
    }

    /// The scenario behind it.
    pub fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    /// A fingerprint of each loaded population.
    pub(crate) fn inputs(&self) -> &[u64] {
        &self.inputs
    }

    /// How many simulations it takes.
    pub fn simulations(&self) -> usize {
        self.cases
            .iter()
            .flat_map(|case| case.runs.values())
            .map(Setup::slices)
            .sum()
    }

    /// Its size, roughly, in comparisons of 2,048 bits at 17 shifts.
    pub fn work(&self) -> f64 {
        self.work
    }

    /// What the user should know about its inputs.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Runs it.
    pub fn run(self, options: &Options) -> Result<Results, Error> {
        let run = self.settle(options)?;
        let mut collector = Collector::new(run.outline.clone());
        run.simulate(options, &|_, watch| Some(watch), &mut |unit, outcome| {
            collector.add(unit, outcome);
            Ok(())
        })?;
        collector.finish()
    }

    /// Sets the thresholds, and has `Strongest` choose.
    pub(crate) fn settle(self, options: &Options) -> Result<Run, Error> {
        let Self {
            scenario,
            cases,
            notes,
            inputs,
            shows_real_templates,
            ..
        } = self.settled(options)?;
        let (cases, runs): (_, Vec<_>) = cases
            .into_iter()
            .map(|case| (case.outline, case.runs))
            .unzip();
        let outline = Outline {
            scenario: scenario.anchored(),
            cases,
            notes,
            inputs,
            shows_real_templates,
        };
        Ok(Run {
            outline,
            setups: runs
                .into_iter()
                .flat_map(|runs| runs.into_values())
                .collect(),
        })
    }

    /// The settled cases, each with the source of its eyes.
    pub(super) fn into_cases(self, options: &Options) -> Result<Vec<(Case, Arc<Source>)>, Error> {
        let Self { cases, sources, .. } = self.settled(options)?;
        let with_source = |case: Case| {
            let source = sources[case.outline.population].clone();
            (case, source)
        };
        Ok(cases.into_iter().map(with_source).collect())
    }

    fn settled(mut self, options: &Options) -> Result<Self, Error> {
        self.calibrate(options)?;
        self.rehearse(options)?;
        Ok(self)
    }
}

impl Run {
    /// Simulates the units for which `adjust` keeps a watch.
    pub fn simulate(
        self,
        options: &Options,
        adjust: &(dyn Fn(Unit, Watch) -> Option<Watch> + Sync),
        sink: &mut dyn FnMut(Unit, Outcome) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Self { outline, setups } = self;
        let trace = tracing::enabled!(target: "irisilo::event", tracing::Level::DEBUG)
            .then_some(&options.trace);
        let watch = |unit: Unit| {
            let may_picture = outline.cases[unit.case].is_synthetic || outline.shows_real_templates;
            let watch = Watch {
                sample: unit.slice == 0 && may_picture,
                narration: (unit.number == 0).then_some(Narration::FirstRecord),
                trace: trace.cloned(),
                ..Watch::default()
            };
            adjust(
                unit,
                if unit.run == RunKind::Main {
                    watch
                } else {
                    Watch::default()
                },
            )
        };
        // One thread keeps a trace in order.
        let jobs = if trace.is_some() {
            options.jobs.min(1)
        } else {
            options.jobs
        };
        let total = outline.units().filter_map(watch).count();
        // A case's probes and models are freed as soon as its last slice is done.
        let setups = setups
            .into_iter()
            .map(Arc::new)
            .flat_map(|setup| std::iter::repeat_n(setup.clone(), setup.slices()));
        let units = outline
            .units()
            .zip(setups)
            .filter_map(|(unit, setup)| Some((unit, setup, watch(unit)?)));
        let simulate = |(unit, setup, watch): (Unit, Arc<Setup>, Watch)| {
            let _span = tracing::debug_span!(target: "irisilo::event", "simulation", case = unit.case, slice = unit.slice).entered();
            Ok((unit, setup.simulate(unit.slice, &watch)?))
        };
        in_parallel(
            "Simulating",
            (units, total),
            &Options {
                jobs,
                ..options.clone()
            },
            simulate,
            |(unit, outcome)| sink(unit, outcome),
        )
    }
}

/// Whether anything is tuned on public eyes.
fn learns(scenario: &Scenario, options: &Options) -> bool {
    scenario.defences.learn()
        || scenario
            .schemes
            .iter()
            .any(|design| design.learns(options.registry.schemes()))
        || written(&scenario.steps)
            .iter()
            .any(|step| step.get().learns(&options.registry))
}
