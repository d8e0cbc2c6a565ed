//! How long a key the eyes could carry at best.

use std::sync::Arc;

use crate::codes::capacity_bits;
use crate::scheme::{Batch, Occasion, Scheme};
use crate::template::{Count, Template};

impl Scheme {
    /// For each captured probe, Shannon's bound at its best shift, over the bits that hold the key.
    /// `None` if no key is bound, or if those bits can't be worked out from the `reference`'s.
    pub(crate) fn capacities(
        &self,
        stored: &Template,
        reference: &Template,
        probes: &Arc<Batch>,
        occasion: Occasion,
    ) -> Option<Vec<f64>> {
        self.binding().filter(|_| !self.reads_responses())?;
        let itself = Batch::captured([reference.clone().into()], self.setting.max_shift);
        let (_, bound) = self.compare(stored, &self.prepare(&itself, occasion.token), occasion);
        // A reference with too few valid bits doesn't even open its own helper data.
        let bound = bound.unwrap_or_else(|| Template::blank(self.compared()));
        let probes = self.prepare(probes, occasion.token);
        let bits = |view: Template| {
            let Count { differing, valid } = view.count(&bound);
            capacity_bits(valid as usize, 0, differing as usize)
        };
        Some(
            (0..probes.len())
                .map(|probe| probes.alignments(probe).into_iter().map(bits).fold(0.0, f64::max))
                .collect(),
        )
    }
}
