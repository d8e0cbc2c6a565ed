//! Following what the attacker has, from step to step.

use super::{Compiler, Situation};
use crate::actors::Actor;
use crate::attack::Access;
use crate::scenario::language::Place;
use crate::scenario::{Kind, Step};
use crate::scheme::Cutter;
use crate::world::{Action, Captures, Form, Store, Token};

impl Compiler<'_> {
    pub(super) fn leak(&mut self, from: &Store, place: &Place) {
        let (terms, has_keys, has_tokens) = (
            self.scheme.terms(),
            self.scheme.has_keys(),
            self.scheme.has_tokens(),
        );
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
                self.access.stores |= unless(
                    terms.cutter == Cutter::Terminal,
                    "the terminal stores no layout",
                )
            }
            Store::Silos(silos) => {
                self.access.stores |= !self
                    .existing(silos.iter().copied().map(Actor::Silo), place)
                    .is_empty()
            }
            Store::AnySilos(_) | Store::AllSilos => self.access.stores = true,
        }
    }

    pub(super) fn tap(&mut self, on: Actor, place: &Place) -> Vec<Action> {
        let tapped = self.existing([on], &place.field("on"));
        self.taps.extend(&tapped);
        self.access.tally_tapped = self.taps.contains(&Actor::Tally);
        self.access.silos_tapped = self
            .taps
            .iter()
            .filter(|actor| matches!(actor, Actor::Silo(_)))
            .count();
        tapped.into_iter().map(Action::Tap).collect()
    }

    pub(super) fn forget(&mut self) -> Vec<Action> {
        (self.access, self.taps, self.searches) = Default::default();
        self.assaults
            .retain(|(_, situation), _| situation.is_none());
        self.history
            .retain(|step| matches!(step, Step::Enrol { .. } | Step::Replace { .. }));
        vec![Action::Forget]
    }

    /// Notes what a step has told the attacker, and keeps what a rehearsal must play too. Gives any
    /// further traffic that the taps are taken to hear.
    pub(super) fn remember(&mut self, step: &Step) -> Option<Action> {
        match step {
            Step::Enrol { .. } | Step::Replace { .. } => self.hear_enrolment(step),
            Step::Leak { .. } | Step::Tap { .. } => self.history.push(step.clone()),
            Step::Genuine { captures, .. } if self.hears_logins() => self.hear_logins(*captures),
            // A search names no record, but a tap can soon tell whose probes it heard.
            Step::Identify { method: None, .. } if self.hears_logins() => {
                self.hear_logins(Captures::Unseen);
                return Some(Action::Genuine {
                    ledger: self.spare_ledger(),
                    captures: Captures::Unseen,
                });
            }
            _ if step.label().is_some_and(|(_, kind)| kind != Kind::Link) => self.hear_requests(),
            _ => {}
        }
        None
    }

    /// One query for each record, if that makes a tap hear of the stores for the first time.
    pub(super) fn scout(&mut self) -> Option<Action> {
        (self.hears_stores() && !self.has_heard_requests()).then(|| {
            self.hear_requests();
            let form = Form::of(&self.scheme, self.script.setup.one_by_one);
            let pool = self.cast.pool(Some(self.cast.roster.len() as u64), form);
            Action::Impostor {
                ledger: self.spare_ledger(),
                pool,
                token: Token::Own,
            }
        })
    }

    pub(super) fn situation(&self) -> Situation {
        let is_replacement = |step: &&Step| matches!(step, Step::Replace { .. });
        let lessons = self
            .history
            .iter()
            .filter(|step| !is_replacement(step))
            .count();
        (
            lessons,
            self.history
                .last()
                .is_some_and(|step| is_replacement(&step)),
            self.in_force,
        )
    }

    fn hear_enrolment(&mut self, step: &Step) {
        let at_authority = self.taps.contains(&Actor::Authority);
        self.access.enrolments |= at_authority;
        self.access.tokens |= at_authority && self.scheme.has_tokens();
        self.access.stores |= at_authority || self.hears_stores();
        self.access.probes |= !self.searches.is_empty();
        self.history.append(&mut self.searches);
        self.history.push(step.clone());
    }

    fn hear_logins(&mut self, captures: Captures) {
        let (
            terms,
            Access {
                tally_tapped,
                silos_tapped,
                ..
            },
        ) = (self.scheme.terms(), self.access);
        let at_terminal = self.taps.contains(&Actor::Terminal);
        // A tally that cuts up no probes sees none, nor does a silo that only sends its piece.
        self.access.probes |= at_terminal
            || (tally_tapped && terms.cutter == Cutter::Tally)
            || (silos_tapped > 0 && !terms.joins);
        self.access.tokens |= (at_terminal && self.scheme.has_tokens())
            || (tally_tapped && self.scheme.sends_token());
        self.access.stores |= self.hears_stores();
        self.history.push(Step::Genuine {
            label: "\0logins".into(),
            captures,
        });
    }

    /// Anyone's request shows a tap the pieces that are fetched, or the positions that are asked about.
    fn hear_requests(&mut self) {
        if self.hears_stores() && !self.has_heard_requests() {
            self.access.stores = true;
            self.history.push(Step::Impostor {
                label: "\0requests".into(),
                limit: None,
                token: Token::Own,
            });
        }
    }

    /// Since the last new tap or replacement.
    fn has_heard_requests(&self) -> bool {
        let mut recent = self
            .history
            .iter()
            .rev()
            .take_while(|step| !matches!(step, Step::Tap { .. } | Step::Replace { .. }));
        recent.any(|step| matches!(step, Step::Genuine { .. } | Step::Impostor { .. }))
    }

    fn hears_stores(&self) -> bool {
        let at_cutter =
            self.scheme.terms().cutter == Cutter::Terminal && self.taps.contains(&Actor::Terminal);
        at_cutter || self.access.tally_tapped || self.access.silos_tapped > 0
    }

    fn hears_logins(&self) -> bool {
        self.hears_stores() || self.taps.contains(&Actor::Terminal)
    }

    /// A ledger after those of the labels, for trials that make no row.
    fn spare_ledger(&mut self) -> usize {
        self.script.setup.ledgers = self.labels.len() + 1;
        self.labels.len()
    }
}
