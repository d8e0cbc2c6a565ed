//! The system under study: an enrolment authority, silos, a tally server and a terminal.
//!
//! **Enrolment.** The authority sends each silo its pieces under a new version. Once all have
//! written them, it tells the tally to switch to that version, which is the one atomic step, and
//! then has the old pieces deleted.
//!
//! **Verification.** The terminal sends the claim to the tally, which notes the record's version.
//! Whoever cuts up the probe asks the silos, and they answer to the tally. The tally decides only
//! when it has one answer for each piece, for this request and that version.
//!
//! Every wait has a time-out and a bounded number of retries.

mod authority;
mod cutting;
mod declared;
mod lie;
mod message;
mod party;
mod revealed;
mod silo;
mod store;
mod tally;
mod terminal;

use std::fmt;
use std::sync::Arc;

pub use declared::is_declared;
pub use lie::{Accomplice, Liar, Lie};
pub use message::*;
pub use party::{Actor, Party};
pub use revealed::{Revealed, revealed};
use serde::{Deserialize, Serialize};

use crate::random::stream;
use crate::scheme::{Scheme, Secret};
use crate::sim::{Micros, Role};

/// A record's number. An eye may have several records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RecordId(pub u32);

/// Rises with each enrolment, replacement or revocation.
pub type Version = u64;
/// The terminal's number for one try at one verification.
pub type RequestId = u64;
/// Pairs an order from the world with its result.
pub type Ticket = u64;

/// What every actor of one simulation is told at the start.
#[derive(Clone)]
pub struct ActorConfig {
    pub scheme: Arc<Scheme>,
    /// The seed of the actor's own randomness.
    pub seed: u64,
    /// How long an actor waits for a reply.
    pub timeout: Micros,
    /// How often it then asks again.
    pub retries: u32,
}

impl ActorConfig {
    /// How often the tally asks for a piece: each of its holders in turn, with retries.
    fn rounds(&self) -> u32 {
        (self.retries + 1) * self.scheme.terms().replicas as u32
    }

    /// The token that an attacker presents to a record, for want of the user's.
    pub fn attackers_token(&self, record: RecordId) -> Secret {
        Secret::draw(&mut stream(self.seed, "own token", &[record.into()]))
    }

    /// A party as it starts, with no records.
    pub fn start(&self, party: Party) -> Box<dyn Role<Message>> {
        match party {
            Party::Authority => Box::new(authority::Authority::new(self.clone())),
            Party::Silo(_) => Box::new(silo::Silo::new(self.clone())),
            Party::Tally => Box::new(tally::Tally::new(self.clone())),
            Party::Terminal => Box::new(terminal::Terminal::new(self.clone())),
        }
    }
}

impl From<RecordId> for u64 {
    fn from(record: RecordId) -> Self {
        record.0.into()
    }
}

impl fmt::Display for RecordId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
