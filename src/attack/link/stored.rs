//! Linking by what lies in the silos.

use serde::{Deserialize, Serialize};

use super::Linker;
use super::bits::best_aligned;
use crate::scheme::{Exposure, Scheme};
use crate::template::Template;

/// Compares shares, ciphertexts or helper data as they are, which finds one that hides too little.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stored {}

impl Linker for Stored {
    type Trace = Template;

    fn trace(&self, scheme: &Scheme, _: u32, exposure: &Exposure) -> Option<Template> {
        Some(scheme.as_stored(exposure))
    }

    fn distance(&self, _: &Scheme, old: &Template, new: &Template) -> Option<f64> {
        best_aligned(old, new, 0)
    }
}
