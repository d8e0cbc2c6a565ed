//! Everything that the parties say to each other, and hear from outside.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Accomplice, Actor, Liar, RecordId, RequestId, Ticket, Version};
use crate::scheme::{
    Answer, Batch, Custody, Damage, Exposure, Layout, Piece, Query, Rule, Scores, Secret, Standing,
};
use crate::sim::Protocol;
use crate::template::{Bits, Capture, Template};

/// Messages carry batches, so that speed needs no path round the actors.
#[derive(Clone, Debug, Hash, strum::EnumDiscriminants)]
#[strum_discriminants(name(MessageKind), derive(Serialize, Deserialize))]
pub enum Message {
    /// World to authority. The ticket is also the new version.
    Enrol {
        ticket: Ticket,
        subjects: Arc<[Subject]>,
    },
    /// Authority to world: the users' tokens, and the truth that the checkers need.
    Issued {
        version: Version,
        records: Arc<[Issue]>,
    },
    /// Authority to silo.
    Store {
        version: Version,
        pieces: Arc<[(RecordId, usize, Arc<Piece>)]>,
    },
    /// Authority to terminal, if the terminal cuts up probes.
    Equip {
        version: Version,
        layouts: Arc<[(RecordId, Layout)]>,
    },
    /// Authority to tally. A record with no entry is revoked.
    Commit {
        version: Version,
        entries: Arc<[(RecordId, Option<Entry>)]>,
    },
    /// Authority to silo or terminal: delete what is older than this version.
    Retire {
        version: Version,
        records: Arc<[RecordId]>,
    },
    /// To the authority: that phase is durable here.
    Done { version: Version, phase: Phase },
    /// Authority to world. If it is not `committed`, the new version may or may not be in force.
    Enrolled { ticket: Ticket, committed: bool },

    /// World or attacker to terminal.
    Present {
        ticket: Ticket,
        series: Series,
        claims: Arc<[Claim]>,
    },
    /// Terminal to tally. Every try at one presentation has the same ticket.
    Verify {
        request: RequestId,
        ticket: Ticket,
        series: Series,
        claims: Arc<[Claim]>,
        standings: Standings,
    },
    /// Tally to terminal: cut up the probes for these versions, and ask these silos for these pieces.
    Cut {
        request: RequestId,
        versions: Arc<[Option<Version>]>,
        wanted: Vec<(u16, usize)>,
    },
    /// Tally or terminal to silo.
    Query {
        request: RequestId,
        piece: usize,
        asks: Arc<[(RecordId, Version, Query)]>,
    },
    /// Silo to tally. An answer is `None` if the silo lacks that version.
    Answer {
        request: RequestId,
        piece: usize,
        answers: Answers,
    },
    /// Tally to world: what the tally has just had before it. Only a tap on the tally also sees it.
    Scored {
        request: RequestId,
        findings: Arc<[Finding]>,
    },
    /// Tally to terminal. `None` is no decision.
    Verdict {
        request: RequestId,
        decisions: Option<Arc<[Decision]>>,
    },
    /// Terminal to whoever presented.
    Outcome {
        ticket: Ticket,
        request: RequestId,
        decisions: Option<Arc<[Decision]>>,
    },

    /// World to tally.
    Enforce { rules: Arc<[Rule]>, in_force: usize },
    /// World to silo.
    Corrupt(Option<Liar>),
    /// Intruder to lying silo: who is about to claim this record, or that they have left.
    Collude {
        record: RecordId,
        accomplice: Option<Arc<Accomplice>>,
    },
    /// World to silo, tally or terminal: give up what you store on these records.
    Breach {
        ticket: Ticket,
        records: Vec<RecordId>,
    },
    /// The reply to a breach, which the world passes to the attacker.
    Loot { ticket: Ticket, loot: Arc<[Leaked]> },
    /// Attacker to silo.
    Overwrite(Arc<[Write]>),
    /// An actor's own timer, for one of its jobs.
    Timeout(u64),
}

/// A silo's answer to each claim.
pub type Answers = Arc<[(RecordId, Version, Option<Answer>)]>;

/// What a party stored of one version of one record.
pub type Leaked = (RecordId, Version, Exposure);

/// A piece, with its record, version and number.
pub type Write = (RecordId, Version, usize, Arc<Piece>);

/// For each claim, what the cohort makes of each probe. Empty if there is no cohort.
pub type Standings = Vec<Arc<[Standing]>>;

/// The three phases of an enrolment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    /// The new pieces are written beside the old.
    Store,
    /// The tally switches to them.
    Commit,
    /// The old ones are deleted.
    Retire,
}

