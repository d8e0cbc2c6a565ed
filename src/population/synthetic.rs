//! The parameters of synthetic eyes. `docs/population.md` explains the model.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::range::{OutOfRange, within};
use crate::template::{Geometry, GeometryError};

/// A model of eyes and of the camera that looks at them.
///
/// No parameter but the geometry counts rows or columns, so a larger template samples the same
/// kind of eye more finely.
#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
#[serde(default, deny_unknown_fields)]
pub struct Synthetic {
    /// Eyes that can be enrolled.
    pub eyes: usize,
    /// Captures of each eye.
    pub captures: usize,
    /// Further eyes that are never enrolled, from which attackers learn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub public_eyes: Option<usize>,
    /// Bit planes: a real and an imaginary one for each filter.
    pub planes: usize,
    /// Rings, from the pupil outwards.
    pub rows: usize,
    /// Steps round the eye.
    pub columns: usize,
    /// The median strength of a capture's noise, where the eye's texture has strength 1.
    pub noise: f64,
    /// The mean share of bits under the eyelids.
    pub occlusion: f64,
    /// The standard deviation of a capture's rotation, in degrees.
    pub rotation: f64,
    /// How many of the first filter's wavelengths go round the eye.
    pub cycles: f64,
    /// The standard deviation of the logarithm of `cycles` between eyes, as some are coarser than others.
    pub cycles_spread: f64,
    /// The filters' bandwidth. Smaller is wider.
    pub sigma_on_f: f64,
    /// The correlation of texture, and of noise, between rings an eighth of the iris apart.
    pub row_correlation: f64,
    /// The standard deviation of the logarithm of the noise's strength.
    pub noise_spread: f64,
    /// The part of that variance which lies between eyes, not between captures of one eye.
    pub noise_per_eye: f64,
    /// The standard deviation of the logarithm of the occluded share.
    pub occlusion_spread: f64,
    /// The part of that variance which lies between eyes, not between captures of one eye.
    pub occlusion_per_eye: f64,
    /// The most that any capture is occluded.
    pub max_occlusion: f64,
    /// The part of the occluded bits that lies under the upper lid.
    pub upper_lid: f64,
}

impl Default for Synthetic {
    fn default() -> Self {
        Self {
            eyes: 120,
            captures: 8,
            public_eyes: None,
            planes: 2,
            rows: 8,
            columns: 128,
            noise: 0.73,
            occlusion: 0.195,
            rotation: 2.0,
            cycles: 10.4,
            cycles_spread: 0.05,
            sigma_on_f: 0.5,
            row_correlation: 0.34,
            noise_spread: 0.2,
            noise_per_eye: 0.5,
            occlusion_spread: 0.78,
            occlusion_per_eye: 0.67,
            max_occlusion: 0.6,
            upper_lid: 0.85,
        }
    }
}

/// What is wrong with a model's parameters.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[expect(missing_docs, reason = "each variant's message explains it")]
pub enum ModelError {
    #[error(transparent)]
    OutOfRange(#[from] OutOfRange),
    #[error(transparent)]
    Geometry(#[from] GeometryError),
    #[error("`occlusion` is {mean}, above `max_occlusion` of {most}; raise that too")]
    OcclusionAboveMax { mean: f64, most: f64 },
}

impl ModelError {
    /// The field of [`Synthetic`] to point at.
    pub fn field(&self) -> &'static str {
        match self {
            Self::OutOfRange(fault) => fault.field,
            Self::Geometry(_) => "rows",
            Self::OcclusionAboveMax { .. } => "occlusion",
        }
    }
}

impl Synthetic {
    /// The most eyes, and the most public eyes.
    pub const MAX_EYES: usize = 10_000_000;
    /// The most captures of an eye.
    pub const MAX_CAPTURES: usize = 1_000;
    /// The most planes.
    pub const MAX_PLANES: usize = 64;
    /// The most rows, and the most columns. The time to filter a row grows with the square of its length.
    pub const MAX_SIDE: usize = 4_096;

    /// Names the first field that is out of range, with the cause and the valid range.
    pub fn validate(&self) -> Result<(), ModelError> {
        within("eyes", self.eyes, 1..=Self::MAX_EYES)?;
        within("captures", self.captures, 1..=Self::MAX_CAPTURES)?;
        within(
            "public_eyes",
            self.public_eyes.unwrap_or(0),
            0..=Self::MAX_EYES,
        )?;
        within("planes", self.planes, 1..=Self::MAX_PLANES)?;
        within("rows", self.rows, 1..=Self::MAX_SIDE)?;
        within("columns", self.columns, 1..=Self::MAX_SIDE)?;
        Geometry::new(self.planes, self.rows, self.columns)?;
        within("noise", self.noise, 0.0..=10.0)?;
        within("occlusion", self.occlusion, 0.0..=1.0)?;
        within("rotation", self.rotation, 0.0..=180.0)?;
        within("cycles", self.cycles, 1.0..=1_000.0)?;
        within("cycles_spread", self.cycles_spread, 0.0..=0.5)?;
        within("sigma_on_f", self.sigma_on_f, 0.1..=0.9)?;
        within("row_correlation", self.row_correlation, 0.0..=1.0)?;
        within("noise_spread", self.noise_spread, 0.0..=2.0)?;
        within("noise_per_eye", self.noise_per_eye, 0.0..=1.0)?;
        within("occlusion_spread", self.occlusion_spread, 0.0..=2.0)?;
        within("occlusion_per_eye", self.occlusion_per_eye, 0.0..=1.0)?;
        within("max_occlusion", self.max_occlusion, 0.0..=1.0)?;
        within("upper_lid", self.upper_lid, 0.0..=1.0)?;
        if self.occlusion > self.max_occlusion {
            let (mean, most) = (self.occlusion, self.max_occlusion);
            return Err(ModelError::OcclusionAboveMax { mean, most });
        }
        Ok(())
    }
}

/// One line of RON, ready to be a scenario's `population`.
impl Display for Synthetic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let one_line = ron::ser::PrettyConfig::new()
            .struct_names(true)
            .compact_structs(true);
        f.write_str(&ron::ser::to_string_pretty(self, one_line).map_err(|_| fmt::Error)?)
    }
}
