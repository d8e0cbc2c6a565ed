//! Refined, cancelable and sealed templates, against plain oracles and through the actors.

use std::collections::BTreeSet;
use std::sync::Arc;

use irisilo::population::{Population, PublicEyes, Synthetic};
use irisilo::random::stream;
use irisilo::scenario::Scenario;
use irisilo::scheme::*;
use irisilo::template::{Bits, Capture, Metric, Site, Template, shifts};
use irisilo::transform::*;

use crate::harness::{rate, run, same_scores, try_run};

fn eyes(rows: usize, columns: usize) -> Population {
    Population::synthetic(
        &Synthetic {
            rows,
            columns,
            ..Synthetic::default()
        },
        3,
    )
}

fn setting(eyes: &Population) -> Setting {
    Setting {
        geometry: eyes.geometry(),
        max_shift: 3,
        fewest_captures: 8,
        has_responses: true,
        defences: Defences::default(),
        public: Arc::new(PublicEyes::new(eyes.clone(), 0)),
    }
}

fn assemble(design: &str, setting: Setting) -> Result<Scheme, String> {
    let text = format!("Scenario(population: Synthetic(), schemes: [{design}], steps: [Enrol()])");
    Scenario::parse(&text).unwrap().schemes[0]
        .assemble(setting, &Default::default())
        .map_err(|error| error.to_string())
}

fn enrol(design: &str, eyes: &Population) -> (Scheme, Enrolment, Occasion) {
    let scheme = assemble(design, setting(eyes)).unwrap();
    let made = scheme.enrol(
        &eyes.eye(0)[..scheme.captures()],
        5,
        0,
        &mut stream(1, "test", &[]),
    );
    let occasion = Occasion {
        record: 5,
        now: 0,
        token: made.token,
        key: made.key,
    };
    (scheme, made, occasion)
}

fn score(scheme: &Scheme, stored: &Template, probe: Capture, occasion: Occasion) -> f64 {
    let rule = Rule {
        metric: Metric::Hamming,
        threshold: 0.0,
    };
    scheme.score_whole(stored, &Batch::captured([probe], 3), occasion, rule)[0]
}

#[test]
fn salts_shares_and_ciphers_score_exactly_as_the_whole_template() {
    let results = run(
        r#"population: Synthetic(eyes: 12, captures: 3, rows: 3, columns: 50), rules: [Rule(fmr: 0.05)],
        schemes: [Whole(), Salted(), Encrypted(), TwoShare(), Salted(then: Split(division: RDispersion, silos: 5)),
            Salted(then: TwoShare(then: Encrypted(then: Split(division: Block, silos: 16)))), Encrypted(then: Shared())],
        steps: [Enrol(), Genuine(label: "genuine"), Impostor(label: "impostor")]"#,
    );
    assert!(results.passed);
    for row in &results.rows {
        let whole = results.row(0, &row.label).unwrap();
        assert_eq!(
            (row.threshold, row.accepted),
            (whole.threshold, whole.accepted),
            "{}",
            row.scheme_name
        );
        assert!(
            same_scores(row, whole) && row.eer == whole.eer && row.accepted > 0,
            "{}",
            row.scheme_name
        );
    }
}

#[test]
fn a_bloom_score_is_the_distance_between_sets_of_words() {
    let eyes = eyes(5, 50);
    let (scheme, made, occasion) = enrol("Bloom(word_bits: 4, sectors: 7)", &eyes);
    let words = |template: &Template| -> BTreeSet<(usize, usize, Vec<bool>)> {
        let word = |column, band: usize| {
            let sites = (2 * band..5.min(2 * band + 2))
                .flat_map(|row| [0, 1].map(|plane| Site { plane, row, column }));
            let bits: Option<_> = sites
                .map(|site| template.get(eyes.geometry().index(site)))
                .collect();
            Some((column * 7 / 50, band, bits?))
        };
        (0..50)
            .flat_map(|column| (0..3).filter_map(move |band| word(column, band)))
            .collect()
    };
    for probe in [eyes.capture(0, 1), eyes.capture(1, 0)] {
        let distance = |shift| {
            let (a, b) = (words(&made.reference), words(&probe.template.rolled(shift)));
            a.symmetric_difference(&b).count() as f64 / (a.len() + b.len()) as f64
        };
        let expected = shifts(3).map(distance).fold(1.0, f64::min);
        assert_eq!(score(&scheme, &made.stored, probe, occasion), expected);
    }
}

