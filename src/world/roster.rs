//! Which captures become records.

use rand::seq::index;

use serde::{Deserialize, Serialize};

use crate::population::Population;
use crate::protocol::RecordId;
use crate::random::stream;

/// An eye's number in its population.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct EyeId(pub u32);

/// Every record's eye and first capture, eye by eye.
#[derive(Debug)]
pub struct Roster {
    records: Vec<(u32, u32)>,
    /// The eyes numbered below this are the enrolled ones.
    eyes: usize,
}

impl Roster {
    /// With a `limit`, every eye's first capture comes before any second one.
    pub fn new(population: &Population, each_capture: bool, limit: Option<usize>) -> Self {
        let rounds = (0..if each_capture { usize::MAX } else { 1 }).map(|capture| {
            let eyes =
                (0..population.eyes()).filter(move |&eye| capture < population.captures(eye));
            eyes.map(move |eye| (eye as u32, capture as u32))
        });
        let rounds = rounds.take_while(|round| round.clone().next().is_some());
        let mut records: Vec<_> = rounds.flatten().take(limit.unwrap_or(usize::MAX)).collect();
        records.sort_unstable();
        Self {
            eyes: population.eyes().min(records.len()),
            records,
        }
    }

    /// A seeded choice of at most `most` records. The enrolled eyes stay the same.
    pub fn sample(&self, most: usize, seed: u64) -> Self {
        let chosen = index::sample(
            &mut stream(seed, "roster", &[]),
            self.len(),
            most.min(self.len()),
        );
        let mut records: Vec<_> = chosen.iter().map(|record| self.records[record]).collect();
        records.sort_unstable();
        Self {
            records,
            eyes: self.eyes,
        }
    }

    /// A few records, of the eyes that have the most captures.
    pub fn few(&self, population: &Population, count: usize) -> Self {
        let firsts = self
            .records
            .iter()
            .copied()
            .filter(|&(_, capture)| capture == 0);
        let mut records: Vec<_> = firsts.take(1000).collect();
        records.sort_by_key(|&(eye, _)| std::cmp::Reverse(population.captures(eye as usize)));
        records.truncate(count);
        records.sort_unstable();
        let eyes = records.last().map_or(0, |&(eye, _)| eye as usize + 1);
        Self { records, eyes }
    }

    pub fn records(&self) -> impl Iterator<Item = RecordId> + Clone + use<> {
        (0..self.len() as u32).map(RecordId)
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    pub fn eyes(&self) -> usize {
        self.eyes
    }

    pub fn eye(&self, record: RecordId) -> EyeId {
        EyeId(self.records[record.0 as usize].0)
    }

    pub fn first_capture(&self, record: RecordId) -> usize {
        self.records[record.0 as usize].1 as usize
    }
}