/// Someone to enrol.
#[derive(Clone, Debug, Hash)]
pub struct Subject {
    pub record: RecordId,
    /// How often the record has been replaced.
    pub generation: u32,
    /// What the reference is built from. With none, the record is revoked.
    pub captures: Vec<Capture>,
}

/// One enrolment, as the user and the checkers know it.
#[derive(Clone, Debug, Hash)]
pub struct Issue {
    pub record: RecordId,
    pub token: Option<Secret>,
    pub key: Option<Secret>,
    pub reference: Template,
    pub stored: Template,
    /// What all the silos together hold.
    pub bytes: u64,
}

/// What the tally keeps for one record.
#[derive(Clone, Debug, Hash)]
pub struct Entry {
    /// Empty, unless the tally cuts up probes.
    pub layout: Layout,
    pub custody: Custody,
}

/// The trials whose failures add up to a lockout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Series {
    /// A user's own logins in one step.
    Genuine(u64),
    /// Strangers, each of whom tries once.
    Impostor,
    /// One attacker's tries in one step, or in one adaptive trial.
    Attack(u64),
}

/// Some probes that claim to be one record.
#[derive(Clone, Debug, Hash)]
pub struct Claim {
    pub record: RecordId,
    /// Withheld from the tally if the terminal cuts them up.
    pub probes: Option<Arc<Batch>>,
    /// Withheld from the tally unless a seal needs it.
    pub token: Option<Secret>,
}

/// What the tally found for one claim.
#[derive(Clone, Debug, Hash)]
pub struct Finding {
    pub record: RecordId,
    /// The version that was compared.
    pub version: Version,
    /// `None` if the record is revoked.
    pub scores: Option<Scores>,
    /// The reference, if it lay open at the tally.
    pub opened: Option<Template>,
    /// What was wrong with the helper data.
    pub damage: Option<Damage>,
    /// How many of the last probes came after a lockout, and so were refused unseen.
    pub locked_out: usize,
}

/// The reply to one claim.
#[derive(Clone, Debug, Hash)]
pub struct Decision {
    pub record: RecordId,
    /// Which probes passed. Empty if the record is revoked.
    pub accepted: Bits,
    /// Only where the defences allow it.
    pub scores: Option<Scores>,
}

impl Protocol for Message {
    type Address = Actor;
}

impl Message {
    /// The order from the world that it belongs to, if it says.
    pub fn ticket(&self) -> Option<Ticket> {
        match self {
            Self::Enrol { ticket, .. }
            | Self::Enrolled { ticket, .. }
            | Self::Present { ticket, .. }
            | Self::Verify { ticket, .. }
            | Self::Outcome { ticket, .. }
            | Self::Breach { ticket, .. }
            | Self::Loot { ticket, .. }
            | Self::Issued {
                version: ticket, ..
            }
            | Self::Store {
                version: ticket, ..
            }
            | Self::Equip {
                version: ticket, ..
            }
            | Self::Commit {
                version: ticket, ..
            }
            | Self::Retire {
                version: ticket, ..
            }
            | Self::Done {
                version: ticket, ..
            } => Some(*ticket),
            _ => None,
        }
    }

    /// The verification that it belongs to.
    pub fn request(&self) -> Option<RequestId> {
        match self {
            Self::Verify { request, .. }
            | Self::Cut { request, .. }
            | Self::Query { request, .. }
            | Self::Answer { request, .. }
            | Self::Scored { request, .. }
            | Self::Verdict { request, .. }
            | Self::Outcome { request, .. } => Some(*request),
            _ => None,
        }
    }

    /// The size of the biometric data, counts and tokens in a message of a verification.
    pub fn bytes(&self) -> u64 {
        let claim = |Claim { probes, token, .. }: &Claim| {
            let each = |probes: &Arc<Batch>| {
                probes.bytes(probes.geometry().bits())
                    + token.map_or(0, |_| Secret::BYTES * probes.len() as u64)
            };
            probes.as_ref().map_or(0, each)
        };
        match self {
            Self::Verify {
                claims, standings, ..
            } => {
                let standings = standings
                    .iter()
                    .map(|each| each.len() as u64 * Standing::BYTES);
                claims.iter().map(claim).chain(standings).sum()
            }
            Self::Query { asks, .. } => asks.iter().map(|(_, _, query)| query.bytes()).sum(),
            Self::Answer { answers, .. } => answers
                .iter()
                .filter_map(|(.., answer)| answer.as_ref())
                .map(Answer::bytes)
                .sum(),
            _ => 0,
        }
    }
}

impl Entry {
    /// The entry as an attacker gets it.
    pub(super) fn exposed(&self) -> Exposure {
        Exposure {
            key: self.custody.key,
            ..Exposure::of_layout(&self.layout)
        }
    }
}
