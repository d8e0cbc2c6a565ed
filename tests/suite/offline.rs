//! `Donor`, `Wolf` and `Learned`.

use std::f64::consts::TAU;
use std::sync::Arc;

use irisilo::attack::{Attack, Donor, Knowledge, Learned, Public, Target, Wolf};
use irisilo::population::{Population, PublicEyes, Synthetic};
use irisilo::random::stream;
use irisilo::scheme::{Clue, Defences, Design, Rule, Secret, Setting, Source};
use irisilo::template::{Bits, Geometry, Metric, Template};

use crate::harness::{rate, run};

const PAPER: Rule = Rule {
    metric: Metric::ModifiedHamming,
    threshold: 0.431,
};

/// Victims, and a system whose public eyes are others.
pub fn system(
    model: &Synthetic,
    public_eyes: usize,
    defences: Defences,
    rule: Rule,
) -> (Population, Public) {
    let (victims, public) = Population::synthetic(model, 3).split(public_eyes, 3);
    let setting = Setting {
        geometry: victims.geometry(),
        max_shift: 8,
        fewest_captures: model.captures,
        has_responses: true,
        defences,
        public: Arc::new(PublicEyes::new(public, 3)),
    };
    (
        victims,
        Public {
            scheme: Arc::new(
                Design::default()
                    .assemble(setting, &Default::default())
                    .unwrap(),
            ),
            rule,
        },
    )
}

fn usual(eyes: usize) -> (Population, Public) {
    system(
        &Synthetic {
            eyes,
            ..Synthetic::default()
        },
        100,
        Defences::default(),
        PAPER,
    )
}

pub fn forge(
    attack: &dyn Attack,
    public: &Public,
    clues: Vec<Clue>,
    attempts: usize,
) -> Vec<Template> {
    let random = &mut stream(1, "test", &[]);
    let mut target = Target::new(
        &public.scheme,
        0,
        Knowledge::default(),
        Secret::draw(random),
    );
    target.clues = clues;
    attack
        .forge(public, &target, attempts, random)
        .into_iter()
        .map(|probe| probe.template)
        .collect()
}

/// A square wave in step in all rows, with the imaginary plane a quarter of a wave behind.
pub fn stripes(geometry: Geometry, cycles: f64) -> Template {
    Template::from_fn(geometry, |site| {
        let turns =
            cycles * site.column as f64 / geometry.columns() as f64 - 0.25 * site.plane as f64;
        Some(libm::cos(TAU * turns + 0.1) > 0.0)
    })
}

fn score(probe: &Template, reference: &Template) -> f64 {
    probe.compare(reference, 8, PAPER.metric).unwrap().score
}

fn sixteenth(template: &Template, seed: u64) -> Clue {
    let random = &mut stream(seed, "positions", &[]);
    let [a, b, c, d] = [(); 4].map(|()| Bits::random(template.geometry().bits(), random));
    Clue::partial(template.restricted(&(&(&a & &b) & &(&c & &d))))
}

#[test]
fn a_wolf_does_as_well_as_the_best_plain_stripes() {
    let (victims, public) = usual(6000);
    let references: Vec<Template> = (0..6000)
        .map(|eye| victims.capture(eye, 0).template)
        .collect();
    let hits = |probe: &Template| {
        let turned: Vec<Template> = (-8..=8).map(|shift| probe.rolled(shift)).collect();
        let passes = |reference: &&Template| {
            turned.iter().any(|probe| {
                PAPER
                    .metric
                    .score(probe.count(reference), 2048)
                    .is_some_and(|score| score <= 0.431)
            })
        };
        references.iter().filter(passes).count() as f64
    };
    let best = (9..=12)
        .map(|cycles| hits(&stripes(public.geometry(), cycles.into())))
        .fold(0.0, f64::max);
    let wolf = hits(&forge(&Wolf::default(), &public, vec![], 1)[0]);
    assert!(
        best > 300.0 && wolf > best - best.sqrt(),
        "{wolf} against {best}"
    );

    let named = &forge(&Wolf { stripes: Some(11) }, &public, vec![], 1)[0];
    assert!(score(named, &stripes(public.geometry(), 11.0)) < 0.1);
}

#[test]
fn with_no_clue_learned_is_the_wolf_and_the_wolf_ignores_clues() {
    let (victims, public) = usual(1);
    let wolves = forge(&Wolf::default(), &public, vec![], 3);
    assert_eq!(forge(&Learned {}, &public, vec![], 3), wolves);
    assert_eq!(
        forge(
            &Wolf::default(),
            &public,
            vec![Clue::whole(victims.capture(0, 0).template)],
            3
        ),
        wolves
    );
}

#[test]
fn a_donor_keeps_the_leak_and_takes_the_rest_from_a_public_eye() {
    let (victims, public) = usual(1);
    let (clue, donors) = (
        sixteenth(&victims.capture(0, 0).template, 1),
        public.eyes().population(),
    );
    let forgeries = forge(&Donor {}, &public, vec![clue.clone()], 2);
    assert_ne!(forgeries[0], forgeries[1]);
    for forgery in forgeries {
        assert_eq!(forgery.restricted(clue.bits.mask()), clue.bits);
        let rest = forgery.restricted(&!clue.bits.mask());
        assert!(
            (0..donors.eyes())
                .any(|eye| rest.count(&donors.capture(eye, 0).template).differing == 0)
        );
    }
}

