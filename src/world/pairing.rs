//! Who meets whom. It follows from the seed and the step alone.

use std::collections::BTreeMap;

use rand::RngExt;
use rand::seq::index;

use super::{EyeId, Roster};
use crate::population::Population;
use crate::protocol::RecordId;
use crate::random::stream;

/// The most probes between two places at which a record may start.
const MAX_BLOCK: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Who {
    /// Each record meets every capture of the other eyes, or a sample of `limit` pairs in all.
    Impostors { limit: Option<u64> },
    /// Every capture but each eye's first few, or `limit` of them, meets every record.
    Searchers {
        enrolled_captures: usize,
        limit: Option<usize>,
    },
}

#[derive(Clone, Copy)]
pub struct Probe {
    pub eye: EyeId,
    pub capture: u32,
    /// The eye's place in [`Pairing::eyes`].
    pub eye_place: u32,
}

/// A list of captures. A record meets them in turn from its start, round the list, until it has met its quota.
pub struct Pairing {
    pub probes: Vec<Probe>,
    /// The eyes that the probes come from, rising.
    pub eyes: Vec<EyeId>,
    /// Every start is a multiple of this, so that records can share batches.
    pub(super) block: usize,
    /// The pairs in all, and the records that share them, unless every record meets every probe.
    sample: Option<(u64, u64)>,
}

impl Pairing {
    /// How many impostor pairs there are, or `limit` if that is fewer.
    pub fn impostor_pairs(population: &Population, roster: &Roster, limit: Option<u64>) -> u64 {
        let captures: u64 = (0..roster.eyes())
            .map(|eye| population.captures(eye) as u64)
            .sum();
        let own = |record| population.captures(roster.eye(record).0 as usize) as u64;
        let all: u64 = roster.records().map(|record| captures - own(record)).sum();
        limit.map_or(all, |limit| limit.min(all))
    }

    pub fn new(who: Who, population: &Population, roster: &Roster, seed: u64) -> Self {
        match who {
            Who::Impostors { limit } => Self::impostors(population, roster, limit, seed),
            Who::Searchers {
                enrolled_captures,
                limit,
            } => Self::of(searchers(
                population,
                roster,
                enrolled_captures,
                limit,
                seed,
            )),
        }
    }

    /// Where a record starts, and how many impostors it meets.
    pub fn quota(&self, record: RecordId) -> (usize, u64) {
        let Some((pairs, records)) = self.sample else {
            return (0, u64::MAX);
        };
        let before =
            |record: u64| (u128::from(record) * u128::from(pairs) / u128::from(records)) as u64;
        let (start, blocks) = (
            before(record.into()),
            self.probes.len().div_ceil(self.block) as u64,
        );
        let block = start / self.block as u64 % blocks;
        (
            block as usize * self.block,
            before(u64::from(record) + 1) - start,
        )
    }

    /// No record meets more impostors.
    pub fn largest_quota(&self) -> usize {
        self.sample.map_or(self.probes.len(), |(pairs, records)| {
            pairs.div_ceil(records) as usize
        })
    }

    fn impostors(population: &Population, roster: &Roster, limit: Option<u64>, seed: u64) -> Self {
        let (captures, records) = (Captures::new(population, roster, 0), roster.len() as u64);
        let pairs = Self::impostor_pairs(population, roster, limit);
        if pairs == Self::impostor_pairs(population, roster, None) {
            return Self::of((0..captures.len()).map(|at| captures.get(at)).collect());
        }
        let quota = pairs.div_ceil(records) as usize;
        let most = (0..roster.eyes())
            .map(|eye| population.captures(eye))
            .max()
            .unwrap_or(0);
        // Enough that many eyes play the impostor, and few enough that drawing them costs little.
        let size = (16 * pairs.isqrt() as usize)
            .min(1 << 16)
            .max(2 * quota + most)
            .min(captures.len());
        let chosen = index::sample(&mut stream(seed, "impostors", &[]), captures.len(), size);
        Self {
            block: quota.clamp(1, MAX_BLOCK),
            sample: Some((pairs, records)),
            ..Self::of(chosen.iter().map(|at| captures.get(at)).collect())
        }
    }

    fn of(captures: Vec<(EyeId, u32)>) -> Self {
        let mut eyes: Vec<EyeId> = captures.iter().map(|&(eye, _)| eye).collect();
        eyes.sort_unstable();
        eyes.dedup();
        let probe = |(eye, capture)| Probe {
            eye,
            capture,
            eye_place: eyes.partition_point(|&other| other < eye) as u32,
        };
        Self {
            probes: captures.into_iter().map(probe).collect(),
            eyes,
            block: MAX_BLOCK,
            sample: None,
        }
    }
}

/// With a limit, the first in one seeded order of all later captures. A scheme that enrols several
/// captures only passes over those.
fn searchers(
    population: &Population,
    roster: &Roster,
    enrolled: usize,
    limit: Option<usize>,
    seed: u64,
) -> Vec<(EyeId, u32)> {
    let captures = Captures::new(population, roster, 1);
    let is_unseen = |&(_, capture): &(EyeId, u32)| capture as usize >= enrolled;
    let Some(limit) = limit else {
        return (0..captures.len())
            .map(|at| captures.get(at))
            .filter(is_unseen)
            .collect();
    };
    // A shuffle that stops early, and so notes only the places that it has moved.
    let (mut moved, random) = (BTreeMap::new(), &mut stream(seed, "searchers", &[]));
    let shuffled = (0..captures.len()).map(|next| {
        let drawn = random.random_range(next as u64..captures.len() as u64) as usize;
        let displaced = moved.remove(&next).unwrap_or(next);
        if drawn == next {
            displaced
        } else {
            moved.insert(drawn, displaced).unwrap_or(drawn)
        }
    });
    shuffled
        .map(|at| captures.get(at))
        .filter(is_unseen)
        .take(limit)
        .collect()
}

/// The captures of the enrolled eyes, numbered eye by eye, without each eye's first `skipped`.
struct Captures {
    ends: Vec<usize>,
    skipped: usize,
}

impl Captures {
    fn new(population: &Population, roster: &Roster, skipped: usize) -> Self {
        let mut total = 0;
        let end = |eye| {
            total += population.captures(eye).saturating_sub(skipped);
            total
        };
        Self {
            ends: (0..roster.eyes()).map(end).collect(),
            skipped,
        }
    }

    fn len(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    fn get(&self, at: usize) -> (EyeId, u32) {
        let eye = self.ends.partition_point(|&end| end <= at);
        let start = eye.checked_sub(1).map_or(0, |before| self.ends[before]);
        (EyeId(eye as u32), (at - start + self.skipped) as u32)
    }
}
