//! One simulation: a slice of the records, the actors, the clock, the ground truth and the checkers.
//!
//! The world stands for the users and for events such as leaks and faults. Steps act through it.
//! It never compares a probe for a result.

mod batching;
mod checks;
mod collusion;
mod dispatcher;
mod enrolment;
mod event;
mod ground_truth;
mod mail;
mod narrator;
mod observer;
mod pairing;
mod participants;
mod presentation;
mod roster;
mod situation;

use std::cell::{Cell, RefCell, RefMut};
use std::collections::BTreeMap;
use std::future::poll_fn;
use std::ops::Range;
use std::sync::Arc;
use std::task::Poll;

pub use batching::{Packing, ProbePool};
pub use checks::Check;
pub use dispatcher::Dispatcher;
use dispatcher::PendingOrder;
pub(crate) use event::EventKind;
pub use event::{Change, Event};
use mail::Mail;
pub use narrator::{MAX_STORY, Narration, TraceFilter};
pub use observer::Finding;
pub use pairing::{Pairing, Probe, Who};
pub use participants::{MAX_LEARNED_BITS, Participants};
pub use presentation::{Answered, Decided, Trials};
pub use roster::{EyeId, Roster};
use serde::{Deserialize, Serialize};
pub use situation::{Breach, Holder, RemedyKind, Situation};

use crate::attacker::Task;
use crate::protocol::{Actor, ActorConfig, Leaked, Message, Party, RecordId, Ticket};
use crate::scheme::{Rule, Scheme};
use crate::sim::{Micros, Route};
use crate::stats::Mean;

/// Records in one simulation. Changing it changes every digest.
pub const SLICE: usize = 64;

/// The system and its users, which all slices of a case have in common.
#[derive(Clone)]
pub struct WorldConfig {
    pub actors: ActorConfig,
    pub participants: Arc<Participants>,
    pub rules: Arc<[Rule]>,
    /// Whether the checkers score probes again. Nobody reads what they find in a side run.
    pub rescores: bool,
}

/// What to keep of a simulation besides its numbers. None of it changes them, or the digest.
#[derive(Clone, Default)]
pub struct Watch {
    /// Keep the marks by which a replay finds the first event that differs.
    pub marks: bool,
    /// Keep a sample of a reference, its leak and its forgery.
    pub sample: bool,
    pub narration: Option<Narration>,
    pub trace: Option<TraceFilter>,
    /// Puts a flaw into some parties.
    #[cfg(test)]
    pub plant: Option<Plant>,
}

#[cfg(test)]
pub type Plant =
    fn(Party, Box<dyn crate::sim::Role<Message>>) -> Box<dyn crate::sim::Role<Message>>;

/// A simulation that could not finish.
#[derive(Debug, thiserror::Error)]
pub enum Breakdown {
    /// An actor panicked.
    #[error(transparent)]
    Died(#[from] crate::sim::ActorDied),
    /// Nothing could go on.
    #[expect(missing_docs, reason = "the message says it all")]
    #[error(
        "nothing is on its way at {time_ms} ms, but the world still waits for {actor} to reply about records {records:?}"
    )]
    Stuck {
        time_ms: u64,
        actor: Actor,
        records: Vec<u32>,
    },
    /// Some simulations of a run never reported.
    #[expect(missing_docs, reason = "the message says it all")]
    #[error("only {finished} of {expected} simulations finished")]
    Incomplete { finished: usize, expected: usize },
}

/// What the world saw of one or more simulations, apart from their trials.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Observations {
    pub digest: u128,
    pub events: u64,
    pub marks: Vec<u16>,
    /// How often each check failed, and the first time in words.
    pub violations: BTreeMap<Check, (u64, String)>,
    /// How often each kind of fault struck while a request or an enrolment was under way.
    pub faults: BTreeMap<String, u64>,
    /// Enrolments and replacements that were not acknowledged.
    pub failed_enrolments: u64,
    pub bytes_stored: Mean,
    pub story: Vec<Event>,
}

pub struct World<'a> {
    pub config: &'a WorldConfig,
    pub watch: &'a Watch,
    records: Range<u32>,
    dispatcher: RefCell<Dispatcher>,
    series: Cell<u64>,
}

