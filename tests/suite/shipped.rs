//! Every file under `scenarios/` is a regression test.

use irisilo::scenario::{Expectation, Eyes, Options, Scenario, built_ins, find};

/// Scenarios with more work than this run on fewer eyes, and then only the checkers judge them.
const LONG: f64 = 1e8;
/// With more schemes than this, all are checked but only a few run, on fewer eyes still.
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
    if scenario.schemes.len() > MANY_SCHEMES {
        scenario.schemes = scenario.schemes.into_iter().step_by(5).take(4).collect();
    }
    scenario
        .expect
        .retain(|expectation| matches!(expectation, Expectation::Violation { .. }));
    scenario
}

#[test]
fn every_shipped_scenario_passes() {
    let options = Options::default();
    for scenario in shipped() {
        assert!(
            !scenario.expect.is_empty(),
            "{} expects nothing",
            scenario.name()
        );
        let is_long = scenario.plan(&options).unwrap().work() > LONG;
        let eyes = if scenario.schemes.len() > MANY_SCHEMES {
            2
        } else {
            16
        };
        let results = if is_long {
            scaled_down(scenario, eyes)
        } else {
            scenario
        }
        .run(&options)
        .unwrap();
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
