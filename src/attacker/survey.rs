//! The attacker says what it has, so that a step can tell which attacks apply.

use std::collections::BTreeMap;

use super::{Attacker, Ignored, Lesson, Task, TaskKind};
use crate::attack::{Access, Target};
use crate::protocol::RecordId;
use crate::sim::fingerprint;

#[derive(Hash)]
pub struct Survey {
    pub records: Vec<RecordId>,
    /// Whether to leave out what earlier attacks taught.
    pub afresh: bool,
}

#[derive(Hash)]
pub struct Holdings {
    pub access: Access,
    /// The records, by the kinds of thing that are known of each.
    pub groups: BTreeMap<Footing, Vec<RecordId>>,
    /// Changes whenever the knowledge of those records does.
    pub fingerprint: u64,
    /// What later attacks teach comes after this.
    pub lesson: Lesson,
}

/// The kinds of thing that are known of one record. `Strongest` chooses an attack for each footing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Footing {
    stores: bool,
    /// Whether any bit of the eye can be read.
    pub has_clue: bool,
    several_enrolments: bool,
    token: bool,
    logins: bool,
    whole_probe: bool,
    queries: bool,
    way_in: bool,
}

impl Task for Survey {
    const KIND: TaskKind = TaskKind::Survey;
    type Output = Holdings;

    fn run(&self, Attacker { knowledge, .. }: &mut Attacker) -> Holdings {
        knowledge.begin_lesson();
        let view = knowledge.view(self.afresh, Ignored::Nothing);
        let (mut groups, mut fingerprints) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for &record in &self.records {
            let target = knowledge.target(record, view);
            groups.entry(Footing::of(&target)).or_default().push(record);
            fingerprints.push(target.fingerprint);
        }
        Holdings {
            access: knowledge.access(view),
            groups,
            fingerprint: fingerprint(fingerprints),
            lesson: knowledge.lesson(),
        }
    }
}

impl Footing {
    fn of(target: &Target) -> Self {
        let (knowledge, access) = (&target.knowledge, target.access());
        let enrolments = knowledge
            .references
            .values()
            .filter(|known| known.has_material());
        let mut logins = knowledge.probes.values();
        Self {
            stores: access.stores,
            has_clue: !target.clues.is_empty(),
            several_enrolments: enrolments.count() > 1,
            token: access.tokens,
            logins: !knowledge.probes.is_empty(),
            whole_probe: logins.any(|heard| heard.captured.is_some() || heard.prepared.is_some()),
            queries: !knowledge.queries.is_empty(),
            way_in: knowledge.way_in().is_some(),
        }
    }

    /// What is left of `access` for these records: only the taps and accomplices, if nothing is known of them.
    pub fn within(self, access: Access) -> Access {
        if self != Self::default() {
            return access;
        }
        Access {
            stores: false,
            tokens: false,
            probes: false,
            enrolments: false,
            traffic: false,
            ..access
        }
    }

    /// Whether the attacker holds a whole probe that the record has met before.
    pub fn can_replay(self) -> bool {
        self.way_in || self.whole_probe
    }

    /// The parts of the knowledge that could be set aside while something else is left.
    pub fn ignorable(self) -> impl Iterator<Item = Ignored> {
        let parts = [
            (Ignored::EarlierAttacks, self.queries),
            (
                Ignored::Logins,
                self.has_clue && self.logins && (self.stores || self.queries),
            ),
            (
                Ignored::Stores,
                self.has_clue && self.stores && (self.logins || self.way_in),
            ),
            (Ignored::OlderEnrolments, self.several_enrolments),
            (Ignored::NewestEnrolment, self.several_enrolments),
        ];
        parts
            .into_iter()
            .filter_map(|(part, is_there)| is_there.then_some(part))
    }

    /// In how many kinds two footings differ.
    pub fn distance(self, other: Self) -> usize {
        let kinds = |of: Self| {
            [
                of.stores,
                of.has_clue,
                of.several_enrolments,
                of.token,
                of.logins,
                of.whole_probe,
                of.queries,
                of.way_in,
            ]
        };
        kinds(self)
            .into_iter()
            .zip(kinds(other))
            .filter(|(a, b)| a != b)
            .count()
    }
}
