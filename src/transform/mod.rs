//! What rewrites a template before it is stored, and how two templates are then compared.
//!
//! There are four kinds of layer, always in this order: [`Refine`], [`Distort`], [`Bind`] and
//! [`Seal`]. A [`Transform`] adds one to an [`Assembly`], and the finished stack is a [`Pipeline`]:
//! pure functions that the parties of any protocol call.

mod assembly;
mod batch;
mod binding;
mod climb;
mod clue;
mod cohort;
mod defended;
mod distort;
mod enrolment;
mod error;
mod layer;
mod matching;
mod pipeline;
mod refine;
mod rule;
mod seal;
#[cfg(test)]
pub(crate) mod tests;

pub use assembly::{Assembly, Setting, Transform};
pub use batch::Batch;
pub(crate) use binding::Lattice;
pub use binding::{Bind, Code, Commitment, Damage, Extractor, Lock, Offset, Points, Vault};
pub(crate) use climb::climb;
pub use clue::{Clue, Source};
pub(crate) use cohort::Cohort;
pub use cohort::Standing;
pub use defended::{Defences, Defended, Disclosure};
pub use distort::{Bloom, Features, FilterDistance, SIris, Salted};
pub use enrolment::Enrolment;
pub use error::DesignError;
pub use layer::{Distance, Distort, Occasion, Refine, Seal, Secret};
pub use matching::Comparison;
pub use pipeline::Pipeline;
pub use refine::{Fragile, Fragility, Grit, Stage};
pub use rule::{Rule, Scores};
pub use seal::{Encrypted, TwoShare, Watermark};
