//! The three-party, homomorphic and on-card protocols, as a scenario meets them.

use irisilo::scenario::Results;

use crate::harness::{rate, run, same_scores, try_run};

const SMALL: &str = "population: Synthetic(eyes: 10, captures: 3, public_eyes: 12, rows: 4, columns: 64), max_shift: 4";
const NEW: &str =
    "Shared(), Shared(reveal: Shifts), Shared(reveal: Decision), Homomorphic(), OnCard()";

fn of_scheme(results: &Results, scheme: usize) -> impl Iterator<Item = &irisilo::scenario::Row> {
    results.rows.iter().filter(move |row| row.scheme == scheme)
}

#[test]
fn every_row_is_that_of_the_whole_template_under_any_defences() {
    for (defences, other_metric) in [
        ("", "Hamming"),
        ("min_valid_bits: 330, lockout: 1", "Hamming"),
        ("cohort: true, lockout: 2", "ModifiedHamming"),
    ] {
        let results = run(&format!(
            r#"{SMALL}, schemes: [Whole(), {NEW}], defences: Defences({defences}),
            rules: [Rule(fmr: 0.2), Rule(metric: {other_metric}, threshold: 0.3)],
            steps: [Enrol(), Impostor(label: "i"), Revoke(share: 0.3), Leak(from: Tokens), Attack(label: "w", method: Wolf(stripes: 5), attempts: 3),
                Replace(), UseRule(rule: 1), Genuine(label: "g")]"#
        ));
        assert!(results.passed, "{:?}", results.violations);
        for scheme in 1..6 {
            for (row, whole) in of_scheme(&results, scheme).zip(of_scheme(&results, 0)) {
                let counts =
                    |row: &irisilo::scenario::Row| (row.trials, row.accepted, row.locked_out);
                assert!(
                    counts(row) == counts(whole) && same_scores(row, whole),
                    "{defences}: {row:?}\n{whole:?}"
                );
            }
        }
    }
}

#[test]
fn rows_give_rounds_bytes_and_latency() {
    let results = run(&format!(
        r#"population: Synthetic(eyes: 2, captures: 2, rows: 16, columns: 200, planes: 4), max_shift: 15, rules: [Rule(threshold: 0.4)],
        schemes: [Whole(), {NEW}], steps: [Enrol(), Genuine(label: "near"), Network(latency_ms: 80), Genuine(label: "far")]"#
    ));
    let near = |scheme| results.row(scheme, "near").unwrap();
    // Combining 31 shifts takes five more.
    assert_eq!(
        [0, 1, 2, 3, 4, 5].map(|scheme| near(scheme).rounds_per_trial.unwrap()),
        [4.0, 5.0, 14.0, 19.0, 6.0, 6.0]
    );
    for scheme in 0..6 {
        let far = results.row(scheme, "far").unwrap();
        assert_eq!(near(scheme).latency_p50_ms, near(scheme).rounds_per_trial);
        assert_eq!(
            far.latency_p50_ms,
            near(scheme).rounds_per_trial.map(|rounds| 80.0 * rounds)
        );
        if scheme != 1 {
            assert_eq!(
                far.bytes_per_trial,
                near(scheme).bytes_per_trial,
                "a slow link is no lost message"
            );
        }
    }
    // Three silos, two vectors of 12,800 numbers of two bytes, and two keys each.
    assert_eq!(
        near(3).bytes_stored,
        Some(3.0 * (2.0 * 12_800.0 * 2.0 + 64.0))
    );
    // SEAL takes four ciphertexts of 73,728 bytes for the signs, and as many for the mask.
    assert_eq!(near(4).bytes_stored, Some(8.0 * 73_728.0));
}

#[test]
fn a_party_that_stalls_in_any_round_gives_no_decision_or_the_right_one() {
    for (scheme, party, rounds) in [
        ("Shared(reveal: Decision)", "Silo(1)", 18),
        ("Homomorphic()", "KeyHolder", 6),
        ("OnCard()", "Card", 6),
    ] {
        let undecided = |after_ms: f64, then: &str| {
            let results = run(&format!(
                r#"population: Synthetic(eyes: 1, captures: 2, rows: 4, columns: 64), schemes: [{scheme}], rules: [Rule(threshold: 0.45)],
                steps: [Enrol(), Meanwhile(after_ms: {after_ms}, steps: [Crash(actor: {party}), {then}]), Genuine(label: "g")]"#
            ));
            let row = &results.rows[0];
            assert!(
                results.passed && row.accepted + row.unavailable == 1,
                "{scheme} after {after_ms} ms"
            );
            row.unavailable == 1
        };
        let times = (0..rounds).map(|round| f64::from(round) + 0.5);
        let stalled: Vec<bool> = times
            .clone()
            .map(|after_ms| undecided(after_ms, ""))
            .collect();
        // Only once the party has had its last word is there a decision without it.
        assert!(
            stalled.is_sorted_by(|a, b| a >= b)
                && stalled[..rounds as usize - 3]
                    .iter()
                    .all(|&stalled| stalled),
            "{scheme}: {stalled:?}"
        );
        assert!(times.into_iter().all(|after_ms| !undecided(
            after_ms,
            &format!("Wait(ms: 50), Restart(actor: {party})")
        )));
    }
}

