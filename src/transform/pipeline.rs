//! A finished stack of layers, and what follows from it.

use super::assembly::Layers;
use super::{Bind, Distort, Refine, Secret, Setting};
use crate::template::{Geometry, Metric};

/// Refining a reference is dear from so many plain comparisons on.
const DEAR_REFINEMENT: f64 = 1e5;

/// All of a scheme but its protocol: how a reference is made and protected, and how a probe is scored.
#[derive(Clone)]
pub struct Pipeline {
    pub(super) setting: Setting,
    pub(super) layers: Layers,
    needs_possession: bool,
}

impl Pipeline {
    pub(super) fn new(setting: Setting, layers: Layers) -> Self {
        Self {
            setting,
            layers,
            needs_possession: false,
        }
    }

    /// The same, where each user holds a device without which nobody can log in as them. The
    /// record's token then stands for that device: it can be stolen, but not copied by a terminal.
    pub fn needing_possession(self) -> Self {
        Self {
            needs_possession: true,
            ..self
        }
    }

    /// Only the layers that change scores.
    pub(crate) fn scoring(&self) -> Self {
        Self::new(self.setting.clone(), self.layers.scoring())
    }

    /// What it was made to fit, and its defences.
    pub fn setting(&self) -> &Setting {
        &self.setting
    }

    /// Its layer that improves the reference, if any.
    pub fn refinement(&self) -> Option<&dyn Refine> {
        self.layers.refine.as_deref()
    }

    /// Its layer that rewrites under a token, if any.
    pub fn distortion(&self) -> Option<&dyn Distort> {
        self.layers.distort.as_deref()
    }

    /// Its layer that binds a key, if any. Such a scheme has no score.
    pub fn binding(&self) -> Option<&dyn Bind> {
        self.layers.bind.as_deref()
    }

    /// The length of the key that a match releases in place of a score.
    pub fn key_bits(&self) -> Option<usize> {
        self.binding().map(Bind::key_bits)
    }

    /// The shape of what is compared with probes.
    pub fn compared(&self) -> Geometry {
        self.layers.compared(self.setting.geometry)
    }

    /// The shape of what is stored.
    pub fn stored(&self) -> Geometry {
        self.layers.stored(self.setting.geometry)
    }

    /// Whether only a party that has the whole stored template can compare a probe with it.
    pub fn must_join(&self) -> bool {
        self.layers.must_join()
    }

    /// The shifts at which stored bits meet a probe: none, if a layer has dealt with rotation.
    pub fn rolling(&self) -> usize {
        if self.layers.distort.is_some() || self.must_join() {
            0
        } else {
            self.setting.max_shift
        }
    }

    /// Whether it scores exactly as a bare template does.
    pub fn is_plain(&self) -> bool {
        let layers = self.layers.scoring();
        layers.refine.is_none() && layers.distort.is_none() && !layers.must_join()
    }

    /// Whether each bit of a capture counts once, against one bit of the reference.
    pub fn compares_bits(&self) -> bool {
        self.binding().is_none() && self.distortion().is_none_or(Distort::keeps_scores)
    }

    /// The metric that it uses when a rule asks for this one.
    pub fn metric(&self, asked: Metric) -> Metric {
        self.distortion().and_then(Distort::metric).unwrap_or(asked)
    }

    /// How many captures a reference is built from.
    pub fn captures(&self) -> usize {
        self.refinement().map_or(1, Refine::captures)
    }

    /// Whether users hold tokens.
    pub fn has_tokens(&self) -> bool {
        self.reads_token() || self.needs_possession
    }

    /// Whether the terminal reads the token, so that a tap there can copy it.
    pub fn reads_token(&self) -> bool {
        self.layers.distort.is_some() || self.sends_token()
    }

    /// Whether the token must go to whoever opens the stored template.
    pub fn sends_token(&self) -> bool {
        self.layers.seals.iter().any(|seal| seal.uses_token())
    }

    /// Whether a claim lacks the user's device, and so must fail whatever its probes.
    pub(crate) fn lacks_device(&self, presented: Option<Secret>, issued: Option<Secret>) -> bool {
        self.needs_possession && presented != issued
    }

    /// Whether what is stored is a template with a watermark in its bits.
    pub fn has_mark(&self) -> bool {
        self.layers
            .seals
            .last()
            .is_some_and(|seal| !seal.keeps_scores())
    }

    /// Whether the tally holds a key.
    pub fn has_keys(&self) -> bool {
        !self.layers.seals.is_empty()
    }

    /// Whether it reads the filter responses of probes.
    pub fn reads_responses(&self) -> bool {
        self.distortion().is_some_and(Distort::reads_responses)
    }

    /// Roughly how many plain comparisons of 2,048 bits at 17 shifts one comparison costs, if the
    /// protocol makes counting so many times dearer.
    pub(crate) fn comparison_cost(&self, counting: f64) -> f64 {
        let shifts = (2 * self.setting.max_shift + 1) as f64;
        let size = self.compared().bits() as f64 * shifts / (2048.0 * 17.0);
        let layers = self.distortion().map_or(0.0, Distort::cost)
            + self.binding().map_or(0.0, Bind::cost) * shifts;
        size * counting + layers
    }

    /// The same, for making one reference from its captures.
    pub(crate) fn refinement_cost(&self) -> f64 {
        self.refinement().map_or(0.0, Refine::cost)
    }

    /// Whether enrolling or attacking a record takes so long that a rehearsal should have few.
    pub(crate) fn is_dear(&self) -> bool {
        self.binding().is_some() || self.refinement_cost() > DEAR_REFINEMENT
    }
}
