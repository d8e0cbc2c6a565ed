//! Where eyes come from: a synthetic model, template files or images.

mod gallery;
mod log_gabor;

pub use gallery::{Eye, Gallery};
pub use log_gabor::LogGabor;
