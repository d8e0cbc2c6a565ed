//! Bit slicing: a word holds one bit of each of many rows, so that one operation serves them all.

use fearless_simd::prelude::*;

/// A vector of 128, 256 or 512 lanes. Lane `n` is bit `n / LEN` of element `n % LEN`.
pub(crate) trait Lanes<S: Simd>: SimdInt<S, Element = u64> {}

impl<S: Simd, V: SimdInt<S, Element = u64>> Lanes<S> for V {}

/// For each of 64 positions, the bit that every row has there. `words` holds a word of each row.
#[inline(always)]
pub(crate) fn slice<S: Simd, V: Lanes<S>>(simd: S, words: impl Iterator<Item = u64>) -> [V; 64] {
    let mut square = [V::splat(simd, 0); 64];
    for (lane, word) in words.enumerate() {
        square[lane / V::LEN].as_mut_slice()[lane % V::LEN] = word;
    }
    transpose(simd, &mut square);
    square
}

/// Transposes the 64 x 64 bits in each element.
#[inline(always)]
pub(crate) fn transpose<S: Simd, V: Lanes<S>>(simd: S, square: &mut [V; 64]) {
    // Three rounds at a time work on eight rows, which stay in registers.
    for first in 0..8 {
        three_rounds::<S, V, 8>(simd, square, first);
    }
    for first in 0..8 {
        three_rounds::<S, V, 1>(simd, square, 8 * first);
    }
}

#[inline(always)]
fn three_rounds<S: Simd, V: Lanes<S>, const STEP: usize>(
    simd: S,
    square: &mut [V; 64],
    first: usize,
) {
    let square = &mut square[first..=first + 7 * STEP];
    let mut rows = [square[0]; 8];
    (1..8).for_each(|row| rows[row] = square[row * STEP]);
    swap_corners::<S, V, STEP, 4>(simd, &mut rows);
    swap_corners::<S, V, STEP, 2>(simd, &mut rows);
    swap_corners::<S, V, STEP, 1>(simd, &mut rows);
    (0..8).for_each(|row| square[row * STEP] = rows[row]);
}

#[inline(always)]
fn swap_corners<S: Simd, V: Lanes<S>, const STEP: usize, const APART: usize>(
    simd: S,
    rows: &mut [V; 8],
) {
    let side = (APART * STEP) as u32;
    let low_halves = V::splat(simd, u64::MAX / ((1 << side) + 1));
    for pair in 0..4 {
        let top = pair / APART * 2 * APART + pair % APART;
        let change = ((rows[top] >> side) ^ rows[top + APART]) & low_halves;
        rows[top] ^= change << side;
        rows[top + APART] ^= change;
    }
}

/// A full adder in every lane: the sum bit, then the carry.
#[inline(always)]
pub(crate) fn add<S: Simd, V: Lanes<S>>(simd: S, a: V, b: V, c: V) -> (V, V) {
    let odd = a ^ b;
    let sum = fused::<S, V, 0x96>(simd, [a, b, c], odd ^ c);
    // Taking the carry from the sum lets both overwrite an input, which saves a copy.
    (
        sum,
        fused::<S, V, 0xd4>(simd, [b, c, sum], (a & b) | (odd & c)),
    )
}

/// `result`, which must be the function of `inputs` with the truth table `TABLE`.
///
/// AVX-512 has one instruction for any such function, and the compiler often misses it.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(crate) fn fused<S: Simd, V: Lanes<S>, const TABLE: i32>(
    simd: S,
    inputs: [V; 3],
    result: V,
) -> V {
    #[cfg(target_arch = "x86_64")]
    if let (8, Some(avx512)) = (V::LEN, simd.level().as_avx512()) {
        let [a, b, c] = inputs;
        return V::from_slice(
            simd,
            &ternary::<TABLE>(avx512, a.as_slice(), b.as_slice(), c.as_slice()),
        );
    }
    result
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn ternary<const TABLE: i32>(avx512: Avx512, a: &[u64], b: &[u64], c: &[u64]) -> [u64; 8] {
        use fearless_simd::u64x8;
        let load = |words| u64x8::from_slice(avx512, words).into();
        let result =
            std::arch::x86_64::_mm512_ternarylogic_epi64::<TABLE>(load(a), load(b), load(c));
        u64x8::simd_from(avx512, result).into()
    }
);

/// Whether any lane is set.
#[inline(always)]
pub(crate) fn any<S: Simd, V: Lanes<S>>(simd: S, lanes: V) -> bool {
    lanes.simd_eq(V::splat(simd, 0)).any_false()
}
