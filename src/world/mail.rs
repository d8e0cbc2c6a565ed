//! Everything that travels in a simulation, and the parties and the attacker as its recipients.

use std::any::Any;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::EventKind;
use crate::attacker::{Attacker, Presenter, Task, TaskKind, Traffic};
use crate::protocol::{Actor, Message, RequestId, Ticket};
use crate::sim::{Envelope, Outbox, Protocol, Role, fingerprint};

#[derive(Clone, Hash)]
pub enum Mail {
    Protocol(Message),
    /// To the attacker: a copy of a tapped message.
    Overheard {
        from: Actor,
        message: Box<Message>,
        traffic: Option<Traffic>,
    },
    /// To the attacker: no more will be heard of that presentation.
    Closed(Traffic),
    /// To the attacker.
    Task {
        ticket: Ticket,
        kind: TaskKind,
        run: Hashed<Arc<RunTask>>,
    },
    /// From the attacker.
    Output {
        ticket: Ticket,
        kind: TaskKind,
        output: Output,
    },
}

type RunTask = dyn Fn(&mut Attacker) -> Output + Send + Sync;
type Output = Hashed<Arc<dyn Any + Send + Sync>>;

/// A value whose type is erased, with the fingerprint that stands for it in the digest.
#[derive(Clone)]
pub struct Hashed<T>(T, u64);

impl Mail {
    pub fn task<T: Task>(ticket: Ticket, task: T) -> Self {
        let hash = fingerprint(&task);
        let run = move |attacker: &mut Attacker| -> Output {
            let output = task.run(attacker);
            let hash = fingerprint(&output);
            Hashed(Arc::new(output), hash)
        };
        Self::Task {
            ticket,
            kind: T::KIND,
            run: Hashed(Arc::new(run), hash),
        }
    }

    pub fn into_output<T: Any + Send + Sync>(self) -> Option<Arc<T>> {
        let Self::Output { output, .. } = self else {
            return None;
        };
        output.0.downcast().ok()
    }

    pub fn kind(&self) -> EventKind {
        match self {
            Self::Protocol(message) => EventKind::of(message),
            Self::Overheard { .. } => EventKind::Overheard,
            Self::Closed(_) => EventKind::Closed,
            Self::Task { kind, .. } => EventKind::Task(*kind),
            Self::Output { kind, .. } => EventKind::Output(*kind),
        }
    }

    /// The order from the world that it belongs to, if it says.
    pub fn ticket(&self) -> Option<Ticket> {
        match self {
            Self::Protocol(message) => message.ticket(),
            Self::Overheard { message, .. } => message.ticket(),
            Self::Closed(Traffic { ticket, .. })
            | Self::Task { ticket, .. }
            | Self::Output { ticket, .. } => Some(*ticket),
        }
    }

    /// The verification that it belongs to.
    pub fn request(&self) -> Option<RequestId> {
        match self {
            Self::Protocol(message) => message.request(),
            Self::Overheard { message, .. } => message.request(),
            Self::Closed(_) | Self::Task { .. } | Self::Output { .. } => None,
        }
    }
}

impl Protocol for Mail {
    type Address = Actor;
}

impl From<Message> for Mail {
    fn from(message: Message) -> Self {
        Self::Protocol(message)
    }
}

impl<T> Hash for Hashed<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.1);
    }
}

/// A party, which knows only its protocol's messages.
pub(super) struct PartyRole {
    party: Box<dyn Role<Message>>,
    spare: Vec<Envelope<Message>>,
}

impl PartyRole {
    pub fn new(party: Box<dyn Role<Message>>) -> Self {
        Self {
            party,
            spare: Vec::new(),
        }
    }
}

impl Role<Mail> for PartyRole {
    fn handle(&mut self, from: Actor, mail: Mail, out: &mut Outbox<Mail>) {
        if let Mail::Protocol(message) = mail {
            out.narrowed(&mut self.spare, |out| self.party.handle(from, message, out));
        }
    }

    fn crash(&mut self) {
        self.party.crash();
    }
}

impl Role<Mail> for Attacker {
    fn handle(&mut self, sender: Actor, mail: Mail, out: &mut Outbox<Mail>) {
        match mail {
            Mail::Protocol(reply) => {
                let traffic = reply.ticket().map(|ticket| Traffic {
                    ticket,
                    by: Presenter::Querier,
                });
                self.hear(sender, &reply, traffic);
            }
            Mail::Overheard {
                from,
                message,
                traffic,
            } => self.hear(from, &message, traffic),
            Mail::Closed(traffic) => self.close(traffic),
            Mail::Task { ticket, kind, run } => {
                out.hand(
                    sender,
                    Mail::Output {
                        ticket,
                        kind,
                        output: run.0(self),
                    },
                );
            }
            Mail::Output { .. } => {}
        }
    }
}
