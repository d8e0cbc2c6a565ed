//! A protocol's own party, such as a silo.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::keeper::Keeper;
use super::session::Session;
use super::turn::{Holdings, Seat};
use super::{Actor, ActorConfig, Message, Party, Protocol, RequestId};
use crate::sim::{Outbox, Role};

/// Its holdings are durable, and its sessions are not.
pub(super) struct Server<P: Protocol> {
    party: Party,
    protocol: Arc<P>,
    config: ActorConfig,
    keeper: Keeper,
    sessions: BTreeMap<RequestId, Session<P::State>>,
}

impl<P: Protocol> Server<P> {
    pub fn new(party: Party, protocol: Arc<P>, config: ActorConfig) -> Self {
        Self {
            party,
            protocol,
            config,
            keeper: Keeper::new(),
            sessions: BTreeMap::new(),
        }
    }
}

impl<P: Protocol> Role<Message> for Server<P> {
    fn handle(&mut self, from: Actor, message: Message, out: &mut Outbox<Message>) {
        match message {
            Message::Round(round) => {
                self.sessions
                    .retain(|&request, _| request >= round.request.oldest_open);
                let seat = Seat {
                    party: self.party,
                    config: &self.config,
                    prepared: &[],
                    holdings: Holdings::Kept(&self.keeper),
                };
                let session = self.sessions.entry(round.request.id).or_default();
                seat.receive(&*self.protocol, session, (from, &round), out);
            }
            Message::Remind(request) => {
                if let Some(session) = self.sessions.get(&request) {
                    session.log.send_again(out);
                }
            }
            other => self.keeper.handle(from, other, out),
        }
    }

    fn crash(&mut self) {
        self.keeper.crash();
        self.sessions.clear();
    }
}
