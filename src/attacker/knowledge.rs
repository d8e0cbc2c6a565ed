//! The one account of what the attacker knows.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::pruning::{KEPT, Needless};
use super::{Attacker, Ignored, Task, TaskKind};
use crate::attack::{Access, Knowledge, PastQuery, Target};
use crate::protocol::{ActorConfig, Leaked, Lie, Party, RecordId, Ticket, Version};
use crate::scheme::{Exposure, Overheard};

/// Numbers the attacker's own attacks, so that what each taught can be left out again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lesson(u64);

/// How the attacker came by something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Origin {
    /// From a leak, or from other people's traffic.
    Observed,
    Taught(Lesson),
}

/// The part of the knowledge that one attack works from.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct View {
    /// The first attack whose teachings count.
    since: Lesson,
    ignored: Ignored,
}

pub(super) struct AttackerKnowledge {
    config: ActorConfig,
    records: BTreeMap<RecordId, BTreeMap<Origin, Knowledge>>,
    /// For each record, the size of what was left when it was last pruned.
    pruned: BTreeMap<RecordId, usize>,
    /// What it has that it can't put down to a record here, such as the probe of a search.
    unattributed: BTreeMap<Origin, Access>,
    taps: BTreeSet<Party>,
    liars: BTreeMap<u16, Lie>,
    runs_terminal: bool,
    /// Whether silos hold what the attacker wrote there.
    pub has_rewritten: bool,
    /// The attack that is under way, or was last.
    lesson: Lesson,
    /// Worked out when needed, and dropped when there is news.
    targets: BTreeMap<RecordId, (View, Arc<Target>)>,
}

/// News for the attacker that is no overheard message.
#[derive(Hash)]
pub enum Briefing {
    /// What it has copied from a store, and the kinds of thing that this store holds.
    Loot {
        loot: Vec<Leaked>,
        store: Access,
    },
    Tap(Party),
    /// The terminal now sends whatever the attacker likes.
    RunsTerminal,
    /// The silos that lie now.
    Liars(BTreeMap<u16, Lie>),
    /// The silos hold their own pieces again.
    Restored,
    /// Lose what the attacks after this one taught.
    Unlearn(Lesson),
    /// Lose everything, and every tap.
    Forget,
}

impl Task for Briefing {
    const KIND: TaskKind = TaskKind::Brief;
    type Output = ();

    fn run(&self, attacker: &mut Attacker) {
        let knowledge = &mut attacker.knowledge;
        match self {
            Self::Loot { loot, store } => {
                knowledge.note(Origin::Observed, *store);
                for (record, version, exposure) in loot {
                    knowledge.file_stored(Origin::Observed, *record, *version, exposure.clone());
                }
            }
            Self::Tap(party) => {
                knowledge.taps.insert(*party);
            }
            Self::RunsTerminal => knowledge.runs_terminal = true,
            Self::Liars(liars) => knowledge.liars.clone_from(liars),
            Self::Restored => knowledge.has_rewritten = false,
            Self::Unlearn(last) => knowledge.unlearn_after(*last),
            Self::Forget => {
                let liars = std::mem::take(&mut knowledge.liars);
                *knowledge = AttackerKnowledge {
                    liars,
                    ..AttackerKnowledge::new(attacker.config.clone())
                };
                attacker.requests = Default::default();
                attacker.forgeries.forget_refusals();
            }
        }
    }
}

impl AttackerKnowledge {
    pub fn new(config: ActorConfig) -> Self {
        Self {
            config,
            records: BTreeMap::new(),
            pruned: BTreeMap::new(),
            unattributed: BTreeMap::new(),
            taps: BTreeSet::new(),
            liars: BTreeMap::new(),
            runs_terminal: false,
            has_rewritten: false,
            lesson: Lesson::default(),
            targets: BTreeMap::new(),
        }
    }

    pub fn lesson(&self) -> Lesson {
        self.lesson
    }

    /// What is taught from now on is a new attack's.
    pub fn begin_lesson(&mut self) {
        self.lesson.0 += 1;
        self.prune();
    }

    /// For the attack under way.
    pub fn view(&self, afresh: bool, ignored: Ignored) -> View {
        let is_fresh = afresh || ignored == Ignored::EarlierAttacks;
        View {
            since: if is_fresh {
                self.lesson
            } else {
                Lesson::default()
            },
            ignored,
        }
    }

    pub fn is_tapping(&self) -> bool {
        !self.taps.is_empty()
    }

    /// Whether what a silo sends may be the attacker's own doing, and so no news of the victim.
    pub fn has_falsified(&self, silo: Option<u16>) -> bool {
        self.has_rewritten
            || silo.map_or(!self.liars.is_empty(), |silo| {
                self.liars.contains_key(&silo)
            })
    }

    pub fn access(&self, view: View) -> Access {
        let standing = Access {
            runs_terminal: self.runs_terminal,
            has_ally: self.liars.values().any(|&lie| lie == Lie::Admit),
            ..Access::of_taps(&self.taps, &self.config.scheme)
        };
        let of_records = self
            .records
            .values()
            .flat_map(|parts| view.select(parts))
            .map(Access::of);
        of_records
            .chain(view.select(&self.unattributed).copied())
            .fold(standing, Access::union)
    }

    pub fn target(&mut self, record: RecordId, view: View) -> Arc<Target> {
        if let Some((_, target)) = self.targets.get(&record).filter(|(kept, _)| *kept == view) {
            return target.clone();
        }

        let (knowledge, own_token) = (self.of(record, view), self.config.attackers_token(record));
        let target = Arc::new(Target::new(
            &self.config.scheme,
            record.0,
            knowledge,
            own_token,
        ));
        self.targets.insert(record, (view, target.clone()));
        target
    }

