//! Linking by the bits that can be read.

use serde::{Deserialize, Serialize};

use super::Linker;
use crate::attack::Access;
use crate::scheme::{Exposure, Scheme};
use crate::template::{Metric, Template};

/// Compares what each leak shows of its reference, with whatever keys leaked beside it.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bits {}

impl Linker for Bits {
    type Trace = Template;

    fn trace(&self, scheme: &Scheme, record: u32, exposure: &Exposure) -> Option<Template> {
        Some(scheme.reference_clue(record, exposure, None)?.bits)
    }

    fn distance(&self, scheme: &Scheme, old: &Template, new: &Template) -> Option<f64> {
        best_aligned(old, new, scheme.setting().max_shift)
    }

    fn objection(&self, access: &Access, scheme: &Scheme) -> Option<String> {
        access.lacks_bits(scheme)
    }
}

/// Daugman's normalisation weighs a small overlap of two leaks as little as it deserves.
pub(super) fn best_aligned(old: &Template, new: &Template, max_shift: usize) -> Option<f64> {
    let comparable = old.geometry() == new.geometry();
    Some(
        comparable
            .then(|| new.compare(old, max_shift, Metric::Daugman))??
            .score,
    )
}
