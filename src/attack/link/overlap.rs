//! Linking two vaults by the points that they share.

use serde::{Deserialize, Serialize};

use super::Linker;
use crate::attack::Access;
use crate::attack::keys::{lacks_helper_data, leaked_locks};
use crate::scheme::{Exposure, Scheme};
use crate::template::shifts;
use crate::transform::{Lattice, Lock};

/// So many deviations above chance count as a distance of 0.
const SURE: f64 = 50.0;

/// Chaff is drawn afresh, but the genuine elements of one eye come back.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Overlap {}

impl Linker for Overlap {
    /// The length of a word, and the words at each position.
    type Trace = (usize, Vec<Vec<u16>>);

    fn trace(&self, scheme: &Scheme, record: u32, exposure: &Exposure) -> Option<Self::Trace> {
        let Lock::Points(vault) = leaked_locks(scheme, record, exposure).pop()? else {
            return None;
        };
        let words = vault
            .words
            .iter()
            .map(|points| points.iter().map(|&(word, _)| word).collect());
        Some((vault.places(0).count(), words.collect()))
    }

    fn distance(
        &self,
        scheme: &Scheme,
        (word_bits, old): &Self::Trace,
        (_, new): &Self::Trace,
    ) -> Option<f64> {
        let surprise = |shift: isize| {
            let turn = (shift * (Lattice::LANES / word_bits) as isize)
                .rem_euclid(new.len() as isize) as usize;
            let (mut pairs, mut shared) = (0, 0);
            for (old, new) in old.iter().zip(new[turn..].iter().chain(new)) {
                pairs += old.len() * new.len();
                shared += old.iter().filter(|word| new.contains(word)).count();
            }
            let expected = pairs as f64 / f64::from(1 << word_bits);
            (pairs > 0).then(|| (shared as f64 - expected) / expected.sqrt())
        };
        let best = shifts(scheme.setting().max_shift)
            .filter_map(surprise)
            .max_by(f64::total_cmp)?;
        Some((0.5 - best / (2.0 * SURE)).clamp(0.0, 1.0))
    }

    fn objection(&self, access: &Access, scheme: &Scheme) -> Option<String> {
        lacks_helper_data(access, scheme).or_else(|| {
            scheme.binding()?.empty_locks()[0]
                .offset()
                .map(|_| "this scheme is no vault".into())
        })
    }

    fn cost(&self, scheme: &Scheme) -> f64 {
        scheme.cost() / 4.0
    }
}
