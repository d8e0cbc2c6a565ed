//! Rows, held against plain loops over the same templates.

use irisilo::population::{Population, Synthetic};
use irisilo::template::{Geometry, Metric, Site, Template};
use tempfile::tempdir;

use crate::harness::{files, rate, run};

/// The distance by its definition, bit by bit.
fn oracle(probe: &Template, reference: &Template, max_shift: usize, metric: Metric) -> f64 {
    let geometry = probe.geometry();
    let at_shift = |shift: usize| {
        let met = |site: Site| Site {
            column: (site.column + shift) % geometry.columns(),
            ..site
        };
        let pairs = geometry.sites().filter_map(|site| {
            probe
                .get(geometry.index(site))
                .zip(reference.get(geometry.index(met(site))))
        });
        let (differing, valid) = pairs.fold((0.0, 0.0), |(differing, valid), (a, b)| {
            (differing + f64::from(a != b), valid + 1.0)
        });
        let bits = geometry.bits() as f64;
        if metric == Metric::Hamming {
            differing / valid
        } else {
            (differing + 0.5 * (bits - valid)) / bits
        }
    };
    (geometry.columns() - max_shift..=geometry.columns() + max_shift)
        .map(at_shift)
        .fold(f64::INFINITY, f64::min)
}

fn eyes(model: &Synthetic, seed: u64) -> Vec<Vec<Template>> {
    let population = Population::synthetic(model, seed);
    (0..model.eyes)
        .map(|eye| {
            population
                .eye(eye)
                .into_iter()
                .map(|capture| capture.template)
                .collect()
        })
        .collect()
}

/// The scores of first captures against the other captures of the same eye, or against all of other eyes.
fn scores(eyes: &[Vec<Template>], mated: bool, metric: Metric) -> Vec<f64> {
    let pairs = (0..eyes.len())
        .flat_map(|a| (0..eyes.len()).map(move |b| (a, b)))
        .filter(|(a, b)| (a == b) == mated);
    pairs
        .flat_map(|(a, b)| {
            eyes[b][usize::from(mated)..]
                .iter()
                .map(move |probe| oracle(probe, &eyes[a][0], 3, metric))
        })
        .collect()
}

const ODD: &str = "seed: 5, max_shift: 3, population: Synthetic(eyes: 67, captures: 2, planes: 3, rows: 3, columns: 37)";

fn odd_eyes() -> Vec<Vec<Template>> {
    eyes(
        &Synthetic {
            eyes: 67,
            captures: 2,
            planes: 3,
            rows: 3,
            columns: 37,
            ..Synthetic::default()
        },
        5,
    )
}

#[test]
fn every_storage_gives_the_rows_of_the_whole_template() {
    let results = run(&format!(
        r#"{ODD}, rules: [Rule(metric: Hamming, threshold: 0.4), Rule(metric: ModifiedHamming, threshold: 0.44)],
        schemes: [
            Whole(), Shared(), Split(division: Block, silos: 5), Split(division: Grid(rows: 3), silos: 6, padding: Reference),
            Split(division: RDispersion, silos: 7, cut_at: Terminal, blind: true, replicas: 2),
            Split(division: ZDispersion, silos: 3), Split(division: ZDispersion, silos: 4, matching: Central),
        ],
        steps: [Enrol(), Genuine(label: "genuine"), Impostor(label: "impostor")]"#
    ));
    assert!(results.passed && results.rows.len() == 28);
    let eyes = odd_eyes();
    for (metric, threshold) in [(Metric::Hamming, 0.4), (Metric::ModifiedHamming, 0.44)] {
        for (label, mated) in [("genuine", true), ("impostor", false)] {
            let scores = scores(&eyes, mated, metric);
            let accepted = scores.iter().filter(|&&score| score <= threshold).count() as u64;
            assert!(accepted > 0);
            for row in results
                .rows
                .iter()
                .filter(|row| row.label == label && row.metric == Some(metric))
            {
                assert_eq!(
                    (row.trials, row.accepted),
                    (scores.len() as u64, accepted),
                    "{}",
                    row.scheme_name
                );
                assert!(
                    (row.mean_score.unwrap() - scores.iter().sum::<f64>() / scores.len() as f64)
                        .abs()
                        < 1e-12
                );
            }
        }
    }
}

