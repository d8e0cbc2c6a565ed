//! Flaws planted in the actors, each of which the search must find and shrink.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::*;
use crate::protocol::{
    Actor, Decision, Message, Opaque, Party, Phase, RecordId, Request, RequestId, Round, Version,
    counting,
};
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

/// Takes any of the protocol's messages for one of the newest request that this party has heard of.
fn take_for_latest_request(
    latest: &mut Option<Arc<Request>>,
    party: &mut BoxedRole,
    from: Actor,
    mut message: Message,
    out: &mut Outbox<Message>,
) {
    if let Message::Round(round) = &mut message {
        latest.take_if(|latest| latest.id < round.request.id);
        round.request = latest.get_or_insert_with(|| round.request.clone()).clone();
    }
    party.handle(from, message, out);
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
                if let Message::Round(round) = &mut message
                    && let counting::Message::Answer { piece, counts } = round.body.get()
                    && !seen.insert((round.request.id, *piece))
                {
                    let piece = (0..4)
                        .find(|&missing| seen.insert((round.request.id, missing)))
                        .unwrap_or(*piece);
                    round.body = Opaque::new(counting::Message::Answer {
                        piece,
                        counts: counts.clone(),
                    });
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
                let Message::Round(asked) = message else {
                    match &message {
                        Message::Store { version, holdings } => {
                            written.entry(*version).or_default().0 =
                                holdings.iter().map(|holding| holding.0).collect();
                        }
                        Message::Written(version) => written.entry(*version).or_default().1 = true,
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
                let Request {
                    id,
                    mut claims,
                    ref rules,
                    in_force,
                    oldest_open,
                    ..
                } = Request::clone(&asked.request);
                for claim in &mut claims {
                    claim.version = newest(&claim.record).unwrap_or(claim.version);
                }
                let request = Request::new(id, claims, rules.clone(), in_force, oldest_open);
                silo.handle(from, Message::Round(Round { request, ..asked }), out);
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
        flawed(actor == Party::Tally, tally, take_for_latest_request)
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
                    ref holdings,
                } if holdings[0].1.is_none() => out.send(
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
    assert!(is_wrong(found));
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

#[test]
fn a_silo_that_passes_its_shares_on_when_it_is_reminded() {
    let plant: Plant = |actor, silo| {
        flawed(
            actor == Party::Silo(1),
            silo,
            |shares: &mut Option<Message>, silo, from, message, out| {
                match &message {
                    Message::Round(_) if from == Actor::Terminal => *shares = Some(message.clone()),
                    Message::Remind(_) => shares
                        .iter()
                        .for_each(|shares| out.send(Actor::Tally, shares.clone())),
                    _ => {}
                }
                silo.handle(from, message, out);
            },
        )
    };
    assert_eq!(
        find("Shared(reveal: Decision)", Some(plant)),
        Some(Check::UndeclaredTraffic)
    );
}

/// In place of a message that doesn't come, it takes its own of that round.
#[test]
fn a_silo_that_goes_on_without_its_neighbour() {
    let plant: Plant = |actor, silo| {
        flawed(
            matches!(actor, Party::Silo(_)),
            silo,
            |last: &mut Option<Round>, silo, from, message, out| {
                let stand_in = last.clone().filter(|sent| matches!(message, Message::Remind(request) if request == sent.request.id));
                silo.handle(from, stand_in.map_or(message, Message::Round), out);
                for envelope in &out.envelopes {
                    if let (Actor::Silo(_), Message::Round(sent)) = (envelope.to, &envelope.message)
                    {
                        *last = Some(sent.clone());
                    }
                }
            },
        )
    };
    assert!(is_wrong(find("Shared(reveal: Decision)", Some(plant))));
}
