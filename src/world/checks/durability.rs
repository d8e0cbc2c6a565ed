//! No acknowledged enrolment is lost.

use crate::protocol::{Message, RecordId};
use crate::world::ground_truth::GroundTruth;

/// The record that some party no longer has, if a message shows one.
pub fn lost_enrolment(truth: &mut GroundTruth, message: &Message) -> Option<RecordId> {
    match message {
        // Nothing may delete the newest version, so a party that lacks it has lost it.
        Message::Missing {
            record, version, ..
        } => {
            let known = truth.record(*record);
            (known.acknowledged == *version && known.versions.keys().next_back() == Some(version))
                .then_some(*record)
        }
        Message::Concluded { conclusion, .. } => {
            let unknown = conclusion
                .rulings
                .iter()
                .filter(|ruling| ruling.version == 0);
            unknown
                .map(|ruling| ruling.record)
                .find(|&record| truth.record(record).acknowledged > 0)
        }
        _ => None,
    }
}
