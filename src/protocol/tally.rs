//! The tally server: it knows each record's version, starts the protocol, and gives the verdict.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::session::Session;
use super::turn::{Holdings, Seat};
use super::{
    Actor, ActorConfig, Conclusion, Decision, Holding, Judgement, LiveClaim, Message, Party, Phase,
    Prepared, Protocol, RecordId, Request, RequestId, Round, Ruling, Series, Turn, Version,
};
use crate::sim::{Outbox, Role};
use crate::template::Bits;
use crate::transform::Rule;

/// Everything but its open requests is durable.
pub(super) struct Tally<P: Protocol> {
    protocol: Arc<P>,
    config: ActorConfig,
    rules: Arc<[Rule]>,
    in_force: usize,
    /// A revoked record has a version and no holding.
    records: BTreeMap<RecordId, (Version, Option<Holding>)>,
    /// A request is taken up once, however often it arrives.
    seen: BTreeSet<RequestId>,
    failures: BTreeMap<(Series, RecordId), u32>,
    open: BTreeMap<RequestId, OpenRequest<P::State>>,
}

struct OpenRequest<State> {
    request: Arc<Request>,
    series: Series,
    claims: Arc<[Prepared]>,
    /// For each claim, and each live one, its record as it stood when the request came.
    rulings: Vec<Ruling>,
    holdings: Vec<Holding>,
    session: Session<State>,
    timeouts: u32,
}

/// [`Protocol::begin`], or what stands in its place later.
type Move<P> =
    fn(&P, &mut <P as Protocol>::State, &mut Turn<<P as Protocol>::Message>) -> Option<()>;

impl<P: Protocol> Tally<P> {
    /// A tally with no records. It must be told its rules before it can decide.
    pub fn new(protocol: Arc<P>, config: ActorConfig) -> Self {
        let (rules, records, seen, failures, open) = Default::default();
        Self {
            protocol,
            config,
            rules,
            in_force: 0,
            records,
            seen,
            failures,
            open,
        }
    }

    fn take_up(
        &mut self,
        id: RequestId,
        series: Series,
        claims: Arc<[Prepared]>,
        out: &mut Outbox<Message>,
    ) {
        let (mut rulings, mut live, mut holdings) = (Vec::new(), Vec::new(), Vec::new());
        for (place, &Prepared { record, .. }) in claims.iter().enumerate() {
            let (version, holding) = self.records.get(&record).cloned().unwrap_or_default();
            rulings.push(Ruling {
                record,
                version,
                is_live: holding.is_some(),
                locked_out: 0,
            });
            if let Some(holding) = holding {
                live.push(LiveClaim {
                    place,
                    record,
                    version,
                });
                holdings.push(holding);
            }
        }
        let oldest_open = self.open.keys().next().map_or(id, |&oldest| oldest.min(id));
        let request = Request::new(id, live, self.rules.clone(), self.in_force, oldest_open);
        let mut open = OpenRequest {
            request,
            series,
            claims,
            rulings,
            holdings,
            session: Session::default(),
            timeouts: 0,
        };
        open.session.log.depth = 1;
        if open.holdings.is_empty() {
            self.close(open, Some(Vec::new()), out);
        } else {
            self.ask(open, P::begin, out);
        }
    }

    /// Makes a move, and then waits, unless that move ended the request or was the last.
    fn ask(&mut self, mut open: OpenRequest<P::State>, make: Move<P>, out: &mut Outbox<Message>) {
        let seat = Seat {
            party: Party::Tally,
            config: &self.config,
            prepared: &open.claims,
            holdings: Holdings::Noted(&open.holdings),
        };
        let mut turn = seat.turn::<P>(&open.request, open.timeouts, &mut open.session.log, out);
        make(&self.protocol, &mut open.session.state, &mut turn);
        match (turn.ending, self.config.wait(open.timeouts)) {
            (None, Some(wait)) => {
                out.after(wait, Message::Timeout(open.request.id));
                self.open.insert(open.request.id, open);
            }
            (ending, _) => self.close(open, ending.flatten(), out),
        }
    }

