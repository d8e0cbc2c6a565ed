//! Climbing on the score that the tally replies with.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::interface::{BITS_ONLY, check_budget};
use super::regression::{MEMORY, Regression};
use super::{Access, Attack, Learned, PastQuery, Public, Reply, Search, Target};
use crate::population::Field;
use crate::random::Random;
use crate::scheme::{Disclosure, Scheme};
use crate::template::{Bits, Capture, Geometry, Metric, Template};

/// A distortion may make the score anything but linear. Then regression gets only so many queries.
const PATIENCE: usize = 32;

/// Improves the best offline forgery from the scores of its queries, until one is accepted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HillClimb {
    /// The most queries for one trial.
    pub budget: usize,
}

impl Default for HillClimb {
    fn default() -> Self {
        Self { budget: 100 }
    }
}

impl Attack for HillClimb {
    fn forge(
        &self,
        public: &Public,
        target: &Target,
        attempts: usize,
        random: &mut Random,
    ) -> Vec<Capture> {
        Learned {}.forge(public, target, attempts, random)
    }

    fn check(&self) -> Result<(), String> {
        check_budget(self.budget)
    }

    fn objection(&self, access: &Access, scheme: &Scheme) -> Option<String> {
        if scheme.key_bits().is_some() {
            return Some(
                "key binding gives a key or nothing, so there is no score to climb".into(),
            );
        }
        if scheme.reads_responses() {
            return Some(BITS_ONLY.into());
        }
        (scheme.setting().defences.reply != Disclosure::Score && !access.hears_scores).then(|| {
            "the attacker sees no score; set `defences: (reply: Score)`, or tap a party that works it out, as with `Tap(on: Tally)`"
                .into()
        })
    }

    fn learns(&self) -> bool {
        true
    }

    fn budget(&self) -> usize {
        self.budget
    }

    fn search(
        &self,
        public: &Public,
        target: &Target,
        start: Capture,
        random: Random,
    ) -> Option<Box<dyn Search>> {
        let mut climb = Climb {
            scheme: public.scheme.clone(),
            regression: Regression::new(public),
            // Under the modified distance a hidden bit gains nothing, once scores show the way.
            shown: match public.rule.metric {
                Metric::ModifiedHamming => Bits::ones(public.geometry().bits()),
                _ => start.template.mask().clone(),
            },
            patience: match (public.scheme.distortion(), target.knowledge.token) {
                (None, _) => usize::MAX,
                (Some(_), Some(_)) => PATIENCE,
                // Under another token the reference is nothing like an eye.
                (Some(_), None) => 1,
            },
            random,
            best: (f64::INFINITY, start.template.clone()),
            query: start.template,
            heard: 0,
            accepted: false,
        };
        climb.recall(public, target);
        Some(Box::new(climb))
    }

    fn drafts(&self) -> usize {
        MEMORY
    }

    fn cost(&self, geometry: Geometry) -> f64 {
        Learned {}.cost(geometry) + (self.budget * geometry.bits()) as f64
    }

    fn candidates(budget: usize) -> Vec<Self> {
        vec![Self { budget }]
    }
}

struct Climb {
    scheme: Arc<Scheme>,
    regression: Regression,
    /// The bits that queries show.
    shown: Bits,
    patience: usize,
    random: Random,
    query: Template,
    /// The lowest score so far, and its probe.
    best: (f64, Template),
    heard: usize,
    accepted: bool,
}

impl Search for Climb {
    fn ask(&mut self) -> Option<Capture> {
        if self.accepted {
            return None;
        }
        if self.heard > 0 {
            self.query = match self.heard.checked_sub(self.patience) {
                None => self
                    .regression
                    .explore(&mut self.random)
                    .restricted(&self.shown),
                Some(step) => with_patch_flipped(&self.best.1, step),
            };
        }
        Some(self.query.clone().into())
    }

    fn hear(&mut self, reply: &Reply, _: &Target) {
        let score = reply.score.unwrap_or(f64::INFINITY);
        (self.heard, self.accepted) = (self.heard + 1, reply.accepted);
        if reply.accepted || score < self.best.0 {
            self.best = (score, self.query.clone());
        }
        if !score.is_finite() {
            // Too few bits were compared.
            self.shown = Bits::ones(self.shown.len());
        } else if self.heard <= self.patience {
            // At the best shift, a score is a linear measurement of the reference.
            self.regression
                .learn(&self.query, (0.5 - self.before_cohort(score)) as f32);
        }
    }

    fn finish(&mut self) -> Capture {
        // A probe that was refused would be refused again.
        let untried = (!self.accepted && self.heard > 1 && self.heard <= self.patience)
            .then(|| self.regression.best().restricted(&self.shown));
        untried.unwrap_or_else(|| self.best.1.clone()).into()
    }
}

impl Climb {
    /// Goes on from earlier attacks' scores. If one got in, they are needed only if the record has
    /// been replaced since, and are then stale; so it starts afresh from the probe that got in.
    fn recall(&mut self, public: &Public, target: &Target) {
        if let Some(past) = target.past_queries().rfind(|past| past.reply.accepted) {
            self.query = past.probe.template.clone();
            return;
        }
        let is_scored = |past: &&PastQuery| {
            past.reply.score.is_some() && past.rule.metric == public.rule.metric
        };
        for past in target.past_queries().filter(is_scored) {
            self.query = past.probe.template.clone();
            self.hear(&past.reply, target);
        }
    }

    /// The cohort is public, and rescales each probe's score linearly.
    fn before_cohort(&self, score: f64) -> f64 {
        let Some(cohort) = self.scheme.cohort() else {
            return score;
        };
        let standing = cohort.standing(&self.query, self.scheme.setting().max_shift);
        let [near, far] = [0.49, 0.5].map(|score| cohort.normalise(score, standing));
        0.5 - 0.01 * (far - score) / (far - near).max(1e-9)
    }
}

/// Plain hill climbing: passes over the template in stretches of its lines, twice as many each pass.
fn with_patch_flipped(probe: &Template, step: usize) -> Template {
    const FIRST_PASS: usize = 32;
    let mut field = Field::of_template(probe);
    let (bits, count) = (field.cells.len(), step + FIRST_PASS);
    let patches = 1 << count.ilog2();
    let start = (count - patches) * bits / patches;
    field.cells[start..start + (bits / patches).max(1)]
        .iter_mut()
        .for_each(|cell| *cell = -*cell);
    field.template()
}
