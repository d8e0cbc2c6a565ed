//! Dropping old leaks and logins that newer ones make needless, so that a long history costs no more than a short one.

use std::collections::{BTreeMap, BTreeSet};

use crate::attack::Knowledge;
use crate::scheme::{Clue, Exposure, Overheard, Scheme, Secret};
use crate::template::Bits;

/// Something is needless only if so many newer ones are at least as rich. No attack weighs more.
pub(super) const KEPT: usize = 32;

/// How much of each kind something holds.
type Richness = [usize; 6];

pub(super) fn prune(knowledge: &mut Knowledge, scheme: &Scheme, record: u32, own_token: Secret) {
    let token = scheme
        .has_tokens()
        .then(|| knowledge.token.unwrap_or(own_token));
    let logins = needless(&knowledge.probes, richness_of_login, |heard| {
        let key = heard
            .version
            .and_then(|version| knowledge.references.get(&version)?.key);
        scheme.probe_clues(
            &Overheard {
                key,
                ..heard.clone()
            },
            knowledge.token_of(heard).or(token),
        )
    });
    knowledge
        .probes
        .retain(|ticket, _| !logins.contains(ticket));
    let mut versions = needless(&knowledge.references, richness_of_leak, |exposure| {
        Vec::from_iter(scheme.reference_clue(record, exposure, token))
    });
    // A login is read with its version's token and key.
    for version in knowledge.probes.values().filter_map(|heard| heard.version) {
        versions.remove(&version);
    }
    knowledge
        .references
        .retain(|version, _| !versions.contains(version));
}

/// Those that have enough newer ones as rich, and show no bit that all of these lack.
fn needless<T>(
    all: &BTreeMap<u64, T>,
    richness: fn(&T) -> Richness,
    clues: impl Fn(&T) -> Vec<Clue>,
) -> BTreeSet<u64> {
    let (mut kept, mut needless) = (Vec::<(Richness, Vec<Bits>)>::new(), BTreeSet::new());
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
            needless.insert(key);
        } else {
            kept.push((own, shown));
        }
    }
    needless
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
