//! Following what the attacker has, from step to step.

use super::Compiler;
use crate::actors::Actor;
use crate::scenario::Step;
use crate::scenario::language::Place;
use crate::scheme::Cutter;
use crate::world::{Action, Store};

impl Compiler<'_> {
    pub(super) fn leak(&mut self, from: &Store, place: &Place) {
        let (terms, has_keys, has_tokens) =
            (self.scheme.terms(), self.scheme.has_keys(), self.scheme.has_tokens());
        let mut unless =
            |holds: bool, objection: &str| self.applies(place, (!holds).then(|| objection.into()));
        match from {
            Store::Tokens => self.access.tokens |= unless(has_tokens, "users hold no tokens"),
            Store::Tally => {
                self.access.stores |= unless(
                    has_keys || (terms.cutter == Cutter::Tally && !terms.joins),
                    "the tally stores no layout or key",
                )
            }
            Store::Terminal => {
                self.access.stores |=
                    unless(terms.cutter == Cutter::Terminal, "the terminal stores no layout")
            }
            Store::Silos(silos) => {
                self.access.stores |= !self.existing(silos.iter().copied().map(Actor::Silo), place).is_empty()
            }
            Store::AnySilos(_) | Store::AllSilos => self.access.stores = true,
        }
    }

    pub(super) fn tap(&mut self, on: Actor, place: &Place) -> Vec<Action> {
        let tapped = self.existing([on], &place.field("on"));
        self.taps.extend(&tapped);
        self.access.tally_tapped = self.taps.contains(&Actor::Tally);
        self.access.silos_tapped = self.taps.iter().filter(|actor| matches!(actor, Actor::Silo(_))).count();
        tapped.into_iter().map(Action::Tap).collect()
    }

    pub(super) fn forget(&mut self) -> Vec<Action> {
        (self.access, self.taps) = Default::default();
        self.history.retain(|step| matches!(step, Step::Enrol { .. } | Step::Replace { .. }));
        vec![Action::Forget]
    }

    /// Notes what taps hear of a step, and keeps the step if a rehearsal must play it too.
    pub(super) fn remember(&mut self, step: &Step) {
        let inner_tap = self.access.tally_tapped || self.access.silos_tapped > 0;
        let hears_probes = inner_tap || self.taps.contains(&Actor::Terminal);
        let terms = self.scheme.terms();
        match step {
            Step::Enrol { .. } | Step::Replace { .. } => {
                self.access.enrolments |= self.taps.contains(&Actor::Authority);
                self.access.stores |= inner_tap
                    || self.taps.contains(&Actor::Authority)
                    || (hears_probes && terms.cutter == Cutter::Terminal);
            }
            Step::Genuine { .. } if hears_probes => {
                // A tally that cuts up no probes sees none, nor does a silo that only sends its piece.
                self.access.probes |= self.taps.contains(&Actor::Terminal)
                    || (self.access.tally_tapped && terms.cutter == Cutter::Tally)
                    || (self.access.silos_tapped > 0 && !terms.joins);
                self.access.stores |= inner_tap;
            }
            Step::Impostor { .. } if inner_tap => self.access.stores = true,
            Step::Leak { .. } | Step::Tap { .. } => {}
            _ => return,
        }
        self.history.push(step.clone());
    }
}
