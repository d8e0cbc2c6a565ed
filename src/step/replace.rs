//! The `Replace` step.

use serde::{Deserialize, Serialize};

use super::{Checking, Play, Purpose, Simulation, Sizes, share};
use crate::mistake::{Mistake, Place};
use crate::world::RemedyKind;

/// Records are enrolled again from their eye's next capture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Replace {
    pub share: f64,
    pub only_leaked: bool,
    /// Whether the first capture follows the last.
    pub wrap: bool,
}

impl Default for Replace {
    fn default() -> Self {
        Self {
            share: share::all(),
            only_leaked: false,
            wrap: true,
        }
    }
}

impl Play for Replace {
    fn check(&self, checking: &mut Checking, place: &Place) -> Result<(), Mistake> {
        checking.needs_records(place)?;
        place.fraction("share", self.share)
    }

    fn work(&self, sizes: &Sizes, _: &Place) -> Result<f64, Mistake> {
        Ok(sizes.enrolment())
    }

    fn adapt(&mut self, to: Purpose) {
        if to == Purpose::DryRun {
            *self = Self::default();
        }
    }

    async fn play(&self, simulation: &Simulation<'_>, _: &Place) {
        let (world, mut orders) = (&simulation.world, Vec::new());
        let each = world.scheme().captures();
        for record in simulation.chosen("replace", self.share, self.only_leaked) {
            let (captures, mut dispatcher) =
                (world.participants().captures_of(record), world.dispatcher());
            let truth = dispatcher.truth.record(record);
            let generation = truth.generation().map_or(0, |generation| generation + 1);
            let is_used_up = if self.wrap {
                captures <= each
            } else {
                (generation as usize + 1) * each > captures
            };
            truth.is_left_out = is_used_up && generation > 0;
            if !truth.is_left_out {
                orders.push((record, Some(generation)));
            }
        }
        let replaced = world.enrol(&orders).await;
        world
            .dispatcher()
            .situation
            .note_remedy(RemedyKind::Replacement, replaced);
    }
}
