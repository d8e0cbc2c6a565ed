//! No acknowledged enrolment is lost.

use crate::actors::{Message, RecordId};
use crate::world::book::Book;

/// The record that a silo or the tally no longer has, if a message about `records` shows one.
pub fn lost_enrolment(
    book: &mut Book,
    records: &[RecordId],
    message: &Message,
) -> Option<RecordId> {
    match message {
        // Nothing may delete the newest version, so a silo that lacks it has lost it.
        Message::Answer { answers, .. } => {
            let mut lacking = answers
                .iter()
                .filter(|(_, answer)| answer.is_none())
                .map(|(version, _)| *version);
            lacking.find_map(|version| {
                records.iter().copied().find(|&record| {
                    let page = book.page(record);
                    page.acknowledged == version
                        && page.versions.keys().next_back() == Some(&version)
                })
            })
        }
        Message::Scored { findings, .. } => {
            let unknown = findings.iter().filter(|finding| finding.version == 0);
            unknown
                .map(|finding| finding.record)
                .find(|&record| book.page(record).acknowledged > 0)
        }
        _ => None,
    }
}
