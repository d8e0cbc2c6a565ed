//! Decides, in every lane at once, whether a flip is accepted.
//!
//! A flip is accepted with probability p = 0.b1 b2 b3... in binary. Each lane tosses its own coins
//! until the first head, and a head at toss k accepts if bk is 1, which has probability p in all.
//!
//! It takes about a dozen tosses to settle 512 lanes, but few lanes look at the later ones. So those
//! are kept as spares from step to step, and tossed again as soon as any lane wants them twice.

use fearless_simd::Simd;

use super::sfc::Sfc;
use crate::lanes::{Lanes, any, fused};
use crate::random::Random;

/// Binary digits of an acceptance probability.
pub(super) const DIGITS: usize = 32;
/// Tosses that are kept as spares. After them, hardly any step has a lane left to settle.
const SPARES: usize = 7;

/// Every lane's own coins.
pub(super) struct Coins<V> {
    /// Two take turns, because one alone would leave the processor waiting for its result.
    generators: [Sfc<V>; 2],
    spares: [V; SPARES],
    /// The lanes with a head among their spares.
    spare_heads: V,
    /// The lanes that have used their spares.
    spent: V,
}

impl<V> Coins<V> {
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, random: &mut Random) -> Self
    where
        V: Lanes<S>,
    {
        let (generators, none) = (
            [Sfc::new(simd, random), Sfc::new(simd, random)],
            V::splat(simd, 0),
        );
        Self {
            generators,
            spares: [none; SPARES],
            spare_heads: none,
            spent: !none,
        }
    }

    #[inline(always)]
    pub fn toss<S: Simd>(&mut self, turn: usize) -> V
    where
        V: Lanes<S>,
    {
        self.generators[turn % 2].next()
    }

    /// Which of `lanes` accept, if `digit(k)` has the lanes whose probability has a 1 at digit `k`.
    #[inline(always)]
    pub fn accept<S: Simd>(&mut self, simd: S, lanes: V, digit: impl Fn(usize) -> V) -> V
    where
        V: Lanes<S>,
    {
        // More lanes use up their spares sooner.
        let (fresh, none) = (5 + V::LEN.ilog2() as usize, V::splat(simd, 0));
        // Going backwards lets the first head have the last word.
        let (mut accepted, mut heads) = (none, none);
        for k in (0..fresh).rev() {
            let coin = self.toss(k);
            (accepted, heads) = (select(simd, coin, digit(k), accepted), heads | coin);
        }

        let mut undecided = lanes & !heads;
        if any(simd, undecided & self.spent) {
            (self.spare_heads, self.spent) = (none, none);
            for k in 0..SPARES {
                self.spares[k] = self.toss(k);
                self.spare_heads |= self.spares[k];
            }
        }
        self.spent |= undecided;
        let mut by_spares = none;
        for k in (0..SPARES).rev() {
            by_spares = select(simd, self.spares[k], digit(fresh + k), by_spares);
        }
        accepted = (accepted & lanes) | (by_spares & undecided);
        undecided &= !self.spare_heads;

        for k in fresh + SPARES..DIGITS {
            if !any(simd, undecided) {
                break;
            }
            let decided = undecided & self.toss(0);
            (accepted, undecided) = (accepted | (decided & digit(k)), undecided ^ decided);
        }
        accepted
    }
}

#[inline(always)]
fn select<S: Simd, V: Lanes<S>>(simd: S, lanes: V, there: V, elsewhere: V) -> V {
    fused::<S, V, 0xb8>(
        simd,
        [elsewhere, lanes, there],
        elsewhere ^ (lanes & (there ^ elsewhere)),
    )
}
