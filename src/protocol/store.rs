//! Durable storage of several versions of each record.

use std::collections::BTreeMap;

use super::{RecordId, Version};

/// Things filed by record and version.
pub(super) struct VersionedStore<T> {
    kept: BTreeMap<(RecordId, Version), T>,
    /// Nothing older is kept, so that a late message can't bring a deleted version back.
    oldest: BTreeMap<RecordId, Version>,
}

impl<T: Default> VersionedStore<T> {
    pub fn new() -> Self {
        Self {
            kept: BTreeMap::new(),
            oldest: BTreeMap::new(),
        }
    }

    /// The place for one version, unless that has been retired.
    pub fn place(&mut self, record: RecordId, version: Version) -> Option<&mut T> {
        let retired = self
            .oldest
            .get(&record)
            .is_some_and(|&oldest| version < oldest);
        (!retired).then(|| self.kept.entry((record, version)).or_default())
    }

    pub fn get(&self, record: RecordId, version: Version) -> Option<&T> {
        self.kept.get(&(record, version))
    }

    /// Deletes what is older than `version`.
    pub fn retire(&mut self, records: &[RecordId], version: Version) {
        for &record in records {
            let oldest = self.oldest.entry(record).or_default();
            *oldest = version.max(*oldest);
        }
        self.kept.retain(|(record, kept), _| {
            self.oldest.get(record).is_none_or(|oldest| kept >= oldest)
        });
    }

    /// Every version of some records.
    pub fn copy<'a>(
        &'a self,
        records: &'a [RecordId],
    ) -> impl Iterator<Item = (RecordId, Version, &'a T)> {
        let held = records
            .iter()
            .flat_map(|&record| self.kept.range((record, 0)..=(record, Version::MAX)));
        held.map(|(&(record, version), kept)| (record, version, kept))
    }
}
