//! Events in words: for traces, for a report's story, and for a replay that went another way.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::actors::{Actor, Message, RecordId, RequestId, Ticket};
use crate::sim::{Fate, MS, Micros};

/// The most events that a story keeps.
pub const MAX_STORY: usize = 2000;

/// One entry of the event log. It holds no template bit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// Its place in its simulation's log.
    pub number: u64,
    /// The virtual time.
    pub time_us: Micros,
    /// The sender, or the world if this is a fault.
    pub from: String,
    /// The recipient, or the actor that a fault struck.
    pub to: String,
    /// The kind of message or fault.
    pub kind: String,
    /// What became of a message. `None` for a fault.
    pub fate: Option<Fate>,
    /// The verification that it belongs to.
    pub request: Option<RequestId>,
    /// The records that it is about.
    pub records: Vec<RecordId>,
}

/// Which events a simulation keeps.
#[derive(Clone, Debug)]
pub enum Narration {
    /// The first ones about record 0, and the faults among them.
    FirstRecord,
    /// Those with these numbers.
    Numbers(RangeInclusive<u64>),
}

/// Which events go to `tracing`. The default is all.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TraceFilter {
    /// Only those from or to this actor.
    pub actor: Option<Actor>,
    /// Only those about this record.
    pub record: Option<u32>,
    /// None before this virtual time.
    pub from_ms: Option<f64>,
    /// None after this virtual time.
    pub until_ms: Option<f64>,
}

pub(super) struct Narrator {
    narration: Option<Narration>,
    trace: Option<TraceFilter>,
    records: BTreeMap<Ticket, Vec<RecordId>>,
    tickets: BTreeMap<RequestId, Ticket>,
    pub story: Vec<Event>,
}

impl Narrator {
    pub fn new(narration: Option<Narration>, trace: Option<TraceFilter>) -> Self {
        Self {
            narration,
            trace,
            records: BTreeMap::new(),
            tickets: BTreeMap::new(),
            story: Vec::new(),
        }
    }

    pub fn listens(&self) -> bool {
        self.trace.is_some() || (self.narration.is_some() && self.story.len() < MAX_STORY)
    }

    pub fn opened(&mut self, ticket: Ticket, records: &[RecordId]) {
        if self.listens() {
            self.records.insert(ticket, records.to_vec());
        }
    }

    pub fn message(
        &mut self,
        number: u64,
        time_us: Micros,
        [from, to]: [Actor; 2],
        message: &Message,
        fate: Fate,
    ) {
        if let Message::Verify {
            request, ticket, ..
        } = message
        {
            self.tickets.insert(*request, *ticket);
        }
        let about = if let Message::Overheard { message, .. } = message {
            message
        } else {
            message
        };
        let ticket = about
            .ticket()
            .or_else(|| self.tickets.get(&about.request()?).copied());
        let records = ticket
            .and_then(|ticket| self.records.get(&ticket))
            .cloned()
            .unwrap_or_default();
        let (kind, request) = (<&str>::from(message).into(), about.request());
        self.tell(Event {
            number,
            time_us,
            from: from.to_string(),
            to: to.to_string(),
            kind,
            fate: Some(fate),
            request,
            records,
        });
    }

    pub fn fault(&mut self, number: u64, time_us: Micros, kind: &str, [from, to]: [Actor; 2]) {
        let (from, to, kind) = (from.to_string(), to.to_string(), kind.into());
        self.tell(Event {
            number,
            time_us,
            from,
            to,
            kind,
            fate: None,
            request: None,
            records: Vec::new(),
        });
    }

    fn tell(&mut self, event: Event) {
        if self
            .trace
            .as_ref()
            .is_some_and(|filter| filter.passes(&event))
        {
            let Event {
                number,
                from,
                to,
                kind,
                request,
                ..
            } = &event;
            let (time_ms, records) = (event.time_us as f64 / MS as f64, event.records_in_words());
            let fate = event.fate.map(<&str>::from);
            tracing::debug!(target: "irisilo::event", number, time_ms, %from, %to, %kind, fate, request, %records);
        }
        let kept = match &self.narration {
            Some(Narration::FirstRecord) => event.fate.is_none() || event.records.contains(&0),
            Some(Narration::Numbers(numbers)) => numbers.contains(&event.number),
            None => false,
        };
        if kept && self.story.len() < MAX_STORY {
            self.story.push(event);
        }
    }
}

impl TraceFilter {
    fn passes(&self, event: &Event) -> bool {
        let time_ms = event.time_us as f64 / MS as f64;
        self.actor
            .is_none_or(|actor| [&event.from, &event.to].contains(&&actor.to_string()))
            && self
                .record
                .is_none_or(|record| event.records.contains(&record))
            && self.from_ms.is_none_or(|from| time_ms >= from)
            && self.until_ms.is_none_or(|until| time_ms <= until)
    }
}

impl Event {
    fn records_in_words(&self) -> String {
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
            self.time_us as f64 / MS as f64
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
