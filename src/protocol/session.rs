//! One party's memory of one request.

use std::collections::BTreeSet;

use super::{Actor, Message, Party, Round};
use crate::sim::Outbox;

#[derive(Default)]
pub(super) struct Session<State> {
    /// The protocol's own.
    pub state: State,
    pub log: SessionLog,
}

/// What has come and gone.
#[derive(Default)]
pub(super) struct SessionLog {
    received: BTreeSet<(Party, u32, u64)>,
    sent: Vec<(Party, Round)>,
    /// The longest chain of messages that has arrived.
    pub depth: u32,
}

impl SessionLog {
    /// Notes a message, and gives its sender unless it has come before.
    pub fn admit(&mut self, from: Actor, round: &Round) -> Option<Party> {
        let from = from.party()?;
        let is_new = self
            .received
            .insert((from, round.attempt, round.body.fingerprint()));
        self.depth = self.depth.max(round.depth);
        is_new.then_some(from)
    }

    pub fn send(&mut self, to: Party, round: Round, out: &mut Outbox<Message>) {
        out.send(to.into(), Message::Round(round.clone()));
        self.sent.push((to, round));
    }

    pub fn send_again(&self, out: &mut Outbox<Message>) {
        for (to, round) in &self.sent {
            out.send((*to).into(), Message::Round(round.clone()));
        }
    }
}
