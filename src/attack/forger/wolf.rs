//! The search for a wolf. It serves every record, so the search is a long one.
//!
//! The normal approximation shapes drafts bit by bit, and has no noise, but it misjudges tails.
//! Real scores are right on average, but noisy. So each proposes probes, and the approximation's
//! favourite stands unless real scores clearly prefer another.

use std::sync::Arc;

use rand::RngExt;

use super::judge::{Judge, Tried};
use super::mask::{masked, remasked};
use super::matcher::Matcher;
use super::odds::{Draft, Odds, best};
use super::panel::{FEW, LARGEST, Panel};
use super::pattern::Pattern;
use super::stripes::Stripes;
use super::tune::Tuner;
use crate::attack::Public;
use crate::random::{Random, stream};
use crate::template::Template;

/// The first wolf has fewer drafts at larger geometries, so as to cover about so many bits.
const DRAFTED_BITS: usize = 1 << 17;
/// The drafts that are tried on real scores.
const FINALISTS: usize = 4;
/// The starts from which the first wolf's pattern is tuned.
const STARTS: usize = 3;
/// The patterns that a further attempt tries.
const VARIATIONS: usize = 16;
/// The references on which each further attempt is tried.
const SOME: usize = 2 * FEW;
/// What a reference is still worth once broken. Many attempts break them all, and must still choose.
const BROKEN_WORTH: f64 = 0.05;

/// One attempt's wolf, and what the next attempt needs to know.
pub struct Wolf {
    pub probe: Template,
    /// The best pattern that was found for it.
    pattern: Pattern,
    /// What breaking each stranger is worth after this attempt.
    worth: Vec<f64>,
}

struct Search<'a> {
    public: &'a Public,
    attempt: usize,
    odds: Odds,
    random: Random,
}

impl Wolf {
    /// Found once for each matcher and attempt. Each builds on the one before, so ask in order.
    pub fn of(public: &Public, attempt: usize) -> Arc<Self> {
        public.eyes().learn((Matcher::of(public), attempt), |_| {
            let search = Search {
                public,
                attempt,
                odds: Odds::new(public, &[]),
                random: stream(public.eyes().seed(), "wolf", &[attempt as u64]),
            };
            match attempt {
                0 => search.first(),
                _ => search.after(&Self::of(public, attempt - 1).worth),
            }
        })
    }

    fn new(Tried { probe, chances, .. }: Tried, pattern: Pattern, worth: &[f64]) -> Self {
        let left = |(chance, worth): (&f64, &f64)| worth * (1.0 - chance * (1.0 - BROKEN_WORTH));
        let mut worth: Vec<f64> = chances.iter().zip(worth).map(left).collect();
        // Only ratios matter, and many attempts must not shrink them all to 0.
        let most = worth.iter().copied().fold(0.0, f64::max);
        worth.iter_mut().for_each(|worth| *worth /= most);
        Self {
            probe,
            pattern,
            worth,
        }
    }
}

