//! Trying other people's eyes on leaked helper data.

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::enrolment::LeakedEnrolment;
use super::{Context, KeySearch};
use crate::attack::Access;
use crate::attack::forger::Forger;
use crate::scheme::{Scheme, Secret};
use crate::template::Template;
use crate::transform::Lock;

const WOLVES: u64 = 32;
const MOST_EYES: usize = 512;

/// Decodes public eyes and wolves, at any rotation, until one is falsely accepted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FalseAccept {
    /// The most decodings for one record.
    pub guesses: u64,
    /// Whether every other guess is a wolf.
    pub wolves: bool,
    /// Whether each half of a key is searched for on its own. Otherwise one guess must open both.
    pub apart: bool,
}

impl Default for FalseAccept {
    fn default() -> Self {
        Self {
            guesses: 2048,
            wolves: true,
            apart: true,
        }
    }
}

impl FalseAccept {
    fn guess(&self, number: u64, token: Option<Secret>, context: &mut Context) -> Template {
        let setting = context.scheme.setting();
        let template =
            if let Some(public) = context.public.filter(|_| self.wolves && number % 2 == 1) {
                Forger::wolf(public, (number / 2 % WOLVES) as usize)
            } else {
                let eyes = setting.public.learn("eyes to guess with", |eyes| {
                    let captures = (0..eyes.eyes())
                        .flat_map(|eye| (0..eyes.captures(eye).min(2)).map(move |at| (eye, at)));
                    captures
                        .take(MOST_EYES)
                        .map(|(eye, at)| eyes.capture(eye, at).template)
                        .collect::<Vec<_>>()
                });
                eyes[context.random.random_range(0..eyes.len() as u32) as usize].clone()
            };
        let guess = template.rolled(
            context
                .random
                .random_range(0..setting.geometry.columns() as u32) as isize,
        );
        match context.scheme.distortion().zip(token) {
            Some((distort, token)) => distort.reference(&guess.into(), token),
            None => guess,
        }
    }
}

impl KeySearch for FalseAccept {
    fn open(&self, enrolment: &LeakedEnrolment, context: &mut Context) -> Vec<Option<Template>> {
        let locks = &enrolment.locks;
        let (mut numbers, limit) = (0.., context.work.guesses + self.guesses);
        let mut search = |locks: &[Lock]| {
            while context.work.guesses < limit {
                context.work.guesses += 1;
                if let Some(bits) = Lock::open_all(
                    locks,
                    &self.guess(numbers.next()?, enrolment.token, context),
                ) {
                    return Some(bits);
                }
            }
            None
        };
        locks
            .chunks(if self.apart { 1 } else { locks.len() })
            .map(&mut search)
            .collect()
    }

    fn unfit(&self, _: &Access, _: &Scheme) -> Option<String> {
        None
    }

    fn effort(&self) -> (u64, f64) {
        (self.guesses, 600.0)
    }
}
