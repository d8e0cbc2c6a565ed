//! The capture terminal, where users and attackers present probes.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::cutting::Queries;
use super::store::VersionedStore;
use super::{
    Actor, ActorConfig, Claim, Decision, Message, Phase, RequestId, Series, Ticket, Version,
};
use crate::scheme::{Cutter, Exposure, Layout};
use crate::sim::{Outbox, Role};

/// Passes claims to the tally, and tries again when no decision comes.
pub struct Terminal {
    config: ActorConfig,
    layouts: VersionedStore<Layout>,
    /// Durable, so that no number is used twice.
    requests: RequestId,
    open: BTreeMap<RequestId, OpenRequest>,
}

struct OpenRequest {
    presenter: Actor,
    ticket: Ticket,
    series: Series,
    /// With their probes prepared.
    claims: Vec<Claim>,
    queries: Option<Queries>,
    tries: u32,
}

impl Terminal {
    pub fn new(config: ActorConfig) -> Self {
        Self {
            config,
            layouts: VersionedStore::new(),
            requests: 0,
            open: BTreeMap::new(),
        }
    }

    fn ask(&mut self, open: OpenRequest, out: &mut Outbox<Message>) {
        let (scheme, request) = (&self.config.scheme, self.requests);
        self.requests += 1;
        let for_tally = |claim: &Claim| Claim {
            record: claim.record,
            probes: claim
                .probes
                .clone()
                .filter(|_| scheme.terms().cutter == Cutter::Tally),
            token: claim.token.filter(|_| scheme.sends_token()),
        };
        let claims = open.claims.iter().map(for_tally).collect();
        let standings = open
            .claims
            .iter()
            .filter_map(|claim| scheme.standings(claim.probes.as_ref()?))
            .collect();
        out.send(
            Actor::Tally,
            Message::Verify {
                request,
                ticket: open.ticket,
                series: open.series,
                claims,
                standings,
            },
        );
        // Long enough for the tally to use up its own retries.
        out.after(
            (u64::from(self.config.rounds()) + 1) * self.config.timeout,
            Message::Timeout(request),
        );
        self.open.insert(
            request,
            OpenRequest {
                queries: None,
                tries: open.tries + 1,
                ..open
            },
        );
    }

    fn close(
        &mut self,
        request: RequestId,
        decisions: Option<Arc<[Decision]>>,
        out: &mut Outbox<Message>,
    ) {
        let Some(open) = self.open.remove(&request) else {
            return;
        };
        if decisions.is_none() && open.tries <= self.config.retries {
            self.ask(open, out);
        } else {
            out.hand(
                open.presenter,
                Message::Outcome {
                    ticket: open.ticket,
                    request,
                    decisions,
                },
            );
        }
    }

    /// Cuts up the probes of an open request, unless a layout has been retired meanwhile.
    fn cut(&mut self, request: RequestId, versions: &[Option<Version>]) -> Option<&Queries> {
        let open = self.open.get_mut(&request)?;
        if open.queries.is_none() {
            let live = open
                .claims
                .iter()
                .zip(versions)
                .filter_map(|(claim, version)| Some((claim, (*version)?)));
            let claims: Option<Vec<_>> = live
                .map(|(claim, version)| {
                    Some((claim, version, self.layouts.get(claim.record, version)?))
                })
                .collect();
            open.queries = Some(Queries::new(&self.config, request, &claims?));
        }
        open.queries.as_ref()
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
                        .map(|probes| self.config.scheme.prepare(probes, claim.token)),
                    ..claim.clone()
                };
                let claims = claims.iter().map(prepare).collect();
                self.ask(
                    OpenRequest {
                        presenter: from,
                        ticket,
                        series,
                        claims,
                        queries: None,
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
                if let Some(queries) = self.cut(request, &versions) {
                    queries.send(request, &wanted, out);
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
