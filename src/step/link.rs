//! The `Link` step.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::measured::Measure;
use super::trials::StepCounts;
use super::{Attacks, Checking, Detail, Kind, Measured, Play, Reason, Simulation, Sizes};
use crate::attack::link::Linking;
use crate::attack::{Access, Registry};
use crate::attacker::{Evidence, LinkPairs, Linked, Unlinkable};
use crate::mistake::{Mistake, Place};
use crate::protocol::RecordId;
use crate::random::stream;
use crate::ron_text::terse;
use crate::scheme::Rule;
use crate::stats::Linkage;
use crate::world::EyeId;

/// How many records of other eyes each record is paired with. The mated pairs, one for each record,
/// limit the precision long before these do.
const STRANGERS: usize = 16;

/// The attacker tries to tell which leaked enrolments are of the same eye.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Link {
    pub label: String,
    #[serde(default)]
    pub method: Linking,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LinkCounts {
    step: StepCounts,
    /// By the name of the way to link and what it used, in the order in which they were tried.
    ways: Vec<((String, Evidence), Linkage)>,
    eyes: BTreeSet<EyeId>,
    is_chosen: bool,
}

/// The way to link that did best.
#[derive(Clone, Debug)]
pub struct LinkDetail {
    pub method: String,
    /// Whether `Strongest` picked it.
    pub is_chosen: bool,
    pub d_sys: f64,
    /// What the best way gives when the labels are shuffled.
    pub floor: f64,
    pub linkage: Linkage,
    pub eyes: usize,
}

impl Play for Link {
    fn check(&self, checking: &mut Checking, place: &Place) -> Result<(), Mistake> {
        checking.needs_foreground(place)
    }

    fn label(&self) -> Option<(&str, Kind)> {
        Some((&self.label, Kind::Link))
    }

    fn only_measures(&self) -> bool {
        true
    }

    fn learns(&self, _: &Registry) -> bool {
        let learns = |way: &Linking| matches!(way, Linking::Predicted(_) | Linking::Keys(_));
        self.method.candidates().iter().any(learns)
    }

    fn work(&self, sizes: &Sizes, _: &Place) -> Result<f64, Mistake> {
        let (scheme, mut ways) = (sizes.scheme, self.method.candidates());
        ways.retain(|way| way.objection(&Access::total(scheme), scheme).is_none());
        Ok(ways.iter().map(|way| way.cost(scheme)).sum::<f64>()
            * (STRANGERS + 1) as f64
            * sizes.records())
    }

    async fn play(&self, simulation: &Simulation<'_>, place: &Place) {
        simulation.leaks_done().await;
        let (world, counts) = (&simulation.world, || {
            simulation.counts::<LinkCounts>(&self.label)
        });
        let (records, participants) = (counts().step.begin(world), world.participants());
        let partners = |at: usize| {
            let partners = [records[at]]
                .into_iter()
                .chain(participants.strangers(&records, at).take(STRANGERS));
            partners
                .map(|other| [records[at], other])
                .collect::<Vec<_>>()
        };
        let pairs: Vec<[RecordId; 2]> = match simulation.script.attacks {
            Attacks::Blank => Vec::new(),
            Attacks::Chosen(_) | Attacks::Rehearsed => {
                (0..records.len()).flat_map(partners).collect()
            }
        };
        let task = LinkPairs {
            method: self.method.clone(),
            records: records.clone(),
            pairs: pairs.clone(),
        };
        let linked = world.ask_attacker(&records, task).await;
        let reason = match &*linked {
            Err(Unlinkable::NoSecondEnrolment) => Reason::NoSecondEnrolment,
            Err(Unlinkable::Objection(objection)) => Reason::Objection(objection.clone()),
            Ok(linked) => {
                let mut counts = counts();
                counts.is_chosen |= self.method == Linking::default();
                return linked.iter().for_each(|linked| {
                    counts.add(linked, &pairs, |record| participants.roster.eye(record))
                });
            }
        };
        counts().step.objection = Some(reason.clone());
        simulation.object(&self.clone().into(), place, reason);
    }
}

impl LinkCounts {
    fn add(&mut self, linked: &Linked, pairs: &[[RecordId; 2]], eye: impl Fn(RecordId) -> EyeId) {
        let mut linkage = Linkage::default();
        for (&[old, new], distance) in pairs.iter().zip(&linked.distances.0) {
            match *distance {
                Some(distance) if old == new => {
                    linkage.mated.add(distance);
                    self.eyes.insert(eye(old));
                }
                Some(distance) => linkage.non_mated.add(distance),
                None => {}
            }
        }
        self.add_way((terse(&linked.method), linked.from), linkage);
    }

    fn add_way(&mut self, way: (String, Evidence), linkage: Linkage) {
        match self.ways.iter_mut().find(|(known, _)| *known == way) {
            Some((_, known)) => known.merge(&linkage),
            None => self.ways.push((way, linkage)),
        }
    }

    /// The first of equal ways is the simplest.
    fn best(&self, seed: u64) -> Option<LinkDetail> {
        let mut distinct: Vec<(&String, &Linkage)> = Vec::new();
        for ((method, _), linkage) in &self.ways {
            if distinct.iter().all(|(_, known)| *known != linkage) {
                distinct.push((method, linkage));
            }
        }
        let scored = distinct
            .iter()
            .filter_map(|&(method, linkage)| Some((linkage.d_sys()?, method, linkage)));
        let (d_sys, method, linkage) = scored.rev().max_by(|a, b| a.0.total_cmp(&b.0))?;
        let all: Vec<&Linkage> = distinct.iter().map(|&(_, linkage)| linkage).collect();
        Some(LinkDetail {
            method: method.clone(),
            is_chosen: self.is_chosen,
            d_sys,
            floor: Linkage::floor(&all, &mut stream(seed, "shuffled labels", &[]))?,
            linkage: linkage.clone(),
            eyes: self.eyes.len(),
        })
    }
}

impl Measure for LinkCounts {
    fn merge(&mut self, next: Self) {
        self.step.merge(next.step);
        for (way, linkage) in next.ways {
            self.add_way(way, linkage);
        }
        self.eyes.extend(next.eyes);
        self.is_chosen |= next.is_chosen;
    }

    fn measure(&self, _: usize, _: &[Rule], seed: u64) -> Vec<Measured> {
        let best = self.best(seed);
        let reason = best.is_none().then(|| {
            self.step
                .objection
                .clone()
                .unwrap_or(Reason::NoSecondEnrolment)
        });
        vec![Measured {
            reason,
            ..self.step.measured(None, Detail::Link(best))
        }]
    }
}
