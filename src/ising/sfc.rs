//! Chris Doty-Humphrey's SFC64 generator, one in each element of a vector.
//!
//! The sampler spends most of its time drawing bits, and ChaCha is several times slower.

use fearless_simd::Simd;
use rand::Rng;

use crate::lanes::Lanes;
use crate::random::Random;

#[derive(Clone, Copy)]
pub(super) struct Sfc<V> {
    pub a: V,
    pub b: V,
    pub c: V,
    pub counter: V,
}

impl<V> Sfc<V> {
    /// The state is uniformly random, so it needs no warming up.
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, random: &mut Random) -> Self
    where
        V: Lanes<S>,
    {
        let [a, b, c, counter] = std::array::from_fn(|_| V::from_fn(simd, |_| random.next_u64()));
        Self { a, b, c, counter }
    }

    #[inline(always)]
    pub fn next<S: Simd>(&mut self) -> V
    where
        V: Lanes<S>,
    {
        let Self { a, b, c, counter } = *self;
        let output = a + counter + b;
        *self = Self {
            a: b ^ (b >> 11),
            b: c + (c << 3),
            c: (c << 24 | c >> 40) + output,
            counter: counter + 1,
        };
        output
    }
}
