//! Making a failing scenario as short as it can be while it fails the same way.

use rand::RngExt;

use super::setup::ExploreSetup;
use super::{Counterexample, Failure};
use crate::random::stream;
use crate::scenario::plan::Source;
use crate::scenario::{Eyes, Options, Scenario};
use crate::sim::Network;
use crate::step::{Enrol, Meanwhile, Repeat, Step};
use crate::world::Watch;

/// Removing a step moves the clock and the network's draws, so a shorter scenario gets this many chances to fail.
const SEEDS: u64 = 48;

pub fn shrink(
    mut best: Counterexample,
    source: &Source,
    options: &Options,
    watch: &Watch,
) -> Counterexample {
    let check = best.failure.check;
    let fails = |scenario: Scenario| -> Option<(Scenario, Failure)> {
        let setup = ExploreSetup::new(scenario, source, options)
            .ok()
            .filter(|setup| setup.is_valid(options))?;
        let failure = setup.play(&setup.scenario.steps, options, watch).err()?;
        (failure.check == check).then_some((setup.scenario, failure))
    };
    // Steps meant for the scenario's other schemes would make this one's file invalid.
    best.scenario = without_idle_steps(best.scenario, source, options);
    // The scenario's own seed is tried on every candidate first, as that is cheap and often enough.
    for seeds in [0, SEEDS] {
        loop {
            let reseeded = |scenario: Scenario| {
                std::iter::once(scenario.clone())
                    .chain((0..seeds).map(move |seed| retimed(&scenario, seed)))
            };
            let Some((scenario, failure)) = simpler(&best.scenario)
                .into_iter()
                .flat_map(reseeded)
                .find_map(fails)
            else {
                break;
            };
            (best.scenario, best.failure) = (scenario, failure);
        }
    }
    best
}

/// The scenario under another seed, and every other time with its overlapping steps starting elsewhere.
fn retimed(scenario: &Scenario, seed: u64) -> Scenario {
    let (mut steps, random) = (scenario.steps.clone(), &mut stream(seed, "retiming", &[]));
    for at in (0..steps.len()).filter(|_| seed % 2 == 1) {
        if let Step::Meanwhile(Meanwhile { after_ms, .. }) = &mut steps[at] {
            *after_ms = f64::from(random.random_range(0..=8_u8));
            steps[at - random.random_range(0..=at.min(2))..=at].rotate_right(1);
        }
    }
    Scenario {
        seed,
        steps,
        ..scenario.clone()
    }
}

fn without_idle_steps(mut scenario: Scenario, source: &Source, options: &Options) -> Scenario {
    while let Some(idle) = ExploreSetup::new(scenario.clone(), source, options)
        .ok()
        .and_then(|setup| setup.first_idle_step(options))
    {
        scenario.steps.remove(idle);
    }
    scenario
}

/// Scenarios that are each one change simpler, the boldest first.
fn simpler(scenario: &Scenario) -> Vec<Scenario> {
    let mut simpler: Vec<_> = simpler_steps(&scenario.steps)
        .into_iter()
        .map(|steps| Scenario {
            steps,
            ..scenario.clone()
        })
        .collect();
    if let Eyes::Synthetic(model) = &scenario.population {
        let smaller = [
            (model.eyes / 2, model.captures),
            (model.eyes - 1, model.captures),
            (model.eyes, model.captures - 1),
        ];
        simpler.extend(smaller.map(|(eyes, captures)| {
            let model = crate::population::Synthetic {
                eyes,
                captures,
                ..model.clone()
            };
            Scenario {
                population: Eyes::Synthetic(model),
                ..scenario.clone()
            }
        }));
    }
    simpler.extend((scenario.rules.len() > 1).then(|| Scenario {
        rules: scenario.rules[..1].into(),
        ..scenario.clone()
    }));
    simpler.retain(
        |scenario| !matches!(&scenario.population, Eyes::Synthetic(model) if model.validate().is_err()),
    );
    simpler
}

fn simpler_steps(steps: &[Step]) -> Vec<Vec<Step>> {
    let with = |at: usize, stand_in: &[Step]| [&steps[..at], stand_in, &steps[at + 1..]].concat();
    let removed = (0..steps.len()).rev().map(|at| with(at, &[]));
    let unwrapped = (0..steps.len())
        .filter(|&at| !steps[at].get().inner().0.is_empty())
        .map(|at| with(at, steps[at].get().inner().0));
    let changed = (0..steps.len()).flat_map(|at| {
        simpler_step(&steps[at])
            .into_iter()
            .map(move |step| with(at, &[step]))
    });
    removed.chain(unwrapped).chain(changed).collect()
}

fn simpler_step(step: &Step) -> Vec<Step> {
    let mut simpler = match *step {
        Step::Meanwhile(Meanwhile {
            after_ms,
            ref steps,
        }) => simpler_steps(steps)
            .into_iter()
            .map(|steps| Step::Meanwhile(Meanwhile { after_ms, steps }))
            .collect(),
        Step::Repeat(Repeat { times, ref steps }) => simpler_steps(steps)
            .into_iter()
            .map(|steps| Step::Repeat(Repeat { times, steps }))
            .collect(),
        Step::Enrol(Enrol {
            each_capture,
            limit: Some(limit @ 2..),
        }) => {
            vec![Step::Enrol(Enrol {
                each_capture,
                limit: Some(limit - 1),
            })]
        }
        Step::Network(network) => {
            let Network {
                loss,
                duplicate,
                reorder,
                latency_ms,
                jitter_ms,
                reorder_ms,
            } = Network::default();
            let sounder = [
                Network { loss, ..network },
                Network {
                    duplicate,
                    ..network
                },
                Network { reorder, ..network },
                Network {
                    latency_ms,
                    ..network
                },
                Network {
                    jitter_ms,
                    ..network
                },
                Network {
                    reorder_ms,
                    ..network
                },
            ];
            sounder.map(Step::Network).into()
        }
        _ => Vec::new(),
    };
    simpler.retain(|simpler| simpler != step);
    simpler
}
