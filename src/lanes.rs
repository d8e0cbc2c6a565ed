//! Bit slicing: a word holds one bit of each of many rows, so that one operation serves them all.

use fearless_simd::prelude::*;

/// A vector of 128, 256 or 512 lanes. Lane `n` is bit `n % 64` of element `n / 64`.
pub(crate) trait Lanes<S: Simd>: SimdInt<S, Element = u64> {}

impl<S: Simd, V: SimdInt<S, Element = u64>> Lanes<S> for V {}

/// For each of 64 positions, the bit that every row has there. `words` holds a word of each row.
#[inline(always)]
pub(crate) fn slice<S: Simd, V: Lanes<S>>(simd: S, words: impl Iterator<Item = u64>) -> [V; 64] {
    let mut square = [V::splat(simd, 0); 64];
    for (lane, word) in words.enumerate() {
        square[lane % 64].as_mut_slice()[lane / 64] = word;
    }
    transpose(simd, &mut square);
    square
}

/// Transposes the 64 x 64 bits in each element.
#[inline(always)]
pub(crate) fn transpose<S: Simd, V: Lanes<S>>(simd: S, square: &mut [V; 64]) {
    swap_corners::<S, V, 32>(simd, square);
    swap_corners::<S, V, 16>(simd, square);
    swap_corners::<S, V, 8>(simd, square);
    swap_corners::<S, V, 4>(simd, square);
    swap_corners::<S, V, 2>(simd, square);
    swap_corners::<S, V, 1>(simd, square);
}

#[inline(always)]
fn swap_corners<S: Simd, V: Lanes<S>, const SIDE: usize>(simd: S, square: &mut [V; 64]) {
    let low_halves = V::splat(simd, u64::MAX / ((1 << SIDE) + 1));
    for pair in 0..32 {
        let top = pair / SIDE * 2 * SIDE + pair % SIDE;
        let change = ((square[top] >> SIDE as u32) ^ square[top + SIDE]) & low_halves;
        square[top] ^= change << SIDE as u32;
        square[top + SIDE] ^= change;
    }
}

/// A full adder in every lane: the sum bit, then the carry.
#[inline(always)]
pub(crate) fn add<S: Simd, V: Lanes<S>>(a: V, b: V, c: V) -> (V, V) {
    let odd = a ^ b;
    (odd ^ c, (a & b) | (odd & c))
}

/// Whether any lane is set.
#[inline(always)]
pub(crate) fn any<S: Simd, V: Lanes<S>>(simd: S, lanes: V) -> bool {
    lanes.simd_eq(V::splat(simd, 0)).any_false()
}
