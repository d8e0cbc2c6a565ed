//! The `Revoke` step.

use serde::{Deserialize, Serialize};

use super::{Checking, Play, Purpose, Simulation, share};
use crate::mistake::{Mistake, Place};
use crate::world::RemedyKind;

/// Records are withdrawn, and accept nothing until they are replaced.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Revoke {
    #[serde(default = "share::all")]
    pub share: f64,
    #[serde(default)]
    pub only_leaked: bool,
}

impl Play for Revoke {
    fn check(&self, checking: &mut Checking, place: &Place) -> Result<(), Mistake> {
        checking.needs_records(place)?;
        place.fraction("share", self.share)
    }

    fn adapt(&mut self, to: Purpose) {
        if to == Purpose::DryRun {
            self.share = 0.0;
        }
    }

    async fn play(&self, simulation: &Simulation<'_>, _: &Place) {
        let chosen = simulation.chosen("revoke", self.share, self.only_leaked);
        let orders: Vec<_> = chosen.into_iter().map(|record| (record, None)).collect();
        let revoked = simulation.world.enrol(&orders).await;
        simulation
            .world
            .dispatcher()
            .situation
            .note_remedy(RemedyKind::Revocation, revoked);
    }
}
