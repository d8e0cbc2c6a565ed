//! Commitments, key generation and the vault, and the attacks on their helper data.

use std::sync::Arc;

use irisilo::codes::capacity_bits;
use irisilo::population::{Population, PublicEyes, Synthetic};
use irisilo::random::stream;
use irisilo::scenario::{Basis, Results, Row, Scenario};
use irisilo::scheme::{Batch, Occasion, Scheme, Setting};
use irisilo::template::{Bits, Geometry, Template};
use irisilo::transform::{Comparison, Damage, Lock};

use crate::harness::{rate, run, try_run};

const ALL: [&str; 5] = [
    "Commitment(code: HadamardReedSolomon())",
    "Commitment(code: ReedMullerProduct())",
    "Commitment(code: TwoBch())",
    "Vault()",
    "Extractor()",
];
const CLEAN: &str = "noise: 0.22, occlusion: 0.0";

fn scheme(design: &str, geometry: Geometry) -> Scheme {
    let text = format!(
        "Scenario(population: Synthetic(), schemes: [{design}], steps: [Enrol(), Genuine(label: \"g\")])"
    );
    let public = Arc::new(PublicEyes::new(
        Population::synthetic(&Synthetic::default(), 1),
        1,
    ));
    let setting = Setting {
        geometry,
        max_shift: 8,
        fewest_captures: 1,
        has_responses: false,
        defences: Default::default(),
        public,
    };
    Scenario::parse(&text).unwrap().schemes[0]
        .assemble(setting, &Default::default())
        .unwrap()
}

fn coins(geometry: Geometry, seed: u64) -> Template {
    Template::new(
        geometry,
        Bits::random(geometry.bits(), &mut stream(seed, "coins", &[])),
        Bits::ones(geometry.bits()),
    )
}

fn helper(scheme: &Scheme, reference: &Template) -> Template {
    scheme
        .binding()
        .unwrap()
        .bind(&reference.clone().into(), &mut stream(1, "key", &[]))
}

fn usual() -> Geometry {
    Geometry::new(2, 8, 128).unwrap()
}

fn row<'a>(results: &'a Results, scheme: usize, label: &str) -> &'a Row {
    results.row(scheme, label).unwrap()
}

#[test]
fn a_near_probe_gives_back_the_enrolled_bits_and_no_other_opens_anything() {
    for geometry in [(2, 8, 128), (2, 20, 240), (4, 16, 256), (3, 7, 101)]
        .map(|(p, r, c)| Geometry::new(p, r, c).unwrap())
    {
        let reference =
            coins(geometry, 1).restricted(&Bits::from_fn(geometry.bits(), |at| at > 100));
        let noise = &(coins(geometry, 2).code() & coins(geometry, 3).code())
            & &(coins(geometry, 4).code() & coins(geometry, 5).code());
        let near = Template::new(
            geometry,
            reference.code() ^ &noise,
            Bits::ones(geometry.bits()),
        );
        // The negative decodes to a codeword under most of these codes, so only the hash refuses it.
        let negative = Template::new(geometry, !reference.code(), reference.mask().clone());
        for design in ALL {
            let scheme = scheme(design, geometry);
            let locks = scheme
                .binding()
                .unwrap()
                .read(&helper(&scheme, &reference))
                .unwrap();
            let opened =
                Lock::open_all(&locks, &near).unwrap_or_else(|| panic!("{design} at {geometry}"));
            assert_eq!(opened, reference.restricted(opened.mask()));
            assert!(opened.mask().count_ones() >= if design.contains("Bch") { 510 } else { 1900 });
            for far in [&negative, &coins(geometry, 6), &Template::blank(geometry)] {
                assert_eq!(Lock::open_all(&locks, far), None, "{design}");
            }
        }
    }
}

#[test]
fn masked_zeros_do_not_show_the_codeword() {
    let scheme = scheme(ALL[1], usual());
    let mut helper = helper(&scheme, &Template::blank(usual()));
    // The second field, in rows 16 to 31, is the mask. Claiming that all is valid lays the offset bare.
    let shape = helper.geometry();
    shape
        .sites()
        .filter(|site| (16..32).contains(&site.row))
        .for_each(|site| helper.set(shape.index(site), Some(true)));
    let zeros = Template::from_fn(usual(), |_| Some(false));
    assert_eq!(
        Lock::open_all(&scheme.binding().unwrap().locks(&helper), &zeros),
        None
    );
}

