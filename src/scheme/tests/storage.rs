//! Storage changes no count, and shows no more than it holds.

use rand::RngExt;

use super::*;
use crate::protocol::{Heard, Revealed};
use crate::random::stream;
use crate::template::{Counts, Geometry, Metric, shifts};
use crate::transform::tests::{random_template, setting};

const RULE: Rule = Rule {
    metric: Metric::Hamming,
    threshold: 0.4,
};

fn designs(silos: usize) -> Vec<String> {
    let options = [
        "",
        "padding: Reference",
        "matching: Central",
        "blind: true, cut_at: Terminal",
    ];
    let divisions = ["Block", "Grid(rows: 2)", "RDispersion", "ZDispersion"];
    let splits = divisions.iter().flat_map(|division| {
        options.map(|option| format!("Split(division: {division}, silos: {silos}, {option})"))
    });
    splits
        .chain(
            [
                "Whole()",
                "Shared()",
                "Shared(reveal: Decision)",
                "Homomorphic()",
            ]
            .map(String::from),
        )
        .collect()
}

/// As some party scored them, or as the observer adds them up.
fn counts(scheme: &Scheme, messages: &[Message]) -> Counts {
    let mut parts = Vec::new();
    for message in messages {
        match message {
            Message::Scored { scorings, .. } => return scorings[0].total.clone().unwrap(),
            Message::Observed { counts, .. } => parts.push(&counts[0]),
            _ => {}
        }
    }
    scheme.total(&parts).unwrap()
}

/// What taps on every piece's holder hear of the probes.
fn overheard(scheme: &Scheme, messages: &[Message]) -> Overheard {
    let mut heard = Overheard::default();
    for message in messages {
        scheme.overhear(message, |_, fact| {
            if let Heard::Revealed(Revealed::PartOfProbes(piece, part)) = fact {
                heard.parts.entry(0).or_default().insert(piece, part);
            }
        });
    }
    heard
}

#[test]
fn every_storage_counts_as_the_whole_template_does() {
    let mut tried = [0; 20];
    for case in 0..100 {
        let random = &mut stream(1, "storage", &[case]);
        let [planes, rows, columns] = [4, 9, 70].map(|most| random.random_range(1..=most));
        let geometry = Geometry::new(planes, rows, columns).unwrap();
        let (max_shift, silos) = (random.random_range(0..10), random.random_range(1..18));
        let reference = random_template(geometry, random);
        let probes: Vec<_> = (0..random.random_range(1..4))
            .map(|_| random_template(geometry, random))
            .collect();
        let batch = Batch::captured(probes.iter().cloned().map(Into::into), max_shift);
        let expected = Counts::from_fn(probes.len(), 2 * max_shift + 1, |probe, at| {
            oracle(
                &probes[probe],
                &reference,
                shifts(max_shift).nth(at).unwrap(),
            )
        });
        for (design, tried) in designs(silos).iter().zip(&mut tried) {
            if let Ok(scheme) = assemble(design, setting(geometry, max_shift)) {
                assert_eq!(
                    counts(&scheme, &log_in(&scheme, RULE, &reference, &batch, random)),
                    expected,
                    "{design} {geometry}"
                );
                *tried += 1;
            }
        }
    }
    assert!(tried.iter().all(|&cases| cases > 20), "{tried:?}");
}

#[test]
fn a_silo_counts_on_nothing_but_what_a_tap_on_it_would_hear() {
    let (geometry, random) = (
        Geometry::new(2, 4, 40).unwrap(),
        &mut stream(2, "window", &[]),
    );
    for design in designs(4)
        .iter()
        .filter(|design| design.ends_with(", )") || design.contains("padding"))
    {
        let scheme = assemble(design, setting(geometry, 3)).unwrap();
        let [reference, probe] = [(); 2].map(|()| random_template(geometry, random));
        let login = |probe: &Template| {
            let random = &mut stream(2, "layout", &[]);
            log_in(
                &scheme,
                RULE,
                &reference,
                &Batch::captured([probe.clone().into()], 3),
                random,
            )
        };
        let first_piece = |messages: &[Message]| {
            let mut sent = None;
            messages.iter().for_each(|message| {
                scheme.overhear(message, |_, fact| {
                    if let Heard::Revealed(Revealed::Counts(0, counts)) = fact {
                        sent = Some(counts.clone())
                    }
                })
            });
            sent.unwrap()
        };
        let (messages, mut heard) = (login(&probe), overheard(&scheme, &login(&probe)));
        heard
            .parts
            .values_mut()
            .for_each(|parts| parts.retain(|&piece, _| piece == 0));
        let window = scheme.probe_clues(&heard, None).remove(0).bits;
        assert_eq!(
            first_piece(&login(&window)),
            first_piece(&messages),
            "{design}"
        );
    }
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
        let scheme = design
            .assemble(setting(geometry, 8), &CustomSchemes::default())
            .unwrap();
        let all = scheme.divide(&template, random);
        let pieces = silos
            .iter()
            .map(|&silo| (silo, all[silo].clone()))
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
    assert_eq!(known(Design::Shared(Default::default()), &[1]), 0);
    assert_eq!(known(Design::Shared(Default::default()), &[0, 2]), 2048);
    assert_eq!(known(Design::Shared(Default::default()), &[0, 1]), 2048);
    assert_eq!(known(Design::Shared(Default::default()), &[1, 2]), 2048);
    assert_eq!(known(Design::Shared(Default::default()), &[0, 1, 2]), 2048);
    assert_eq!(known(Design::Homomorphic(Default::default()), &[0]), 0);
}

#[test]
fn selecting_from_what_was_heard_keeps_only_those_probes() {
    let (geometry, random) = (
        Geometry::new(2, 4, 16).unwrap(),
        &mut stream(5, "select", &[]),
    );
    let probes = Batch::captured((0..4).map(|_| random_template(geometry, random).into()), 2);
    for design in designs(4)
        .iter()
        .filter(|design| !design.contains("Central") && *design != "Homomorphic()")
    {
        let scheme = assemble(design, setting(geometry, 2)).unwrap();
        let parts = overheard(
            &scheme,
            &log_in(&scheme, RULE, probes.template(0), &probes, random),
        );
        let whole = [
            Overheard {
                captured: Some(probes.clone()),
                ..Overheard::default()
            },
            Overheard {
                prepared: Some(probes.clone()),
                ..Overheard::default()
            },
        ];
        for heard in whole.into_iter().chain([parts]) {
            let odd: Vec<_> = scheme
                .probe_clues(&heard, None)
                .into_iter()
                .skip(1)
                .step_by(2)
                .collect();
            assert_eq!(
                (odd.len(), scheme.probe_clues(&heard.select(&[1, 3]), None)),
                (2, odd)
            );
        }
    }
}

#[test]
fn an_exposure_keeps_the_piece_that_it_has() {
    let (geometry, random) = (
        Geometry::new(2, 4, 16).unwrap(),
        &mut stream(6, "absorb", &[]),
    );
    let scheme = assemble("Whole()", setting(geometry, 0)).unwrap();
    let own = scheme
        .divide(&random_template(geometry, random), random)
        .remove(0);
    let mut exposure = Exposure::of_piece(0, &own);
    assert!(!exposure.absorb(Exposure::of_piece(
        0,
        &scheme.spoiled_piece(RECORD, (0, &own), 0)
    )));
    assert!(Arc::ptr_eq(&exposure.pieces[&0], &own));
}
