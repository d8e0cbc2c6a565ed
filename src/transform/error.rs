//! Why a design can't become a scheme.

use std::error::Error;

use super::seal::{FEWEST_BITS, MARK_BITS};
use super::{Code, Lattice};
use crate::codes::CodeError;
use crate::range::OutOfRange;
use crate::template::{Geometry, GeometryError, Metric};

/// What is wrong with a design, and how to mend it.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each variant's message explains it")]
pub enum DesignError {
    #[error("`{}` is {}, but here must be from {} to {}", .0.field, .0.value, .0.min, .0.max)]
    OutOfRange(#[from] OutOfRange),
    #[error(transparent)]
    Geometry(#[from] GeometryError),
    /// In the words of a protocol, or of a transform from another crate.
    #[error(transparent)]
    Other(Box<dyn Error + Send + Sync>),

    // The order of layers, and what they need of the captures.
    #[error(
        "`{inner}` can't work on what `{outer}` makes; turn them round: `{inner}(then: {outer}())`"
    )]
    LayerOrder { outer: String, inner: String },
    #[error("`{outer}` and `{inner}` do the same job, and can't be combined; keep one")]
    SameJob { outer: String, inner: String },
    #[error(
        "`{0}` reads the filter responses behind the bits, and these templates have none; \
         use eye images, or an .npz file with a `response` array, as `irisilo encode` writes"
    )]
    NoResponses(&'static str),
    #[error(
        "`{layer}` trains on {needed} captures, but an eye has only {fewest}; \
         train on fewer, or use a population with more"
    )]
    TooFewCaptures {
        layer: String,
        needed: usize,
        fewest: usize,
    },

    // Defences and rules.
    #[error("`Defended` covers a whole scheme; put it outermost")]
    DefendedInside,
    #[error("`lockout: 0` would lock out everyone; leave it out for no lockout")]
    ZeroLockout,
    #[error("`min_valid_bits` is {asked}, but a template has only {bits}")]
    MinValidBits { asked: u32, bits: usize },
    #[error(
        "`cohort` needs a scheme that compares the bits of captures, and this one rewrites them or binds a key; \
         turn it off for this scheme with `Defended(by: Defences(), then: ...)`"
    )]
    CohortScheme,
    #[error(
        "`cohort` normalises `ModifiedHamming`, but a rule uses `{0:?}`; change the rule, or turn `cohort` off"
    )]
    CohortMetric(Metric),
    #[error(
        "this scheme has a distance of its own, so a `threshold` for {asked:?} doesn't fit it; \
         give the rule an `fmr`, or `metric: {own:?}`"
    )]
    ForeignThreshold { asked: Metric, own: Metric },

    #[error(
        "this scheme can compute only {computed}, and a rule uses `{asked:?}`; change the rule, or leave the scheme out"
    )]
    Uncomputable { asked: Metric, computed: String },

    // Key binding.
    #[error(transparent)]
    Code(#[from] CodeError),
    #[error("`{}` needs {needed} bits, but a template has {bits}; {}", .code.spelled(), advice(.nearest.as_ref()))]
    CodeTooLong {
        code: Code,
        needed: usize,
        bits: usize,
        nearest: Option<Code>,
    },
    #[error(
        "the helper data would exceed {} bits; choose smaller parameters",
        Geometry::MAX_BITS
    )]
    HelperDataTooLarge,
    #[error("a vault needs templates of at least {} bits", Lattice::LANES)]
    TooSmallForVault,

    // Distortions.
    #[error("{0}; use fewer `word_bits` or `sectors`")]
    BloomTooLarge(GeometryError),
    #[error(
        "{columns} columns don't make {sectors} equal sectors, so rows can't change places; choose `sectors` that divide {columns}"
    )]
    UnequalSectors { columns: usize, sectors: usize },
    #[error(
        "`{0}` makes sparse sets or has a distance of its own, and a key needs evenly spread bits; use `Salted`, or keep one"
    )]
    UnfitForKey(String),
    #[error("magnitudes need a real and an imaginary plane; use `features: Responses`")]
    UnpairedPlanes,
    #[error(
        "`SIris` reads filter responses, not the bits that `Fragile` or `Grit` refines; keep one"
    )]
    SIrisRefined,

    // Seals.
    #[error("with its mask and tag, {0}; use a smaller one, or fewer seals")]
    SealedTooLarge(GeometryError),
    #[error(
        "`Watermark` overwrites bits, which would ruin a ciphertext, a share, helper data or another \
         mark; mark the template first, as in `Watermark(then: Encrypted())`, or leave it out"
    )]
    WatermarkInside,
    #[error(
        "a watermark takes {MARK_BITS} bits, and needs a template of at least {FEWEST_BITS}, not {bits}; \
         use `Encrypted`"
    )]
    TooSmallForWatermark { bits: usize },
}

impl DesignError {
    /// Wraps an error of your own, or just a message.
    pub fn other(cause: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self::Other(cause.into())
    }
}

fn advice(nearest: Option<&Code>) -> String {
    match nearest {
        Some(code) => format!("the nearest that fits is `{}`", code.spelled()),
        None => "use larger templates".into(),
    }
}
