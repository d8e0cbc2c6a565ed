//! Every protocol decides as the whole template does, at a tie and on either side of it.

use rand::RngExt;

use super::*;
use crate::population::{Population, PublicEyes, Synthetic};
use crate::random::stream;
use crate::template::{Geometry, Metric, shifts};
use crate::transform::tests::{random_template, setting};

const PROTOCOLS: [&str; 6] = [
    "Whole()",
    "Shared()",
    "Shared(reveal: Shifts)",
    "Shared(reveal: Decision)",
    "Homomorphic()",
    "OnCard()",
];

/// A noisy, turned copy of the reference; then the same with one more bit wrong, one fewer, and one masked.
fn probes_round_an_edge(
    reference: &Template,
    max_shift: usize,
    random: &mut Random,
) -> Vec<Template> {
    let (geometry, noise) = (reference.geometry(), random.random_range(0.0..0.5));
    let flips = Bits::from_fn(geometry.bits(), |_| random.random_bool(noise));
    let middle = Template::new(
        geometry,
        reference.code() ^ &flips,
        random_template(geometry, random).mask().clone(),
    );
    let changed = |was_flipped: bool, to: fn(bool) -> Option<bool>| {
        let (mut probe, valid) = (middle.clone(), middle.mask() & reference.mask());
        if let Some(at) = valid.indices().find(|&at| flips.get(at) == was_flipped) {
            probe.set(at, to(middle.code().get(at)));
        }
        probe
    };
    let probes = [
        middle.clone(),
        changed(false, |bit| Some(!bit)),
        changed(true, |bit| Some(!bit)),
        changed(false, |_| None),
        Template::blank(geometry),
    ];
    let turn = random.random_range(0..=2 * max_shift) as isize - max_shift as isize;
    probes.map(|probe| probe.rolled(turn)).into()
}

/// A score as a fraction of integers.
fn fraction(metric: Metric, Count { differing, valid }: Count, bits: usize) -> (u64, u64) {
    let (differing, valid, bits) = (u64::from(differing), u64::from(valid), bits as u64);
    if metric == Metric::Hamming {
        (differing, valid)
    } else {
        (2 * differing + bits - valid, 2 * bits)
    }
}

/// Says how many probes passed and failed.
fn check_edge(
    geometry: Geometry,
    max_shift: usize,
    protocols: &[&str],
    random: &mut Random,
) -> [usize; 2] {
    let reference = random_template(geometry, random);
    let probes = probes_round_an_edge(&reference, max_shift, random);
    let counts: Vec<Vec<Count>> = probes
        .iter()
        .map(|probe| {
            shifts(max_shift)
                .map(|shift| oracle(probe, &reference, shift))
                .collect()
        })
        .collect();
    let (batch, mut seen) = (
        Batch::captured(probes.into_iter().map(Into::into), max_shift),
        [0; 2],
    );
    for metric in [Metric::Hamming, Metric::ModifiedHamming] {
        let score = |count| fraction(metric, count, geometry.bits());
        let compared = counts[0].iter().copied().filter(|count| count.valid > 0);
        let Some(best) =
            compared.min_by(|&a, &b| (score(a).0 * score(b).1).cmp(&(score(b).0 * score(a).1)))
        else {
            continue;
        };
        let (p, q) = score(best);
        let tie = p as f64 / q as f64;
        for (threshold, min_valid_bits) in [
            (tie, 0),
            (tie.next_down(), 0),
            (tie, best.valid),
            (tie, best.valid + 1),
        ] {
            let passes = |count: &Count| {
                let (own, limit) = (score(*count).0 * q, p * score(*count).1);
                count.valid >= min_valid_bits.max(1)
                    && (own < limit || (own == limit && threshold == tie))
            };
            let expected: Bits = counts
                .iter()
                .map(|counts| counts.iter().any(passes))
                .collect();
            expected
                .iter()
                .for_each(|passed| seen[usize::from(passed)] += 1);
            for design in protocols
                .iter()
                .filter(|_| min_valid_bits as usize <= geometry.bits())
            {
                let defences = Defences {
                    min_valid_bits,
                    ..Defences::default()
                };
                let scheme = assemble(
                    design,
                    Setting {
                        defences,
                        ..setting(geometry, max_shift)
                    },
                )
                .unwrap();
                let messages = log_in(
                    &scheme,
                    Rule { metric, threshold },
                    &reference,
                    &batch,
                    random,
                );
                assert_eq!(
                    *accepted(&messages),
                    expected,
                    "{design}, {geometry}, {metric:?} at {threshold}, {min_valid_bits} bits"
                );
            }
        }
    }
    seen
}

