//! The attacks on shares and ciphertexts, and the search that needs to know nothing of a scheme.

use crate::harness::{rate, run};

const SMALL: &str = "population: Synthetic(eyes: 12, captures: 2, public_eyes: 24, rows: 4, columns: 64), max_shift: 4";

#[test]
fn malformed_numbers_pass_every_defence_but_need_the_terminal() {
    let results = run(&format!(
        r#"{SMALL}, rules: [Rule(threshold: 0.3)], defences: Defences(min_valid_bits: 300, check_counts: true),
        schemes: [Shared(), Shared(reveal: Decision), Homomorphic(), Salted(then: Shared(reveal: Shifts)), Whole(), OnCard()],
        steps: [Enrol(), Breach(of: [Terminal]), Attack(label: "malformed", method: Malformed(), attempts: 2), Attack(label: "strongest", method: Strongest())]"#
    ));
    assert!(results.passed, "{:?}", results.violations);
    for scheme in 0..4 {
        assert_eq!(
            results.row(scheme, "malformed").unwrap().records_broken,
            Some(1.0),
            "{scheme}"
        );
        assert_eq!(
            results.row(scheme, "strongest").unwrap().method.as_deref(),
            Some("Malformed()")
        );
    }
    assert!((4..6).all(|scheme| results.row(scheme, "malformed").unwrap().rate.is_none()));

    for steps in [
        "Tap(on: Terminal)",
        "Breach(of: [Terminal]), Forget()",
        "Breach(of: [Tally])",
    ] {
        let refused = crate::harness::try_run(&format!(
            r#"{SMALL}, schemes: [Shared()], steps: [Enrol(), {steps}, Attack(label: "m", method: Malformed())]"#
        ));
        assert!(
            refused
                .unwrap_err()
                .to_string()
                .contains("Breach(of: [Terminal])")
        );
    }
}

#[test]
fn a_lockout_only_slows_a_silo_that_can_pass_any_query() {
    let results = run(
        r#"population: Synthetic(eyes: 8, captures: 2, public_eyes: 12, rows: 2, columns: 32), max_shift: 2,
        rules: [Rule(threshold: 0.3)], defences: Defences(lockout: 2), schemes: [Shared(reveal: Decision), Homomorphic()],
        steps: [Enrol(), Lie(silos: [0], to: Admit), Attack(label: "a", method: DecisionOracle(budget: 257))]"#,
    );
    assert!(
        results
            .rows
            .iter()
            .all(|row| row.bits_recovered == Some(1.0))
    );
}

#[test]
fn one_cheating_silo_admits_anyone_and_reads_every_bit() {
    for metric in ["ModifiedHamming", "Hamming"] {
        let results = run(&format!(
            r#"population: Synthetic(eyes: 3, captures: 2, public_eyes: 12, rows: 2, columns: 32), max_shift: 2,
            rules: [Rule(metric: {metric}, threshold: 0.3)], defences: Defences(min_valid_bits: 40),
            schemes: [Shared(reveal: Decision), Shared(), Homomorphic(), Split(division: Block, silos: 2, blind: true)],
            steps: [Enrol(), Lie(silos: [0], to: Admit), Impostor(label: "strangers"),
                Attack(label: "half", method: DecisionOracle(budget: 64)), Attack(label: "rest", method: DecisionOracle(budget: 64)),
                Honest(), Attack(label: "later", method: Occlusion()), Lie(silos: [0], to: LockOut), Genuine(label: "users")]"#
        ));
        for scheme in 0..4 {
            assert_eq!(
                results.row(scheme, "rest").unwrap().bits_recovered,
                Some(1.0),
                "{metric} {scheme}"
            );
            assert_eq!(
                ["strangers", "later", "users"].map(|label| rate(&results, scheme, label)),
                [1.0, 1.0, 0.0],
                "{metric} {scheme}"
            );
        }
    }
}

#[test]
fn match_bits_give_a_reference_away_faster_than_decisions() {
    let results = run(&format!(
        r#"{SMALL}, schemes: [Shared(reveal: Shifts), Shared(reveal: Decision)], rules: [Rule(fmr: 0.05), Rule(metric: Hamming, threshold: 0.3)],
        steps: [Enrol(limit: 6), Tap(on: Silo(2)),
            Attack(label: "decisions", method: CentreSearch(budget: 150), afresh: true), Attack(label: "shifts", method: ShiftOracle(budget: 150), afresh: true),
            UseRule(rule: 1), Attack(label: "one bit", method: ShiftOracle(), afresh: true)]"#
    ));
    let row = |label| results.row(0, label).unwrap();
    assert!(
        row("shifts").bits_recovered.unwrap() > row("decisions").bits_recovered.unwrap() + 0.05,
        "{:?}",
        (
            row("shifts").bits_recovered,
            row("decisions").bits_recovered
        )
    );
    // Each of 8 lines has 64 columns, and a query reads 9.
    assert_eq!(
        (row("one bit").bits_recovered, row("one bit").queries_max),
        (Some(1.0), Some(64))
    );
    assert!(results.row(1, "shifts").unwrap().rate.is_none());
}

#[test]
fn only_the_party_that_sees_counts_is_an_oracle() {
    let results = run(&format!(
        r#"{SMALL}, schemes: [Homomorphic(), Shared(), Shared(reveal: Decision)], rules: [Rule(threshold: 0.3)], steps: [Enrol(limit: 4),
            Tap(on: Tally), Tap(on: Silo(0)), Attack(label: "tally", method: TallyOracle(), afresh: true),
            Forget(), Tap(on: KeyHolder), Attack(label: "key holder", method: TallyOracle())]"#
    ));
    let recovered =
        |label| [0, 1, 2].map(|scheme| results.row(scheme, label).unwrap().bits_recovered);
    assert_eq!(
        (recovered("tally"), recovered("key holder")),
        ([None, Some(1.0), None], [Some(1.0), None, None])
    );
}

#[test]
fn a_search_inverts_every_kind_of_rewritten_template() {
    let results = run(&format!(
        r#"{SMALL}, rules: [Rule(fmr: 0.01)],
        schemes: [Whole(), Salted(), Bloom(sectors: 16), Bloom(sectors: 16, distance: Mean, permute_rows: true), SIris(features: Responses), Encrypted()],
        steps: [Enrol(limit: 6), Leak(from: AllSilos), Attack(label: "inverted", method: Invert(guesses: 1000))]"#
    ));
    assert_eq!(
        [0, 1, 2, 3, 4].map(|scheme| rate(&results, scheme, "inverted")),
        [1.0; 5]
    );
    let sealed = results.row(5, "inverted").unwrap();
    assert_eq!(sealed.rate, sealed.wolf_rate);
}