#[test]
fn s_iris_keeps_angles_and_drops_the_products_that_a_normal_law_predicts() {
    let eyes = eyes(8, 128);
    let (scheme, made, _) = enrol("SIris(features: Responses, weak: 0.0)", &eyes);
    let (a, b) = (eyes.capture(0, 0), eyes.capture(0, 1));
    let dot = |a: &Capture, b: &Capture| {
        let (valid, [a, b]) = (
            a.template.mask() & b.template.mask(),
            [a, b].map(|each| each.response.clone().unwrap()),
        );
        valid
            .indices()
            .map(|at| f64::from(a[at] * b[at]))
            .sum::<f64>()
    };
    // A random hyperplane parts two vectors with the chance of their angle over pi.
    let angle = (dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt()).acos();
    let count = scheme
        .distortion()
        .unwrap()
        .reference(&b, made.token.unwrap())
        .count(&made.stored);
    assert!((f64::from(count.differing) / 2048.0 - angle / std::f64::consts::PI).abs() < 0.03);

    let (scheme, made, occasion) = enrol("SIris(weak: 1.0)", &eyes);
    assert!((made.stored.mask().count_ones() as f64 / 1024.0 - 0.317).abs() < 0.04);
    let mut turned = Capture {
        template: a.template.rolled(2),
        ..a
    };
    turned.response.as_mut().unwrap().rotate_right(2 * 16);
    assert_eq!(score(&scheme, &made.stored, turned, occasion), 0.0);
}

#[test]
fn fragile_bits_and_the_preprocessor_follow_the_votes() {
    let eyes = eyes(8, 128);
    let first = eyes.capture(0, 0).template;
    let aligned: Vec<Template> = (eyes.eye(0).iter().take(4).map(|capture| &capture.template))
        .map(|each| each.rolled(each.compare(&first, 3, Metric::Hamming).unwrap().shift))
        .collect();
    let (_, fragile, _) = enrol("Fragile(by: Flips(captures: 4, above: 0.2))", &eyes);
    let (_, grit, _) = enrol("Grit(captures: 4, stage: Preprocessed)", &eyes);
    for at in 0..2048 {
        let [zeros, ones] = [false, true].map(|bit| {
            aligned
                .iter()
                .filter(|each| each.get(at) == Some(bit))
                .count()
        });
        let majority = first.get(at).map(|_| ones > zeros);
        assert_eq!(grit.stored.get(at), majority.filter(|_| ones != zeros));
        assert_eq!(
            fragile.stored.get(at),
            majority.filter(|_| ones.min(zeros) == 0)
        );
    }
    let (_, weak, _) = enrol("Fragile(by: WeakResponse(share: 0.5))", &eyes);
    let response = eyes.capture(0, 0).response.unwrap();
    let strengths = |bits: &Bits| {
        bits.indices()
            .map(|at| response[at].abs())
            .collect::<Vec<_>>()
    };
    let (kept, dropped) = (
        strengths(weak.stored.mask()),
        strengths(&(first.mask() ^ weak.stored.mask())),
    );
    assert!(kept.len().abs_diff(dropped.len()) <= 1);
    assert!(
        dropped
            .iter()
            .all(|dropped| kept.iter().all(|kept| dropped <= kept))
    );
}

