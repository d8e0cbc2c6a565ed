//! From the messages of a request to knowledge.

use std::collections::BTreeMap;

use super::Attacker;
use super::knowledge::Origin;
use crate::attack::{Access, Public, Reply};
use crate::protocol::{
    Actor, Decision, Message, RecordId, RequestId, Revealed, Ticket, Version, revealed,
};
use crate::scheme::{Custody, Overheard, Scores};
use crate::template::Counts;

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
    counts: BTreeMap<RequestId, (Version, BTreeMap<usize, Counts>)>,
    scores: BTreeMap<RequestId, Scores>,
    decision: Option<(RequestId, Decision)>,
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
        let sender = if let Actor::Silo(silo) = from {
            Some(silo)
        } else {
            None
        };
        let is_true = !self.knowledge.has_falsified(sender);
        revealed(message, |record, fact| match fact {
            Revealed::Fetched { .. } | Revealed::Opened { .. } if !is_true => {}
            Revealed::Stored { version, exposure }
            | Revealed::Fetched { version, exposure }
            | Revealed::Opened { version, exposure } => {
                self.knowledge
                    .file_stored(origin, record, version, exposure);
            }
            fact => {
                if let Some(Traffic { ticket, .. }) =
                    traffic.filter(|traffic| traffic.by != Presenter::Forger)
                {
                    let claims = self.requests.heard.entry(ticket).or_default();
                    claims.entry(record).or_default().add(fact);
                }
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
            let matching = exchange.matching(by, self.config.scheme.terms().blind);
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
            mut counts,
            scores,
            decision,
        } = self.own.remove(&record)?;
        let (request, decision) = decision?;
        if decision.accepted.is_empty() {
            return Some(Reply::default());
        }
        let (version, counts) = counts.remove(&request).unzip();
        let (counts, terms) = (counts.unwrap_or_default(), public.scheme.terms());
        let all: Vec<_> = counts
            .iter()
            .map(|(&piece, counts)| (piece, counts))
            .collect();
        let total =
            (all.len() == terms.silos).then(|| public.scheme.total(&all, &Custody::default()));
        let scores = scores.get(&request).or(decision.scores.as_ref());
        Some(Reply {
            version: version.or(probes.version),
            accepted: decision.accepted.get(0),
            score: scores.map(|scores| scores.under(public.rule.metric)[0]),
            total: total.flatten(),
            counts: if terms.blind { BTreeMap::new() } else { counts },
        })
    }
}

impl Exchange {
    fn add(&mut self, fact: Revealed) {
        let heard = &mut self.probes;
        match fact {
            Revealed::Captured { probes, token } => {
                (heard.captured, heard.token) = (Some(probes.clone()), token.or(heard.token));
            }
            Revealed::Prepared { probes, token } => {
                (heard.prepared, heard.token) = (Some(probes.clone()), token.or(heard.token));
            }
            Revealed::Queried {
                request,
                version,
                piece,
                query,
            } => {
                heard.version = Some(version);
                if query.has_probes() {
                    heard
                        .queries
                        .entry(request)
                        .or_default()
                        .insert(piece, query.clone());
                }
            }
            Revealed::Counted {
                request,
                version,
                piece,
                counts,
            } => {
                let (_, by_piece) = self
                    .counts
                    .entry(request)
                    .or_insert((version, BTreeMap::new()));
                by_piece.insert(piece, counts.clone());
            }
            Revealed::Scored { request, scores } => {
                self.scores.insert(request, scores.clone());
            }
            Revealed::Decided { request, decision } => {
                self.decision = Some((request, decision.clone()))
            }
            Revealed::Stored { .. } | Revealed::Fetched { .. } | Revealed::Opened { .. } => {}
        }
    }

    fn shows_probes(&self) -> bool {
        let Overheard {
            captured,
            prepared,
            queries,
            ..
        } = &self.probes;
        captured.is_some() || prepared.is_some() || !queries.is_empty()
    }

    /// Those of other people's probes that the attacker can tell to match this record.
    fn matching(&self, by: Presenter, is_blinded: bool) -> Vec<usize> {
        if let Some((_, decision)) = &self.decision {
            return decision.accepted.indices().collect();
        }
        let last_try = self.counts.values().next_back();
        let Some((_, counts)) = last_try.filter(|_| by == Presenter::Searcher && !is_blinded)
        else {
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
