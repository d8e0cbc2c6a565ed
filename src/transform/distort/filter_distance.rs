//! Combining the distances of many Bloom filters into one.

use serde::{Deserialize, Serialize};

use crate::template::{Count, Template};
use crate::transform::Distance;

/// How to combine the ratios `|a xor b| / (|a| + |b|)` of all filters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum FilterDistance {
    /// One ratio of the sums. Silos can count it piece by piece.
    #[default]
    Pooled,
    /// The mean of the ratios, as published. Two empty filters have none.
    Mean,
}

pub(super) struct MeanOfRatios;

impl Distance for MeanOfRatios {
    fn between(&self, probe: &Template, reference: &Template) -> f64 {
        let geometry = probe.geometry();
        let mut filters = vec![Count::default(); geometry.columns()];
        let (valid, differing) = (
            probe.mask() & reference.mask(),
            probe.code() ^ reference.code(),
        );
        // A filter's bits are a power of two, so it is a whole number of words, or a word holds whole filters.
        let part_bits = geometry.column_bits().min(64);
        for start in (0..geometry.bits()).step_by(part_bits) {
            let part = u64::MAX >> (64 - part_bits) << (start % 64) & valid.words()[start / 64];
            let filter = &mut filters[start / geometry.column_bits()];
            filter.valid += part.count_ones();
            filter.differing += (part & differing.words()[start / 64]).count_ones();
        }
        filters.retain(|filter| filter.valid > 0);
        let ratios = filters
            .iter()
            .map(|filter| f64::from(filter.differing) / f64::from(filter.valid));
        if filters.is_empty() {
            f64::INFINITY
        } else {
            ratios.sum::<f64>() / filters.len() as f64
        }
    }
}