#[test]
fn damaged_helper_data_is_named_and_opens_nothing() {
    let (reference, occasion) = (
        coins(usual(), 1),
        Occasion {
            record: 0,
            now: 0,
            token: None,
            key: None,
        },
    );
    let probes = Batch::captured([reference.clone().into()], 8);
    for design in ALL {
        let scheme = scheme(design, usual());
        let (bind, helper) = (scheme.binding().unwrap(), helper(&scheme, &reference));
        let cause = |stored: &Template| match scheme.compare(stored, &probes, occasion) {
            (Comparison::Damaged { cause, .. }, None) => Some(cause),
            _ => None,
        };
        assert_eq!(
            (cause(&helper), cause(&reference)),
            (None, Some(Damage::Foreign))
        );
        for at in (0..helper.geometry().bits()).step_by(97) {
            let mut damaged = helper.clone();
            damaged.set(at, helper.get(at).map(|bit| !bit));
            assert_eq!(cause(&damaged), Some(Damage::Altered));
            damaged.set(at, None);
            assert_eq!(cause(&damaged), Some(Damage::Incomplete(1)));
        }
        for seed in 0..8 {
            assert_eq!(
                Lock::open_all(&bind.locks(&coins(bind.geometry(), seed)), &reference),
                None
            );
        }
    }
}

#[test]
fn a_run_says_that_helper_data_was_damaged() {
    let results = run(
        r#"population: Synthetic(eyes: 4, captures: 2), schemes: [Commitment(), Vault()],
        steps: [Enrol(), Tamper(label: "damage", how: Damage(share: 0.0001))]"#,
    );
    assert_eq!(
        (rate(&results, 0, "damage"), rate(&results, 1, "damage")),
        (0.0, 0.0)
    );
    assert_eq!(
        results
            .notes
            .iter()
            .filter(|note| note.contains("checksum"))
            .count(),
        2
    );
}

#[test]
fn parameters_that_do_not_exist_or_fit_are_refused_with_the_nearest() {
    for (columns, design, advice) in [
        (
            128,
            "Commitment(code: HadamardReedSolomon(key_bits: 128))",
            "126 or 133",
        ),
        (
            128,
            "Commitment(code: HadamardReedSolomon(block_bits: 0))",
            "is 2",
        ),
        (
            128,
            "Commitment(code: ReedMullerProduct(rows: 48))",
            "32 or 64",
        ),
        (128, "Extractor(code: TwoBch(key_bits: 93))", "90 or 94"),
        (
            64,
            "Commitment(code: HadamardReedSolomon())",
            "key_bits: 70, block_bits: 64, blocks: 16",
        ),
        (
            64,
            "Commitment()",
            "ReedMullerProduct(rows: 32, columns: 32)",
        ),
        (16, "Commitment(code: TwoBch())", "length: 128"),
        (128, "Vault(key_bits: 128)", "117 or 130"),
        (128, "Vault(chaff: 16)", "is 15"),
        (128, "Vault(word_bits: 0)", "is 2"),
        (64, "Vault()", "is 256"),
        (128, "Vault(then: Commitment())", "keep one"),
    ] {
        let error = try_run(&format!(
            "population: Synthetic(eyes: 2, columns: {columns}), schemes: [{design}], steps: [Enrol(), Genuine(label: \"g\")]"
        ));
        let message = error.unwrap_err().to_string();
        assert!(message.contains(advice), "{design}: {message}");
    }
}

