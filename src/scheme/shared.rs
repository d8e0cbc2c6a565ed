//! Reference and probe both secret-shared among three silos.
//!
//! A template is two vectors of integers modulo 2^32: its mask, and its signs (+1, -1, or 0 where
//! masked). Masks multiply to the valid count, and signs to valid - 2 * differing. Each vector is
//! the sum of three random ones, and silo `i` holds numbers `i` and `i + 1`. Between them the silos
//! can form all nine products of shares, and no one silo's view depends on the template.

use std::sync::Arc;

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use serde::{Deserialize, Serialize};

use super::shares::{SILOS, Shares};
use super::storage::{Content, Question};
use super::{
    Assemble, Assembly, Batch, Clue, Cutter, DesignError, Exposure, Layout, Piece, Query, Scheme,
    Storage, Terms,
};
use crate::random::Random;
use crate::template::{Count, Counts, Geometry, Template, shifts};

/// Secret shares in three silos. The terminal shares the probe, and the tally learns only totals.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shared {}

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
