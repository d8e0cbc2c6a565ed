//! No step is dropped or invented, and the attacker knows only what leaked or was sent.

use irisilo::report::table;
use irisilo::scenario::{Kind, Results};
use rand::RngExt;

use super::generator::{Draft, LEAKS, TAPS, pick};

#[test]
fn only_what_happened() {
    super::check("only what happened", 60, |draft, random| {
        match random.random_range(0..3) {
            0 => knowledge_has_a_source(draft, random),
            1 => no_step_is_dropped(draft, random),
            _ => the_verdict_follows_the_rows(draft, random),
        }
    });
}

/// The attacker can know something of a record only if a probe of its eye was sent or accepted, since nothing stored is exposed.
fn knowledge_has_a_source(mut draft: Draft, random: &mut irisilo::random::Random) -> bool {
    draft.steps.push(pick(&TAPS[..3], random));
    // Under `Bloom` and `SIris` no probe is whole on the way, and a search needs no token here.
    draft.schemes = vec![pick(
        &["Whole()", "Split(division: Block, silos: 4)", "Shared()"],
        random,
    )];
    draft.rule = "Rule(threshold: 0.3)".into();
    let searches = random.random_range(0..4);
    if searches > 0 {
        draft.add_row("Identify", &format!("limit: {searches}"));
    }
    let impostors = draft.add_row(
        "Impostor",
        &format!("limit: {}", random.random_range(1..700)),
    );
    let attack = draft.add_attack("Occlusion()", 1);
    let results = draft.run();
    let sources = searches + results.row(0, &impostors).unwrap().accepted;
    let row = results.row(0, &attack).unwrap();
    // `bits_known` is a mean over the records, each of which gives at most 1. A silo hears no decision,
    // and may now and then take a searcher for a second record's user as well.
    let mistaken = if draft.steps[0].contains("Silo") {
        searches
    } else {
        0
    };
    assert!(
        row.bits_known.unwrap() * draft.eyes as f64 <= (sources + mistaken) as f64
            && row.accepted <= sources,
        "{}",
        draft.text()
    );
    row.bits_known > Some(0.0)
}

/// A step before the trials changes what is sent, or the results say that it could not act.
fn no_step_is_dropped(mut draft: Draft, random: &mut irisilo::random::Random) -> bool {
    draft
        .schemes
        .push("Salted(then: Encrypted(then: Split(division: Block, silos: 2)))".into());
    draft.add_history(2, random);
    let mut without = draft.clone();
    let acts = [
        "Lie(silos: [0], to: Admit)",
        "Lie(silos: [0], to: LockOut)",
        "Revoke()",
        "Crash(actor: Silo(0))",
    ];
    let (step, is_fault) = if random.random_bool(0.7) {
        (pick(&acts, random), true)
    } else {
        (pick(LEAKS, random), false)
    };
    draft.steps.push(step.clone());
    // A silo that plants pieces for intruders gives users the true ones.
    let (trial, fields) = if step.contains("Admit") {
        ("Impostor", "limit: 40")
    } else {
        ("Genuine", "")
    };
    let [label, _] = [&mut draft, &mut without].map(|draft| draft.add_row(trial, fields));
    let (with, without) = (draft.run(), without.run());
    assert!(
        with.rows
            .iter()
            .all(|row| (row.trials == 0) == row.reason.is_some()),
        "{}",
        draft.text()
    );
    if is_fault {
        let seen = |results: &Results| {
            let row = results.row(0, &label).unwrap();
            (
                row.accepted,
                row.unavailable,
                row.mean_score,
                row.latency_p99_ms,
                results.notes.clone(),
            )
        };
        let nobody_to_lose = trial == "Genuine" && seen(&without).0 == 0;
        assert!(
            seen(&with) != seen(&without) || nobody_to_lose,
            "{}",
            draft.text()
        );
    } else if step.contains("Tokens") && draft.schemes[0] == "Whole()" {
        assert!(
            with.notes
                .iter()
                .any(|note| note.contains("Tokens") && note.contains("did nothing"))
        );
    }
    is_fault
}

/// The verdict names a breach only if it gave the attacker something, and quotes a row's own counts.
fn the_verdict_follows_the_rows(mut draft: Draft, random: &mut irisilo::random::Random) -> bool {
    draft
        .schemes
        .push("TwoShare(then: Split(division: Block, silos: 2))".into());
    draft.add_history(4, random);
    draft.add_attack("Wolf()", 1);
    let results = draft.run();
    let table = table(&results);
    let verdict = table.split_once("\nVerdict\n").unwrap().1;
    let sentence = verdict
        .lines()
        .find(|line| line.trim_start().starts_with("With "))
        .unwrap();
    let label = sentence.split('"').nth(1).unwrap();
    let row = results.row(0, label).unwrap();
    let broken = (row.records_broken.unwrap() * draft.eyes as f64).round();
    let quoted = if broken == 0.0 {
        "broke none of 16".into()
    } else {
        format!("broke {broken} of 16")
    };
    assert!(
        row.kind == Kind::Attack && sentence.contains(&quoted),
        "{sentence}\n{}",
        draft.text()
    );
    let before = &draft.steps[..draft
        .steps
        .iter()
        .position(|step| step.contains(&format!("{label:?}")))
        .unwrap()];
    let happened = |step: &str| before.iter().any(|earlier| earlier.starts_with(step));
    let has_tokens = ["Salted", "TwoShare", "Bloom", "SIris"]
        .iter()
        .any(|name| draft.schemes[0].starts_with(name));
    assert_eq!(
        sentence.contains("tokens"),
        happened("Leak(from: Tokens)") && has_tokens,
        "{sentence}\n{}",
        draft.text()
    );
    assert_eq!(
        sentence.contains("tapped"),
        happened("Tap"),
        "{sentence}\n{}",
        draft.text()
    );
    assert!(
        !sentence.contains("replacement") || happened("Replace"),
        "{sentence}\n{}",
        draft.text()
    );
    !sentence.contains("nothing leaked")
}
