//! How a template is stored and matched, as pure functions that the actors call.
//!
//! A scenario names a [`Design`]. It assembles into a [`Scheme`]: some layers that rewrite the
//! template, and under them one [`Storage`] that deals it to the silos. To add a design, write one
//! file with a struct that implements [`Assemble`], and add one line to the list below.

mod assembly;
mod batch;
mod binding;
mod blinding;
mod cohort;
mod defended;
mod distort;
mod division;
mod error;
mod exposure;
mod layer;
mod pipeline;
mod planting;
mod refine;
mod rule;
mod seal;
mod shared;
mod shares;
mod split;
mod storage;
#[cfg(test)]
pub(crate) mod tests;
mod whole;

pub use assembly::{Assemble, Assembly, Setting};
pub use batch::Batch;
pub(crate) use binding::Lattice;
pub use binding::{Bind, Code, Commitment, Damage, Extractor, Lock, Offset, Points, Vault};
pub(crate) use cohort::Cohort;
pub use cohort::Standing;
pub use defended::{Defences, Defended, Disclosure};
pub use distort::{Bloom, Features, SIris, Salted};
pub use division::Division;
pub use error::DesignError;
pub use exposure::{Clue, Exposure, Overheard, Source};
pub use layer::{Distort, Occasion, Refine, Seal, Secret};
pub use pipeline::{Comparison, Custody, Enrolment, Scheme};

pub use refine::{Fragile, Fragility, Grit, Stage};
pub use rule::{Rule, Scores};
pub use seal::{Encrypted, TwoShare, Watermark};
use serde::{Deserialize, Serialize};
pub use shared::Shared;
pub use split::{Matching, Missing, Padding, Split};
pub use storage::{Answer, Coverage, Cutter, Layout, Piece, Positions, Query, Storage, Terms};
pub use whole::Whole;

macro_rules! designs {
    ($($name:ident),* $(,)?) => {
        /// A scheme as a scenario names it.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(rename = "Scheme")]
        #[expect(missing_docs, reason = "each variant's struct is documented")]
        pub enum Design {
            $($name($name),)*
        }

        impl Assemble for Design {
            fn assemble(&self, assembly: Assembly) -> Result<Scheme, DesignError> {
                match self {
                    $(Self::$name(design) => design.assemble(assembly),)*
                }
            }

            fn learns(&self) -> bool {
                match self {
                    $(Self::$name(design) => design.learns(),)*
                }
            }
        }
    };
}

designs! {
    Whole,
    Split,
    Shared,
    Defended,
    Commitment,
    Extractor,
    Vault,
    Fragile,
    Grit,
    SIris,
    Bloom,
    Salted,
    Encrypted,
    TwoShare,
    Watermark,
}

/// Finds the `Split` under every layer of a design, which may be borrowed either way.
macro_rules! find_split {
    ($design:expr, $recurse:ident) => {
        match $design {
            Design::Split(split) => Some(split),
            Design::Whole(_) | Design::Shared(_) => None,
            Design::Defended(Defended { then, .. })
            | Design::Commitment(Commitment { then, .. })
            | Design::Extractor(Extractor { then, .. })
            | Design::Vault(Vault { then, .. })
            | Design::Fragile(Fragile { then, .. })
            | Design::Grit(Grit { then, .. })
            | Design::SIris(SIris { then, .. })
            | Design::Bloom(Bloom { then, .. })
            | Design::Salted(Salted { then, .. })
            | Design::Encrypted(Encrypted { then, .. })
            | Design::TwoShare(TwoShare { then, .. })
            | Design::Watermark(Watermark { then, .. }) => then.$recurse(),
        }
    };
}

impl Design {
    /// The `Split` that stores it, under every layer. `Whole` and `Shared` have none.
    pub(crate) fn split(&self) -> Option<&Split> {
        find_split!(self, split)
    }

    /// The same, to be changed.
    pub(crate) fn split_mut(&mut self) -> Option<&mut Split> {
        find_split!(self, split_mut)
    }

    /// Whether it binds a key, perhaps under layers that rewrite the template first.
    pub(crate) fn binds(&self) -> bool {
        match self {
            Self::Commitment(_) | Self::Extractor(_) | Self::Vault(_) => true,
            Self::Defended(Defended { then, .. })
            | Self::Fragile(Fragile { then, .. })
            | Self::Grit(Grit { then, .. })
            | Self::SIris(SIris { then, .. })
            | Self::Bloom(Bloom { then, .. })
            | Self::Salted(Salted { then, .. }) => then.binds(),
            _ => false,
        }
    }
}

impl Default for Design {
    fn default() -> Self {
        Self::Whole(Whole {})
    }
}
