//! The protocol under faults.

use irisilo::scenario::{Options, Scenario, Search};
use tempfile::tempdir;

use crate::harness::{every_scheme, irisilo, rate, run, same_scores};

const SMALL: &str =
    "population: Synthetic(eyes: 12, captures: 3), rules: [Rule(metric: Hamming, threshold: 0.42)]";

#[test]
fn exploring_the_sound_protocol_finds_nothing_although_every_fault_strikes() {
    let text = format!(
        r#"Scenario(population: Synthetic(eyes: 2, public_eyes: 8), rules: [Rule(fmr: 0.2)], schemes: [{}], steps: [Enrol(), Genuine(label: "genuine"), Leak(from: AllSilos), Replace(), Impostor(label: "impostor", limit: 2), Identify(label: "search", limit: 1)])"#,
        every_scheme().join(", ")
    );
    let explored = Scenario::parse(&text)
        .unwrap()
        .explore(
            Search {
                runs: 1000,
                ..Search::default()
            },
            &Options::default(),
        )
        .unwrap();
    assert!(
        explored.counterexample.is_none(),
        "{}",
        explored.counterexample.unwrap().to_ron()
    );
    for fault in ["crash", "down", "duplicate", "late", "lost", "partitioned"] {
        assert!(explored.faults[fault] > 100, "{:?}", explored.faults);
    }
}

#[test]
fn the_command_shrinks_an_unsafe_design_to_a_file_that_fails_and_overwrites_nothing() {
    let folder = tempdir().unwrap();
    let explored =
        ["1", "2"].map(|jobs| irisilo(folder.path(), &["explore", "skipped-silo", "--jobs", jobs]));
    assert_eq!(explored[0].status, 1, "{explored:?}");
    assert!(
        explored[0]
            .out
            .contains("To repeat the failure: irisilo run counterexample.ron")
    );
    let [first, second] = ["counterexample.ron", "counterexample-2.ron"]
        .map(|name| std::fs::read(folder.path().join(name)).unwrap());
    assert_eq!(first, second);
    let again = irisilo(folder.path(), &["run", "counterexample.ron"]);
    assert!(
        again.status == 1 && again.out.contains("VIOLATION: WrongAcceptance"),
        "{again:?}"
    );
    assert!(
        again
            .err
            .contains("To repeat this: irisilo run counterexample.ron")
    );
}

#[test]
fn a_lossy_network_costs_time_and_messages_and_changes_no_decision() {
    let results = run(&format!(
        r#"{SMALL}, retries: 8, schemes: [Split(division: Block, silos: 4), Shared()], steps: [
            Enrol(), Impostor(label: "sound"), Network(latency_ms: 10), Impostor(label: "slow"),
            Network(loss: 0.2, duplicate: 0.3, reorder: 0.2, jitter_ms: 30), Impostor(label: "lossy"),
        ]"#
    ));
    assert!(
        results.passed
            && ["lost", "duplicate", "late"]
                .iter()
                .all(|fault| results.faults[*fault] > 100)
    );
    for scheme in 0..2 {
        let [sound, slow, lossy] =
            ["sound", "slow", "lossy"].map(|label| results.row(scheme, label).unwrap());
        assert_eq!((lossy.accepted, lossy.unavailable), (sound.accepted, 0));
        assert!(same_scores(lossy, sound));
        // One hop more where the terminal cuts up the probe.
        assert_eq!(
            (sound.latency_p99_ms, slow.latency_p50_ms),
            (Some([4.0, 5.0][scheme]), Some([40.0, 50.0][scheme]))
        );
        assert!(
            lossy.latency_p99_ms > Some(400.0)
                && lossy.messages_per_trial > sound.messages_per_trial
        );
    }
    // The probe whole, then to each silo 48 of its 128 columns, and back 17 pairs of counts.
    assert_eq!(
        results.row(0, "sound").unwrap().bytes_per_trial,
        Some(f64::from(512 + 4 * (192 + 17 * 8)))
    );
}

