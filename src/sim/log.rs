//! The digest of everything that happened.

use std::hash::{Hash, Hasher};

use xxhash_rust::xxh3::Xxh3Default;

/// A running digest of events. It guards against accidents, not forgers.
#[derive(Default)]
pub struct Log {
    hasher: Portable,
    events: u64,
    /// A few bits of the digest after each event, from which a replay finds the first that differs.
    marks: Option<Vec<u16>>,
}

impl Log {
    /// Marks are kept for this many events of a simulation.
    pub const MAX_MARKS: usize = 1 << 18;

    /// A log that also keeps marks, if asked.
    pub fn new(keep_marks: bool) -> Self {
        Self {
            marks: keep_marks.then(Vec::new),
            ..Self::default()
        }
    }

    /// Adds one event.
    #[inline]
    pub fn record(&mut self, event: impl Hash) {
        event.hash(&mut self.hasher);
        self.events += 1;
        if let Some(marks) = self
            .marks
            .as_mut()
            .filter(|marks| marks.len() < Self::MAX_MARKS)
        {
            marks.push(self.hasher.finish() as u16);
        }
    }

    /// The digest so far.
    pub fn digest(&self) -> u128 {
        self.hasher.0.digest128()
    }

    /// How many events there have been.
    pub fn events(&self) -> u64 {
        self.events
    }

    /// The marks so far.
    pub fn marks(&self) -> &[u16] {
        self.marks.as_deref().unwrap_or_default()
    }
}

/// A short stand-in for large contents that many messages share.
pub fn fingerprint(contents: impl Hash) -> u64 {
    let mut hasher = Portable::default();
    contents.hash(&mut hasher);
    hasher.finish()
}

/// Hashes lengths as 64 bits, whatever the machine's word size.
#[derive(Default)]
struct Portable(Xxh3Default);

impl Hasher for Portable {
    fn finish(&self) -> u64 {
        self.0.digest()
    }

    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    #[inline]
    fn write_usize(&mut self, value: usize) {
        self.write_u64(value as u64);
    }
}
