//! Attacks and schemes that users write in their own crates.

use std::collections::BTreeMap;
use std::sync::Arc;

use ron::value::RawValue;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Attack, MethodError};
use crate::protocol::ProtocolDesign;
use crate::ron_text::{no_params, read_params, trimmed};
use crate::scheme::CustomSchemes;
use crate::transform::Transform;

/// An attack from a [`Registry`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Custom {
    /// The name under which it was registered.
    pub name: String,
    /// Its fields, such as `(period: 12)`.
    #[serde(default = "no_params", deserialize_with = "trimmed")]
    pub params: Box<RawValue>,
}

type Builder = fn(&RawValue) -> Result<Arc<dyn Attack>, ron::Error>;

/// Attacks and schemes that scenarios can call by name, as in `Custom(name: "stripes", params: (period: 12))`.
#[derive(Clone, Debug, Default)]
pub struct Registry {
    attacks: BTreeMap<String, Builder>,
    schemes: CustomSchemes,
}

impl Registry {
    /// Adds an attack, whose fields are read from `params`. If they all have defaults, `Strongest` tries it too.
    pub fn with<A: Attack + DeserializeOwned + 'static>(mut self, name: &str) -> Self {
        self.attacks.insert(name.into(), |params| {
            Ok(Arc::new(read_params::<A>(params)?))
        });
        self
    }

    /// Adds a transform, whose fields are read from `params`.
    pub fn with_transform<T: Transform + DeserializeOwned + 'static>(mut self, name: &str) -> Self {
        self.schemes.add_transform::<T>(name);
        self
    }

    /// Adds a protocol, whose fields are read from `params`.
    pub fn with_protocol<P: ProtocolDesign + DeserializeOwned + 'static>(
        mut self,
        name: &str,
    ) -> Self {
        self.schemes.add_protocol::<P>(name);
        self
    }

    /// Its transforms and protocols.
    pub fn schemes(&self) -> &CustomSchemes {
        &self.schemes
    }

    pub(super) fn build(
        &self,
        Custom { name, params }: &Custom,
    ) -> Result<Arc<dyn Attack>, MethodError> {
        let build = self
            .attacks
            .get(name)
            .ok_or_else(|| MethodError::NotRegistered {
                name: name.clone(),
                registered: self.attacks.keys().cloned().collect(),
            })?;
        build(params).map_err(MethodError::Params)
    }

    pub(super) fn candidates(&self) -> impl Iterator<Item = Custom> + '_ {
        let bare = self.attacks.keys().map(|name| Custom {
            name: name.clone(),
            params: no_params(),
        });
        bare.filter(|custom| self.build(custom).is_ok())
    }
}
