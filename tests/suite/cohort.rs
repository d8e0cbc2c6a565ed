//! Cohort normalisation.

use irisilo::attack::Wolf;
use irisilo::population::Synthetic;
use irisilo::scheme::{Batch, Defences, Occasion, Rule};
use irisilo::template::{Metric, Template};

use crate::harness::{rate, run, try_run};
use crate::offline::{forge, stripes, system};

#[test]
fn it_gives_stripes_and_eyes_the_same_spread_against_strangers() {
    let rule = Rule {
        metric: Metric::ModifiedHamming,
        threshold: 0.431,
    };
    let model = Synthetic {
        eyes: 800,
        occlusion: 0.0,
        ..Synthetic::default()
    };
    let spreads = |cohort: bool| {
        let (victims, public) = system(
            &model,
            100,
            Defences {
                cohort,
                ..Defences::default()
            },
            rule,
        );
        let mut probes =
            Vec::from([6.0, 11.0, 16.0].map(|cycles| stripes(public.geometry(), cycles)));
        probes.push(public.eyes().population().capture(0, 0).template);
        probes.extend(forge(&Wolf::default(), &public, vec![], 1));
        let batch = Batch::captured(probes.into_iter().map(Template::into), 0);
        let occasion = Occasion {
            record: 0,
            now: 0,
            token: None,
            key: None,
        };
        let mut squares = vec![0.0; batch.len()];
        for reference in (0..800).map(|eye| victims.capture(eye, 0).template) {
            let scores = public
                .scheme
                .score_whole(&reference, &batch, occasion, rule);
            squares
                .iter_mut()
                .zip(scores)
                .for_each(|(sum, score)| *sum += (score - 0.5) * (score - 0.5));
        }
        squares
            .iter()
            .map(|sum| (sum / squares[3]).sqrt())
            .collect::<Vec<f64>>()
    };
    let (bare, defended) = (spreads(false), spreads(true));
    assert!(bare[1] > 1.4 && bare[4] > 1.4, "{bare:?}");
    assert!(
        defended.iter().all(|spread| (0.88..1.12).contains(spread)),
        "{defended:?}"
    );
}

#[test]
fn it_scores_alike_wherever_the_probe_is_cut_up() {
    let results = run(
        r#"population: Synthetic(eyes: 24, captures: 3, public_eyes: 20),
        defences: Defences(cohort: true),
        schemes: [Whole(), Shared(), Split(division: RDispersion, silos: 4, cut_at: Terminal, blind: true),
            Split(division: Block, silos: 4, matching: Central), Defended(by: Defences())],
        rules: [Rule(metric: ModifiedHamming, threshold: 0.431)],
        steps: [Enrol(), Genuine(label: "genuine")]"#,
    );
    assert!(results.passed);
    let means: Vec<f64> = results
        .rows
        .iter()
        .map(|row| row.mean_score.unwrap())
        .collect();
    assert!(
        means[1..4].iter().all(|mean| *mean == means[0]) && means[4] != means[0],
        "{means:?}"
    );
}

#[test]
fn with_secret_shares_it_holds_the_strongest_attack_below_one_percent() {
    let results = run(
        r#"population: Synthetic(eyes: 600, captures: 2, public_eyes: 100),
        schemes: [Defended(by: Defences(cohort: true), then: Shared())],
        rules: [Rule(metric: ModifiedHamming, fmr: 0.001736)],
        steps: [Enrol(), Leak(from: Silos([1])), Tap(on: Silo(1)), Genuine(label: "genuine"),
            Attack(label: "strongest", method: Strongest(), attempts: 4)]"#,
    );
    let (genuine, strongest) = (
        results.row(0, "genuine").unwrap(),
        rate(&results, 0, "strongest"),
    );
    assert!(genuine.fnmr.unwrap() <= genuine.fnmr_without_defences.unwrap());
    assert!(strongest > 0.0 && strongest <= 0.01, "{strongest}");
}

#[test]
fn it_is_refused_where_it_would_mean_nothing() {
    for (fields, advice) in [
        (
            "schemes: [Whole()], rules: [Rule(metric: Hamming, threshold: 0.4)]",
            "change the rule",
        ),
        ("schemes: [Salted()]", "Defended(by: Defences()"),
    ] {
        let scenario = format!(
            r#"population: Synthetic(eyes: 4), defences: Defences(cohort: true), {fields},
            steps: [Enrol(), Genuine(label: "genuine")]"#
        );
        let error = try_run(&scenario).unwrap_err().to_string();
        assert!(
            error.contains("`cohort`") && error.contains(advice),
            "{error}"
        );
    }
}
