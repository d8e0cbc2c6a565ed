//! From the messages of a request to knowledge.

use std::collections::BTreeMap;

use super::Attacker;
use super::knowledge::Origin;
use crate::attack::{Access, Public, Reply};
use crate::protocol::{
    About, Actor, Decision, Heard, Message, Party, RecordId, RequestId, Revealed, Ticket, Version,
};
use crate::scheme::{Exposure, Overheard, Scores};
use crate::template::{Bits, Counts};

/// How many standard deviations of luck a search's overheard counts must lead by, for the
/// attacker to take the searcher for the record's user.
const TELLING_LEAD: f64 = 4.5;
/// Neighbouring bits are alike, so however many are compared, luck is that of about so many coins.
const INDEPENDENT_BITS: f64 = 400.0;

/// Who stands at the terminal. The attacker can tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Presenter {
    /// The record's own user.
    User,
    /// Some user, who searches every record.
    Searcher,
    /// The user of another record.
    Impostor,
    /// The attacker, with forgeries that it has made beforehand.
    Forger,
    /// The attacker, who acts on the reply.
    Querier,
}

/// The presentation that a message is part of.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Traffic {
    pub ticket: Ticket,
    pub by: Presenter,
}

/// What has been heard of the requests that are not yet over.
#[derive(Default)]
pub(super) struct OpenRequests {
    heard: BTreeMap<Ticket, BTreeMap<RecordId, Exchange>>,
    /// For each record, how the attacker's own last query went.
    own: BTreeMap<RecordId, Exchange>,
}

/// What was heard of one claim. The terminal may try it several times, each as a new request.
#[derive(Default)]
struct Exchange {
    probes: Overheard,
    tries: BTreeMap<RequestId, Try>,
    decision: Option<(RequestId, Decision)>,
}

/// What was heard of one request.
#[derive(Default)]
struct Try {
    version: Option<Version>,
    /// By piece.
    counts: BTreeMap<usize, Counts>,
    blinded: BTreeMap<usize, Counts>,
    total: Option<Counts>,
    scores: Option<Scores>,
    /// For each probe, the shifts at which it passed.
    matches: Vec<Bits>,
    accepted: Option<Bits>,
}

impl Attacker {
    /// Takes a message that a tap has copied, or that the terminal has sent to the attacker.
    pub fn hear(&mut self, from: Actor, message: &Message, traffic: Option<Traffic>) {
        let origin = match traffic.map(|traffic| traffic.by) {
            Some(Presenter::Forger | Presenter::Querier) => Origin::Taught(self.knowledge.lesson()),
            _ => Origin::Observed,
        };
        if self.knowledge.is_tapping() {
            self.knowledge.note(
                origin,
                Access {
                    traffic: true,
                    ..Access::default()
                },
            );
        }
        let is_true = !self
            .knowledge
            .has_falsified(from.party().and_then(Party::silo));
        self.config.scheme.overhear(message, |about, fact| {
            let exposure = match fact {
                Heard::Opened(_) | Heard::Revealed(Revealed::Piece(..)) if !is_true => return,
                Heard::Stored(exposure) | Heard::Opened(exposure) => exposure,
                Heard::Revealed(Revealed::Piece(number, piece)) => {
                    Exposure::of_piece(number, piece)
                }
                Heard::Revealed(Revealed::Positions(piece, positions)) => Exposure {
                    layout: [(piece, positions.clone())].into(),
                    ..Exposure::default()
                },
                fact => {
                    if let Some(Traffic { ticket, .. }) =
                        traffic.filter(|traffic| traffic.by != Presenter::Forger)
                    {
                        let claims = self.requests.heard.entry(ticket).or_default();
                        claims.entry(about.record).or_default().add(about, fact);
                    }
                    return;
                }
            };
            if let Some(version) = about.version {
                self.knowledge
                    .file_stored(origin, about.record, version, exposure);
            }
        });
    }

    /// Files what was heard of a presentation, now that it is over.
    pub fn close(&mut self, Traffic { ticket, by }: Traffic) {
        for (record, exchange) in self.requests.heard.remove(&ticket).unwrap_or_default() {
            if by == Presenter::Querier {
                self.requests.own.insert(record, exchange);
                continue;
            }
            if !exchange.shows_probes() {
                continue;
            }
            if by == Presenter::User {
                self.knowledge.file_probes(record, ticket, exchange.probes);
                continue;
            }
            let matching = exchange.matching(by);
            if by == Presenter::Searcher {
                self.knowledge.note(
                    Origin::Observed,
                    Access {
                        probes: true,
                        ..Access::default()
                    },
                );
            }
            if !matching.is_empty() {
                self.knowledge
                    .file_probes(record, ticket, exchange.probes.select(&matching));
            }
        }
    }
}

