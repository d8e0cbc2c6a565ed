//! What the parties of every protocol say to each other, and hear from outside.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    Accomplice, Actor, Cheat, Exposure, Holding, Liar, Name, Opaque, Piece, RecordId, RequestId,
    Ticket, Version,
};
use crate::sim::{Protocol, fingerprint};
use crate::template::{Bits, Capture, Counts, Template};
use crate::transform::{Batch, Damage, Enrolment, Rule, Scores, Secret, Standing};

/// Messages carry batches, so that speed needs no path round the actors.
#[derive(Clone, Debug, Hash, strum::EnumDiscriminants)]
#[strum_discriminants(name(MessageKind), derive(Serialize, Deserialize), vis(pub(crate)))]
pub(crate) enum Message {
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
    /// Authority to any party but the tally.
    Store {
        version: Version,
        holdings: Arc<[(RecordId, Holding)]>,
    },
    /// A party's own timer: that version is now durable.
    Written(Version),
    /// Authority to tally. A record with no holding is revoked.
    Commit {
        version: Version,
        holdings: Arc<[(RecordId, Option<Holding>)]>,
    },
    /// Authority to any party but the tally: delete what is older than this version.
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
        claims: Arc<[Prepared]>,
    },
    /// One of the protocol's own messages.
    Round(Round),
    /// Tally to any party: send your messages of this request again.
    Remind(RequestId),
    /// Any party to world: what it has just scored. Only a tap on that party also sees it.
    Scored {
        request: Arc<Request>,
        scorings: Arc<[Scoring]>,
    },
    /// Any party to world, where nobody scores: one piece's part of each claim's counts.
    Observed {
        request: RequestId,
        piece: usize,
        counts: Arc<[Counts]>,
    },
    /// Any party to world: it was asked about a version that it doesn't have.
    Missing {
        request: RequestId,
        record: RecordId,
        version: Version,
    },
    /// Tally to world.
    Concluded {
        request: RequestId,
        conclusion: Arc<Conclusion>,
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
    /// World to any party: give up what you store on these records.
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

/// What a party stored of one version of one record.
pub(crate) type Leaked = (RecordId, Version, Exposure);

/// A piece, with its record, version and number.
pub(crate) type Write = (RecordId, Version, usize, Arc<Piece>);

/// The three phases of an enrolment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Phase {
    /// The new holdings are written beside the old.
    Store,
    /// The tally switches to them.
    Commit,
    /// The old ones are deleted.
    Retire,
}

/// Someone to enrol.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Subject {
    pub record: RecordId,
    /// How often the record has been replaced.
    pub generation: u32,
    /// What the reference is built from. With none, the record is revoked.
    pub captures: Vec<Capture>,
}

/// One enrolment, as the user and the checkers know it.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Issue {
    pub record: RecordId,
    pub enrolment: Enrolment,
    /// The pieces of all parties together.
    pub bytes: u64,
}

/// The trials whose failures add up to a lockout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Series {
    /// A user's own logins in one step.
    Genuine(u64),
    /// Strangers, each of whom tries once.
    Impostor,
    /// One attacker's tries in one step, or in one adaptive trial.
    Attack(u64),
}

/// Some probes that claim to be one record.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Claim {
    pub record: RecordId,
    pub probes: Arc<Batch>,
    pub token: Option<Secret>,
    /// What the attacker's own parties are to do with it.
    pub cheat: Option<Cheat>,
}

/// A claim as the terminal has prepared it, or as much of that as the tally was told.
#[derive(Clone, Debug, Hash)]
pub struct Prepared {
    /// The record that it claims.
    pub record: RecordId,
    /// The probes, in the form in which they are compared.
    pub probes: Option<Arc<Batch>>,
    /// The token that came with them.
    pub token: Option<Secret>,
    /// What a cohort makes of each, if there is one.
    pub standings: Option<Arc<[Standing]>>,
    /// How many bits each valid bit of a probe stands for: 1, unless the terminal cheats.
    pub weight: u32,
}

/// What the tally fixes when it takes up a request. It travels with each of the protocol's messages.
#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub id: RequestId,
    /// The claims on records that are not revoked.
    pub claims: Vec<LiveClaim>,
    /// All but the one in force are scored for the experimenter alone.
    pub rules: Arc<[Rule]>,
    pub in_force: usize,
    /// The tally has closed all requests before this one, so nobody need remember them.
    pub oldest_open: RequestId,
    pub(super) fingerprint: u64,
}

#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct LiveClaim {
    /// Its place among all that the terminal sent.
    pub place: usize,
    pub record: RecordId,
    pub version: Version,
}

/// One of a protocol's own messages.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Round {
    pub request: Arc<Request>,
    /// How often the tally had timed out when it set off the messages that led to this one.
    pub attempt: u32,
    /// The longest chain of messages that ends with this one.
    pub depth: u32,
    pub name: Name,
    pub body: Opaque,
}

/// What a party had before it when it judged one claim.
#[derive(Clone, Debug)]
pub(crate) struct Scoring {
    pub scores: Scores,
    /// The counts of the whole template, if it counted.
    pub total: Option<Counts>,
    /// The reference, if it lay open there.
    pub opened: Option<Template>,
    /// What was wrong with the helper data.
    pub damage: Option<Damage>,
}

/// What a protocol brings the tally for one claim.
#[derive(Clone, Debug, Hash)]
pub struct Judgement {
    /// Which probes passed.
    pub accepted: Bits,
    /// Their scores, only if the defences reply with them.
    pub scores: Option<Scores>,
}

/// How the tally ended a request.
#[derive(Debug, Hash)]
pub(crate) struct Conclusion {
    /// One for each claim.
    pub rulings: Vec<Ruling>,
    pub in_force: usize,
    /// The longest chain of messages, from the terminal's to the verdict.
    pub rounds: u32,
    /// Whether it decided without what it had been waiting for.
    pub is_partial: bool,
}

#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct Ruling {
    pub record: RecordId,
    /// The version that was compared, or that revoked the record. 0 is none.
    pub version: Version,
    pub is_live: bool,
    /// How many of the last probes came after a lockout, and so were refused whatever their score.
    pub locked_out: usize,
}

/// The reply to one claim.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Decision {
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
            Self::Round(Round { request, .. }) | Self::Scored { request, .. } => Some(request.id),
            Self::Verify { request, .. }
            | Self::Remind(request)
            | Self::Observed { request, .. }
            | Self::Missing { request, .. }
            | Self::Concluded { request, .. }
            | Self::Verdict { request, .. }
            | Self::Outcome { request, .. } => Some(*request),
            _ => None,
        }
    }
}

impl Claim {
    /// With no cheating.
    pub fn new(record: RecordId, probes: Arc<Batch>, token: Option<Secret>) -> Self {
        Self {
            record,
            probes,
            token,
            cheat: None,
        }
    }
}

impl Request {
    pub fn new(
        id: RequestId,
        claims: Vec<LiveClaim>,
        rules: Arc<[Rule]>,
        in_force: usize,
        oldest_open: RequestId,
    ) -> Arc<Self> {
        let fingerprint = fingerprint((id, &claims, in_force, oldest_open));
        Arc::new(Self {
            id,
            claims,
            rules,
            in_force,
            oldest_open,
            fingerprint,
        })
    }
}

impl Hash for Request {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.fingerprint);
    }
}

/// The scores stand for the counts.
impl Hash for Scoring {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.scores, &self.opened, self.damage).hash(state);
    }
}
