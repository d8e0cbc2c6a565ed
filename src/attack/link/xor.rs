//! Linking two commitments by decoding their XOR.

use serde::{Deserialize, Serialize};

use super::Linker;
use crate::attack::Access;
use crate::attack::keys::{lacks_helper_data, leaked_locks, walsh};
use crate::scheme::{Exposure, Scheme};
use crate::template::shifts;
use crate::transform::{Lock, Offset};

/// How two enrolments of one eye are assumed to correlate. Ranks hardly depend on it.
const CORRELATION: f64 = 0.4;

/// A sum of codewords is a codeword, so two commitments to one eye add up to a codeword and a little noise.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Xor {}

impl Linker for Xor {
    /// The offset, in the order of the codeword.
    type Trace = Vec<Option<bool>>;

    fn trace(&self, scheme: &Scheme, record: u32, exposure: &Exposure) -> Option<Self::Trace> {
        let locks = leaked_locks(scheme, record, exposure);
        Some(
            locks
                .first()?
                .offset()?
                .bits
                .iter()
                .map(|bit| bit.map(|(_, sum)| sum))
                .collect(),
        )
    }

    fn distance(&self, scheme: &Scheme, old: &Self::Trace, new: &Self::Trace) -> Option<f64> {
        let locks = scheme.binding()?.empty_locks();
        let offset = locks[0].offset()?;
        let evidence = match offset.blocks() {
            Some(code) => {
                let size = old.len() / code.outer().length();
                let turns = shifts(scheme.setting().max_shift)
                    .map(|shift| shift * offset.lattice().lanes as isize);
                let odds: Vec<f64> = (0..=size)
                    .map(|lead| libm::cosh(libm::atanh(CORRELATION) * lead.min(1000) as f64))
                    .collect();
                turns
                    .map(|turn| by_blocks(old, new, turn, &odds))
                    .max_by(f64::total_cmp)?
            }
            None => as_a_whole(offset, old, new)?,
        };
        Some((0.5 - evidence / old.len() as f64).clamp(0.0, 1.0))
    }

    fn objection(&self, access: &Access, scheme: &Scheme) -> Option<String> {
        lacks_helper_data(access, scheme).or_else(|| match scheme.binding()?.empty_locks()[..] {
            [Lock::Offset(_)] => None,
            _ => Some(
                "this needs a commitment whose code lies over the same bits in every record".into(),
            ),
        })
    }

    fn cost(&self, scheme: &Scheme) -> f64 {
        4.0 * scheme.cost()
    }
}

/// The log-likelihood ratio of so many bits, of which `lead` more agree than differ.
fn evidence(valid: usize, lead: f64) -> f64 {
    lead * libm::atanh(CORRELATION)
        + valid as f64 * libm::log(1.0 - CORRELATION * CORRELATION) / 2.0
}

/// An interleaved code turns into another when it is rotated, so this links only captures that lie alike.
fn as_a_whole(offset: &Offset, old: &[Option<bool>], new: &[Option<bool>]) -> Option<f64> {
    let sum: Vec<Option<bool>> = old
        .iter()
        .zip(new)
        .map(|(&old, &new)| Some(old? ^ new?))
        .collect();
    let codeword = offset.code().encode(&offset.code().decode(&sum)?);
    let votes = sum
        .iter()
        .zip(codeword)
        .filter_map(|(&bit, coded)| Some(if bit? == coded { 1.0 } else { -1.0 }));
    Some(evidence(sum.iter().flatten().count(), votes.sum()))
}

/// A rotation cuts each block in two, and the sum is a Hadamard word on either part. `odds` has the
/// likelihood of a word and its negative for each lead.
fn by_blocks(old: &[Option<bool>], new: &[Option<bool>], turn: isize, odds: &[f64]) -> f64 {
    let (size, turn) = (odds.len() - 1, turn.rem_euclid(old.len() as isize) as usize);
    let (cut, turned) = (size - turn % size, [&new[turn..], &new[..turn]].concat());
    let (mut leads, mut total) = (vec![0.0; size], 0.0);
    for (old, new) in old.chunks(size).zip(turned.chunks(size)) {
        for part in [0..cut, cut..size]
            .into_iter()
            .filter(|part| !part.is_empty())
        {
            leads.fill(0.0);
            part.for_each(|at| {
                leads[at] = old[at]
                    .zip(new[at])
                    .map_or(0.0, |(a, b)| if a == b { 1.0 } else { -1.0 })
            });
            let valid = leads.iter().filter(|&&vote| vote != 0.0).count();
            walsh(&mut leads);
            let mean = leads
                .iter()
                .map(|lead| odds[lead.abs() as usize])
                .sum::<f64>()
                / size as f64;
            total += libm::log(mean) + evidence(valid, 0.0);
        }
    }
    total
}
