//! Attacks: knowledge in, probes out.
//!
//! An attack implements [`Attack`]. It sees the system's public parameters, the public eyes, and
//! what has leaked or been overheard, and never a victim's template. Built-in attacks are one file
//! and one line of the list below; others are [registered](Registry) by name.

mod access;
mod centre_search;
mod custom;
mod decision_oracle;
mod donor;
mod forger;
mod hill_climb;
mod interface;
mod invert;
mod ising;
mod keys;
mod knowledge;
mod learned;
pub mod link;
mod malformed;
mod occlusion;

mod preimage;
mod regression;
mod replay;
mod retry;
mod shift_oracle;
mod stolen_token;
mod tally_oracle;
mod tamper;
mod ways_in;
mod wolf;

use std::sync::Arc;

pub use access::Access;
pub use centre_search::CentreSearch;
pub use custom::{Custom, Registry};
pub use decision_oracle::DecisionOracle;
pub use donor::Donor;
pub use hill_climb::HillClimb;
pub use interface::{Attack, Bench, Public, Reply, Search};
pub use invert::Invert;
pub use ising::Ising;
pub(crate) use keys::Work;
pub use keys::{FalseAccept, LinearAlgebra, Statistical};
pub use knowledge::{Knowledge, PastQuery, Target};
pub use learned::Learned;
pub use malformed::Malformed;
pub use occlusion::Occlusion;
pub use shift_oracle::ShiftOracle;

pub use preimage::Preimage;
pub use replay::Replay;
pub(crate) use retry::Retry;
use serde::{Deserialize, Serialize};
pub use stolen_token::StolenToken;
pub use tally_oracle::TallyOracle;
pub use tamper::Tampering;
pub use wolf::Wolf;

use crate::ron_text::{quoted_names, terse};

/// The best attack that the attacker's knowledge and budget allow, chosen on public eyes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Strongest {
    /// The queries that an adaptive attack may make. With none, only offline attacks are tried.
    pub budget: usize,
}

/// What a row calls an attack.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct MethodName {
    /// Such as `Ising`.
    pub short: String,
    /// As a scenario would write it, such as `Ising(bags: 10)`.
    pub full: String,
}

/// Why an attack can't be made as a scenario names it.
#[derive(Debug, thiserror::Error)]
pub enum MethodError {
    /// `Custom` names an attack that this program doesn't have.
    #[error(
        "no attack is registered as {name:?} (registered: {}); run this scenario with the program that defines the attack",
        quoted_names(registered)
    )]
    NotRegistered {
        /// What it asked for.
        name: String,
        /// What there is.
        registered: Vec<String>,
    },
    /// The `params` of `Custom` don't fit the attack.
    #[error("in `params`: {0}")]
    Params(ron::Error),
    /// What [`Attack::check`] said.
    #[error("{0}")]
    Check(String),
}

macro_rules! methods {
    ($($name:ident),* $(,)?) => {
        /// An attack as a scenario names it.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
        #[expect(missing_docs, reason = "each variant's struct is documented")]
        pub enum Method {
            $($name($name),)*
            Strongest(Strongest),
            Custom(Custom),
        }

        impl Method {
            /// The attack itself, with its parameters checked. `Strongest` is none: it picks among
            /// [`candidates`](Self::candidates).
            pub fn attack(&self, registry: &Registry) -> Result<Option<Arc<dyn Attack>>, MethodError> {
                let attack: Arc<dyn Attack> = match self {
                    $(Self::$name(attack) => Arc::new(attack.clone()),)*
                    Self::Custom(custom) => registry.build(custom)?,
                    Self::Strongest(_) => return Ok(None),
                };
                attack.check().map_err(MethodError::Check)?;
                Ok(Some(attack))
            }

            /// Every attack that `Strongest` considers, registered ones included.
            pub fn candidates(budget: usize, registry: &Registry) -> Vec<Self> {
                let mut methods = Vec::new();
                $(methods.extend($name::candidates(budget).into_iter().map(Self::$name));)*
                methods.extend(registry.candidates().map(Self::Custom));
                methods
            }
        }
    };
}

impl Method {
    pub(crate) fn name(&self) -> MethodName {
        let short = match self {
            Self::Custom(custom) => &custom.name,
            built_in => <&str>::from(built_in),
        };
        MethodName {
            short: short.into(),
            full: terse(self),
        }
    }
}

// Of equal candidates `Strongest` picks the first.
methods! {
    Occlusion,
    Ising,
    Preimage,
    StolenToken,
    Donor,
    Learned,
    Wolf,
    Statistical,
    LinearAlgebra,
    FalseAccept,
    Replay,
    Malformed,
    TallyOracle,
    HillClimb,
    CentreSearch,
    ShiftOracle,
    DecisionOracle,
    Invert,
}
