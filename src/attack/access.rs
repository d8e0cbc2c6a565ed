//! The kinds of thing that the attacker has, from which an attack says whether it applies.

use super::Knowledge;
use crate::scheme::Scheme;

/// What the attacker really has by some step, on any record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    /// Something stored has leaked, or has been overheard on its way.
    pub stores: bool,
    /// Users' tokens have leaked.
    pub tokens: bool,
    /// Users' own probes have been overheard, or an earlier attack made queries.
    pub probes: bool,
    /// Templates have been overheard in the open: at the authority, or as the tally unlocked them.
    pub enrolments: bool,
    /// A tap has heard some message, whether or not that showed anything.
    pub traffic: bool,
    /// The tally is tapped.
    pub tally_tapped: bool,
    /// How many silos are tapped.
    pub silos_tapped: usize,
}

impl Access {
    /// What the knowledge of one record amounts to.
    pub(crate) fn of(knowledge: &Knowledge) -> Self {
        let mut references = knowledge.references.values();
        Self {
            stores: references
                .clone()
                .any(|known| known.has_material() || known.key.is_some()),
            tokens: knowledge.token.is_some(),
            probes: !knowledge.probes.is_empty() || !knowledge.queries.is_empty(),
            enrolments: references.any(|known| known.enrolled.is_some() || known.opened.is_some()),
            ..Self::default()
        }
    }

    /// All that there is to have of a scheme.
    pub(crate) fn total(scheme: &Scheme) -> Self {
        Self {
            stores: true,
            tokens: true,
            probes: true,
            enrolments: true,
            traffic: true,
            tally_tapped: true,
            silos_tapped: scheme.terms().silos,
        }
    }

    /// What either has.
    pub(crate) fn union(self, other: Self) -> Self {
        Self {
            stores: self.stores || other.stores,
            tokens: self.tokens || other.tokens,
            probes: self.probes || other.probes,
            enrolments: self.enrolments || other.enrolments,
            traffic: self.traffic || other.traffic,
            tally_tapped: self.tally_tapped || other.tally_tapped,
            silos_tapped: self.silos_tapped.max(other.silos_tapped),
        }
    }

    /// The objection of an attack that reads a template's bits, where only helper data can have leaked.
    pub fn lacks_bits(&self, scheme: &Scheme) -> Option<String> {
        (scheme.binding().is_some() && !self.probes && !self.enrolments).then(|| {
            "helper data shows no bit of a template until its key is found; use `Strongest()`"
                .into()
        })
    }

    /// The objection of an attack that needs something of the victim's.
    pub fn lacks_clues(&self) -> Option<String> {
        (!self.stores && !self.probes && !self.traffic).then(|| {
            "nothing of this scheme's has leaked or been overheard by this step; \
             put a `Leak`, or a `Tap` and then some traffic, before it"
                .into()
        })
    }
}
