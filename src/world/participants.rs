//! The eyes and records that all schemes share, for one population and seed.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::{Packing, Pairing, ProbePool, Roster, Who};
use crate::population::{Population, PublicEyes};
use crate::protocol::RecordId;
use crate::scheme::{Defences, Setting};
use crate::template::Capture;

/// Three times 61 x 360 x 2. Learning grows faster than the bits do.
pub const MAX_LEARNED_BITS: usize = 1 << 17;
const MAX_RECORDS: usize = 20_000_000;

pub struct Participants {
    pub population: Population,
    pub public: Arc<PublicEyes>,
    pub roster: Roster,
    pub seed: u64,
    /// The captures of all records' eyes, counted once for each record.
    pub captures: u64,
    fewest_captures: usize,
    pools: Mutex<BTreeMap<(Who, Packing), Arc<ProbePool>>>,
}

#[derive(Debug, thiserror::Error)]
#[error("this enrols {0} records, and the limit is {MAX_RECORDS}")]
pub struct TooManyRecords(usize);

impl Participants {
    /// With a record for each eye or for each capture, up to a limit.
    pub fn enrolling(
        population: Population,
        public: Population,
        each_capture: bool,
        limit: Option<usize>,
        seed: u64,
    ) -> Result<Self, TooManyRecords> {
        let of_eye = |eye| {
            if each_capture {
                population.captures(eye)
            } else {
                1
            }
        };
        let records = (0..population.eyes())
            .map(of_eye)
            .sum::<usize>()
            .min(limit.unwrap_or(usize::MAX));
        if records > MAX_RECORDS {
            return Err(TooManyRecords(records));
        }
        let roster = Roster::new(&population, each_capture, limit);
        Ok(Self::new(
            population,
            Arc::new(PublicEyes::new(public, seed)),
            roster,
            seed,
        ))
    }

    pub fn new(population: Population, public: Arc<PublicEyes>, roster: Roster, seed: u64) -> Self {
        let captures = roster
            .records()
            .map(|record| population.captures(roster.eye(record).0 as usize));
        let fewest_captures = captures.clone().min().unwrap_or(0);
        let captures = captures.map(|count| count as u64).sum();
        Self {
            population,
            public,
            roster,
            seed,
            captures,
            fewest_captures,
            pools: Mutex::default(),
        }
    }

    /// The same eyes, with other records.
    pub fn with_roster(&self, roster: Roster) -> Self {
        Self::new(
            self.population.clone(),
            self.public.clone(),
            roster,
            self.seed,
        )
    }

    /// How many captures a record's eye has.
    pub fn captures_of(&self, record: RecordId) -> usize {
        self.population.captures(self.roster.eye(record).0 as usize)
    }

    /// One capture of a record's eye.
    pub fn capture(&self, record: RecordId, capture: usize) -> Capture {
        self.population
            .capture(self.roster.eye(record).0 as usize, capture)
    }

    /// Those of `records` that are of another eye than the one at `at`, from the next on and round again.
    pub fn strangers<'a>(
        &'a self,
        records: &'a [RecordId],
        at: usize,
    ) -> impl Iterator<Item = RecordId> + 'a {
        let (eye, others) = (
            self.roster.eye(records[at]),
            records[at..].iter().chain(&records[..at]),
        );
        others
            .copied()
            .filter(move |&other| self.roster.eye(other) != eye)
    }

    /// What a scheme for them must fit.
    pub fn setting(&self, max_shift: usize, defences: Defences) -> Setting {
        Setting {
            geometry: self.population.geometry(),
            max_shift,
            fewest_captures: self.fewest_captures,
            has_responses: self.population.has_responses(),
            defences,
            public: self.public.clone(),
        }
    }

    /// About what the pools that have been asked for take when they are full.
    pub fn pooled_bytes(&self) -> usize {
        let pools = self.pools.lock().unwrap_or_else(PoisonError::into_inner);
        pools.values().map(|pool| pool.bytes).sum()
    }

    /// Slices and schemes that want the same probes, packed alike, share them.
    pub fn pool(&self, who: Who, packing: Packing) -> Arc<ProbePool> {
        let mut pools = self.pools.lock().unwrap_or_else(PoisonError::into_inner);
        let make = || {
            let pairing = Pairing::new(who, &self.population, &self.roster, self.seed);
            Arc::new(ProbePool::new(self.population.clone(), pairing, packing))
        };
        pools.entry((who, packing)).or_insert_with(make).clone()
    }
}
