//! The probes of impostors and of searches, chosen up front and shared by every slice.

use std::sync::{Arc, OnceLock};

use rand::seq::index;

use super::Roster;
use crate::actors::RecordId;
use crate::population::Population;
use crate::random::stream;
use crate::scheme::{Batch, Scheme};
use crate::template::Capture;

/// Batches are kept up to this size in all; later ones are made again for each slice.
const KEPT_BYTES: usize = 1 << 29;

/// Captures of the enrolled eyes, in batches.
pub struct Pool {
    population: Population,
    /// Eye, capture, and the eye's place in `eyes`.
    probes: Vec<(u32, u32, u32)>,
    eyes: Vec<u32>,
    /// The pairs in all, and the records that share them, unless every record meets every probe.
    sample: Option<(u64, u64)>,
    form: Form,
    kept: Vec<OnceLock<Arc<Batch>>>,
}

/// How a scheme wants its probes. Schemes that agree on it can share a pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Form {
    batch: usize,
    responses: bool,
    max_shift: usize,
}

impl Form {
    pub fn of(scheme: &Scheme, one_by_one: bool) -> Self {
        let batch = if one_by_one { 1 } else { scheme.batch_limit() };
        Self {
            batch,
            responses: scheme.reads_responses(),
            max_shift: scheme.setting().max_shift,
        }
    }

    pub fn batch(self) -> usize {
        self.batch
    }

    pub fn pack(self, captures: impl IntoIterator<Item = Capture>) -> Arc<Batch> {
        let lighten = |capture: Capture| {
            if self.responses {
                capture
            } else {
                capture.template.into()
            }
        };
        Batch::captured(captures.into_iter().map(lighten), self.max_shift)
    }
}

impl Pool {
    /// How many impostor pairs there are, or `limit` if that is fewer.
    pub fn count(population: &Population, roster: &Roster, limit: Option<u64>) -> u64 {
        let captures: u64 = (0..roster.eyes())
            .map(|eye| population.captures(eye) as u64)
            .sum();
        let own = |record| population.captures(roster.eye(record) as usize) as u64;
        let all: u64 = (0..roster.len() as RecordId)
            .map(|record| captures - own(record))
            .sum();
        limit.map_or(all, |limit| limit.min(all))
    }

    /// For every pair, or for a seeded sample of `limit` pairs that is spread evenly over the records.
    pub fn new(
        population: &Population,
        roster: &Roster,
        limit: Option<u64>,
        mut form: Form,
        seed: u64,
    ) -> Self {
        let (pairs, records) = (Self::count(population, roster, limit), roster.len() as u64);
        if pairs == Self::count(population, roster, None) {
            return Self::searchers(population, roster, 0, None, form, seed);
        }
        let quota = pairs.div_ceil(records) as usize;
        let most = (0..roster.eyes())
            .map(|eye| population.captures(eye))
            .max()
            .unwrap_or(0);
        // Enough that many eyes play the impostor, and few enough that drawing them costs little.
        let size = (16 * pairs.isqrt() as usize)
            .min(1 << 16)
            .max(2 * quota + most);
        form.batch = form.batch.min(quota.max(1));
        Self {
            sample: Some((pairs, records)),
            ..Self::searchers(population, roster, 0, Some(size), form, seed)
        }
    }

    /// Captures that each meet every record: all but the first `skipped` of each eye, or a seeded sample of them.
    pub fn searchers(
        population: &Population,
        roster: &Roster,
        skipped: usize,
        limit: Option<usize>,
        form: Form,
        seed: u64,
    ) -> Self {
        let mut captures = 0;
        let end = |eye| {
            captures += population.captures(eye).saturating_sub(skipped);
            captures
        };
        let ends: Vec<usize> = (0..roster.eyes()).map(end).collect();
        let chosen: Vec<usize> = match limit {
            Some(limit) => index::sample(
                &mut stream(seed, "impostors", &[]),
                captures,
                limit.min(captures),
            )
            .into_vec(),
            None => (0..captures).collect(),
        };
        let locate = |at: usize| {
            let eye = ends.partition_point(|&end| end <= at);
            (
                eye as u32,
                (at + population.captures(eye) - ends[eye]) as u32,
            )
        };
        let located: Vec<(u32, u32)> = chosen.into_iter().map(locate).collect();
        let mut eyes: Vec<u32> = located.iter().map(|&(eye, _)| eye).collect();
        eyes.sort_unstable();
        eyes.dedup();
        let place = |(eye, capture)| {
            (
                eye,
                capture,
                eyes.partition_point(|&other| other < eye) as u32,
            )
        };
        let probes: Vec<_> = located.into_iter().map(place).collect();
        let batch_bytes =
            form.batch * (256 + population.geometry().bits() * if form.responses { 5 } else { 1 });
        let kept = probes
            .len()
            .div_ceil(form.batch)
            .min(KEPT_BYTES / batch_bytes);
        let kept = (0..kept).map(|_| OnceLock::new()).collect();
        Self {
            population: population.clone(),
            probes,
            eyes,
            sample: None,
            form,
            kept,
        }
    }

    /// The eyes that play impostors.
    pub(super) fn eyes(&self) -> &[u32] {
        &self.eyes
    }

    pub(super) fn batches(&self) -> usize {
        self.probes.len().div_ceil(self.form.batch)
    }

    /// The batch at which a record starts, and how many impostors it meets.
    pub(super) fn quota(&self, record: RecordId) -> (usize, u64) {
        let Some((pairs, records)) = self.sample else {
            return (0, u64::MAX);
        };
        let before =
            |record: u64| (u128::from(record) * u128::from(pairs) / u128::from(records)) as u64;
        let start = before(record.into());
        (
            (start / self.form.batch as u64) as usize % self.batches(),
            before(u64::from(record) + 1) - start,
        )
    }

    /// For each probe of a batch: its eye, its capture, and the eye's place in [`eyes`](Self::eyes).
    pub(super) fn members(&self, batch: usize) -> &[(u32, u32, u32)] {
        &self.probes[batch * self.form.batch..self.probes.len().min((batch + 1) * self.form.batch)]
    }

    pub(super) fn batch(&self, batch: usize) -> Arc<Batch> {
        let capture = |&(eye, capture, _): &(u32, u32, u32)| {
            self.population.capture(eye as usize, capture as usize)
        };
        let make = || self.form.pack(self.members(batch).iter().map(capture));
        self.kept
            .get(batch)
            .map_or_else(make, |kept| kept.get_or_init(make).clone())
    }
}
