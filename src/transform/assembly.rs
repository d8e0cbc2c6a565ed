//! Stacking transforms, and refusing stacks that make no sense.

use std::sync::Arc;

use super::{Bind, Defences, DesignError, Distort, Pipeline, Refine, Seal};
use crate::population::PublicEyes;
use crate::template::Geometry;

/// A transform as a scenario writes it, with its parameters.
pub trait Transform {
    /// Adds its layer, or says what is wrong and how to mend it.
    fn add_to(&self, assembly: Assembly) -> Result<Assembly, DesignError>;

    /// Whether it is tuned on public eyes.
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

/// A pipeline in the making.
pub struct Assembly {
    /// What the scheme must fit.
    pub setting: Setting,
    layers: Layers,
    /// The name and rank of the last layer.
    last: Option<(String, Rank)>,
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

    /// Whether no comparison can be made of the stored template's parts.
    pub fn must_join(&self) -> bool {
        let has_distance = self
            .distort
            .as_ref()
            .is_some_and(|distort| distort.distance().is_some());
        self.bind.is_some() || !self.seals.is_empty() || has_distance
    }
}

impl Assembly {
    /// Starts with no layers.
    pub fn new(setting: Setting) -> Self {
        Self {
            setting,
            layers: Layers::default(),
            last: None,
        }
    }

    /// The shape of what the next layer is given.
    pub fn geometry(&self) -> Geometry {
        self.layers.stored(self.setting.geometry)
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

    /// Whether a layer has improved the reference.
    pub(super) fn is_refined(&self) -> bool {
        self.layers.refine.is_some()
    }

    /// Whether a layer needs the stored template in one piece.
    pub(super) fn must_join(&self) -> bool {
        self.layers.must_join()
    }

    /// Whether there is no layer yet.
    pub(super) fn is_empty(&self) -> bool {
        self.last.is_none()
    }

    /// Adds a layer that improves the reference.
    pub fn refine(mut self, name: &str, layer: impl Refine) -> Result<Self, DesignError> {
        self.follow(name, Rank::Refine)?;
        let (needed, fewest) = (layer.captures(), self.setting.fewest_captures);
        if needed > fewest {
            return Err(DesignError::TooFewCaptures {
                layer: name.into(),
                needed,
                fewest,
            });
        }
        self.layers.refine = Some(Arc::new(layer));
        Ok(self)
    }

    /// Adds a layer that rewrites reference and probe under a token.
    pub fn distort(mut self, name: &str, layer: impl Distort) -> Result<Self, DesignError> {
        self.follow(name, Rank::Distort)?;
        self.layers.distort = Some(Arc::new(layer));
        Ok(self)
    }

    /// Adds a layer that binds a key.
    pub fn bind(mut self, name: &str, layer: impl Bind) -> Result<Self, DesignError> {
        let outer = self.last.clone();
        self.follow(name, Rank::Bind)?;
        if let Some(((outer, _), distort)) = outer.zip(self.layers.distort.as_ref())
            && (distort.metric().is_some() || distort.distance().is_some())
        {
            return Err(DesignError::UnfitForKey(outer));
        }
        self.layers.bind = Some(Arc::new(layer));
        Ok(self)
    }

    /// Adds a layer that the tally takes off before it matches.
    pub fn seal(mut self, name: &str, layer: impl Seal) -> Result<Self, DesignError> {
        self.follow(name, Rank::Seal)?;
        self.layers.seals.push(Arc::new(layer));
        Ok(self)
    }

    /// Ends the stack.
    pub fn finish(self) -> Result<Pipeline, DesignError> {
        self.setting
            .defences
            .check(self.layers.compared(self.setting.geometry))?;
        if self.setting.defences.cohort
            && (self.layers.distort.is_some() || self.layers.bind.is_some())
        {
            return Err(DesignError::CohortScheme);
        }
        Ok(Pipeline::new(self.setting, self.layers))
    }

    fn follow(&mut self, name: &str, rank: Rank) -> Result<(), DesignError> {
        match self.last.replace((name.into(), rank)) {
            Some((outer, before)) if before > rank => Err(DesignError::LayerOrder {
                outer,
                inner: name.into(),
            }),
            Some((outer, before)) if before == rank && rank != Rank::Seal => {
                Err(DesignError::SameJob {
                    outer,
                    inner: name.into(),
                })
            }
            _ => Ok(()),
        }
    }
}
