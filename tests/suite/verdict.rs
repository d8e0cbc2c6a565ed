//! The verdict and the ranking say what the rows say, and never flatter.

use irisilo::report::table;
use irisilo::scenario::Results;

use crate::harness::{irisilo, run};

const EYES: &str = "population: Synthetic(eyes: 40, captures: 3, public_eyes: 16)";
const PLAIN: &str = "rules: [Rule(metric: Hamming, threshold: 0.4)]";
const SPLIT: &str = "Split(division: Block, silos: 16)";

fn verdict(results: &Results) -> String {
    table(results).split_once("\nVerdict\n").unwrap().1.into()
}

/// The words on a scheme's line of the ranking.
fn standing(results: &Results, name: &str) -> Vec<String> {
    let table = table(results);
    let mut ranking = table.split_once("\nRanking\n").unwrap().1.lines();
    let line = ranking.find(|line| line.contains(name)).unwrap();
    line.replace(name, "")
        .replace(" ✓", "✓")
        .split_whitespace()
        .map(Into::into)
        .collect()
}

#[track_caller]
fn says(results: &Results, phrases: &[&str]) {
    let verdict = verdict(results);
    phrases
        .iter()
        .for_each(|phrase| assert!(verdict.contains(phrase), "{phrase:?} is not in\n{verdict}"));
}

/// Gives a row figures whose words are known.
fn set(results: &mut Results, scheme: usize, label: &str, [rate, low, high]: [f64; 3]) {
    let row = results
        .rows
        .iter_mut()
        .find(|row| row.scheme == scheme && row.label == label)
        .unwrap();
    (row.trials, row.accepted, row.fmr) = (1000, (1000.0 * rate) as u64, Some(0.002));
    (row.rate, row.low, row.high, row.wolf_rate) = (Some(rate), Some(low), Some(high), None);
}

#[test]
fn it_names_the_breach_the_strongest_attack_and_what_replacement_did() {
    let mut results = run(&format!(
        r#"{EYES}, {PLAIN}, schemes: [{SPLIT}], steps: [Enrol(), Leak(from: Silos([3])),
        Attack(label: "weak", method: Ising()), Attack(label: "strong", method: Occlusion()),
        Replace(), Attack(label: "later", method: Occlusion())], expect: [Rate(label: "strong", at_most: 0.0)]"#
    ));
    set(&mut results, 0, "strong", [0.5, 0.4, 0.6]);
    set(&mut results, 0, "later", [0.25, 0.2, 0.3]);
    says(
        &results,
        &[
            r#"With silo 3 of 16 leaked, the strongest attack tried, Occlusion() in "strong", got in 50.0% of the time"#,
            "(500 of 1,000 trials; 95% interval 40.0% to 60.0%), 250 times the FMR of 0.200%",
            r#"Replacement helped: the rate went from 50.0% in "strong" to 25.0% in "later""#,
            r#"FAILED: Rate(label: "strong""#,
            "0 of 1 expectations hold",
        ],
    );
    set(&mut results, 0, "later", [0.375, 0.3, 0.45]);
    says(
        &results,
        &["Replacement made no difference that this run can show"],
    );
    set(&mut results, 0, "later", [0.75, 0.7, 0.8]);
    says(
        &results,
        &[
            "Replacement did not help",
            "With silo 3 of 16 leaked, after replacement, the strongest",
        ],
    );
}

#[test]
fn no_hit_no_attack_and_no_trial_are_not_called_safe() {
    let results = run(&format!(
        r#"{EYES}, schemes: [{SPLIT}, Whole()], rules: [Rule(threshold: 0.3)], risk_limit: 0.05,
        steps: [Enrol(), Leak(from: Silos([3])), Attack(label: "a", method: Occlusion())]"#
    ));
    // Clopper and Pearson's bound for none in 40 is 1 - 0.025^(1/40).
    says(
        &results,
        &[
            "failed in 40 trials",
            "may still be as high as 8.81%",
            "does not show that it is safe",
        ],
    );
    says(&results, &["upper end: no scheme", "use more eyes"]);
    let idle = |steps: &str| {
        run(&format!(
            "{EYES}, {PLAIN}, schemes: [Whole()], risk_limit: 1, steps: [Enrol(), {steps}]"
        ))
    };
    says(
        &idle(r#"Genuine(label: "g")"#),
        &[
            "does not say what a breach costs",
            "no scheme is shown to meet it",
        ],
    );
    says(&idle(""), &["no step that makes a trial"]);
}

#[test]
fn an_outage_does_not_meet_a_risk_limit() {
    let results = run(&format!(
        r#"{EYES}, {PLAIN}, schemes: [Whole()], risk_limit: 0.5, steps: [Enrol(), Leak(from: AllSilos),
        Crash(actor: Silo(0)), Attack(label: "a", method: Occlusion())]"#
    ));
    says(
        &results,
        &[
            "40 of 40 trials got no decision",
            "as high as 100%",
            "upper end: no scheme",
        ],
    );
}

