use std::collections::BTreeMap;
use std::sync::Arc;

use rand::RngExt;

use super::storage::{Content, Question};
use super::*;
use crate::population::{Population, PublicEyes, Synthetic};
use crate::random::{Random, stream};
use crate::template::{Bits, Count, Counts, Geometry, Metric, Site, Template, shifts};

pub(crate) fn assemble(
    design: &impl Assemble,
    geometry: Geometry,
    max_shift: usize,
) -> Result<Scheme, DesignError> {
    design.assemble(Assembly::new(setting(geometry, max_shift)))
}

pub(super) fn setting(geometry: Geometry, max_shift: usize) -> Setting {
    let nobody = Population::synthetic(&Synthetic::default(), 0)
        .split(0, 0)
        .1;
    let public = Arc::new(PublicEyes::new(nobody, 0));
    let defences = Defences::default();
    Setting {
        geometry,
        max_shift,
        fewest_captures: 1,
        has_responses: false,
        defences,
        public,
    }
}

fn random_template(geometry: Geometry, random: &mut Random) -> Template {
    let code = Bits::random(geometry.bits(), random);
    Template::new(
        geometry,
        code,
        Bits::from_fn(geometry.bits(), |_| random.random_bool(0.8)),
    )
}

fn enrol(scheme: &Scheme, template: &Template, random: &mut Random) -> Enrolment {
    scheme.enrol(&[template.clone().into()], 0, 0, random)
}

fn oracle(probe: &Template, reference: &Template, shift: isize) -> Count {
    let geometry = probe.geometry();
    let mut count = Count::default();
    for site in geometry.sites() {
        let column =
            (site.column as isize + shift).rem_euclid(geometry.columns() as isize) as usize;
        let met = reference.get(geometry.index(Site { column, ..site }));
        if let Some((a, b)) = probe.get(geometry.index(site)).zip(met) {
            count.valid += 1;
            count.differing += u32::from(a != b);
        }
    }
    count
}

/// Each silo counts on nothing but what a tap on it would hear, where that is plain bits.
fn through_silos(
    scheme: &Scheme,
    enrolment: &Enrolment,
    probes: &Arc<Batch>,
    random: &mut Random,
) -> Counts {
    let queries = scheme.cut(&[(probes, &enrolment.layout)], random).remove(0);
    let (mut counts, mut pieces) = (Vec::new(), BTreeMap::new());
    for (number, (piece, mut query)) in enrolment.pieces.iter().zip(queries).enumerate() {
        let heard = scheme.storage.overhear(&[(number, &query)]);
        if let Question::Window { probes, .. } = &mut query.0 {
            *probes = Batch::captured(
                heard.into_iter().flatten().map(Into::into),
                scheme.setting.max_shift,
            );
        }
        match scheme.answer(piece, &query, 7) {
            Answer::Counts(sent) => counts.push((number, sent)),
            Answer::Piece(piece) => {
                pieces.insert(number, piece);
            }
        }
    }
    if pieces.is_empty() {
        let counts: Vec<_> = counts
            .iter()
            .map(|(number, counts)| (*number, counts))
            .collect();
        return scheme.total(&counts, &enrolment.custody).unwrap();
    }
    let occasion = Occasion {
        record: 0,
        now: 0,
        token: None,
        key: None,
    };
    match scheme.compare(&scheme.stitch(pieces), probes, occasion).0 {
        Comparison::Counted(counts) => counts,
        _ => panic!("no key is bound"),
    }
}

fn designs(silos: usize) -> Vec<Design> {
    let divisions = [
        Division::Block,
        Division::Grid { rows: 2 },
        Division::RDispersion,
        Division::ZDispersion,
    ];
    let splits = divisions
        .into_iter()
        .map(|division| Split::new(division, silos))
        .flat_map(|split| {
            [
                Split {
                    padding: Padding::Reference,
                    ..split.clone()
                },
                Split {
                    matching: Matching::Central,
                    ..split.clone()
                },
                Split {
                    blind: true,
                    ..split.clone()
                },
                split,
            ]
        });
    splits
        .map(Design::Split)
        .chain([Design::Whole(Whole {}), Design::Shared(Shared {})])
        .collect()
}

#[test]
fn every_storage_counts_as_the_whole_template_does() {
    let mut tried = [0; 18];
    for case in 0..150 {
        let random = &mut stream(1, "storage", &[case]);
        let [planes, rows, columns] = [4, 9, 70].map(|most| random.random_range(1..=most));
        let geometry = Geometry::new(planes, rows, columns).unwrap();
        let (max_shift, silos) = (random.random_range(0..10), random.random_range(1..18));
        let reference = random_template(geometry, random);
        let probes: Vec<_> = (0..random.random_range(1..4))
            .map(|_| random_template(geometry, random))
            .collect();
        let batch = Batch::captured(probes.iter().cloned().map(Into::into), max_shift);
        for (design, tried) in designs(silos).iter().zip(&mut tried) {
            let Ok(scheme) = assemble(design, geometry, max_shift) else {
                continue;
            };
            let counts =
                through_silos(&scheme, &enrol(&scheme, &reference, random), &batch, random);
            for (at, probe) in probes.iter().enumerate() {
                for (alignment, shift) in shifts(max_shift).enumerate() {
                    assert_eq!(
                        counts.get(at, alignment),
                        oracle(probe, &reference, shift),
                        "{design:?} {geometry}"
                    );
                }
            }
            *tried += 1;
        }
    }
    assert!(tried.iter().all(|&cases| cases > 30), "{tried:?}");
}

