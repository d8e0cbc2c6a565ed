//! Encoding the images of a source.

use std::path::Path;

use super::LoadOptions;
use super::error::{LoadError, Problem};
use super::item::Item;
use super::overlays::Overlays;
use crate::population::image::Encoder;

pub(super) struct Encoding<'a> {
    encoder: Encoder,
    overlays: Option<&'a Overlays<'a>>,
}

impl<'a> Encoding<'a> {
    pub fn new(
        source: &Path,
        options: &LoadOptions,
        overlays: Option<&'a Overlays<'a>>,
    ) -> Result<Self, LoadError> {
        let encoder = Encoder::new(options.rows, options.columns).map_err(|error| {
            Problem::new(error.to_string(), "choose other rows and columns").at(source)
        })?;
        Ok(Self { encoder, overlays })
    }

    /// A failure to acquire is an item. Only a failure to write the overlay is an error.
    pub fn item(&self, path: &Path) -> Result<Item, LoadError> {
        let encoded = self.encoder.encode(path);
        if let (Ok(encoded), Some(overlays)) = (&encoded, self.overlays) {
            overlays.add(path, encoded)?;
        }
        Ok(Item {
            eye: None,
            capture: encoded
                .map(|encoded| encoded.capture)
                .map_err(|error| error.to_string()),
        })
    }
}