#[test]
fn a_sweep_is_judged_by_its_worst_combination() {
    let mut results = run(&format!(
        r#"{EYES}, {PLAIN}, schemes: [{SPLIT}], sweep: (seeds: [1, 2, 3]), risk_limit: 0.5,
        steps: [Enrol(), Leak(from: AnySilos(2)), Attack(label: "a", method: Occlusion())]"#
    ));
    for (row, rate) in results.rows.iter_mut().zip([0.1, 0.7, 0.2]) {
        (row.rate, row.high) = (Some(rate), Some(rate + 0.1));
    }
    says(
        &results,
        &[
            "With 2 of 16 silos leaked",
            "got in 70.0%",
            "worst of 3 combinations",
            "upper end: no scheme",
        ],
    );
}

#[test]
fn an_incident_that_misses_a_scheme_gets_its_no_leak_figure() {
    let mut results = run(&format!(
        r#"{EYES}, {PLAIN}, schemes: [Whole(), {SPLIT}], risk_limit: 0.1, steps: [Enrol(),
        Attack(label: "none", method: Wolf(stripes: 12)), Leak(from: Silos([3])), Attack(label: "one", method: Occlusion())]"#
    ));
    set(&mut results, 0, "none", [0.05, 0.02, 0.1]);
    set(&mut results, 1, "none", [0.04, 0.02, 0.1001]);
    set(&mut results, 1, "one", [0.5, 0.4, 0.6]);
    results.rows.iter_mut().for_each(|row| row.wolf_rate = None);
    assert_eq!(
        standing(&results, "Whole")[..4],
        ["1.", "0.200%", "5.00%✓", "5.00%†✓"]
    );
    assert_eq!(
        standing(&results, "Split(Block, silos: 16)")[..4],
        ["2.", "0.200%", "4.00%", "50.0%"]
    );
    says(
        &results,
        &[
            "Whole ranks first of 2",
            "upper end: Whole",
            r#"Met in "one": Whole."#,
        ],
    );

    // The scheme that leaked, had no attack applied to it, would not inherit a good figure.
    results
        .rows
        .iter_mut()
        .filter(|row| row.label == "one")
        .for_each(|row| row.trials = 0);
    assert_eq!(
        standing(&results, "Split(Block, silos: 16)")[3..5],
        ["not", "tried"]
    );
}

#[test]
fn a_scheme_that_turns_everyone_away_does_not_win() {
    let results = run(&format!(
        r#"{EYES}, rules: [Rule(threshold: 0.431)], schemes: [Defended(by: (min_valid_bits: 2048)), {SPLIT}],
        steps: [Enrol(), Genuine(label: "g"), Leak(from: AnySilos(1)), Attack(label: "a", method: Ising())]"#
    ));
    assert_eq!(results.row(0, "a").unwrap().rate, Some(0.0));
    says(
        &results,
        &[
            "Split(Block, silos: 16) ranks first",
            "turned away 100% of genuine logins",
        ],
    );
}

#[test]
fn the_command_takes_a_risk_limit_as_a_share_or_in_per_cent() {
    let folder = tempfile::tempdir().unwrap();
    let scenario = format!(
        r#"Scenario({EYES}, {PLAIN}, schemes: [Whole()], risk_limit: 0.9,
        steps: [Enrol(), Leak(from: AllSilos), Attack(label: "a", method: Occlusion())])"#
    );
    std::fs::write(folder.path().join("a.ron"), scenario).unwrap();
    let with = |limit| irisilo(folder.path(), &["run", "a.ron", "--risk-limit", limit]);
    for limit in ["0.025", "2.5%"] {
        assert!(with(limit).out.contains("Risk limit of 2.5%"));
    }
    for limit in ["5", "NaN", "101%", "low"] {
        let refused = with(limit);
        assert!(
            refused.status == 2 && refused.err.contains("from 0 to 1"),
            "{refused:?}"
        );
    }
}

