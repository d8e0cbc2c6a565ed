//! Opening a scenario's population, and setting public eyes aside.

use std::path::Path;
use std::sync::Arc;

use crate::population::{Gallery, LoadOptions, Population, Synthetic, load};
use crate::scenario::{Error, Eyes, Options};
use crate::sim::fingerprint;
use crate::template::Capture;

/// Drawn only when something asks for them.
const SYNTHETIC_PUBLIC_EYES: usize = 1000;
/// A rehearsal needs some to learn from, and some to attack.
pub const FEWEST_PUBLIC_EYES: usize = 4;

pub enum Source {
    Synthetic(Synthetic),
    Loaded {
        gallery: Arc<Gallery>,
        public_eyes: Option<usize>,
        notes: Vec<String>,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum TooFewEyes {
    #[error("`public_eyes` takes all {0} eyes, and leaves none to enrol")]
    ToEnrol(usize),
    #[error(
        "an attack or defence here learns from public eyes, and needs at least {FEWEST_PUBLIC_EYES}, not {0}; raise `public_eyes`, or bring more eyes"
    )]
    ToLearnFrom(usize),
}

impl Source {
    pub fn open(eyes: &Eyes, folder: &Path, options: &Options) -> Result<Self, Error> {
        match *eyes {
            Eyes::Synthetic(ref model) => Ok(Self::Synthetic(model.clone())),
            Eyes::Files {
                ref path,
                public_eyes,
                rows,
                columns,
            } => {
                let progress = |done, total| (options.progress)("Loading", done, total);
                let loaded = load(
                    &folder.join(path),
                    &LoadOptions {
                        rows,
                        columns,
                        ..LoadOptions::default()
                    },
                    &progress,
                )?;
                Ok(Self::Loaded {
                    gallery: Arc::new(loaded.gallery),
                    public_eyes,
                    notes: loaded.notes,
                })
            }
        }
    }

    pub fn with_public_eyes(&self, public_eyes: Option<usize>) -> Self {
        match self {
            Self::Synthetic(model) => Self::Synthetic(Synthetic {
                public_eyes,
                ..model.clone()
            }),
            Self::Loaded { gallery, notes, .. } => Self::Loaded {
                gallery: gallery.clone(),
                public_eyes,
                notes: notes.clone(),
            },
        }
    }

    pub fn population(&self, seed: u64) -> Population {
        match self {
            Self::Synthetic(model) => Population::synthetic(model, seed),
            Self::Loaded { gallery, .. } => Population::loaded(gallery.clone()),
        }
    }

    /// The eyes to enrol, and the public ones.
    pub fn split(&self, seed: u64, learns: bool) -> Result<(Population, Population), TooFewEyes> {
        let (enrolled, public) = self.population(seed).split(self.public_eyes(learns), seed);
        if enrolled.eyes() == 0 {
            Err(TooFewEyes::ToEnrol(public.eyes()))
        } else if learns && public.eyes() < FEWEST_PUBLIC_EYES {
            Err(TooFewEyes::ToLearnFrom(public.eyes()))
        } else {
            Ok((enrolled, public))
        }
    }

    pub fn notes(&self, learns: bool) -> Vec<String> {
        let Self::Loaded { gallery, notes, .. } = self else {
            return Vec::new();
        };
        let (public, all) = (self.public_eyes(learns), gallery.eyes.len());
        let set_aside = (public > 0).then(|| {
            format!(
                "{public} of the {all} eyes are set aside as public eyes, and are not enrolled."
            )
        });
        notes.iter().cloned().chain(set_aside).collect()
    }

    /// Of the templates and responses that were loaded.
    pub fn bytes(&self) -> usize {
        let Self::Loaded { gallery, .. } = self else {
            return 0;
        };
        let captures = gallery.eyes.iter().flat_map(|eye| &eye.captures);
        let responses = |capture: &Capture| capture.response.as_deref().map_or(0, size_of_val);
        captures
            .map(|capture| gallery.geometry.bits() / 4 + responses(capture))
            .sum()
    }

    /// Tells a replay whether loaded files have changed.
    pub fn fingerprint(&self) -> Option<u64> {
        let Self::Loaded { gallery, .. } = self else {
            return None;
        };
        Some(fingerprint(
            gallery
                .eyes
                .iter()
                .map(|eye| &eye.captures)
                .collect::<Vec<_>>(),
        ))
    }

    fn public_eyes(&self, learns: bool) -> usize {
        match self {
            Self::Synthetic(model) => model.public_eyes.unwrap_or(SYNTHETIC_PUBLIC_EYES),
            Self::Loaded {
                gallery,
                public_eyes,
                ..
            } => public_eyes.unwrap_or(if learns { gallery.eyes.len() / 2 } else { 0 }),
        }
    }
}
