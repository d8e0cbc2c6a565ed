//! Transforms and protocols that users write in their own crates.

use std::collections::BTreeMap;

use ron::value::RawValue;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Design, DesignError, Scheme};
use crate::protocol::ProtocolDesign;
use crate::ron_text::{no_params, quoted_names, read_params, trimmed};
use crate::transform::{Assembly, Transform};

/// A transform or a protocol that the program has registered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Custom {
    /// The name under which it was registered.
    pub name: String,
    /// Its fields, such as `(block: 4)`.
    #[serde(default = "no_params", deserialize_with = "trimmed")]
    pub params: Box<RawValue>,
    /// What stores a transform's result. The default is `Whole()`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub then: Option<Box<Design>>,
}

/// The schemes that `Custom` can name.
#[derive(Clone, Debug, Default)]
pub struct CustomSchemes(BTreeMap<String, Builder>);

type Builder = fn(&RawValue) -> Result<Built, ron::Error>;

enum Built {
    Transform(Box<dyn Transform>),
    Protocol(Box<dyn ProtocolDesign>),
}

#[derive(Debug, thiserror::Error)]
enum CustomError {
    #[error(
        "no scheme is registered as {name:?} (registered: {registered}); run this scenario with the program that defines the scheme"
    )]
    NotRegistered { name: String, registered: String },
    #[error("in `params`: {0}")]
    Params(ron::Error),
    #[error(
        "{0:?} is a protocol, and stores the template itself; remove `then`, or put that transform round it"
    )]
    ProtocolWithThen(String),
}

impl CustomSchemes {
    pub(crate) fn add_transform<T: Transform + DeserializeOwned + 'static>(&mut self, name: &str) {
        self.0.insert(name.into(), |params| {
            Ok(Built::Transform(Box::new(read_params::<T>(params)?)))
        });
    }

    pub(crate) fn add_protocol<P: ProtocolDesign + DeserializeOwned + 'static>(
        &mut self,
        name: &str,
    ) {
        self.0.insert(name.into(), |params| {
            Ok(Built::Protocol(Box::new(read_params::<P>(params)?)))
        });
    }

    fn build(&self, Custom { name, params, .. }: &Custom) -> Result<Built, CustomError> {
        let unknown = || CustomError::NotRegistered {
            name: name.clone(),
            registered: quoted_names(self.0.keys()),
        };
        self.0.get(name).ok_or_else(unknown)?(params).map_err(CustomError::Params)
    }
}

impl Custom {
    pub(super) fn add_to(
        &self,
        assembly: Assembly,
        registered: &CustomSchemes,
    ) -> Result<Scheme, DesignError> {
        match (
            registered.build(self).map_err(DesignError::other)?,
            &self.then,
        ) {
            (Built::Transform(transform), then) => then
                .clone()
                .unwrap_or_default()
                .add_to(transform.add_to(assembly)?, registered),
            (Built::Protocol(protocol), None) => protocol.build(assembly.finish()?),
            (Built::Protocol(_), Some(_)) => Err(DesignError::other(
                CustomError::ProtocolWithThen(self.name.clone()),
            )),
        }
    }

    pub(super) fn learns(&self, registered: &CustomSchemes) -> bool {
        let is_tuned =
            matches!(registered.build(self), Ok(Built::Transform(transform)) if transform.learns());
        is_tuned
            || self
                .then
                .as_ref()
                .is_some_and(|then| then.learns(registered))
    }
}
