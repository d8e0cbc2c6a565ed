//! Encoding the images of a source, with a picture of each segmentation if asked.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Component, Path, PathBuf};

use image::ImageFormat;

use super::LoadOptions;
use super::error::{At, LoadError, Problem};
use super::format::Item;
use crate::population::image::{Encoded, Encoder};

pub(super) struct Encoding {
    encoder: Encoder,
    /// The folder that overlays are named from.
    root: PathBuf,
    overlays: Option<PathBuf>,
}

impl Encoding {
    pub fn new(source: &Path, options: &LoadOptions) -> Result<Self, LoadError> {
        let encoder = Encoder::new(options.rows, options.columns)
            .map_err(|error| Problem::new(error.to_string(), "choose other rows and columns").at(source))?;
        if let Some(folder) = &options.overlays {
            prepare(folder, source).at(folder)?;
        }
        let root = if source.is_dir() { source } else { source.parent().unwrap_or(source) };
        Ok(Self { encoder, root: root.into(), overlays: options.overlays.clone() })
    }

    /// A failure to acquire is an item. Only a failure to write the overlay is an error.
    pub fn item(&self, path: &Path) -> Result<Item, LoadError> {
        let encoded = self.encoder.encode(path);
        if let (Ok(encoded), Some(folder)) = (&encoded, &self.overlays) {
            let parts = path.strip_prefix(&self.root).unwrap_or(path).components();
            let within: PathBuf = parts.filter(|part| matches!(part, Component::Normal(_))).collect();
            let target = folder.join(within).with_added_extension("png");
            write_overlay(encoded, &target).at(&target)?;
        }
        Ok(Item {
            eye: None,
            capture: encoded.map(|encoded| encoded.capture).map_err(|error| error.to_string()),
        })
    }
}

fn prepare(folder: &Path, source: &Path) -> Result<(), Problem> {
    let whole = std::path::absolute(folder)?;
    let existing = whole.ancestors().find_map(|ancestor| ancestor.canonicalize().ok()).unwrap_or_default();
    if existing.starts_with(source.canonicalize()?) {
        return Err(Problem::new(
            "overlays among the images would be read as eyes",
            "choose a folder outside them",
        ));
    }
    fs::create_dir_all(folder)?;
    match fs::read_dir(folder)?.next() {
        Some(_) => Err(Problem::new("it is not empty", "choose a new folder for the overlays")),
        None => Ok(()),
    }
}

fn write_overlay(encoded: &Encoded, target: &Path) -> std::io::Result<()> {
    target.parent().map(fs::create_dir_all).transpose()?;
    let mut file = BufWriter::new(File::create_new(target)?);
    encoded.overlay().write_to(&mut file, ImageFormat::Png).map_err(std::io::Error::other)?;
    file.flush()
}
