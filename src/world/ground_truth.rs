//! The truth about each record, as the world follows it from the messages that it sees.

use std::collections::{BTreeMap, BTreeSet};

use crate::protocol::{Actor, Message, RecordId, Version};
use crate::transform::Enrolment;

#[derive(Default)]
pub struct GroundTruth {
    records: BTreeMap<RecordId, RecordTruth>,
    /// The records of each enrolment that is not yet over.
    enrolling: BTreeMap<Version, Vec<RecordId>>,
}

#[derive(Default)]
pub struct RecordTruth {
    /// The last version that the authority reported as done. 0 is none.
    pub acknowledged: Version,
    /// The last version that the tally was told of.
    pub committed: Version,
    /// Every version that was ordered, and may still matter.
    pub versions: BTreeMap<Version, VersionTruth>,
    /// Whether it had no capture to be replaced with.
    pub is_left_out: bool,
    /// The silos that have leaked since it was last enrolled.
    pub leaked_silos: BTreeSet<u16>,
    /// Whether anything of it has leaked since it was last enrolled.
    pub has_leaked: bool,
}

pub struct VersionTruth {
    /// How often the record had been replaced.
    pub generation: u32,
    /// `None` for a revocation.
    pub issue: Option<Enrolment>,
}

impl GroundTruth {
    pub fn record(&mut self, record: RecordId) -> &mut RecordTruth {
        self.records.entry(record).or_default()
    }

    pub fn forget_leaks(&mut self) {
        self.records.values_mut().for_each(RecordTruth::clear_leaks);
    }

    pub(super) fn is_enrolling(&self) -> bool {
        !self.enrolling.is_empty()
    }

    /// Follows a message that arrives.
    pub(super) fn follow(&mut self, to: Actor, message: &Message) {
        match message {
            Message::Enrol { ticket, subjects } => {
                self.enrolling.insert(
                    *ticket,
                    subjects.iter().map(|subject| subject.record).collect(),
                );
                for subject in subjects.iter() {
                    let version = VersionTruth {
                        generation: subject.generation,
                        issue: None,
                    };
                    self.record(subject.record)
                        .versions
                        .insert(*ticket, version);
                }
            }
            Message::Issued { version, records } if to == Actor::World => {
                for issue in records.iter() {
                    if let Some(version) = self.record(issue.record).versions.get_mut(version) {
                        version.issue = Some(issue.enrolment.clone());
                    }
                }
            }
            Message::Commit { version, holdings } => {
                for (record, holding) in holdings.iter() {
                    let record = self.record(*record);
                    // A revoked record is still one that leaked, until it is enrolled again.
                    if record.committed < *version && holding.is_some() {
                        record.clear_leaks();
                    }
                    record.committed = record.committed.max(*version);
                }
            }

            _ => {}
        }
    }

    /// Ends an enrolment. With `forget`, no open request can still need an older version.
    pub(super) fn close(&mut self, version: Version, committed: bool, forget: bool) {
        for record in self
            .enrolling
            .remove(&version)
            .into_iter()
            .flatten()
            .filter(|_| committed)
        {
            let record = self.record(record);
            record.acknowledged = record.acknowledged.max(version);
            if forget {
                record.versions = record
                    .versions
                    .split_off(&record.acknowledged.min(record.committed));
            }
        }
    }
}

impl RecordTruth {
    /// How often it had been replaced by the version that the tally holds, if it holds any.
    pub fn generation(&self) -> Option<u32> {
        Some(self.versions.get(&self.committed)?.generation)
    }

    /// What was issued for the version that the tally holds, unless that is a revocation.
    pub fn issue(&self) -> Option<&Enrolment> {
        self.versions.get(&self.committed)?.issue.as_ref()
    }

    fn clear_leaks(&mut self) {
        (self.has_leaked, self.leaked_silos) = (false, BTreeSet::new());
    }
}
