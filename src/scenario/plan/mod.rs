//! From a scenario to simulations: each combination of the sweep and each scheme is one case.

mod baselines;
mod calibrate;
mod cast;
mod eyes;
mod rehearse;
mod script;

use std::sync::Arc;

pub(super) use cast::Cast;
pub(super) use eyes::Source;
pub(super) use script::{Budget, Script};

use super::execute::{Unit, execute};
use super::language::{Fault, Place, terse, validate, walk};
use super::outline::{Collector, Heading, Outline};
use super::{Error, Options, Results, Scenario, Step};
use crate::attack::link::Linking;
use crate::scheme::{Assemble, Assembly, Design, Scheme};
use crate::template::Metric;
use crate::world::{Narration, Outcome, Setup, Watch};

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

struct Case {
    heading: Heading,
    cast: Arc<Cast>,
    script: Script,
    /// Which combination of the sweep it belongs to.
    variant: usize,
}

/// A plan whose thresholds and strongest attacks are settled.
pub(crate) struct Run {
    pub outline: Outline,
    pub setups: Vec<Setup>,
}

impl Plan {
    pub(super) fn new(scenario: &Scenario, options: &Options) -> Result<Self, Error> {
        let blame = |fault| scenario.origin.blame(fault);
        validate(scenario, &options.registry).map_err(blame)?;
        let (sweep, notes) = (&scenario.sweep, scenario.origin.notes.clone());
        let seeds = if sweep.seeds.is_empty() {
            vec![scenario.seed]
        } else {
            sweep.seeds.clone()
        };
        let shifts = if sweep.max_shifts.is_empty() {
            vec![scenario.max_shift]
        } else {
            sweep.max_shifts.clone()
        };
        let mut plan = Self {
            scenario: scenario.clone(),
            cases: Vec::new(),
            notes,
            inputs: Vec::new(),
            sources: Vec::new(),
            shows_real_templates: options.show_real_templates,
            work: 0.0,
        };
        let (mut budget, learns) = (Budget::new(options.shards), learns(scenario, options));
        let mut records = 0;
        let names: Vec<String> = scenario.schemes.iter().map(terse).collect();
        for (number, (eyes, place)) in scenario.populations().into_iter().enumerate() {
            let source = Arc::new(Source::open(eyes, &scenario.origin.folder, options)?);
            plan.sources.push(source.clone());
            plan.notes.extend(source.notes(learns));
            plan.inputs.extend(source.fingerprint());
            for &seed in &seeds {
                let (enrolled, public) = source
                    .split(seed, learns)
                    .map_err(|cause| blame(place.fault(cause)))?;
                let cast =
                    Arc::new(Cast::new(&scenario.steps, enrolled, public, seed).map_err(blame)?);
                records += cast.roster.len();
                if records > MAX_SWEPT_RECORDS {
                    let cause = format!(
                        "the sweep enrols more than the limit of {MAX_SWEPT_RECORDS} records in all"
                    );
                    return Err(blame(Place::of("sweep").fault(cause)));
                }
                for &max_shift in &shifts {
                    let heading = Heading {
                        seed,
                        population: number,
                        max_shift,
                        ..Heading::default()
                    };
                    plan.add_variant(&cast, &heading, &names, &mut budget, options)
                        .map_err(blame)?;
                }
            }
        }
        plan.work = budget.work;
        Ok(plan)
    }

    fn add_variant(
        &mut self,
        cast: &Arc<Cast>,
        heading: &Heading,
        names: &[String],
        budget: &mut Budget,
        options: &Options,
    ) -> Result<(), Fault> {
        let (scenario, first) = (&self.scenario, self.cases.len());
        let setting = cast.setting(heading.max_shift, scenario.defences);
        for (scheme, design) in scenario.schemes.iter().enumerate() {
            let assembled = design
                .assemble(Assembly::new(setting.clone()))
                .and_then(|scheme| suited_to_rules(scheme, scenario))
                .map_err(|cause| Place::of("schemes").item(scheme).fault(cause))?;
            refuse_foreign_thresholds(scenario, scheme, &assembled)?;
            let script = Script::new(
                scenario,
                &scenario.steps,
                Arc::new(assembled),
                cast,
                &options.registry,
                budget,
            )?;
            let heading = Heading {
                scheme,
                scheme_name: names[scheme].clone(),
                ..heading.clone()
            };
            self.cases.push(Case {
                heading,
                cast: cast.clone(),
                script,
                variant: first,
            });
        }
        Script::refuse_idle_steps(self.cases[first..].iter().map(|case| &case.script))
    }

    /// The scenario behind it.
    pub fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    /// A fingerprint of each loaded population.
    pub(crate) fn inputs(&self) -> &[u64] {
        &self.inputs
    }