impl OpenRequests {
    /// What the attacker's last query on a record taught it, unless there was no decision.
    pub fn take_reply(&mut self, record: RecordId, public: &Public) -> Option<Reply> {
        let Exchange {
            probes,
            mut tries,
            decision,
        } = self.own.remove(&record)?;
        let (request, decision) = decision?;
        if decision.accepted.is_empty() {
            return Some(Reply::default());
        }
        let heard = tries.remove(&request).unwrap_or_default();
        let total_of = |counts: &BTreeMap<usize, Counts>| {
            public.scheme.total(&Vec::from_iter(counts.values()))
        };
        // A total that leaves pieces out is none.
        let total = if heard.counts.is_empty() {
            heard.total.or_else(|| total_of(&heard.blinded))
        } else {
            total_of(&heard.counts)
        };
        Some(Reply {
            version: heard.version.or(probes.version),
            accepted: decision.accepted.get(0),
            score: heard
                .scores
                .or(decision.scores)
                .map(|scores| scores.under(public.rule.metric)[0]),
            total,
            counts: heard.counts,
            matches: heard.matches.into_iter().next(),
        })
    }
}

impl Exchange {
    fn add(
        &mut self,
        About {
            version, request, ..
        }: About,
        fact: Heard,
    ) {
        let (probes, request) = (&mut self.probes, request.unwrap_or_default());
        let heard = self.tries.entry(request).or_default();
        (probes.version, heard.version) = (version.or(probes.version), version.or(heard.version));
        match fact {
            Heard::Captured(batch) => probes.captured = Some(batch.clone()),
            Heard::Token(token) => probes.token = Some(token),
            Heard::Total(counts) => heard.total = Some(counts.clone()),
            Heard::Decided(decision) => self.decision = Some((request, decision.clone())),
            Heard::Revealed(Revealed::Probes(batch)) => probes.prepared = Some(batch.clone()),
            Heard::Revealed(Revealed::PartOfProbes(piece, part)) => {
                probes.parts.entry(request).or_default().insert(piece, part);
            }
            Heard::Revealed(Revealed::Counts(piece, counts)) => {
                heard.counts.insert(piece, counts.clone());
            }
            Heard::Revealed(Revealed::BlindedCounts(piece, counts)) => {
                heard.blinded.insert(piece, counts.clone());
            }
            Heard::Revealed(Revealed::Matches(matches)) => heard.matches = matches.into(),
            Heard::Revealed(Revealed::Accepted(accepted)) => {
                heard.accepted = Some(accepted.clone())
            }
            Heard::Revealed(Revealed::Scores(scores)) => heard.scores = Some(scores.clone()),
            Heard::Stored(_)
            | Heard::Opened(_)
            | Heard::Revealed(Revealed::Piece(..) | Revealed::Positions(..)) => {}
        }
    }

    fn shows_probes(&self) -> bool {
        let Overheard {
            captured,
            prepared,
            parts,
            ..
        } = &self.probes;
        captured.is_some() || prepared.is_some() || !parts.is_empty()
    }

    /// Those of other people's probes that the attacker can tell to match this record.
    fn matching(&self, by: Presenter) -> Vec<usize> {
        let decided = self
            .decision
            .as_ref()
            .map(|(_, decision)| &decision.accepted);
        if let Some(accepted) = decided.or_else(|| {
            self.tries
                .values()
                .rev()
                .find_map(|heard| heard.accepted.as_ref())
        }) {
            return accepted.indices().collect();
        }
        let last_try = self.tries.values().rfind(|heard| !heard.counts.is_empty());
        let Some(Try { counts, .. }) = last_try.filter(|_| by == Presenter::Searcher) else {
            return Vec::new();
        };
        let counts = Counts::sum(&counts.values().collect::<Vec<_>>());
        let is_telling = |&probe: &usize| {
            (0..counts.alignments())
                .map(|at| counts.get(probe, at))
                .any(|count| {
                    let valid = f64::from(count.valid);
                    let luck = (valid * (1.0 + valid / INDEPENDENT_BITS)).sqrt();
                    valid - 2.0 * f64::from(count.differing) > TELLING_LEAD * luck
                })
        };
        (0..counts.probes()).filter(is_telling).collect()
    }
}
