//! The template in one silo.

use serde::{Deserialize, Serialize};

use super::{Assemble, Assembly, DesignError, Division, Scheme, Split};

/// The template in one silo: a split into one piece.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Whole {}

impl Assemble for Whole {
    fn assemble(&self, assembly: Assembly) -> Result<Scheme, DesignError> {
        Split::new(Division::Block, 1).assemble(assembly)
    }
}
