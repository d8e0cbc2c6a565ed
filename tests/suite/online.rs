//! Taps, replies, lockout, and the attacks that query the system.

use irisilo::scenario::{Results, Row};

use crate::harness::{rate, run, try_run};

#[path = "../../examples/own_attack.rs"]
#[expect(dead_code, reason = "its `main` only prints")]
mod own_attack;

const BLOCKS: &str = "Split(division: Block, silos: 16)";
const ORACLE: &str = r#"Attack(label: "a", method: TallyOracle())"#;

fn scenario(eyes: usize, schemes: &str, steps: &str) -> String {
    format!(
        "population: Synthetic(eyes: {eyes}, captures: 3, public_eyes: 40), schemes: [{schemes}],
        rules: [Rule(metric: ModifiedHamming, threshold: 0.431)], steps: [Enrol(), {steps}]"
    )
}

fn play(eyes: usize, schemes: &str, steps: &str) -> Results {
    let results = run(&scenario(eyes, schemes, steps));
    assert!(results.passed, "{:?}", results.violations);
    results
}

#[track_caller]
fn assert_recovers(row: &Row, queries: std::ops::RangeInclusive<u64>) {
    assert_eq!(
        (row.rate, row.bits_recovered),
        (Some(1.0), Some(1.0)),
        "{}",
        row.scheme_name
    );
    assert!(
        queries.contains(&row.queries_max.unwrap()),
        "{}: {:?}",
        row.scheme_name,
        row.queries_max
    );
}

#[test]
fn a_tapped_tally_gives_up_every_bit_within_sixteen_queries() {
    let schemes = ["Block", "Grid(rows: 4)", "RDispersion", "ZDispersion"].map(|division| {
        ["Probe", "Reference"]
            .map(|padding| format!("Split(division: {division}, silos: 16, padding: {padding})"))
    });
    let results = play(
        3,
        &schemes.concat().join(", "),
        &format!("Tap(on: Tally), {ORACLE}"),
    );
    assert_eq!(results.rows.len(), 8);
    results
        .rows
        .iter()
        .for_each(|row| assert_recovers(row, 1..=16));
}

#[test]
fn totals_alone_take_a_count_for_each_bit_and_joined_pieces_one_query() {
    let schemes = "Whole(), Shared(), Split(division: Block, silos: 4, blind: true),
        Split(division: RDispersion, silos: 4, cut_at: Terminal, blind: true), Split(division: Block, silos: 4, matching: Central)";
    let results = play(2, schemes, &format!("Tap(on: Tally), {ORACLE}"));
    results.rows[..4]
        .iter()
        .for_each(|row| assert_recovers(row, 2048 / 17..=140));
    assert_recovers(&results.rows[4], 1..=1);
}

#[test]
fn counts_of_silos_whose_layout_is_hidden_take_far_fewer_queries_than_totals() {
    for (fields, most) in [
        ("division: RDispersion, silos: 16", 30),
        ("division: ZDispersion, silos: 16", 30),
        ("division: RDispersion, silos: 16, padding: Reference", 45),
        ("division: RDispersion, silos: 2", 70),
        ("division: RDispersion, silos: 40", 30),
    ] {
        let scheme = format!("Split({fields}, cut_at: Terminal)");
        let results = play(2, &scheme, &format!("Tap(on: Tally), {ORACLE}"));
        assert_recovers(&results.rows[0], 1..=most);
    }
}

#[test]
fn some_silos_of_a_hidden_layout_give_up_their_own_pieces() {
    let results = play(
        4,
        "Split(division: RDispersion, silos: 8, cut_at: Terminal, missing: Skip)",
        &format!("Tap(on: Tally), Crash(actor: Silo(0)), Crash(actor: Silo(1)), {ORACLE}"),
    );
    let row = &results.rows[0];
    assert_eq!(row.rate, Some(1.0));
    assert!(
        row.bits_recovered > Some(0.85) && row.queries_max < Some(60),
        "{row:?}"
    );
}

#[test]
fn tapped_silos_give_up_their_own_pieces() {
    let taps = "Tap(on: Silo(1)), Tap(on: Silo(2))";
    let results = play(
        8,
        "Split(division: Block, silos: 4)",
        &format!("{taps}, {ORACLE}"),
    );
    // About half of the bits are theirs, and half of the rest are right by chance.
    assert!(
        (0.68..0.88).contains(&results.rows[0].bits_recovered.unwrap()),
        "{:?}",
        results.rows[0]
    );
    assert_eq!(results.rows[0].rate, Some(1.0));
}

#[test]
fn the_layout_of_a_replaced_record_does_not_mislead() {
    let scheme = "Split(division: RDispersion, silos: 16, cut_at: Terminal)";
    let steps = |between: &str| format!("Leak(from: Terminal), {between} Tap(on: Tally), {ORACLE}");
    assert_recovers(&play(2, scheme, &steps("")).rows[0], 1..=16);
    assert_recovers(&play(2, scheme, &steps("Replace(),")).rows[0], 12..=30);
}

