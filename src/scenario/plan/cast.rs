//! The eyes and records that all schemes share, for one population and seed.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use crate::population::{Population, PublicEyes};
use crate::scenario::Step;
use crate::scenario::language::{Fault, Place, walk};
use crate::scheme::{Defences, Setting};
use crate::world::{Form, Pool, Roster};

/// Three times 61 x 360 x 2. Learning grows faster than the bits do.
pub const MAX_LEARNED_BITS: usize = 1 << 17;
const MAX_RECORDS: usize = 20_000_000;

pub struct Cast {
    pub population: Population,
    pub public: Arc<PublicEyes>,
    pub roster: Arc<Roster>,
    pub seed: u64,
    /// The captures of all records' eyes, counted once for each record.
    pub captures: u64,
    fewest_captures: usize,
    pools: Mutex<Pools>,
}

/// By limit and form.
type Pools = BTreeMap<(Option<u64>, Form), Weak<Pool>>;

impl Cast {
    /// With the records that the `Enrol` among `steps` makes.
    pub fn new(
        steps: &[Step],
        population: Population,
        public: Population,
        seed: u64,
    ) -> Result<Self, Fault> {
        let mut enrol = (false, None, Place::default());
        walk(steps, &Place::of("steps"), &mut |step, place| {
            if let Step::Enrol {
                each_capture,
                limit,
            } = *step
            {
                enrol = (each_capture, limit, place.clone());
            }
        });
        let (each_capture, limit, place) = enrol;
        let all: usize = (0..population.eyes())
            .map(|eye| {
                if each_capture {
                    population.captures(eye)
                } else {
                    1
                }
            })
            .sum();
        let records = all.min(limit.unwrap_or(all));
        if records > MAX_RECORDS {
            return Err(place.fault(format!(
                "this enrols {records} records, and the limit is {MAX_RECORDS}"
            )));
        }
        let roster = Roster::new(&population, each_capture, limit);
        Ok(Self::with_roster(
            population,
            Arc::new(PublicEyes::new(public, seed)),
            roster,
            seed,
        ))
    }

    pub fn with_roster(
        population: Population,
        public: Arc<PublicEyes>,
        roster: Roster,
        seed: u64,
    ) -> Self {
        let captures =
            (0..roster.len() as u32).map(|record| population.captures(roster.eye(record) as usize));
        let (fewest_captures, captures) = (
            captures.clone().min().unwrap_or(0),
            captures.map(|count| count as u64).sum(),
        );
        Self {
            population,
            public,
            roster: Arc::new(roster),
            seed,
            captures,
            fewest_captures,
            pools: Mutex::default(),
        }
    }

    /// Whether there are enough public eyes, and few enough bits, for an attack that learns.
    pub fn can_learn(&self) -> bool {
        self.public.population().eyes() >= super::eyes::FEWEST_PUBLIC_EYES
            && self.population.geometry().bits() <= MAX_LEARNED_BITS
    }

    pub fn setting(&self, max_shift: usize, defences: Defences) -> Setting {
        let (geometry, has_responses) =
            (self.population.geometry(), self.population.has_responses());
        Setting {
            geometry,
            max_shift,
            fewest_captures: self.fewest_captures,
            has_responses,
            defences,
            public: self.public.clone(),
        }
    }

    /// Schemes that want the same impostors in the same form share them.
    pub fn pool(&self, limit: Option<u64>, form: Form) -> Arc<Pool> {
        let mut pools = self.pools.lock().unwrap_or_else(PoisonError::into_inner);
        let shared = pools.entry((limit, form)).or_default();
        let pool = shared.upgrade().unwrap_or_else(|| {
            Arc::new(Pool::new(
                &self.population,
                &self.roster,
                limit,
                form,
                self.seed,
            ))
        });
        *shared = Arc::downgrade(&pool);
        pool
    }
}
