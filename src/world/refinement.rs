//! What refining did to the references that genuine trials meet.

use serde::{Deserialize, Serialize};

use super::director::Director;
use super::trials::Trials;
use crate::template::{Metric, Template};

/// How one reference was refined, for pictures.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GainMap {
    /// The first training capture.
    pub original: Template,
    /// For each of its bits, how many more training captures would agree with it if it were flipped.
    pub gains: Vec<i16>,
    /// What was enrolled.
    pub refined: Template,
}

impl Director<'_> {
    /// Counts the bits that each trial compares at its best shift, and keeps the first record's gains.
    pub fn measure_refinement(&self, ledger: usize, trials: &[Trials]) {
        let scheme = &self.setup.charter.scheme;
        let Some(refine) = scheme.refinement() else {
            return;
        };
        for Trials { claim, .. } in trials {
            let (training, eye) = (
                self.captures_in_use(claim.record),
                self.setup.roster.eye(claim.record),
            );
            let mut stage = self.stage();
            let refined = stage
                .book
                .page(claim.record)
                .issue()
                .map(|issue| issue.reference.clone());
            let (Some(refined), Some(probes)) = (refined, &claim.probes) else {
                continue;
            };
            let ledger = &mut stage.outcome.ledgers[ledger];
            for probe in 0..probes.len() {
                let best = probes.template(probe).compare(
                    &refined,
                    scheme.setting().max_shift,
                    Metric::Hamming,
                );
                ledger
                    .bits_used
                    .add(best.map_or(0.0, |best| best.count.valid.into()), 1);
            }
            if self.watch.sample && ledger.gain_map.is_none() {
                let capture =
                    |&capture: &usize| self.setup.population.capture(eye as usize, capture);
                let captures: Vec<_> = training
                    .iter()
                    .take(refine.captures())
                    .map(capture)
                    .collect();
                let original = captures[0].template.clone();
                ledger.gain_map = refine.gains(&captures).map(|gains| GainMap {
                    original,
                    gains,
                    refined,
                });
            }
        }
    }
}
