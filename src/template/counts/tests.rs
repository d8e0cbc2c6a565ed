use std::hash::{Hash, Hasher};

use rand::RngExt;

use super::*;
use crate::random::{Random, stream};
use crate::template::{Bits, Count, Geometry, Metric, Site, shifts};

/// One comparison, bit by bit.
fn oracle(probe: &Template, shift: isize, reference: &Template) -> Count {
    let (geometry, mut count) = (reference.geometry(), Count::default());
    for (index, site) in geometry.sites().enumerate() {
        let column =
            (site.column as isize - shift).rem_euclid(geometry.columns() as isize) as usize;
        if let (Some(a), Some(b)) = (
            probe.get(geometry.index(Site { column, ..site })),
            reference.get(index),
        ) {
            count.valid += 1;
            count.differing += u32::from(a != b);
        }
    }
    count
}

/// With a negative share of `valid` bits, each pair of planes has one mask.
fn template(geometry: Geometry, valid: f64, random: &mut Random) -> Template {
    let code = Bits::random(geometry.bits(), random);
    let mask = Bits::from_fn(geometry.bits(), |_| random.random_bool(valid.abs()));
    let twin = |site: Site| {
        mask.get(geometry.index(Site {
            plane: site.plane & !1,
            ..site
        }))
    };
    Template::new(
        geometry,
        code,
        if valid < 0.0 {
            geometry.sites().map(twin).collect()
        } else {
            mask
        },
    )
}

fn digest(counts: &Counts) -> u64 {
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    counts.hash(&mut hasher);
    hasher.finish()
}

fn assert_counts(strips: &Strips, reference: &Template, count: impl Fn(usize, usize) -> Count) {
    let want = Counts::from_fn(strips.len(), strips.shape.slots, count);
    for level in crate::simd::levels() {
        let got = Reference::new(reference.clone()).count_at(level, &Probes::new(level, strips));
        assert!(
            got == want,
            "{level:?}, {} probes of {}",
            strips.len(),
            reference.geometry()
        );
        assert_eq!(digest(&got), digest(&want));
    }
}

/// Batch sizes on both sides of each change of form, with odd geometries and masks of every density.
fn cases(purpose: &str, mut check: impl FnMut(Geometry, usize, f64, &Template, &mut Random)) {
    let random = &mut stream(1, purpose, &[]);
    for probes in [0, 1, 3, 10, MAX_NARROW, MAX_NARROW + 1, 512, 530] {
        for _ in 0..if probes < 100 { 150 } else { 50 } {
            let [planes, rows, columns] = [4, 40, 14].map(|most| random.random_range(1..=most));
            let geometry = Geometry::new(planes, rows, columns).unwrap();
            let [ours, theirs] = [(); 2]
                .map(|()| [0.0, 0.05, 0.6, 0.8, 1.0, -0.3, -0.8, -0.8][random.random_range(0..8)]);
            check(
                geometry,
                probes,
                theirs,
                &template(geometry, ours, random),
                random,
            );
        }
    }
}

#[test]
fn rolled_probes_match_the_oracle() {
    cases("rolled", |geometry, len, valid, reference, random| {
        let probes: Vec<_> = (0..len)
            .map(|_| Arc::new(template(geometry, valid, random)))
            .collect();
        let max_shift = [0, 1, 2, 8][random.random_range(0..4)];
        let shifts: Vec<isize> = shifts(max_shift).collect();
        let count = |probe: usize, at: usize| oracle(&probes[probe], shifts[at], reference);
        assert_counts(&Strips::rolled(&probes, max_shift), reference, count);
    });
}

#[test]
fn prealigned_probes_match_the_oracle() {
    cases("prealigned", |geometry, len, valid, reference, random| {
        let alignments = random.random_range(1..5);
        let probe = |_| {
            (0..alignments)
                .map(|_| template(geometry, valid, random))
                .collect()
        };
        let probes: Vec<Vec<Template>> = (0..len).map(probe).collect();
        assert_counts(&Strips::prealigned(&probes), reference, |probe, at| {
            oracle(&probes[probe][at], 0, reference)
        });
    });
}

#[test]
fn the_largest_template_overflows_no_count() {
    let geometry = Geometry::new(4, 256, 1024).unwrap();
    let [zeros, ones] = [false, true].map(|bit| Template::from_fn(geometry, |_| Some(bit)));
    let zeros = Arc::new(zeros);
    let mut probes = vec![zeros; MAX_NARROW + 1];
    probes[1] = Arc::new(Template::blank(geometry));
    for len in [2, probes.len()] {
        let counts = Reference::new(ones.clone()).count(&Probes::rolled(&probes[..len], 1));
        assert_eq!(
            counts.get(0, 2),
            Count {
                differing: 1 << 20,
                valid: 1 << 20
            }
        );
        assert_eq!(counts.get(1, 2), Count::default());
    }
}

#[test]
fn sums_wrap_round_and_scores_are_the_metrics_own() {
    let random = &mut stream(1, "sums", &[]);
    for (probes, alignments) in [(0, 3), (1, 1), (37, 17), (MAX_NARROW + 1, 4), (1100, 5)] {
        for (pieces, most) in [(1, 0), (1, 3), (16, 127), (3, 1 << 20), (5, u32::MAX)] {
            let mut draw = || random.random_range(0..=most);
            let mut part = || {
                (0..probes * alignments)
                    .map(|_| Count {
                        differing: draw(),
                        valid: draw(),
                    })
                    .collect()
            };
            let plain: Vec<Vec<Count>> = (0..pieces).map(|_| part()).collect();
            let total = |probe: usize, at: usize| {
                let counts = || plain.iter().map(|part| part[probe * alignments + at]);
                let differing = counts()
                    .map(|count| count.differing)
                    .fold(0, u32::wrapping_add);
                Count {
                    differing,
                    valid: counts().map(|count| count.valid).fold(0, u32::wrapping_add),
                }
            };
            let part = |part: &Vec<Count>| {
                Counts::from_fn(probes, alignments, |probe, at| {
                    part[probe * alignments + at]
                })
            };
            let parts: Vec<Counts> = plain.iter().map(part).collect();
            let sum = Counts::sum(&parts.iter().collect::<Vec<_>>());
            assert!(sum == Counts::from_fn(probes, alignments, total));
            assert!(
                (0..probes)
                    .all(|probe| (0..alignments).all(|at| sum.get(probe, at) == total(probe, at)))
            );
            for (metric, min_valid) in [Metric::Hamming, Metric::ModifiedHamming]
                .into_iter()
                .flat_map(|metric| [(metric, 0), (metric, most)])
            {
                let best = |probe| {
                    let counts = (0..alignments)
                        .map(|at| total(probe, at))
                        .filter(|count| count.valid >= min_valid);
                    counts
                        .filter_map(|count| metric.score(count, 2047))
                        .fold(f64::INFINITY, f64::min)
                };
                assert_eq!(
                    sum.best(metric, 2047, min_valid),
                    (0..probes).map(best).collect::<Vec<_>>()
                );
            }
        }
    }
}

#[test]
fn one_changed_count_changes_equality_and_the_hash() {
    for probes in [5, 600] {
        let counts = |valid| {
            let count = |probe, at| Count {
                differing: 1,
                valid: if (probe, at) == (probes - 1, 2) {
                    valid
                } else {
                    9
                },
            };
            Counts::from_fn(probes, 3, count)
        };
        assert!(counts(9) != counts(8));
        assert_ne!(digest(&counts(9)), digest(&counts(8)));
    }
}
