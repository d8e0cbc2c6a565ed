//! An intruder tells the silos that would let it in what it is about to present. A silo that sees
//! no probe, and has no counts to bend, can help it in no other way.

use std::sync::Arc;

use super::World;
use super::presentation::Trials;
use crate::attacker::{KnownKey, Presenter};
use crate::protocol::{Accomplice, Actor, Cheat, Lie, Message, Party, RecordId};
use crate::template::Count;

impl World<'_> {
    /// The silos that lie for whoever stands at the terminal.
    pub(super) fn allies(&self, by: Presenter) -> Vec<u16> {
        let is_intruder = !matches!(by, Presenter::User | Presenter::Searcher);
        let liars = &self.dispatcher().situation.breach.liars;
        let admits = |(&silo, &lie)| (is_intruder && lie == Lie::Admit).then_some(silo);
        liars.iter().filter_map(admits).collect()
    }

    /// While silos lie, a request holds one trial.
    pub(super) async fn introduce(&self, Trials { claim, counted }: &Trials, allies: &[u16]) {
        let Some(probe) = counted.indices().next().filter(|_| !allies.is_empty()) else {
            return;
        };
        let key = *self
            .ask_attacker(&[claim.record], KnownKey(claim.record))
            .await;
        let mut offsets = if let Some(Cheat::Add(offsets)) = claim.cheat {
            Some(offsets)
        } else {
            None
        };
        for &silo in allies {
            let accomplice = Accomplice {
                capture: claim.probes.capture(probe),
                token: claim.token,
                key,
                offsets,
            };
            self.tell_ally(silo, claim.record, Some(Arc::new(accomplice)));
            // The first adds the offsets, and the others leave their counts alone.
            offsets = offsets.and(Some([Count::default(); 2]));
        }
    }

    pub(super) fn dismiss(&self, record: RecordId, allies: &[u16]) {
        allies
            .iter()
            .for_each(|&silo| self.tell_ally(silo, record, None));
    }

    fn tell_ally(&self, silo: u16, record: RecordId, accomplice: Option<Arc<Accomplice>>) {
        self.dispatcher().tell(
            Actor::Attacker,
            Party::Silo(silo),
            Message::Collude { record, accomplice },
        );
    }
}