#[test]
fn divisions_deal_every_bit_once_and_evenly() {
    let geometry = Geometry::new(2, 16, 200).unwrap();
    let random = &mut stream(2, "division", &[]);
    let template = random_template(geometry, random);
    let mut sizes = |division: Division, silos| {
        let pieces = division.deal(&template, silos, random);
        assert_eq!(
            pieces
                .iter()
                .fold(Bits::zeros(6400), |all, piece| &all ^ piece),
            Bits::ones(6400)
        );
        assert_eq!(pieces.iter().map(Bits::count_ones).sum::<usize>(), 6400);
        let ones = pieces
            .iter()
            .map(|piece| (piece & template.code()).count_ones());
        pieces
            .iter()
            .map(Bits::count_ones)
            .zip(ones)
            .collect::<Vec<_>>()
    };
    assert!(
        sizes(Division::Block, 16)
            .iter()
            .all(|(size, _)| [12 * 32, 13 * 32].contains(size))
    );
    assert!(
        sizes(Division::Grid { rows: 4 }, 16)
            .iter()
            .all(|&(size, _)| size == 400)
    );
    assert!(
        sizes(Division::RDispersion, 7)
            .iter()
            .all(|(size, _)| [914, 915].contains(size))
    );
    let by_value = sizes(Division::ZDispersion, 5);
    assert!(
        by_value[..3].iter().all(|&(_, ones)| ones == 0),
        "the zeros get the extra silo"
    );
    assert!(by_value[3..].iter().all(|&(size, ones)| ones == size));
}

#[test]
fn pieces_show_their_own_bits_and_no_more() {
    let geometry = Geometry::new(2, 8, 128).unwrap();
    let random = &mut stream(3, "leak", &[]);
    let template = Template::new(geometry, Bits::random(2048, random), Bits::ones(2048));
    let mut known = |design: Design, silos: &[usize]| {
        let scheme = assemble(&design, geometry, 8).unwrap();
        let enrolment = enrol(&scheme, &template, random);
        let pieces = silos
            .iter()
            .map(|&silo| (silo, enrolment.pieces[silo].clone()))
            .collect();
        let clue = scheme.reference_clue(
            0,
            &Exposure {
                pieces,
                ..Exposure::default()
            },
            None,
        );
        let count = clue.map_or(Count::default(), |clue| clue.bits.count(&template));
        assert_eq!(count.differing, 0);
        count.valid
    };
    let split = |division| Split::new(division, 16);
    assert_eq!(known(Design::Split(split(Division::Block)), &[3]), 128);
    assert_eq!(
        known(Design::Split(split(Division::RDispersion)), &[3, 9]),
        256
    );
    assert_eq!(
        known(
            Design::Split(Split {
                padding: Padding::Reference,
                ..split(Division::Block)
            }),
            &[3]
        ),
        384
    );
    assert_eq!(
        known(Design::Split(Split::new(Division::ZDispersion, 2)), &[0]),
        2048,
        "where the zeros aren't"
    );
    assert_eq!(
        known(Design::Split(Split::new(Division::ZDispersion, 2)), &[1]),
        2048
    );
    assert_eq!(known(Design::Shared(Shared {}), &[1]), 0);
    assert_eq!(known(Design::Shared(Shared {}), &[0, 2]), 2048);
}

/// Chi-squared of the top and bottom four bits of some numbers, which has 255 degrees of freedom.
fn chi_squared(numbers: &[u32]) -> f64 {
    let mut cells = [0.0_f64; 256];
    numbers
        .iter()
        .for_each(|number| cells[(number.rotate_left(4) & 255) as usize] += 1.0);
    let expected = numbers.len() as f64 / 256.0;
    cells
        .iter()
        .map(|seen| (seen - expected).powi(2) / expected)
        .sum()
}

