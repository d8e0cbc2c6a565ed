//! How long a key the eyes could carry at best.

use std::sync::Arc;

use crate::codes::capacity_bits;
use crate::template::{Bits, Count, Template};
use crate::transform::{Batch, Lock, Occasion, Pipeline};

impl Pipeline {
    /// For each captured probe, Shannon's bound at its best shift, over the bits that hold the key.
    /// `None` if no key is bound, or if those bits can't be worked out from the `reference`'s.
    pub(crate) fn capacities(
        &self,
        stored: &Template,
        reference: &Template,
        probes: &Arc<Batch>,
        occasion: Occasion,
    ) -> Option<Vec<f64>> {
        let bind = self.binding().filter(|_| !self.reads_responses())?;
        let locks = bind.locks(&self.open_seals(stored, occasion)?);
        let held = Bits::from_indices(self.compared().bits(), locks.iter().flat_map(Lock::sites));
        let bound = match self.distortion().zip(occasion.token) {
            Some((distort, token)) => distort
                .reference(&reference.clone().into(), token)
                .restricted(&held),
            None => reference.restricted(&held),
        };
        let probes = self.prepare(probes, occasion.token);
        let bits = |view: Template| {
            let Count { differing, valid } = view.count(&bound);
            capacity_bits(valid as usize, 0, differing as usize)
        };
        Some(
            (0..probes.len())
                .map(|probe| {
                    probes
                        .alignments(probe)
                        .into_iter()
                        .map(bits)
                        .fold(0.0, f64::max)
                })
                .collect(),
        )
    }
}
