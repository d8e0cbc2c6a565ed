//! Resolving a `Tamper` step.

use super::Compiler;
use crate::actors::Actor;
use crate::attack::Tampering;
use crate::scenario::Step;
use crate::scenario::language::{Fault, Place, terse};
use crate::world::{Action, Store};

impl Compiler<'_> {
    /// Whoever can write to a silo can read it, so the step starts with a leak.
    pub(super) fn tamper(
        &mut self,
        how: Tampering,
        named: &[u16],
        ledger: usize,
        place: &Place,
    ) -> Result<Vec<Action>, Fault> {
        self.existing(
            named.iter().copied().map(Actor::Silo),
            &place.field("silos"),
        );
        let all = 0..self.scheme.terms().silos as u16;
        let silos: Vec<u16> = all
            .filter(|silo| named.is_empty() || named.contains(silo))
            .collect();
        let missing = || {
            silos
                .is_empty()
                .then(|| "this scheme has none of those silos".into())
        };
        let objection = how.objection(&self.scheme).or_else(missing);
        if !self.applies(&place.field("how"), objection.clone()) {
            self.script.labels[ledger].reason = objection;
            return Ok(Vec::new());
        }
        self.spend(
            (self.scheme.compared().bits() as f64 + self.trial_cost())
                * self.cast.roster.len() as f64,
            place,
        )?;
        let from = Store::Silos(silos.clone());
        self.access.stores = true;
        self.remember(&Step::Leak {
            from: from.clone(),
            share: 1.0,
        });
        self.script.labels[ledger].methods.push(terse(&how));
        let share = self.share("leak share", 1.0);
        Ok(vec![
            Action::Leak { from, share },
            Action::Tamper { ledger, how, silos },
        ])
    }
}