    fn receive(&mut self, from: Actor, round: &Round, out: &mut Outbox<Message>) {
        let Some(open) = self.open.get_mut(&round.request.id) else {
            return;
        };
        let seat = Seat {
            party: Party::Tally,
            config: &self.config,
            prepared: &open.claims,
            holdings: Holdings::Noted(&open.holdings),
        };
        if let Some(ending) = seat.receive(&*self.protocol, &mut open.session, (from, round), out)
            && let Some(open) = self.open.remove(&round.request.id)
        {
            self.close(open, ending, out);
        }
    }

    fn time_out(&mut self, request: RequestId, out: &mut Outbox<Message>) {
        if let Some(mut open) = self.open.remove(&request) {
            open.timeouts += 1;
            let has_retry = self.config.wait(open.timeouts).is_some();
            self.ask(open, if has_retry { P::retry } else { P::give_up }, out);
        }
    }

    fn close(
        &mut self,
        mut open: OpenRequest<P::State>,
        judgements: Option<Vec<Judgement>>,
        out: &mut Outbox<Message>,
    ) {
        let request = open.request.id;
        let Some(judgements) =
            judgements.filter(|judgements| judgements.len() == open.holdings.len())
        else {
            return out.send(
                Actor::Terminal,
                Message::Verdict {
                    request,
                    decisions: None,
                },
            );
        };
        let mut judgements = judgements.into_iter();
        let decision = |ruling: &mut Ruling| {
            let revoked = Judgement {
                accepted: Bits::zeros(0),
                scores: None,
            };
            let mut judgement = ruling
                .is_live
                .then(|| judgements.next())
                .flatten()
                .unwrap_or(revoked);
            ruling.locked_out = self.lock_out(open.series, ruling.record, &mut judgement);
            Decision {
                record: ruling.record,
                accepted: judgement.accepted,
                scores: judgement.scores,
            }
        };
        let decisions = Some(open.rulings.iter_mut().map(decision).collect());
        let conclusion = Arc::new(Conclusion {
            rulings: open.rulings,
            in_force: open.request.in_force,
            rounds: open.session.log.depth + 1,
            is_partial: self.config.wait(open.timeouts).is_none(),
        });
        out.confide(
            Actor::World,
            Message::Concluded {
                request,
                conclusion,
            },
        );
        out.send(Actor::Terminal, Message::Verdict { request, decisions });
    }

    /// Refuses every probe that comes after too many failures in a row, and says how many did.
    fn lock_out(&mut self, series: Series, record: RecordId, judgement: &mut Judgement) -> usize {
        let lockout = self.config.scheme.setting().defences.lockout;
        let Some(limit) = lockout.filter(|_| series != Series::Impostor) else {
            return 0;
        };
        let (failures, mut locked_out) = (self.failures.entry((series, record)).or_default(), 0);
        for probe in 0..judgement.accepted.len() {
            if *failures >= limit {
                judgement.accepted.set(probe, false);
                if let Some(scores) = &mut judgement.scores {
                    scores.refuse(probe);
                }
                locked_out += 1;
            } else if judgement.accepted.get(probe) {
                *failures = 0;
            } else {
                *failures += 1;
            }
        }
        locked_out
    }
}

impl<P: Protocol> Role<Message> for Tally<P> {
    fn handle(&mut self, from: Actor, message: Message, out: &mut Outbox<Message>) {
        match message {
            Message::Verify {
                request,
                series,
                claims,
                ..
            } if self.seen.insert(request) => self.take_up(request, series, claims, out),
            Message::Round(round) => self.receive(from, &round, out),
            Message::Timeout(request) => self.time_out(request, out),
            Message::Commit { version, holdings } => {
                for (record, holding) in holdings.iter() {
                    let held = self.records.entry(*record).or_default();
                    if held.0 < version {
                        *held = (version, holding.clone());
                    }
                }
                out.send(
                    from,
                    Message::Done {
                        version,
                        phase: Phase::Commit,
                    },
                );
            }
            Message::Enforce { rules, in_force } => (self.rules, self.in_force) = (rules, in_force),
            Message::Breach { ticket, records } => {
                let loot = records.iter().filter_map(|&record| {
                    let (version, holding) = self.records.get(&record)?;
                    Some((record, *version, holding.as_ref()?.exposed()))
                });
                out.hand(
                    from,
                    Message::Loot {
                        ticket,
                        loot: loot.collect(),
                    },
                );
            }
            _ => {}
        }
    }

    fn crash(&mut self) {
        self.open.clear();
    }
}
