//! Eyes that are never enrolled, and what has been learned from them.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::Population;
use crate::sim::fingerprint;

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
            .get_or_init(|| Arc::new(study(&self.population)))
            .clone();
        learned
            .downcast()
            .expect("lessons are filed under their type")
    }
}
