//! Cancelable templates: reference and probe are rewritten under the user's token.

mod bloom;
mod projection;
mod s_iris;
mod salted;
mod word_order;

pub use bloom::Bloom;
pub use s_iris::{Features, SIris};
pub use salted::Salted;