#[test]
fn replacement_is_not_held_against_another_breach() {
    let results = run(&format!(
        r#"{EYES}, {PLAIN}, schemes: [{SPLIT}], steps: [Enrol(), Leak(from: AnySilos(1)),
        Attack(label: "one", method: Occlusion()), Leak(from: AllSilos), Replace(), Attack(label: "all", method: Occlusion())]"#
    ));
    assert!(!verdict(&results).contains("Replacement"));
}

#[test]
fn a_weak_attack_does_not_hide_what_a_wolf_achieves() {
    let mut results = run(&format!(
        r#"{EYES}, schemes: [{SPLIT}], rules: [Rule(threshold: 0.3)], risk_limit: 0.2,
        steps: [Enrol(), Leak(from: Silos([3])), Attack(label: "a", method: Occlusion())]"#
    ));
    says(&results, &["upper end: Split"]);
    results.rows[0].wolf_rate = Some(0.1);
    says(
        &results,
        &[
            "Wolf() gets in 10.0% of the time, which is more",
            "upper end: no scheme",
        ],
    );
    // Clopper and Pearson's bound for 4 in 40.
    assert!(table(&results).contains("≤ 23.7%") && table(&results).contains("10.0%†"));
}

#[test]
fn tampering_counts_as_an_attack() {
    let results = run(&format!(
        r#"{EYES}, {PLAIN}, schemes: [Whole()], steps: [Enrol(), Tamper(label: "plant", how: Plant())]"#
    ));
    says(
        &results,
        &[
            "With the only silo leaked and the stored data rewritten",
            "got in 100%",
        ],
    );
}

#[test]
fn an_unexpected_violation_says_how_to_expect_it() {
    let plant = |expect: &str| {
        run(&format!(
            r#"population: Synthetic(eyes: 4, captures: 2), schemes: [Whole()], rules: [Rule(threshold: 0.43)],
            steps: [Enrol(), Tamper(label: "t", how: Plant())], expect: [{expect}]"#
        ))
    };
    let (unexpected, expected) = (plant(""), plant("Violation(of: WrongAcceptance)"));
    says(
        &unexpected,
        &["got in 100%", "`Violation(of: WrongAcceptance)`"],
    );
    assert!(!verdict(&unexpected).contains("No attack"));
    assert!(expected.passed && !verdict(&expected).contains("`Violation("));
    says(
        &plant(&format!("Digest({:?})", "0".repeat(32))),
        &["`irisilo pin`"],
    );
}

#[test]
fn keeping_everyone_out_shows_nothing() {
    let at = |threshold: f64| {
        verdict(&run(&format!(
            r#"{EYES}, schemes: [{SPLIT}], rules: [Rule(threshold: {threshold})], risk_limit: 1,
            steps: [Enrol(), Genuine(label: "g"), Leak(from: Silos([3])), Attack(label: "a", method: Occlusion())]"#
        )))
    };
    assert_eq!(
        [0.01, 0.43].map(|threshold| at(threshold).matches("shows nothing").count()),
        [2, 0]
    );
}

#[test]
fn undecided_trials_reassure_in_no_table() {
    let results = run(&format!(
        r#"{EYES}, {PLAIN}, schemes: [Whole()], steps: [Enrol(), Leak(from: AllSilos),
        Crash(actor: Tally), Attack(label: "a", method: Occlusion())]"#
    ));
    assert!(results.rows[0].gain_over_wolf.is_some());
    let files = irisilo::report::files(&results);
    let page = files
        .into_iter()
        .find(|(path, _)| path.ends_with("report.html"))
        .unwrap()
        .1;
    for text in [table(&results), page] {
        assert!(text.contains("0% to 100%") && text.contains("unknown"));
        assert!(
            ["8.81%", ".0 points", ".5 points", "eyes broken"]
                .iter()
                .all(|words| !text.contains(words))
        );
    }
}

#[test]
fn the_rankings_headings_stay_whole_and_apart() {
    let table = table(&run(&format!(
        r#"{EYES}, {PLAIN}, schemes: [{SPLIT}, Whole()], steps: [Enrol(), Impostor(label: "i"), Leak(from: AnySilos(1)),
        Attack(label: "one silo", method: Occlusion()), Replace(), Attack(label: "after replacement", method: Occlusion())]"#
    )));
    let ranking = table.split_once("\nRanking\n").unwrap().1;
    let mut lines = ranking.lines();
    assert!(
        lines.next().unwrap().contains("FMR  one silo  "),
        "{ranking}"
    );
    assert!(lines.next().unwrap().contains("  replacement"), "{ranking}");
}
