//! The `Audit` step.

mod groups;

use std::cell::{RefCell, RefMut};

pub use groups::Group;
use groups::MAX_GROUPS;
use serde::{Deserialize, Serialize};

use super::attack::AttackCounts;
use super::breach::take_over;
use super::genuine::log_in;
use super::measured::Measure;
use super::{
    Attack, Checking, Detail, Forget, Genuine, Kind, Measured, Play, Purpose, Simulation, Sizes,
    Weights,
};
use crate::attack::{Method, Registry, Strongest};
use crate::mistake::{Mistake, Place};
use crate::protocol::Party;
use crate::scheme::Rule;

/// The most servers in a group.
const MAX_UP_TO: usize = 8;

/// For each small group of parties in turn: the attacker forgets all, breaches the group, lets
/// users log in, and attacks with `Strongest`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Audit {
    pub label: String,
    #[serde(default = "two")]
    pub up_to: usize,
    #[serde(default = "usual_budget")]
    pub budget: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct AuditCounts {
    /// The first is no breach.
    groups: Vec<(Audited, AttackCounts)>,
}

/// Which of an audit's rows this is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Audited {
    pub group: Group,
    /// The most servers that the audit breaches together.
    pub up_to: usize,
    /// The most queries for one record.
    pub budget: usize,
    /// Whether more queries would teach the group more than they teach anyone.
    pub hears_details: bool,
    /// Whether users have tokens or cards, which no audit steals.
    pub has_tokens: bool,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "another audit has this label and another `up_to` or `budget`, so the two can't share rows; give each its own label"
)]
struct LabelShared;

#[derive(Debug, thiserror::Error)]
#[error(
    "this makes more than the limit of {MAX_GROUPS} groups; lower `up_to`, or put parties together in `hosts`"
)]
struct TooManyGroups;

fn two() -> usize {
    2
}

fn usual_budget() -> usize {
    32
}

impl Play for Audit {
    fn check(&self, checking: &mut Checking, place: &Place) -> Result<(), Mistake> {
        place.within("up_to", self.up_to, 1..=MAX_UP_TO)?;
        place.within("budget", self.budget, 0..=super::attack::MAX_BUDGET)?;
        if checking
            .audits
            .iter()
            .any(|other| other.label == self.label && other != self)
        {
            return Err(place.field("label").mistake(LabelShared));
        }
        if !checking.audits.contains(self) {
            checking.audits.push(self.clone());
        }
        checking.needs_foreground(place)
    }

    fn label(&self) -> Option<(&str, Kind)> {
        Some((&self.label, Kind::Audit))
    }

    fn learns(&self, _: &Registry) -> bool {
        true
    }

    fn is_rehearsed(&self) -> bool {
        true
    }

    fn work(&self, sizes: &Sizes, place: &Place) -> Result<f64, Mistake> {
        let groups = Group::all(sizes.scheme, sizes.hosts, self.up_to).len();
        if groups > MAX_GROUPS {
            return Err(place.field("up_to").mistake(TooManyGroups));
        }
        Ok(groups as f64
            * (self.logins().work(sizes, place)? + self.attack().work(sizes, place)?)
            + sizes.enrolment())
    }

    fn held_bytes(&self, weights: &Weights) -> f64 {
        weights.overheard() + self.attack().held_bytes(weights)
    }

    fn adapt(&mut self, to: Purpose) {
        if matches!(to, Purpose::DryRun | Purpose::Exploration { .. }) {
            (self.up_to, self.budget) = (1, 0);
        }
    }

    async fn play(&self, simulation: &Simulation<'_>, place: &Place) {
        let world = &simulation.world;
        let groups = match simulation.wants(&self.label) {
            true => Group::all(world.scheme(), &simulation.script.hosts, self.up_to),
            false => Vec::new(),
        };
        for group in groups {
            Forget {}.play(simulation, place).await;
            world.dispatcher().situation.incident += 1;
            take_over(&group.parties, simulation, place).await;
            if group.parties.contains(&Party::Authority) {
                world.enrol_again().await;
            }
            if !group.parties.is_empty() {
                let unread = RefCell::default();
                // A user who has no capture left over logs in with those of the enrolment, and is overheard all the same.
                let is_met = |is_used: bool, has_unseen: bool| !is_used || !has_unseen;
                log_in(world, is_met, || unread.borrow_mut()).await;
            }
            let audited = Audited {
                up_to: self.up_to,
                budget: self.budget,
                hears_details: group.hears_details(world.scheme()),
                has_tokens: world.scheme().has_tokens(),
                group,
            };
            let counts = || {
                RefMut::map(simulation.counts::<AuditCounts>(&self.label), |counts| {
                    counts.of(&audited)
                })
            };
            self.attack().attack(simulation, place, false, counts).await;
        }
        Forget {}.play(simulation, place).await;
    }
}

impl Audit {
    fn logins(&self) -> Genuine {
        Genuine {
            label: self.label.clone(),
            captures: Default::default(),
        }
    }

    fn attack(&self) -> Attack {
        Attack {
            label: self.label.clone(),
            method: Method::Strongest(Strongest {
                budget: self.budget,
            }),
            attempts: 1,
            afresh: false,
        }
    }
}

impl AuditCounts {
    fn of(&mut self, audited: &Audited) -> &mut AttackCounts {
        let known = self.groups.iter().position(|(known, _)| known == audited);
        let at = known.unwrap_or_else(|| {
            self.groups.push((audited.clone(), AttackCounts::default()));
            self.groups.len() - 1
        });
        &mut self.groups[at].1
    }
}

impl Measure for AuditCounts {
    fn merge(&mut self, next: Self) {
        for ((_, counts), (_, next)) in self.groups.iter_mut().zip(next.groups) {
            counts.merge(next);
        }
    }

    fn measure(&self, rule: usize, rules: &[Rule], seed: u64) -> Vec<Measured> {
        let of_group = |(audited, counts): &(Audited, AttackCounts)| {
            let mut rows = counts.measure(rule, rules, seed);
            for row in &mut rows {
                if let Detail::Attack(detail) = &mut row.detail {
                    detail.audited = Some(audited.clone());
                }
            }
            rows
        };
        self.groups.iter().flat_map(of_group).collect()
    }
}
