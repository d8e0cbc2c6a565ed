//! A small copy of a scenario, made ready once and played under many schedules.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Failure;
use crate::attack::Method;
use crate::scenario::language::{self, Place};
use crate::scenario::outline::Heading;
use crate::scenario::plan::{Budget, Cast, Script, Source};
use crate::scenario::{Error, Eyes, Kind, Options, Rule, RuleChoice, Scenario, Step, Sweep};
use crate::scheme::{Assemble, Assembly, Scheme};
use crate::world::{Setup, Watch};

/// The most attempts of an attack, and the most repeats, in a small copy.
const FEW: usize = 2;

/// One case of a scenario, on few records, with its thresholds and strongest attacks written in.
pub struct Miniature {
    pub scenario: Scenario,
    pub source: Arc<Source>,
}

pub struct Bed {
    pub scenario: Scenario,
    cast: Cast,
    scheme: Arc<Scheme>,
}

pub fn miniatures(
    scenario: &Scenario,
    records: usize,
    options: &Options,
) -> Result<Vec<Miniature>, Error> {
    let scenario = &Scenario {
        sweep: Sweep {
            seeds: Vec::new(),
            ..scenario.sweep.clone()
        },
        ..scenario.clone()
    };
    let plan = scenario.plan(&Options {
        shards: usize::MAX,
        ..options.clone()
    })?;
    let sources = plan.sources().to_vec();
    let run = plan.settle_choices(options)?;
    let miniature = |(heading, setup): (&Heading, &Setup)| {
        let mut population = scenario.populations()[heading.population].0.clone();
        let (mut source, scheme) = (sources[heading.population].clone(), &setup.charter.scheme);
        match &mut population {
            Eyes::Synthetic(model) => {
                (model.eyes, model.captures) = (
                    model.eyes.min(records),
                    model.captures.min(scheme.captures() + 2),
                )
            }
            // Written in, so that the same eyes stay enrolled when a step that learns is shrunk away.
            Eyes::Files { public_eyes, .. } => {
                *public_eyes =
                    Some(scheme.setting().public.population().eyes()).filter(|&eyes| eyes > 0);
                source = Arc::new(source.with_public_eyes(*public_eyes));
            }
        }
        let rule = |rule: &crate::scheme::Rule| Rule {
            metric: scheme.metric(rule.metric),
            threshold: Some(rule.threshold),
            fmr: None,
        };
        let mut steps = Shrinker {
            scenario,
            heading,
            setup,
            records,
        }
        .steps(&scenario.steps);
        if !scenario
            .labels()
            .iter()
            .any(|(_, kind)| *kind == Kind::Genuine)
        {
            steps.push(Step::Genuine {
                label: "explored genuine".into(),
                captures: Default::default(),
            });
        }
        let small = Scenario {
            population,
            schemes: vec![scenario.schemes[heading.scheme].clone()],
            rules: setup.rules.iter().map(rule).collect(),
            max_shift: heading.max_shift,
            sweep: Sweep::default(),
            steps,
            expect: Vec::new(),
            published: Vec::new(),
            ..scenario.clone()
        };
        Miniature {
            scenario: small,
            source,
        }
    };
    Ok(run
        .outline
        .cases
        .iter()
        .zip(&run.setups)
        .map(miniature)
        .collect())
}

struct Shrinker<'a> {
    scenario: &'a Scenario,
    heading: &'a Heading,
    setup: &'a Setup,
    records: usize,
}

