//! Where the tally joins the pieces, a silo sees no probe and has no counts to bend. To let an
//! intruder in, it must be told by the intruder what it is about to present.

use std::sync::Arc;

use super::World;
use super::presentation::Trials;
use crate::attacker::{KnownKey, Presenter};
use crate::protocol::{Accomplice, Actor, Lie, Message, Party, RecordId};

impl World<'_> {
    /// The silos that plant pieces for whoever stands at the terminal.
    pub(super) fn planters(&self, by: Presenter) -> Vec<u16> {
        let is_intruder = !matches!(by, Presenter::User | Presenter::Searcher);
        if !is_intruder || !self.scheme().terms().joins {
            return Vec::new();
        }
        let liars = &self.dispatcher().situation.breach.liars;
        let admits = |(&silo, &lie)| (lie == Lie::Admit).then_some(silo);
        liars.iter().filter_map(admits).collect()
    }

    /// While silos lie, a request holds one trial.
    pub(super) async fn introduce(&self, trials: &Trials, planters: &[u16]) {
        let (claim, probe) = (&trials.claim, trials.counted.indices().next());
        let Some((probes, probe)) = claim
            .probes
            .as_ref()
            .zip(probe)
            .filter(|_| !planters.is_empty())
        else {
            return;
        };
        let accomplice = Accomplice {
            capture: probes.capture(probe),
            token: claim.token,
            key: *self
                .ask_attacker(&[claim.record], KnownKey(claim.record))
                .await,
        };
        self.set_accomplice(claim.record, Some(Arc::new(accomplice)), planters);
    }

    pub(super) fn set_accomplice(
        &self,
        record: RecordId,
        accomplice: Option<Arc<Accomplice>>,
        planters: &[u16],
    ) {
        for &silo in planters {
            let message = Message::Collude {
                record,
                accomplice: accomplice.clone(),
            };
            self.dispatcher()
                .tell(Actor::Attacker, Party::Silo(silo), message);
        }
    }
}
