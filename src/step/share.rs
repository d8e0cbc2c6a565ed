//! Steps that hit only a share of the records.

use rand::RngExt;

use super::Simulation;
use crate::protocol::RecordId;
use crate::random::stream;

/// The default share.
pub(super) fn all() -> f64 {
    1.0
}

impl Simulation<'_> {
    /// Draws for each record whether a step hits it. Each kind of step, and each time that it comes, draws anew.
    pub(super) fn draw_share(
        &self,
        purpose: &'static str,
        chance: f64,
    ) -> impl Fn(RecordId) -> bool + use<> {
        let (mut draws, seed) = (self.draws.borrow_mut(), self.world.config.actors.seed);
        let draws = draws.entry(purpose).or_default();
        *draws += u64::from(chance < 1.0);
        let draw = *draws;
        move |record| {
            chance >= 1.0 || stream(seed, purpose, &[draw, record.into()]).random_bool(chance)
        }
    }

    /// A share of the records that are not left out.
    pub(super) fn chosen(
        &self,
        purpose: &'static str,
        chance: f64,
        only_leaked: bool,
    ) -> Vec<RecordId> {
        let ((mut records, _), is_hit) = (
            self.world.active_records(),
            self.draw_share(purpose, chance),
        );
        let truth = &mut self.world.dispatcher().truth;
        records
            .retain(|&record| (truth.record(record).has_leaked || !only_leaked) && is_hit(record));
        records
    }
}
