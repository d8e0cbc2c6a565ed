//! No acknowledged enrolment is lost.

use crate::protocol::{Message, RecordId};
use crate::world::ground_truth::GroundTruth;

/// The record that a silo or the tally no longer has, if a message shows one.
pub fn lost_enrolment(truth: &mut GroundTruth, message: &Message) -> Option<RecordId> {
    match message {
        // Nothing may delete the newest version, so a silo that lacks it has lost it.
        Message::Answer { answers, .. } => answers.iter().find_map(|(record, version, answer)| {
            let is_lost = answer.is_none() && {
                let known = truth.record(*record);
                known.acknowledged == *version && known.versions.keys().next_back() == Some(version)
            };
            is_lost.then_some(*record)
        }),
        Message::Scored { findings, .. } => {
            let unknown = findings.iter().filter(|finding| finding.version == 0);
            unknown
                .map(|finding| finding.record)
                .find(|&record| truth.record(record).acknowledged > 0)
        }
        _ => None,
    }
}
