//! `Breach`, `hosts` and `Audit`.

use irisilo::report::{csv, table};
use irisilo::scenario::{Results, Scenario};

use crate::harness::{run, try_run};

const SMALL: &str = "population: Synthetic(eyes: 24, captures: 2, public_eyes: 16, rows: 4, columns: 64), max_shift: 4, rules: [Rule(threshold: 0.37)]";

fn groups(results: &Results, scheme: usize) -> Vec<String> {
    let rows = results.rows.iter().filter(|row| row.scheme == scheme);
    rows.filter_map(|row| Some(row.breached.as_ref()?.join("+")))
        .collect()
}

#[test]
fn no_one_of_three_parties_adds_anything_and_two_silos_break_it() {
    let results = run(&format!(
        r#"{SMALL}, schemes: [Shared(reveal: Decision), Homomorphic(), OnCard()], steps: [Enrol(), Audit(label: "a", budget: 2)], expect: [
            Ratio(label: "a", to: "a", of: High, scheme: 0, servers: 1, at_least: 1, at_most: 1),
            Rate(label: "a", breached: ["Silo(1)", "Silo(0)"], at_least: 1),
        ]"#
    ));
    let text = table(&results);
    assert!(results.passed, "{text}");
    assert_eq!(
        groups(&results, 0),
        [
            "",
            "Silo(0)",
            "Tally",
            "Silo(0)+Silo(1)",
            "Silo(0)+Tally",
            "Terminal",
            "Authority"
        ]
    );
    assert_eq!(
        groups(&results, 2),
        ["", "Tally", "Card", "Terminal", "Authority"]
    );
    for sentence in [
        "No single server adds anything to that.",
        "The smallest groups that break it: Silo(0) + Silo(1) or the like (100%).",
        "No single server is shown to break it, but KeyHolder (",
        "The smallest groups that break it: Silo(0) + KeyHolder (100%).",
        "No server adds anything to that.",
        "It must trust outright, as they see eyes in the clear: Card (100%), Terminal",
    ] {
        assert!(text.contains(sentence), "{sentence}\n{text}");
    }
    // Each scheme has the same three incidents, and a terminal is in none.
    for standing in &results.ranking {
        assert_eq!(
            Vec::from_iter(standing.incidents.iter().map(|risk| risk.servers)),
            [Some(0), Some(1), Some(2)]
        );
        assert_eq!(
            standing.incidents[2].broken == Some(1.0),
            standing.scheme != 2
        );
    }
}