    /// All that a view shows of one record.
    pub fn of(&self, record: RecordId, view: View) -> Knowledge {
        let mut all = Knowledge::default();
        for part in self
            .records
            .get(&record)
            .into_iter()
            .flat_map(|parts| view.select(parts))
        {
            for (&version, exposure) in &part.references {
                all.references
                    .entry(version)
                    .or_default()
                    .absorb(exposure.clone());
            }
            all.probes.extend(part.probes.clone());
            all.queries.extend_from_slice(&part.queries);
            all.token = part.token.or(all.token);
        }
        for heard in all.probes.values_mut() {
            heard.key = heard
                .version
                .and_then(|version| all.references.get(&version)?.key);
        }
        view.ignored.remove_from(&mut all);
        all
    }

    pub fn note(&mut self, origin: Origin, access: Access) {
        let known = self.unattributed.entry(origin).or_default();
        *known = known.union(access);
    }

    pub fn file_stored(
        &mut self,
        origin: Origin,
        record: RecordId,
        version: Version,
        exposure: Exposure,
    ) {
        let part = self.part(origin, record);
        part.token = exposure.token.or(part.token);
        if part.references.entry(version).or_default().absorb(exposure) {
            self.targets.remove(&record);
            if origin == Origin::Observed {
                self.prune_if_grown(record);
            }
        }
    }

    pub fn file_probes(&mut self, record: RecordId, ticket: Ticket, heard: Overheard) {
        if let Some(version) = heard.version {
            let exposure = Exposure {
                token: heard.token,
                ..Exposure::default()
            };
            self.file_stored(Origin::Observed, record, version, exposure);
        }
        let part = self.part(Origin::Observed, record);
        part.token = heard.token.or(part.token);
        part.probes.insert(ticket, heard);
        self.targets.remove(&record);
        self.prune_if_grown(record);
    }

    pub fn file_queries(&mut self, record: RecordId, queries: Vec<Arc<PastQuery>>) {
        self.part(Origin::Taught(self.lesson), record)
            .queries
            .extend(queries);
        self.targets.remove(&record);
    }

    /// Drops what no view needs.
    fn prune(&mut self) {
        let mut seen = Vec::new();
        self.unattributed.retain(|_, access| {
            let is_new = !seen.contains(access);
            seen.push(*access);
            is_new
        });
        for record in Vec::from_iter(self.records.keys().copied()) {
            self.prune_if_grown(record);
        }
    }

    /// Waiting until there is twice as much spreads the cost evenly.
    fn prune_if_grown(&mut self, record: RecordId) {
        let size = |parts: &BTreeMap<Origin, Knowledge>| {
            parts
                .values()
                .map(|part| part.references.len() + part.probes.len())
                .sum::<usize>()
        };
        if size(&self.records[&record])
            > 2 * self
                .pruned
                .get(&record)
                .map_or(KEPT, |&left| left.max(KEPT))
        {
            self.prune_record(record);
            self.pruned.insert(record, size(&self.records[&record]));
            self.targets.remove(&record);
        }
    }

    fn prune_record(&mut self, record: RecordId) {
        let [of_all, of_observed] = [Ignored::Nothing, Ignored::EarlierAttacks].map(|ignored| {
            let (knowledge, own_token) = (
                self.of(record, self.view(false, ignored)),
                self.config.attackers_token(record),
            );
            Needless::of(&knowledge, &self.config.scheme, record.0, own_token)
        });
        let mut earlier = BTreeMap::<Version, Exposure>::new();
        let (under_way, parts) = (
            Origin::Taught(self.lesson),
            self.records.entry(record).or_default(),
        );
        let last_token = parts
            .iter()
            .rfind(|(_, part)| part.token.is_some())
            .map(|(&origin, _)| origin);
        parts.retain(|&origin, part| {
            match origin {
                // An attack that starts afresh has nothing else.
                _ if origin == under_way => return true,
                Origin::Observed => of_all.in_both(&of_observed).remove_from(part),
                Origin::Taught(_) => of_all.remove_from(part),
            }
            // A later lesson need not repeat an earlier one, which always outlasts it.
            part.references.retain(|&version, exposure| {
                earlier.entry(version).or_default().absorb(exposure.clone())
                    || origin == Origin::Observed
            });
            let is_empty =
                part.references.is_empty() && part.probes.is_empty() && part.queries.is_empty();
            !is_empty || Some(origin) == last_token
        });
    }

    fn part(&mut self, origin: Origin, record: RecordId) -> &mut Knowledge {
        self.records
            .entry(record)
            .or_default()
            .entry(origin)
            .or_default()
    }

    fn unlearn_after(&mut self, last: Lesson) {
        let first_lost = Origin::Taught(Lesson(last.0 + 1));
        self.unattributed.split_off(&first_lost);
        for (record, parts) in &mut self.records {
            if !parts.split_off(&first_lost).is_empty() {
                self.targets.remove(record);
            }
        }
    }
}

impl View {
    pub const ALL: Self = Self {
        since: Lesson(0),
        ignored: Ignored::Nothing,
    };

    fn select<T>(self, parts: &BTreeMap<Origin, T>) -> impl Iterator<Item = &T> {
        let taught = parts
            .range(Origin::Taught(self.since)..)
            .map(|(_, part)| part);
        parts.get(&Origin::Observed).into_iter().chain(taught)
    }
}
