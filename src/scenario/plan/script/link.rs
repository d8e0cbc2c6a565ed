//! Resolving a `Link` step.

use super::Compiler;
use crate::attack::link::Linking;
use crate::scenario::Step;
use crate::scenario::language::{Fault, Place, terse};
use crate::scenario::row::UNLINKABLE;
use crate::world::{Action, STRANGERS, Store};

impl Compiler<'_> {
    pub(super) fn link(
        &mut self,
        method: &Linking,
        ledger: usize,
        place: &Place,
    ) -> Result<Vec<Action>, Fault> {
        let objection = match self.access.stores && spans_a_replacement(&self.history) {
            true => method.objection(&self.access, &self.scheme),
            false => Some(UNLINKABLE.into()),
        };
        if !self.applies(place, objection.clone()) {
            self.script.labels[ledger].reason = objection;
            return Ok(Vec::new());
        }
        let mut methods = method.candidates();
        methods.retain(|method| method.objection(&self.access, &self.scheme).is_none());
        let per_pair: f64 = methods.iter().map(|method| method.cost(&self.scheme)).sum();
        self.spend(
            per_pair * ((STRANGERS + 1) * self.cast.roster.len()) as f64,
            place,
        )?;
        self.script.labels[ledger].chosen |= methods.len() > 1;
        let methods = methods
            .into_iter()
            .map(|method| (terse(&method), method))
            .collect();
        Ok(vec![Action::Link { ledger, methods }])
    }
}

/// Whether something stored may have been seen both before and after some replacement.
fn spans_a_replacement(history: &[Step]) -> bool {
    let is_tap = |step: &Step| matches!(step, Step::Tap { .. });
    let exposes = |step: &Step| {
        is_tap(step) || matches!(step, Step::Leak { from, .. } if *from != Store::Tokens)
    };
    let mut later = history.iter().skip_while(|step| !exposes(step));
    later.any(|step| matches!(step, Step::Replace { .. }))
        && (later.any(exposes) || history.iter().any(is_tap))
}
