//! What is known of each search, from some or all slices of the gallery.

use std::cell::RefMut;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::attacker::Presenter;
use crate::protocol::{Claim, Series};
use crate::scheme::Batch;
use crate::stats::Hits;
use crate::step::Rate;
use crate::step::measured::Presenters;
use crate::step::trials::{RuleCounts, StepCounts};
use crate::template::Bits;
use crate::world::{Answered, Probe, Trials, World};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Searches {
    pub step: StepCounts,
    plays: u64,
    /// By the play of the step, and the number of the probe. Most leave no entry in most slices.
    found: BTreeMap<(u64, usize), Found>,
}

/// One probe against some of the gallery.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Found {
    /// The probe's eye, once it has met a record of that eye; or the number of a forgery.
    searcher: Option<u32>,
    /// Whether some record gave no decision, which leaves the search without one.
    is_undecided: bool,
    /// By rule.
    best: Vec<Best>,
}

/// The lowest score of a record of the probe's own eye, and of any other that passed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Best {
    pub own: f64,
    pub other: f64,
}

/// Probes that search together.
pub(super) struct SearchBatch<'a> {
    pub probes: Arc<Batch>,
    pub play: u64,
    /// The number of the first probe.
    pub first: usize,
    /// Whose they are. Forgeries are nobody's.
    pub members: &'a [Probe],
}

const NO_SCORE: Best = Best {
    own: f64::INFINITY,
    other: f64::INFINITY,
};

impl Searches {
    pub fn next_play(&mut self) -> u64 {
        self.plays += 1;
        self.plays
    }

    pub fn merge(&mut self, next: Self) {
        self.step.merge(next.step);
        for (search, next) in next.found {
            let found = self.found.entry(search).or_default();
            found.searcher = found.searcher.or(next.searcher);
            found.is_undecided |= next.is_undecided;
            found.best.resize(next.best.len(), NO_SCORE);
            for (best, next) in found.best.iter_mut().zip(next.best) {
                *best = Best {
                    own: best.own.min(next.own),
                    other: best.other.min(next.other),
                };
            }
        }
    }

    /// Each search as one trial.
    pub fn rate(
        &self,
        rule: usize,
        presenters: Presenters,
        succeeds: impl Fn(Best) -> bool,
    ) -> Option<Rate> {
        let (mut counts, mut undecided) = (RuleCounts::default(), 0);
        for found in self.found.values() {
            let (Some(searcher), best) = (found.searcher, found.best[rule]) else {
                continue;
            };
            let accepted = u64::from(!found.is_undecided && succeeds(best));
            counts.eyes.add(
                searcher,
                Hits {
                    trials: 1,
                    accepted,
                },
            );
            undecided += u64::from(found.is_undecided);
            if best.own.is_finite() && !found.is_undecided {
                counts.histogram.add(best.own);
                counts.score.add(best.own, 1);
            }
        }
        counts.rate(undecided, presenters)
    }
}

impl SearchBatch<'_> {
    pub async fn search<'s>(&self, world: &World<'_>, searches: impl Fn() -> RefMut<'s, Searches>) {
        let trials = |record| {
            // A capture that a record was built from is no search for it.
            let (eye, used) = (
                world.participants().roster.eye(record),
                world.captures_in_use(record),
            );
            let is_enrolled =
                |probe: &Probe| probe.eye == eye && used.contains(&(probe.capture as usize));
            let counted = Bits::from_fn(self.probes.len(), |at| {
                !self.members.get(at).is_some_and(is_enrolled)
            });
            Trials {
                claim: Claim::new(record, self.probes.clone(), None),
                counted,
            }
        };
        let records = searches().step.begin(world);
        let trials: Vec<Trials> = records
            .into_iter()
            .map(trials)
            .filter(|trials| trials.counted.count_ones() > 0)
            .collect();
        let nothing = Found {
            best: vec![NO_SCORE; world.config.rules.len()],
            ..Found::default()
        };
        let mut found = vec![nothing.clone(); self.probes.len()];
        let by = if self.members.is_empty() {
            Presenter::Forger
        } else {
            Presenter::Searcher
        };
        world
            .present(by, Series::Impostor, &trials, |answered| {
                searches()
                    .step
                    .add(&answered, answered.counted.count_ones() as u64);
                self.note(&answered, world, &mut found);
            })
            .await;
        for (number, mut found) in (self.first..).zip(found) {
            if self.members.is_empty() && world.is_first_slice() {
                found.searcher = Some(number as u32);
            }
            if found != nothing {
                searches().found.insert((self.play, number), found);
            }
        }
    }

    fn note(&self, answered: &Answered, world: &World, found: &mut [Found]) {
        let eye = world.participants().roster.eye(answered.record);
        let is_own = |probe| {
            self.members
                .get(answered.origin(probe))
                .is_some_and(|member| member.eye == eye)
        };
        for probe in answered
            .counted
            .indices()
            .filter(|&probe| answered.decided.is_none() || is_own(probe))
        {
            let found = &mut found[answered.origin(probe)];
            found.is_undecided |= answered.decided.is_none();
            found.searcher = found.searcher.or(is_own(probe).then_some(eye.0));
        }
        let Some(scores) = answered
            .decided
            .and_then(|decided| decided.finding.scores.as_ref())
        else {
            return;
        };
        for (number, rule) in world.config.rules.iter().enumerate() {
            let scores = scores.under(rule.metric);
            for probe in answered.counted.indices() {
                if is_own(probe) {
                    let best = &mut found[answered.origin(probe)].best[number];
                    best.own = best.own.min(scores[probe]);
                } else if rule.accepts(scores[probe]) {
                    let best = &mut found[answered.origin(probe)].best[number];
                    best.other = best.other.min(scores[probe]);
                }
            }
        }
    }
}
