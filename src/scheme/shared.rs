//! Reference and probe both secret-shared among three silos.
//!
//! A template is two vectors of integers modulo 2^32: its mask, and its signs (+1, -1, or 0 where
//! masked). Masks multiply to the valid count, and signs to valid - 2 * differing. Each vector is
//! the sum of three random ones, and silo `i` holds numbers `i` and `i + 1`. Between them the silos
//! can form all nine products of shares, and no one silo's view depends on the template.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::storage::{Content, Question};
use super::{
    Assemble, Assembly, Batch, Clue, Cutter, DesignError, Exposure, Layout, Piece, Query, Scheme,
    Storage, Terms,
};
use crate::random::Random;
use crate::sim::fingerprint;
use crate::template::{Bits, Count, Counts, Geometry, Template, shifts};

const SILOS: usize = 3;

/// Secret shares in three silos. The terminal shares the probe, and the tally learns only totals.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shared {}

/// One silo's two shares of a template.
#[derive(Clone, Debug)]
pub(super) struct Shares([Arc<Share>; 2]);

#[derive(Debug)]
struct Share {
    /// The share of the mask, then that of the signs.
    numbers: Box<[u32]>,
    fingerprint: u64,
}

struct Sharing {
    geometry: Geometry,
    joins: bool,
}

impl Assemble for Shared {
    fn assemble(&self, assembly: Assembly) -> Result<Scheme, DesignError> {
        let sharing = Sharing {
            geometry: assembly.geometry(),
            joins: assembly.must_join(),
        };
        assembly.store(sharing)
    }
}

impl Shares {
    fn deal(template: &Template, random: &mut Random) -> [Self; SILOS] {
        let signs = (0..template.geometry().bits()).map(|at| {
            template
                .get(at)
                .map_or(0, |bit| [u32::MAX, 1][usize::from(bit)])
        });
        let mut last: Box<[u32]> = template.mask().iter().map(u32::from).chain(signs).collect();
        let [first, second] = [(); 2].map(|()| {
            let mut numbers = vec![0_u32; last.len()].into_boxed_slice();
            random.fill(&mut numbers[..]);
            last.iter_mut()
                .zip(&numbers)
                .for_each(|(rest, share)| *rest = rest.wrapping_sub(*share));
            numbers
        });
        let shares = [first, second, last].map(|numbers| {
            Arc::new(Share {
                fingerprint: fingerprint(&numbers),
                numbers,
            })
        });
        std::array::from_fn(|silo| Self([shares[silo].clone(), shares[(silo + 1) % SILOS].clone()]))
    }

    /// The template if the silos hold all three shares between them, and otherwise nothing.
    fn join<'a>(
        geometry: Geometry,
        held: impl Iterator<Item = (usize, &'a Self)>,
    ) -> Option<Template> {
        let mut shares = [None; SILOS];
        for (silo, Self([own, next])) in held {
            // Copies differ if a silo lies. Each is believed about its own share, so all count alike.
            shares[silo] = Some(&own.numbers);
            shares[(silo + 1) % SILOS].get_or_insert(&next.numbers);
        }
        let (a, b, c, bits) = (shares[0]?, shares[1]?, shares[2]?, geometry.bits());
        let is_one = |at: usize| a[at].wrapping_add(b[at]).wrapping_add(c[at]) == 1;
        Some(Template::new(
            geometry,
            Bits::from_fn(bits, |at| is_one(bits + at)),
            Bits::from_fn(bits, is_one),
        ))
    }

    /// The signs, as if the third share were 0.
    pub(super) fn face_value(&self, geometry: Geometry) -> Template {
        let ([own, next], bits) = (&self.0, geometry.bits());
        let is_positive = |at: usize| {
            own.numbers[bits + at]
                .wrapping_add(next.numbers[bits + at])
                .cast_signed()
                > 0
        };
        Template::new(geometry, Bits::from_fn(bits, is_positive), Bits::ones(bits))
    }

    pub(super) fn bytes(&self) -> u64 {
        2 * size_of_val(&*self.0[0].numbers) as u64
    }

    #[cfg(test)]
    pub(super) fn numbers(&self) -> impl Iterator<Item = u32> + '_ {
        self.0
            .iter()
            .flat_map(|share| share.numbers.iter().copied())
    }
}

impl Hash for Shares {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0
            .iter()
            .for_each(|share| state.write_u64(share.fingerprint));
    }
}

impl Storage for Sharing {
    fn terms(&self) -> Terms {
        let (cutter, cost) = if self.joins {
            (Cutter::Tally, 1)
        } else {
            (Cutter::Terminal, 200)
        };
        Terms {
            silos: SILOS,
            replicas: 1,
            cutter,
            joins: self.joins,
            blind: !self.joins,
            skips_missing: false,
            cost,
        }
    }

