//! The kinds of thing that the attacker has, from which an attack says whether it applies.

use std::collections::BTreeSet;

use super::Knowledge;
use crate::protocol::Party;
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
    /// When a probe is presented, the taps hear its score.
    pub hears_scores: bool,
    /// They hear counts that they can read: a piece's own, or the whole template's.
    pub hears_counts: bool,
    /// They hear stored pieces, or the reference itself.
    pub hears_references: bool,
    /// They hear at which shifts it passes.
    pub hears_shifts: bool,
    /// The terminal is breached, and sends whatever the attacker likes.
    pub runs_terminal: bool,
    /// Some silo lies to let the attacker in.
    pub has_ally: bool,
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

    /// What some taps are good for, before they have heard anything.
    pub(crate) fn of_taps(taps: &BTreeSet<Party>, scheme: &Scheme) -> Self {
        let sights = scheme.sights(taps.iter().copied());
        Self {
            tally_tapped: taps.contains(&Party::Tally),
            silos_tapped: taps.iter().filter_map(|party| party.silo()).count(),
            hears_scores: sights.scores,
            hears_counts: sights.total || !sights.counted.is_empty(),
            hears_references: sights.reference,
            hears_shifts: sights.matches,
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
            runs_terminal: true,
            has_ally: true,
            ..Self::of_taps(&scheme.parties().collect(), scheme)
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
            hears_scores: self.hears_scores || other.hears_scores,
            hears_counts: self.hears_counts || other.hears_counts,
            hears_references: self.hears_references || other.hears_references,
            hears_shifts: self.hears_shifts || other.hears_shifts,
            runs_terminal: self.runs_terminal || other.runs_terminal,
            has_ally: self.has_ally || other.has_ally,
        }
    }

    /// The objection of an attack that reads a template's bits, where only helper data can have leaked.
    pub fn lacks_bits(&self, scheme: &Scheme) -> Option<String> {
        (scheme.key_bits().is_some() && !self.probes && !self.enrolments).then(|| {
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
