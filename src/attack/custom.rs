//! Attacks that users write in their own crates.

use std::collections::BTreeMap;
use std::sync::Arc;

use ron::extensions::Extensions;
use ron::value::RawValue;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Attack, MethodError};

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

type Builder = fn(&str) -> Result<Arc<dyn Attack>, ron::Error>;

/// Attacks that scenarios can call by name, as in `Custom(name: "stripes", params: (period: 12))`.
#[derive(Clone, Debug, Default)]
pub struct Registry(BTreeMap<String, Builder>);

fn no_params() -> Box<RawValue> {
    RawValue::from_rust(&()).expect("a unit is valid RON")
}

fn trimmed<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Box<RawValue>, D::Error> {
    Box::<RawValue>::deserialize(deserializer).map(RawValue::trim_boxed)
}

impl Registry {
    /// Adds an attack, whose fields are read from `params`. If they all have defaults, `Strongest` tries it too.
    pub fn with<A: Attack + DeserializeOwned + 'static>(mut self, name: &str) -> Self {
        self.0.insert(name.into(), |params| {
            let options = ron::Options::default().with_default_extension(Extensions::IMPLICIT_SOME);
            Ok(Arc::new(
                options.from_str::<A>(params).map_err(|error| error.code)?,
            ))
        });
        self
    }

    pub(super) fn build(
        &self,
        Custom { name, params }: &Custom,
    ) -> Result<Arc<dyn Attack>, MethodError> {
        let build = self.0.get(name).ok_or_else(|| MethodError::NotRegistered {
            name: name.clone(),
            registered: self.0.keys().cloned().collect(),
        })?;
        build(params.get_ron()).map_err(MethodError::Params)
    }

    pub(super) fn candidates(&self) -> impl Iterator<Item = Custom> + '_ {
        let bare = self.0.keys().map(|name| Custom {
            name: name.clone(),
            params: no_params(),
        });
        bare.filter(|custom| self.build(custom).is_ok())
    }
}
