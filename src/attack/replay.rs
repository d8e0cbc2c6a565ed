//! Presenting the user's own probes again.

use serde::{Deserialize, Serialize};

use super::{Access, Attack, Public, Target};
use crate::random::Random;
use crate::scheme::{Scheme, Source};
use crate::template::{Capture, Geometry, Template};

/// Presents what was overheard of the user's probes, another at each attempt, newest first. A probe
/// with which an earlier attack got in comes before those.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Replay {}

impl Attack for Replay {
    fn forge(
        &self,
        public: &Public,
        target: &Target,
        attempts: usize,
        _: &mut Random,
    ) -> Vec<Capture> {
        // Clues have lost the filter responses, which some schemes read.
        let batches = target
            .knowledge
            .probes
            .values()
            .filter_map(|heard| heard.captured.as_ref());
        let whole = batches
            .flat_map(|batch| (0..batch.len()).map(|probe| batch.capture(probe)))
            .rev();
        let way_in = target.knowledge.way_in().cloned();
        let mut heard: Vec<Capture> = way_in.into_iter().chain(whole).take(attempts).collect();
        if heard.is_empty() {
            let clues = target
                .clues
                .iter()
                .filter(|clue| clue.source == Source::Probe);
            heard.extend(clues.take(attempts).map(|clue| clue.bits.clone().into()));
        }
        if heard.is_empty() {
            heard.push(Template::blank(public.geometry()).into());
        }
        heard.into_iter().cycle().take(attempts).collect()
    }

    fn objection(&self, access: &Access, _: &Scheme) -> Option<String> {
        (!access.probes).then(|| {
            "no user's probe has been overheard by this step; \
             put a `Tap` on an actor that sees probes, and then `Genuine`, before it"
                .into()
        })
    }

    fn cost(&self, geometry: Geometry) -> f64 {
        geometry.bits() as f64 / 100.0
    }

    fn needs_clue(&self) -> bool {
        true
    }
}
