//! Having the authority enrol, replace and revoke records, and which captures those rest on.

use super::mail::Mail;
use super::{Check, SLICE, World};
use crate::protocol::{Actor, Message, RecordId, Subject};
use crate::random::stream;
use crate::scheme::Secret;
use crate::sim::Route;

impl World<'_> {
    /// Has the authority make a generation of each record, or with `None` revoke it. Returns how
    /// many it acknowledged.
    pub async fn enrol(&self, mut orders: &[(RecordId, Option<u32>)]) -> u64 {
        let mut acknowledged = 0;
        while !orders.is_empty() {
            let together = if self.dispatcher().is_disturbed() {
                1
            } else {
                SLICE
            };
            let now;
            (now, orders) = orders.split_at(together.min(orders.len()));
            acknowledged += self.enrol_together(now).await;
        }
        acknowledged
    }

    /// Has every record that is in force enrolled once more, from the same captures and with the same
    /// secrets. Nothing changes, but a tap on the authority hears it.
    pub async fn enrol_again(&self) {
        let as_it_is = |record| {
            let truth = &mut self.dispatcher().truth;
            let known = truth.record(record);
            Some((record, Some(known.issue().and(known.generation())?)))
        };
        let orders: Vec<_> = self
            .active_records()
            .0
            .into_iter()
            .filter_map(as_it_is)
            .collect();
        self.enrol(&orders).await;
        self.dispatcher().situation.breach.enrolments = true;
    }

    /// The captures behind the current reference, or behind one that may come into force.
    pub fn captures_in_use(&self, record: RecordId) -> Vec<usize> {
        let truth = &mut self.dispatcher().truth;
        let most = if truth.is_enrolling() { usize::MAX } else { 1 };
        let known = truth.record(record);
        let versions = known.versions.range(known.committed..).take(most);
        versions
            .flat_map(|(_, version)| self.built_from(record, version.generation))
            .collect()
    }

    /// The token that a record's user holds.
    pub fn token(&self, record: RecordId) -> Option<Secret> {
        let issued = || self.dispatcher().truth.record(record).issue()?.token;
        let void = || Secret::draw(&mut stream(0, "void token", &[]));
        self.scheme()
            .has_tokens()
            .then(|| issued().unwrap_or_else(void))
    }

    async fn enrol_together(&self, orders: &[(RecordId, Option<u32>)]) -> u64 {
        let subjects = orders
            .iter()
            .map(|&(record, generation)| self.subject(record, generation))
            .collect();
        let records = orders.iter().map(|&(record, _)| record).collect();
        let enrol = |ticket| Message::Enrol { ticket, subjects }.into();
        let version =
            self.dispatcher()
                .order(Actor::Authority, Route::Direct, records, None, enrol);
        let order = self.finished(version).await;
        let committed = matches!(
            order.reply,
            Some(Mail::Protocol(Message::Enrolled {
                committed: true,
                ..
            }))
        );
        let mut dispatcher = self.dispatcher();
        let forget = !dispatcher.is_verifying();
        dispatcher.truth.close(version, committed, forget);
        if committed {
            return orders.len() as u64;
        }
        dispatcher.observations.failed_enrolments += orders.len() as u64;
        if order.is_undisturbed {
            dispatcher.violate(Check::NoProgress, || {
                format!("record {} could not be enrolled", orders[0].0)
            });
        }
        0
    }

    /// The numbers of the captures that a record is built from, after so many replacements.
    fn built_from(&self, record: RecordId, generation: u32) -> impl Iterator<Item = usize> + use<> {
        let (participants, each) = (self.participants(), self.scheme().captures());
        let captures = participants.captures_of(record);
        let first = participants.roster.first_capture(record) + generation as usize * each;
        (first..first + each).map(move |capture| capture % captures)
    }

    fn subject(&self, record: RecordId, generation: Option<u32>) -> Subject {
        let Some(generation) = generation else {
            let generation = self
                .dispatcher()
                .truth
                .record(record)
                .generation()
                .unwrap_or(0);
            return Subject {
                record,
                generation,
                captures: Vec::new(),
            };
        };
        let captures = self
            .built_from(record, generation)
            .map(|capture| self.participants().capture(record, capture));
        Subject {
            record,
            generation,
            captures: captures.collect(),
        }
    }
}