#[test]
fn a_row_is_that_of_the_steps_written_out() {
    let fields = |steps: &str| {
        format!(
            r#"{SMALL}, hosts: {{"=A": [Silo(1), Tally]}}, schemes: [Split(division: RDispersion, silos: 16)], steps: [Enrol(), {steps}]"#
        )
    };
    let audit = run(&fields(
        r#"Leak(from: AllSilos), Audit(label: "a", up_to: 1, budget: 0), Attack(label: "after", method: Strongest())"#,
    ));
    assert_eq!(
        groups(&audit, 0),
        ["", "=A", "Silo(0)", "Terminal", "Authority"]
    );
    for (at, breach) in [
        (0, ""),
        (1, r#"Breach(host: "=A"),"#),
        (2, "Breach(of: [Silo(0)]),"),
        (2, "Leak(from: Silos([0])), Tap(on: Silo(0)),"),
        (5, ""),
    ] {
        let steps = run(&fields(&format!(
            r#"{breach} Genuine(label: "g"), Attack(label: "a", method: Strongest())"#
        )));
        let (own, row) = (steps.row(0, "a").unwrap(), &audit.rows[at]);
        assert_eq!(
            (own.accepted, own.mean_score, &own.method),
            (row.accepted, row.mean_score, &row.method),
            "{breach}"
        );
    }
    assert!(csv(&audit).contains(r#""[""=A""]""#));
    let scenario = audit.scenario.unwrap();
    assert_eq!(Scenario::parse(&scenario.to_ron()).unwrap(), scenario);
}

#[test]
fn parties_that_are_alike_are_tried_once_and_at_their_worst() {
    let results = run(
        r#"population: Synthetic(eyes: 2, captures: 2, public_eyes: 16, rows: 4, columns: 64), max_shift: 4, rules: [Rule(threshold: 0.4)],
        schemes: [Split(division: ZDispersion, silos: 4), Split(division: RDispersion, silos: 6, replicas: 2), Split(division: Block, silos: 8)],
        steps: [Enrol(), Audit(label: "a", budget: 0)]"#,
    );
    let pairs = |scheme| {
        Vec::from_iter(
            groups(&results, scheme)
                .into_iter()
                .filter(|group| group.matches("Silo").count() == 2),
        )
    };
    // Two silos of zeros, one of each, and two of ones.
    assert_eq!(
        pairs(0),
        ["Silo(0)+Silo(1)", "Silo(0)+Silo(2)", "Silo(2)+Silo(3)"]
    );
    // Neighbours share a piece.
    assert_eq!(pairs(1), ["Silo(0)+Silo(2)"]);
    // Lids hide the top and the bottom, so the best sectors are on opposite sides.
    let sectors: Vec<i32> = pairs(2)[0]
        .split('+')
        .map(|silo| silo[5..6].parse().unwrap())
        .collect();
    assert!(
        sectors.iter().all(|sector| [0, 3, 4, 7].contains(sector))
            && (3..=5).contains(&(sectors[0] - sectors[1]).abs()),
        "{sectors:?}"
    );
}

#[test]
fn an_audit_without_decisions_clears_nobody() {
    let results = run(&format!(
        r#"{SMALL}, schemes: [Shared(reveal: Decision)], risk_limit: 0.9, retries: 0, steps: [Enrol(limit: 4), Crash(actor: Silo(2)), Audit(label: "a", up_to: 1, budget: 0)]"#
    ));
    let text = table(&results);
    assert!(
        !text.contains("adds anything")
            && text.contains("it is not shown that no single server adds"),
        "{text}"
    );
    assert_eq!(results.ranking[0].meets_limit, Some(false));
}

#[test]
fn a_host_is_no_safer_for_running_the_authority_too() {
    let results = run(&format!(
        r#"{SMALL}, hosts: {{"A": [Silo(0), Tally, Authority]}}, schemes: [Whole()], risk_limit: 0.9, steps: [Enrol(), Audit(label: "a", budget: 0)]"#
    ));
    assert_eq!(results.ranking[0].incidents[1].broken, Some(1.0));
    assert_eq!(results.ranking[0].meets_limit, Some(false));
}

#[test]
fn users_with_no_capture_left_over_are_overheard_all_the_same() {
    let results = run(&format!(
        r#"{SMALL}, schemes: [Fragile(by: Flips(captures: 2), then: Encrypted())], steps: [Enrol(), Audit(label: "a", up_to: 1, budget: 0)],
        expect: [Rate(label: "a", breached: ["Tally"], at_least: 1), Rate(label: "a", breached: ["Terminal"], at_least: 1)]"#
    ));
    assert!(results.passed, "{}", table(&results));
}

#[test]
fn the_verdict_says_what_an_audit_has_not_shown() {
    let text = table(&run(&format!(
        r#"{SMALL}, schemes: [Homomorphic(), OnCard()], steps: [Enrol(), Audit(label: "a", budget: 0)],
        expect: [Rate(label: "a", scheme: 1, breached: ["Silo(0)"], at_most: 1)]"#
    )));
    for sentence in [
        "But KeyHolder hears more of each query than yes or no",
        "Card (100%), Terminal and Authority (100%)",
        "No user's token or card was stolen",
        r#"the audit's groups are ["Authority"], ["Card"]"#,
    ] {
        assert!(text.contains(sentence), "{sentence}\n{text}");
    }
}

#[test]
fn bad_hosts_and_breaches_are_refused_with_the_way_out() {
    for (hosts, step, way_out) in [
        (r#""A": [Silo(0), Taly]"#, "", "did you mean `Tally`"),
        (r#""A": [Silo(3)]"#, "", "numbered from 0 to 2"),
        (r#""A": [KeyHolder]"#, "", "there is no party `KeyHolder`"),
        (
            r#""A": [Silo(0), Tally], "B": [Tally]"#,
            "",
            "keep one, or merge the hosts",
        ),
        (r#""A": [Silo(0)], "A": [Tally]"#, "", "listed twice"),
        (r#""A": []"#, "", "runs nothing"),
        (r#""Tally": [Silo(0)]"#, "", "rename it"),
        (r#""A": [Tally]"#, r#"Breach(host: "a")"#, "(it has: \"A\")"),
        (
            r#""A": [Tally]"#,
            r#"Breach(of: [Tally], host: "A")"#,
            "and not both",
        ),
        (
            "",
            r#"Audit(label: "a"), Audit(label: "a", budget: 1)"#,
            "its own label",
        ),
        ("", "Breach()", "either `of: [...]` or a `host`"),
        ("", "Leak(from: Token)", "did you mean `Tokens`"),
        ("", r#"Audit(label: "a", up_to: 0)"#, "from 1 to 8"),
    ] {
        let error = try_run(&format!(
            "{SMALL}, hosts: {{{hosts}}}, schemes: [Shared()], steps: [Enrol(), {step}]"
        ))
        .unwrap_err()
        .to_string();
        assert!(error.contains(way_out), "{error}");
    }
}
