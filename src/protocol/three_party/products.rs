//! One silo's part of the two dot products, at every shift.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use super::ring::{self, Word};
use super::shares::{ProbeShares, Sharing};
use crate::template::{Count, Counts, shifts};

/// The parts for one record and some probes. In each, `differing` holds the agreement.
pub(super) fn parts<W: Word>(
    sharing: &Sharing<W>,
    silo: usize,
    reference: &[W],
    probes: &ProbeShares<W>,
) -> Counts {
    let (half, stride, rolling) = (sharing.half(), sharing.stride(), sharing.rolling);
    // Each half is continued past both ends, so that a shift is an offset.
    let continued = |half: &[W]| -> Vec<W> {
        let (len, margin) = (half.len(), rolling * stride);
        let mut continued = Vec::with_capacity(len + 2 * margin);
        let mut start = (len - margin % len) % len;
        while continued.len() < len + 2 * margin {
            continued.extend_from_slice(
                &half[start..len.min(start + len + 2 * margin - continued.len())],
            );
            start = 0;
        }
        continued
    };
    let reference = ring::weighted(reference, silo);
    let [signs, mask] = [&reference[..half], &reference[half..]].map(continued);
    let offsets: Vec<usize> = shifts(rolling)
        .map(|shift| rolling.strict_add_signed(shift) * stride)
        .collect();

    let (views, mut cells) = (probes.probes.iter().flatten(), Vec::new());
    for (probe_signs, probe_mask) in views.map(|view| view.split_at(half)) {
        cells.extend(offsets.iter().map(|&offset| Count {
            differing: dispatch!(crate::simd::level(), simd => dot(simd, probe_signs, &signs[offset..])).into(),
            valid: dispatch!(crate::simd::level(), simd => dot(simd, probe_mask, &mask[offset..])).into(),
        }));
    }
    let alignments = cells.len() / probes.probes.len();
    Counts::from_fn(probes.probes.len(), alignments, |probe, at| {
        cells[probe * alignments + at]
    })
}

#[simd]
fn dot<S: Simd, W: Word>(_: S, a: &[W], b: &[W]) -> W {
    let mut sum = W::default();
    for (a, b) in a.iter().zip(b) {
        sum = sum.plus(a.times(*b));
    }
    sum
}
