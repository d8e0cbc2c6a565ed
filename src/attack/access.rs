//! What the attacker has by some step, as far as can be told without running it.

use crate::scheme::Scheme;

/// The kinds of thing that an attacker has, for one scheme.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Access {
    /// Something stored has leaked, or has been overheard on its way.
    pub stores: bool,
    /// Users' tokens have leaked.
    pub tokens: bool,
    /// Users' own probes have been overheard.
    pub probes: bool,
    /// Templates have been overheard at the authority, before any key was bound to them.
    pub enrolments: bool,
    /// The tally is tapped.
    pub tally_tapped: bool,
    /// How many silos are tapped.
    pub silos_tapped: usize,
}

impl Access {
    /// The objection of an attack that reads a template's bits, where only helper data can have leaked.
    pub fn lacks_bits(&self, scheme: &Scheme) -> Option<String> {
        (scheme.binding().is_some() && !self.probes && !self.enrolments).then(|| {
            "helper data shows no bit of a template until its key is found; use `Strongest()`"
                .into()
        })
    }

    /// The objection of an attack that needs something of the victim's.
    pub fn lacks_clues(&self) -> Option<String> {
        (!self.stores && !self.probes).then(|| {
            "nothing of this scheme's has leaked or been overheard by this step; \
             put a `Leak`, or a `Tap` and then some traffic, before it"
                .into()
        })
    }
}
