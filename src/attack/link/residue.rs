//! Linking by what no token changes.

use serde::{Deserialize, Serialize};

use super::Linker;
use super::masks::correlation;
use crate::attack::Access;
use crate::scheme::{Exposure, Scheme};
use crate::template::Template;

/// Compares what is the same under every token, such as the bits in which a Bloom filter's words differ.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Residue {}

impl Linker for Residue {
    type Trace = Template;

    fn trace(&self, scheme: &Scheme, record: u32, exposure: &Exposure) -> Option<Template> {
        scheme
            .distortion()?
            .residue(&scheme.compared_clue(record, exposure).bits)
    }

    fn distance(&self, _: &Scheme, old: &Template, new: &Template) -> Option<f64> {
        Some((1.0 - correlation(old, new)?) / 2.0)
    }

    fn objection(&self, _: &Access, scheme: &Scheme) -> Option<String> {
        let residue = scheme
            .distortion()
            .and_then(|distort| distort.residue(&Template::blank(scheme.compared())));
        residue
            .is_none()
            .then(|| "no pattern is known that this scheme keeps under every token".into())
    }
}
