//! The `Impostor` step.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::measured::Measure;
use super::measured::Presenters;
use super::trials::TrialCounts;
use super::{Checking, Detail, Kind, Measured, Play, Purpose, Simulation, Sizes};
use crate::attacker::Presenter;
use crate::mistake::{Mistake, Place};
use crate::protocol::{Claim, RecordId, Series};
use crate::random::stream;
use crate::scheme::{Batch, Rule, Secret};
use crate::stats::{FineHistogram, Hits};
use crate::template::Bits;
use crate::world::{Answered, EyeId, Pairing, Trials, Who, World};

/// Enough for a tap to hear a request about each record of a rehearsal.
const REHEARSED_PAIRS: u64 = 256;
/// The most impostors that a record meets in a sample.
const SAMPLED_IMPOSTORS: usize = 1024;

/// Each record meets every capture of the other enrolled eyes, or `limit` pairs in all.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Impostor {
    pub label: String,
    #[serde(default)]
    pub limit: Option<u64>,
    #[serde(default)]
    pub token: Token,
}

/// Whose token an impostor holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Token {
    /// The victim's, so that the biometric alone is measured.
    #[default]
    Victims,
    /// Their own.
    Own,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ImpostorCounts {
    trials: TrialCounts,
    /// Whether some trial could fail for another cause than the eye: a foreign token or a revoked record.
    had_other_barriers: bool,
    /// By rule. Only calibration keeps them.
    pub fine_scores: Vec<FineHistogram>,
}

#[derive(Clone, Copy, Debug)]
pub struct ImpostorDetail {
    /// Whether nothing but the eye decided, so that the rate is the rule's false match rate.
    pub is_false_match_rate: bool,
}

impl Play for Impostor {
    fn check(&self, _: &mut Checking, place: &Place) -> Result<(), Mistake> {
        place.within("limit", self.limit.unwrap_or(1), 1..=u64::MAX)
    }

    fn label(&self) -> Option<(&str, Kind)> {
        Some((&self.label, Kind::Impostor))
    }

    fn only_measures(&self) -> bool {
        true
    }

    fn work(&self, sizes: &Sizes, _: &Place) -> Result<f64, Mistake> {
        let participants = sizes.participants;
        Ok(
            Pairing::impostor_pairs(&participants.population, &participants.roster, self.limit)
                as f64
                * sizes.trial(),
        )
    }

    fn adapt(&mut self, to: Purpose) {
        match to {
            Purpose::DryRun => self.limit = Some(2),
            Purpose::Rehearsal => self.limit = Some(REHEARSED_PAIRS),
            Purpose::Exploration { records } => {
                self.limit = Some(self.limit.unwrap_or(u64::MAX).min(4 * records as u64))
            }
            Purpose::Wolves => {}
        }
    }