#[test]
fn evolution_sheds_bits_and_its_penalty_keeps_the_training_captures_accepted() {
    let eyes = eyes(8, 128);
    let evolve = |fields: &str| {
        let (scheme, made, occasion) = enrol(&format!("Grit(captures: 2, {fields})"), &eyes);
        let scores =
            (0..2).map(|capture| score(&scheme, &made.stored, eyes.capture(0, capture), occasion));
        (made.stored.mask().count_ones(), scores.fold(0.0, f64::max))
    };
    let [before, bred, founders] =
        ["stage: Preprocessed", "", "offspring: 0"].map(|fields| evolve(fields).0);
    assert!(
        2 * bred < before && bred + 100 < founders,
        "{before}, {bred}, {founders}"
    );
    // Two captures agree on every preprocessed bit, until a mutation unmasks a tied one.
    assert_eq!(evolve("threshold: 0.0").1, 0.0);
    assert!(evolve("threshold: 0.0, penalty: 0").1 > 0.0);
}

#[test]
fn a_seal_refuses_any_changed_bit_and_any_other_record_or_secret() {
    let eyes = eyes(5, 45);
    for design in ["Encrypted()", "TwoShare()", "Watermark()"] {
        let (scheme, made, occasion) = enrol(design, &eyes);
        let opens = |stored: &Template, occasion| {
            score(&scheme, stored, eyes.capture(0, 0), occasion) == 0.0
        };
        assert!(opens(&made.stored, occasion));
        let probes = Batch::captured([eyes.capture(0, 0)], 3);
        for at in 0..made.stored.geometry().bits() {
            for bit in [None, Some(false), Some(true)]
                .into_iter()
                .filter(|&bit| bit != made.stored.get(at))
            {
                let mut changed = made.stored.clone();
                changed.set(at, bit);
                assert!(
                    scheme.compare(&changed, &probes, occasion).1.is_none(),
                    "{design}, bit {at}"
                );
            }
        }
        let other = Some(Secret::draw(&mut stream(2, "test", &[])));
        assert!(!opens(
            &made.stored,
            Occasion {
                record: 6,
                ..occasion
            }
        ));
        assert!(!opens(
            &made.stored,
            Occasion {
                key: other,
                ..occasion
            }
        ));
        assert_eq!(
            opens(
                &made.stored,
                Occasion {
                    token: other,
                    ..occasion
                }
            ),
            design != "TwoShare()"
        );
    }
    let (scheme, made, occasion) = enrol("Watermark(lifetime_ms: 7)", &eyes);
    let at = |now| {
        score(
            &scheme,
            &made.stored,
            eyes.capture(0, 0),
            Occasion { now, ..occasion },
        )
    };
    assert_eq!((at(6999), at(7000)), (0.0, f64::INFINITY));
}

#[test]
fn part_of_a_store_with_its_secret_shows_that_part_of_the_eye() {
    let results = run(
        r#"population: Synthetic(eyes: 32, captures: 2), rules: [Rule(threshold: 0.43)],
        schemes: [Encrypted(then: Split(division: Block, silos: 4)), TwoShare(then: Split(division: RDispersion, silos: 4)),
            Salted(then: Split(division: Block, silos: 4))],
        steps: [Enrol(), Leak(from: AnySilos(1)), Attack(label: "piece", method: Occlusion()),
            Leak(from: Tally), Leak(from: Tokens), Attack(label: "with secrets", method: Occlusion())]"#,
    );
    let known = |scheme, label| results.row(scheme, label).unwrap().bits_known.unwrap();
    assert_eq!((known(0, "piece"), known(1, "piece")), (0.0, 0.0));
    assert!(known(2, "piece") < 0.13 && rate(&results, 2, "piece") > 0.8);
    assert!((0..3).all(|scheme| (known(scheme, "with secrets") - 0.25).abs() < 0.02));
}

