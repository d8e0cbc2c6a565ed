//! The system under study: who stores a template, and who says what to match a probe with it.
//!
//! Each folder here is one way of matching. It implements [`Protocol`], which owns its parties and
//! messages, and [`Storage`], which says what they hold. Another crate can do the same. The files
//! beside the folders are what all protocols share:
//!
//! **Enrolment.** The authority sends each party its [`Holding`] under a new version. Once all have
//! written it, the authority tells the tally to switch to that version, which is the one atomic
//! step, and then has the old holdings deleted.
//!
//! **Verification.** The terminal sends the claim to the tally, which notes the record's version
//! and starts the protocol. Its messages belong to that request and that version, and a party
//! handles each once. When the protocol has brought the tally a decision, the tally applies any
//! lockout and replies.
//!
//! **Retries.** While the tally waits in vain, it has every party send its messages again. Then it
//! gives up, and the terminal starts anew. Both do so a bounded number of times.

mod authority;
pub(crate) mod card;
mod clues;
pub(crate) mod counting;
mod declared;
mod exposure;
pub(crate) mod homomorphic;
mod interface;
mod joining;
mod keeper;
mod lie;
mod message;
mod name;
mod opaque;
mod party;
mod planting;
mod revealed;
mod ring_keys;
mod scheme;
mod server;
mod session;
mod sights;
mod sparse;
mod storage;
mod store;
mod tally;
mod terminal;
pub(crate) mod three_party;
mod turn;
pub(crate) mod walkthrough;

use std::fmt;
use std::sync::Arc;

pub use exposure::{Exposure, Overheard};
pub use interface::{Protocol, ProtocolDesign, Size, Terms, Told};
pub(crate) use lie::Accomplice;
pub use lie::{Cheat, Falsehood, Liar, Lie};
pub(crate) use message::*;
pub use message::{Judgement, Prepared};
pub use name::Name;
pub use opaque::Opaque;
pub use party::{Actor, Party};
pub use revealed::Revealed;
pub(crate) use revealed::{About, Heard};
pub use scheme::Scheme;
use serde::{Deserialize, Serialize};
pub(crate) use sights::Sights;
pub use storage::{Coverage, Holding, Layout, Piece, Positions, Storage};
pub use turn::{Evidence, Turn};

use crate::random::stream;
use crate::sim::Micros;
use crate::transform::Secret;

/// A record's number. An eye may have several records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RecordId(pub u32);

/// Rises with each enrolment, replacement or revocation.
pub(crate) type Version = u64;

/// The terminal's number for one try at one verification.
pub(crate) type RequestId = u64;

/// Pairs an order from the world with its result.
pub(crate) type Ticket = u64;

/// What every actor of one simulation is told at the start.
#[derive(Clone)]
pub(crate) struct ActorConfig {
    pub scheme: Arc<Scheme>,
    /// The seed of the actor's own randomness.
    pub seed: u64,
    /// How long an actor waits for a reply.
    pub timeout: Micros,
    /// How often it then asks again.
    pub retries: u32,
}

impl ActorConfig {
    /// How long the tally waits after asking for the first time, or again. `None` once it gives up.
    fn wait(&self, attempt: u32) -> Option<Micros> {
        let Terms {
            exchanges,
            fallbacks,
            ..
        } = *self.scheme.terms();
        match attempt {
            0 => Some(u64::from(exchanges) * self.timeout),
            _ => (attempt + exchanges <= (self.retries + 1) * exchanges * (fallbacks + 1))
                .then_some(self.timeout),
        }
    }

    /// Long enough for the tally to use up its retries, and to say so.
    fn longest_request(&self) -> Micros {
        (0..)
            .map_while(|attempt| self.wait(attempt))
            .sum::<Micros>()
            + self.timeout
    }

    /// The token that an attacker presents to a record, for want of the user's.
    pub fn attackers_token(&self, record: RecordId) -> Secret {
        Secret::draw(&mut stream(self.seed, "own token", &[record.into()]))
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
