//! The capture terminal, where users and attackers present probes.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::cutting::Cuttings;
use super::shelf::Shelf;
use super::{Actor, Charter, Claim, Decision, Message, Phase, RequestId, Series, Ticket, Version};
use crate::scheme::{Cutter, Exposure, Layout};
use crate::sim::{Outbox, Role};

/// Passes claims to the tally, and tries again when no decision comes.
pub struct Terminal {
    charter: Charter,
    layouts: Shelf<Layout>,
    /// Durable, so that no number is used twice.
    requests: RequestId,
    open: BTreeMap<RequestId, Visit>,
}

struct Visit {
    presenter: Actor,
    ticket: Ticket,
    series: Series,
    /// With their probes prepared.
    claims: Vec<Claim>,
    cuttings: Option<Cuttings>,
    tries: u32,
}

impl Terminal {
    pub fn new(charter: Charter) -> Self {
        Self {
            charter,
            layouts: Shelf::new(),
            requests: 0,
            open: BTreeMap::new(),
        }
    }

    fn ask(&mut self, visit: Visit, out: &mut Outbox<Message>) {
        let (scheme, request) = (&self.charter.scheme, self.requests);
        self.requests += 1;
        let for_tally = |claim: &Claim| Claim {
            record: claim.record,
            probes: claim
                .probes
                .clone()
                .filter(|_| scheme.terms().cutter == Cutter::Tally),
            token: claim.token.filter(|_| scheme.sends_token()),
        };
        let claims = visit.claims.iter().map(for_tally).collect();
        let standings = visit
            .claims
            .iter()
            .filter_map(|claim| scheme.standings(claim.probes.as_ref()?))
            .collect();
        out.send(
            Actor::Tally,
            Message::Verify {
                request,
                ticket: visit.ticket,
                series: visit.series,
                claims,
                standings,
            },
        );
        // Long enough for the tally to use up its own retries.
        out.after(
            (u64::from(self.charter.rounds()) + 1) * self.charter.timeout,
            Message::Timeout(request),
        );
        self.open.insert(
            request,
            Visit {
                cuttings: None,
                tries: visit.tries + 1,
                ..visit
            },
        );
    }

    fn close(
        &mut self,
        request: RequestId,
        decisions: Option<Arc<[Decision]>>,
        out: &mut Outbox<Message>,
    ) {
        let Some(visit) = self.open.remove(&request) else {
            return;
        };
        if decisions.is_none() && visit.tries <= self.charter.retries {
            self.ask(visit, out);
        } else {
            out.hand(
                visit.presenter,
                Message::Outcome {
                    ticket: visit.ticket,
                    request,
                    decisions,
                },
            );
        }
    }

    /// Cuts up the probes of an open request, unless a layout has been retired meanwhile.
    fn cut(&mut self, request: RequestId, versions: &[Option<Version>]) -> Option<&Cuttings> {
        let visit = self.open.get_mut(&request)?;
        if visit.cuttings.is_none() {
            let live = visit
                .claims
                .iter()
                .zip(versions)
                .filter_map(|(claim, version)| Some((claim, (*version)?)));
            let claims: Option<Vec<_>> = live
                .map(|(claim, version)| {
                    Some((claim, version, self.layouts.get(claim.record, version)?))
                })
                .collect();
            visit.cuttings = Some(Cuttings::new(&self.charter, request, &claims?));
        }
        visit.cuttings.as_ref()
    }
}

impl Role<Message> for Terminal {
    fn handle(&mut self, from: Actor, message: Message, out: &mut Outbox<Message>) {
        match message {
            Message::Present {
                ticket,
                series,
                claims,
            } => {
                let prepare = |claim: &Claim| Claim {
                    probes: claim
                        .probes
                        .as_ref()
                        .map(|probes| self.charter.scheme.prepare(probes, claim.token)),
                    ..claim.clone()
                };
                let claims = claims.iter().map(prepare).collect();
                self.ask(
                    Visit {
                        presenter: from,
                        ticket,
                        series,
                        claims,
                        cuttings: None,
                        tries: 0,
                    },
                    out,
                );
            }
            Message::Cut {
                request,
                versions,
                wanted,
            } => {
                if let Some(cuttings) = self.cut(request, &versions) {
                    cuttings.send(request, &wanted, out);
                }
            }
            Message::Verdict { request, decisions } => self.close(request, decisions, out),
            Message::Timeout(request) => self.close(request, None, out),
            Message::Equip { version, layouts } => {
                for (record, layout) in layouts.iter() {
                    if let Some(place) = self.layouts.place(*record, version) {
                        place.clone_from(layout);
                    }
                }
                out.send(
                    from,
                    Message::Done {
                        version,
                        phase: Phase::Store,
                    },
                );
            }
            Message::Retire { version, records } => {
                self.layouts.retire(&records, version);
                out.send(
                    from,
                    Message::Done {
                        version,
                        phase: Phase::Retire,
                    },
                );
            }
            Message::Breach { ticket, records } => {
                let layouts = self.layouts.copy(&records);
                let loot = layouts.map(|(record, version, layout)| {
                    (record, version, Exposure::of_layout(layout))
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
