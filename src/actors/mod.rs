//! The enrolment authority, the silos, the tally server, the terminal and the attacker.
//!
//! They know no particular scheme or attack.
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

mod attacker;
mod authority;
mod campaign;
mod cutting;
mod dossiers;
mod intrusion;
mod message;
mod shelf;
mod silo;
mod tally;
mod terminal;

use std::fmt;
use std::sync::Arc;

pub use attacker::Attacker;
pub use authority::Authority;
pub use intrusion::Intrusion;
pub use message::*;
use serde::{Deserialize, Serialize};
pub use silo::{Lie, Silo};
pub use tally::Tally;
pub use terminal::Terminal;

use crate::scheme::Scheme;
use crate::sim::Micros;

/// A record's number. An eye may have several records.
pub type RecordId = u32;
/// Rises with each enrolment, replacement or revocation.
pub type Version = u64;
/// The terminal's number for one try at one verification.
pub type RequestId = u64;
/// Pairs an order from the world with its result.
pub type Ticket = u64;

/// Who sends and receives. Scenarios name the first four.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Actor {
    /// Enrols, and then forgets.
    Authority,
    /// Holds pieces.
    Silo(u16),
    /// Adds up and decides.
    Tally,
    /// Takes probes.
    Terminal,
    /// Forges probes.
    #[serde(skip_deserializing)]
    Attacker,
    /// The users, the passing of events, and the experimenter who keeps the score.
    #[serde(skip_deserializing)]
    World,
}

/// What every actor of one simulation is told at the start.
#[derive(Clone)]
pub struct Charter {
    /// The scheme.
    pub scheme: Arc<Scheme>,
    /// The seed of the actor's own randomness.
    pub seed: u64,
    /// How long an actor waits for a reply.
    pub timeout: Micros,
    /// How often it then asks again.
    pub retries: u32,
}

impl Charter {
    /// How often the tally asks for a piece: each of its holders in turn, with retries.
    fn rounds(&self) -> u32 {
        (self.retries + 1) * self.scheme.terms().replicas as u32
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
