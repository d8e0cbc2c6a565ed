//! Scenarios on which a conclusion is easily drawn wrongly, each with its right result.
//!
//! They run through the command line: that of `IRISILO_OTHER_BUILD`, if it names a release build.

use std::process::Command;

use irisilo::scenario::{Check, FmrBasis, Results, Row};

use crate::harness::{finish, run};

fn text(name: &str) -> String {
    let path = format!(
        "{}/tests/conclusions/{name}.ron",
        env!("CARGO_MANIFEST_DIR")
    );
    std::fs::read_to_string(path).unwrap()
}

fn output(scenario: &str, flags: &[&str]) -> String {
    let (folder, release) = (
        tempfile::tempdir().unwrap(),
        std::env::var_os("IRISILO_OTHER_BUILD"),
    );
    std::fs::write(folder.path().join("case.ron"), scenario).unwrap();
    let mut command = Command::new(release.unwrap_or(env!("CARGO_BIN_EXE_irisilo").into()));
    let finished = finish(
        command
            .current_dir(&folder)
            .args(["run", "case.ron"])
            .args(flags),
    );
    assert!(finished.status < 2, "{}", finished.err);
    finished.out
}

fn results(scenario: &str) -> Results {
    serde_json::from_str(&output(scenario, &["--json"])).unwrap()
}

/// The case with one part of its text exchanged.
fn changed(name: &str, from: &str, to: &str) -> String {
    assert!(text(name).contains(from));
    text(name).replace(from, to)
}

fn row<'a>(results: &'a Results, label: &str) -> &'a Row {
    results.row(0, label).unwrap()
}

#[test]
fn the_fnmr_without_defences_is_that_of_a_run_without_them() {
    // A debug build would take minutes at full size. These are still more eyes than calibration takes.
    let scenario = match std::env::var_os("IRISILO_OTHER_BUILD") {
        Some(_) => text("defences-lower-fnmr"),
        None => changed("defences-lower-fnmr", "eyes: 40000", "eyes: 4200"),
    };
    let bare = scenario.replace("Defences(lockout: 5, min_valid_bits: 4096)", "Defences()");
    let (defended, bare) = (results(&scenario), results(&bare));
    let fnmr = row(&bare, "users").fnmr;
    assert!(fnmr > Some(0.005) && row(&bare, "users").fnmr_without_defences.is_none());
    assert_eq!(row(&defended, "users").fnmr_without_defences, fnmr);
}

#[test]
fn a_lying_silo_plants_helper_data_that_impostors_unlock() {
    let lied = results(&text("dropped-lie"));
    assert_eq!(
        (row(&lied, "impostor").accepted, lied.violations[0].check),
        (100, Check::WrongAcceptance)
    );
    let honest = results(&changed("dropped-lie", "Lie(silos: [0], to: Admit), ", ""));
    assert_eq!(row(&honest, "impostor").accepted, 0);
}

#[test]
fn an_fmr_too_rare_to_count_is_a_bound() {
    let found = results(&text("fmr-zero"));
    // 3.6e-6 is what hundreds of millions of pairs give at this threshold.
    assert!(row(&found, "users").fmr > Some(3.6e-6));
    assert_eq!(row(&found, "users").fmr_basis, Some(FmrBasis::AtMost));
    let table = output(&text("fmr-zero"), &[]);
    let verdict = table.split_once("Verdict").unwrap().1;
    assert!(
        !table.contains("FMR 0%") && verdict.contains("too few"),
        "{table}"
    );
}

#[test]
fn the_fpir_counts_only_decided_searches() {
    let found = results(&text("fpir-under-loss"));
    let (calm, lossy) = (row(&found, "calm"), row(&found, "lossy"));
    assert!(2 * lossy.unavailable > lossy.trials);
    assert!(
        (calm.fpir.unwrap() - 0.667).abs() < 0.001 && (lossy.fpir.unwrap() - 0.662).abs() < 0.001
    );
    let none = run(
        r#"population: Synthetic(eyes: 4, captures: 2), schemes: [Whole()], rules: [Rule(threshold: 0.4)],
        steps: [Enrol(), Network(loss: 1), Identify(label: "lost")]"#,
    );
    assert_eq!(
        (none.rows[0].trials, none.rows[0].fpir, none.rows[0].fnir),
        (4, None, None)
    );
}

