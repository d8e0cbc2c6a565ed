//! Which attacks apply, and among which `Strongest` must choose.

use std::sync::Arc;

use super::{Choice, Compiler};
use crate::attack::{Attack, Method};
use crate::scenario::Step;
use crate::scenario::language::{Fault, Place, terse};
use crate::world::{Action, Assault};

/// Each choice is a rehearsal of its own.
const MAX_CHOICES: usize = 256;

impl Compiler<'_> {
    pub(super) fn attack(
        &mut self,
        method: &Method,
        attempts: usize,
        ledger: usize,
        place: &Place,
    ) -> Result<Vec<Action>, Fault> {
        let budget = method.budget();
        let scout = (budget > 0).then(|| self.scout()).flatten();
        let built = |method: &Method| method.attack(self.registry).ok().flatten();
        let fits = |attack: &dyn Attack| {
            attack.budget() <= budget && attack.objection(&self.access, &self.scheme).is_none()
        };
        let attack = built(method);
        let mut candidates = if attack.is_none() {
            Method::candidates(budget, self.registry)
        } else {
            Vec::new()
        };
        candidates.retain(|candidate| built(candidate).is_some_and(|attack| fits(&*attack)));
        let objection = match &attack {
            Some(attack) => attack.objection(&self.access, &self.scheme),
            None => candidates
                .is_empty()
                .then(|| "no attack can work with what the attacker has".into()),
        };
        let possible: Vec<Arc<dyn Attack>> = attack
            .clone()
            .into_iter()
            .chain(candidates.iter().filter_map(built))
            .collect();
        if !self.applies(&place.field("method"), objection.clone()) {
            self.script.labels[ledger].reason = objection;
            return Ok(Vec::new());
        }
        let adaptive = candidates
            .iter()
            .chain([method])
            .filter(|method| built(method).is_some_and(|attack| attack.budget() > 0));
        let searches: Vec<Step> = adaptive
            .map(|method| Step::Attack {
                label: "\0search".into(),
                method: method.clone(),
                attempts: 1,
            })
            .collect();
        self.searches.retain(|earlier| !searches.contains(earlier));
        self.searches.extend(searches);
        self.afford(&possible, attempts, place)?;
        if attack.is_none() && self.script.choices.len() >= MAX_CHOICES {
            return Err(place.fault(format!(
                "`Strongest` can choose at most {MAX_CHOICES} times for a scheme; name an attack"
            )));
        }
        let key = (place.clone(), attack.is_none().then(|| self.situation()));
        let (assaults, rule) = (&mut self.script.setup.assaults, self.in_force);
        let assault = *self.assaults.entry(key).or_insert(assaults.len());
        if assault == assaults.len() {
            let chosen = attack.map(|attack| Assault {
                attack,
                name: terse(method),
                attempts,
            });
            self.script.labels[ledger]
                .methods
                .extend(chosen.iter().map(|assault| assault.name.clone()));
            assaults.push(chosen);
            let (history, tapped) = (self.history.clone(), !self.taps.is_empty());
            self.script
                .choices
                .extend((!candidates.is_empty()).then_some(Choice {
                    assault,
                    ledger,
                    attempts,
                    rule,
                    history,
                    tapped,
                    candidates,
                }));
        }
        Ok(scout
            .into_iter()
            .chain([Action::Attack {
                ledger,
                assault,
                rule,
            }])
            .collect())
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
            Action::Attack {
                ledger,
                assault,
                rule,
            } => Action::Trawl {
                ledger,
                assault,
                rule,
            },
            other => other,
        };
        Ok(actions?.into_iter().map(widen).collect())
    }
}