#[test]
fn an_fmr_gives_the_largest_threshold_within_it() {
    let results = run(&format!(
        r#"{ODD}, rules: [Rule(fmr: 0.01), Rule(fmr: 0), Rule(fmr: 1), Rule(fmr: 0.00001)], schemes: [Split(division: Block, silos: 4)],
        steps: [Enrol(), Impostor(label: "impostor")]"#
    ));
    let scores = scores(&odd_eyes(), false, Metric::ModifiedHamming);
    let fmr = |threshold| {
        scores.iter().filter(|&&score| score <= threshold).count() as f64 / scores.len() as f64
    };
    for (row, asked) in results.rows.iter().zip([0.01, 0.0, 1.0, 0.00001]) {
        let threshold = row.threshold.unwrap();
        let shown = if row.accepted > 0 { row.rate } else { row.high };
        assert_eq!((row.rate, row.fmr), (Some(fmr(threshold)), shown));
        assert!(
            fmr(threshold) <= asked && (threshold == 1.0 || fmr(threshold + 1.1e-6) > asked),
            "{asked}"
        );
    }
    assert!(
        results
            .notes
            .iter()
            .any(|note| note.starts_with("Rule 3 was set on only 8844 impostor pairs"))
    );
    assert!(!results.notes.iter().any(|note| note.starts_with("Rule 0")));
}

#[test]
fn a_score_at_the_threshold_passes_and_one_bit_more_does_not() {
    let geometry = Geometry::new(2, 10, 42).unwrap();
    let differing = |bits| Template::from_fn(geometry, |site| Some(geometry.index(site) < bits));
    let folder = tempdir().unwrap();
    let population = files(
        folder.path(),
        vec![[0, 398, 399, 400].map(differing).into()],
        "",
    );
    let results = run(&format!(
        r#"population: {population}, max_shift: 0, schemes: [Whole(), Split(division: RDispersion, silos: 7)],
        rules: [Rule(metric: Hamming, threshold: 0.475), Rule(threshold: 0.475), Rule(threshold: 0.47499999)],
        steps: [Enrol(), Genuine(label: "genuine")]"#
    ));
    assert_eq!(
        results
            .rows
            .iter()
            .map(|row| row.accepted)
            .collect::<Vec<_>>(),
        [2, 2, 1, 2, 2, 1]
    );
}

#[test]
fn no_jointly_valid_bit_is_no_match_at_any_threshold() {
    let geometry = Geometry::new(2, 2, 16).unwrap();
    let only_row = |row| Template::from_fn(geometry, |site| (site.row == row).then_some(true));
    let folder = tempdir().unwrap();
    let population = files(folder.path(), vec![vec![only_row(0), only_row(1)]], "");
    let results = run(&format!(
        r#"population: {population}, schemes: [Whole(), Shared()], rules: [Rule(metric: Hamming, threshold: 1), Rule(threshold: 1)],
        steps: [Enrol(), Genuine(label: "genuine")]"#
    ));
    assert!(results.rows.iter().all(|row| (
        row.trials,
        row.accepted,
        row.unavailable,
        row.mean_score
    ) == (1, 0, 0, None)));
}

