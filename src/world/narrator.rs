//! Events in words: for traces, for a report's story, and for a replay that went another way.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::mail::Mail;
use super::{Change, Event, EventKind};
use crate::protocol::{Actor, Message, RecordId, RequestId, Ticket};
use crate::sim::{Fate, Micros};

/// The most events that a story keeps.
pub const MAX_STORY: usize = 2000;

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
    records: BTreeMap<Ticket, Vec<u32>>,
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
            self.records
                .insert(ticket, records.iter().map(|record| record.0).collect());
        }
    }

    pub fn message(
        &mut self,
        number: u64,
        time_us: Micros,
        [from, to]: [Actor; 2],
        mail: &Mail,
        fate: Fate,
    ) {
        if let Mail::Protocol(Message::Verify {
            request, ticket, ..
        }) = mail
        {
            self.tickets.insert(*request, *ticket);
        }
        let ticket = mail
            .ticket()
            .or_else(|| self.tickets.get(&mail.request()?).copied());
        let records = ticket
            .and_then(|ticket| self.records.get(&ticket))
            .cloned()
            .unwrap_or_default();
        let (kind, request) = (mail.kind(), mail.request());
        self.tell(Event {
            number,
            time_us,
            from,
            to,
            kind,
            fate: Some(fate),
            request,
            records,
        });
    }

    pub fn change(&mut self, number: u64, time_us: Micros, change: Change, [from, to]: [Actor; 2]) {
        let kind = EventKind::Change(change);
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
            let (time_ms, records) = (event.time_ms(), event.records_in_words());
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
        self.actor
            .is_none_or(|actor| [event.from, event.to].contains(&actor))
            && self
                .record
                .is_none_or(|record| event.records.contains(&record))
            && self.from_ms.is_none_or(|from| event.time_ms() >= from)
            && self.until_ms.is_none_or(|until| event.time_ms() <= until)
    }
}
