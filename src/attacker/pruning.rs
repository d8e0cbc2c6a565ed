//! Dropping old leaks and logins that newer ones make needless, so that a long history costs no more than a short one.

use std::collections::{BTreeMap, BTreeSet};

use crate::attack::Knowledge;
use crate::scheme::{Clue, Exposure, Overheard, Scheme, Secret};
use crate::template::Bits;

/// Something is needless only if so many newer ones are at least as rich. No attack weighs more.
pub(super) const KEPT: usize = 32;

/// How much of each kind something holds.
type Richness = [usize; 6];

/// The tickets of logins, and the versions of leaks, that can go.
pub(super) struct Needless {
    logins: BTreeSet<u64>,
    versions: BTreeSet<u64>,
}

impl Needless {
    pub fn of(knowledge: &Knowledge, scheme: &Scheme, record: u32, own_token: Secret) -> Self {
        let token = scheme
            .has_tokens()
            .then(|| knowledge.token.unwrap_or(own_token));
        let logins = outdone(&knowledge.probes, richness_of_login, |heard| {
            scheme.probe_clues(heard, knowledge.token_of(heard).or(token))
        });
        let mut versions = outdone(&knowledge.references, richness_of_leak, |exposure| {
            Vec::from_iter(scheme.reference_clue(record, exposure, token))
        });
        // A login is read with its version's token and key.
        let kept = knowledge
            .probes
            .iter()
            .filter(|(ticket, _)| !logins.contains(ticket));
        for version in kept.filter_map(|(_, heard)| heard.version) {
            versions.remove(&version);
        }
        Self { logins, versions }
    }

    pub fn in_both(&self, other: &Self) -> Self {
        Self {
            logins: &self.logins & &other.logins,
            versions: &self.versions & &other.versions,
        }
    }

    pub fn remove_from(&self, knowledge: &mut Knowledge) {
        knowledge
            .probes
            .retain(|ticket, _| !self.logins.contains(ticket));
        knowledge
            .references
            .retain(|version, _| !self.versions.contains(version));
    }
}

/// Those that have enough newer ones as rich, and show no bit that all of these lack.
fn outdone<T>(
    all: &BTreeMap<u64, T>,
    richness: fn(&T) -> Richness,
    clues: impl Fn(&T) -> Vec<Clue>,
) -> BTreeSet<u64> {
    let (mut kept, mut outdone) = (Vec::<(Richness, Vec<Bits>)>::new(), BTreeSet::new());
    for (&key, item) in all.iter().rev() {
        let own = richness(item);
        let shown: Vec<Bits> = clues(item)
            .iter()
            .map(|clue| clue.bits.mask().clone())
            .collect();
        let as_rich = kept
            .iter()
            .filter(|(other, _)| other.iter().zip(own).all(|(&other, own)| other >= own));
        let adds_bits = |mask: &Bits| {
            let newer = as_rich.clone().flat_map(|(_, masks)| masks);
            newer
                .fold(mask.clone(), |left, newer| &left & &!newer)
                .count_ones()
                > 0
        };
        if as_rich.clone().count() >= KEPT && !shown.iter().any(adds_bits) {
            outdone.insert(key);
        } else {
            kept.push((own, shown));
        }
    }
    outdone
}

fn richness_of_leak(exposure: &Exposure) -> Richness {
    [
        exposure.pieces.len(),
        exposure.layout.len(),
        exposure.key.is_some().into(),
        exposure.token.is_some().into(),
        exposure.opened.is_some().into(),
        exposure.enrolled.is_some().into(),
    ]
}

fn richness_of_login(heard: &Overheard) -> Richness {
    [
        heard.parts.values().map(BTreeMap::len).max().unwrap_or(0),
        heard.captured.is_some().into(),
        heard.prepared.is_some().into(),
        heard.token.is_some().into(),
        heard.version.is_some().into(),
        0,
    ]
}
