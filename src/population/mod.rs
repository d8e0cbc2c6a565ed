//! Where eyes come from: a synthetic model, template files or images.

mod gallery;

pub use gallery::{Eye, Gallery};
