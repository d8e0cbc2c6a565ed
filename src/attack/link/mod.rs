//! Linking: telling whether two leaked enrolments are of the same eye.
//!
//! A way to link implements [`Linker`]. It is one file, and one line of the list below.

mod bits;
mod keys;
mod masks;
mod overlap;
mod predicted;
mod residue;
mod stored;
mod tokens;
mod xor;

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

pub use bits::Bits;
pub use keys::Keys;
pub use masks::{Likeness, Masks};
pub use overlap::Overlap;
pub use predicted::Predicted;
pub use residue::Residue;
use serde::{Deserialize, Serialize};
pub use stored::Stored;
pub use tokens::Tokens;
pub use xor::Xor;

use super::Access;
use crate::scheme::{Exposure, Scheme};

/// A distance between two enrolments, from what has leaked of each.
pub trait Linker: Default {
    /// What it keeps of one enrolment.
    type Trace;

    /// Works out the trace, if the exposure shows one. The record's number is only for opening seals.
    fn trace(&self, scheme: &Scheme, record: u32, exposure: &Exposure) -> Option<Self::Trace>;

    /// From 0 to 1, and lower if the eye is likelier the same. `None` is no evidence either way.
    fn distance(&self, scheme: &Scheme, old: &Self::Trace, new: &Self::Trace) -> Option<f64>;

    /// Says why it can't apply to a scheme, given what the attacker has by then.
    fn objection(&self, _access: &Access, _scheme: &Scheme) -> Option<String> {
        None
    }

    /// Roughly how many plain comparisons one pair costs.
    fn cost(&self, scheme: &Scheme) -> f64 {
        scheme.setting().geometry.bits() as f64 / 16.0
    }

    /// The settings that `Strongest` tries.
    fn candidates() -> Vec<Self> {
        vec![Self::default()]
    }
}

/// The older and the newer enrolment of each record of which two have leaked.
pub type Enrolments = BTreeMap<u32, [Exposure; 2]>;

/// For each pair of records, from the first's older enrolment to the second's newer one. It is
/// infinite where there is no evidence, and `None` unless both records have leaked twice.
#[derive(Clone, Debug)]
pub struct Distances(pub Vec<Option<f64>>);

macro_rules! linkers {
    ($($name:ident),* $(,)?) => {
        /// A way to link, as a scenario names it.
        #[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
        #[serde(rename = "Link", deny_unknown_fields)]
        #[expect(missing_docs, reason = "each variant's struct is documented")]
        pub enum Linking {
            $($name($name),)*
            /// Tries every way that applies, and reports the best.
            Strongest {},
        }

        impl Linking {
            /// The ways that it stands for: itself, or for `Strongest` all the others.
            pub fn candidates(&self) -> Vec<Self> {
                match self {
                    Self::Strongest {} => {
                        [$($name::candidates().into_iter().map(Self::$name).collect::<Vec<_>>()),*].concat()
                    }
                    _ => vec![self.clone()],
                }
            }

            /// Says why it can't apply.
            pub fn objection(&self, access: &Access, scheme: &Scheme) -> Option<String> {
                match self {
                    $(Self::$name(linker) => linker.objection(access, scheme),)*
                    Self::Strongest {} => None,
                }
            }

            pub(crate) fn cost(&self, scheme: &Scheme) -> f64 {
                match self {
                    $(Self::$name(linker) => linker.cost(scheme),)*
                    Self::Strongest {} => unreachable!("it stands for its candidates"),
                }
            }

            pub(crate) fn distances(&self, scheme: &Scheme, leaked: &Enrolments, pairs: &[[u32; 2]]) -> Distances {
                match self {
                    $(Self::$name(linker) => distances(linker, scheme, leaked, pairs),)*
                    Self::Strongest {} => unreachable!("it stands for its candidates"),
                }
            }
        }
    };
}

linkers! {
    Bits,
    Predicted,
    Tokens,
    Masks,
    Residue,
    Stored,
    Xor,
    Overlap,
    Keys,
}

impl Default for Linking {
    fn default() -> Self {
        Self::Strongest {}
    }
}

fn distances(
    linker: &impl Linker,
    scheme: &Scheme,
    leaked: &Enrolments,
    pairs: &[[u32; 2]],
) -> Distances {
    let traces: BTreeMap<_, _> = leaked
        .iter()
        .map(|(&record, both)| {
            (
                record,
                both.each_ref()
                    .map(|exposure| linker.trace(scheme, record, exposure)),
            )
        })
        .collect();
    let distance = |[old, new]: &[u32; 2]| {
        let both = traces.get(old)?[0]
            .as_ref()
            .zip(traces.get(new)?[1].as_ref());
        Some(
            both.and_then(|(old, new)| linker.distance(scheme, old, new))
                .unwrap_or(f64::INFINITY),
        )
    };
    Distances(pairs.iter().map(distance).collect())
}

impl Hash for Distances {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0
            .iter()
            .for_each(|distance| distance.map(f64::to_bits).hash(state));
    }
}
