//! A small copy of a scenario, made ready once and played under many schedules.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Failure;
use crate::attack::{Method, Wolf};
use crate::mistake::{Mistake, Place};
use crate::protocol::Party;
use crate::scenario::language::validate;
use crate::scenario::outline::CaseOutline;
use crate::scenario::plan::{Case, Source, participants, refuse_idle_steps, script};
use crate::scenario::{Error, Eyes, Kind, Options, Scenario, Sweep};
use crate::step::{Attacks, Choice, Genuine, Purpose, Rule, RuleChoice, Setup, Step, adapted};
use crate::world::Watch;

/// One case of a scenario, on few records, with its thresholds and strongest attacks written in.
pub struct Miniature {
    pub scenario: Scenario,
    pub source: Arc<Source>,
}

pub struct ExploreSetup {
    pub scenario: Scenario,
    case: Case,
}

pub fn miniatures(
    scenario: &Scenario,
    records: usize,
    options: &Options,
) -> Result<Vec<Miniature>, Error> {
    let sweep = Sweep {
        seeds: Vec::new(),
        ..scenario.sweep.clone()
    };
    let scenario = &Scenario {
        sweep,
        ..scenario.clone()
    };
    let cases = scenario
        .plan(&Options {
            shards: usize::MAX,
            ..options.clone()
        })?
        .into_cases(options)?;
    Ok(cases
        .into_iter()
        .map(|(case, source)| miniature(scenario, &case, source, records))
        .collect())
}

fn miniature(
    scenario: &Scenario,
    case: &Case,
    mut source: Arc<Source>,
    records: usize,
) -> Miniature {
    let (outline, scheme) = (&case.outline, case.scheme());
    let mut population = scenario.populations()[outline.population].0.clone();
    match &mut population {
        Eyes::Synthetic(model) => {
            model.eyes = model.eyes.min(records);
            model.captures = model.captures.min(scheme.captures() + 2);
        }
        // Written in, so that the same eyes stay enrolled when a step that learns is shrunk away.
        Eyes::Files { public_eyes, .. } => {
            *public_eyes =
                Some(scheme.setting().public.population().eyes()).filter(|&eyes| eyes > 0);
            source = Arc::new(source.with_public_eyes(*public_eyes));
        }
    }
    let mut steps = scenario.steps.clone();
    let Attacks::Chosen(choices) = &case.main().script.attacks else {
        unreachable!("the case is settled")
    };
    write_in(
        &mut steps,
        &scenario.all_rules(),
        choices,
        &Place::of("steps"),
    );
    let mut steps = adapted(&steps, Purpose::Exploration { records });
    if !scenario
        .labels()
        .iter()
        .any(|(_, kind)| *kind == Kind::Genuine)
    {
        steps.push(
            Genuine {
                label: "explored genuine".into(),
                captures: Default::default(),
            }
            .into(),
        );
    }
    let rule = |rule: &crate::scenario::outline::Threshold| Rule {
        metric: rule.metric,
        threshold: Some(rule.threshold),
        fmr: None,
    };
    let mut hosts = scenario.hosts.clone();
    for (_, parties) in &mut hosts.0 {
        parties.retain(|&party| scheme.has(party));
    }
    hosts.0.retain(|(_, parties)| !parties.is_empty());
    let small = Scenario {
        population,
        hosts,
        schemes: vec![scenario.schemes[outline.scheme].clone()],
        rules: outline.rules().iter().map(rule).collect(),
        max_shift: outline.max_shift,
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
}

/// Names the attack that each `Strongest` chose when it first came, and numbers the rules that are spelled out.
fn write_in(steps: &mut [Step], rules: &[Rule], choices: &[Choice], place: &Place) {
    for (at, step) in steps.iter_mut().enumerate() {
        let place = place.item(at);
        match step {
            Step::Attack(attack) if attack.is_strongest() => {
                let chosen = choices
                    .iter()
                    .find(|choice| choice.place == place)
                    .and_then(Choice::method)
                    .cloned();
                attack.method = chosen.unwrap_or(Method::Wolf(Wolf::default()));
            }
            Step::UseRule(step) => step.rule = RuleChoice::Index(step.rule.among(rules)),
            _ => {}
        }

        if let Some(inner) = step.get_mut().inner_mut() {
            write_in(inner, rules, choices, &place.field("steps"));
        }
    }
}

impl ExploreSetup {
    /// `source` gives loaded eyes. Synthetic ones are drawn as the scenario says.
    pub fn new(scenario: Scenario, source: &Source, options: &Options) -> Result<Self, Error> {
        let (seed, place) = (scenario.seed, Place::of("population"));
        let participants = match &scenario.population {
            Eyes::Synthetic(model) => participants(
                &scenario,
                &Source::Synthetic(model.clone()),
                seed,
                false,
                &place,
            ),
            Eyes::Files { .. } => participants(&scenario, source, seed, false, &place),
        };
        let outline = CaseOutline {
            seed,
            max_shift: scenario.max_shift,
            ..CaseOutline::default()
        };
        let case = participants.and_then(|participants| {
            Case::new(
                &scenario,
                outline,
                &participants,
                &script(&scenario, Vec::new(), options),
            )
        });
        let case = case.map_err(|mistake| scenario.origin.blame(mistake))?;
        Ok(Self { scenario, case })
    }

    /// The parties that not every scheme has.
    pub fn own_parties(&self) -> Vec<Party> {
        self.case
            .scheme()
            .parties()
            .filter(|party| matches!(party, Party::Silo(_) | Party::Named(_)))
            .collect()
    }

    /// Whether a scenario with these steps would be accepted.
    pub fn is_valid(&self, options: &Options) -> bool {
        validate(&self.scenario, &options.registry).is_ok() && self.idle_step(options).is_none()
    }

    /// The first of the scenario's own steps that is, or holds, one that doesn't apply to its scheme.
    pub fn first_idle_step(&self, options: &Options) -> Option<usize> {
        self.idle_step(options)?.place.first_item()
    }

    /// The faults that struck, or the first failure. It runs on this thread.
    pub fn play(
        &self,
        steps: &[Step],
        options: &Options,
        watch: &Watch,
    ) -> Result<BTreeMap<String, u64>, Failure> {
        let script = script(&self.scenario, steps.into(), options);
        let (setup, mut faults) = (
            Setup {
                world: self.case.main().world.clone(),
                script,
            },
            BTreeMap::new(),
        );
        for slice in 0..setup.slices() {
            let outcome = setup.simulate(slice, watch);
            let observed = outcome
                .map_err(|breakdown| Failure {
                    check: None,
                    what: breakdown.to_string(),
                })?
                .observed;
            if let Some((check, (_, what))) = observed.violations.into_iter().next() {
                return Err(Failure {
                    check: Some(check),
                    what,
                });
            }
            for (fault, count) in observed.faults {
                *faults.entry(fault).or_default() += count;
            }
        }
        Ok(faults)
    }

    fn idle_step(&self, options: &Options) -> Option<Mistake> {
        let here = Options {
            jobs: 0,
            ..options.clone()
        };
        refuse_idle_steps(&self.scenario, std::slice::from_ref(&self.case), &here)
            .ok()?
            .err()
    }
}