#[test]
fn one_silo_of_shared_sees_uniform_noise_whatever_the_templates() {
    let geometry = Geometry::new(2, 4, 16).unwrap();
    let scheme = assemble(&Shared {}, geometry, 8).unwrap();
    let random = &mut stream(4, "shared", &[]);
    let ones = Template::new(geometry, Bits::ones(128), Bits::ones(128));
    for template in [
        Template::blank(geometry),
        random_template(geometry, random),
        ones,
    ] {
        for silo in 0..3 {
            let mut seen: [Vec<u32>; 5] = Default::default();
            for nonce in 0..200 {
                let enrolment = enrol(&scheme, &template, random);
                let probes = Batch::captured([template.clone().into()], 8);
                let query = scheme
                    .cut(&[(&probes, &enrolment.layout)], random)
                    .remove(0)
                    .remove(silo);
                let piece = &enrolment.pieces[silo];
                let (Content::Shares(store), Question::Shares { probes, .. }, Answer::Counts(sent)) = (
                    &piece.content,
                    &query.0,
                    scheme.answer(piece, &query, nonce),
                ) else {
                    panic!("plain bits reached a silo");
                };
                seen[0].extend(store.numbers());
                seen[1].extend(probes[0][0].numbers());
                seen[2].extend(
                    store
                        .numbers()
                        .zip(store.numbers().skip(256))
                        .map(|(a, b)| a.wrapping_add(b)),
                );
                seen[3].extend(
                    store
                        .numbers()
                        .zip(probes[0][0].numbers())
                        .map(|(a, b)| a.wrapping_sub(b)),
                );
                seen[4].extend(
                    (0..17).flat_map(|at| [sent.get(0, at).valid, sent.get(0, at).differing]),
                );
            }
            assert!(
                seen.iter().all(|numbers| chi_squared(numbers) < 350.0),
                "silo {silo}"
            );
        }
    }
}

#[test]
fn impossible_counts_score_zero_or_infinity() {
    let scheme = assemble(&Whole {}, Geometry::new(2, 8, 128).unwrap(), 0).unwrap();
    let cases = [
        (0, u32::MAX, 0.0),
        (0, 2049, 0.0),
        (512, 2048, 0.25),
        (2048, 2048, 1.0),
        (2049, 2048, f64::INFINITY),
        (u32::MAX, 1, f64::INFINITY),
        (u32::MAX, u32::MAX, f64::INFINITY),
    ];
    let rules = [
        Metric::ModifiedHamming,
        Metric::Hamming,
        Metric::OpenIris,
        Metric::Daugman,
    ]
    .map(|metric| Rule {
        metric,
        threshold: 0.3,
    });
    // Small and large batches are held in different forms.
    for probes in [cases.len(), 100 * cases.len()] {
        let counts = Counts::from_fn(probes, 3, |probe, _| {
            let (differing, valid, _) = cases[probe % cases.len()];
            Count { differing, valid }
        });
        let scores = scheme.score(&Comparison::Counted(Counts::sum(&[&counts])), None, &rules);
        for probe in 0..probes {
            assert_eq!(
                scores.under(Metric::ModifiedHamming)[probe],
                cases[probe % cases.len()].2
            );
            for rule in rules {
                let score = scores.under(rule.metric)[probe];
                let unchecked = rule.metric.score(counts.get(probe, 0), 2048).unwrap();
                assert!((0.0..=1.0).contains(&score) || score == f64::INFINITY);
                assert_eq!(rule.accepts(score), rule.accepts(unchecked));
            }
        }
    }
}

#[test]
fn selecting_from_what_was_heard_keeps_only_those_probes() {
    let geometry = Geometry::new(2, 4, 16).unwrap();
    let random = &mut stream(5, "select", &[]);
    let probes = Batch::captured((0..4).map(|_| random_template(geometry, random).into()), 2);
    for design in designs(4) {
        let scheme = assemble(&design, geometry, 2).unwrap();
        let layout = enrol(&scheme, probes.template(0), random).layout;
        let queries = scheme.cut(&[(&probes, &layout)], random).remove(0);
        assert_eq!(queries[0].has_probes(), !scheme.terms().joins);
        let mut heard = [(); 3].map(|()| Overheard::default());
        heard[0].captured = Some(probes.clone());
        heard[1].prepared = Some(probes.clone());
        heard[2]
            .queries
            .insert(0, queries.into_iter().enumerate().collect());
        for heard in heard {
            let all = scheme.probe_clues(&heard, None);
            let odd: Vec<_> = all.into_iter().skip(1).step_by(2).collect();
            assert_eq!(scheme.probe_clues(&heard.select(&[1, 3]), None), odd);
        }
    }
}

#[test]
fn an_exposure_keeps_the_piece_that_it_has() {
    let geometry = Geometry::new(2, 4, 16).unwrap();
    let scheme = assemble(&Whole {}, geometry, 0).unwrap();
    let random = &mut stream(6, "absorb", &[]);
    let own = enrol(&scheme, &random_template(geometry, random), random)
        .pieces
        .remove(0);
    let mut exposure = Exposure::of_piece(0, &own);
    assert!(!exposure.absorb(Exposure::of_piece(0, &scheme.spoiled_piece(0, &own, 0, 0))));
    assert!(Arc::ptr_eq(&exposure.pieces[&0], &own));
}

#[test]
fn the_split_is_found_under_layers() {
    let then = Box::new(Design::Split(Split::new(Division::Block, 4)));
    let then = Box::new(Design::Encrypted(Encrypted { then }));
    let mut design = Design::Salted(Salted { then });
    design.split_mut().unwrap().silos = 8;
    assert_eq!(design.split(), Some(&Split::new(Division::Block, 8)));
    assert_eq!(Design::default().split(), None);
}
