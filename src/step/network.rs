//! The `Network` step: the network is like this from now on.

use super::{Checking, Play, Simulation};
use crate::mistake::{Mistake, Place};
use crate::sim::Network;

impl Play for Network {
    fn check(&self, _: &mut Checking, place: &Place) -> Result<(), Mistake> {
        let Self {
            loss,
            duplicate,
            reorder,
            latency_ms,
            jitter_ms,
            reorder_ms,
        } = *self;
        for (field, chance) in [
            ("loss", loss),
            ("duplicate", duplicate),
            ("reorder", reorder),
        ] {
            place.fraction(field, chance)?;
        }
        let times = [
            ("latency_ms", latency_ms),
            ("jitter_ms", jitter_ms),
            ("reorder_ms", reorder_ms),
        ];
        times
            .into_iter()
            .try_for_each(|(field, ms)| place.within(field, ms, 0.0..=3_600_000.0))
    }

    fn is_fault(&self) -> bool {
        true
    }

    async fn play(&self, simulation: &Simulation<'_>, _: &Place) {
        simulation.world.dispatcher().set_network(*self);
    }
}