#[test]
fn a_replacement_that_cannot_reach_every_silo_leaves_the_old_record_whole() {
    let results = run(&format!(
        r#"{SMALL}, schemes: [Split(division: RDispersion, silos: 4)], steps: [
            Enrol(), Leak(from: AllSilos), Partition(from: [Authority], to: [Silo(2)]), Replace(), Heal(),
            Attack(label: "old", method: Occlusion()), Replace(), Attack(label: "new", method: Occlusion()),
        ]"#
    ));
    let score = |label| results.row(0, label).unwrap().mean_score.unwrap();
    assert!(results.passed && score("old") == 0.0 && score("new") > 0.2);
    assert!(
        results
            .notes
            .iter()
            .any(|note| note.contains("12 enrolments or replacements were not acknowledged"))
    );
}

#[test]
fn a_leak_in_the_middle_of_a_replacement_gets_both_versions_even_from_a_dead_silo() {
    let known = |leak: &str| {
        let results = run(&format!(
            r#"population: Synthetic(eyes: 1, captures: 2, occlusion: 0, noise: 0, rotation: 0), rules: [Rule(threshold: 0.4)],
            schemes: [Split(division: RDispersion, silos: 4)], steps: [Enrol(), {leak}, Attack(label: "a", method: Occlusion())]"#
        ));
        results.rows[0].bits_known.unwrap()
    };
    let at = |ms| {
        known(&format!(
            "Meanwhile(after_ms: {ms}, steps: [Leak(from: Silos([0]))]), Replace(), Wait(ms: 50)"
        ))
    };
    assert_eq!(
        (at(2), at(20)),
        (0.25, 0.25),
        "before the write, and after the old piece is deleted"
    );
    assert!((0.4..0.48).contains(&at(4)));
    assert_eq!(known("Crash(actor: Silo(0)), Leak(from: Silos([0]))"), 0.25);
}

#[test]
fn a_revoked_record_refuses_everyone_until_it_is_replaced() {
    let results = run(&format!(
        r#"{SMALL}, schemes: [Whole(), Shared()], steps: [Enrol(), Revoke(), Genuine(label: "revoked"), Replace(), Genuine(label: "back")]"#
    ));
    for scheme in 0..2 {
        assert_eq!(
            (
                rate(&results, scheme, "revoked"),
                rate(&results, scheme, "back")
            ),
            (0.0, 1.0)
        );
    }
    assert!(results.passed && results.rows.iter().all(|row| row.unavailable == 0));
}

#[test]
fn what_was_planted_in_a_crashed_silo_is_gone_after_the_step() {
    let results = run(&format!(
        r#"{SMALL}, schemes: [Whole()], steps: [Enrol(), Genuine(label: "before"),
        Meanwhile(after_ms: 1, steps: [Crash(actor: Silo(0))]), Tamper(label: "plant", how: Plant()),
        Wait(ms: 10), Restart(actor: Silo(0)), Genuine(label: "after")]"#
    ));
    let [before, plant, after] =
        ["before", "plant", "after"].map(|label| results.row(0, label).unwrap());
    assert!(plant.unavailable > 0 && before.accepted > 0);
    assert!(after.accepted == before.accepted && same_scores(after, before));
}

#[test]
fn a_silo_that_joins_no_counts_plants_pieces_for_intruders_under_any_seal_whose_key_leaked() {
    let results = run(
        r#"population: Synthetic(eyes: 4, captures: 2, public_eyes: 8), rules: [Rule(metric: Hamming, threshold: 0.3)],
        schemes: [Split(division: Block, silos: 2, matching: Central), Vault(), Salted(then: Commitment(code: TwoBch())),
            SIris(then: Split(division: Block, silos: 2, matching: Central)), Encrypted(), TwoShare(), Watermark()],
        steps: [Enrol(), Genuine(label: "honest"), Lie(silos: [0, 1], to: Admit), Genuine(label: "users"), Impostor(label: "lie"),
            Leak(from: Tally), Impostor(label: "key"), Attack(label: "forger", method: Wolf(stripes: 11))],
        expect: [Violation(of: WrongAcceptance)]"#,
    );
    for scheme in 0..7 {
        let rate = |label| results.row(scheme, label).unwrap().rate.unwrap();
        assert_eq!(rate("users"), rate("honest"), "{scheme}");
        assert_eq!(
            [rate("lie"), rate("key"), rate("forger")],
            [f64::from(scheme < 4), 1.0, 1.0],
            "{scheme}"
        );
    }
}
