//! What one party sees says nothing of the templates, given the decision.
//!
//! A party's view is written out as bits: its store, the streams of its keys, and every message to
//! or from it. Over many runs, two pairs of templates must give views in which the same sums of
//! bits are constant, with the same values, and in which each bit is as often 1.

use rand::Rng;

use super::rounds::Message as Own;
use super::shares::StoredShare;
use super::*;
use crate::protocol::walkthrough::{RECORD, Walkthrough};
use crate::protocol::{Actor, Claim, Message};
use crate::random::stream;
use crate::template::{Bits, Geometry, Metric, Template};
use crate::transform::tests::pipeline;
use crate::transform::{Batch, Rule};

/// More than a view has bits that are free, so that a sum which is constant is so by design.
const RUNS: u64 = 900;

/// More words than a silo draws from one key, for one probe at three shifts.
const DRAWN_WORDS: usize = 160;

const RULE: Rule = Rule {
    metric: Metric::ModifiedHamming,
    threshold: 0.25,
};

const PARTIES: [Actor; 4] = [Actor::Silo(0), Actor::Silo(1), Actor::Silo(2), Actor::Tally];

/// Two rows of three columns, column by column. `-` is masked.
fn template(bits: &str) -> Template {
    let geometry = Geometry::new(1, 2, 3).unwrap();
    Template::from_fn(geometry, |site| {
        Some(bits.as_bytes()[geometry.index(site)])
            .filter(|&bit| bit != b'-')
            .map(|bit| bit == b'1')
    })
}

/// For each party, its view of each run.
fn views(reveal: Reveal, [reference, probe]: [&str; 2]) -> [Vec<Bits>; 4] {
    let scheme = Shared { reveal }
        .build(pipeline(template(reference).geometry(), 1))
        .unwrap();
    let mut views = PARTIES.map(|_| Vec::new());
    for run in 0..RUNS {
        let random = &mut stream(run, reference, &[]);
        let mut walkthrough = Walkthrough::new(&scheme, RULE, random.next_u64());
        walkthrough.enrol(
            &scheme.enrol(&[template(reference).into()], 0, 0, random),
            random,
        );
        walkthrough.present(Claim::new(
            RECORD,
            Batch::captured([template(probe).into()], 1),
            None,
        ));
        for (party, views) in PARTIES.iter().zip(&mut views) {
            let own = walkthrough
                .messages
                .iter()
                .filter(|sent| [sent.from, sent.to].contains(party));
            views.push(own.flat_map(|sent| written_out(&sent.message)).collect());
        }
    }
    views
}

fn written_out(message: &Message) -> Vec<bool> {
    let low = |number: u64, bits: u32| (0..bits).map(move |at| number >> at & 1 == 1);
    // The templates' numbers are -1, 0 and 1, so what a share shows of them it shows in its lowest bits.
    let share = |numbers: &[u16]| {
        numbers
            .iter()
            .flat_map(|&number| low(number.into(), 3))
            .collect::<Vec<_>>()
    };
    match message {
        Message::Store { holdings, .. } => {
            let StoredShare::<u16> { numbers, keys } = holdings[0].1.pieces[0].1.contents.get();
            let drawn = keys
                .streams("gates", 0)
                .into_iter()
                .flat_map(|mut stream| (0..DRAWN_WORDS).map(move |_| stream.next_u64() & 1 == 1));
            share(numbers).into_iter().chain(drawn).collect()
        }
        Message::Round(round) => match round.body.get::<Own<u16>>() {
            Own::Deal => Vec::new(),
            Own::Shares {
                claims,
                bars,
                bar_bits,
                ..
            } => share(&claims[0].probes[0][0])
                .into_iter()
                .chain(bars.iter().flat_map(|&bar| low(bar, *bar_bits)))
                .collect(),
            Own::Parts { counts, .. } => (0..3)
                .map(|at| counts[0].get(0, at))
                .flat_map(|part| share(&[part.differing as u16, part.valid as u16]))
                .collect(),
            // The one probe has the lowest bit of each word.
            Own::Gates { words, .. } => words.iter().map(|word| word & 1 == 1).collect(),
            Own::Opened(opened) => opened[0]
                .matches
                .iter()
                .chain([&opened[0].accepted])
                .flat_map(Bits::iter)
                .collect(),
        },
        Message::Verify { claims, .. } => {
            vec![claims[0].probes.is_some(), claims[0].standings.is_some()]
        }
        Message::Verdict { decisions, .. } => vec![decisions.as_ref().unwrap()[0].accepted.get(0)],
        _ => Vec::new(),
    }
}

/// Whether some sum of bits is constant in the first views and not the same in the others, or some bit is more often 1.
fn tells_apart(first: &[Bits], others: &[Bits]) -> bool {
    let mut basis: Vec<(usize, Bits)> = Vec::new();
    let reduced = |view: &Bits, basis: &[(usize, Bits)]| {
        basis.iter().fold(view ^ &first[0], |left, (pivot, row)| {
            if left.get(*pivot) { &left ^ row } else { left }
        })
    };
    for view in first {
        let left = reduced(view, &basis);
        let pivot = left.indices().next();
        basis.extend(pivot.map(|pivot| (pivot, left)));
    }
    assert!(
        basis.len() + 40 < first.len(),
        "too few runs for {} free bits",
        basis.len()
    );
    let ones = |views: &[Bits], at| views.iter().filter(|view| view.get(at)).count() as f64;
    let is_likelier =
        |at| (ones(first, at) - ones(others, at)).abs() > 5.0 * (RUNS as f64 / 2.0).sqrt();
    others
        .iter()
        .any(|view| reduced(view, &basis).count_ones() > 0)
        || (0..first[0].len()).any(is_likelier)
}

/// A perfect match at shift 0, and a tie at another shift, of other templates with a masked bit.
const ACCEPTED: [[&str; 2]; 2] = [["110010", "110010"], ["0-1001", "110110"]];

/// As far apart as can be, and with no bit to compare.
const REFUSED: [[&str; 2]; 2] = [["111111", "000000"], ["01-001", "------"]];

#[test]
fn one_party_learns_only_the_decision() {
    let [accepted, refused] =
        [ACCEPTED, REFUSED].map(|pairs| pairs.map(|pair| views(Reveal::Decision, pair)));
    for (party, name) in PARTIES.iter().enumerate() {
        for [a, b] in [&accepted, &refused] {
            assert!(
                !tells_apart(&a[party], &b[party]) && !tells_apart(&b[party], &a[party]),
                "{name}"
            );
        }
        assert!(
            tells_apart(&accepted[0][party], &refused[0][party]),
            "{name} sees the decision"
        );
    }
}

#[test]
fn the_test_sees_what_the_other_variants_open() {
    for (reveal, seen_by) in [
        (Reveal::Shifts, [true; 4]),
        (Reveal::Totals, [false, false, false, true]),
    ] {
        let [a, b] = ACCEPTED.map(|pair| views(reveal, pair));
        assert_eq!(
            [0, 1, 2, 3].map(|party| tells_apart(&a[party], &b[party])),
            seen_by,
            "{reveal:?}"
        );
    }
}
