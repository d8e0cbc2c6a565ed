//! Who meets whom follows from the seed and the step, and a figure beside a row is that of a step that asks for it.

use irisilo::random::Random;
use irisilo::scenario::{Kind, Results};
use rand::RngExt;

use super::generator::{Draft, FAULTS, NAMED_ATTACKS, PLAIN, pick};

#[test]
fn one_question_one_answer() {
    super::check(
        "one question, one answer",
        60,
        |draft, random| match random.random_range(0..5) {
            0 => schemes_meet_the_same_people(draft, random),
            1 => later_steps_change_nothing(draft, random),
            2 => the_wolf_rate_is_a_wolfs_row(draft, random),
            3 => the_bare_fnmr_is_a_bare_runs(draft, random),
            _ => the_fmr_is_an_impostor_row(draft, random),
        },
    );
}

fn counts(results: &Results, scheme: usize) -> Vec<(String, u64, u64, u64)> {
    let rows = results.rows.iter().filter(|row| row.scheme == scheme);
    rows.map(|row| (row.label.clone(), row.trials, row.accepted, row.unavailable))
        .collect()
}

/// A slower network is a fault, and so sends each trial alone.
fn schemes_meet_the_same_people(mut draft: Draft, random: &mut Random) -> bool {
    draft.schemes = vec![pick(PLAIN, random), pick(PLAIN, random)];
    (draft.eyes, draft.rule) = (random.random_range(10..80), "Rule(threshold: 0.44)".into());
    draft.add_row(
        "Impostor",
        &format!("limit: {}", random.random_range(1..3000)),
    );
    draft.add_row("Identify", &format!("limit: {}", random.random_range(1..9)));
    draft.add_row("Genuine", "");
    let batched = draft.run();
    assert_eq!(counts(&batched, 0), counts(&batched, 1), "{}", draft.text());
    draft.steps.insert(0, "Network(latency_ms: 2)".into());
    assert_eq!(
        counts(&draft.run(), 0),
        counts(&batched, 0),
        "{}",
        draft.text()
    );
    batched.rows[0].accepted > 0
}

fn later_steps_change_nothing(mut draft: Draft, random: &mut Random) -> bool {
    draft.add_history(4, random);
    draft.add_row("Impostor", "limit: 100");
    let before = counts(&draft.run(), 0);
    draft.steps.push(pick(FAULTS, random));
    draft.add_history(3, random);
    assert_eq!(
        counts(&draft.run(), 0)[..before.len()],
        before,
        "{}",
        draft.text()
    );
    before.len() > 1
}

fn the_wolf_rate_is_a_wolfs_row(mut draft: Draft, random: &mut Random) -> bool {
    draft.add_history(4, random);
    let (mut asked, attempts) = (draft.clone(), random.random_range(1..=4));
    let label = draft.add_attack(&pick(&NAMED_ATTACKS[..4], random), attempts);
    asked.add_attack("Wolf()", attempts);
    let (results, asked) = (draft.run(), asked.run());
    let Some(row) = results.row(0, &label) else {
        return false;
    };
    assert_eq!(
        row.wolf_rate,
        asked.row(0, &label).unwrap().rate,
        "{}",
        draft.text()
    );
    row.wolf_rate > Some(0.0)
}

fn the_bare_fnmr_is_a_bare_runs(mut draft: Draft, random: &mut Random) -> bool {
    draft.defences = pick(
        &[
            "lockout: 1",
            "min_valid_bits: 350",
            "lockout: 2, min_valid_bits: 300",
        ],
        random,
    );
    if random.random_bool(0.3) {
        draft.steps.push(pick(&FAULTS[..2], random));
    }
    for step in [
        "Leak(from: AnySilos(1), share: 0.5)",
        "Replace(only_leaked: true)",
        "Revoke(share: 0.2)",
    ] {
        if random.random_bool(0.5) {
            draft.steps.push(step.into());
        }
    }
    draft.add_row("Impostor", "limit: 20");
    let label = draft.add_row("Genuine", "");
    let defended = draft.run();
    draft.defences.clear();
    let (row, bare) = (
        defended.row(0, &label).unwrap(),
        draft.run().row(0, &label).unwrap().fnmr,
    );
    assert_eq!(row.fnmr_without_defences, bare, "{}", draft.text());
    row.fnmr != bare
}

fn the_fmr_is_an_impostor_row(mut draft: Draft, random: &mut Random) -> bool {
    let label = draft.add_row("Genuine", "");
    let calibrated = draft.run().row(0, &label).unwrap().fmr;
    let is_sample = random.random_bool(0.5);
    draft.add_row("Impostor", if is_sample { "limit: 300" } else { "" });
    let results = draft.run();
    let impostor = results
        .rows
        .iter()
        .find(|row| row.kind == Kind::Impostor)
        .unwrap();
    let asked = if impostor.accepted > 0 {
        impostor.rate
    } else {
        impostor.high
    };
    assert!(
        results.rows.iter().all(|row| row.fmr == asked),
        "{}",
        draft.text()
    );
    assert!(
        is_sample || calibrated.is_none() || calibrated == asked,
        "{}",
        draft.text()
    );
    impostor.accepted > 0
}
