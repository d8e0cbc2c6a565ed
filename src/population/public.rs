//! Eyes that are never enrolled, and what has been learned from them.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::Population;
use crate::sim::fingerprint;
use crate::stopwatch;

const LEARNED_BYTES_PER_BIT: usize = 2000;

type Lesson = Arc<OnceLock<Arc<dyn Any + Send + Sync>>>;

/// The only eyes on which attacks and defences may be tuned.
#[derive(Debug)]
pub struct PublicEyes {
    population: Population,
    seed: u64,
    lessons: Mutex<BTreeMap<(TypeId, u64), Lesson>>,
}

impl PublicEyes {
    /// Eyes from which nothing has been learned yet.
    pub fn new(population: Population, seed: u64) -> Self {
        Self {
            population,
            seed,
            lessons: Mutex::default(),
        }
    }

    /// The eyes. There may be none, if nothing in the scenario says that it learns.
    pub fn population(&self) -> &Population {
        &self.population
    }

    /// The run's seed, for whatever learning draws at random.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// Runs `study` once for each type and `key`, and shares the result among all simulations.
    /// The result must depend on nothing but the eyes, the seed and the key.
    pub fn learn<T: Any + Send + Sync>(
        &self,
        key: impl Hash,
        study: impl FnOnce(&Population) -> T,
    ) -> Arc<T> {
        let mut lessons = self.lessons.lock().unwrap_or_else(PoisonError::into_inner);
        let lesson = lessons
            .entry((TypeId::of::<T>(), fingerprint(key)))
            .or_default()
            .clone();
        drop(lessons);
        let learned = lesson
            .get_or_init(|| Arc::new(stopwatch::shared(|| study(&self.population))))
            .clone();
        learned
            .downcast()
            .expect("lessons are filed under their type")
    }

    /// About what has been learned takes. Most of it is copies of the eyes, laid out for the matcher.
    pub(crate) fn learned_bytes(&self) -> usize {
        let lessons = self.lessons.lock().unwrap_or_else(PoisonError::into_inner);
        usize::from(!lessons.is_empty()) * LEARNED_BYTES_PER_BIT * self.population.geometry().bits()
    }

    /// Frees all that has been learned. Whatever is asked for again is learned again.
    pub(crate) fn forget(&self) {
        let mut lessons = self.lessons.lock().unwrap_or_else(PoisonError::into_inner);
        lessons.clear();
    }
}