#[test]
fn at_small_sizes() {
    let mut seen = [0; 2];
    for case in 0..60 {
        let random = &mut stream(1, "edges", &[case]);
        let [planes, rows, columns] = [3, 7, 60].map(|most| random.random_range(1..=most));
        let found = check_edge(
            Geometry::new(planes, rows, columns).unwrap(),
            random.random_range(0..6),
            &PROTOCOLS,
            random,
        );
        seen = [seen[0] + found[0], seen[1] + found[1]];
    }
    assert!(seen.iter().all(|&probes| probes > 500), "{seen:?}");
}

/// The deployed size; the last that needs no lifting, and the first that does; the last that fits 16 bits, and the first that doesn't.
#[test]
fn at_the_limits_of_the_ring() {
    for (planes, rows, columns) in [
        (4, 16, 200),
        (2, 43, 127),
        (1, 33, 331),
        (7, 31, 151),
        (4, 32, 256),
    ] {
        let (geometry, random) = (
            Geometry::new(planes, rows, columns).unwrap(),
            &mut stream(2, "edges", &[columns as u64]),
        );
        assert!(
            check_edge(geometry, 1, &PROTOCOLS[1..5], random)
                .iter()
                .all(|&probes| probes > 0)
        );

        // The largest sums that there are.
        let full = Template::new(
            geometry,
            Bits::ones(geometry.bits()),
            Bits::ones(geometry.bits()),
        );
        let opposite = Template::new(geometry, !full.code(), full.mask().clone());
        let probes = Batch::captured([full.clone().into(), opposite.into()], 1);
        for (design, metric) in PROTOCOLS[1..5]
            .iter()
            .flat_map(|design| [(design, Metric::Hamming), (design, Metric::ModifiedHamming)])
        {
            let scheme = assemble(design, setting(geometry, 1)).unwrap();
            for (threshold, passing) in [(0.0, 1), (0.99999, 1), (1.0, 2)] {
                let messages = log_in(&scheme, Rule { metric, threshold }, &full, &probes, random);
                assert_eq!(
                    Vec::from_iter(accepted(&messages).indices()),
                    Vec::from_iter(0..passing),
                    "{design} {geometry} {metric:?} {threshold}"
                );
            }
        }
    }
}

#[test]
fn under_a_cohort() {
    let (victims, public) = Population::synthetic(
        &Synthetic {
            eyes: 6,
            ..Synthetic::default()
        },
        3,
    )
    .split(20, 3);
    let defences = Defences {
        cohort: true,
        ..Defences::default()
    };
    let setting = Setting {
        defences,
        public: Arc::new(PublicEyes::new(public, 3)),
        ..setting(victims.geometry(), 8)
    };
    let schemes = PROTOCOLS.map(|design| assemble(design, setting.clone()).unwrap());
    for eye in 0..victims.eyes() {
        let (reference, random) = (
            victims.capture(eye, 0).template,
            &mut stream(3, "edges", &[eye as u64]),
        );
        let probes = Batch::captured(
            probes_round_an_edge(&reference, 8, random)
                .into_iter()
                .map(Into::into),
            8,
        );
        let rule = |threshold| Rule {
            metric: Metric::ModifiedHamming,
            threshold,
        };
        let scores = schemes[0].score_whole(
            &reference,
            &probes,
            Occasion {
                record: 0,
                now: 0,
                token: None,
                key: None,
            },
            rule(0.0),
        );
        for (threshold, scheme) in scores[..4]
            .iter()
            .flat_map(|&tie| [tie, tie.next_down()])
            .flat_map(|at| schemes.iter().map(move |scheme| (at, scheme)))
        {
            let expected: Bits = scores.iter().map(|&score| score <= threshold).collect();
            assert_eq!(
                *accepted(&log_in(
                    scheme,
                    rule(threshold),
                    &reference,
                    &probes,
                    random
                )),
                expected
            );
        }
    }
}
