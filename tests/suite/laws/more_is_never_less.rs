//! With a further leak, tap, query or attempt, `Strongest` and `Link` do no worse, beyond sampling noise.

use irisilo::random::Random;
use rand::RngExt;

use super::generator::{Draft, LEAKS, TAPS, pick};

const EYES: usize = 40;

#[test]
fn more_is_never_less() {
    super::check("more is never less", 40, |draft, random| {
        match random.random_range(0..3) {
            0 => linking(draft, random),
            _ => breaking(draft, random),
        }
    });
}

/// One further thing, somewhere among the steps.
fn with_more(draft: &Draft, random: &mut Random) -> Draft {
    let mut more = draft.clone();
    let step = pick(if random.random_bool(0.6) { LEAKS } else { TAPS }, random);
    // Which silos `AnySilos` draws, and which records a share hits, would change with a leak before it.
    let drawn =
        |step: &String| step.contains("AnySilos") || step.contains("Leak(from: AllSilos, share");
    let first = more.steps.iter().rposition(drawn).map_or(0, |at| at + 1);
    more.steps
        .insert(random.random_range(first..=more.steps.len()), step);
    more
}

fn breaking(mut less: Draft, random: &mut Random) -> bool {
    less.eyes = EYES;
    // Only an attacker who already breaks many records has anything to lose.
    if random.random_bool(0.7) {
        less.steps.push(pick(&LEAKS[..3], random));
    }
    less.add_history(3, random);
    let (budget, attempts) = (*[0, 0, 2].get(random.random_range(0..3)).unwrap(), 1);
    let (mut more, mut larger) = (less.clone(), (budget, attempts));
    match random.random_range(0..6) {
        0 => larger.0 += 3,
        1 => larger.1 += 2,
        2 => _ = more.add_attack("CentreSearch(budget: 3)", 1),
        _ => more = with_more(&less, random),
    }
    let broken = |draft: &mut Draft, (budget, attempts)| {
        let label = draft.add_attack(&format!("Strongest(budget: {budget})"), attempts);
        draft.run().row(0, &label).unwrap().records_broken.unwrap()
    };
    let (with_less, with_more) = (
        broken(&mut less, (budget, attempts)),
        broken(&mut more, larger),
    );
    // Two attacks of equal strength may break quite other records, and 36 stand-ins choose between them.
    let middle = with_less.midpoint(with_more);
    let noise = 3.5 * (2.0 * middle * (1.0 - middle) / EYES as f64).sqrt();
    assert!(
        with_more >= with_less - noise,
        "{with_less}, then {with_more}:\n{}\n{}",
        less.text(),
        more.text()
    );
    with_less > 0.2
}

fn linking(mut less: Draft, random: &mut Random) -> bool {
    less.eyes = EYES;
    for _ in 0..random.random_range(2..=3) {
        less.steps.push("Replace()".into());
        less.steps.push(pick(&LEAKS[1..3], random));
        if random.random_bool(0.4) {
            less.steps.push(pick(&LEAKS[4..], random));
        }
    }
    let mut more = with_more(&less, random);
    let [with_less, with_more] = [&mut less, &mut more].map(|draft| {
        let label = draft.add_row("Link", "");
        let results = draft.run();
        let row = results.row(0, &label)?;
        row.linkability.zip(row.linkability_floor)
    });
    // Where no silo holds anything, there is nothing to link.
    let Some(with_less) = with_less else {
        return false;
    };
    let with_more = with_more.unwrap();
    // Another pair of enrolments may be the best one now, and it is another sample.
    let noise = with_less.1.max(0.2);
    assert!(
        with_more.0 >= with_less.0 - noise,
        "{with_less:?}, then {with_more:?}:\n{}\n{}",
        less.text(),
        more.text()
    );
    with_less.0 > with_less.1 + noise
}
