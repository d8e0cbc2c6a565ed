//! Scenarios as the tests of another crate.

use std::path::Path;

use crate::report::table;
use crate::scenario::{Options, Scenario, find};

/// Runs a scenario file, or every one under a folder, for a `#[test]`.
///
/// ```
/// irisilo::test_scenarios("scenarios/occlusion.ron");
/// ```
///
/// # Panics
/// If any fails, is invalid or expects nothing, or if there is none. The message shows each failure.
#[track_caller]
pub fn test_scenarios(path: impl AsRef<Path>) {
    test_scenarios_with(path, &Options::default());
}

/// As [`test_scenarios`], with options, such as attacks of your own.
#[track_caller]
pub fn test_scenarios_with(path: impl AsRef<Path>, options: &Options) {
    let failure = |scenario: &Scenario| {
        let cause = match scenario.run(options) {
            Ok(_) if scenario.expect.is_empty() => {
                "it expects nothing; add `expect`, or run `irisilo pin` on it".into()
            }
            Ok(results) if results.passed => return None,
            Ok(results) => table(&results),
            Err(error) => error.to_string(),
        };
        Some(format!(
            "{0} failed:\n{cause}\nTo repeat this: irisilo run {1}",
            scenario.name(),
            crate::cli::quoted(scenario.name())
        ))
    };
    let failures = match find(path) {
        Ok(scenarios) => scenarios.iter().filter_map(failure).collect(),
        Err(error) => vec![error.to_string()],
    };
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}
