//! Templates as shares, and what some of the shares show.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::sync::Arc;

use super::SILOS;
use super::ring::{self, Word};
use crate::protocol::ring_keys::RingKeys;
use crate::protocol::{Exposure, Opaque, Party, Piece, Storage};
use crate::random::Random;
use crate::sim::fingerprint;
use crate::template::{Bits, Count, Counts, Geometry, Template};
use crate::transform::{Batch, Clue, Secret, Setting};

/// How templates of one shape are laid out as numbers: all signs, and then the mask.
pub(super) struct Sharing<W> {
    pub geometry: Geometry,
    /// The shifts that the silos try each way.
    pub rolling: usize,
    /// The bits that one shift moves a template by; or all of them, if the silos don't shift.
    stretch: usize,
    word: PhantomData<W>,
}

/// The contents of a piece.
#[derive(Hash)]
pub(super) struct StoredShare<W> {
    pub numbers: Vec<W>,
    pub keys: RingKeys,
}

/// One silo's shares of a batch. Many claims may have the same, so it is hashed once.
pub(crate) struct ProbeShares<W> {
    /// For each probe, each of its views.
    pub(super) probes: Vec<Vec<Vec<W>>>,
    fingerprint: u64,
}

/// The two sums of one comparison at one shift. A cheat can make them anything.
#[derive(Clone, Copy)]
pub(super) struct Sums {
    pub agreement: i64,
    pub valid: i64,
}

impl<W: Word> Sharing<W> {
    pub fn new(geometry: Geometry, rolling: usize) -> Self {
        let stretch = if rolling > 0 {
            geometry.column_bits()
        } else {
            geometry.bits()
        };
        Self {
            geometry,
            rolling,
            stretch,
            word: PhantomData,
        }
    }

    /// The numbers for one stretch of bits. A shift must not part a pair, so an odd stretch gets a spare one.
    pub fn stride(&self) -> usize {
        self.stretch.next_multiple_of(2)
    }

    /// The number of signs, which is also that of mask numbers.
    pub fn half(&self) -> usize {
        self.geometry.bits() / self.stretch * self.stride()
    }

    /// The size of one share of one template.
    pub fn share_bytes(&self) -> u64 {
        (2 * self.half() * size_of::<W>()) as u64
    }

    /// Each valid bit counts `weight` times.
    fn numbers(&self, template: &Template, weight: u32) -> Vec<W> {
        let (ones, zeros) = (
            template.mask() & template.code(),
            template.mask() & &!template.code(),
        );
        let [plus, minus] = [1, -1].map(|sign| W::of(sign * i64::from(weight)));
        let mut numbers = Vec::with_capacity(2 * self.half());
        for for_zeros in [minus, plus] {
            for (&ones, &zeros) in ones.words().iter().zip(zeros.words()) {
                let bit = |word: u64, at: usize| W::of((word >> at & 1).cast_signed());
                numbers.extend((0..64).map(|at| {
                    bit(ones, at)
                        .times(plus)
                        .plus(bit(zeros, at).times(for_zeros))
                }));
            }
            numbers.truncate(numbers.len() + self.geometry.bits() - 64 * ones.words().len());
        }
        if self.stride() == self.stretch {
            return numbers;
        }
        numbers
            .chunks(self.stretch)
            .flat_map(|stretch| stretch.iter().copied().chain([W::default()]))
            .collect()
    }

    /// A 1 for each bit whose number, in one half, passes a test.
    fn bits(&self, half: &[W], test: impl Fn(i64) -> bool) -> Bits {
        let numbers = half
            .chunks(self.stride())
            .flat_map(|stretch| &stretch[..self.stretch]);
        numbers.map(|number| test(number.signed())).collect()
    }

