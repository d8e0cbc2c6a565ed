//! `Wolf` against a broad family of fixed probes, which knows nothing of its search.

use std::f64::consts::TAU;
use std::ops::Range;
use std::sync::Arc;

use irisilo::attack::{Public, Wolf};
use irisilo::population::{Population, Synthetic};
use irisilo::scheme::{Batch, Defences, Occasion, Rule};
use irisilo::template::{Geometry, Metric, Template};

use crate::offline::{forge, system};

/// The family's best member may beat the wolf by this factor.
const ALLOWED: f64 = 1.15;
/// Under a cohort all probes do about equally well, so the wolf's 1,000 eyes choose worse than the family's 4,000.
const ALLOWED_UNDER_COHORT: f64 = 1.3;

/// Eyes of one geometry: those on which the family's best is picked, and those on which rates are compared.
struct Eyes {
    model: Synthetic,
    picking: Vec<Template>,
    held_out: Vec<Template>,
}

/// A metric, its threshold, `min_valid_bits` and `cohort`.
type Matcher = (Metric, f64, u32, bool);

impl Eyes {
    fn new([rows, columns, planes]: [usize; 3], picking: usize, held_out: usize) -> Self {
        let model = Synthetic {
            rows,
            columns,
            planes,
            captures: 2,
            ..Synthetic::default()
        };
        // Another seed than the system's, so none of them is public.
        let population = Population::synthetic(
            &Synthetic {
                eyes: picking + held_out,
                ..model.clone()
            },
            11,
        );
        let references = |eyes: Range<usize>| {
            eyes.map(|eye| population.capture(eye, 0).template)
                .collect()
        };
        Self {
            picking: references(0..picking),
            held_out: references(picking..picking + held_out),
            model,
        }
    }

    fn system(&self, (metric, threshold, min_valid_bits, cohort): Matcher) -> Public {
        let defences = Defences {
            min_valid_bits,
            cohort,
            ..Defences::default()
        };
        system(&self.model, 1000, defences, Rule { metric, threshold }).1
    }
}

/// Square waves of 5 to 32 cycles, in each group of planes, band of rows, and sector round a side of the eye.
fn family(geometry: Geometry) -> Arc<Batch> {
    let (planes, rows, columns) = (geometry.planes(), geometry.rows(), geometry.columns());
    let mut groups = vec![0..1, 0..2, planes - 2..planes, 0..planes];
    groups.dedup();
    let mut probes = Vec::new();
    for cycles in [5, 8, 10, 11, 12, 14, 17, 22, 32] {
        for group in &groups {
            for band in [0..rows, 0..rows / 2, 0..rows / 4] {
                for width in [2, 12, 24, 34, 42, 52, 68, 96, 128] {
                    for crest in [0.0, 0.5] {
                        let width = width * columns / 128 + width % 128 / 32;
                        probes.push(Template::from_fn(geometry, |site| {
                            let column = (site.column + width / 2) % columns;
                            let shown = column < width
                                && group.contains(&site.plane)
                                && band.contains(&site.row);
                            let turns = f64::from(cycles) * column as f64 / columns as f64
                                - 0.25 * (site.plane % 2) as f64;
                            let wave = shown.then(|| libm::cos(TAU * turns + 0.1))?;
                            (wave.abs() >= crest).then_some(wave > 0.0)
                        }));
                    }
                }
            }
        }
    }
    Batch::captured(probes.into_iter().map(Template::into), 8)
}

/// How many of the references accept each probe.
fn hits(public: &Public, probes: &Arc<Batch>, references: &[Template]) -> Vec<f64> {
    let occasion = Occasion {
        record: 0,
        now: 0,
        token: None,
        key: None,
    };
    let mut hits = vec![0.0; probes.len()];
    for reference in references {
        let scores = public
            .scheme
            .score_whole(reference, probes, occasion, public.rule);
        for (hits, score) in hits.iter_mut().zip(scores) {
            *hits += f64::from(u8::from(public.rule.accepts(score)));
        }
    }
    hits
}

/// The matchers under which the family's best beats the wolf by too much. Prints both rates for all.
fn misses(eyes: &Eyes, matchers: &[Matcher]) -> Vec<Matcher> {
    let geometry = eyes.picking[0].geometry();
    let family = family(geometry);
    let is_missed = |&matcher: &Matcher| {
        let public = eyes.system(matcher);
        let picked = hits(&public, &family, &eyes.picking);
        let best = (0..family.len()).max_by(|&a, &b| picked[a].total_cmp(&picked[b]));
        let wolf = forge(&Wolf::default(), &public, vec![], 1).remove(0);
        let pair = Batch::captured([family.capture(best.unwrap()), wolf.into()], 8);
        let [fixed, wolf] = hits(&public, &pair, &eyes.held_out)[..] else {
            unreachable!("there are two probes")
        };
        let percent = 100.0 / eyes.held_out.len() as f64;
        println!(
            "{geometry}, {matcher:?}: fixed {:.2}%, wolf {:.2}%",
            fixed * percent,
            wolf * percent
        );
        assert!(fixed >= 30.0, "too few hits to compare");
        let (.., cohort) = matcher;
        fixed
            > wolf
                * if cohort {
                    ALLOWED_UNDER_COHORT
                } else {
                    ALLOWED
                }
    };
    matchers.iter().copied().filter(is_missed).collect()
}

#[test]
fn no_fixed_probe_does_much_better_than_the_wolf() {
    let matchers = [
        (Metric::Hamming, 0.33, 500, false),
        (Metric::Daugman, 0.38, 0, false),
    ];
    assert_eq!(misses(&Eyes::new([8, 128, 2], 800, 6000), &matchers), []);
}

#[test]
#[ignore = "takes minutes"]
fn nor_under_any_metric_or_defence_at_8_by_128_by_2() {
    let matchers = [
        (Metric::Hamming, 0.33, 0, false),
        (Metric::Hamming, 0.33, 250, false),
        (Metric::Hamming, 0.37, 1000, false),
        (Metric::ModifiedHamming, 0.431, 0, false),
        (Metric::ModifiedHamming, 0.431, 1600, false),
        (Metric::ModifiedHamming, 0.44, 0, true),
        (Metric::ModifiedHamming, 0.44, 1000, true),
        (Metric::OpenIris, 0.38, 0, false),
        (Metric::OpenIris, 0.38, 500, false),
        (Metric::Daugman, 0.38, 0, false),
        (Metric::Daugman, 0.38, 1000, false),
    ];
    assert_eq!(misses(&Eyes::new([8, 128, 2], 4000, 40_000), &matchers), []);
}

#[test]
#[ignore = "takes minutes"]
fn nor_under_any_metric_or_defence_at_16_by_256_by_4() {
    let matchers = [
        (Metric::Hamming, 0.35, 0, false),
        (Metric::Hamming, 0.35, 2000, false),
        (Metric::ModifiedHamming, 0.46, 0, false),
        (Metric::ModifiedHamming, 0.46, 12_000, false),
        (Metric::ModifiedHamming, 0.465, 0, true),
        (Metric::ModifiedHamming, 0.465, 8000, true),
        (Metric::OpenIris, 0.38, 0, false),
        (Metric::OpenIris, 0.38, 2000, false),
        (Metric::Daugman, 0.42, 0, false),
        (Metric::Daugman, 0.42, 8000, false),
    ];
    assert_eq!(
        misses(&Eyes::new([16, 256, 4], 1500, 20_000), &matchers),
        []
    );
}
