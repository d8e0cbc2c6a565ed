//! The verdict and the ranking say what the rows say, and never flatter.

use irisilo::report::table;
use irisilo::scenario::{Results, RiskBasis, Standing};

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

/// A share as the verdict writes one from 10% to 99.9%.
fn percent(share: Option<f64>) -> String {
    format!("{:.1}%", 100.0 * share.unwrap())
}

#[test]
fn it_names_the_breach_and_the_attack_that_broke_most() {
    let results = run(&format!(
        r#"{EYES}, rules: [Rule(threshold: 0.431)], schemes: [{SPLIT}], steps: [Enrol(), Leak(from: Silos([3])),
        Attack(label: "weak", method: Occlusion()), Attack(label: "strong", method: Learned(), attempts: 2)],
        expect: [Rate(label: "strong", at_most: 0.0)]"#
    ));
    let row = results.row(0, "strong").unwrap();
    let broken = format!(
        r#"With silo 3 of 16 leaked, Learned() in "strong" broke {} of 40 records ({}; 95% interval"#,
        (40.0 * row.records_broken.unwrap()).round(),
        percent(row.records_broken)
    );
    let got_in = format!(
        "It got in {} of the time ({} of 80 trials",
        percent(row.rate),
        row.accepted
    );
    says(
        &results,
        &[
            &broken,
            &got_in,
            "Strongest() was not tried there",
            r#"FAILED: Rate(label: "strong""#,
            "0 of 1 expectations hold",
        ],
    );
    assert!(!verdict(&results).contains("strongest"));
}

#[test]
fn it_says_what_replacement_did() {
    let replaced = |scheme: &str, rule: &str| {
        run(&format!(
            r#"{EYES}, rules: [Rule({rule})], schemes: [{scheme}], steps: [Enrol(), Leak(from: AllSilos),
            Attack(label: "before", method: Learned()), Replace(), Attack(label: "later", method: Learned())]"#
        ))
    };
    says(
        &replaced("Whole()", "threshold: 0.46"),
        &["Replacement did not help"],
    );
    says(
        &replaced("Salted()", "threshold: 0.4"),
        &[r#"Replacement helped: the records broken went from 40 in "before" to 0 of 40 records"#],
    );
}

#[test]
fn a_replacement_that_stops_one_attack_but_no_wolf_has_not_helped() {
    let results = run(&format!(
        r#"{EYES}, {PLAIN}, schemes: [Salted()], steps: [Enrol(), Leak(from: AllSilos),
        Attack(label: "before", method: Preimage()), Replace(), Attack(label: "later", method: Preimage())]"#
    ));
    assert_eq!(results.row(0, "later").unwrap().accepted, 0);
    says(
        &results,
        &["Replacement made no difference", "Wolf() then breaks"],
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
            "broke none of 40 records in 40 trials",
            "may still be as high as 8.81%",
            "does not show that it is safe",
        ],
    );
    says(&results, &["broken: no scheme", "use more eyes"]);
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
            "broken: no scheme",
        ],
    );
}

#[test]
fn a_sweep_is_judged_by_its_worst_combination() {
    let results = run(&format!(
        r#"{EYES}, rules: [Rule(threshold: 0.431)], schemes: [{SPLIT}], sweep: (seeds: [1, 2, 3]), risk_limit: 0.05,
        steps: [Enrol(), Leak(from: AnySilos(2)), Attack(label: "a", method: Learned())]"#
    ));
    let mut shares: Vec<f64> = results
        .rows
        .iter()
        .filter_map(|row| row.records_broken)
        .collect();
    shares.sort_by(f64::total_cmp);
    assert!(shares[0] < shares[2] && results.ranking[0].incidents[0].broken == Some(shares[2]));
    says(
        &results,
        &[
            "With 2 of 16 silos leaked",
            &percent(Some(shares[2])),
            "worst of 3 combinations",
            "broken: no scheme",
        ],
    );
}

#[test]
fn only_strongest_earns_a_tick() {
    let against = |method: &str| {
        run(&format!(
            r#"{EYES}, schemes: [Whole()], rules: [Rule(threshold: 0.3)], risk_limit: 0.1,
            steps: [Enrol(), Attack(label: "a", method: {method})]"#
        ))
    };
    let (named, strongest) = (against("Wolf()"), against("Strongest()"));
    assert_eq!(
        [&named, &strongest].map(|results| results.ranking[0].meets_limit),
        [None, Some(true)]
    );
    says(
        &named,
        &[
            "broken: no scheme",
            "Only Strongest() can show that it is met",
        ],
    );
    says(&strongest, &["broken: Whole"]);
    assert!(
        standing(&named, "Whole").ends_with(&["none".into(), "found".into(), "512".into()]),
        "{}",
        table(&named)
    );
    assert!(standing(&strongest, "Whole").contains(&"8.81%✓".into()));
}

