//! Asking the attacker which enrolments belong together.

use std::sync::Arc;

use super::director::Director;
use crate::actors::{Actor, Message, RecordId};
use crate::attack::link::Linking;
use crate::sim::Route;

/// How many records of other eyes each record is paired with. The mated pairs, one for each record,
/// limit the precision long before these do.
pub const STRANGERS: usize = 16;

impl Director<'_> {
    pub async fn link(&self, ledger: usize, methods: &[(String, Linking)]) {
        let records = self.present_records(ledger);
        let pairs: Arc<[[RecordId; 2]]> = (0..records.len())
            .flat_map(|at| self.pairs(&records, at))
            .collect();
        for (name, method) in methods {
            let order = |ticket| Message::Link {
                ticket,
                method: method.clone(),
                pairs: pairs.clone(),
            };
            let (_, errand) = self
                .ask(Actor::Attacker, Route::Direct, records.clone(), order)
                .await;
            let Some(Message::Linked { distances, .. }) = errand.reply else {
                continue;
            };
            let mut stage = self.stage();
            let ledger = &mut stage.outcome.ledgers[ledger];
            for (&[old, new], distance) in pairs.iter().zip(distances.0) {
                let Some(distance) = distance else { continue };
                let linkage = ledger.linkage(name);
                if old == new {
                    linkage.mated.add(distance);
                    ledger.linked_eyes.insert(self.setup.roster.eye(old));
                } else {
                    linkage.non_mated.add(distance);
                }
            }
        }
    }

    /// A record with itself, and with some of other eyes.
    fn pairs(&self, records: &[RecordId], at: usize) -> impl Iterator<Item = [RecordId; 2]> {
        let record = records[at];
        [record]
            .into_iter()
            .chain(self.strangers(records, at).take(STRANGERS))
            .map(move |other| [record, other])
    }

    /// The records that are not of one record's eye, from the next on and round again.
    pub fn strangers(&self, records: &[RecordId], at: usize) -> impl Iterator<Item = RecordId> {
        let (record, roster) = (records[at], &self.setup.roster);
        let others = records[at..].iter().chain(&records[..at]).copied();
        others.filter(move |&other| roster.eye(other) != roster.eye(record))
    }
}
