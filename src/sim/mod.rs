//! Virtual time, a faulty network and an event log for actix actors. It knows nothing of irises.
//!
//! # Ordering
//!
//! Every actor is a real actix actor with its own mailbox, but none sends to another. A handler
//! fills an [`Outbox`]; the network decides what becomes of each message; and a heap, ordered by
//! virtual time and then by the order of posting, releases one message at a time. The next is
//! released only when the last has been handled, so nothing depends on the operating system, and
//! the log of a run is a function of its inputs.

mod log;
mod mailbox;
mod network;
mod scheduler;

use std::fmt::Display;
use std::hash::Hash;

pub use log::{Log, fingerprint};
pub use mailbox::{Outbox, Role, block_on};
pub use network::{Network, micros};
pub use scheduler::{ActorDied, Scheduler};
use serde::{Deserialize, Serialize};

/// Virtual time, or a span of it, in microseconds.
pub type Micros = u64;

/// One millisecond.
pub const MS: Micros = 1000;

/// The messages of one protocol. Their `Hash` must cover their contents: it feeds the digest.
pub trait Protocol: Clone + Hash + Send + 'static {
    /// How its actors are named.
    type Address: Copy + Ord + Hash + Display + Send + Unpin + 'static;
}

/// How a message travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// Over the network, with all its faults.
    Network,
    /// At once and without loss, unless the recipient is down.
    Direct,
    /// At once, even to an actor that is down, as when its disk is copied.
    Forced,
    /// To the sender itself after a delay, unless it crashes first.
    Timer(Micros),
}

/// What became of a message.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Fate {
    /// It arrived.
    Delivered,
    /// It arrived after being held back, so later ones may have passed it.
    Late,
    /// It arrived a second time.
    Duplicate,
    /// The network lost it.
    Lost,
    /// A partition stood in its way.
    Partitioned,
    /// Its recipient was down.
    Down,
}

impl Fate {
    /// Whether the recipient gets the message.
    pub fn arrives(self) -> bool {
        matches!(self, Self::Delivered | Self::Late | Self::Duplicate)
    }
}

/// A message on its way.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Envelope<M: Protocol> {
    pub from: M::Address,
    pub to: M::Address,
    pub route: Route,
    pub message: M,
}
