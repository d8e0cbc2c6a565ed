//! Enrolling, replacing and revoking records.

use super::director::Director;
use super::{Check, SLICE, Share};
use crate::actors::{Actor, Message, RecordId, Subject};
use crate::sim::Route;

impl Director<'_> {
    pub async fn enrol(&self) {
        self.commission(
            self.records
                .clone()
                .map(|record| (record, Some(0)))
                .collect(),
        )
        .await;
    }

    pub async fn replace(&self, share: Share, only_leaked: bool, wrap: bool) {
        self.hand_over_spoils();
        let (mut orders, each) = (Vec::new(), self.setup.charter.scheme.captures());
        for record in self.chosen(share, only_leaked) {
            let captures = self
                .setup
                .population
                .captures(self.setup.roster.eye(record) as usize);
            let mut stage = self.stage();
            let page = stage.book.page(record);
            let generation = page.current().map_or(0, |edition| edition.generation + 1);
            let used_up = if wrap {
                captures <= each
            } else {
                (generation as usize + 1) * each > captures
            };
            page.left_out = used_up && generation > 0;
            orders.extend((!page.left_out).then_some((record, Some(generation))));
        }
        self.commission(orders).await;
    }

    pub async fn revoke(&self, share: Share, only_leaked: bool) {
        self.commission(
            self.chosen(share, only_leaked)
                .into_iter()
                .map(|record| (record, None))
                .collect(),
        )
        .await;
    }

    /// The numbers of the captures that a record is built from, after so many replacements.
    pub fn built_from(
        &self,
        record: RecordId,
        generation: u32,
    ) -> impl Iterator<Item = usize> + use<> {
        let (roster, each) = (&self.setup.roster, self.setup.charter.scheme.captures());
        let captures = self.setup.population.captures(roster.eye(record) as usize);
        let first = roster.first_capture(record) + generation as usize * each;
        (first..first + each).map(move |capture| capture % captures)
    }

    /// A share of the records that are not left out.
    pub fn chosen(&self, share: Share, only_leaked: bool) -> Vec<RecordId> {
        let is_chosen = |&record: &RecordId| {
            let mut stage = self.stage();
            let page = stage.book.page(record);
            !page.left_out
                && (page.leaked || !only_leaked)
                && share.includes(self.setup.charter.seed, record)
        };
        self.records.clone().filter(is_chosen).collect()
    }

    /// Has the authority make a generation of each record, or with `None` revoke it.
    async fn commission(&self, orders: Vec<(RecordId, Option<u32>)>) {
        for orders in orders.chunks(if self.setup.one_by_one { 1 } else { SLICE }) {
            let subjects = orders
                .iter()
                .map(|&(record, generation)| self.subject(record, generation))
                .collect();
            let records = orders.iter().map(|&(record, _)| record).collect();
            let (version, errand) = self
                .ask(Actor::Authority, Route::Direct, records, |ticket| {
                    Message::Enrol { ticket, subjects }
                })
                .await;
            let committed = matches!(
                errand.reply,
                Some(Message::Enrolled {
                    committed: true,
                    ..
                })
            );
            let mut stage = self.stage();
            let forget = !stage.is_verifying();
            stage.book.close(version, committed, forget);
            if !committed {
                stage.outcome.failed_enrolments += orders.len() as u64;
            }
            if !committed && errand.undisturbed {
                stage.violate(Check::NoProgress, || {
                    format!("record {} could not be enrolled", orders[0].0)
                });
            }
        }
    }

    fn subject(&self, record: RecordId, generation: Option<u32>) -> Subject {
        let Some(generation) = generation else {
            let generation = self
                .stage()
                .book
                .page(record)
                .current()
                .map_or(0, |edition| edition.generation);
            return Subject {
                record,
                generation,
                captures: Vec::new(),
            };
        };
        let eye = self.setup.roster.eye(record) as usize;
        let captures = self
            .built_from(record, generation)
            .map(|capture| self.setup.population.capture(eye, capture));
        Subject {
            record,
            generation,
            captures: captures.collect(),
        }
    }
}