#[test]
fn replacement_moves_on_a_capture_wraps_round_and_leaves_out_eyes_with_one() {
    let mut eyes = eyes(
        &Synthetic {
            eyes: 4,
            captures: 3,
            ..Synthetic::default()
        },
        1,
    );
    eyes[3].truncate(1);
    let folder = tempdir().unwrap();
    let population = files(folder.path(), eyes, "");
    let with = |replace: &str| {
        let again = |label| format!(r#"{replace}, Attack(label: "{label}", method: Occlusion())"#);
        let results = run(&format!(
            r#"population: {population}, schemes: [Whole()], rules: [Rule(metric: Hamming, threshold: 0)],
            steps: [Enrol(), Leak(from: AllSilos), Attack(label: "0", method: Occlusion()), {}, {}, {}]"#,
            again(1),
            again(2),
            again(3)
        ));
        results
            .rows
            .iter()
            .map(|row| (row.trials, row.accepted, row.left_out))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        with("Replace()"),
        [(4, 4, 0), (3, 0, 1), (3, 0, 1), (3, 3, 1)]
    );
    assert_eq!(
        with("Replace(wrap: false)"),
        [(4, 4, 0), (3, 0, 1), (3, 0, 1), (0, 0, 4)]
    );
}

#[test]
fn leaks_add_up_hit_their_share_and_apply_where_they_can() {
    let results = run(
        r#"population: Synthetic(eyes: 400, captures: 2, occlusion: 0), schemes: [Split(division: Block, silos: 4), Whole()],
        rules: [Rule(metric: Hamming, threshold: 0)],
        steps: [
            Enrol(), Leak(from: Silos([2]), share: 0.25), Attack(label: "some", method: Occlusion()),
            Replace(only_leaked: true), Attack(label: "renewed", method: Occlusion()),
            Repeat(times: 3, steps: [Leak(from: AnySilos(1))]), Attack(label: "three", method: Occlusion()),
            Leak(from: AnySilos(9)), Attack(label: "all", method: Occlusion()),
        ]"#,
    );
    let row = |scheme, label| results.row(scheme, label).unwrap();
    assert!((0.18..0.32).contains(&rate(&results, 0, "some")));
    assert_eq!(
        row(0, "some").bits_known,
        Some(rate(&results, 0, "some") / 4.0)
    );
    assert_eq!(row(0, "renewed").accepted, 0);
    assert!((0.75..0.8).contains(&row(0, "three").bits_known.unwrap()));
    assert_eq!(row(0, "all").bits_known, Some(1.0));
    let inapplicable = row(1, "some");
    assert!(
        inapplicable.rate.is_none()
            && inapplicable.high.is_none()
            && inapplicable.reason.as_ref().unwrap().contains("leaked")
    );
}

#[test]
fn a_limit_takes_just_so_many_pairs_and_a_sweep_says_which_row_is_which() {
    let results = run(
        r#"population: Synthetic(), schemes: [Whole()], rules: [Rule(threshold: 0.47)],
        sweep: Sweep(seeds: [1, 2], populations: [Synthetic(eyes: 70, captures: 3), Synthetic(eyes: 9)], max_shifts: [0, 8]),
        steps: [Enrol(), Impostor(label: "few", limit: 33), Impostor(label: "many", limit: 5001)]"#,
    );
    assert_eq!(results.rows.len(), 16);
    for row in &results.rows {
        assert_eq!(
            row.trials,
            if row.label == "few" {
                33
            } else {
                [5001, 9 * 8 * 8][row.population]
            }
        );
        assert!(
            row.label == "few" || (row.rate.unwrap() > 0.25) == (row.max_shift == 8),
            "{row:?}"
        );
    }
}

#[test]
fn adding_a_step_changes_no_other_row_and_an_attack_repeats_its_forgeries() {
    let attack =
        |label| format!(r#"Attack(label: "{label}", method: Ising(proposals: 5000), attempts: 3)"#);
    let with = |extra: &str| {
        run(&format!(
            r#"population: Synthetic(eyes: 20, captures: 2), schemes: [Split(division: RDispersion, silos: 8)], rules: [Rule(threshold: 0.431)],
            steps: [Enrol(), Leak(from: AnySilos(1)), {extra} {}, {}]"#,
            attack("first"),
            attack("again")
        ))
    };
    let plain = with("");
    let longer = with(
        r#"Impostor(label: "x", limit: 50), Attack(label: "y", method: Ising(proposals: 5000, estimate: Last), attempts: 3),"#,
    );
    let score =
        |results: &irisilo::scenario::Results, label| results.row(0, label).unwrap().mean_score;
    assert_eq!(
        (score(&plain, "first"), score(&plain, "first")),
        (score(&plain, "again"), score(&longer, "first"))
    );
    assert_ne!(score(&longer, "y"), score(&longer, "first"));
}

#[test]
fn a_search_finds_the_right_eye_first_across_slices() {
    let results = run(&format!(
        r#"{ODD}, rules: [Rule(metric: Hamming, threshold: 0.39)], schemes: [Split(division: Block, silos: 3)],
        steps: [Enrol(), Identify(label: "all"), Identify(label: "some", limit: 10)]"#
    ));
    let eyes = odd_eyes();
    let search = |eye: usize| {
        let score = |other: usize| oracle(&eyes[eye][1], &eyes[other][0], 3, Metric::Hamming);
        (
            score(eye),
            (0..67)
                .filter(|&other| other != eye)
                .map(score)
                .fold(f64::INFINITY, f64::min),
        )
    };
    let searches: Vec<_> = (0..67).map(search).collect();
    let found = searches
        .iter()
        .filter(|(own, other)| *own <= 0.39 && own < other)
        .count() as u64;
    let strangers = searches.iter().filter(|(_, other)| *other <= 0.39).count();
    assert!(
        found < searches.iter().filter(|(own, _)| *own <= 0.39).count() as u64,
        "some stranger must come first"
    );
    let row = results.row(0, "all").unwrap();
    assert_eq!(
        (row.trials, row.accepted, row.fpir),
        (67, found, Some(strangers as f64 / 67.0))
    );
    assert_eq!(results.row(0, "some").unwrap().trials, 10);
}

#[test]
fn a_forgery_that_searches_for_anyone_gets_in_if_any_slice_accepts_it() {
    let results = run(
        r#"population: Synthetic(eyes: 150, captures: 1), schemes: [Split(division: Block, silos: 4)], rules: [Rule(threshold: 0.42)],
        steps: [Enrol(), Identify(label: "anyone", limit: 12, method: Wolf(stripes: 5)),
            Crash(actor: Silo(0)), Identify(label: "down", limit: 1, method: Wolf())]"#,
    );
    let alone = |cycles| {
        run(&format!(
            r#"population: Synthetic(eyes: 150, captures: 1), schemes: [Whole()], rules: [Rule(threshold: 0.42)],
            steps: [Enrol(), Attack(label: "a", method: Wolf(stripes: {cycles}))]"#
        ))
        .rows[0]
            .accepted
    };
    let (anyone, down) = (
        results.row(0, "anyone").unwrap(),
        results.row(0, "down").unwrap(),
    );
    assert_eq!(
        (anyone.trials, anyone.accepted),
        (
            12,
            (5..17).filter(|&cycles| alone(cycles) > 0).count() as u64
        )
    );
    assert!((1..12).contains(&anyone.accepted) && (down.trials, down.unavailable) == (1, 1));
}

#[test]
fn each_attack_is_set_beside_a_wolf() {
    let results = run(
        r#"population: Synthetic(eyes: 200, captures: 1), schemes: [Split(division: Block, silos: 4)], rules: [Rule(threshold: 0.431)],
        steps: [Enrol(), Leak(from: AnySilos(1)), Attack(label: "wolf", method: Wolf(), attempts: 2), Attack(label: "leak", method: Occlusion(), attempts: 2)]"#,
    );
    let (wolf, leak) = (rate(&results, 0, "wolf"), rate(&results, 0, "leak"));
    assert!(wolf > 0.0);
    assert_eq!(
        results
            .rows
            .iter()
            .map(|row| row.gain_over_wolf)
            .collect::<Vec<_>>(),
        [Some(0.0), Some(leak - wolf)]
    );
}

#[test]
fn expectations_fail_on_no_trial_on_no_decision_and_on_zero_over_zero() {
    let results = run(
        r#"population: Synthetic(eyes: 5, captures: 2), schemes: [Split(division: Block, silos: 16), Whole()], rules: [Rule(threshold: 0.431)],
        steps: [Enrol(), Genuine(label: "up"), Leak(from: Silos([3])), Attack(label: "a", method: Occlusion()), Crash(actor: Tally), Genuine(label: "down")],
        expect: [
            Rate(label: "a", at_most: 0), Rate(label: "a", scheme: 1, at_most: 1), Rate(label: "a", of: High, at_most: 0.1),
            Rate(label: "down", at_most: 1), Rate(label: "down", at_most: 1, allow_unavailable: true),
            Ratio(label: "a", to: "a", at_most: 9), Ratio(label: "a", to: "up", at_most: 0), Ratio(label: "up", to: "up", scheme: 0, to_scheme: 1, at_least: 1),
            Digest("0"), Violation(of: NoProgress),
        ]"#,
    );
    let held: Vec<bool> = results
        .expectations
        .iter()
        .map(|finding| finding.passed)
        .collect();
    assert_eq!(
        held,
        [
            true, false, false, false, true, false, true, true, false, false
        ]
    );
    assert!(!results.passed);
}

#[test]
fn intervals_cover_the_rates_of_a_large_population() {
    let study = |eyes: usize, seeds: &str, limit: u64| {
        run(&format!(
            r#"population: Synthetic(eyes: {eyes}, captures: 3, public_eyes: 0), schemes: [Split(division: Block, silos: 4)], rules: [Rule(threshold: 0.425)],
            sweep: Sweep(seeds: {seeds}),
            steps: [Enrol(), Genuine(label: "genuine"), Impostor(label: "impostor", limit: {limit}),
                    Leak(from: AnySilos(1)), Replace(), Attack(label: "rare", method: Occlusion(), attempts: 5)]"#
        ))
    };
    let (truth, small) = (
        study(10_000, "[0]", 1_000_000),
        study(
            50,
            &format!("{:?}", (1..=100).collect::<Vec<_>>()),
            1_000_000,
        ),
    );
    for label in ["genuine", "impostor", "rare"] {
        let (truth, rows) = (
            rate(&truth, 0, label),
            small.rows.iter().filter(|row| row.label == label),
        );
        assert!(truth > 0.0 && truth < 1.0);
        let covered = rows
            .filter(|row| (row.low.unwrap()..=row.high.unwrap()).contains(&truth))
            .count();
        assert!(covered >= 90, "{label}: {covered} of 100");
    }
}