#[test]
fn storage_changes_no_decision() {
    let results = run(r#"population: Synthetic(eyes: 12, captures: 4),
        schemes: [Vault(), Vault(then: Split(division: Block, silos: 32)), Vault(then: Shared()),
                  Vault(then: Encrypted(then: Split(division: ZDispersion, silos: 16)))],
        steps: [Enrol(), Genuine(label: "genuine")]"#);
    assert!(results.passed && rate(&results, 0, "genuine") > 0.5);
    (1..3).for_each(|at| assert_eq!(rate(&results, at, "genuine"), rate(&results, 0, "genuine")));
    assert!(rate(&results, 3, "genuine") > 0.5);
}

#[test]
fn capacity_is_shannons_bound_at_the_best_shift() {
    let model = Synthetic {
        eyes: 8,
        captures: 2,
        ..Synthetic::default()
    };
    let results = run(&format!(
        "seed: 3, population: {model}, schemes: [Commitment(code: HadamardReedSolomon(key_bits: 224))], steps: [Enrol(), Genuine(label: \"g\")]"
    ));
    // So long a key is lost to any eyelid, but the bound is about the eyes and not the code.
    let eyes = Population::synthetic(&model, 3);
    let bound = |eye| {
        let [reference, probe] = [0, 1].map(|capture| eyes.capture(eye, capture).template);
        let counts = (-8..=8).map(|shift| probe.rolled(shift).count(&reference));
        counts
            .map(|count| capacity_bits(2048, 2048 - count.valid as usize, count.differing as usize))
            .fold(0.0, f64::max)
    };
    let row = row(&results, 0, "g");
    assert!((row.capacity_bits.unwrap() - (0..8).map(bound).sum::<f64>() / 8.0).abs() < 1e-6);
    assert_eq!(row.key_bits, Some(224));
}

#[test]
fn clean_captures_bind_long_keys_that_are_guessed_and_linked() {
    let results = run(&format!(
        r#"population: Synthetic(eyes: 16, captures: 4, public_eyes: 64, {CLEAN}), schemes: [{}, Vault()],
        steps: [Enrol(), Genuine(label: "genuine"), Leak(from: AllSilos), Attack(label: "guess", method: Statistical()),
                Replace(), Leak(from: AllSilos), Link(label: "0", method: Xor()), Link(label: "1", method: Overlap())]"#,
        ALL[0]
    ));
    for at in 0..2 {
        let guess = row(&results, at, "guess");
        assert_eq!(rate(&results, at, "genuine"), 1.0);
        assert!(
            guess.rate.unwrap() > 0.7
                && guess.bits_recovered == guess.rate
                && guess.bits_known == Some(0.0)
        );
        assert!(guess.work_bits.unwrap() < 16.0 && guess.work_basis == Some(Basis::Measured));
        assert!(row(&results, at, &at.to_string()).linkability.unwrap() > 0.9);
    }
}

#[test]
fn linear_algebra_finds_short_keys_and_forecasts_long_ones() {
    let results = run(&format!(
        r#"population: Synthetic(eyes: 8, captures: 2, public_eyes: 64), defences: Defences(lockout: 1), schemes: [{}, Commitment(then: Shared()), Commitment(then: Split(division: Block, silos: 2))],
        steps: [Enrol(), Leak(from: AnySilos(1)), Attack(label: "solve", method: LinearAlgebra()),
                Attack(label: "one set", method: LinearAlgebra(guesses: 1)), Attack(label: "three", method: FalseAccept(guesses: 3, wolves: false))]"#,
        ALL.join(", ")
    ));
    let solve = |at| row(&results, at, "solve");
    for at in [1, 2, 4, 6] {
        assert!(
            solve(at).rate.unwrap() > 0.8 && solve(at).work_basis == Some(Basis::Measured),
            "{at}"
        );
    }
    assert_eq!(
        (solve(0).rate, solve(0).work_basis),
        (Some(0.0), Some(Basis::Extrapolated))
    );
    assert!(solve(3).reason.is_some());
    assert_eq!(solve(5).rate, Some(0.0), "one share says nothing");
    // The forecast for a search that was never begun is near what the full search took.
    let forecast = row(&results, 1, "one set");
    assert_eq!(forecast.work_basis, Some(Basis::Extrapolated));
    assert!((forecast.work_bits.unwrap() - solve(1).work_bits.unwrap()).abs() < 2.5);
    let hopeless = row(&results, 0, "three");
    assert_eq!(
        (hopeless.work_bits, hopeless.work_basis),
        (Some(3.0), Some(Basis::AtLeast))
    );
}

#[test]
fn attacks_on_bits_give_a_reason_until_bits_are_overheard() {
    let results = run(&format!(
        r#"population: Synthetic(eyes: 4, captures: 3, {CLEAN}), schemes: [Whole(), Commitment()],
        steps: [Enrol(), Leak(from: AllSilos), Attack(label: "leak", method: Occlusion()), Attack(label: "ising", method: Ising()),
                Tap(on: Tally), Genuine(label: "genuine"), Attack(label: "tap", method: Occlusion())]"#
    ));
    for label in ["leak", "ising"] {
        assert!(
            row(&results, 1, label)
                .reason
                .as_ref()
                .unwrap()
                .contains("helper data")
        );
        assert_eq!(row(&results, 1, label).rate, None);
    }
    assert_eq!(rate(&results, 1, "tap"), 1.0);
}

#[test]
fn the_strongest_attack_and_link_break_keys() {
    let results = run(
        r#"population: Synthetic(eyes: 8, captures: 2, public_eyes: 16), schemes: [Commitment(code: TwoBch())],
        steps: [Enrol(), Leak(from: AllSilos), Attack(label: "best", method: Strongest()),
                Replace(), Leak(from: AllSilos), Link(label: "link", method: Keys()), Link(label: "places", method: Masks())]"#,
    );
    assert_eq!(
        row(&results, 0, "best").method.as_deref(),
        Some("LinearAlgebra()")
    );
    assert!(rate(&results, 0, "best") > 0.8);
    ["link", "places"]
        .iter()
        .for_each(|label| assert!(row(&results, 0, label).linkability.unwrap() > 0.6));
}
