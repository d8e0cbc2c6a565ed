//! Solving for the key, because the code is linear.

use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::information_set::{Equation, POOL, System};
use super::texture::Ties;
use super::{Job, KeySearch};
use crate::scheme::{Lock, Offset, Scheme};
use crate::template::Template;

/// Equations are gathered until there are so many, or they are this much weaker than the best.
const ENOUGH: usize = 4 * POOL;
const WEAKER: f32 = 0.6;
/// Information sets that are tried before other equations are drawn.
const SETS_PER_POOL: usize = 256;
/// A search that would take this many doublings more than it may is not begun.
const HOPELESS_BITS: f64 = 10.0;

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

/// Two bits of the codeword, their likelier sum, and the chance that this is wrong.
type Relation = ([usize; 2], bool, f64);

impl LinearAlgebra {
    fn open_word(&self, offset: &Offset, ties: &Ties, job: &mut Job) -> Option<Template> {
        let (unknowns, relations) = (offset.code().dimension(), relations(offset, ties));
        if relations.len() < 2 * unknowns {
            return None;
        }
        let wrong =
            relations.iter().map(|relation| relation.2).sum::<f64>() / relations.len() as f64;
        let forecast = forecast_bits(unknowns, wrong);
        job.work.forecast_bits = Some(forecast);
        if unknowns > u128::BITS as usize
            || forecast > libm::log2(self.guesses as f64) + HOPELESS_BITS
        {
            return None;
        }
        let basis = offset.basis();
        let equation = |&([a, b], sum, _): &Relation| Equation {
            terms: basis.iter().rev().fold(0, |terms, word| {
                terms << 1 | u128::from(word.get(a) != word.get(b))
            }),
            sum,
        };
        let (mut equations, limit): (Vec<_>, _) = (
            relations.iter().map(equation).collect(),
            job.work.guesses + self.guesses,
        );
        let confirm = |key: u128| {
            offset.confirm(
                &(0..unknowns)
                    .map(|bit| key >> bit & 1 == 1)
                    .collect::<Vec<_>>(),
            )
        };
        loop {
            equations.shuffle(job.random);
            let Some(mut system) = System::new(&equations, unknowns, job.random) else {
                job.work.forecast_bits = None;
                return None;
            };
            for _ in 0..SETS_PER_POOL {
                for key in system.next_keys(&mut job.work.guesses, job.random) {
                    job.work.guesses += 1;
                    if let Some(bits) = confirm(key) {
                        return Some(bits);
                    }
                }
                if job.work.guesses >= limit {
                    return None;
                }
            }
        }
    }
}

fn relations(offset: &Offset, ties: &Ties) -> Vec<Relation> {
    let (lanes, placed) = (offset.lattice().lanes, offset.placed());
    let (mut relations, mut floor) = (Vec::new(), 0.0);
    for pair in ties.pairs() {
        let strength = pair.correlation.abs();
        if relations.len() >= ENOUGH.max(8 * offset.code().dimension()) || strength <= floor {
            break;
        }
        for column in (0..placed.len()).step_by(lanes) {
            let other = (column + pair.ahead * lanes + pair.lanes[1]) % placed.len();
            if let Some(((a, x), (b, y))) = placed[column + pair.lanes[0]].zip(placed[other]) {
                relations.push((
                    [a, b],
                    x ^ y ^ (pair.correlation < 0.0),
                    f64::from(1.0 - strength) / 2.0,
                ));
                floor = floor.max(WEAKER * strength);
            }
        }
    }
    relations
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
    fn open(&self, locks: &[Lock], job: &mut Job) -> Vec<Option<Template>> {
        let ties = Ties::of(&job.scheme.setting().public, locks[0].lattice());
        locks
            .iter()
            .map(|lock| self.open_word(lock.offset()?, &ties, job))
            .collect()
    }

    fn unfit(&self, scheme: &Scheme, locks: &[Lock]) -> Option<String> {
        match &locks[0] {
            Lock::Points(_) => {
                Some("a vault has no codeword to solve for; try `Statistical()`".into())
            }
            lock => Ties::objection(scheme, lock.lattice()),
        }
    }

    fn effort(&self) -> (u64, f64) {
        (self.guesses, 0.1)
    }
}
