//! A bounded, repeatable sample of a population, and what can be measured on it.

use std::sync::Arc;

use serde::Serialize;

use super::Population;
use crate::random::stream;
use crate::template::{Bits, Geometry, Metric, Site, Template};

const MAX_CAPTURES: usize = 4_096;
const MAX_CAPTURES_PER_EYE: usize = 16;
/// Large templates are sampled more thinly, down to two eyes of the largest.
const MAX_BITS: usize = 1 << 25;

/// The templates of some eyes, in random order. A small population is taken whole.
pub(super) struct Sample {
    pub(super) geometry: Geometry,
    pub(super) eyes: Vec<Vec<Arc<Template>>>,
}

/// The centre and width of a set of values.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spread {
    /// How many values there are.
    pub count: usize,
    /// Their mean.
    pub mean: f64,
    /// Their standard deviation, as the root of the mean square.
    pub deviation: f64,
}

impl Spread {
    /// Of the finite values, or `None` if there are none.
    pub(super) fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let values: Vec<f64> = values
            .into_iter()
            .filter(|value| value.is_finite())
            .collect();
        let count = values.len();
        let mean = values.iter().sum::<f64>() / count as f64;
        let squares: f64 = values
            .iter()
            .map(|value| (value - mean) * (value - mean))
            .sum();
        (count > 0).then(|| Self {
            count,
            mean,
            deviation: (squares / count as f64).sqrt(),
        })
    }

    pub(super) fn variance(self) -> f64 {
        self.deviation * self.deviation
    }
}

impl Sample {
    pub(super) fn of(population: &Population) -> Self {
        let geometry = population.geometry();
        let mut room = MAX_CAPTURES.min(MAX_BITS / geometry.bits());
        let random = &mut stream(0, "sample", &[]);
        let mut eyes = Vec::new();
        for eye in rand::seq::index::sample(random, population.eyes(), room.min(population.eyes()))
        {
            let captures = population.captures(eye).min(MAX_CAPTURES_PER_EYE);
            let Some(left) = room.checked_sub(captures) else {
                break;
            };
            room = left;
            eyes.push(
                (0..captures)
                    .map(|at| Arc::new(population.capture(eye, at).template))
                    .collect(),
            );
        }
        Self { geometry, eyes }
    }

    pub(super) fn templates(&self) -> impl Iterator<Item = &Template> {
        self.eyes.iter().flatten().map(|template| &**template)
    }

    /// How many fair coins would spread as unshifted impostor distances do. Each capture meets a
    /// capture of each of the next 64 eyes.
    pub(super) fn degrees_of_freedom(&self) -> Option<f64> {
        let mut distances = Vec::new();
        for (eye, captures) in self.eyes.iter().enumerate() {
            for others in self.eyes[eye + 1..].iter().take(64) {
                let counts = captures.iter().zip(others).map(|(a, b)| a.count(b));
                distances.extend(
                    counts.filter_map(|count| Metric::Hamming.score(count, self.geometry.bits())),
                );
            }
        }
        let spread = Spread::of(distances).filter(|spread| spread.deviation > 1e-9)?;
        Some(spread.mean * (1.0 - spread.mean) / spread.variance())
    }

    /// The share of valid bits in each group that `group` puts the sites in.
    pub(super) fn valid_by(&self, groups: usize, group: impl Fn(Site) -> usize) -> Vec<f64> {
        let group_of: Vec<usize> = self.geometry.sites().map(group).collect();
        let mut valid = vec![0_usize; groups];
        self.templates()
            .flat_map(|template| template.mask().indices())
            .for_each(|at| valid[group_of[at]] += 1);
        let size = self.templates().count().max(1) * self.geometry.bits() / groups;
        valid
            .into_iter()
            .map(|valid| valid as f64 / size as f64)
            .collect()
    }

    /// Agreements less disagreements, as a share of the valid pairs, between each bit at a site that
    /// is `from` and the bit `step` further on. `None` if no pair is valid.
    pub(super) fn correlation(&self, step: Site, from: impl Fn(Site) -> bool) -> Option<f64> {
        let back = -(self.geometry.index(step) as isize);
        let chosen: Bits = self.geometry.sites().map(from).collect();
        let (mut differing, mut valid) = (0.0, 0.0);
        for template in self.templates() {
            let mask = &template.mask().rotated(back) & &chosen;
            let count = template.count(&Template::new(
                self.geometry,
                template.code().rotated(back),
                mask,
            ));
            differing += f64::from(count.differing);
            valid += f64::from(count.valid);
        }
        (valid > 0.0).then(|| 1.0 - 2.0 * differing / valid)
    }

    /// The correlation of bits `lag` columns apart, in the first filter's planes.
    pub(super) fn along_rows(&self, lag: usize) -> Option<f64> {
        self.correlation(
            Site {
                plane: 0,
                row: 0,
                column: lag,
            },
            |site| site.plane < 2,
        )
    }

    /// The correlation of bits `lag` rows apart.
    pub(super) fn across_rows(&self, lag: usize) -> Option<f64> {
        self.correlation(
            Site {
                plane: 0,
                row: lag,
                column: 0,
            },
            |site| site.row + lag < self.geometry.rows(),
        )
    }

    /// The correlation of the first filter's real bits with its imaginary bits `lag` columns on.
    pub(super) fn between_planes(&self, lag: usize) -> Option<f64> {
        let paired = self.geometry.planes() > 1;
        self.correlation(
            Site {
                plane: 1,
                row: 0,
                column: lag,
            },
            |site| paired && site.plane == 0,
        )
    }
}

/// The share of a template's bits that are valid.
pub(super) fn valid_share(template: &Template) -> f64 {
    template.mask().count_ones() as f64 / template.geometry().bits() as f64
}