#[test]
fn tampering_reaches_every_storage_and_leaves_no_trace() {
    let results = run(
        r#"population: Synthetic(eyes: 8, captures: 2), rules: [Rule(metric: Hamming, threshold: 0.4)],
        schemes: [Split(division: RDispersion, silos: 8, blind: true, replicas: 2), Shared(),
            Split(division: Block, silos: 8, padding: Reference), Watermark(then: Split(division: Block, silos: 8))],
        steps: [Enrol(), Genuine(label: "before"), Tap(on: Tally), Tamper(label: "all", how: Plant()),
            Tamper(label: "one", how: Plant(), silos: [1]), Genuine(label: "after"),
            Tamper(label: "mark", how: CopyMark()), Tamper(label: "mark", how: StripMark()),
            Attack(label: "replay", method: Occlusion())],
        expect: [Violation(of: WrongAcceptance)]"#,
    );
    assert!(results.passed);
    for scheme in 0..4 {
        let row = |label| results.row(scheme, label).unwrap();
        assert_eq!(row("before").mean_score, row("after").mean_score);
        assert_eq!(row("all").rate, Some(if scheme < 3 { 1.0 } else { 0.0 }));
        assert_eq!(row("mark").rate, (scheme == 3).then_some(0.0));
        assert!(row("replay").bits_known.unwrap() > 0.95);
        // One wrong share makes the totals random numbers, which pass unless the tally checks them.
        assert_eq!(row("one").accepted > 4, scheme == 1);
    }
}

#[test]
fn an_overheard_rewritten_probe_passes_under_the_attackers_own_token() {
    let results = run(
        r#"population: Synthetic(eyes: 16, captures: 2, noise: 0.3), rules: [Rule(fmr: 0.01)],
        schemes: [SIris(), Bloom(), Salted()],
        steps: [Enrol(), Tap(on: Tally), Genuine(label: "genuine"), Attack(label: "heard", method: Preimage(overheard: true))]"#,
    );
    assert!((0..3).all(|scheme| rate(&results, scheme, "heard") > 0.8));
}

#[test]
fn genuine_rows_of_a_refined_reference_count_its_bits_and_show_its_gains() {
    let results = run(
        r#"population: Synthetic(eyes: 4, captures: 5, occlusion: 0.0), rules: [Rule(threshold: 0.43)],
        schemes: [Grit(stage: Original)],
        steps: [Enrol(), Genuine(label: "training", captures: Training), Genuine(label: "unseen")]"#,
    );
    let [training, unseen] = [&results.rows[0], &results.rows[1]];
    assert_eq!(
        (training.trials, unseen.trials, unseen.bits_used),
        (12, 8, Some(2048.0))
    );
    let files = irisilo::report::files(&results);
    assert!(files.iter().any(|(path, _)| path.ends_with("gains-0.svg")));
}

#[test]
fn what_makes_no_sense_is_refused_with_the_way_out() {
    let fitting = setting(&eyes(8, 128));
    for (design, way_out) in [
        ("Grit(captures: 10)", "train on fewer"),
        ("Grit(population: 1)", "from 2 to 1000"),
        ("Grit(agreement: NaN)", "from 0 to 1"),
        ("Fragile(then: Grit())", "keep one"),
        ("Fragile(then: SIris())", "keep one"),
        ("Encrypted(then: Salted())", "`Salted(then: Encrypted())`"),
        (
            "Encrypted(then: Watermark())",
            "`Watermark(then: Encrypted())`",
        ),
        ("Commitment(then: Watermark())", "leave it out"),
        ("Bloom(then: Commitment())", "use `Salted`"),
        ("Bloom(sectors: 0)", "from 1 to 128"),
        ("SIris(projections: 2000)", "from 1 to 1024"),
        (
            "SIris(projections: 100, then: Watermark())",
            "use `Encrypted`",
        ),
    ] {
        let error = assemble(design, fitting.clone()).err().unwrap_or_default();
        assert!(error.contains(way_out), "{design}: {error}");
    }
    for design in ["SIris()", "Fragile(by: WeakResponse())"] {
        let error = assemble(
            design,
            Setting {
                has_responses: false,
                ..fitting.clone()
            },
        )
        .err()
        .unwrap();
        assert!(error.contains("`response` array"));
    }
    let fixed = try_run(
        "population: Synthetic(), schemes: [Bloom()], rules: [Rule(threshold: 0.43)], steps: [Enrol()]",
    );
    assert!(fixed.unwrap_err().to_string().contains("metric: Hamming"));
}
