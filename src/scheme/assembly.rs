//! From a design to a scheme, refusing compositions that make no sense.

use std::sync::Arc;

use super::{Bind, Defences, DesignError, Distort, Refine, Scheme, Seal, Storage};
use crate::population::PublicEyes;
use crate::template::Geometry;

/// A design that can become a scheme.
pub trait Assemble {
    /// Adds this design's part, then hands over to its `then` or ends with [`Assembly::store`].
    /// The error says what is wrong and how to mend it.
    fn assemble(&self, assembly: Assembly) -> Result<Scheme, DesignError>;

    /// Whether it, or its `then`, is tuned on public eyes.
    fn learns(&self) -> bool {
        false
    }
}

/// What a scheme must fit.
#[derive(Clone, Debug)]
pub struct Setting {
    /// The shape of a capture.
    pub geometry: Geometry,
    /// Rotations tried, in columns each way.
    pub max_shift: usize,
    /// The fewest captures that any enrolled eye has.
    pub fewest_captures: usize,
    /// Whether captures come with their filter responses.
    pub has_responses: bool,
    /// The defences in force.
    pub defences: Defences,
    /// The eyes on which a scheme may be tuned.
    pub public: Arc<PublicEyes>,
}

/// The layers of a scheme, outermost first. Only this order makes sense.
#[derive(Clone, Default)]
pub(super) struct Layers {
    pub refine: Option<Arc<dyn Refine>>,
    pub distort: Option<Arc<dyn Distort>>,
    pub bind: Option<Arc<dyn Bind>>,
    pub seals: Vec<Arc<dyn Seal>>,
}

/// A scheme in the making.
pub struct Assembly {
    /// What the scheme must fit.
    pub setting: Setting,
    layers: Layers,
    /// The name and rank of the last layer.
    last: Option<(&'static str, Rank)>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Rank {
    Refine,
    Distort,
    Bind,
    Seal,
}

impl Layers {
    /// The shape of what is compared with probes, or bound to a key.
    pub fn compared(&self, captured: Geometry) -> Geometry {
        self.distort
            .as_ref()
            .map_or(captured, |distort| distort.geometry())
    }

    /// The shape of what goes to the silos.
    pub fn stored(&self, captured: Geometry) -> Geometry {
        let bound = self
            .bind
            .as_ref()
            .map_or(self.compared(captured), |bind| bind.geometry());
        self.seals.last().map_or(bound, |seal| seal.geometry())
    }

    /// Those that change a score. A key is bound to other bits if they are rewritten first.
    pub fn scoring(&self) -> Self {
        let mut layers = self.clone();
        layers.seals.retain(|seal| !seal.keeps_scores());
        let is_last = layers.bind.is_none() && layers.seals.is_empty();
        layers
            .distort
            .take_if(|distort| distort.keeps_scores() && is_last);
        layers
    }

    /// Whether the tally must have the stored template in one piece.
    pub fn must_join(&self) -> bool {
        self.bind.is_some() || !self.seals.is_empty()
    }
}

impl Assembly {
    /// Starts with no layers.
    pub fn new(setting: Setting) -> Self {
        Self::with_layers(setting, Layers::default())
    }

    pub(super) fn with_layers(setting: Setting, layers: Layers) -> Self {
        Self {
            setting,
            layers,
            last: None,
        }
    }

    /// The shape of what the next layer, or the storage, is given.
    pub fn geometry(&self) -> Geometry {
        self.layers.stored(self.setting.geometry)
    }

    /// The shifts at which the storage rolls probes: none, if a layer has dealt with rotation.
    pub fn rolling(&self) -> usize {
        if self.layers.distort.is_some() || self.must_join() {
            0
        } else {
            self.setting.max_shift
        }
    }

    /// How many shifts the matcher tries.
    pub(super) fn alignments(&self) -> usize {
        2 * self.setting.max_shift + 1
    }

    /// Refuses a part that reads filter responses, if the captures have none.
    pub fn needs_responses(&self, name: &'static str) -> Result<(), DesignError> {
        if self.setting.has_responses {
            Ok(())
        } else {
            Err(DesignError::NoResponses(name))
        }
    }

    /// Whether a layer needs the stored template in one piece at the tally.
    pub fn must_join(&self) -> bool {
        self.layers.must_join()
    }

    /// Whether there is no layer yet.
    pub fn is_empty(&self) -> bool {
        self.last.is_none()
    }

    /// Adds a layer that improves the reference.
    pub fn refine(mut self, name: &'static str, layer: impl Refine) -> Result<Self, DesignError> {
        self.follow(name, Rank::Refine)?;
        let (needed, fewest) = (layer.captures(), self.setting.fewest_captures);
        if needed > fewest {
            return Err(DesignError::TooFewCaptures {
                layer: name,
                needed,
                fewest,
            });
        }
        self.layers.refine = Some(Arc::new(layer));
        Ok(self)
    }

    /// Adds a layer that rewrites reference and probe under a token.
    pub fn distort(mut self, name: &'static str, layer: impl Distort) -> Result<Self, DesignError> {
        self.follow(name, Rank::Distort)?;
        self.layers.distort = Some(Arc::new(layer));
        Ok(self)
    }

    /// Adds a layer that binds a key.
    pub fn bind(mut self, name: &'static str, layer: impl Bind) -> Result<Self, DesignError> {
        self.follow(name, Rank::Bind)?;
        self.layers.bind = Some(Arc::new(layer));
        Ok(self)
    }

    /// Adds a layer that the tally takes off before it matches.
    pub fn seal(mut self, name: &'static str, layer: impl Seal) -> Result<Self, DesignError> {
        self.follow(name, Rank::Seal)?;
        self.layers.seals.push(Arc::new(layer));
        Ok(self)
    }

    /// Ends with the storage.
    pub fn store(self, storage: impl Storage) -> Result<Scheme, DesignError> {
        self.setting
            .defences
            .check(self.layers.compared(self.setting.geometry))?;
        if self.setting.defences.cohort
            && (self.layers.distort.is_some() || self.layers.bind.is_some())
        {
            return Err(DesignError::CohortScheme);
        }
        Ok(Scheme::new(self.setting, self.layers, Box::new(storage)))
    }

    fn follow(&mut self, name: &'static str, rank: Rank) -> Result<(), DesignError> {
        match self.last.replace((name, rank)) {
            Some((outer, before)) if before > rank => {
                Err(DesignError::LayerOrder { outer, inner: name })
            }
            Some((outer, before)) if before == rank && rank != Rank::Seal => {
                Err(DesignError::SameJob { outer, inner: name })
            }
            _ => Ok(()),
        }
    }
}