#[test]
fn an_incident_whose_attack_does_not_apply_is_lost() {
    let results = run(&format!(
        r#"{EYES}, rules: [Rule(threshold: 0.431)], schemes: [Whole(), {SPLIT}], steps: [Enrol(), Leak(from: Silos([3])), Attack(label: "one", method: Occlusion())]"#
    ));
    let last = &results.ranking[1];
    assert_eq!(
        (last.scheme, last.mean_risk, last.incidents[0].broken),
        (0, 1.0, None)
    );
    assert!(standing(&results, "Whole").join(" ").contains("not tried"));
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
    let results = run(&format!(
        r#"{EYES}, schemes: [{SPLIT}], rules: [Rule(threshold: 0.445)], risk_limit: 0.5, steps: [Enrol(), Leak(from: Silos([3])), Attack(label: "a", method: Ising())]"#
    ));
    let (row, risk) = (&results.rows[0], &results.ranking[0].incidents[0]);
    assert!(
        row.wolf_rate > row.rate && risk.broken == row.wolf_rate && risk.basis == RiskBasis::Wolf
    );
    says(
        &results,
        &[&format!(
            "Wolf(), which reads no leak, breaks {} of the records, which is more",
            percent(row.wolf_rate)
        )],
    );
    assert!(table(&results).contains(&format!("{}†", percent(row.wolf_rate))));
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
            steps: [Enrol(), Genuine(label: "g"), Attack(label: "a", method: Strongest())]"#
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
    assert!(results.rows[0].gain_over_wolf.is_none());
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

/// The standing of `Whole()` under a risk limit of 30%, and the results.
fn after(steps: &str) -> (Standing, Results) {
    let results = run(&format!(
        "{EYES}, rules: [Rule(threshold: 0.42), Rule(threshold: 0.25)], schemes: [Whole()], risk_limit: 0.3, steps: [Enrol(), {steps}]"
    ));
    (results.ranking[0].clone(), results)
}

const STRONGEST: &str = r#"Attack(label: "a", method: Strongest())"#;

#[test]
fn a_label_that_comes_again_is_judged_by_all_that_it_met() {
    assert_eq!(after(STRONGEST).0.meets_limit, Some(true));
    let (two_rules, _) = after(&format!(
        "Leak(from: AllSilos), Replace(), UseRule(rule: 1), {STRONGEST}, UseRule(rule: 0), {STRONGEST}"
    ));
    assert!(two_rules.mean_risk > 0.9 && two_rules.meets_limit == Some(false));
    let (weaker, results) = after(&format!(
        r#"{STRONGEST}, Leak(from: AllSilos), Attack(label: "a", method: Wolf())"#
    ));
    assert_eq!(weaker.meets_limit, None);
    says(
        &results,
        &[
            "With nothing leaked, and later with the only silo leaked",
            "not tried in every round",
        ],
    );
    let (_, results) = after(&format!(
        r#"Leak(from: AllSilos), Attack(label: "first", method: Strongest()), Revoke(), {STRONGEST}, Replace(), Leak(from: AllSilos), {STRONGEST}"#
    ));
    assert!(!verdict(&results).contains("did not help"));
}

#[test]
fn records_that_a_liar_shuts_or_that_are_left_out_are_unknown() {
    let (shut, results) = after(&format!(
        "Leak(from: AllSilos), Lie(silos: [0], to: LockOut), {STRONGEST}"
    ));
    assert_eq!((shut.mean_risk, shut.meets_limit), (1.0, Some(false)));
    says(&results, &["It is unknown whether 40 records would hold"]);
    let (left, results) = after(&format!(
        "Repeat(times: 2, steps: [Replace(wrap: false)]), Leak(from: AllSilos, share: 0.5), Replace(wrap: false, only_leaked: true), {STRONGEST}"
    ));
    let left_out = results.rows[0].left_out as f64 / 40.0;
    assert!(
        left_out > 0.3
            && left.incidents[0].unknown == Some(left_out)
            && left.meets_limit == Some(false)
    );
}

#[test]
fn records_that_a_tap_has_not_heard_yet_still_meet_the_wolf() {
    let results = run(&format!(
        r#"{EYES}, rules: [Rule(threshold: 0.46)], schemes: [Whole()],
        steps: [Enrol(), Tap(on: Terminal), Meanwhile(steps: [Genuine(label: "g")]), Wait(ms: 20), {STRONGEST}]"#
    ));
    let row = results.row(0, "a").unwrap();
    assert!(row.wolf_rate > Some(0.3) && row.rate >= row.wolf_rate);
}

#[test]
fn impostors_who_met_revoked_records_do_not_set_the_fmr() {
    let results = run(&format!(
        r#"{EYES}, rules: [Rule(threshold: 0.47)], schemes: [Whole()],
        steps: [Enrol(), Revoke(), Impostor(label: "revoked"), Replace(), Impostor(label: "real")]"#
    ));
    let real = percent(results.row(0, "real").unwrap().rate);
    assert!(table(&results).contains(&format!("(FMR {real})")));
}
