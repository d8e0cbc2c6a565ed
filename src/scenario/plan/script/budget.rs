//! What steps cost, and the limit on a run's work.

use std::sync::Arc;

use super::Compiler;
use crate::attack::Attack;
use crate::scenario::Step;
use crate::scenario::language::{Fault, Place};
use crate::scenario::plan::cast::MAX_LEARNED_BITS;
use crate::world::Pool;

/// The most work for one process, in plain comparisons: about a day on one core.
const MAX_WORK: f64 = 2e12;
/// The most forged bits that are held for one record at a time.
const MAX_FORGED_BITS: usize = 1 << 25;
/// What making a capture, and passing a message, cost in plain comparisons.
const CAPTURE: f64 = 300.0;
const MESSAGE: f64 = 10.0;

/// The work of all cases so far.
pub struct Budget {
    pub work: f64,
    limit: f64,
}

impl Budget {
    pub fn new(shards: usize) -> Self {
        Self {
            work: 0.0,
            limit: MAX_WORK * shards as f64,
        }
    }
}

impl Compiler<'_> {
    pub(super) fn afford(
        &mut self,
        attacks: &[Arc<dyn Attack>],
        attempts: usize,
        place: &Place,
    ) -> Result<(), Fault> {
        let geometry = self.scheme.setting().geometry;
        if geometry.bits() > MAX_LEARNED_BITS && attacks.iter().any(|attack| attack.learns()) {
            return Err(place.fault(format!(
                "attacks learn on templates of at most {MAX_LEARNED_BITS} bits, not {}",
                geometry.bits()
            )));
        }
        let drafts = attacks
            .iter()
            .map(|attack| attack.drafts())
            .max()
            .unwrap_or(1);
        let most = MAX_FORGED_BITS / (drafts * geometry.bits());
        if attempts > most {
            return Err(place.field("attempts").fault(format!(
                "at this size of template, this attack can make at most {most} attempts"
            )));
        }
        let cost = |attack: &Arc<dyn Attack>| {
            attack.cost(geometry) + (attack.budget() + 1) as f64 * (self.trial_cost() + MESSAGE)
        };
        let dearest = attacks.iter().map(cost).fold(0.0, f64::max);
        self.spend(dearest * (attempts * self.cast.roster.len()) as f64, place)
    }

    pub(super) fn trial_cost(&self) -> f64 {
        let messages = if self.script.setup.one_by_one {
            2 * self.scheme.terms().silos + 8
        } else {
            0
        };
        self.scheme.cost().max(0.05) + MESSAGE * messages as f64
    }

    pub(super) fn cost(&self, step: &Step) -> f64 {
        let (cast, size) = (
            self.cast,
            self.scheme.setting().geometry.bits() as f64 / 2048.0,
        );
        let per_record = match *step {
            Step::Enrol { .. } | Step::Replace { .. } => {
                CAPTURE * size * (self.scheme.captures() + self.scheme.terms().silos / 16) as f64
                    + self.scheme.refinement().map_or(0.0, |refine| refine.cost())
            }
            Step::Genuine { .. } => {
                return cast.captures as f64 * (CAPTURE * size + self.trial_cost());
            }
            Step::Impostor { limit, .. } => {
                return Pool::count(&cast.population, &cast.roster, limit) as f64
                    * self.trial_cost();
            }
            Step::Identify {
                limit,
                method: None,
                ..
            } => {
                limit.map_or(cast.captures, |limit| cast.captures.min(limit as u64)) as f64
                    * self.trial_cost()
            }
            _ => MESSAGE,
        };
        per_record * cast.roster.len() as f64
    }

    pub(super) fn spend(&mut self, work: f64, place: &Place) -> Result<(), Fault> {
        self.budget.work += work;
        if self.budget.work <= self.budget.limit {
            return Ok(());
        }
        let (work, limit) = (self.budget.work, self.budget.limit);
        Err(place.fault(format!(
            "by this step the run needs the work of about {work:.1e} comparisons, and the limit is {limit:.0e}; \
             use a `limit`, fewer eyes or attempts, or spread it over more shards"
        )))
    }
}
