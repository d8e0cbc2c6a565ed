//! Key searches use all that has leaked: tokens, parts of words, and several enrolments.

use crate::harness::{rate, run, try_run};

const HADAMARD: &str = "code: HadamardReedSolomon()";
const DISPERSED: &str = "then: Split(division: RDispersion, silos: 16)";
const BLOCKS: &str = "then: Split(division: Block, silos: 16)";
const ALL: &str = "Leak(from: AllSilos),";
const TOKENS: &str = "Leak(from: Tokens),";
const GOOD_CAMERA: &str = "eyes: 8, noise: 0.4, occlusion: 0.0";

fn scenario(eyes: &str, schemes: &str, steps: &str) -> String {
    format!(
        "population: Synthetic({eyes}, captures: 4, public_eyes: 64), schemes: [{schemes}],
        steps: [Enrol(), {steps}]"
    )
}

/// The share of records that an attack enters after some leaks.
fn entered(eyes: &str, scheme: &str, leaks: &str, method: &str) -> f64 {
    let steps = format!(r#"{leaks} Attack(label: "a", method: {method})"#);
    rate(&run(&scenario(eyes, scheme, &steps)), 0, "a")
}

fn silos(count: usize) -> String {
    format!("Leak(from: AnySilos({count})),")
}

#[test]
fn a_leaked_token_undoes_a_salt() {
    for (binding, method) in [
        ("Commitment(code: HadamardReedSolomon())", "Statistical()"),
        ("Vault()", "Statistical()"),
        ("Commitment(code: TwoBch())", "LinearAlgebra()"),
        ("Extractor()", "LinearAlgebra()"),
    ] {
        let scheme = format!("Salted(then: {binding})");
        let rate = entered("eyes: 8", &scheme, &format!("{ALL} {TOKENS}"), method);
        assert!(rate >= 0.5, "{binding}: {rate}");
    }
}

#[test]
fn a_salt_whose_token_is_not_known_is_refused_with_the_reason() {
    let steps = format!(r#"{ALL} Attack(label: "a", method: LinearAlgebra())"#);
    let error = try_run(&scenario("eyes: 2", "Salted(then: Commitment())", &steps)).unwrap_err();
    assert!(error.to_string().contains("Leak(from: Tokens)"), "{error}");
}

#[test]
fn salted_enrolments_are_linked_by_their_keys() {
    let steps =
        format!(r#"{ALL} {TOKENS} Replace(), {ALL} {TOKENS} Link(label: "l", method: Keys())"#);
    let results = run(&scenario("eyes: 12", "Salted(then: Commitment())", &steps));
    assert!(results.row(0, "l").unwrap().linkability > Some(0.7));
}

#[test]
fn points_and_positions_that_leaked_in_part_are_used() {
    for (scheme, leaked, method) in [
        (
            format!("Vault({DISPERSED})"),
            13,
            "Statistical(guesses: 1024)",
        ),
        (
            format!("Commitment(code: TwoBch(), {DISPERSED})"),
            14,
            "LinearAlgebra()",
        ),
    ] {
        let rate = entered(GOOD_CAMERA, &scheme, &silos(leaked), method);
        assert!(rate >= 0.5, "{scheme}: {rate}");
    }
}

#[test]
fn a_generated_key_that_cannot_be_checked_is_found_by_its_fit() {
    // The negative fits as well, so one of two attempts is right.
    let rate = entered(
        GOOD_CAMERA,
        &format!("Extractor({BLOCKS})"),
        &silos(4),
        "LinearAlgebra(), attempts: 2",
    );
    assert!(rate >= 0.35, "{rate}");
}

#[test]
fn an_opened_enrolment_opens_the_next() {
    for (code, old, new, method) in [
        (HADAMARD, 16, 10, "Statistical(guesses: 512)"),
        ("code: ReedMullerProduct()", 4, 2, "LinearAlgebra()"),
    ] {
        let scheme = format!("Commitment({code}, {DISPERSED})");
        let after = |old: &str, new: &str| {
            entered(
                "eyes: 12",
                &scheme,
                &format!("{old} Replace(), {new}"),
                method,
            )
        };
        let (old, new) = (silos(old), silos(new));
        let (alone, both) = (after(&old, ""), after(&old, &new));
        assert!(both > alone + 0.1, "{code}: {alone}, {both}");
    }
}

#[test]
fn enrolments_that_stay_closed_alone_open_together() {
    let hadamard = format!("Commitment({HADAMARD}, {DISPERSED})");
    for (scheme, leak, replacements) in [(&*hadamard, &*silos(10), 1), ("Vault(chaff: 5)", ALL, 2)]
    {
        let after = |replacements: usize| {
            let leaks = format!(
                "{}{leak}",
                format!("{leak} Replace(),").repeat(replacements)
            );
            entered(GOOD_CAMERA, scheme, &leaks, "Statistical(guesses: 256)")
        };
        let (alone, together) = (after(0), after(replacements));
        assert!(together >= alone + 0.25, "{scheme}: {alone}, {together}");
    }
}

#[test]
fn an_older_leak_does_not_displace_a_newer_one() {
    let leaks = "Leak(from: Silos([8, 9])), Replace(), Leak(from: Silos([3])),";
    // The newer block alone enters about half of the records, and the older ones none.
    let rate = entered(
        "eyes: 12",
        &format!("Commitment({BLOCKS})"),
        leaks,
        "LinearAlgebra()",
    );
    assert!(rate > 0.4, "{rate}");
}
