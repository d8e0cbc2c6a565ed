//! Flaws planted in the actors, each of which the search must find and shrink.

use std::collections::{BTreeMap, BTreeSet};

use super::*;
use crate::protocol::{Actor, Decision, Message, Party, Phase, RecordId, RequestId, Version};
use crate::sim::{Outbox, Role};
use crate::template::Bits;
use crate::world::Plant;

type BoxedRole = Box<dyn Role<Message>>;
type Flaw<S> = fn(&mut S, &mut BoxedRole, Actor, Message, &mut Outbox<Message>);

/// A sound actor whose messages first pass through a flaw with a memory of its own.
struct Flawed<S> {
    sound: BoxedRole,
    memory: S,
    flaw: Flaw<S>,
}

impl<S: 'static> Role<Message> for Flawed<S> {
    fn handle(&mut self, from: Actor, message: Message, out: &mut Outbox<Message>) {
        (self.flaw)(&mut self.memory, &mut self.sound, from, message, out);
    }

    fn crash(&mut self) {
        self.sound.crash();
    }
}

fn flawed<S: Default + 'static>(applies: bool, sound: BoxedRole, flaw: Flaw<S>) -> BoxedRole {
    if applies {
        Box::new(Flawed {
            sound,
            memory: S::default(),
            flaw,
        })
    } else {
        sound
    }
}

fn scenario(scheme: &str) -> Scenario {
    let steps = r#"[Enrol(), Genuine(label: "genuine"), Replace(), Impostor(label: "impostor")]"#;
    let rules = "[Rule(metric: Hamming, threshold: 0.4)]";
    Scenario::parse(&format!(
        "Scenario(population: Synthetic(), schemes: [{scheme}], rules: {rules}, steps: {steps})"
    ))
    .unwrap()
}

/// Finds the flaw within 1,000 runs, and checks that the shrunk file is short and fails the same way.
fn find(scheme: &str, plant: Option<Plant>) -> Option<Check> {
    let (options, watch) = (
        Options::default(),
        Watch {
            plant,
            ..Watch::default()
        },
    );
    let found = explore(&scenario(scheme), Search::default(), &options, &watch)
        .unwrap()
        .counterexample
        .expect("a counterexample");
    assert!(found.steps() <= 8, "{}", found.to_ron());
    println!(
        "run {}, {} steps:\n{}",
        found.run,
        found.steps(),
        found.to_ron()
    );
    let run = Scenario::parse(&found.to_ron())
        .unwrap()
        .plan(&options)
        .unwrap()
        .settle(&options)
        .unwrap();
    let mut checks = Vec::new();
    let ended = run.simulate(&options, &|_, _| Some(watch.clone()), &mut |_, outcome| {
        checks.extend(outcome.observed.violations.into_keys());
        Ok(())
    });
    assert_eq!(
        (checks.first().copied(), ended.is_err()),
        (found.failure.check, found.failure.check.is_none())
    );
    found.failure.check
}

fn find_planted(plant: Plant) -> Option<Check> {
    find("Split(division: Block, silos: 4)", Some(plant))
}

fn is_wrong(check: Option<Check>) -> bool {
    matches!(
        check,
        Some(Check::WrongAcceptance | Check::WrongRefusal | Check::WrongScore)
    )
}

#[test]
fn a_decision_that_is_turned_into_a_refusal() {
    let found = find_planted(|actor, terminal| {
        flawed(
            actor == Party::Terminal,
            terminal,
            |(), terminal, from, mut message, out| {
                if let Message::Verdict {
                    decisions: Some(decisions),
                    ..
                } = &mut message
                {
                    let refused = |decision: &Decision| Decision {
                        accepted: Bits::zeros(decision.accepted.len()),
                        ..decision.clone()
                    };
                    *decisions = decisions.iter().map(refused).collect();
                }
                terminal.handle(from, message, out);
            },
        )
    });
    assert_eq!(found, Some(Check::WrongRefusal));
}

#[test]
fn a_duplicate_that_is_counted() {
    assert!(is_wrong(find_planted(|actor, tally| {
        flawed(
            actor == Party::Tally,
            tally,
            |seen: &mut BTreeSet<(RequestId, usize)>, tally, from, mut message, out| {
                if let Message::Answer { request, piece, .. } = &mut message
                    && !seen.insert((*request, *piece))
                {
                    *piece = (0..4)
                        .find(|&missing| seen.insert((*request, missing)))
                        .unwrap_or(*piece);
                }
                tally.handle(from, message, out);
            },
        )
    })));
}

