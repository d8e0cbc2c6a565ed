//! Many probes, one in each bit of a vector.
//!
//! For each position of the strips, three lines say which probes have a valid 1 there, a valid 0,
//! or either. Each valid bit of the reference picks the line that differs from it.

use fearless_simd::{prelude::*, u64x8};
use fearless_simd_macros::simd;

use super::adders::{Adders, Line};
use super::planes::{LANES, Planes};
use super::strips::{Shape, Strips};
use crate::lanes::{add, slice};
use crate::template::{Bits, Template};

/// Lines that the fastest cache holds.
const CACHED_LINES: usize = 640;

pub(super) struct Sliced {
    shape: Shape,
    /// For each bit of a reference, the line of valid ones that it meets in the first slot.
    first_lines: Vec<u32>,
    blocks: Vec<Block>,
    /// Set if every probe masks its real and imaginary planes alike.
    twins: Option<Twins>,
}

/// Pairs of planes.
struct Twins {
    /// The positions of the first plane of each pair.
    real: Bits,
    /// How far each lies before its twin.
    rows: isize,
}

impl Twins {
    fn of(strips: &Strips) -> Option<Self> {
        let geometry = strips.layers[0][0].geometry();
        let real = geometry.sites().map(|site| site.plane % 2 == 0).collect();
        let twins = Self {
            real,
            rows: geometry.rows() as isize,
        };
        let mut probes = strips.layers.iter().flatten();
        (geometry.planes().is_multiple_of(2) && probes.all(|probe| twins.agree(probe.mask())))
            .then_some(twins)
    }

    fn agree(&self, mask: &Bits) -> bool {
        let real = mask & &self.real;
        &real | &real.rotated(self.rows) == *mask
    }
}

/// Up to 512 probes.
struct Block {
    /// For each bit of a column, its valid ones all along the strips, so that the next slot has the
    /// next line. Then the same for valid zeros, and for valid bits.
    lines: Vec<Line>,
    /// For each layer, the digits of each probe's number of valid bits.
    valid_bits: Vec<[Line; 32]>,
    /// The lanes that hold a probe, if no probe has a masked bit.
    unmasked: Option<Line>,
}

#[simd]
pub(super) fn prepare<S: Simd>(simd: S, strips: &Strips) -> Sliced {
    let (shape, length) = (strips.shape, strips.shape.strip_columns());
    let bits = shape.strip_bits();
    let column = |column| (0..shape.column_bits).map(move |bit| (bit * length + column) as u32);
    let first_lines: Vec<u32> = (0..shape.columns).flat_map(column).collect();
    let mut blocks = Vec::new();
    for first in (0..strips.len()).step_by(LANES) {
        let mut lines = vec![Line::default(); 3 * bits];
        let (mut valid_bits, mut is_unmasked) = (Vec::new(), true);
        for (layer, probes) in strips.layers.iter().enumerate() {
            let probes = &probes[first..probes.len().min(first + LANES)];
            for (word, first_lines) in first_lines.chunks(64).enumerate() {
                let code: [u64x8<S>; 64] =
                    slice(simd, probes.iter().map(|probe| probe.code().words()[word]));
                let mask: [u64x8<S>; 64] =
                    slice(simd, probes.iter().map(|probe| probe.mask().words()[word]));
                for ((&line, &code), &mask) in first_lines.iter().zip(&code).zip(&mask) {
                    lines[line as usize + layer] = Line((code & mask).into());
                    lines[line as usize + layer + bits] = Line((!code & mask).into());
                    lines[line as usize + layer + 2 * bits] = Line(mask.into());
                }
            }
            let counts: Vec<u64> = probes
                .iter()
                .map(|probe| probe.mask().count_ones() as u64)
                .collect();
            is_unmasked &= counts.iter().all(|&count| count == shape.bits() as u64);
            let digits: [u64x8<S>; 64] = slice(simd, counts.into_iter());
            valid_bits.push(std::array::from_fn(|digit| Line(digits[digit].into())));
        }
        let ring = strips.layers.len() * shape.columns;
        for strip in lines.chunks_exact_mut(length) {
            strip[..ring].rotate_left(strips.first_column);
            (ring..length).for_each(|column| strip[column] = strip[column - ring]);
        }
        let present = lines[2 * bits];
        blocks.push(Block {
            lines,
            valid_bits,
            unmasked: is_unmasked.then_some(present),
        });
    }
    Sliced {
        shape,
        first_lines,
        blocks,
        twins: Twins::of(strips),
    }
}

