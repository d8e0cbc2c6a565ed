//! Cancelable templates: reference and probe are rewritten under the user's token.

mod bloom;
mod filter_distance;
mod projection;
mod row_order;
mod s_iris;
mod salted;
mod word_order;

pub use bloom::Bloom;
pub use filter_distance::FilterDistance;
pub use s_iris::{Features, SIris};
pub use salted::Salted;
