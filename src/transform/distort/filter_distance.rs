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
        for at in (probe.mask() & reference.mask()).indices() {
            let filter = &mut filters[at / geometry.column_bits()];
            filter.valid += 1;
            filter.differing += u32::from(probe.code().get(at) != reference.code().get(at));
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
