//! Attacks that followed one another, and so met the same situation.

use std::collections::BTreeSet;

use super::Measurement;
use crate::step::{AttackDetail, Broken, RecordOutcomes, Role};
use crate::world::Situation;

/// One incident in one case.
pub struct Incident<'a> {
    /// Its attacks, under the rule in force. There is at least one.
    pub attacks: Vec<(&'a Measurement, &'a AttackDetail)>,
    pub situation: &'a Situation,
    /// What its attacks did together.
    pub records: RecordOutcomes,
    /// Under the rule in force. `None` if no attack applied.
    pub broken: Option<Broken>,
    /// If it is an audit's worst group: of at most how many servers.
    pub servers: Option<usize>,
}

impl<'a> Incident<'a> {
    /// Those among the measurements of one case, in their order.
    pub fn all(case: &'a [Measurement]) -> Vec<Self> {
        let attacks = case.iter().filter_map(|row| Some((row, row.attack()?)));
        let (audited, mut attacks): (Vec<_>, Vec<_>) = attacks
            .filter(|(row, attack)| {
                attack.role != Role::Sabotage && row.rule == attack.situation.rule
            })
            .partition(|(_, attack)| attack.audited.is_some());
        attacks.sort_by_key(|(_, attack)| attack.situation.incident);
        let incident = |attacks: &[(&'a Measurement, &'a AttackDetail)]| {
            let (situation, mut records) = (&attacks[0].1.situation, RecordOutcomes::default());
            attacks
                .iter()
                .for_each(|(_, attack)| records.merge(&attack.records));
            Self {
                attacks: attacks.into(),
                situation,
                broken: records.entered(),
                records,
                servers: None,
            }
        };
        let same = attacks.chunk_by(|a, b| a.1.situation.incident == b.1.situation.incident);
        let mut all: Vec<(usize, Self)> = same
            .map(|attacks| (attacks[0].1.situation.incident, incident(attacks)))
            .collect();
        // Every scheme has the same incidents, whatever parties it has: one for each size of group.
        for audit in audited.chunk_by(|a, b| a.0.step_label == b.0.step_label) {
            for most in 0..=audit[0].0.audited().map_or(0, |audited| audited.up_to) {
                let is_small = |(row, _): &&(&Measurement, _)| {
                    row.audited()
                        .and_then(|audited| audited.group.servers())
                        .is_some_and(|servers| servers <= most)
                };
                let each = audit.iter().filter(is_small).map(|&attack| Self {
                    servers: Some(most),
                    ..incident(&[attack])
                });
                let worst = each
                    .rev()
                    .max_by(|a, b| a.worst_share().total_cmp(&b.worst_share()));
                all.extend(worst.map(|worst| (audit[0].1.situation.incident, worst)));
            }
        }
        all.sort_by_key(|&(number, _)| number);
        all.into_iter().map(|(_, incident)| incident).collect()
    }

    pub fn labels(&self) -> impl Iterator<Item = &'a String> + '_ {
        self.attacks.iter().map(|(row, _)| &row.step_label)
    }

    /// Whether `Strongest` was among its attacks each time that one of their labels came.
    pub fn met_strongest(&self) -> bool {
        let rounds = || self.attacks.iter().flat_map(|(_, attack)| &attack.rounds);
        let met: BTreeSet<_> = rounds()
            .filter(|(_, role)| **role == Role::Strongest)
            .map(|(round, _)| round)
            .collect();
        self.broken.is_some() && rounds().all(|(round, _)| met.contains(round))
    }

    /// The last other breach, remedy or rule under which its labels came again.
    pub fn later(&self) -> Option<&'a Situation> {
        let each = self
            .attacks
            .iter()
            .filter_map(|(_, attack)| attack.later.as_ref());
        each.max_by_key(|situation| situation.incident)
    }

    /// Whether its rows are a mixture of several situations.
    pub fn is_mixed(&self) -> bool {
        self.later().is_some()
    }

    /// The attack that broke the most records. Among equals it is `Strongest`, or else the first.
    pub fn worst_attack(&self) -> Option<&'a Measurement> {
        let tried = self
            .attacks
            .iter()
            .filter_map(|&(row, attack)| Some((row, attack.records.entered()?, attack.role)));
        tried
            .rev()
            .max_by_key(|&(_, found, role)| (found.broken + found.unknown, role))
            .map(|(row, ..)| row)
    }

    /// What `Wolf` broke in the place of each attack, under the rule in force.
    pub fn wolves(&self) -> impl Iterator<Item = Broken> + '_ {
        self.attacks
            .iter()
            .filter_map(|(row, _)| Some(row.wolf?.broken))
    }

    /// The share of records that were broken or not shown to hold. An incident that was not tried is lost.
    pub fn worst_share(&self) -> f64 {
        self.broken.map_or(1.0, Broken::worst_share)
    }
}
