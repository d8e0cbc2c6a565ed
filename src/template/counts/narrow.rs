//! A few probes, compared by popcount.
//!
//! The reference is cut into chunks of at most 64 bits: several whole columns, or a part of one.
//! The words that a chunk meets, for every slot and probe, lie side by side in memory. So one
//! vector serves eight comparisons, and a chunk with no valid bit is skipped.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::Reference;
use super::strips::{Shape, Strips};
use crate::template::Bits;

/// Vectors that are counted together. Three of the widest hold the usual 17 shifts of one probe.
const VECTORS: usize = 3;
/// Words after the last window, so that those vectors may start at any window.
const SPARE: usize = 8 * VECTORS;

/// For each part of a column, each column of the strips and each probe: the 64 bits that start there.
pub(super) struct Windows {
    shape: Shape,
    probes: usize,
    code: Vec<u64>,
    mask: Vec<u64>,
    /// Whether no probe has a masked bit, as with most forgeries.
    unmasked: bool,
}

#[simd]
pub(super) fn prepare<S: Simd>(_: S, strips: &Strips) -> Windows {
    let (shape, probes) = (strips.shape, strips.len());
    let part_words = shape.strip_columns() * probes;
    let mut code = vec![0; shape.column_bits.div_ceil(64) * part_words + SPARE];
    let mut mask = code.clone();
    let (mut code_ring, mut mask_ring, mut unmasked) = (Vec::new(), Vec::new(), true);
    for (layer, templates) in strips.layers.iter().enumerate() {
        for (probe, template) in templates.iter().enumerate() {
            unmasked &= template.mask().count_ones() == shape.bits();
            close_ring(template.code(), &mut code_ring);
            close_ring(template.mask(), &mut mask_ring);
            for part in 0..shape.column_bits.div_ceil(64) {
                let words = part * part_words..(part + 1) * part_words;
                let (code, mask) = (&mut code[words.clone()], &mut mask[words]);
                let mut start = strips.first_column * shape.column_bits + 64 * part;
                let mut at = layer * probes + probe;
                while at < part_words {
                    (code[at], mask[at]) = (window(&code_ring, start), window(&mask_ring, start));
                    at += strips.layers.len() * probes;
                    start += shape.column_bits;
                    if start >= shape.bits() {
                        start -= shape.bits();
                    }
                }
            }
        }
    }
    Windows {
        shape,
        probes,
        code,
        mask,
        unmasked,
    }
}

/// Fills `ring` with the bytes of `bits`, followed by its first word again.
#[inline(always)]
fn close_ring(bits: &Bits, ring: &mut Vec<[u8; 8]>) {
    let (whole, rest) = bits.words().split_at(bits.len() / 64);
    let last =
        u128::from(*rest.first().unwrap_or(&0)) | u128::from(bits.words()[0]) << (bits.len() % 64);
    ring.clear();
    ring.reserve(whole.len() + 2);
    ring.extend(whole.iter().map(|word| word.to_le_bytes()));
    ring.extend([last as u64, (last >> 64) as u64].map(u64::to_le_bytes));
}

#[inline(always)]
fn window(ring: &[[u8; 8]], start: usize) -> u64 {
    let bytes = &ring.as_flattened()[start / 8..start / 8 + 9];
    let word = u64::from_le_bytes(bytes[..8].try_into().expect("eight bytes"));
    match start % 8 {
        0 => word,
        skipped => word >> skipped | u64::from(bytes[8]) << (64 - skipped),
    }
}

/// The 64 bits from `start` on. Those past the end are 0.
#[inline(always)]
fn word_at(words: &[u64], start: usize) -> u64 {
    let next = words.get(start / 64 + 1).copied().unwrap_or(0);
    ((u128::from(words[start / 64]) | u128::from(next) << 64) >> (start % 64)) as u64
}

/// Bits of the reference, and the first of the windows that they meet.
struct Chunk {
    code: u64,
    mask: u64,
    window: usize,
}

/// The chunks that have a valid bit.
#[inline(always)]
fn chunks(windows: &Windows, reference: &Reference) -> Vec<Chunk> {
    let Reference { template, span } = reference;
    let (shape, code, mask) = (
        windows.shape,
        template.code().words(),
        template.mask().words(),
    );
    let step = (64 / shape.column_bits).max(1);
    let columns =
        span.start / shape.column_bits..span.end.div_ceil(shape.column_bits).min(shape.columns);
    let parts = shape.column_bits.div_ceil(64);
    let mut chunks = Vec::with_capacity(parts * columns.len().div_ceil(step));
    for part in 0..parts {
        let own = u64::MAX >> 64_usize.saturating_sub(step * shape.column_bits - 64 * part);
        for column in columns.clone().step_by(step) {
            let start = column * shape.column_bits + 64 * part;
            let window = (part * shape.strip_columns() + column) * windows.probes;
            let chunk = Chunk {
                code: word_at(code, start),
                mask: word_at(mask, start) & own,
                window,
            };
            if chunk.mask != 0 {
                chunks.push(chunk);
            }
        }
    }
    chunks
}

/// For each slot and probe, the differing bits plus 2^32 times the valid ones.
#[simd]
pub(super) fn count<S: Simd>(simd: S, windows: &Windows, reference: &Reference) -> Vec<u64> {
    let chunks = chunks(windows, reference);
    if windows.unmasked {
        add_up::<S, true>(simd, windows, &chunks)
    } else {
        add_up::<S, false>(simd, windows, &chunks)
    }
}

#[inline(always)]
fn add_up<S: Simd, const UNMASKED: bool>(simd: S, windows: &Windows, chunks: &[Chunk]) -> Vec<u64> {
    let always_valid: u32 = chunks
        .iter()
        .filter(|_| UNMASKED)
        .map(|chunk| chunk.mask.count_ones())
        .sum();
    let (len, lanes) = (windows.shape.slots * windows.probes, S::u64s::LEN);
    let mut cells = Vec::with_capacity(len + SPARE);
    while cells.len() < len {
        let mut sums = [[
            S::u64s::splat(simd, 0),
            S::u64s::splat(simd, always_valid.into()),
        ]; VECTORS];
        for chunk in chunks {
            let words = chunk.window + cells.len()..chunk.window + cells.len() + VECTORS * lanes;
            let (code, mask) = (&windows.code[words.clone()], &windows.mask[words]);
            for (at, [differing, valid]) in sums.iter_mut().enumerate() {
                let mut both = S::u64s::splat(simd, chunk.mask);
                if !UNMASKED {
                    both &= S::u64s::from_slice(simd, &mask[at * lanes..][..lanes]);
                    *valid += both.count_ones();
                }
                let unlike = S::u64s::from_slice(simd, &code[at * lanes..][..lanes]) ^ chunk.code;
                *differing += (unlike & both).count_ones();
            }
        }
        for [differing, valid] in sums {
            cells.extend_from_slice((differing | valid << 32).as_slice());
        }
    }
    cells.truncate(len);
    cells
}
