//! One way to ask for captures, whether they are drawn or were loaded.

use std::sync::Arc;

use rand::Rng;

use super::generator::Generator;
use super::{Eye, Gallery, Synthetic};
use crate::random::stream;
use crate::template::{Capture, Geometry};

/// Numbered eyes with numbered captures. Cheap to clone. A number out of range panics.
///
/// ```
/// use irisilo::population::{Population, Synthetic};
/// use irisilo::template::Metric;
///
/// let population = Population::synthetic(&Synthetic::default(), 7);
/// let [first, second] = [0, 1].map(|capture| population.capture(0, capture).template);
/// assert!(second.compare(&first, 8, Metric::Hamming).unwrap().score < 0.4);
/// ```
#[derive(Clone, Debug)]
pub struct Population(Source);

#[derive(Clone, Debug)]
enum Source {
    Drawn {
        generator: Arc<Generator>,
        seed: u64,
        eyes: usize,
        prefix: &'static str,
    },
    Loaded {
        gallery: Arc<Gallery>,
        chosen: Arc<[usize]>,
    },
}

impl Population {
    /// Eyes that are drawn when asked for. The model must have passed [`Synthetic::validate`].
    pub fn synthetic(model: &Synthetic, seed: u64) -> Self {
        let generator = Arc::new(Generator::new(model));
        Self(Source::Drawn {
            generator,
            seed,
            eyes: model.eyes,
            prefix: "eye",
        })
    }

    /// Every eye of a gallery.
    pub fn loaded(gallery: Arc<Gallery>) -> Self {
        Self(Source::Loaded {
            chosen: (0..gallery.eyes.len()).collect(),
            gallery,
        })
    }

    /// The shape of every template.
    pub fn geometry(&self) -> Geometry {
        match &self.0 {
            Source::Drawn { generator, .. } => generator.geometry(),
            Source::Loaded { gallery, .. } => gallery.geometry,
        }
    }

    /// The number of eyes.
    pub fn eyes(&self) -> usize {
        match &self.0 {
            Source::Drawn { eyes, .. } => *eyes,
            Source::Loaded { chosen, .. } => chosen.len(),
        }
    }

    /// The number of captures of one eye.
    pub fn captures(&self, eye: usize) -> usize {
        match &self.0 {
            Source::Drawn { generator, .. } => generator.captures(),
            Source::Loaded { gallery, chosen } => gallery.eyes[chosen[eye]].captures.len(),
        }
    }

    /// What to call an eye.
    pub fn name(&self, eye: usize) -> String {
        match &self.0 {
            Source::Drawn { prefix, .. } => format!("{prefix}-{eye}"),
            Source::Loaded { gallery, chosen } => gallery.eyes[chosen[eye]].name.clone(),
        }
    }

    /// Whether every capture has the filter responses behind its bits.
    pub fn has_responses(&self) -> bool {
        let complete = |eye: &Eye| {
            eye.captures
                .iter()
                .all(|capture| capture.response.is_some())
        };
        match &self.0 {
            Source::Drawn { .. } => true,
            Source::Loaded { gallery, .. } => gallery.eyes.iter().all(complete),
        }
    }

    /// Whether the eyes come from the model, and so belong to nobody.
    pub fn is_synthetic(&self) -> bool {
        matches!(self.0, Source::Drawn { .. })
    }

    /// One capture. A synthetic one doesn't depend on how many eyes or captures there are.
    pub fn capture(&self, eye: usize, capture: usize) -> Capture {
        assert!(
            eye < self.eyes() && capture < self.captures(eye),
            "no capture {capture} of eye {eye}"
        );
        match &self.0 {
            Source::Drawn {
                generator, seed, ..
            } => generator.capture(&generator.iris(*seed, eye), capture),
            Source::Loaded { gallery, chosen } => {
                gallery.eyes[chosen[eye]].captures[capture].clone()
            }
        }
    }

    /// Every capture of one eye, for less work than asking for each.
    pub fn eye(&self, eye: usize) -> Vec<Capture> {
        assert!(eye < self.eyes(), "no eye {eye}");
        match &self.0 {
            Source::Drawn {
                generator, seed, ..
            } => {
                let iris = generator.iris(*seed, eye);
                (0..generator.captures())
                    .map(|capture| generator.capture(&iris, capture))
                    .collect()
            }
            Source::Loaded { gallery, chosen } => gallery.eyes[chosen[eye]].captures.clone(),
        }
    }

    /// The eyes to enrol, and `public_eyes` others.
    ///
    /// A synthetic population keeps all its eyes and draws more. A loaded one sets a seeded choice
    /// aside (all, if it has no more), and both parts keep their order.
    pub fn split(&self, public_eyes: usize, seed: u64) -> (Self, Self) {
        match &self.0 {
            Source::Drawn {
                generator,
                seed: own,
                ..
            } => {
                let (generator, seed) = (
                    generator.clone(),
                    stream(seed, "public eyes", &[*own]).next_u64(),
                );
                (
                    self.clone(),
                    Self(Source::Drawn {
                        generator,
                        seed,
                        eyes: public_eyes,
                        prefix: "public",
                    }),
                )
            }
            Source::Loaded { gallery, chosen } => {
                let mut order = chosen.to_vec();
                order.sort_by_cached_key(|&eye| {
                    stream(seed, "public eyes", &[eye as u64]).next_u64()
                });
                let (public, enrolled) = order.split_at_mut(public_eyes.min(chosen.len()));
                let part = |eyes: &mut [usize]| {
                    eyes.sort_unstable();
                    Self(Source::Loaded {
                        gallery: gallery.clone(),
                        chosen: (&*eyes).into(),
                    })
                };
                (part(enrolled), part(public))
            }
        }
    }
}
