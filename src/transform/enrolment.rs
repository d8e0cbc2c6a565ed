//! From captures to what is stored, and back as far as secrets allow.

use super::{Clue, Occasion, Pipeline, Secret};
use crate::random::Random;
use crate::sim::Micros;
use crate::template::{Capture, Template};

/// What the authority makes of one record's captures.
#[derive(Clone, Debug, Hash)]
pub struct Enrolment {
    /// For the user.
    pub token: Option<Secret>,
    /// The key to its seals.
    pub key: Option<Secret>,
    /// The refined template, before any keyed layer. No party keeps it.
    pub reference: Template,
    /// What the protocol is to store.
    pub stored: Template,
}

impl Pipeline {
    /// Refines the captures, draws the record's secrets, and protects the result.
    pub fn enrol(
        &self,
        captures: &[Capture],
        record: u32,
        now: Micros,
        random: &mut Random,
    ) -> Enrolment {
        let occasion = self.fresh_occasion(record, now, random);
        let refined = self
            .refinement()
            .map(|refine| refine.refine(captures, random));
        self.enrol_reference(refined.as_ref().unwrap_or(&captures[0]), occasion, random)
    }

    /// With such secrets as the layers need.
    pub(crate) fn fresh_occasion(&self, record: u32, now: Micros, random: &mut Random) -> Occasion {
        let [token, key] =
            [self.has_tokens(), self.has_keys()].map(|used| used.then(|| Secret::draw(random)));
        Occasion {
            record,
            now,
            token,
            key,
        }
    }

    /// The same as [`enrol`](Self::enrol), for a reference that needs no refining.
    pub(crate) fn enrol_reference(
        &self,
        reference: &Capture,
        occasion: Occasion,
        random: &mut Random,
    ) -> Enrolment {
        Enrolment {
            token: occasion.token,
            key: occasion.key,
            stored: self.protect(reference, occasion, random),
            reference: reference.template.clone(),
        }
    }

    /// A reference as it is stored: rewritten, bound and sealed.
    pub fn protect(
        &self,
        reference: &Capture,
        occasion: Occasion,
        random: &mut Random,
    ) -> Template {
        let compared = self.rewrite(reference, occasion.token);
        let unsealed = match self.binding() {
            Some(bind) => bind.bind(&compared, random),
            None => compared.template,
        };
        self.layers
            .seals
            .iter()
            .fold(unsealed, |stored, seal| seal.seal(&stored, occasion))
    }

    /// A reference in the form in which it is compared, or bound to a key.
    pub fn rewrite(&self, reference: &Capture, token: Option<Secret>) -> Capture {
        match self.distortion().zip(token) {
            Some((distort, token)) => distort.reference(reference, token).into(),
            None => reference.clone(),
        }
    }

    /// A capture that the terminal turns into much the same as `compared`.
    pub fn capture_for(&self, compared: Template, token: Option<Secret>) -> Capture {
        match self.distortion().zip(token) {
            Some((distort, token)) => distort.preimage(&compared, token, self.setting.geometry),
            None => compared.into(),
        }
    }

    /// Takes off every seal, unless one is broken.
    pub(crate) fn open_seals(&self, stored: &Template, occasion: Occasion) -> Option<Template> {
        let mut seals = self.layers.seals.iter().rev();
        seals.try_fold(stored.clone(), |sealed, seal| seal.open(&sealed, occasion))
    }

    /// What an attacker can read under the seals, given part of a stored template and the secrets at hand.
    pub(crate) fn peek(&self, stored: Clue, occasion: Occasion) -> Clue {
        let seals = self.layers.seals.iter().rev();
        seals.fold(stored, |clue, seal| seal.peek(&clue, occasion))
    }
}