impl Shrinker<'_> {
    fn steps(&self, steps: &[Step]) -> Vec<Step> {
        steps
            .iter()
            .filter_map(|step| self.step(step.clone()))
            .collect()
    }

    fn step(&self, mut step: Step) -> Option<Step> {
        let label = step.label().and_then(|(label, _)| {
            self.scenario
                .labels()
                .iter()
                .position(|(known, _)| known == label)
        });
        match &mut step {
            Step::Enrol { limit, .. } => {
                let is_bounded = self.heading.synthetic
                    && self.setup.roster.len() == self.setup.roster.eyes()
                    && limit.is_none();
                *limit = (!is_bounded).then_some(self.records.min(self.setup.roster.len()));
            }
            Step::Impostor { limit, .. } => {
                *limit = Some(limit.unwrap_or(u64::MAX).min(4 * self.records as u64))
            }
            Step::Identify { limit, .. } => *limit = Some(limit.unwrap_or(usize::MAX).min(FEW)),
            Step::Attack {
                method, attempts, ..
            } => {
                // An attack that never applies to this scheme has no name.
                let chosen = self.heading.labels[label?].methods.first()?;
                if matches!(method, Method::Strongest(_)) {
                    *method = language::options().from_str(chosen).ok()?;
                }
                *attempts = FEW.min(*attempts);
            }
            Step::UseRule { rule: choice } => {
                if let RuleChoice::Spelled(rule) = *choice {
                    *choice = RuleChoice::Index(
                        self.scenario
                            .all_rules()
                            .iter()
                            .position(|known| *known == rule)?,
                    );
                }
            }
            Step::Repeat { times, steps } => {
                (*times, *steps) = (
                    FEW.min(*times),
                    Some(self.steps(steps)).filter(|steps| !steps.is_empty())?,
                )
            }
            Step::Meanwhile { steps, .. } => {
                *steps = Some(self.steps(steps)).filter(|steps| !steps.is_empty())?
            }
            _ => {}
        }
        Some(step)
    }
}

impl Bed {
    /// `source` gives loaded eyes. Synthetic ones are drawn as the scenario says.
    pub fn new(scenario: Scenario, source: &Source) -> Result<Self, Error> {
        let blame = |cause| scenario.origin.blame(Place::of("population").fault(cause));
        let (enrolled, public) = match &scenario.population {
            Eyes::Synthetic(model) => Source::Synthetic(model.clone()).split(scenario.seed, false),
            Eyes::Files { .. } => source.split(scenario.seed, false),
        }
        .map_err(blame)?;
        let cast = Cast::new(&scenario.steps, enrolled, public, scenario.seed)
            .map_err(|fault| scenario.origin.blame(fault))?;
        let setting = cast.setting(scenario.max_shift, scenario.defences);
        let scheme = Arc::new(
            scenario.schemes[0]
                .assemble(Assembly::new(setting))
                .map_err(blame)?,
        );
        Ok(Self {
            scenario,
            cast,
            scheme,
        })
    }

    pub fn silos(&self) -> u16 {
        self.scheme.terms().silos as u16
    }

    /// Whether a scenario with these steps would be accepted.
    pub fn is_valid(&self, options: &Options) -> bool {
        language::validate(&self.scenario, &options.registry).is_ok()
            && self
                .script(&self.scenario.steps, options)
                .is_ok_and(|script| Script::refuse_idle_steps([&script].into_iter()).is_ok())
    }

    /// The first of the scenario's own steps that is, or holds, one that doesn't apply to its scheme.
    pub fn first_idle_step(&self, options: &Options) -> Option<usize> {
        let script = self.script(&self.scenario.steps, options).ok()?;
        Script::refuse_idle_steps([&script].into_iter())
            .err()?
            .0
            .first_item()
    }

    /// The faults that struck, or the first failure. It runs on this thread.
    pub fn play(
        &self,
        steps: &[Step],
        options: &Options,
        watch: &Watch,
    ) -> Result<Result<BTreeMap<String, u64>, Failure>, Error> {
        let (setup, mut faults) = (self.script(steps, options)?.setup, BTreeMap::new());
        for slice in 0..setup.slices() {
            let outcome = match setup.simulate(slice, watch) {
                Ok(outcome) => outcome,
                Err(breakdown) => {
                    return Ok(Err(Failure {
                        check: None,
                        what: breakdown.to_string(),
                    }));
                }
            };
            if let Some((check, (_, what))) = outcome.violations.into_iter().next() {
                return Ok(Err(Failure {
                    check: Some(check),
                    what,
                }));
            }
            outcome
                .faults
                .into_iter()
                .for_each(|(fault, count)| *faults.entry(fault).or_default() += count);
        }
        Ok(Ok(faults))
    }

    fn script(&self, steps: &[Step], options: &Options) -> Result<Script, Error> {
        let script = Script::new(
            &self.scenario,
            steps,
            self.scheme.clone(),
            &self.cast,
            &options.registry,
            &mut Budget::new(1),
        );
        script.map_err(|fault| {
            self.scenario
                .origin
                .blame(Place::of("steps").fault(fault.1))
        })
    }
}
