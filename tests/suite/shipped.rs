//! Every file under `scenarios/` is a regression test.

use irisilo::scenario::{Expectation, Eyes, Options, Scenario, built_ins, find};

/// Scenarios with more work than this are only planned here. `.ci/run` runs them on the release build.
const LONG: f64 = 1e7;
/// Of more schemes than this, a scenario that is scaled down keeps only a few.
const MANY_SCHEMES: usize = 12;

pub fn shipped() -> Vec<Scenario> {
    find(concat!(env!("CARGO_MANIFEST_DIR"), "/scenarios")).unwrap()
}

/// The scenario on at most so many eyes, without the expectations that need all of them.
pub fn scaled_down(mut scenario: Scenario, eyes: usize) -> Scenario {
    for population in scenario
        .sweep
        .populations
        .iter_mut()
        .chain([&mut scenario.population])
    {
        if let Eyes::Synthetic(model) = population {
            model.eyes = model.eyes.min(eyes);
            model.public_eyes = Some(model.public_eyes.unwrap_or(usize::MAX).min(2 * eyes));
        }
    }

    scenario
        .expect
        .retain(|expectation| matches!(expectation, Expectation::Violation { .. }));
    if scenario.schemes.len() > MANY_SCHEMES {
        // Every eighth stays, and any without which a step would apply to no scheme.
        for at in (0..scenario.schemes.len()).rev().filter(|at| at % 8 != 2) {
            let mut fewer = scenario.clone();
            fewer.schemes.remove(at);
            if fewer.plan(&Options::default()).is_ok() {
                scenario = fewer;
            }
        }
    }
    scenario
}

#[test]
fn every_shipped_scenario_is_valid_and_the_short_ones_pass() {
    let options = Options::default();
    for scenario in shipped() {
        assert!(
            !scenario.expect.is_empty(),
            "{} expects nothing",
            scenario.name()
        );
        let plan = scenario.plan(&options).unwrap();
        if plan.work() > LONG {
            continue;
        }
        let results = plan.run(&options).unwrap();
        assert!(results.passed, "{}", irisilo::report::table(&results));
        assert!(results.rows.iter().any(|row| row.trials > 0));
        assert!(
            irisilo::report::files(&results)
                .iter()
                .all(|(_, text)| !text.contains("NaN"))
        );
    }
}

#[test]
fn every_shipped_scenario_is_built_in_and_opens_with_its_question() {
    assert_eq!(built_ins().len(), shipped().len());
    for built_in in built_ins() {
        assert!(built_in.question().ends_with('?'), "{}", built_in.name);
    }
}

#[test]
fn spelling_out_the_defaults_changes_nothing() {
    for scenario in shipped() {
        assert_eq!(Scenario::parse(&scenario.to_ron()).unwrap(), scenario);
    }
}