#[test]
fn ciphertexts_open_only_beside_their_key() {
    let results = run(&format!(
        r#"{SMALL}, schemes: [Homomorphic()], rules: [Rule(threshold: 0.41)], steps: [Enrol(),
            Leak(from: AllSilos), Attack(label: "silo", method: Occlusion()),
            Forget(), Leak(from: KeyHolder), Attack(label: "key", method: Occlusion()),
            Leak(from: AllSilos), Attack(label: "both", method: Occlusion()),
            Forget(), Tap(on: Silo(0)), Genuine(label: "g"), Attack(label: "heard", method: Replay()),
            Leak(from: KeyHolder), Attack(label: "heard, then the key", method: Replay()),
            Tamper(label: "plant", how: Plant())]"#
    ));
    assert_eq!(
        ["silo", "key", "both", "heard", "plant"].map(|label| rate(&results, 0, label)),
        [0.0, 0.0, 1.0, 0.0, 1.0]
    );
    assert!(rate(&results, 0, "heard, then the key") > 0.7);
}

#[test]
fn a_card_is_needed_and_no_tap_copies_it() {
    let results = run(&format!(
        r#"{SMALL}, schemes: [OnCard()], rules: [Rule(threshold: 0.45)], steps: [Enrol(),
            Impostor(label: "own card", token: Own), Impostor(label: "victim's card"),
            Breach(of: [Terminal, Tally]), Genuine(label: "g"), Attack(label: "no card", method: Replay()),
            Leak(from: Tokens), Attack(label: "stolen", method: Replay()),
            Forget(), Breach(of: [Card]), Attack(label: "opened", method: Occlusion())]"#
    ));
    assert!(results.passed && rate(&results, 0, "victim's card") > 0.0);
    assert_eq!(
        ["own card", "no card", "stolen", "opened"].map(|label| rate(&results, 0, label)),
        [0.0, 0.0, 1.0, 1.0]
    );
}

#[test]
fn what_a_protocol_cannot_do_is_refused_with_the_way_out() {
    let large = "population: Synthetic(eyes: 2, rows: 32, columns: 512, planes: 4)";
    for (fields, way_out) in [
        (
            format!(
                "{SMALL}, schemes: [Shared(reveal: Decision)], rules: [Rule(metric: Daugman, fmr: 0.1)]"
            ),
            "can compute only `ModifiedHamming` and `Hamming`",
        ),
        (
            format!("{SMALL}, schemes: [Shared(reveal: Shifts)], defences: Defences(reply: Score)"),
            "use `reveal: Totals`",
        ),
        (
            format!("{SMALL}, schemes: [Encrypted(then: Shared(reveal: Decision))]"),
            "remove `reveal`",
        ),
        (
            format!("{SMALL}, schemes: [Encrypted(then: Homomorphic())]"),
            "remove that layer",
        ),
        (
            format!("{SMALL}, schemes: [Salted(then: OnCard())]"),
            "remove that layer",
        ),
        (
            format!("{large}, schemes: [Homomorphic()]"),
            "up to 32768 bits, not 65536; use a smaller template",
        ),
        (
            "population: Synthetic(eyes: 2, rows: 1, columns: 4096), schemes: [Homomorphic()]"
                .into(),
            "use fewer columns",
        ),
        (
            format!("{SMALL}, schemes: [Bloom(permute_rows: true, sectors: 5)]"),
            "choose `sectors` that divide 64",
        ),
        (
            format!(r#"{SMALL}, schemes: [Custom(name: "mine")]"#),
            "no scheme is registered as \"mine\"",
        ),
    ] {
        let error = try_run(&format!("{fields}, steps: [Enrol()]"))
            .unwrap_err()
            .to_string();
        assert!(error.contains(way_out), "{error}");
    }
}

#[test]
fn pieces_of_a_few_bits_score_and_leak_as_the_whole_does() {
    let results = run(
        r#"population: Synthetic(eyes: 6, captures: 2, public_eyes: 0), rules: [Rule(threshold: 0.42)],
        schemes: [Whole(), Split(division: RDispersion, silos: 300), Split(division: ZDispersion, silos: 300, blind: true),
            Split(division: Grid(rows: 8), silos: 1024, matching: Central)],
        steps: [Enrol(), Impostor(label: "i"), Leak(from: AllSilos), Attack(label: "a", method: Occlusion())]"#,
    );
    for scheme in 1..4 {
        for label in ["i", "a"] {
            let [whole, split] = [0, scheme].map(|scheme| results.row(scheme, label).unwrap());
            assert!(
                crate::harness::same_scores(whole, split),
                "{scheme} {label}"
            );
        }
    }
}
