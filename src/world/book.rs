//! The truth about each record, as the world follows it from the messages that it sees.

use std::collections::BTreeMap;

use crate::actors::{Actor, Issue, Message, RecordId, Version};

#[derive(Default)]
pub(super) struct Book {
    records: BTreeMap<RecordId, Page>,
    /// The records of each enrolment that is not yet over.
    orders: BTreeMap<Version, Vec<RecordId>>,
}

#[derive(Default)]
pub(super) struct Page {
    /// The last version that the authority reported as done. 0 is none.
    pub acknowledged: Version,
    /// The last version that the tally was told of.
    pub committed: Version,
    /// Every version that was ordered, and may still matter.
    pub versions: BTreeMap<Version, Edition>,
    /// Whether it had no capture to be replaced with.
    pub left_out: bool,
    /// The silos that have leaked since it was last enrolled.
    pub leaked_silos: Vec<u16>,
    /// Whether anything of it has leaked since it was last enrolled.
    pub leaked: bool,
}

pub(super) struct Edition {
    pub generation: u32,
    /// `None` for a revocation.
    pub issue: Option<Issue>,
}

impl Book {
    pub fn page(&mut self, record: RecordId) -> &mut Page {
        self.records.entry(record).or_default()
    }

    pub fn has_orders(&self) -> bool {
        !self.orders.is_empty()
    }

    pub fn forget_leaks(&mut self) {
        self.records
            .values_mut()
            .for_each(|page| (page.leaked, page.leaked_silos) = (false, Vec::new()));
    }

    /// Follows a message that arrives.
    pub fn follow(&mut self, to: Actor, message: &Message) {
        match message {
            Message::Enrol { ticket, subjects } => {
                self.orders.insert(
                    *ticket,
                    subjects.iter().map(|subject| subject.record).collect(),
                );
                for subject in subjects.iter() {
                    let edition = Edition {
                        generation: subject.generation,
                        issue: None,
                    };
                    self.page(subject.record).versions.insert(*ticket, edition);
                }
            }
            Message::Issued { version, records } if to == Actor::World => {
                for issue in records.iter() {
                    self.page(issue.record)
                        .versions
                        .entry(*version)
                        .and_modify(|edition| edition.issue = Some(issue.clone()));
                }
            }
            Message::Commit { version, entries } => {
                for (record, entry) in entries.iter() {
                    let page = self.page(*record);
                    // A revoked record is still one that leaked, until it is enrolled again.
                    if page.committed < *version && entry.is_some() {
                        (page.leaked, page.leaked_silos) = (false, Vec::new());
                    }
                    page.committed = page.committed.max(*version);
                }
            }
            _ => {}
        }
    }

    /// Ends an enrolment. With `forget`, no open request can still need an older version.
    pub fn close(&mut self, version: Version, committed: bool, forget: bool) {
        for record in self
            .orders
            .remove(&version)
            .into_iter()
            .flatten()
            .filter(|_| committed)
        {
            let page = self.page(record);
            page.acknowledged = page.acknowledged.max(version);
            if forget {
                page.versions = page
                    .versions
                    .split_off(&page.acknowledged.min(page.committed));
            }
        }
    }
}

impl Page {
    /// The version that the tally holds, if it holds any.
    pub fn current(&self) -> Option<&Edition> {
        self.versions.get(&self.committed)
    }

    /// What was issued for the version that the tally holds, unless that is a revocation.
    pub fn issue(&self) -> Option<&Issue> {
        self.current()?.issue.as_ref()
    }
}
