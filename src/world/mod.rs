//! One simulation: a slice of the records, a cast of actors, and a script that the world plays.
//!
//! The world stands for the users and for events such as leaks and faults. It gives orders to the
//! actors, keeps the score, and checks what they do. It never compares a probe for a result.

mod action;
mod attacks;
mod book;
mod checks;
mod director;
mod enrolment;
mod identify;
mod keys;
mod ledger;
mod links;
mod narrator;
mod pool;
mod refinement;
mod roster;
mod stage;
mod tampering;
mod trials;

use std::ops::Range;
use std::sync::Arc;

pub use action::{Action, Assault, Captures, Share, Store, Token};
pub use checks::Check;
pub use keys::Basis;
pub use ledger::{Ledger, Outcome, Sample};
pub use links::STRANGERS;
pub use narrator::{Event, MAX_STORY, Narration, TraceFilter};
pub use pool::{Form, Pool};
pub use refinement::GainMap;
pub use roster::Roster;

use crate::actors::{Charter, RecordId};
use crate::population::Population;
use crate::scheme::Rule;
use crate::sim::block_on;

/// Records in one simulation. Changing it changes every digest.
pub const SLICE: usize = 64;

/// Everything that the simulations of one scheme have in common.
#[derive(Clone)]
pub struct Setup {
    pub charter: Charter,
    pub population: Population,
    pub roster: Arc<Roster>,
    pub rules: Arc<[Rule]>,
    pub script: Vec<Action>,
    /// What the script's attacks refer to. `None` is an attack that doesn't apply.
    pub assaults: Vec<Option<Assault>>,
    /// How many ledgers the script writes to.
    pub ledgers: usize,
    /// Whether each trial and enrolment is a request of its own, so that faults strike them apart.
    pub one_by_one: bool,
    /// Whether ledgers keep every score, for calibration.
    pub keep_scores: bool,
}

/// What to keep of a simulation besides its numbers. None of it changes them, or the digest.
#[derive(Clone, Default)]
pub struct Watch {
    /// Keep the marks by which a replay finds the first event that differs.
    pub marks: bool,
    /// Keep a sample of a reference, its leak and its forgery.
    pub sample: bool,
    pub narration: Option<Narration>,
    pub trace: Option<TraceFilter>,
    /// Puts a flaw into some actors.
    #[cfg(test)]
    pub plant: Option<Plant>,
}

#[cfg(test)]
pub type Plant = fn(crate::actors::Actor, stage::Cast) -> stage::Cast;

/// A simulation that could not finish.
#[derive(Debug, thiserror::Error)]
pub enum Breakdown {
    #[error(transparent)]
    Died(#[from] crate::sim::ActorDied),
    #[error("nothing is on its way at {time_ms} ms, but the world still waits for {waiting}")]
    Stuck { time_ms: u64, waiting: String },
}

impl Setup {
    pub fn slices(&self) -> usize {
        self.roster.len().div_ceil(SLICE)
    }

    /// Runs one slice in an actix `System` on this thread.
    pub fn simulate(&self, slice: usize, watch: &Watch) -> Result<Outcome, Breakdown> {
        block_on(async { director::Director::new(self, slice, watch).play().await })
    }

    fn records(&self, slice: usize) -> Range<RecordId> {
        (slice * SLICE) as RecordId..self.roster.len().min((slice + 1) * SLICE) as RecordId
    }
}