    pub(super) fn sources(&self) -> &[Arc<Source>] {
        &self.sources
    }

    /// How many simulations it takes.
    pub fn simulations(&self) -> usize {
        self.cases
            .iter()
            .map(|case| case.script.setup.slices())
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

    /// The passes before the run: thresholds, strongest attacks, and the figures that rows are set beside.
    pub(crate) fn settle(mut self, options: &Options) -> Result<Run, Error> {
        self.choose(options)?;
        self.price_defences(options)?;
        self.send_wolves(options)?;
        Ok(self.into_run())
    }

    /// Only the passes that change what is simulated.
    pub(super) fn settle_choices(mut self, options: &Options) -> Result<Run, Error> {
        self.choose(options)?;
        Ok(self.into_run())
    }

    fn choose(&mut self, options: &Options) -> Result<(), Error> {
        for Case {
            heading, script, ..
        } in &mut self.cases
        {
            heading.describe(&script.setup, std::mem::take(&mut script.labels));
        }
        self.calibrate(options)?;
        self.rehearse(options)
    }

    fn into_run(self) -> Run {
        let (headings, setups) = self
            .cases
            .into_iter()
            .map(|case| (case.heading, case.script.setup))
            .unzip();
        let Self {
            scenario,
            notes,
            inputs,
            shows_real_templates,
            ..
        } = self;
        Run {
            outline: Outline {
                scenario: scenario.anchored(),
                cases: headings,
                notes,
                inputs,
                shows_real_templates,
            },
            setups,
        }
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
        let trace = tracing::enabled!(target: "irisilo::event", tracing::Level::DEBUG)
            .then_some(&options.trace);
        let watch = |unit: Unit| {
            let (first, synthetic) = (unit.slice == 0, self.outline.cases[unit.case].synthetic);
            let narration = (unit.number == 0).then_some(Narration::FirstRecord);
            let sample = first && (synthetic || self.outline.shows_real_templates);
            adjust(
                unit,
                Watch {
                    sample,
                    narration,
                    trace: trace.cloned(),
                    ..Watch::default()
                },
            )
        };
        // One thread keeps a trace in order.
        let options = Options {
            jobs: if trace.is_some() {
                options.jobs.min(1)
            } else {
                options.jobs
            },
            ..options.clone()
        };
        execute("Simulating", self.setups, &options, &watch, sink)
    }
}

/// A scheme with a metric of its own can meet an `fmr`, but a threshold for another metric means nothing to it.
fn refuse_foreign_thresholds(
    scenario: &Scenario,
    number: usize,
    scheme: &Scheme,
) -> Result<(), Fault> {
    let mut fixed = scenario
        .all_rules()
        .into_iter()
        .filter(|rule| rule.threshold.is_some());
    match fixed
        .find(|rule| scheme.metric(rule.metric) != rule.metric)
        .map(|rule| rule.metric)
    {
        None => Ok(()),
        Some(asked) => Err(Place::of("schemes").item(number).fault(format!(
            "this scheme has a distance of its own, so a `threshold` for {asked:?} doesn't fit it; \
             give the rule an `fmr`, or `metric: {:?}`",
            scheme.metric(asked)
        ))),
    }
}

/// A cohort measures a probe's agreement over the whole template, as only the modified distance does.
fn suited_to_rules(scheme: Scheme, scenario: &Scenario) -> Result<Scheme, String> {
    let other = scenario
        .all_rules()
        .iter()
        .map(|rule| rule.metric)
        .find(|&metric| metric != Metric::ModifiedHamming);
    match other.filter(|_| scheme.setting().defences.cohort) {
        Some(metric) => Err(format!(
            "`cohort` normalises `ModifiedHamming`, but a rule uses `{metric:?}`; change the rule, or turn `cohort` off"
        )),
        None => Ok(scheme),
    }
}

/// Whether anything is tuned on public eyes.
fn learns(scenario: &Scenario, options: &Options) -> bool {
    let mut learns = scenario.defences.learn() || scenario.schemes.iter().any(Assemble::learns);
    walk(&scenario.steps, &Place::default(), &mut |step, _| {
        if let Step::Attack { method, .. }
        | Step::Identify {
            method: Some(method),
            ..
        } = step
        {
            learns |= method
                .attack(&options.registry)
                .is_ok_and(|attack| attack.is_none_or(|attack| attack.learns()));
        }
        if let Step::Link { method, .. } = step {
            let breaks_keys = method
                .candidates()
                .iter()
                .any(|way| matches!(way, Linking::Keys(_)));
            learns |= method
                .candidates()
                .iter()
                .any(|way| matches!(way, Linking::Predicted(_)));
            learns |= breaks_keys && scenario.schemes.iter().any(Design::binds);
        }
    });
    learns
}
