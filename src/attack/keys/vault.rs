//! `Statistical`'s search of a vault.

use rand::RngExt;
use rand::seq::SliceRandom;

use super::Context;
use super::enrolment::{LeakedEnrolment, Others};
use super::placement::Placement;
use super::vault_beliefs::{Candidate, VaultBeliefs};
use super::vault_equations::{equations, key_bits, solve};
use crate::codes::Polynomial;
use crate::template::{Template, shifts};
use crate::transform::{Lock, Points};

/// Half the log-odds that a bit is as another capture has it.
const HINT: f32 = 0.5;
/// Solving for so many key bits counts as so many decodings. The time grows with their cube.
const KEY_BITS_PER_DECODING: u64 = 128;

pub struct VaultSearch<'a> {
    pub vault: &'a Points<'a>,
    pub helper: &'a Template,
    pub placement: &'a Placement,
    pub guesses: u64,
}

impl VaultSearch<'_> {
    pub fn open(&self, context: &mut Context) -> Option<Template> {
        self.decode(&self.beliefs(&self.no_hints(), context), context)
    }

    pub fn open_with(&self, others: &Others, context: &mut Context) -> Option<Template> {
        self.open_with_hints(others, context)
            .or_else(|| self.open_intersection(others, context))
    }

    /// Chaff is drawn afresh for each vault, but genuine words come back.
    fn open_intersection(&self, others: &Others, context: &mut Context) -> Option<Template> {
        if others.closed.is_empty() || !self.placement.is_in_order() {
            return None;
        }
        let mut beliefs = VaultBeliefs::new(self.vault, self.helper, self.placement);
        for other in &others.closed {
            let theirs = VaultBeliefs::new(self.vault, &other.helper, self.placement);
            beliefs.intersect(&theirs, self.vault, context.scheme.setting().max_shift);
        }
        context.work.guesses += beliefs.words_weighed();
        self.decode(
            &beliefs.infer(self.vault, self.placement, &self.no_hints()),
            context,
        )
    }

    /// Leans each bit towards what the other captures and vaults suggest, under any salts.
    fn open_with_hints(&self, others: &Others, context: &mut Context) -> Option<Template> {
        let own = self.beliefs(&self.no_hints(), context).means;
        let mut estimates: Vec<_> = others
            .copies
            .iter()
            .map(|copy| self.placement.signs(copy))
            .collect();
        estimates.extend(
            others
                .closed
                .iter()
                .filter_map(|other| self.means_of(other, context)),
        );
        let mut hints = self.no_hints();
        for estimate in estimates {
            let (_, aligned) = shifts(context.scheme.setting().max_shift)
                .map(|shift| self.placement.rolled(&estimate, shift))
                .map(|rolled| {
                    (
                        rolled.iter().zip(&own).map(|(a, b)| a * b).sum::<f32>(),
                        rolled,
                    )
                })
                .max_by(|a, b| a.0.total_cmp(&b.0))?;
            for (hint, mean) in hints.iter_mut().zip(aligned) {
                *hint += HINT * mean;
            }
        }
        self.decode(&self.beliefs(&hints, context), context)
    }

    fn no_hints(&self) -> Vec<f32> {
        vec![0.0; self.placement.places()]
    }

    fn beliefs(&self, hints: &[f32], context: &mut Context) -> VaultBeliefs {
        let beliefs = VaultBeliefs::new(self.vault, self.helper, self.placement).infer(
            self.vault,
            self.placement,
            hints,
        );
        context.work.guesses += beliefs.words_weighed();
        beliefs
    }

    fn means_of(&self, other: &LeakedEnrolment, context: &mut Context) -> Option<Vec<f32>> {
        let Lock::Points(vault) = &other.locks[0] else {
            return None;
        };
        let search = VaultSearch {
            vault,
            helper: &other.helper,
            placement: &other.placement()?,
            guesses: 0,
        };
        Some(search.beliefs(&self.no_hints(), context).means)
    }

    fn decode(&self, beliefs: &VaultBeliefs, context: &mut Context) -> Option<Template> {
        let likeliest = beliefs.likeliest();
        let polynomial = self
            .decode_whole_points(&likeliest, context)
            .or_else(|| self.solve_partial_points(&likeliest, context))?;
        Some(self.bits_on(&polynomial, beliefs))
    }

    fn decode_whole_points(
        &self,
        likeliest: &[&Candidate],
        context: &mut Context,
    ) -> Option<Polynomial> {
        let needed = self.vault.coefficients();
        let point = |candidate: &&Candidate| {
            let mut bits = candidate.value.iter().rev();
            let value = bits.try_fold(0, |value, &bit| Some(value << 1 | u16::from(bit?)))?;
            Some((
                self.vault.element(candidate.position, candidate.word),
                value,
            ))
        };
        let mut points: Vec<_> = likeliest
            .iter()
            .filter_map(point)
            .take(4 * needed)
            .collect();
        let sample = (needed + needed / 4).min(points.len());
        let guesses = if points.len() > sample {
            self.guesses
        } else {
            1
        };
        // After the surest points come samples of them, which may by luck hold less chaff.
        (0..guesses).find_map(|guess| {
            if guess > 1 {
                points.shuffle(context.random);
            }
            context.work.guesses += 1;
            let count = if guess == 0 { points.len() } else { sample };
            Polynomial::decode(self.vault.field(), &points[..count], needed)
                .filter(|polynomial| self.vault.confirms(polynomial))
        })
    }

    /// Solves the equations of the surest points, and then of samples that favour them.
    fn solve_partial_points(
        &self,
        likeliest: &[&Candidate],
        context: &mut Context,
    ) -> Option<Polynomial> {
        let leaked = |candidate: &Candidate| candidate.value.iter().flatten().count();
        let key_bits = key_bits(self.vault);
        if likeliest
            .iter()
            .all(|candidate| !candidate.value.contains(&None))
            || likeliest
                .iter()
                .map(|candidate| leaked(candidate))
                .sum::<usize>()
                < key_bits
        {
            return None;
        }
        let risk_per_bit =
            |candidate: &Candidate| -libm::logf(candidate.chance) / leaked(candidate) as f32;
        let mut ranked: Vec<_> = likeliest
            .iter()
            .filter(|candidate| leaked(candidate) > 0)
            .collect();
        ranked.sort_by(|a, b| risk_per_bit(a).total_cmp(&risk_per_bit(b)));
        let mut bits = 0;
        ranked.retain(|candidate| {
            bits += leaked(candidate);
            bits <= 3 * key_bits + 64
        });
        let mut points: Vec<_> = (ranked.iter())
            .map(|candidate| {
                (
                    0.0,
                    risk_per_bit(candidate),
                    equations(self.vault, candidate),
                )
            })
            .collect();
        let price = (key_bits as u64)
            .div_ceil(KEY_BITS_PER_DECODING)
            .pow(3)
            .div_ceil(4);
        (0..self.guesses.div_ceil(price)).find_map(|_| {
            context.work.guesses += price;
            let coefficients = solve(
                self.vault,
                points.iter().flat_map(|(.., equations)| equations),
            );
            for (rank, risk, _) in &mut points {
                *rank = *risk / (0.15 + context.random.random::<f32>());
            }
            points.sort_by(|a, b| a.0.total_cmp(&b.0));
            Some(Polynomial::new(self.vault.field(), coefficients?))
                .filter(|polynomial| self.vault.confirms(polynomial))
        })
    }

    /// The words whose points lie on the polynomial, where enough has leaked to tell.
    fn bits_on(&self, polynomial: &Polynomial, beliefs: &VaultBeliefs) -> Template {
        let lattice = self.vault.lattice();
        let mut bits = Template::blank(lattice.geometry);
        for candidates in &beliefs.candidates {
            // A point that is chaff matches each leaked bit of its value only half the time.
            let odds = |candidate: &Candidate| {
                let value = polynomial.at(self.vault.element(candidate.position, candidate.word));
                let factor = |(bit, known): (usize, &Option<bool>)| {
                    known.map_or(1.0, |known| {
                        if known == (value >> bit & 1 == 1) {
                            2.0
                        } else {
                            0.0
                        }
                    })
                };
                candidate.prior
                    * candidate
                        .value
                        .iter()
                        .enumerate()
                        .map(factor)
                        .product::<f32>()
            };
            let total: f32 = candidates.iter().map(odds).sum();
            // The 1 stands for a masked position.
            if let Some(genuine) = candidates
                .iter()
                .find(|candidate| 2.0 * odds(candidate) > total + 1.0)
            {
                for (bit, place) in self.vault.places(genuine.position).enumerate() {
                    bits.set(lattice.sites[place], Some(genuine.word >> bit & 1 == 1));
                }
            }
        }
        bits
    }
}