impl<'a> World<'a> {
    /// Starts the actors for some records. Call it inside [`block_on`](crate::sim::block_on).
    pub fn new(config: &'a WorldConfig, records: Range<u32>, watch: &'a Watch) -> Self {
        let dispatcher =
            Dispatcher::new(config, u64::from(records.start) / SLICE as u64, watch).into();
        Self {
            config,
            watch,
            records,
            dispatcher,
            series: Cell::new(0),
        }
    }

    pub fn scheme(&self) -> &'a Scheme {
        &self.config.actors.scheme
    }

    pub fn participants(&self) -> &'a Participants {
        &self.config.participants
    }

    pub fn dispatcher(&self) -> RefMut<'_, Dispatcher> {
        self.dispatcher.borrow_mut()
    }

    /// Whether this is the first of its case's simulations.
    pub fn is_first_slice(&self) -> bool {
        self.records.start == 0
    }

    /// The records that take part in steps, and how many are left out for want of a capture to be replaced with.
    pub fn active_records(&self) -> (Vec<RecordId>, u64) {
        let truth = &mut self.dispatcher().truth;
        let active: Vec<_> = self
            .records()
            .filter(|&record| !truth.record(record).is_left_out)
            .collect();
        let left_out = (self.records.len() - active.len()) as u64;
        (active, left_out)
    }

    /// All records of this simulation.
    pub fn records(&self) -> impl Iterator<Item = RecordId> + use<> {
        self.records.clone().map(RecordId)
    }

    /// A number for the next series of trials.
    pub fn next_series(&self) -> u64 {
        self.series.replace(self.series.get() + 1)
    }

    /// Has the attacker do something, and waits for the result.
    pub async fn ask_attacker<T: Task>(&self, records: &[RecordId], task: T) -> Arc<T::Output> {
        let mail = |ticket| Mail::task(ticket, task);
        let ticket =
            self.dispatcher()
                .order(Actor::Attacker, Route::Direct, records.to_vec(), None, mail);
        let output = self
            .finished(ticket)
            .await
            .reply
            .and_then(Mail::into_output);
        output.expect("the attacker never crashes, and returns what its task does")
    }

    /// Copies what a party stores on some records, even if it is down.
    pub async fn copy_store(&self, party: Party, records: Vec<RecordId>) -> Arc<[Leaked]> {
        let breach = |ticket| {
            Message::Breach {
                ticket,
                records: records.clone(),
            }
            .into()
        };
        let ticket =
            self.dispatcher()
                .order(party.into(), Route::Forced, records.clone(), None, breach);
        match self.finished(ticket).await.reply {
            Some(Mail::Protocol(Message::Loot { loot, .. })) => loot,
            _ => Arc::default(),
        }
    }

    pub async fn wait(&self, time: Micros) {
        let timer = |ticket| Message::Timeout(ticket).into();
        let ticket =
            self.dispatcher()
                .order(Actor::World, Route::Timer(time), Vec::new(), None, timer);
        self.finished(ticket).await;
    }

    /// Delivers messages, one at a time, until some order is over.
    pub async fn advance(&self) -> Result<(), Breakdown> {
        let mut outbox = Vec::new();
        while !self.dispatcher().has_finished_order() {
            let Some(envelope) = self.dispatcher().release()? else {
                continue;
            };
            let handled = self.dispatcher().sim.deliver(envelope, outbox);
            outbox = handled.await?;
            let sim = &mut self.dispatcher().sim;
            outbox.drain(..).for_each(|envelope| sim.post(envelope));
        }
        Ok(())
    }

    pub fn finish(self) -> Observations {
        self.dispatcher.into_inner().finish()
    }

    /// It is never woken: whoever plays the steps polls again after each [`advance`](Self::advance).
    async fn finished(&self, ticket: Ticket) -> PendingOrder {
        poll_fn(|_| {
            self.dispatcher()
                .collect(ticket)
                .map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }
}

impl Observations {
    /// Adds all but the digest and marks of the next slice. Slices must come in their order.
    pub fn merge(&mut self, next: Self) {
        self.events += next.events;
        for (check, (count, first)) in next.violations {
            self.violations.entry(check).or_insert((0, first)).0 += count;
        }
        for (fault, count) in next.faults {
            *self.faults.entry(fault).or_default() += count;
        }
        self.failed_enrolments += next.failed_enrolments;
        self.bytes_stored.merge(next.bytes_stored);
        if self.story.is_empty() {
            self.story = next.story;
        }
    }
}
