//! The groups of parties that an audit breaches.

use serde::{Deserialize, Serialize};

use crate::attack::Access;
use crate::protocol::Party;
use crate::scheme::Scheme;
use crate::step::Hosts;

/// The most groups in one audit of one scheme.
pub const MAX_GROUPS: usize = 200;

/// Some hosts, or parties that are on none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Group {
    pub names: Vec<String>,
    pub parties: Vec<Party>,
    /// Whether it holds only parties that the scheme trusts outright. It is then breached on its own.
    pub is_trusted: bool,
    /// Whether it stands for other groups, of parties that are alike.
    pub stands_for_others: bool,
}

impl Group {
    /// No breach, then the groups of servers from small to large, then whoever is trusted.
    /// It stops once there are too many.
    pub fn all(scheme: &Scheme, hosts: &Hosts, up_to: usize) -> Vec<Self> {
        let (trusted, kinds): (Vec<_>, Vec<_>) = kinds(scheme, hosts)
            .into_iter()
            .partition(|kind| kind[0].is_trusted);
        // A group is built kind by kind, and takes the first few of each.
        let (mut groups, mut level) = (vec![Self::default()], vec![(Self::default(), 0, 0)]);
        for _ in 0..up_to {
            let mut larger = Vec::new();
            for (group, last_kind, taken) in &level {
                for (number, kind) in kinds.iter().enumerate().skip(*last_kind) {
                    let at = if number == *last_kind { *taken } else { 0 };
                    if let Some(member) = kind
                        .get(at)
                        .filter(|_| groups.len() + larger.len() <= MAX_GROUPS)
                    {
                        larger.push((group.with(member), number, at + 1));
                    }
                }
            }
            groups.extend(larger.iter().map(|(group, ..)| group.clone()));
            level = larger;
        }
        groups.extend(trusted.into_iter().flatten());
        groups
    }

    /// Whether it hears more of a query than yes or no.
    pub fn hears_details(&self, scheme: &Scheme) -> bool {
        let access = Access::of_taps(&self.parties.iter().copied().collect(), scheme);
        access.hears_scores || access.hears_counts || access.hears_shifts
    }

    /// How many servers it has, unless it is trusted.
    pub fn servers(&self) -> Option<usize> {
        (!self.is_trusted).then_some(self.names.len())
    }

    /// Such as "Silo(0) + Tally".
    pub fn name(&self) -> String {
        if self.names.is_empty() {
            "no breach".into()
        } else {
            self.names.join(" + ")
        }
    }

    fn with(&self, member: &Self) -> Self {
        Self {
            names: [&self.names[..], &member.names].concat(),
            parties: [&self.parties[..], &member.parties].concat(),
            is_trusted: false,
            stands_for_others: self.stands_for_others || member.stands_for_others,
        }
    }
}

/// Each host and each party on none, with those that are alike in one list. No two hosts are alike.
fn kinds(scheme: &Scheme, hosts: &Hosts) -> Vec<Vec<Group>> {
    let member = |name: String, parties: Vec<Party>, stands_for_others| Group {
        names: vec![name],
        is_trusted: parties.iter().all(|&party| scheme.trusts(party)),
        parties,
        stands_for_others,
    };
    let host = |(name, parties): &(String, Vec<Party>)| {
        let own: Vec<Party> = parties
            .iter()
            .copied()
            .filter(|&party| scheme.has(party))
            .collect();
        Vec::from_iter((!own.is_empty()).then(|| member(name.clone(), own, false)))
    };
    let mut alike = scheme.alike();
    let mut others: Vec<Party> = scheme
        .parties()
        .filter(|party| !alike.iter().flatten().any(|known| known == party))
        .collect();
    // The protocol's own parties come before those that every scheme has.
    others.sort_by_key(|party| {
        [Party::Tally, Party::Terminal, Party::Authority]
            .iter()
            .position(|shared| shared == party)
    });
    alike.extend(others.into_iter().map(|party| vec![party]));
    let unhosted = |mut parties: Vec<Party>| {
        parties.retain(|party| !hosts.0.iter().any(|(_, hosted)| hosted.contains(party)));
        parties
            .iter()
            .map(|&party| member(party.to_string(), vec![party], parties.len() > 1))
            .collect()
    };
    let all = hosts
        .0
        .iter()
        .map(host)
        .chain(alike.into_iter().map(unhosted));
    all.filter(|kind| !kind.is_empty()).collect()
}
