//! Which attacks apply, and among which `Strongest` must choose.

use std::sync::Arc;

use super::{Choice, Compiler};
use crate::attack::{Attack, Method};
use crate::scenario::language::{Fault, Place, terse};
use crate::world::{Action, Assault};

impl Compiler<'_> {
    pub(super) fn attack(
        &mut self,
        method: &Method,
        attempts: usize,
        ledger: usize,
        place: &Place,
    ) -> Result<Vec<Action>, Fault> {
        let built = |method: &Method| method.attack(self.registry).ok().flatten();
        let fits = |attack: &dyn Attack| {
            attack.budget() <= method.budget() && attack.objection(&self.access, &self.scheme).is_none()
        };
        let attack = built(method);
        let mut candidates =
            if attack.is_none() { Method::candidates(method.budget(), self.registry) } else { Vec::new() };
        candidates.retain(|candidate| built(candidate).is_some_and(|attack| fits(&*attack)));
        let objection = match &attack {
            Some(attack) => attack.objection(&self.access, &self.scheme),
            None => candidates.is_empty().then(|| "no attack can work with what the attacker has".into()),
        };
        let possible: Vec<Arc<dyn Attack>> =
            attack.clone().into_iter().chain(candidates.iter().filter_map(built)).collect();
        if !self.applies(&place.field("method"), objection.clone()) {
            self.script.labels[ledger].reason = objection;
            return Ok(Vec::new());
        }
        self.afford(&possible, attempts, place)?;
        let (assaults, rule) = (&mut self.script.setup.assaults, self.in_force);
        let assault = *self.assaults.entry(place.clone()).or_insert(assaults.len());
        if assault == assaults.len() {
            let chosen = attack.map(|attack| Assault { attack, name: terse(method), attempts });
            self.script.labels[ledger].methods.extend(chosen.iter().map(|assault| assault.name.clone()));
            assaults.push(chosen);
            let (history, tapped) = (self.history.clone(), !self.taps.is_empty());
            self.script.choices.extend((!candidates.is_empty()).then_some(Choice {
                assault,
                ledger,
                attempts,
                rule,
                history,
                tapped,
                candidates,
            }));
        }
        Ok(vec![Action::Attack { ledger, assault, rule }])
    }

    /// An attack with no victim in mind, for which nothing that has leaked is of use.
    pub(super) fn trawl(
        &mut self,
        method: &Method,
        attempts: usize,
        ledger: usize,
        place: &Place,
    ) -> Result<Vec<Action>, Fault> {
        let access = std::mem::take(&mut self.access);
        let actions = self.attack(method, attempts, ledger, place);
        self.access = access;
        let widen = |action| match action {
            Action::Attack { ledger, assault, rule } => Action::Trawl { ledger, assault, rule },
            other => other,
        };
        Ok(actions?.into_iter().map(widen).collect())
    }
}
