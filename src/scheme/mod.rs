//! Schemes as a scenario names them.
//!
//! A [`Design`] is some [transforms](crate::transform), each with a `then`, and at the end one
//! [protocol]. It assembles into a [`Scheme`]. To add either kind, add one line to
//! the list below; another crate [registers](crate::attack::Registry) its own by name.
//!
//! The types that an attack meets are here too.

mod custom;
#[cfg(test)]
mod tests;

pub use custom::{Custom, CustomSchemes};
use serde::{Deserialize, Serialize};

pub use crate::protocol::counting::{Cutter, Division, Matching, Missing, Padding, Split, Whole};
pub use crate::protocol::three_party::Reveal;
use crate::protocol::{self, ProtocolDesign};
pub use crate::protocol::{Coverage, Exposure, Layout, Overheard, Piece, Positions, Scheme};
use crate::transform::{self, Assembly, Transform};
pub use crate::transform::{
    Batch, Clue, Defences, DesignError, Disclosure, Occasion, Rule, Scores, Secret, Setting, Source,
};

macro_rules! designs {
    (transforms: $($transform:ident,)* ; protocols: $($folder:ident::$protocol:ident,)*) => {
        /// A scheme as a scenario names it.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(rename = "Scheme")]
        #[expect(missing_docs, reason = "each variant's struct is documented")]
        pub enum Design {
            $($protocol(protocol::$folder::$protocol),)*
            $($transform(transform::$transform<Design>),)*
            Custom(Custom),
        }

        impl Design {
            fn outermost(&self) -> Part<'_> {
                match self {
                    $(Self::$protocol(design) => Part::Protocol(design),)*
                    $(Self::$transform(design) => Part::Transform(design, &design.then),)*
                    Self::Custom(custom) => Part::Custom(custom),
                }
            }

            /// The built-in protocol at its end, if it has one.
            pub(crate) fn protocol_mut(&mut self) -> Option<&mut dyn ProtocolDesign> {
                match self {
                    $(Self::$protocol(design) => Some(design),)*
                    $(Self::$transform(design) => design.then.protocol_mut(),)*
                    Self::Custom(custom) => custom.then.as_mut()?.protocol_mut(),
                }
            }
        }
    };
}

designs! {
    transforms:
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
    ;
    protocols:
    counting::Whole,
    counting::Split,
    three_party::Shared,
    homomorphic::Homomorphic,
    card::OnCard,
}

enum Part<'a> {
    Transform(&'a dyn Transform, &'a Design),
    Protocol(&'a dyn ProtocolDesign),
    Custom(&'a Custom),
}

impl Design {
    /// The scheme for a setting. The error says what is wrong and how to mend it.
    pub fn assemble(
        &self,
        setting: Setting,
        registered: &CustomSchemes,
    ) -> Result<Scheme, DesignError> {
        self.add_to(Assembly::new(setting), registered)
    }

    fn add_to(
        &self,
        assembly: Assembly,
        registered: &CustomSchemes,
    ) -> Result<Scheme, DesignError> {
        match self.outermost() {
            Part::Transform(transform, then) => {
                then.add_to(transform.add_to(assembly)?, registered)
            }
            Part::Protocol(protocol) => protocol.build(assembly.finish()?),
            Part::Custom(custom) => custom.add_to(assembly, registered),
        }
    }

    /// Whether some part of it is tuned on public eyes.
    pub(crate) fn learns(&self, registered: &CustomSchemes) -> bool {
        match self.outermost() {
            Part::Transform(transform, then) => transform.learns() || then.learns(registered),
            Part::Protocol(_) => false,
            Part::Custom(custom) => custom.learns(registered),
        }
    }

    /// The same, without defences of its own.
    pub(crate) fn undefended(&self) -> &Self {
        match self {
            Self::Defended(defended) => defended.then.undefended(),
            bare => bare,
        }
    }
}

impl Default for Design {
    fn default() -> Self {
        Self::Whole(Whole {})
    }
}
