//! A thief with the victim's token, and an eye of their own.

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::{Access, Attack, Public, Target};
use crate::random::Random;
use crate::scheme::Scheme;
use crate::template::Capture;

/// Presents captures of random public eyes with the stolen token.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StolenToken {}

impl Attack for StolenToken {
    fn forge(
        &self,
        public: &Public,
        _: &Target,
        attempts: usize,
        random: &mut Random,
    ) -> Vec<Capture> {
        let eyes = public.eyes().population();
        let mut below = |count: usize| random.random_range(0..count as u32) as usize;
        let stranger = |_| {
            let eye = below(eyes.eyes());
            eyes.capture(eye, below(eyes.captures(eye)))
        };
        (0..attempts).map(stranger).collect()
    }

    fn objection(&self, access: &Access, scheme: &Scheme) -> Option<String> {
        if scheme.has_tokens() {
            (!access.tokens)
                .then(|| "no token has been stolen; put `Leak(from: Tokens)` before it".into())
        } else {
            Some("users hold no tokens".into())
        }
    }

    fn learns(&self) -> bool {
        true
    }
}
