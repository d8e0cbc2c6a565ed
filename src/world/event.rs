//! One entry of the event log.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::attacker::TaskKind;
use crate::protocol::{Actor, Message, MessageKind, Name, RequestId};
use crate::sim::{Fate, MS, Micros};

/// One entry of the event log. It holds no template bit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// Its place in its simulation's log.
    pub number: u64,
    /// The virtual time.
    pub time_us: Micros,
    /// The sender, or the world if this is a fault.
    pub from: Actor,
    /// The recipient, or the actor that a fault struck.
    pub to: Actor,
    pub(crate) kind: EventKind,
    /// What became of a message. `None` for a fault.
    pub fate: Option<Fate>,
    /// The verification that it belongs to.
    pub request: Option<RequestId>,
    /// The records that it is about.
    pub records: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum EventKind {
    Message(MessageKind),
    /// One of a protocol's own messages.
    Round(Name),
    /// A tap's copy of a message.
    Overheard,
    /// The attacker is told that a presentation is over.
    Closed,
    Task(TaskKind),
    Output(TaskKind),
    Change(Change),
}

/// Something that a step does which is no message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Change {
    TokensLeak,
    Tap,
    Forget,
    Network,
    Crash,
    Restart,
    Partition,
    Heal,
    Lie,
    Honest,
}

impl EventKind {
    pub(super) fn of(message: &Message) -> Self {
        match message {
            Message::Round(round) => Self::Round(round.name),
            shared => Self::Message(shared.into()),
        }
    }
}

impl Change {
    /// Whether it is a fault, or the end of one.
    pub fn is_fault(self) -> bool {
        !matches!(self, Self::TokensLeak | Self::Tap | Self::Forget)
    }
}

impl Event {
    pub(super) fn time_ms(&self) -> f64 {
        self.time_us as f64 / MS as f64
    }

    pub(super) fn records_in_words(&self) -> String {
        match self.records[..] {
            [first, .., last] if self.records.len() == (first..=last).count() => {
                format!("{first}-{last}")
            }
            _ => self
                .records
                .iter()
                .map(u32::to_string)
                .collect::<Vec<_>>()
                .join(","),
        }
    }
}

impl fmt::Display for EventKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Message(kind) => write!(f, "{kind:?}"),
            Self::Round(name) => write!(f, "{name:?}"),
            Self::Overheard | Self::Closed => write!(f, "{self:?}"),
            Self::Task(kind) => write!(f, "{kind:?}"),
            Self::Output(kind) => write!(f, "{kind:?}Done"),
            Self::Change(change) => write!(f, "{change:?}"),
        }
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            number,
            from,
            to,
            kind,
            ..
        } = self;
        write!(
            f,
            "event {number} at {} ms: {kind} from {from} to {to}",
            self.time_ms()
        )?;
        if let Some(fate) = self.fate.filter(|&fate| fate != Fate::Delivered) {
            write!(f, " ({fate:?})")?;
        }
        if !self.records.is_empty() {
            write!(f, ", records {}", self.records_in_words())?;
        }
        Ok(())
    }
}
