//! From a scenario to simulations: each combination of the sweep and each scheme is one case.
//!
//! Nothing here predicts what the steps will do. What must be known beforehand comes from small
//! runs of those same steps: a dry run, a calibration and a rehearsal.

mod calibrate;
mod case;
mod dry_run;
mod estimate;
mod eyes;
mod rehearse;
mod run;
mod side_runs;

use std::sync::Arc;
use std::time::Instant;

pub(super) use case::{Case, participants, script};
pub(super) use dry_run::refuse_idle_steps;
pub use estimate::Estimate;
pub(super) use eyes::Source;
use run::Run;

use super::language::validate;
use super::outline::{CaseOutline, Collector, Outline};
use super::{Error, Options, Results, Scenario};
use crate::mistake::Place;
use crate::protocol::{Actor, Party};
use crate::ron_text::terse;

use crate::step::{Setup, Work, written};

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
    /// What loading and checking took.
    planning_seconds: f64,
}

#[derive(Debug, thiserror::Error)]
#[error("the sweep enrols more than the limit of {MAX_SWEPT_RECORDS} records in all")]
struct TooManySweptRecords;

#[derive(Debug, thiserror::Error)]
#[error("no scheme has a party `{0}` to trace; the other actors are `Attacker` and `World`")]
struct NothingToTrace(Party);

impl Plan {
    pub(super) fn new(scenario: &Scenario, options: &Options) -> Result<Self, Error> {
        let start = Instant::now();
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
                        let rules = scenario.all_rules();
                        calibrate::check_pairs(&rules, case.main()).map_err(blame)?;
                        work.add_beforehand(
                            calibrate::work(&rules, case.main()),
                            &Place::of("rules"),
                        )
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
        let mut plan = Self {
            scenario: scenario.clone(),
            cases,
            notes,
            inputs,
            sources,
            shows_real_templates: options.show_real_templates,
            work: work.total,
            planning_seconds: 0.0,
        };
        // A scheme may suit the enrolled eyes, and not the public ones.
        plan.add_rehearsals(options)?;
        plan.planning_seconds = start.elapsed().as_secs_f64();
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

    /// Sets the thresholds.
    pub(crate) fn settle(mut self, options: &Options) -> Result<Run, Error> {
        self.calibrate(options)?;
        let outline = Outline {
            scenario: self.scenario.anchored(),
            cases: self.cases.iter().map(|case| case.outline.clone()).collect(),
            notes: self.notes,
            inputs: self.inputs,
            shows_real_templates: self.shows_real_templates,
        };
        Ok(Run {
            outline,
            cases: self.cases,
        })
    }

    /// The cases, with their thresholds and strongest attacks, and each with the source of its eyes.
    pub(super) fn into_cases(
        mut self,
        options: &Options,
    ) -> Result<Vec<(Case, Arc<Source>)>, Error> {
        self.calibrate(options)?;
        rehearse::rehearse(&mut self.cases, options)?;
        let with_source = |case: Case| {
            let source = self.sources[case.outline.population].clone();
            (case, source)
        };
        Ok(self.cases.into_iter().map(with_source).collect())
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
