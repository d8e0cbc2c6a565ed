//! Where eyes come from: a synthetic model, template files or images.

mod files;
mod gallery;
mod generator;
pub mod image;
mod log_gabor;
mod source;
mod synthetic;

pub use files::{
    LoadError, LoadOptions, Loaded, Written, check_capacity, check_output, load, load_one, write_npz,
};
pub use gallery::{Eye, Gallery};
pub use log_gabor::LogGabor;
pub use source::Population;
pub use synthetic::Synthetic;
