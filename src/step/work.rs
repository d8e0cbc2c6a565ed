//! What steps cost, and the limit on a run's work.

use super::{Hosts, Step, written};
use crate::attack::Registry;
use crate::mistake::{Mistake, Place};
use crate::scheme::Scheme;
use crate::world::Participants;

/// The most work for one process, in plain comparisons: about a day on one core.
const MAX_WORK: f64 = 2e12;
/// About what a plain comparison takes.
pub(super) const COMPARISON_SECONDS: f64 = 5e-8;
/// What making a capture of 2,048 bits, and passing a message, cost in plain comparisons.
const CAPTURE: f64 = 300.0;
pub(super) const MESSAGE: f64 = 10.0;

/// What the cost of a step depends on.
pub struct Sizes<'a> {
    pub(super) scheme: &'a Scheme,
    pub(super) participants: &'a Participants,
    pub(super) registry: &'a Registry,
    pub(super) hosts: &'a Hosts,
    /// Whether trials may have to travel one by one.
    has_faults: bool,
}

/// The work of all cases so far.
pub struct Work {
    pub total: f64,
    beforehand: f64,
    limit: f64,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "by this step the run needs the work of about {work:.1e} comparisons, and the limit is {limit:.0e}; use a `limit`, fewer eyes or attempts, or spread it over more shards"
)]
struct TooMuchWork {
    work: f64,
    limit: f64,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "setting the thresholds needs the work of over {0:.1e} comparisons, and the limit is {MAX_WORK:.0e}; give a `threshold` or a higher `fmr`, or sweep over less"
)]
struct TooMuchCalibration(f64);

impl Work {
    pub fn new(shards: usize) -> Self {
        Self {
            total: 0.0,
            beforehand: 0.0,
            limit: MAX_WORK * shards as f64,
        }
    }

    /// Adds one case.
    pub fn add(
        &mut self,
        steps: &[Step],
        scheme: &Scheme,
        participants: &Participants,
        hosts: &Hosts,
        registry: &Registry,
    ) -> Result<(), Mistake> {
        let has_faults = written(steps).iter().any(|step| step.get().is_fault());
        self.add_steps(
            steps,
            1.0,
            &Sizes {
                scheme,
                participants,
                registry,
                hosts,
                has_faults,
            },
            &Place::of("steps"),
        )
    }

    /// Adds work that every shard does before the steps, and so no further shard relieves.
    pub fn add_beforehand(&mut self, work: f64, place: &Place) -> Result<(), Mistake> {
        self.total += work;
        self.beforehand += work;
        match self.beforehand > MAX_WORK {
            true => Err(place.mistake(TooMuchCalibration(self.beforehand))),
            false => Ok(()),
        }
    }

    fn add_steps(
        &mut self,
        steps: &[Step],
        times: f64,
        sizes: &Sizes,
        place: &Place,
    ) -> Result<(), Mistake> {
        for (at, step) in steps.iter().enumerate() {
            let (step, place) = (step.get(), place.item(at));
            self.total += times * step.work(sizes, &place)?;
            if self.total > self.limit {
                return Err(place.mistake(TooMuchWork {
                    work: self.total,
                    limit: self.limit,
                }));
            }
            let (inner, each) = step.inner();
            self.add_steps(inner, times * each as f64, sizes, &place.field("steps"))?;
        }
        Ok(())
    }
}

impl Sizes<'_> {
    pub(super) fn records(&self) -> f64 {
        self.participants.roster.len() as f64
    }

    pub(super) fn capture(&self) -> f64 {
        CAPTURE * self.scheme.setting().geometry.bits() as f64 / 2048.0
    }

    pub(super) fn trial(&self) -> f64 {
        let messages = if self.has_faults {
            self.scheme.messages()
        } else {
            0
        };
        self.scheme.cost().max(0.05) + MESSAGE * messages as f64
    }

    /// Of enrolling every record.
    pub(super) fn enrolment(&self) -> f64 {
        let captures = (self.scheme.captures() + self.scheme.silos() / 16) as f64;
        let refining = self.scheme.refinement_cost();
        (self.capture() * captures + refining) * self.records()
    }
}
