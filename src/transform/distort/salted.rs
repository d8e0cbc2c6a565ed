//! An invertible keyed distortion.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use crate::lanes::{slice, transpose};
use crate::template::{Bits, Capture, Geometry, Template};
use crate::transform::{Assembly, Batch, DesignError, Distort, Secret, Transform};

/// Flips the bits by a pad, and shuffles them with their mask, both drawn from the token.
/// Distances stay exactly as they were.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Salted<Then> {
    /// What stores the result.
    pub then: Box<Then>,
}

struct Salting {
    geometry: Geometry,
    alignments: usize,
}

struct Salt {
    pad: Bits,
    /// Where each stored bit comes from.
    sources: Vec<u32>,
}

impl<Then> Transform for Salted<Then> {
    fn add_to(&self, assembly: Assembly) -> Result<Assembly, DesignError> {
        let salting = Salting {
            geometry: assembly.geometry(),
            alignments: assembly.alignments(),
        };
        assembly.distort("Salted", salting)
    }
}

impl Distort for Salting {
    fn geometry(&self) -> Geometry {
        self.geometry
    }

    fn keeps_scores(&self) -> bool {
        true
    }

    fn reference(&self, capture: &Capture, token: Secret) -> Template {
        Salt::new(self.geometry, token)
            .apply(std::slice::from_ref(&capture.template))
            .remove(0)
    }

    fn probes(&self, batch: &Batch, token: Secret) -> Vec<Vec<Template>> {
        let rolled: Vec<Template> = (0..batch.len())
            .flat_map(|probe| batch.alignments(probe))
            .collect();
        let (each, mut salted) = (
            rolled.len() / batch.len(),
            Salt::new(self.geometry, token).apply(&rolled).into_iter(),
        );
        (0..batch.len())
            .map(|_| salted.by_ref().take(each).collect())
            .collect()
    }

    fn undo(&self, rewritten: &Template, token: Secret) -> Option<Template> {
        let (Salt { pad, sources }, mut template) = (
            Salt::new(self.geometry, token),
            Template::blank(self.geometry),
        );
        for at in rewritten.mask().indices() {
            template.set(
                sources[at] as usize,
                Some(rewritten.code().get(at) ^ pad.get(at)),
            );
        }
        Some(template)
    }

    fn cost(&self) -> f64 {
        (self.geometry.bits() * self.alignments) as f64 / 64.0
    }
}

impl Salt {
    fn new(geometry: Geometry, token: Secret) -> Self {
        let (random, mut sources) = (
            &mut token.stream("salt", 0),
            Vec::from_iter(0..geometry.bits() as u32),
        );
        sources.shuffle(random);
        Self {
            pad: Bits::random(geometry.bits(), random),
            sources,
        }
    }

    fn apply(&self, templates: &[Template]) -> Vec<Template> {
        let rows: Vec<&[u64]> = templates
            .iter()
            .flat_map(|each| [each.code().words(), each.mask().words()])
            .collect();
        let words = dispatch!(crate::simd::level(), simd => gather(simd, &rows, &self.sources));
        let (geometry, len) = (templates[0].geometry(), rows[0].len());
        let salted = |both: &[u64]| {
            let (code, mask) = both.split_at(len);
            let padded = code
                .iter()
                .zip(self.pad.words())
                .zip(mask)
                .map(|((code, pad), mask)| (code ^ pad) & mask);
            let bits = geometry.bits();
            Template::new(
                geometry,
                Bits::from_words(padded, bits),
                Bits::from_words(mask.iter().copied(), bits),
            )
        };
        words.chunks(2 * len).map(salted).collect()
    }
}

/// The words of each row in turn, with bit `n` taken from bit `sources[n]`. Rows are sliced across
/// the lanes, so that one move serves them all.
#[simd]
fn gather<S: Simd>(simd: S, rows: &[&[u64]], sources: &[u32]) -> Vec<u64> {
    let (len, width) = (rows[0].len(), S::u64s::LEN);
    let (mut gathered, mut sliced) = (vec![0; rows.len() * len], Vec::with_capacity(64 * len));
    for (rows, gathered) in rows
        .chunks(64 * width)
        .zip(gathered.chunks_mut(64 * width * len))
    {
        sliced.clear();
        for word in 0..len {
            sliced.extend(slice::<S, S::u64s>(simd, rows.iter().map(|row| row[word])));
        }
        for (word, sources) in sources.chunks(64).enumerate() {
            let mut square = [S::u64s::splat(simd, 0); 64];
            for (bit, &source) in square.iter_mut().zip(sources) {
                *bit = sliced[source as usize];
            }
            transpose(simd, &mut square);
            for (lane, row) in gathered.chunks_mut(len).enumerate() {
                row[word] = square[lane / width].as_slice()[lane % width];
            }
        }
    }
    gathered
}