    async fn play(&self, simulation: &Simulation<'_>, _: &Place) {
        let (world, counts) = (&simulation.world, || {
            simulation.counts::<ImpostorCounts>(&self.label)
        });
        let pool = world
            .participants()
            .pool(Who::Impostors { limit: self.limit }, world.packing());
        let records = counts().trials.step.begin(world);
        counts().had_other_barriers |= self.token == Token::Own && world.scheme().has_tokens();
        let most = pool.pairing.largest_quota();
        let portion = simulation.portion(most, SAMPLED_IMPOSTORS);
        let quota = |record| {
            let (start, left) = pool.pairing.quota(record);
            (
                record,
                pool.batch_from(start),
                left.min(portion.count as u64),
            )
        };
        let mut quotas: Vec<_> = records.into_iter().map(quota).collect();
        // The trials and successes of each impostor's eye, for the interval.
        let (mut tried, mut passed) = (
            vec![0; pool.pairing.eyes.len()],
            BTreeMap::<(usize, EyeId), u64>::new(),
        );
        for round in 0..pool.batches() {
            quotas.retain(|&(.., left)| left > 0);
            if quotas.is_empty() {
                break;
            }
            let (mut trials, mut batches) = (Vec::new(), Vec::new());
            let mut last: Option<(usize, Arc<Batch>)> = None;
            for (record, first, left) in &mut quotas {
                let (batch, eye) = (
                    (*first + round) % pool.batches(),
                    world.participants().roster.eye(*record),
                );
                let (_, members) = pool.members(batch);
                let counted = Bits::from_fn(members.len(), |probe| {
                    let is_met = *left > 0 && members[probe].eye != eye;
                    *left -= u64::from(is_met);
                    tried[members[probe].eye_place as usize] += u64::from(is_met);
                    is_met
                });
                if counted.count_ones() > 0 {
                    last.take_if(|(last, _)| *last != batch);
                    let probes = last
                        .get_or_insert_with(|| (batch, pool.batch(batch)))
                        .1
                        .clone();
                    let claim = Claim::new(*record, probes, self.token_for(world, *record));
                    trials.push(Trials { claim, counted });
                    batches.push(members);
                }
            }
            world
                .present(Presenter::Impostor, Series::Impostor, &trials, |answered| {
                    let mut counts = counts();
                    counts
                        .trials
                        .add(&answered, answered.counted.len(), world, |rule, probe| {
                            *passed
                                .entry((rule, batches[answered.index][answered.origin(probe)].eye))
                                .or_default() += 1;
                        });
                    counts.had_other_barriers |= answered
                        .decided
                        .is_some_and(|decided| decided.finding.scores.is_none());
                    counts.count_finely(
                        &answered,
                        &world.config.rules[..simulation.script.fine_rules],
                    );
                })
                .await;
        }
        portion.finish();
        for (rule, counts) in counts().trials.by_rule.iter_mut().enumerate() {
            for (&eye, &trials) in pool.pairing.eyes.iter().zip(&tried) {
                let accepted = passed.get(&(rule, eye)).copied().unwrap_or(0);
                counts.eyes.add_impostor(eye.0, Hits { trials, accepted });
            }
        }
    }
}

impl Impostor {
    fn token_for(&self, world: &World, record: RecordId) -> Option<Secret> {
        let own = || {
            Secret::draw(&mut stream(
                world.config.actors.seed,
                "impostor's token",
                &[record.into()],
            ))
        };
        world.token(record).map(|victims| {
            if self.token == Token::Own {
                own()
            } else {
                victims
            }
        })
    }
}

impl ImpostorCounts {
    fn count_finely(&mut self, answered: &Answered, rules: &[Rule]) {
        let Some(scores) = answered
            .decided
            .and_then(|decided| decided.finding.scores.as_ref())
        else {
            return;
        };
        self.fine_scores
            .resize_with(rules.len(), FineHistogram::default);
        for (kept, rule) in self.fine_scores.iter_mut().zip(rules) {
            let scores = scores.under(rule.metric);
            answered
                .counted
                .indices()
                .for_each(|probe| kept.add(scores[probe]));
        }
    }
}

impl Measure for ImpostorCounts {
    fn merge(&mut self, next: Self) {
        self.trials.merge(next.trials);
        self.had_other_barriers |= next.had_other_barriers;
        let rules = next.fine_scores.len().max(self.fine_scores.len());
        self.fine_scores.resize_with(rules, FineHistogram::default);
        for (scores, next) in self.fine_scores.iter_mut().zip(next.fine_scores) {
            scores.merge(&next);
        }
    }

    fn measure(&self, rule: usize, _: &[Rule], _: u64) -> Vec<Measured> {
        let is_false_match_rate = !self.had_other_barriers && !self.trials.step.was_disturbed;
        let detail = Detail::Impostor(ImpostorDetail {
            is_false_match_rate,
        });
        vec![
            self.trials
                .step
                .measured(self.trials.rate(rule, Presenters::Intruders), detail),
        ]
    }
}
