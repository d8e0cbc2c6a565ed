//! Where eyes come from: a synthetic model, template files or images.

mod covariance;
mod field;
mod files;
mod fit;
mod gallery;
mod generator;
pub mod image;
mod log_gabor;
mod public;
mod sample;
mod source;
mod statistics;
mod synthetic;
mod texture;

pub(crate) use field::Field;

pub use files::{
    LoadError, LoadOptions, Loaded, NewArchive, Written, check_capacity, convert, load, load_one,
    write_npz,
};
pub use fit::fit;
pub use gallery::{Eye, Gallery};
pub use log_gabor::LogGabor;
pub use public::PublicEyes;
pub use sample::Spread;
pub use source::Population;
pub use statistics::Statistics;
pub use synthetic::{ModelError, Synthetic};
pub(crate) use texture::Texture;