#[test]
fn counts_are_matched_to_their_records_when_some_are_revoked() {
    let steps = format!(r#"Revoke(share: 0.5), Genuine(label: "g"), Tap(on: Tally), {ORACLE}"#);
    let results = play(8, BLOCKS, &steps);
    let live = results.row(0, "g").unwrap().accepted.div_ceil(2);
    assert!((1..8).contains(&live));
    assert_eq!(results.row(0, "a").unwrap().accepted, live);
}

#[test]
fn the_oracle_needs_no_token_against_a_salt() {
    let results = play(
        2,
        &format!("Salted(then: {BLOCKS})"),
        &format!("Tap(on: Tally), {ORACLE}"),
    );
    assert_eq!(
        (results.rows[0].rate, results.rows[0].mean_score < Some(0.3)),
        (Some(1.0), true)
    );
}

#[test]
fn scores_lead_a_climber_in_whether_they_are_replied_or_overheard() {
    let climb = r#"Attack(label: "a", method: HillClimb(budget: 100))"#;
    let replied = play(
        40,
        "Defended(by: (reply: Score)), Defended(by: (reply: Score, cohort: true))",
        climb,
    );
    assert!(
        replied
            .rows
            .iter()
            .all(|row| row.rate >= Some(0.95) && row.queries_max <= Some(100))
    );
    let overheard = play(40, "Whole()", &format!("Tap(on: Tally), {climb}"));
    let effort = |row: &Row| (row.accepted, row.queries_mean, row.queries_max);
    assert_eq!(effort(&overheard.rows[0]), effort(&replied.rows[0]));
}

#[test]
fn yes_and_no_give_up_a_reference_once_a_leak_has_given_a_way_in() {
    let steps = r#"Leak(from: AnySilos(1)), Attack(label: "few", method: CentreSearch(budget: 300)),
        Attack(label: "rest", method: CentreSearch()), Attack(label: "all", method: CentreSearch(), afresh: true)"#;
    let results = play(4, "Split(division: Block, silos: 2)", steps);
    for (label, queries) in [("all", 2300..2500), ("rest", 1900..2200)] {
        let row = results.row(0, label).unwrap();
        assert!(
            row.rate == Some(1.0) && row.bits_recovered > Some(0.99),
            "{row:?}"
        );
        assert!(queries.contains(&row.queries_max.unwrap()), "{row:?}");
    }
    let few = results.row(0, "few").unwrap();
    assert_eq!((few.rate, few.queries_max), (Some(1.0), Some(300)));
    assert!(few.bits_recovered < Some(0.95));
}

#[test]
fn a_climber_goes_on_from_its_earlier_queries_until_it_forgets() {
    let few = r#"Attack(label: "few", method: HillClimb(budget: 2))"#;
    let steps = format!(
        r#"Repeat(times: 8, steps: [{few}]), Attack(label: "afresh", method: HillClimb(budget: 2), afresh: true),
        Attack(label: "remembered", method: HillClimb(budget: 2)), Forget(), Attack(label: "forgotten", method: HillClimb(budget: 2))"#
    );
    let results = play(40, "Defended(by: (reply: Score))", &steps);
    let [afresh, remembered, forgotten] =
        ["afresh", "remembered", "forgotten"].map(|label| results.row(0, label).unwrap().accepted);
    assert!(
        remembered > 32 && afresh.max(forgotten) < 16,
        "{afresh} {remembered} {forgotten}"
    );
}

#[test]
fn a_search_stops_short_of_a_lockout_and_still_presents() {
    let steps = r#"Attack(label: "a", method: HillClimb())"#;
    let results = play(40, "Defended(by: (reply: Score, lockout: 5))", steps);
    let row = &results.rows[0];
    assert_eq!(row.queries_max, Some(4));
    assert!(
        row.rate > Some(0.05) && row.rate < Some(0.6),
        "{:?}",
        row.rate
    );
}

#[test]
fn an_accepted_probe_clears_the_failures_so_lockout_only_slows_the_oracle() {
    let schemes = format!("{BLOCKS}, Defended(by: (lockout: 3), then: {BLOCKS})");
    let results = play(4, &schemes, &format!("Tap(on: Tally), {ORACLE}"));
    assert_recovers(
        &results.rows[1],
        results.rows[0].queries_max.unwrap() + 1..=16,
    );
}

#[test]
fn a_replayed_probe_passes_as_far_as_the_tap_saw_it() {
    let replayed = |on: &str| {
        let steps = format!(
            r#"Tap(on: {on}), Genuine(label: "g"), Attack(label: "a", method: Replay(), attempts: 2)"#
        );
        play(20, "Split(division: Block, silos: 64)", &steps)
    };
    for on in ["Terminal", "Tally"] {
        let results = replayed(on);
        let scores = ["g", "a"].map(|label| results.row(0, label).unwrap().mean_score.unwrap());
        assert!((scores[0] - scores[1]).abs() < 1e-6, "{scores:?}");
    }
    // One silo sees 18 of 128 columns.
    assert!(rate(&replayed("Silo(0)"), 0, "a") < 0.2);
}

#[test]
fn an_attack_that_lacks_what_it_needs_is_refused_with_the_reason() {
    let (tally, binding) = ("Tap(on: Tally),", "Commitment(code: ReedMullerProduct())");
    for (scheme, before, method, reason) in [
        (BLOCKS, "", "HillClimb()", "sees no score"),
        (binding, tally, "HillClimb()", "no score to climb"),
        ("SIris()", tally, "CentreSearch()", "varies only bits"),
        (
            BLOCKS,
            "Tap(on: Terminal),",
            "TallyOracle()",
            "hears no counts",
        ),
        (
            "Shared()",
            "Tap(on: Silo(0)), Tap(on: Silo(1)),",
            "TallyOracle()",
            "blinded",
        ),
        (binding, tally, "TallyOracle()", "counts no bits"),
        ("Bloom()", tally, "TallyOracle()", "try `HillClimb()`"),
        (BLOCKS, tally, "TallyOracle(budget: 0)", "at least 1"),
        (
            BLOCKS,
            r#"Genuine(label: "g"), Tap(on: Terminal),"#,
            "Replay()",
            "no user's probe",
        ),
        (
            "Shared()",
            r#"Tap(on: Tally), Genuine(label: "g"),"#,
            "Replay()",
            "no user's probe",
        ),
    ] {
        let steps = format!(r#"{before} Attack(label: "a", method: {method})"#);
        let error = try_run(&scenario(2, scheme, &steps).replace("ModifiedHamming", "Hamming"))
            .unwrap_err()
            .to_string();
        assert!(error.contains(reason), "{method} under {scheme}: {error}");
    }
}

#[test]
fn searches_work_at_any_size_shift_and_metric() {
    for (planes, rows, columns, max_shift) in [
        (1, 1, 1, 0),
        (2, 1, 3, 1),
        (3, 5, 7, 0),
        (1, 2, 600, 8),
        (4, 3, 33, 16),
    ] {
        let results = run(&format!(
            r#"population: Synthetic(eyes: 2, captures: 2, public_eyes: 12, planes: {planes}, rows: {rows}, columns: {columns}),
            max_shift: {max_shift}, schemes: [Whole(), Split(division: RDispersion, silos: {}, padding: Reference)],
            rules: [Rule(metric: Hamming, threshold: 0.1), Rule(metric: ModifiedHamming, threshold: 1)],
            steps: [Enrol(), Tap(on: Tally), {ORACLE}, Attack(label: "climb", method: HillClimb(budget: 9)),
                UseRule(rule: 1), Attack(label: "centre", method: CentreSearch(budget: 40))]"#,
            columns.min(3)
        ));
        assert!(results.passed && results.rows.iter().all(|row| row.trials == 2));
        for scheme in 0..2 {
            assert_eq!(
                results.row(scheme, "a").unwrap().mean_score,
                Some(0.0),
                "{planes} x {rows} x {columns}"
            );
        }
    }
}

#[test]
fn a_search_that_gets_no_decision_is_unavailable_and_a_lossy_network_only_delays_one() {
    let after = |fault: &str| {
        run(&scenario(
            3,
            "Split(division: Block, silos: 16)",
            &format!("Tap(on: Tally), {fault}, {ORACLE}"),
        ))
    };
    for actor in ["Terminal", "Silo(2)"] {
        let row = &after(&format!("Crash(actor: {actor})")).rows[0];
        assert_eq!((row.trials, row.unavailable, row.accepted), (3, 3, 0));
    }
    let lossy = after("Network(loss: 0.01, duplicate: 0.1)");
    assert!(lossy.faults.len() >= 2, "{:?}", lossy.faults);
    assert_recovers(&lossy.rows[0], 1..=16);
}

#[test]
fn strongest_turns_adaptive_when_it_has_a_budget() {
    let steps = r#"Tap(on: Tally), Attack(label: "a", method: Strongest(budget: 1))"#;
    let row = &play(4, BLOCKS, steps).rows[0];
    assert_eq!(
        (row.method.as_deref(), row.rate),
        (Some("TallyOracle(budget: 1)"), Some(1.0))
    );
}

#[test]
fn an_attack_from_outside_the_crate_is_called_by_name() {
    let results = own_attack::study().unwrap();
    assert!(rate(&results, 0, "bare") < 0.05 && rate(&results, 0, "smeared") > 0.5);
    assert!(
        results
            .row(0, "smeared")
            .unwrap()
            .method
            .as_ref()
            .unwrap()
            .contains("smear")
    );
}
