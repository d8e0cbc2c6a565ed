//! The enrolment authority. It keeps nothing once the pieces are stored.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Actor, ActorConfig, Entry, Issue, Message, Phase, RecordId, Subject, Version};
use crate::random::stream;
use crate::scheme::{Cutter, Layout};
use crate::sim::{Micros, Outbox, Role};

/// Turns captures into records, in three phases.
pub struct Authority {
    config: ActorConfig,
    jobs: BTreeMap<Version, Job>,
}

struct Job {
    phase: Phase,
    /// What each actor that has not yet finished this phase must be told.
    unanswered: BTreeMap<Actor, Message>,
    /// What the tally will be told.
    entries: Arc<[(RecordId, Option<Entry>)]>,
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
        let terms = scheme.terms();
        let mut pieces = vec![Vec::new(); terms.silos];
        let (mut issues, mut entries, mut layouts) = (Vec::new(), Vec::new(), Vec::new());
        for &Subject {
            record,
            generation,
            ref captures,
        } in subjects
        {
            if captures.is_empty() {
                entries.push((record, None));
                continue;
            }
            let random = &mut stream(
                self.config.seed,
                "enrolment",
                &[record.into(), generation.into()],
            );
            let made = scheme.enrol(captures, record.0, out.now(), random);
            let bytes =
                made.pieces.iter().map(|piece| piece.bytes()).sum::<u64>() * terms.replicas as u64;
            for (number, piece) in made.pieces.into_iter().enumerate() {
                scheme
                    .holders(number)
                    .for_each(|silo| pieces[silo].push((record, number, piece.clone())));
            }
            let cuts = terms.cutter == Cutter::Tally && !terms.joins;
            let layout = if cuts {
                made.layout.clone()
            } else {
                Layout::default()
            };
            let (token, key) = (made.token, made.custody.key);
            issues.push(Issue {
                record,
                token,
                key,
                reference: made.reference,
                stored: made.stored,
                bytes,
            });
            entries.push((
                record,
                Some(Entry {
                    layout,
                    custody: made.custody,
                }),
            ));
            layouts.push((record, made.layout));
        }
        out.hand(
            Actor::World,
            Message::Issued {
                version,
                records: issues.into(),
            },
        );

        let stores = (0..).zip(pieces).filter(|(_, pieces)| !pieces.is_empty());
        let mut unanswered: BTreeMap<_, _> = stores
            .map(|(silo, pieces)| {
                (
                    Actor::Silo(silo),
                    Message::Store {
                        version,
                        pieces: pieces.into(),
                    },
                )
            })
            .collect();
        if terms.cutter == Cutter::Terminal && !layouts.is_empty() {
            unanswered.insert(
                Actor::Terminal,
                Message::Equip {
                    version,
                    layouts: layouts.into(),
                },
            );
        }
        self.jobs.insert(
            version,
            Job {
                phase: Phase::Store,
                unanswered,
                entries: entries.into(),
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
                    entries: self.entries.clone(),
                },
            );
            return;
        }
        self.phase = Phase::Retire;
        let records: Arc<[RecordId]> = std::mem::take(&mut self.entries)
            .iter()
            .map(|(record, _)| *record)
            .collect();
        let terms = config.scheme.terms();
        let terminal = (terms.cutter == Cutter::Terminal).then_some(Actor::Terminal);
        let holders = (0..terms.silos as u16).map(Actor::Silo).chain(terminal);
        self.unanswered = holders
            .map(|actor| {
                (
                    actor,
                    Message::Retire {
                        version,
                        records: records.clone(),
                    },
                )
            })
            .collect();
    }
}

impl Role<Message> for Authority {
    fn handle(&mut self, from: Actor, message: Message, out: &mut Outbox<Message>) {
        match message {
            Message::Enrol { ticket, subjects } => self.begin(ticket, &subjects, out),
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
    use crate::scheme::Whole;
    use crate::sim::{Envelope, Log, Route, Scheduler, block_on};

    #[test]
    fn it_forgets_captures_and_pieces_once_they_are_stored() {
        let population = Population::synthetic(&Synthetic::default(), 0);
        let scheme =
            Arc::new(crate::scheme::tests::assemble(&Whole {}, population.geometry(), 8).unwrap());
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
                if let Message::Store { pieces: sent, .. } = sent.message {
                    pieces.push(Arc::downgrade(&sent[0].2));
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