impl Sliced {
    /// The `line` of each 1 in `bits`, as lines are numbered in the first slot.
    #[inline(always)]
    fn pick(&self, bits: &Bits, line: impl Fn(usize) -> u32) -> Vec<u32> {
        let mut picked = vec![0; bits.count_ones()];
        // Near lines overlap across slots. If tall columns keep them too far apart in the list to
        // share the cache, and the list is dense enough to gain, it is sorted.
        let lines = 3 * self.shape.strip_bits();
        if 2 * self.shape.column_bits * self.shape.slots > CACHED_LINES
            && picked.len() > lines / 128
        {
            let mut marks = vec![0; lines.div_ceil(64)];
            for_each_one(bits.words(), |_, at| {
                let line = line(at);
                marks[line as usize / 64] |= 1 << (line % 64);
            });
            for_each_one(&marks, |rank, line| picked[rank] = line as u32);
        } else {
            for_each_one(bits.words(), |rank, at| picked[rank] = line(at));
        }
        picked
    }
}

/// Calls `visit` with the rank and the index of each 1.
#[inline(always)]
fn for_each_one(words: &[u64], mut visit: impl FnMut(usize, usize)) {
    let mut rank = 0;
    for (at, mut word) in words.iter().copied().enumerate() {
        while word != 0 {
            visit(rank, 64 * at + word.trailing_zeros() as usize);
            word &= word - 1;
            rank += 1;
        }
    }
}

/// For each slot and block, a row of differing bits and a row of valid bits.
#[simd]
pub(super) fn count<S: Simd>(simd: S, sliced: &Sliced, reference: &Template) -> Planes {
    let (mask, code) = (reference.mask(), reference.code());
    let (slots, bits) = (sliced.shape.slots, sliced.shape.strip_bits() as u32);
    let unlike = sliced.pick(mask, |at| {
        sliced.first_lines[at] + bits * u32::from(code.get(at))
    });
    let own_bits = unlike.len();
    // If the reference masks few bits, it is quicker to take those from the probe's valid bits.
    let by_complement = 2 * own_bits > mask.len();
    // A mask that two planes share is counted in one, and the sum moves up a digit.
    let twins = sliced.twins.as_ref().filter(|twins| twins.agree(mask));
    let doubled = usize::from(twins.is_some());
    let valid = if by_complement || twins.is_some() {
        let counted = if by_complement { !mask } else { mask.clone() };
        let counted = twins.map(|twins| &counted & &twins.real).unwrap_or(counted);
        sliced.pick(&counted, |at| sliced.first_lines[at] + 2 * bits)
    } else {
        unlike
            .iter()
            .map(|&line| line + if line < bits { 2 * bits } else { bits })
            .collect()
    };

    let mut planes = Planes::zeros(2 * sliced.blocks.len() * slots, own_bits);
    let width = planes.width();
    let mut adders = Adders::new(slots, width);
    for (at, block) in sliced.blocks.iter().enumerate() {
        let row = |slot| 2 * (slot * sliced.blocks.len() + at);
        adders.sum(simd, &block.lines, &unlike);
        for digit in 0..width {
            (0..slots).for_each(|slot| *planes.digit(row(slot), digit) = adders.digit(slot, digit));
        }
        if let Some(lanes) = block.unmasked {
            for digit in (0..width).filter(|digit| own_bits >> digit & 1 == 1) {
                (0..slots).for_each(|slot| *planes.digit(row(slot) + 1, digit) = lanes.0);
            }
            continue;
        }
        adders.sum(simd, &block.lines, &valid);
        for (slot, totals) in (0..slots).zip(block.valid_bits.iter().cycle()) {
            // Flipping every digit and carrying in a 1 negates a number.
            let mut carry = u64x8::splat(simd, u64::MAX);
            for (digit, total) in totals[..width].iter().enumerate() {
                let counted = digit
                    .checked_sub(doubled)
                    .map_or([0; 8], |digit| adders.digit(slot, digit));
                let mut sum = u64x8::load_array(simd, counted);
                if by_complement {
                    (sum, carry) = add(simd, total.0.simd_into(simd), !sum, carry);
                }
                *planes.digit(row(slot) + 1, digit) = sum.into();
            }
        }
    }
    planes.trimmed()
}
