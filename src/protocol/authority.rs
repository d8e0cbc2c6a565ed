//! The enrolment authority. It keeps nothing once the holdings are stored.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{
    Actor, ActorConfig, Holding, Issue, Message, Party, Phase, RecordId, Subject, Version,
};
use crate::random::stream;

use crate::sim::{Micros, Outbox, Role};

/// Turns captures into records, in three phases.
pub(super) struct Authority {
    config: ActorConfig,
    jobs: BTreeMap<Version, Job>,
}

struct Job {
    phase: Phase,
    /// What each actor that has not yet finished this phase must be told.
    unanswered: BTreeMap<Actor, Message>,
    /// What the tally will be told.
    for_tally: Arc<[(RecordId, Option<Holding>)]>,
    tries: u32,
    deadline: Micros,
}

impl Authority {
    pub fn new(config: ActorConfig) -> Self {
        Self {
            config,
            jobs: BTreeMap::new(),
        }
    }

    fn begin(&mut self, version: Version, subjects: &[Subject], out: &mut Outbox<Message>) {
        let scheme = &self.config.scheme;
        let (mut issues, mut for_tally) = (Vec::new(), Vec::new());
        let mut for_others = BTreeMap::<Party, Vec<_>>::new();
        for &Subject {
            record,
            generation,
            ref captures,
        } in subjects
        {
            if captures.is_empty() {
                for_tally.push((record, None));
                continue;
            }
            let random = &mut stream(
                self.config.seed,
                "enrolment",
                &[record.into(), generation.into()],
            );
            let enrolment = scheme.enrol(captures, record.0, out.now(), random);
            let mut holdings = scheme.holdings(&enrolment, random);
            let pieces = holdings.values().flat_map(|holding| &holding.pieces);
            issues.push(Issue {
                record,
                enrolment,
                bytes: pieces.map(|(_, piece)| piece.bytes).sum(),
            });
            for_tally.push((record, holdings.remove(&Party::Tally)));
            for (party, holding) in holdings {
                for_others.entry(party).or_default().push((record, holding));
            }
        }
        out.hand(
            Actor::World,
            Message::Issued {
                version,
                records: issues.into(),
            },
        );
        let store = |(party, holdings): (Party, Vec<_>)| {
            (
                party.into(),
                Message::Store {
                    version,
                    holdings: holdings.into(),
                },
            )
        };
        let unanswered = for_others.into_iter().map(store).collect();
        self.jobs.insert(
            version,
            Job {
                phase: Phase::Store,
                unanswered,
                for_tally: for_tally.into(),
                tries: 0,
                deadline: 0,
            },
        );
        self.proceed(version, out);
    }

    /// Starts the next phase if this one is over, and asks whoever has yet to answer.
    fn proceed(&mut self, version: Version, out: &mut Outbox<Message>) {
        let Some(job) = self.jobs.get_mut(&version) else {
            return;
        };
        if job.unanswered.is_empty() && job.phase != Phase::Retire {
            job.advance(version, &self.config);
        }
        if job.unanswered.is_empty() || job.tries > self.config.retries {
            // Old pieces that a silo failed to delete can still leak, but no longer match.
            out.hand(
                Actor::World,
                Message::Enrolled {
                    ticket: version,
                    committed: job.phase == Phase::Retire,
                },
            );
            self.jobs.remove(&version);
            return;
        }
        job.unanswered
            .iter()
            .for_each(|(&actor, message)| out.send(actor, message.clone()));
        (job.tries, job.deadline) = (job.tries + 1, out.now() + self.config.timeout);
        out.after(self.config.timeout, Message::Timeout(version));
    }
}

impl Job {
    fn advance(&mut self, version: Version, config: &ActorConfig) {
        self.tries = 0;
        if self.phase == Phase::Store {
            self.phase = Phase::Commit;
            self.unanswered.insert(
                Actor::Tally,
                Message::Commit {
                    version,
                    holdings: self.for_tally.clone(),
                },
            );
            return;
        }
        self.phase = Phase::Retire;
        let records: Arc<[RecordId]> = std::mem::take(&mut self.for_tally)
            .iter()
            .map(|(record, _)| *record)
            .collect();
        let retire = |party: Party| {
            (
                party.into(),
                Message::Retire {
                    version,
                    records: records.clone(),
                },
            )
        };
        self.unanswered = config.scheme.keepers().map(retire).collect();
    }
}

impl Role<Message> for Authority {
    fn handle(&mut self, from: Actor, message: Message, out: &mut Outbox<Message>) {
        match message {
            Message::Enrol { ticket, subjects } => self.begin(ticket, &subjects, out),
            Message::Breach { ticket, .. } => out.hand(
                from,
                Message::Loot {
                    ticket,
                    loot: Arc::default(),
                },
            ),
            Message::Done { version, phase } => {
                let Some(job) = self.jobs.get_mut(&version).filter(|job| job.phase == phase) else {
                    return;
                };
                if job.unanswered.remove(&from).is_some() && job.unanswered.is_empty() {
                    self.proceed(version, out);
                }
            }
            // The timer of an earlier phase is no time-out of this one.
            Message::Timeout(version)
                if self
                    .jobs
                    .get(&version)
                    .is_some_and(|job| job.deadline == out.now()) =>
            {
                self.proceed(version, out);
            }
            _ => {}
        }
    }

    fn crash(&mut self) {
        self.jobs.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::population::{Population, Synthetic};
    use crate::protocol::ProtocolDesign;
    use crate::protocol::counting::Whole;
    use crate::sim::{Envelope, Log, Route, Scheduler, block_on};
    use crate::transform::tests::pipeline;

    #[test]
    fn it_forgets_captures_and_pieces_once_they_are_stored() {
        let population = Population::synthetic(&Synthetic::default(), 0);
        let scheme = Arc::new(Whole {}.build(pipeline(population.geometry(), 8)).unwrap());
        let subjects: Arc<[Subject]> = [Subject {
            record: RecordId(0),
            generation: 0,
            captures: population.eye(0),
        }]
        .into();
        let (captures, mut pieces) = (Arc::downgrade(&subjects), Vec::new());
        block_on(async {
            let mut sim = Scheduler::new(stream(0, "network", &[]), Log::default());
            sim.spawn(
                Actor::Authority,
                Box::new(Authority::new(ActorConfig {
                    scheme,
                    seed: 0,
                    timeout: 1,
                    retries: 0,
                })),
            );
            let from = |from, message| Envelope {
                from,
                to: Actor::Authority,
                route: Route::Direct,
                message,
            };
            for sent in sim
                .deliver(
                    from(
                        Actor::World,
                        Message::Enrol {
                            ticket: 1,
                            subjects,
                        },
                    ),
                    Vec::new(),
                )
                .await
                .unwrap()
            {
                if let Message::Store { holdings, .. } = sent.message {
                    pieces.push(Arc::downgrade(&holdings[0].1.pieces[0].1));
                }
            }
            assert_eq!(
                (captures.strong_count(), pieces[0].strong_count()),
                (0, 1),
                "it may yet have to send the piece again"
            );
            let stored = Message::Done {
                version: 1,
                phase: Phase::Store,
            };
            sim.deliver(from(Actor::Silo(0), stored), Vec::new())
                .await
                .unwrap();
            assert_eq!(pieces[0].strong_count(), 0);
        });
    }
}