    fn opened<'a>(&self, held: impl Iterator<Item = (usize, &'a [W])>) -> Option<Template> {
        let mut shares = [None; SILOS];
        held.for_each(|(silo, share)| shares[silo] = Some(share));
        let numbers = ring::open(shares)?;
        let (signs, mask) = numbers.split_at(self.half());
        Some(Template::new(
            self.geometry,
            self.bits(signs, |sign| sign == 1),
            self.bits(mask, |valid| valid == 1),
        ))
    }

    /// Each silo's shares of some probes.
    pub fn deal_probes(
        &self,
        probes: &Batch,
        weight: u32,
        random: &mut Random,
    ) -> [Arc<ProbeShares<W>>; SILOS] {
        let mut by_silo = [(); SILOS].map(|()| vec![Vec::new(); probes.len()]);
        for probe in 0..probes.len() {
            for view in probes.views(probe) {
                let shares = ring::deal(&self.numbers(view, weight), random);
                by_silo
                    .iter_mut()
                    .zip(shares)
                    .for_each(|(held, share)| held[probe].push(share));
            }
        }
        by_silo.map(|probes| {
            Arc::new(ProbeShares {
                fingerprint: fingerprint(&probes),
                probes,
            })
        })
    }

    /// Adds up the silos' parts of one cell. In a part, `differing` holds the agreement.
    pub fn sums(parts: &[&Counts], probe: usize, alignment: usize) -> Sums {
        let sum = |part_of: fn(Count) -> u32| {
            let parts = parts
                .iter()
                .map(|counts| i64::from(part_of(counts.get(probe, alignment))));
            W::of(parts.sum()).signed()
        };
        Sums {
            agreement: sum(|count| count.differing),
            valid: sum(|count| count.valid),
        }
    }

    fn piece(&self, numbers: Vec<W>, keys: RingKeys) -> Piece {
        Piece::new(
            StoredShare { numbers, keys },
            self.share_bytes() + RingKeys::BYTES,
        )
    }
}

impl<W: Word> Storage for Sharing<W> {
    fn pieces(&self) -> usize {
        SILOS
    }

    fn divide(&self, stored: &Template, random: &mut Random) -> Vec<Piece> {
        let shares = ring::deal(&self.numbers(stored, 1), random);
        let both = shares.into_iter().zip(RingKeys::deal(SILOS, random));
        both.map(|(numbers, keys)| self.piece(numbers, keys))
            .collect()
    }

    fn refill(
        &self,
        pieces: &BTreeMap<usize, Arc<Piece>>,
        stored: &Template,
        random: &mut Random,
    ) -> Vec<Piece> {
        let shares = ring::deal(&self.numbers(stored, 1), random);
        let refilled = |(&silo, old): (&usize, &Arc<Piece>)| {
            self.piece(
                shares[silo].clone(),
                old.contents.get::<StoredShare<W>>().keys,
            )
        };
        pieces.iter().map(refilled).collect()
    }

    fn join(&self, exposure: &Exposure) -> Clue {
        let held = exposure
            .pieces
            .iter()
            .map(|(&silo, piece)| (silo, &piece.contents.get::<StoredShare<W>>().numbers[..]));
        self.opened(held)
            .map_or_else(|| Clue::nothing(self.geometry), Clue::whole)
    }

    /// One share alone is read by the signs of its numbers.
    fn face_value(&self, exposure: &Exposure) -> Template {
        let [piece] = Vec::from_iter(exposure.pieces.values())[..] else {
            return self.join(exposure).bits;
        };
        let signs = &piece.contents.get::<StoredShare<W>>().numbers[..self.half()];
        Template::new(
            self.geometry,
            self.bits(signs, |sign| sign > 0),
            Bits::ones(self.geometry.bits()),
        )
    }

    fn overhear(&self, parts: &[(usize, &Opaque)], _: Option<Secret>) -> Vec<Vec<Template>> {
        let held: Vec<_> = parts
            .iter()
            .map(|(silo, part)| (*silo, &part.get::<Arc<ProbeShares<W>>>().probes))
            .collect();
        let view = |probe: usize, view: usize| {
            self.opened(
                held.iter()
                    .map(|(silo, probes)| (*silo, &probes[probe][view][..])),
            )
        };
        let views =
            |(probe, views): (usize, &Vec<_>)| (0..views.len()).map(|at| view(probe, at)).collect();
        held[0].1.iter().enumerate().filter_map(views).collect()
    }

    fn total(&self, parts: &[&Counts]) -> Counts {
        Counts::from_fn(parts[0].probes(), parts[0].alignments(), |probe, at| {
            Self::sums(parts, probe, at).count()
        })
    }

    fn alike(&self, _: &Setting) -> Vec<Vec<Party>> {
        vec![(0..SILOS as u16).map(Party::Silo).collect()]
    }
}

impl Sums {
    /// Whether some pair of templates of so many bits has these sums.
    pub fn are_possible(self, bits: usize) -> bool {
        self.agreement.abs() <= self.valid && self.valid <= bits as i64
    }

    /// An agreement above the valid bits scores as that many bits that all agree.
    fn count(self) -> Count {
        let valid = if self.valid > 0 {
            self.valid.max(self.agreement)
        } else {
            0
        };
        Count {
            differing: ((valid - self.agreement).max(0) / 2) as u32,
            valid: valid as u32,
        }
    }
}

impl<W> Hash for ProbeShares<W> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.fingerprint);
    }
}