    fn divide(&self, template: &Template, random: &mut Random) -> (Vec<Piece>, Layout) {
        let pieces = Shares::deal(template, random).map(|shares| Piece {
            content: Content::Shares(shares),
            blind: None,
        });
        (pieces.into(), Layout::default())
    }

    fn cut(&self, probes: &Arc<Batch>, _: &Layout, random: &mut Random) -> Vec<Query> {
        let mut deal = |probe| {
            probes
                .views(probe)
                .iter()
                .map(|view| Shares::deal(view, random))
                .collect()
        };
        let dealt: Vec<Vec<[Shares; SILOS]>> = (0..probes.len()).map(&mut deal).collect();
        let query = |silo: usize| {
            let held = dealt
                .iter()
                .map(|views| views.iter().map(|view| view[silo].clone()).collect());
            Query(Question::Shares {
                probes: held.collect(),
                rolling: probes.rolling(),
            })
        };
        (0..SILOS).map(query).collect()
    }

    fn count(&self, piece: &Piece, query: &Query) -> Counts {
        let (Content::Shares(Shares([own, next])), Question::Shares { probes, rolling }) =
            (&piece.content, &query.0)
        else {
            unreachable!("sharing makes only shares");
        };
        let both: Vec<u32> = own
            .numbers
            .iter()
            .zip(&next.numbers)
            .map(|(a, b)| a.wrapping_add(*b))
            .collect();
        let (bits, column) = (self.geometry.bits(), self.geometry.column_bits() as isize);
        let offsets: Vec<usize> = shifts(*rolling)
            .map(|by| (by * column).rem_euclid(bits as isize) as usize)
            .collect();
        Counts::from_fn(
            probes.len(),
            probes[0].len() * offsets.len(),
            |probe, alignment| {
                let Shares([probe_own, probe_next]) = &probes[probe][alignment / offsets.len()];
                let offset = offsets[alignment % offsets.len()];
                let [valid, agreement] = [0..bits, bits..2 * bits].map(|half| {
                let reference = [&both[half.clone()], &own.numbers[half.clone()]];
                let probe = [&probe_own.numbers[half.clone()], &probe_next.numbers[half]];
                dispatch!(crate::simd::level(), simd => rolled_products(simd, reference, probe, offset))
            });
                Count {
                    differing: valid.wrapping_sub(agreement),
                    valid,
                }
            },
        )
    }

    fn total(&self, counts: &[&Counts]) -> Counts {
        let sum = Counts::sum(counts);
        Counts::from_fn(sum.probes(), sum.alignments(), |probe, alignment| {
            let Count {
                differing: twice,
                valid,
            } = sum.get(probe, alignment);
            Count {
                differing: twice / 2,
                valid,
            }
        })
    }

    fn join(&self, exposure: &Exposure) -> Clue {
        let held = exposure
            .pieces
            .iter()
            .filter_map(|(&silo, piece)| match &piece.content {
                Content::Shares(shares) => Some((silo, shares)),
                Content::Bits { .. } => None,
            });
        Shares::join(self.geometry, held).map_or_else(|| Clue::nothing(self.geometry), Clue::whole)
    }

    fn overhear(&self, queries: &[(usize, &Query)]) -> Vec<Vec<Template>> {
        let held: Vec<(usize, &[Vec<Shares>])> = queries
            .iter()
            .filter_map(|(silo, query)| match &query.0 {
                Question::Shares { probes, .. } => Some((*silo, &**probes)),
                _ => None,
            })
            .collect();
        let Some((_, probes)) = held.first() else {
            return Vec::new();
        };
        let view = |probe: usize, view: usize| {
            Shares::join(
                self.geometry,
                held.iter()
                    .map(|(silo, probes)| (*silo, &probes[probe][view])),
            )
        };
        (0..probes.len())
            .filter_map(|probe| (0..probes[probe].len()).map(|at| view(probe, at)).collect())
            .collect()
    }
}

/// The sum of two dot products, with the probes rolled up by `offset`.
#[simd]
fn rolled_products<S: Simd>(
    _: S,
    reference: [&[u32]; 2],
    probe: [&[u32]; 2],
    offset: usize,
) -> u32 {
    let mut sum = 0_u32;
    for (reference, probe) in reference.into_iter().zip(probe) {
        let (stays, wraps) = probe.split_at(probe.len() - offset);
        for (reference, probe) in [(&reference[offset..], stays), (&reference[..offset], wraps)] {
            for (a, b) in reference.iter().zip(probe) {
                sum = sum.wrapping_add(a.wrapping_mul(*b));
            }
        }
    }
    sum
}
