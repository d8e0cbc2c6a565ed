//! Why a design can't become a scheme.

use super::seal::{FEWEST_BITS, MARK_BITS};
use super::{Code, Lattice, Split};
use crate::codes::CodeError;
use crate::range::OutOfRange;
use crate::template::{Geometry, GeometryError, Metric};

/// What is wrong with a design, and how to mend it.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[expect(missing_docs, reason = "each variant's message explains it")]
pub enum DesignError {
    #[error("`{}` is {}, but here must be from {} to {}", .0.field, .0.value, .0.min, .0.max)]
    OutOfRange(#[from] OutOfRange),
    #[error(transparent)]
    Geometry(#[from] GeometryError),

    // The order of layers, and what they need of the captures.
    #[error(
        "`{inner}` can't work on what `{outer}` makes; turn them round: `{inner}(then: {outer}())`"
    )]
    LayerOrder {
        outer: &'static str,
        inner: &'static str,
    },
    #[error("`{outer}` and `{inner}` do the same job, and can't be combined; keep one")]
    SameJob {
        outer: &'static str,
        inner: &'static str,
    },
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
        layer: &'static str,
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

    // Splits.
    #[error("a grid needs from 1 to {most} rows here, not {rows}")]
    GridRows { rows: usize, most: usize },
    #[error("{silos} silos don't fill a grid of {rows} rows; try {below} or {above}")]
    UnfilledGrid {
        silos: usize,
        rows: usize,
        below: usize,
        above: usize,
    },
    #[error(
        "this division needs at least {fewest} bits, one for each silo, and {geometry} has fewer; \
         use a larger template"
    )]
    TooSmallToDivide { fewest: usize, geometry: Geometry },
    #[error(
        "this division has room for {fewest} to {most} silos in {geometry}, not {silos}: each needs {each}"
    )]
    SilosDontFit {
        silos: usize,
        fewest: usize,
        most: usize,
        geometry: Geometry,
        each: &'static str,
    },
    #[error("there can be at most {most} silos, not {0}", most = Split::MAX_SILOS)]
    TooManySilos(usize),
    #[error("`replicas` must be from 1 to {most} here, not {replicas}")]
    Replicas { replicas: usize, most: usize },
    #[error(
        "`{option}` is for matching in the silos, but here the tally joins the pieces; remove it"
    )]
    NeedsCounts { option: &'static str },
    #[error("blinded counts mean nothing until all are added, so none can be skipped")]
    BlindSkip,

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
        "Bloom filters are sparse sets, and a key needs evenly spread bits; use `Salted`, or keep one"
    )]
    BloomWithKey,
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

fn advice(nearest: Option<&Code>) -> String {
    match nearest {
        Some(code) => format!("the nearest that fits is `{}`", code.spelled()),
        None => "use larger templates".into(),
    }
}
