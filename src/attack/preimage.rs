//! Turning a rewritten template back into a probe.

use serde::{Deserialize, Serialize};

use super::{Access, Attack, Public, Target};
use crate::random::Random;
use crate::scheme::Scheme;
use crate::template::Capture;

/// Undoes a salt, Bloom filters or S-Iris. With the token that made the leak, the result is like the
/// eye. With any other it is no eye, but turns back into the leak when presented with that token.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Preimage {
    /// Whether it starts from the last overheard probe, and not from a leaked reference.
    pub overheard: bool,
}

impl Attack for Preimage {
    fn forge(
        &self,
        public: &Public,
        target: &Target,
        attempts: usize,
        _: &mut Random,
    ) -> Vec<Capture> {
        let (scheme, knowledge) = (&public.scheme, &target.knowledge);
        let found = if self.overheard {
            knowledge.probes.values().rev().find_map(|heard| {
                scheme.probe_preimage(heard, knowledge.token_of(heard).or(target.token))
            })
        } else {
            let mut newest_first = knowledge.references.values().rev();
            newest_first.find_map(|exposure| scheme.preimage(target.record, exposure, target.token))
        };
        vec![found.unwrap_or_else(|| target.known().into()); attempts]
    }

    fn objection(&self, access: &Access, scheme: &Scheme) -> Option<String> {
        if scheme.distortion().is_none() {
            Some(
                "this scheme doesn't rewrite templates under a token, so there is nothing to undo"
                    .into(),
            )
        } else if self.overheard && !access.probes {
            Some(
                "no probe has been overheard; put a `Tap` and then a `Genuine` step before it"
                    .into(),
            )
        } else {
            access.lacks_clues().or_else(|| access.lacks_bits(scheme))
        }
    }

    fn candidates(_: usize) -> Vec<Self> {
        [false, true].map(|overheard| Self { overheard }).into()
    }
}
