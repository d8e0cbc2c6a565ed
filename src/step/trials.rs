//! Counting trials at the terminal, which most kinds of row do.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::measured::{Presenters, TrafficFigures};
use super::{Detail, Measured, Rate, Reason};
use crate::sim::{MS, Micros};
use crate::stats::{ByEye, Histogram, Hits, Mean};
use crate::transform::Damage;
use crate::world::{Answered, Decided, World};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TrialCounts {
    pub(super) by_rule: Vec<RuleCounts>,
    unavailable: u64,
    pub(super) step: StepCounts,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RuleCounts {
    pub eyes: ByEye,
    pub histogram: Histogram,
    pub score: Mean,
}

/// What is counted of any step that presents probes, whatever it makes of the decisions.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StepCounts {
    left_out: u64,
    pub was_disturbed: bool,
    pub objection: Option<Reason>,
    damage: Option<Damage>,
    rounds: Mean,
    messages: Mean,
    bytes: Mean,
    /// How many decided trials took each time.
    latencies: BTreeMap<Micros, u64>,
}

impl TrialCounts {
    /// Counts the trials among the first `probes`, and tells `accepted` the rule and probe of each success.
    pub(super) fn add(
        &mut self,
        answered: &Answered,
        probes: usize,
        world: &World,
        mut accepted: impl FnMut(usize, usize),
    ) {
        let (rules, eye) = (
            &world.config.rules,
            world.participants().roster.eye(answered.record),
        );
        let counted = || {
            answered
                .counted
                .indices()
                .take_while(|&probe| probe < probes)
        };
        let trials = if probes == answered.counted.len() {
            answered.counted.count_ones()
        } else {
            counted().count()
        } as u64;
        self.step.add(answered, trials);
        self.unavailable += if answered.decided.is_none() {
            trials
        } else {
            0
        };
        self.by_rule.resize_with(rules.len(), RuleCounts::default);
        for (number, (counts, rule)) in self.by_rule.iter_mut().zip(rules.iter()).enumerate() {
            let mut hits = Hits {
                trials,
                accepted: 0,
            };
            if let Some(Decided {
                decision,
                rule: in_force,
                finding,
                ..
            }) = answered.decided
                && let Some(scores) = &finding.scores
            {
                let (scores, mut sum, mut finite) = (scores.under(rule.metric), 0.0, 0);
                for probe in counted() {
                    let score = scores[probe];
                    counts.histogram.add(score);
                    if score.is_finite() {
                        (sum, finite) = (sum + score, finite + 1);
                    }
                    let passed = if number == in_force {
                        decision.accepted.get(probe)
                    } else {
                        rule.accepts(score)
                    };
                    if passed {
                        hits.accepted += 1;
                        accepted(number, probe);
                    }
                }
                counts.score.add(sum, finite);
            }
            counts.eyes.add(eye.0, hits);
        }
    }

    /// Counts a trial that ended without a decision before its probe could be presented.
    pub(super) fn add_undecided(&mut self, eye: u32, rules: usize) {
        self.unavailable += 1;
        self.by_rule.resize_with(rules, RuleCounts::default);
        for counts in &mut self.by_rule {
            counts.eyes.add(
                eye,
                Hits {
                    trials: 1,
                    accepted: 0,
                },
            );
        }
    }

    /// Adds the next slice.
    pub(super) fn merge(&mut self, next: Self) {
        self.by_rule.resize_with(
            next.by_rule.len().max(self.by_rule.len()),
            RuleCounts::default,
        );
        for (counts, next) in self.by_rule.iter_mut().zip(next.by_rule) {
            counts.eyes.merge(&next.eyes);
            counts.histogram.merge(&next.histogram);
            counts.score.merge(next.score);
        }
        self.unavailable += next.unavailable;
        self.step.merge(next.step);
    }

    pub(super) fn rate(&self, rule: usize, presenters: Presenters) -> Option<Rate> {
        self.by_rule.get(rule)?.rate(self.unavailable, presenters)
    }
}

impl RuleCounts {
    pub(super) fn rate(&self, unavailable: u64, presenters: Presenters) -> Option<Rate> {
        let rate = Rate::of(&self.eyes, unavailable, presenters)?;
        Some(Rate {
            mean_score: self.score.get(),
            histogram: self.histogram.clone(),
            ..rate
        })
    }
}

impl StepCounts {
    /// Starts one play of the step, and gives the records that take part.
    pub(super) fn begin(&mut self, world: &World) -> Vec<crate::protocol::RecordId> {
        let (records, left_out) = world.active_records();
        self.left_out = self.left_out.max(left_out);
        self.was_disturbed |= world.dispatcher().is_disturbed();
        records
    }

    pub(super) fn add(&mut self, answered: &Answered, trials: u64) {
        self.messages
            .add((answered.messages * trials) as f64, trials);
        self.bytes.add(answered.bytes * trials as f64, trials);
        if let Some(decided) = answered.decided.filter(|_| trials > 0) {
            *self.latencies.entry(round_up(decided.latency)).or_default() += trials;
            self.rounds
                .add((u64::from(decided.rounds) * trials) as f64, trials);
            self.damage = self.damage.or(decided.finding.damage);
        }
    }

    pub(super) fn merge(&mut self, next: Self) {
        self.left_out += next.left_out;
        self.was_disturbed |= next.was_disturbed;
        self.objection = self.objection.take().or(next.objection);
        self.damage = self.damage.or(next.damage);
        self.rounds.merge(next.rounds);
        self.messages.merge(next.messages);
        self.bytes.merge(next.bytes);
        for (time, trials) in next.latencies {
            *self.latencies.entry(time).or_default() += trials;
        }
    }

    pub(super) fn measured(&self, rate: Option<Rate>, detail: Detail) -> Measured {
        let latency_ms = self
            .latency_ms(0.5)
            .zip(self.latency_ms(0.95))
            .zip(self.latency_ms(0.99));
        Measured {
            reason: rate
                .is_none()
                .then(|| self.objection.clone().unwrap_or(Reason::NoCaptures)),
            rate: rate.map(|rate| Rate {
                was_disturbed: self.was_disturbed,
                ..rate
            }),
            traffic: TrafficFigures {
                latency_ms: latency_ms
                    .map(|((median, most), nearly_all)| [median, most, nearly_all]),
                rounds: self.rounds.get(),
                messages: self.messages.get(),
                bytes: self.bytes.get(),
            },
            left_out: self.left_out,
            damage: self.damage,
            detail,
        }
    }

    /// The least time within which this share of the decided trials were decided.
    fn latency_ms(&self, share: f64) -> Option<f64> {
        let (all, mut so_far) = (self.latencies.values().sum::<u64>(), 0);
        let reached = self.latencies.iter().find(|&(_, trials)| {
            so_far += trials;
            so_far as f64 >= share * all as f64
        });
        reached.map(|(&time, _)| time as f64 / MS as f64)
    }
}

/// To three significant digits, which bounds how many latencies are kept.
fn round_up(time: u64) -> u64 {
    time.next_multiple_of(10_u64.pow(time.max(100).ilog10() - 2))
}
