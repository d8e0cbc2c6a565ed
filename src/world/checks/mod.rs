//! Checkers that stand apart from the actors.

mod decision;
mod durability;
mod oracle;

pub(super) use decision::{Case, wrong_decision};
pub(super) use durability::lost_enrolment;
use serde::{Deserialize, Serialize};

/// A promise of the protocol, named by how it is broken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Check {
    /// A probe was accepted that the full, current reference would not accept.
    WrongAcceptance,
    /// A probe was refused that the full, current reference would accept.
    WrongRefusal,
    /// A probe's score is not the one that the whole template gives.
    WrongScore,
    /// Something travelled that the scheme doesn't declare.
    UndeclaredTraffic,
    /// An acknowledged enrolment is gone.
    LostEnrolment,
    /// A request or an enrolment failed although every fault had ended.
    NoProgress,
}
