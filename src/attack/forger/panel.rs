//! References on which drafts are tried with the real matcher.

use std::sync::Arc;

use super::chances::chances;
use super::matcher::Matcher;
use crate::population::{Population, PublicEyes};
use crate::template::{Probes, Template};

/// The most references that are made from public eyes.
pub const LARGEST: usize = 2048;
/// The references that one count compares at no extra cost.
pub const FEW: usize = 512;
/// Further turns of one capture show a probe nothing new.
const MOST_TURNS: usize = 8;

/// References, prepared for many probes.
pub struct Panel {
    references: Probes,
    /// The references go round so many eyes, in turn.
    pub eyes: usize,
}

impl Panel {
    /// At most `size` references of strangers.
    pub fn of_strangers(public: &PublicEyes, size: usize, reach: usize) -> Arc<Self> {
        public.learn((size, reach), |population| {
            let strangers = strangers(public);
            let size = size.min(strangers.len());
            Self {
                references: Probes::rolled(&strangers[..size], reach),
                eyes: population.eyes().min(size),
            }
        })
    }

    pub fn len(&self) -> usize {
        self.references.len()
    }

    /// For each reference, the chance that one like it accepts `probe`.
    pub fn chances(&self, matcher: &Matcher, probe: &Template) -> Vec<f64> {
        if !matcher.can_pass(probe) {
            return vec![0.0; self.len()];
        }
        let scores = matcher.scores(probe, &self.references);
        chances(&scores, matcher.rule.threshold)
    }
}

/// A capture of each public eye, then another of each, and so on. Where an eye has no more, its
/// captures come again with the iris turned under the lids, which shows a sector other texture.
fn strangers(public: &PublicEyes) -> Arc<Vec<Arc<Template>>> {
    public.learn("strangers", |population: &Population| {
        let (eyes, columns) = (population.eyes(), population.geometry().columns());
        let mut references: Vec<Arc<Template>> = Vec::new();
        for at in 0..LARGEST {
            let (round, eye) = (at / eyes, at % eyes);
            let captures = population.captures(eye);
            let reference = match round / captures {
                0 => population.capture(eye, round).template,
                MOST_TURNS.. => break,
                // Steps of 3/8 keep the first few turns far apart.
                turn => turned(
                    &references[round % captures * eyes + eye],
                    3 * turn * columns / MOST_TURNS,
                ),
            };
            references.push(Arc::new(reference));
        }
        references
    })
}

/// The code turned under its own mask. Where that brings hidden bits into view, the old ones stay.
fn turned(capture: &Template, columns: usize) -> Template {
    let turned = capture.rolled(columns as isize);
    turned.over(capture).restricted(capture.mask())
}