#[test]
fn further_attempts_differ_and_break_further_eyes() {
    let (victims, public) = usual(48);
    let block = Bits::from_fn(2048, |index| index < 128);
    let (mut first, mut any) = (0, 0);
    for reference in (0..48).map(|eye| victims.capture(eye, 0).template) {
        let forgeries = forge(
            &Learned {},
            &public,
            vec![Clue::partial(reference.restricted(&block))],
            4,
        );
        assert!((1..4).all(|at| !forgeries[..at].contains(&forgeries[at])));
        first += usize::from(PAPER.accepts(score(&forgeries[0], &reference)));
        any += usize::from(
            forgeries
                .iter()
                .any(|forgery| PAPER.accepts(score(forgery, &reference))),
        );
    }
    assert!(first >= 8 && any >= first + 10, "{first}, then {any}");
}

#[test]
fn clues_from_other_captures_help_however_they_are_turned() {
    let (victims, public) = usual(40);
    let mean_score = |others: &[(usize, isize)]| {
        let each = (0..40).map(|eye| {
            let capture = |capture: usize| victims.capture(eye, capture).template;
            let other = |&(at, turn): &(usize, isize)| Clue {
                source: Source::Probe,
                ..Clue::partial(
                    capture(at)
                        .rolled(turn)
                        .restricted(&Bits::from_fn(2048, |index| index % 3 == 0)),
                )
            };
            let clues = [sixteenth(&capture(0), 0)]
                .into_iter()
                .chain(others.iter().map(other))
                .collect();
            score(&forge(&Learned {}, &public, clues, 1)[0], &capture(0))
        });
        each.sum::<f64>() / 40.0
    };
    let (alone, straight, turned) = (
        mean_score(&[]),
        mean_score(&[(1, 0), (2, 0)]),
        mean_score(&[(1, 2), (2, -2)]),
    );
    assert!(
        straight < alone - 0.02 && turned < alone - 0.02,
        "{alone}, {straight}, {turned}"
    );
}

#[test]
fn it_forges_at_any_geometry_from_any_share_of_the_bits() {
    for (planes, rows, columns) in [
        (1, 1, 1),
        (2, 1, 2),
        (1, 3, 5),
        (3, 2, 17),
        (2, 5, 67),
        (4, 3, 40),
    ] {
        let model = Synthetic {
            planes,
            rows,
            columns,
            captures: 1,
            ..Synthetic::default()
        };
        for (metric, cohort) in [
            (Metric::Hamming, false),
            (PAPER.metric, false),
            (PAPER.metric, true),
        ] {
            let defences = Defences {
                cohort,
                ..Defences::default()
            };
            let (victims, public) = system(
                &model,
                2,
                defences,
                Rule {
                    metric,
                    threshold: 0.3,
                },
            );
            let reference = victims.capture(0, 0).template;
            for clues in [
                vec![],
                vec![sixteenth(&reference, 1); 2],
                vec![Clue::whole(reference.clone())],
            ] {
                let is_whole = clues.len() == 1;
                let forgery = &forge(&Learned {}, &public, clues, 2)[0];
                assert!(
                    forgery.geometry() == reference.geometry() && forgery.mask().count_ones() > 0
                );
                if is_whole && !cohort {
                    assert!(
                        forgery
                            .compare(&reference, 8, metric)
                            .is_none_or(|best| best.score <= 0.3)
                    );
                }
            }
        }
    }
}

#[test]
fn it_chooses_a_mask_to_suit_each_metric() {
    for (metric, min_valid_bits, wolf, learned) in [
        ("Hamming", 0, 0.95, 0.95),
        ("Hamming", 300, 0.15, 0.6),
        ("OpenIris", 0, 0.9, 0.9),
        ("Daugman", 0, 0.02, 0.6),
    ] {
        let results = run(&format!(
            r#"population: Synthetic(eyes: 100, captures: 2, public_eyes: 100),
            schemes: [Split(division: Block, silos: 16)],
            defences: Defences(min_valid_bits: {min_valid_bits}),
            rules: [Rule(metric: {metric}, fmr: 0.005)],
            steps: [Enrol(), Leak(from: Silos([0])),
                Attack(label: "wolf", method: Wolf()), Attack(label: "learned", method: Learned())]"#
        ));
        let rates = ["wolf", "learned"].map(|label| rate(&results, 0, label));
        assert!(
            rates[0] >= wolf && rates[1] >= learned,
            "{metric}, {min_valid_bits}: {rates:?}"
        );
    }
}

#[test]
fn the_positions_of_a_z_dispersion_tell_of_the_bits_elsewhere() {
    let (victims, public) = usual(1);
    let reference = victims.capture(0, 0).template;
    // Seven eighths of the zeros have leaked, so a bit elsewhere is a one eight times in nine.
    let leaked = &!reference.code() & &Bits::from_fn(2048, |index| index / 16 % 8 != 0);
    let clue = Clue {
        ones_elsewhere: Some(8.0 / 9.0),
        ..Clue::partial(reference.restricted(&leaked))
    };
    let forgery = &forge(&Learned {}, &public, vec![clue], 1)[0];
    let count = forgery.count(&reference);
    assert!(count.differing * 10 < count.valid, "{count:?}");
}