#[test]
fn versions_that_are_mixed() {
    assert!(is_wrong(find_planted(|actor, silo| {
        flawed(
            actor == Party::Silo(1),
            silo,
            |written: &mut BTreeMap<Version, (Vec<RecordId>, bool)>, silo, from, message, out| {
                let Message::Query {
                    request,
                    piece,
                    asks,
                } = message
                else {
                    match &message {
                        Message::Store { version, pieces } => {
                            written.entry(*version).or_default().0 =
                                pieces.iter().map(|piece| piece.0).collect();
                        }
                        Message::Timeout(version) => written.entry(*version).or_default().1 = true,
                        _ => {}
                    }
                    return silo.handle(from, message, out);
                };
                let newest = |record: &RecordId| {
                    let mut versions = written.iter().rev();
                    versions
                        .find(|(_, (records, is_durable))| *is_durable && records.contains(record))
                        .map(|(version, _)| *version)
                };
                let latest = asks
                    .iter()
                    .map(|(record, asked, query)| {
                        (*record, newest(record).unwrap_or(*asked), query.clone())
                    })
                    .collect();
                silo.handle(
                    from,
                    Message::Query {
                        request,
                        piece,
                        asks: latest,
                    },
                    out,
                );
                if let Message::Answer { answers, .. } = &mut out.envelopes[0].message {
                    *answers = asks
                        .iter()
                        .zip(answers.iter())
                        .map(|((record, asked, _), (.., answer))| (*record, *asked, answer.clone()))
                        .collect();
                }
            },
        )
    })));
}

#[test]
fn a_missing_silo_that_is_skipped() {
    assert_eq!(
        find("Split(division: Block, silos: 2, missing: Skip)", None),
        Some(Check::WrongAcceptance)
    );
}

#[test]
fn an_acknowledgement_before_the_write() {
    let found = find_planted(|actor, silo| {
        flawed(
            matches!(actor, Party::Silo(_)),
            silo,
            |(), silo, from, message, out| {
                if let Message::Store { version, .. } = message {
                    out.send(
                        from,
                        Message::Done {
                            version,
                            phase: Phase::Store,
                        },
                    );
                }
                silo.handle(from, message, out);
            },
        )
    });
    assert_eq!(found, Some(Check::LostEnrolment));
}

#[test]
fn a_stale_reply_that_is_taken() {
    assert!(is_wrong(find_planted(|actor, tally| {
        flawed(
            actor == Party::Tally,
            tally,
            |latest: &mut RequestId, tally, from, mut message, out| {
                match &mut message {
                    Message::Verify { request, .. } => *latest = *request,
                    Message::Answer { request, .. } => *request = *latest,
                    _ => {}
                }
                tally.handle(from, message, out);
            },
        )
    })));
}

#[test]
fn a_revocation_that_is_ignored() {
    let found = find_planted(|actor, role| {
        flawed(
            actor != Party::Authority,
            role,
            |(), role, from, message, out| match message {
                Message::Commit {
                    version,
                    ref entries,
                } if entries[0].1.is_none() => out.send(
                    from,
                    Message::Done {
                        version,
                        phase: Phase::Commit,
                    },
                ),
                Message::Retire { version, .. } => out.send(
                    from,
                    Message::Done {
                        version,
                        phase: Phase::Retire,
                    },
                ),
                _ => role.handle(from, message, out),
            },
        )
    });
    assert_eq!(found, Some(Check::WrongAcceptance));
}

#[test]
fn a_piece_that_leaves_its_silo() {
    let found = find_planted(|actor, silo| {
        flawed(
            actor == Party::Silo(0),
            silo,
            |(), silo, from, message, out| {
                if matches!(message, Message::Store { .. }) {
                    out.send(Actor::Tally, message.clone());
                }
                silo.handle(from, message, out);
            },
        )
    });
    assert_eq!(found, Some(Check::UndeclaredTraffic));
}

#[test]
fn a_tally_that_never_recovers_from_a_duplicate() {
    let found = find_planted(|actor, tally| {
        flawed(
            actor == Party::Tally,
            tally,
            |(seen, jammed): &mut (BTreeSet<RequestId>, bool), tally, from, message, out| {
                *jammed |=
                    matches!(message, Message::Verify { request, .. } if !seen.insert(request));
                if !*jammed {
                    tally.handle(from, message, out);
                }
            },
        )
    });
    assert_eq!(found, Some(Check::NoProgress));
}

#[test]
fn a_terminal_with_no_time_out_is_named_and_does_not_hang() {
    let plant: Plant = |actor, terminal| {
        flawed(
            actor == Party::Terminal,
            terminal,
            |(), terminal, from, message, out| {
                if !matches!(message, Message::Timeout(_)) {
                    terminal.handle(from, message, out);
                }
            },
        )
    };
    assert_eq!(find_planted(plant), None);
    let watch = Watch {
        plant: Some(plant),
        ..Watch::default()
    };
    let found = explore(
        &scenario("Whole()"),
        Search::default(),
        &Options::default(),
        &watch,
    )
    .unwrap()
    .counterexample
    .unwrap();
    assert!(
        found
            .failure
            .what
            .contains("the world still waits for Terminal"),
        "{}",
        found.failure
    );
}
