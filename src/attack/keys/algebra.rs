//! Solving for the key, because the code is linear.

use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::enrolment::{LeakedEnrolment, Others};
use super::information_set::{Equation, POOL, System};
use super::placement::Placement;
use super::relations::{Relation, between_neighbours, from_copy, strongest};
use super::{Context, KeySearch};
use crate::attack::Access;
use crate::scheme::Scheme;
use crate::template::{Template, shifts};
use crate::transform::{Lock, Offset};

/// Information sets that are tried before other equations are drawn.
const SETS_PER_POOL: usize = 256;
/// A search that would take this many doublings more than it may is not begun.
const HOPELESS_BITS: f64 = 10.0;
/// A key is worth hashing if it fails this many deviations fewer equations than chance would. The
/// lower figure is for equations so few or weak that the right key would seldom reach the higher.
const DEVIATIONS: [f64; 2] = [3.4, 4.2];
/// Each rotation of another capture gets this fraction of the guesses.
const SHARE_PER_SHIFT: u64 = 8;

/// Neighbouring bits of an iris mostly agree, so the sum of their two offsets is a noisy linear
/// equation in the key. Solves sets of such equations until one has at most two wrong.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LinearAlgebra {
    /// The most candidate keys for one word.
    pub guesses: u64,
}

impl Default for LinearAlgebra {
    fn default() -> Self {
        Self { guesses: 1 << 23 }
    }
}

/// One word's search among some relations.
struct WordSearch<'a> {
    offset: &'a Offset<'a>,
    /// Whether the hash tells the right key from others. If not, the one that fits best is kept.
    can_confirm: bool,
    /// The bits behind the best key so far, and by how many deviations it fits better than chance.
    best: Option<(f64, Template)>,
}

impl<'a> WordSearch<'a> {
    fn new(lock: &'a Lock) -> Option<Self> {
        Some(Self {
            offset: lock.offset()?,
            can_confirm: lock.can_confirm(),
            best: None,
        })
    }

    /// Whether the best key is confirmed, or fits better than any of the others would by chance.
    fn is_done(&self) -> bool {
        let by_chance =
            (2.0 * std::f64::consts::LN_2 * self.offset.code().dimension() as f64).sqrt();
        self.best
            .as_ref()
            .is_some_and(|(fit, _)| self.can_confirm || *fit > by_chance + 2.0)
    }

    /// Returns the forecast of the work, if the relations can settle the key.
    fn run(
        &mut self,
        relations: Vec<Relation>,
        guesses: u64,
        context: &mut Context,
    ) -> Option<f64> {
        let unknowns = self.offset.code().dimension();
        let relations = strongest(relations, unknowns);
        if 2 * relations.len() < 3 * unknowns {
            return None;
        }
        let strength = relations
            .iter()
            .map(|each| f64::from(each.strength))
            .sum::<f64>()
            / relations.len() as f64;
        let forecast = forecast_bits(unknowns, (1.0 - strength) / 2.0);
        if unknowns > u128::BITS as usize || forecast > libm::log2(guesses as f64) + HOPELESS_BITS {
            return Some(forecast);
        }
        let checks = relations.len().min(POOL).saturating_sub(unknowns) as f64;
        let deviations = (strength * checks.sqrt() - 3.0).clamp(DEVIATIONS[0], DEVIATIONS[1]);
        let all: Vec<_> = relations
            .iter()
            .map(|each| (each.equation(self.offset.basis()), each.strength))
            .collect();
        let mut equations: Vec<_> = all.iter().map(|&(equation, _)| equation).collect();
        let limit = context.work.guesses + guesses;
        loop {
            equations.shuffle(context.random);
            let mut system = System::new(&equations, unknowns, deviations, context.random)?;
            for _ in 0..SETS_PER_POOL {
                for key in system.next_keys(&mut context.work.guesses, context.random) {
                    context.work.guesses += 1;
                    self.try_key(key, &all);
                }
                if self.is_done() || context.work.guesses >= limit {
                    return Some(forecast);
                }
            }
        }
    }

    fn try_key(&mut self, key: u128, equations: &[(Equation, f32)]) {
        let fit = if self.can_confirm {
            0.0
        } else {
            fit(key, equations)
        };
        if self.best.as_ref().is_none_or(|(best, _)| fit > *best) {
            let message: Vec<_> = (0..self.offset.code().dimension())
                .map(|bit| key >> bit & 1 == 1)
                .collect();
            if let Some(bits) = self.offset.confirm(&message) {
                self.best = Some((fit, bits));
            }
        }
    }
}

/// By how many deviations a key fits some equations, each with its strength, better than chance.
fn fit(key: u128, equations: &[(Equation, f32)]) -> f64 {
    let (mut sum, mut variance) = (0.0, f32::MIN_POSITIVE);
    for (equation, strength) in equations {
        let holds = ((equation.terms & key).count_ones() % 2 == 1) == equation.sum;
        sum += if holds { *strength } else { -strength };
        variance += strength * strength;
    }
    f64::from(sum / variance.sqrt())
}

/// The candidates in one set over the chance that it has at most two wrong equations, or else all keys.
fn forecast_bits(unknowns: usize, wrong: f64) -> f64 {
    let (k, odds) = (unknowns as f64, wrong / (1.0 - wrong));
    let pairs = k * (k - 1.0) / 2.0;
    let chance_bits =
        k * libm::log2(1.0 - wrong) + libm::log2(1.0 + k * odds + pairs * odds * odds);
    (libm::log2(1.0 + k + pairs) - chance_bits).min(k)
}

impl KeySearch for LinearAlgebra {
    fn open(&self, enrolment: &LeakedEnrolment, context: &mut Context) -> Vec<Option<Template>> {
        let placement = enrolment.placement();
        enrolment.open_rest(|lock| {
            let mut search = WordSearch::new(lock)?;
            let relations = between_neighbours(search.offset, placement.as_ref()?);
            context.work.forecast_bits = search.run(relations, self.guesses, context);
            search.best.map(|(_, bits)| bits)
        })
    }

    /// Another capture gives an equation for every leaked bit, not only for those with a leaked neighbour.
    fn open_with(
        &self,
        enrolment: &LeakedEnrolment,
        others: &Others,
        context: &mut Context,
    ) -> Vec<Option<Template>> {
        let placement = enrolment.placement();
        enrolment.open_rest(|lock| {
            let (mut search, placement) = (WordSearch::new(lock)?, placement.as_ref()?);
            let own = between_neighbours(search.offset, placement);
            'copies: for copy in &others.copies {
                let signs = placement.signs(copy);
                for shift in shifts(context.scheme.setting().max_shift) {
                    let mut relations =
                        from_copy(search.offset, placement, &placement.rolled(&signs, shift));
                    relations.extend(&own);
                    search.run(relations, self.guesses.div_ceil(SHARE_PER_SHIFT), context);
                    if search.is_done() {
                        break 'copies;
                    }
                }
            }
            search.best.map(|(_, bits)| bits)
        })
    }

    fn unfit(&self, access: &Access, scheme: &Scheme) -> Option<String> {
        match &scheme.binding()?.empty_locks()[0] {
            Lock::Points(_) => {
                Some("a vault has no codeword to solve for; try `Statistical()`".into())
            }
            Lock::Offset(_) => Placement::objection(access, scheme),
        }
    }

    fn effort(&self) -> (u64, f64) {
        (self.guesses, 0.1)
    }
}
