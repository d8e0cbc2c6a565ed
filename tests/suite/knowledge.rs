//! However the attacker came by something, attacks must use it: a safety that isn't there is the worst result.

use irisilo::scenario::Results;

use crate::harness::{rate, run};

const CENTRAL: &str = "Split(division: Block, silos: 4, matching: Central)";
const BLOCKS: &str = "Split(division: Block, silos: 16)";
const CUT_BY_VALUE: &str = "Split(division: ZDispersion, silos: 4, cut_at: Terminal)";
const STRONGEST: &str = r#"Attack(label: "a", method: Strongest())"#;

/// At this threshold a wolf hardly ever passes.
fn after(scheme: &str, steps: &str) -> Results {
    run(&format!(
        "population: Synthetic(eyes: 12, captures: 3, public_eyes: 12, occlusion: 0.1), schemes: [{scheme}], rules: [Rule(threshold: 0.4)], steps: [Enrol(), {steps}]"
    ))
}

#[track_caller]
fn gets_in(scheme: &str, steps: &str) {
    let results = after(scheme, steps);
    assert!(
        rate(&results, 0, "a") > 0.6,
        "{scheme}, {steps}: {}",
        irisilo::report::table(&results)
    );
}

#[test]
fn a_revoked_record_is_still_replaced_as_one_that_leaked() {
    gets_in(
        "Whole()",
        r#"Leak(from: AllSilos), Revoke(only_leaked: true), Replace(only_leaked: true), Attack(label: "a", method: Occlusion())"#,
    );
}

#[test]
fn strongest_chooses_again_when_a_repeat_brings_more() {
    gets_in(
        "Shared()",
        &format!("Repeat(times: 3, steps: [Leak(from: AnySilos(1)), {STRONGEST}])"),
    );
}

#[test]
fn a_tap_hears_anyones_requests() {
    gets_in(
        CENTRAL,
        &format!(r#"Tap(on: Tally), Attack(label: "w", method: Wolf()), {STRONGEST}"#),
    );
    gets_in(
        CUT_BY_VALUE,
        &format!(r#"Tap(on: Terminal), Impostor(label: "i"), {STRONGEST}"#),
    );
    gets_in(
        "Whole()",
        &format!(r#"Tap(on: Terminal), Identify(label: "s"), {STRONGEST}"#),
    );
}

#[test]
fn strongest_spends_a_query_to_make_its_tap_hear() {
    gets_in(
        CUT_BY_VALUE,
        r#"Tap(on: Terminal), Attack(label: "a", method: Strongest(budget: 1))"#,
    );
}

#[test]
fn probes_are_undone_with_the_token_of_their_time() {
    gets_in(
        "Salted()",
        &format!(
            r#"Leak(from: Tokens), Tap(on: Silo(0)), Genuine(label: "g"), Replace(), Leak(from: Tokens), {STRONGEST}"#
        ),
    );
    let heard = after(
        "Salted()",
        r#"Tap(on: Terminal), Genuine(label: "g"), Attack(label: "a", method: StolenToken())"#,
    );
    assert_eq!(heard.row(0, "a").unwrap().trials, 12);
}

#[test]
fn an_attack_waits_for_a_leak_that_is_on_its_way() {
    gets_in(
        "Whole()",
        r#"Meanwhile(after_ms: 9000, steps: [Meanwhile(steps: [Leak(from: AllSilos)])]), Attack(label: "a", method: Occlusion())"#,
    );
}

#[test]
fn what_an_adaptive_attack_won_outlives_a_replacement() {
    gets_in(
        BLOCKS,
        &format!(
            r#"Tap(on: Tally), Attack(label: "o", method: TallyOracle()), Replace(), {STRONGEST}"#
        ),
    );
}

#[test]
fn a_further_small_leak_does_not_undo_a_link() {
    let results = after(
        BLOCKS,
        r#"Leak(from: AllSilos), Replace(), Leak(from: AllSilos), Replace(), Leak(from: Tally), Link(label: "a")"#,
    );
    assert!(results.rows[0].linkability > Some(0.9));
}

#[test]
fn one_rich_leak_outlasts_any_number_of_poor_ones() {
    for (scheme, rich) in [
        ("Shared()", "Leak(from: AllSilos)"),
        (
            "Split(division: Block, silos: 4)",
            "Leak(from: Silos([1])), Replace(), Leak(from: Silos([2])), Replace(), Leak(from: Silos([3]))",
        ),
        (
            "Split(division: Block, silos: 4)",
            r#"Tap(on: Silo(1)), Tap(on: Silo(3)), Genuine(label: "g")"#,
        ),
    ] {
        let known = |times: usize| {
            let results = run(&format!(
                r#"population: Synthetic(eyes: 4, captures: 3, public_eyes: 0), schemes: [{scheme}], rules: [Rule(threshold: 0.42)],
                steps: [Enrol(), {rich}, Repeat(times: {times}, steps: [Replace(), Leak(from: Silos([0])), Attack(label: "on", method: Occlusion())]),
                    Attack(label: "last", method: Occlusion())]"#
            ));
            let row = results.row(0, "last").unwrap();
            (row.bits_known, row.mean_score)
        };
        // Both end on the same capture, and only the second is long enough for anything to be dropped.
        assert_eq!(known(6), known(150), "{scheme}");
    }
}
