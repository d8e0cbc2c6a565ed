//! The search behind `Wolf` and `Learned`: the probe with the best chance of passing.
//!
//! A forgery wants a high mean agreement with the reference, and where that is not enough, a wide
//! spread and many separate tries among the shifts. The search starts from stripes with the
//! prediction laid over them, follows the chance's gradient, and then chooses a mask. That chance is
//! a normal approximation. A wolf serves every record, so it is also tuned on real scores against
//! public eyes, and each record's forgery then builds on it.

mod belief;
mod chances;
mod judge;
mod mask;
mod matcher;
mod normal;
mod odds;
mod panel;
mod pattern;
mod stripes;
mod tune;
mod wolf;

pub(super) use belief::Belief;
use mask::{masked, remasked};
pub(super) use normal::mean_beyond;
use odds::{Draft, Odds, best};
use stripes::Stripes;
use wolf::Wolf;

use super::Public;
use crate::population::{Field, Texture};
use crate::random::Random;
use crate::scheme::Clue;
use crate::template::Template;

/// How strong a prediction must be to show through the stripes of a first draft.
const STRIPE_WEIGHT: f32 = 0.2;
/// A prediction that passes this often on its own has no use for stripes or copies.
const LIKELY: f64 = 0.6;
/// A draft that passes this often leaves nothing to look for.
const CERTAIN: f64 = 0.99;

/// Forges for one record.
pub(super) struct Forger<'a> {
    public: &'a Public,
    odds: Odds,
}

impl<'a> Forger<'a> {
    pub fn new(public: &'a Public, clues: &[Clue]) -> Self {
        Self {
            public,
            odds: Odds::new(public, clues),
        }
    }

    pub fn plain_stripes(public: &Public, cycles: f64) -> Template {
        let draw = |_: &_| {
            Stripes::plain(cycles)
                .field(&Texture::of(public.eyes()))
                .signs()
                .template()
        };
        Template::clone(&public.eyes().learn(("stripes", cycles.to_bits()), draw))
    }

    /// The best probe against a stranger whom the attempts before it did not break.
    pub fn wolf(public: &Public, attempt: usize) -> Template {
        Wolf::of(public, attempt).probe.clone()
    }

    /// One forgery. Attempts after the first gamble on other stripes.
    pub fn forge(&self, attempt: usize, random: &mut Random) -> Template {
        let stray = if attempt == 0 { 0.0 } else { 0.3 };
        let stripes = [1.0, 1.15, 1.3].map(|multiple| {
            Stripes::drawn(self.odds.cycles(multiple), stray, random).field(&self.odds.texture)
        });
        let start = |copies: &Field| {
            best(
                stripes
                    .iter()
                    .map(|stripes| self.odds.weigh(copies.plus(STRIPE_WEIGHT, stripes).signs())),
            )
        };
        let prediction = &self.odds.beliefs[0].mean;
        let bare = self
            .odds
            .weigh(prediction.plus(0.05 * STRIPE_WEIGHT, &stripes[0]).signs());
        let draft = if attempt == 0 && bare.chance > LIKELY {
            self.odds.climb(bare)
        } else {
            let starts = [start(prediction)]
                .into_iter()
                .chain(self.copies().map(|copies| start(&copies)));
            best(starts.map(|draft| self.odds.climb(draft)))
        };
        let wolf = Field::of_template(&Wolf::of(self.public, attempt).probe);
        let draft = masked(&self.odds, draft, 1.0, random);
        let others = self.other_masks(&draft, &wolf);
        let drafts = [draft, self.odds.weigh(wolf)].into_iter().chain(others);
        best(drafts).probe.template()
    }

    /// Drafts that show as many other bits. One starts from the wolf, whose planes, rows and stripes
    /// were chosen on real scores, with the sure part of the prediction laid over it.
    fn other_masks(&self, draft: &Draft, wolf: &Field) -> Vec<Draft> {
        if !self.odds.matcher.rewards_masks() || draft.chance > CERTAIN {
            return Vec::new();
        }
        let overlaid =
            self.odds.beliefs[0]
                .mean
                .zip(wolf, |mean, wolf| match mean.abs() > STRIPE_WEIGHT {
                    true => mean.signum(),
                    false => wolf,
                });
        let starts = [draft.clone(), self.odds.weigh(overlaid)];
        Vec::from(starts.map(|start| remasked(&self.odds, start, draft.shown())))
    }

    /// The prediction, repeated at two shifts and at three. A narrow leak fits into a probe more
    /// than once, and each copy gives the rest of the probe another try.
    fn copies(&self) -> [Field; 2] {
        let (prediction, reach) = (&self.odds.beliefs[0].mean, self.odds.matcher.reach);
        [[0, 2 * reach, 0], [0, 2 * reach, reach]].map(|places| {
            let weights: Vec<f32> = (0..=2 * reach)
                .map(|at| f32::from(u8::from(places.contains(&at))))
                .collect();
            prediction.blurred(&weights)
        })
    }
}
