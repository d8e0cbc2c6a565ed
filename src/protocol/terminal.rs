//! The capture terminal, where users and attackers present probes.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::keeper::Keeper;
use super::session::Session;
use super::turn::{Holdings, Seat};
use super::{
    Actor, ActorConfig, Cheat, Claim, Decision, Message, Party, Prepared, Protocol, RequestId,
    Scheme, Series, Ticket, Told,
};
use crate::sim::{Outbox, Role};

/// Prepares claims, tells the tally of them, and tries again when no decision comes.
pub(super) struct Terminal<P: Protocol> {
    protocol: Arc<P>,
    config: ActorConfig,
    keeper: Keeper,
    /// Durable, so that no number is used twice.
    requests: RequestId,
    open: BTreeMap<RequestId, (Presentation, Session<P::State>)>,
}

struct Presentation {
    presenter: Actor,
    ticket: Ticket,
    series: Series,
    claims: Vec<Prepared>,
    tries: u32,
}

impl<P: Protocol> Terminal<P> {
    pub fn new(protocol: Arc<P>, config: ActorConfig) -> Self {
        Self {
            protocol,
            config,
            keeper: Keeper::new(),
            requests: 0,
            open: BTreeMap::new(),
        }
    }

    fn ask(&mut self, mut presentation: Presentation, out: &mut Outbox<Message>) {
        let (Presentation { ticket, series, .. }, request) = (&presentation, self.requests);
        let claims = presentation
            .claims
            .iter()
            .map(|claim| self.config.scheme.for_tally(claim))
            .collect();
        out.send(
            Actor::Tally,
            Message::Verify {
                request,
                ticket: *ticket,
                series: *series,
                claims,
            },
        );
        out.after(self.config.longest_request(), Message::Timeout(request));
        self.requests += 1;
        presentation.tries += 1;
        self.open
            .insert(request, (presentation, Session::default()));
    }

    fn close(
        &mut self,
        request: RequestId,
        decisions: Option<Arc<[Decision]>>,
        out: &mut Outbox<Message>,
    ) {
        let Some((presentation, _)) = self.open.remove(&request) else {
            return;
        };
        if decisions.is_none() && presentation.tries <= self.config.retries {
            self.ask(presentation, out);
        } else {
            out.hand(
                presentation.presenter,
                Message::Outcome {
                    ticket: presentation.ticket,
                    request,
                    decisions,
                },
            );
        }
    }
}

impl<P: Protocol> Role<Message> for Terminal<P> {
    fn handle(&mut self, from: Actor, message: Message, out: &mut Outbox<Message>) {
        match message {
            Message::Present {
                ticket,
                series,
                claims,
            } => {
                let claims = claims
                    .iter()
                    .map(|claim| self.config.scheme.prepare_claim(claim))
                    .collect();
                self.ask(
                    Presentation {
                        presenter: from,
                        ticket,
                        series,
                        claims,
                        tries: 0,
                    },
                    out,
                );
            }
            Message::Round(round) => {
                if let Some((presentation, session)) = self.open.get_mut(&round.request.id) {
                    let seat = Seat {
                        party: Party::Terminal,
                        config: &self.config,
                        prepared: &presentation.claims,
                        holdings: Holdings::Kept(&self.keeper),
                    };
                    seat.receive(&*self.protocol, session, (from, &round), out);
                }
            }
            Message::Remind(request) => {
                if let Some((_, session)) = self.open.get(&request) {
                    session.log.send_again(out);
                }
            }
            Message::Verdict { request, decisions } => self.close(request, decisions, out),
            Message::Timeout(request) => self.close(request, None, out),
            other => self.keeper.handle(from, other, out),
        }
    }

    fn crash(&mut self) {
        self.keeper.crash();
        self.open.clear();
    }
}

impl Scheme {
    /// What the terminal makes of a claim. One that cheats also skips the distortion.
    pub(crate) fn prepare_claim(&self, claim: &Claim) -> Prepared {
        let (probes, weight) = match claim.cheat {
            Some(cheat @ Cheat::Weigh(weight)) if self.falls_for(cheat) => {
                (self.unprepared(&claim.probes), weight)
            }
            _ => (self.prepare(&claim.probes, claim.token), 1),
        };
        Prepared {
            record: claim.record,
            standings: self.standings(&probes),
            probes: Some(probes),
            token: claim.token,
            weight,
        }
    }

    /// As much of a claim as the tally may be told.
    pub(super) fn for_tally(&self, claim: &Prepared) -> Prepared {
        let told = self.terms().tally_is_told;
        Prepared {
            record: claim.record,
            probes: claim.probes.clone().filter(|_| told == Told::Probes),
            token: claim
                .token
                .filter(|_| told == Told::Probes && self.sends_token()),
            standings: claim.standings.clone().filter(|_| told >= Told::Standings),
            weight: 1,
        }
    }
}
