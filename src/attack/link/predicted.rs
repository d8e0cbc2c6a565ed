//! Linking partial leaks, even where they hardly overlap.

use serde::{Deserialize, Serialize};

use super::Linker;
use crate::attack::Access;
use crate::attack::forger::Belief;
use crate::population::{Field, Texture};
use crate::scheme::{Exposure, Scheme};

/// Predicts each reference from its leak, as `Learned` does, and correlates the two predictions.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Predicted {}

/// How a reference is expected to differ from a stranger's, scaled to length 1.
pub struct Prediction(Field);

impl Linker for Predicted {
    type Trace = Prediction;

    fn trace(&self, scheme: &Scheme, record: u32, exposure: &Exposure) -> Option<Prediction> {
        let clue = scheme.reference_clue(record, exposure, None);
        let clue = clue.filter(|clue| clue.bits.geometry() == scheme.setting().geometry)?;
        let texture = Texture::of(&scheme.setting().public);
        let Belief { mean, validity, .. } = Belief::all(&texture, &[clue], 0).swap_remove(0);
        let surprise = mean.plus(-1.0, &texture.mean.times(&validity));
        let length = surprise.dot(&surprise).sqrt();
        (length > 0.0).then(|| Prediction(surprise.map(|cell| cell / length)))
    }

    fn distance(&self, scheme: &Scheme, old: &Prediction, new: &Prediction) -> Option<f64> {
        let reach = scheme
            .setting()
            .max_shift
            .min(old.0.geometry().columns() / 2);
        let best = old
            .0
            .lagged_dots(&new.0, reach)
            .into_iter()
            .max_by(f32::total_cmp)?;
        Some(f64::from((1.0 - best) / 2.0).max(0.0))
    }

    fn objection(&self, _: &Access, scheme: &Scheme) -> Option<String> {
        (scheme.pieces() == 1)
            .then(|| "one silo leaks all or nothing, so there is nothing to predict".into())
    }

    fn cost(&self, scheme: &Scheme) -> f64 {
        scheme.setting().geometry.bits() as f64 / 2.0
    }
}
