//! Who takes part.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::scheme::Scheme;

/// A part of the system, which a scenario can tap, crash or cut off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Party {
    /// Enrols, and then forgets.
    Authority,
    /// Holds pieces.
    Silo(u16),
    /// Adds up and decides.
    Tally,
    /// Takes probes.
    Terminal,
}

/// Whoever sends or receives a message: a `Party`, or someone outside the system.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the first four are the parties")]
pub enum Actor {
    Authority,
    Silo(u16),
    Tally,
    Terminal,
    /// Forges probes.
    Attacker,
    /// The users, the passing of events, and the experimenter who keeps the score.
    World,
}

impl Party {
    /// Every party that a scheme has.
    pub(crate) fn all(scheme: &Scheme) -> impl Iterator<Item = Self> + use<> {
        let silos = (0..scheme.terms().silos as u16).map(Self::Silo);
        [Self::Authority, Self::Tally, Self::Terminal]
            .into_iter()
            .chain(silos)
    }
}

impl From<Party> for Actor {
    fn from(party: Party) -> Self {
        match party {
            Party::Authority => Self::Authority,
            Party::Silo(silo) => Self::Silo(silo),
            Party::Tally => Self::Tally,
            Party::Terminal => Self::Terminal,
        }
    }
}

impl fmt::Display for Party {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
