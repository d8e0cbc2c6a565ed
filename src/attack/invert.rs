//! Searching for a probe that a leaked record accepts.

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::{Access, Attack, Bench, FalseAccept, Public, Target, Wolf};
use crate::random::Random;
use crate::scheme::{Batch, Scheme};
use crate::template::{Bits, Capture, Geometry, Template};
use crate::transform::climb;

/// The public captures among which the search picks its start.
const STARTS: usize = 32;

/// After so many searches that ended clearly, well or badly, more would end the same way.
const CLEAR_SEARCHES: usize = 2;

const MAX_GUESSES: usize = 100_000_000;

/// Compares guesses with the leak as the system would, and keeps each change that lowers the score.
/// It needs to know nothing else of the scheme.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Invert {
    /// The most comparisons for one forgery.
    pub guesses: usize,
}

impl Default for Invert {
    fn default() -> Self {
        Self { guesses: 4096 }
    }
}

impl Attack for Invert {
    fn forge(
        &self,
        public: &Public,
        target: &Target,
        attempts: usize,
        random: &mut Random,
    ) -> Vec<Capture> {
        if let Some(guessing) = self.without_score(&public.scheme) {
            return guessing.forge(public, target, attempts, random);
        }
        let newest_first = target.knowledge.references.values().rev();
        let mut leaks =
            newest_first.map(|exposure| public.scheme.compared_clue(target.record, exposure));
        match leaks.find(|leak| !leak.is_empty()) {
            Some(leak) => {
                let (mut forged, mut clear) = (Vec::new(), 0);
                while forged.len() < attempts && clear < CLEAR_SEARCHES {
                    let (forgery, is_near_miss) = self.invert(public, target, &leak.bits, random);
                    forged.push(forgery);
                    clear += usize::from(!is_near_miss);
                }
                forged.into_iter().cycle().take(attempts).collect()
            }
            None => Wolf::default().forge(public, target, attempts, random),
        }
    }

    fn forge_all(
        &self,
        public: &Public,
        targets: &[&Target],
        attempts: usize,
        bench: &mut Bench,
    ) -> Vec<Vec<Capture>> {
        match self.without_score(&public.scheme) {
            Some(guessing) => guessing.forge_all(public, targets, attempts, bench),
            None => targets
                .iter()
                .map(|target| self.forge(public, target, attempts, &mut bench.random(target)))
                .collect(),
        }
    }

    fn check(&self) -> Result<(), String> {
        match self.guesses {
            1..=MAX_GUESSES => Ok(()),
            guesses => Err(format!(
                "`guesses` must be from 1 to {MAX_GUESSES}, not {guesses}"
            )),
        }
    }

    fn objection(&self, access: &Access, _: &Scheme) -> Option<String> {
        (!access.stores).then(|| {
            "nothing that is stored has leaked by this step; put a `Leak` before it".into()
        })
    }

    fn is_outdone(&self, scheme: &Scheme) -> bool {
        scheme.compares_bits() || self.without_score(scheme).is_some()
    }

    fn learns(&self) -> bool {
        true
    }

    fn cost(&self, geometry: Geometry) -> f64 {
        (self.guesses * geometry.bits()) as f64 / 20.0
    }
}

impl Invert {
    /// Where a comparison says only yes or no, there is nothing to do but guess.
    fn without_score(&self, scheme: &Scheme) -> Option<FalseAccept> {
        scheme.key_bits().map(|_| FalseAccept {
            guesses: self.guesses as u64,
            ..FalseAccept::default()
        })
    }

    /// Also says whether the search fell short of the threshold by less than it had gained.
    fn invert(
        &self,
        public: &Public,
        target: &Target,
        leak: &Template,
        random: &mut Random,
    ) -> (Capture, bool) {
        let (Public { scheme, rule }, eyes) = (public, public.eyes().population());
        let scores = |guesses: &[Capture]| {
            let probes = scheme.prepare(
                &Batch::captured(guesses.iter().cloned(), scheme.setting().max_shift),
                target.token,
            );
            let (comparison, _) = scheme.compare_unsealed(leak.clone(), &probes);
            scheme
                .score(&comparison, scheme.standings(&probes).as_deref(), &[*rule])
                .under(rule.metric)
                .to_vec()
        };
        let unmasked = |_| {
            let Capture { template, response } =
                eyes.capture(random.random_range(0..eyes.eyes() as u32) as usize, 0);
            let geometry = template.geometry();
            Capture {
                template: Template::new(
                    geometry,
                    template.code().clone(),
                    Bits::ones(geometry.bits()),
                ),
                response,
            }
        };
        let starts: Vec<Capture> = (0..STARTS.min(self.guesses)).map(unmasked).collect();
        let best = scores(&starts)
            .into_iter()
            .zip(starts)
            .min_by(|a, b| a.0.total_cmp(&b.0));
        let (first, start) = best.expect("there is at least one guess");
        let forgery = climb(start, self.guesses.saturating_sub(STARTS), scores);
        let last = scores(std::slice::from_ref(&forgery))[0];
        (
            forgery,
            !rule.accepts(last) && last - rule.threshold < first - last,
        )
    }
}