impl Search<'_> {
    /// Drafts stripes at every frequency where codes have power, and tunes patterns from a grid.
    fn first(mut self) -> Wolf {
        let effort = (DRAFTED_BITS / self.public.geometry().bits()).clamp(8, 64);
        let multiple = |step: usize| 0.25 + 2.25 * step as f64 / (effort / 2) as f64;
        let mut stripes: Vec<Stripes> = (0..=effort / 2)
            .map(|step| Stripes::plain(self.odds.cycles(multiple(step))))
            .collect();
        stripes.dedup();
        stripes.extend((0..effort).map(|_| self.straying()));
        let mut drafts = self.drafts(stripes, FINALISTS);

        let (worth, [few, all]) = ([1.0; LARGEST], [FEW, LARGEST].map(|size| self.panel(size)));
        let (rough, fine) = (self.tuner(&few, &worth), self.tuner(&all, &worth));
        let starts = rough.starts().into_iter().take(STARTS);
        let pattern = fine.best(starts.map(|start| rough.tuned(start, &[1.0])));
        let pattern = fine.tuned(pattern, &[1.0, 0.5, 0.5]);

        let favourite = drafts.remove(0);
        drafts.extend(self.forms(&pattern));
        Wolf::new(fine.judge.choose(favourite, drafts), pattern, &worth)
    }

    /// Looks for the strangers who are still `worth` breaking, with other stripes in other places.
    fn after(mut self, worth: &[f64]) -> Wolf {
        let stripes = (0..FINALISTS).map(|_| self.straying()).collect();
        let mut pattern = Wolf::of(self.public, 0).pattern.clone();
        let (panel, has_masks) = (self.panel(SOME), self.odds.matcher.rewards_masks());
        let mut drafts = self.drafts(stripes, if has_masks { 2 } else { FINALISTS });
        if has_masks {
            let variations: Vec<Pattern> = (0..VARIATIONS)
                .map(|_| pattern.varied(self.public.geometry(), &mut self.random))
                .collect();
            pattern = self.tuner(&panel, worth).best(variations);
            drafts.extend(self.forms(&pattern));
        }
        let (favourite, judge) = (drafts.remove(0), self.tuner(&panel, worth).judge);
        Wolf::new(judge.choose(favourite, drafts), pattern, worth)
    }

    /// The `count` best of the probes that the approximation makes from `stripes`, best first.
    fn drafts(&mut self, stripes: Vec<Stripes>, count: usize) -> Vec<Template> {
        let (odds, random) = (&self.odds, &mut self.random);
        let ranked = |mut drafts: Vec<Draft>| {
            drafts.sort_by(|a, b| b.chance.total_cmp(&a.chance));
            drafts.into_iter().take(count)
        };
        let climbed =
            |stripes: Stripes| odds.climb(odds.weigh(stripes.field(&odds.texture).signs()));
        let shown = |draft: Draft| {
            if !odds.matcher.rewards_masks() {
                return draft;
            }
            let sectors =
                [1.0, 10.0].map(|compactness| masked(odds, draft.clone(), compactness, random));
            let draft = best(sectors);
            let count = draft.shown();
            remasked(odds, draft, count)
        };
        let whole = ranked(stripes.into_iter().map(climbed).collect());
        let drafts = ranked(whole.map(shown).collect());
        drafts.map(|draft| draft.probe.template()).collect()
    }

    /// The pattern as it is, and as the approximation would touch it up.
    fn forms(&self, pattern: &Pattern) -> [Template; 2] {
        let plain = self.odds.weigh(pattern.field(&self.odds.texture));
        let touched = match self.odds.matcher.rewards_masks() {
            true => remasked(&self.odds, plain.clone(), plain.shown()),
            false => self.odds.climb(plain.clone()),
        };
        [touched, plain].map(|draft| draft.probe.template())
    }

    fn straying(&mut self) -> Stripes {
        let cycles = self.odds.cycles(self.random.random_range(0.9..1.8));
        Stripes::drawn(
            cycles,
            self.random.random_range(0.15..0.6),
            &mut self.random,
        )
    }

    fn panel(&self, size: usize) -> Arc<Panel> {
        Panel::of_strangers(self.public.eyes(), size, self.odds.matcher.reach)
    }

    fn tuner<'a>(&'a self, panel: &'a Panel, worth: &'a [f64]) -> Tuner<'a> {
        let (odds, matcher) = (&self.odds, &self.odds.matcher);
        let judge = Judge {
            matcher,
            panel,
            worth,
        };
        // The approximation doesn't know who is already broken. And a cohort is built on it, so
        // what gets past a cohort is just what it misjudges.
        let is_steadied = matcher.cohort.is_none() && self.attempt == 0;
        Tuner {
            odds,
            judge,
            is_steadied,
        }
    }
}