#[test]
fn a_damaged_share_scores_from_0_to_1_and_its_refusal_is_no_violation() {
    let unchecked = results(&text("impossible-score"));
    assert!(
        row(&unchecked, "damage")
            .mean_score
            .is_none_or(|score| (0.0..=1.0).contains(&score))
    );
    let checked = results(&changed(
        "impossible-score",
        "rules:",
        "defences: Defences(check_counts: true), rules:",
    ));
    assert_eq!(
        (
            row(&checked, "damage").unavailable,
            checked.violations.len()
        ),
        (100, 0)
    );
}

#[test]
fn a_lockout_does_not_dilute_the_risk() {
    let found = results(&text("lockout-dilution"));
    let (wolf, standing) = (row(&found, "wolf"), &found.ranking[0]);
    assert!((0.11..0.22).contains(&wolf.records_broken.unwrap()));
    assert_eq!(wolf.trials + wolf.locked_out, 400 * 50);
    assert!(wolf.trials < 2000 && wolf.rate > Some(0.04));
    assert_eq!(
        (standing.meets_limit, standing.incidents[0].broken),
        (Some(false), wolf.records_broken)
    );
}

#[test]
fn a_further_token_does_not_lower_linkability() {
    let found = results(&text("more-links-less"));
    for scheme in 0..2 {
        let [before, after] = ["two stores", "and a token"]
            .map(|label| found.row(scheme, label).unwrap().linkability);
        assert!(before > Some(0.1) && after >= before);
    }
}

#[test]
fn queries_add_up_over_the_months() {
    let patient = results(&text("patient-insider"));
    assert!(
        row(&patient, "last month").rate > Some(0.88),
        "{:?}",
        row(&patient, "last month")
    );
    let last = "\"last month\", method: TallyOracle(budget: 2)";
    let once = changed("patient-insider", last, &format!("{last}, afresh: true"))
        .replace("times: 11", "times: 2");
    assert!(row(&results(&once), "last month").rate < Some(0.25));
}

#[test]
fn one_overheard_search_breaks_one_record() {
    let found = results(&text("phantom-logins"));
    assert_eq!(
        (row(&found, "replay").accepted, row(&found, "replay").trials),
        (1, 30)
    );
}

#[test]
fn who_meets_whom_depends_on_no_scheme_and_no_later_step() {
    let accepted = |scenario: &str| {
        results(scenario)
            .rows
            .iter()
            .map(|row| row.accepted)
            .collect::<Vec<_>>()
    };
    assert_eq!(accepted(&text("sample-by-scheme")), [126, 126]);
    assert_eq!(
        accepted(&changed("sample-by-scheme", "3000)]", "3000), Network()]")),
        [126, 126]
    );
    assert_eq!(
        accepted(&changed(
            "sample-by-scheme",
            "Enrol(),",
            "Enrol(), Network(latency_ms: 2),"
        )),
        [126, 126]
    );
}

#[test]
fn a_scheme_that_needs_each_users_token_is_not_searched() {
    let found = results(&text("search-without-cards"));
    assert!(found.rows[0].rate > Some(0.99));
    for row in &found.rows[1..] {
        assert!(row.rate.is_none() && row.reason.as_ref().unwrap().contains("token"));
    }
}

#[test]
fn the_wolf_beats_a_fixed_probe() {
    assert!(row(&results(&text("weak-wolf")), "no leak").rate >= Some(0.0365));
}

#[test]
fn the_wolf_beside_a_row_holds_the_rows_token() {
    for row in results(&text("wolf-with-token")).rows {
        assert_eq!((row.rate, row.wolf_rate), (Some(0.0), Some(0.0)));
    }
    let stolen = results(&changed(
        "wolf-with-token",
        "Enrol(),",
        "Enrol(), Leak(from: Tokens),",
    ));
    assert!(
        stolen
            .rows
            .iter()
            .all(|row| row.rate > Some(0.0) && row.rate == row.wolf_rate)
    );
}
