//! S-Iris encoding: the signs of keyed orthonormal projections of the filter output.

use serde::{Deserialize, Serialize};

use super::projection::{Projection, beyond};
use crate::range::within;
use crate::template::{Bits, Capture, Geometry, Template, shifts};
use crate::transform::{Assembly, Batch, DesignError, Distort, Secret, Transform};

/// Projects the features on orthonormal vectors that are drawn from the token, masks the weak
/// products, and keeps the signs of the others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SIris<Then> {
    /// What is projected.
    pub features: Features,
    /// The bits of the code. By default one for each feature.
    pub projections: Option<usize>,
    /// Products within so many standard deviations of zero are dropped.
    pub weak: f64,
    /// What stores the result.
    pub then: Box<Then>,
}

/// What S-Iris projects. Masked features are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Features {
    /// As published: the magnitude of each complex response, less the mean of its ring.
    Magnitudes,
    /// The responses themselves, which keep the phase.
    Responses,
}

impl<Then: Default> Default for SIris<Then> {
    fn default() -> Self {
        Self {
            features: Features::Magnitudes,
            projections: None,
            weak: 0.5,
            then: Box::default(),
        }
    }
}

struct Projector {
    features: Features,
    weak: f32,
    captured: Geometry,
    /// The features in one column.
    height: usize,
    code: Geometry,
    max_shift: usize,
}

impl<Then> Transform for SIris<Then> {
    fn add_to(&self, assembly: Assembly) -> Result<Assembly, DesignError> {
        let (captured, max_shift) = (assembly.setting.geometry, assembly.setting.max_shift);
        assembly.needs_responses("SIris")?;
        let height = match self.features {
            Features::Responses => captured.column_bits(),
            Features::Magnitudes if captured.planes().is_multiple_of(2) => {
                captured.column_bits() / 2
            }
            Features::Magnitudes => return Err(DesignError::UnpairedPlanes),
        };
        let projections = self.projections.unwrap_or(height * captured.columns());
        within("projections", projections, 1..=height * captured.columns())?;
        within("weak", self.weak, 0.0..=3.0)?;
        let code = Geometry::new(1, 1, projections)?;
        let projector = Projector {
            features: self.features,
            weak: self.weak as f32,
            captured,
            height,
            code,
            max_shift,
        };
        if assembly.is_refined() {
            return Err(DesignError::SIrisRefined);
        }
        assembly.distort("SIris", projector)
    }
}

impl Distort for Projector {
    fn geometry(&self) -> Geometry {
        self.code
    }

    fn reads_responses(&self) -> bool {
        true
    }

    fn reference(&self, capture: &Capture, token: Secret) -> Template {
        self.encode(
            &capture.template,
            capture.response.as_deref(),
            &self.projection(token),
            0,
        )
        .remove(0)
    }

    fn probes(&self, batch: &Batch, token: Secret) -> Vec<Vec<Template>> {
        let projection = self.projection(token);
        let encode = |probe| {
            self.encode(
                batch.template(probe),
                batch.response(probe),
                &projection,
                self.max_shift,
            )
        };
        (0..batch.len()).map(encode).collect()
    }

    /// Magnitudes show none of the bits, which are phases.
    fn undo(&self, rewritten: &Template, token: Secret) -> Option<Template> {
        Some(match self.features {
            Features::Responses => self.preimage(rewritten, token, self.captured).template,
            Features::Magnitudes => Template::blank(self.captured),
        })
    }

    fn preimage(&self, rewritten: &Template, token: Secret, _: Geometry) -> Capture {
        let signs: Vec<f32> = (0..self.code.bits())
            .map(|at| sign(rewritten.get(at)))
            .collect();
        let mut features = self.projection(token).invert(&signs);
        features.truncate(self.height * self.captured.columns());
        let response: Vec<f32> = match self.features {
            Features::Responses => features,
            Features::Magnitudes => {
                let (lowest, rows) = (
                    features.iter().copied().fold(0.0, f32::min),
                    self.captured.rows(),
                );
                let with_phase_zero = features.chunks(rows).flat_map(|real| {
                    real.iter()
                        .map(|feature| feature - lowest)
                        .chain(std::iter::repeat_n(0.0, rows))
                });
                with_phase_zero.collect()
            }
        };
        let (code, mask) = (
            Bits::from_fn(response.len(), |at| response[at] > 0.0),
            Bits::ones(response.len()),
        );
        Capture {
            template: Template::new(self.captured, code, mask),
            response: Some(response.into()),
        }
    }

    fn cost(&self) -> f64 {
        let len = Projection::len_for(self.height * self.captured.columns());
        (len * len.ilog2() as usize * (2 * self.max_shift + 1)) as f64 / 160.0
    }
}

impl Projector {
    fn projection(&self, token: Secret) -> Projection {
        Projection::new(
            self.height * self.captured.columns(),
            &mut token.stream("projection", 0),
        )
    }

    /// The code at each shift.
    fn encode(
        &self,
        template: &Template,
        response: Option<&[f32]>,
        projection: &Projection,
        max_shift: usize,
    ) -> Vec<Template> {
        let features = match response {
            Some(response) => self.features(template.mask(), response),
            None => self.features(template.mask(), &likely_response(template)),
        };
        let energy: f32 = features.iter().map(|feature| feature * feature).sum();
        let bound = self.weak * (energy / Projection::len_for(features.len()) as f32).sqrt();
        let twice = features.repeat(2);
        let at_shift = |shift: isize| {
            let start =
                (-shift * self.height as isize).rem_euclid(features.len() as isize) as usize;
            let [above, below] = beyond(
                &projection.apply(&twice[start..][..features.len()]),
                bound,
                self.code.bits(),
            );
            let strong = &above | &below;
            Template::new(self.code, above, strong)
        };
        shifts(max_shift).map(at_shift).collect()
    }

    /// Column by column.
    fn features(&self, mask: &Bits, response: &[f32]) -> Vec<f32> {
        if self.features == Features::Responses {
            return response
                .iter()
                .zip(mask.iter())
                .map(|(&part, valid)| if valid { part } else { 0.0 })
                .collect();
        }
        let rows = self.captured.rows();
        let magnitude = |real: usize| {
            let (a, b) = (response[real], response[real + rows]);
            (mask.get(real) && mask.get(real + rows)).then(|| (a * a + b * b).sqrt())
        };
        let reals = (0..response.len())
            .step_by(2 * rows)
            .flat_map(|first| first..first + rows);
        let magnitudes: Vec<Option<f32>> = reals.map(magnitude).collect();
        let mean = |ring: usize| {
            let valid = magnitudes[ring..].iter().step_by(self.height).flatten();
            valid.clone().sum::<f32>() / valid.count() as f32
        };
        let means: Vec<f32> = (0..self.height).map(mean).collect();
        let centred = magnitudes.iter().zip(means.iter().cycle());
        centred
            .map(|(magnitude, mean)| magnitude.map_or(0.0, |magnitude| magnitude - mean))
            .collect()
    }
}

fn sign(bit: Option<bool>) -> f32 {
    bit.map_or(0.0, |bit| if bit { 1.0 } else { -1.0 })
}

/// For a forgery that is only bits: a response is strong where its neighbours in the ring agree with it.
fn likely_response(template: &Template) -> Vec<f32> {
    let (before, after) = (template.rolled(1), template.rolled(-1));
    let each = |at| 3.0 * sign(template.get(at)) + sign(before.get(at)) + sign(after.get(at));
    (0..template.geometry().bits()).map(each).collect()
}
