//! Encoding the images of a source, with a picture of each segmentation if asked.

use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use image::ImageFormat;

use super::LoadOptions;
use super::error::{At, LoadError, Problem};
use super::item::Item;
use crate::population::image::{Encoded, Encoder};

pub(super) struct Encoding {
    encoder: Encoder,
    /// The folder that overlays are named from.
    root: PathBuf,
    overlays: Option<PathBuf>,
}

impl Encoding {
    pub fn new(source: &Path, options: &LoadOptions) -> Result<Self, LoadError> {
        let encoder = Encoder::new(options.rows, options.columns).map_err(|error| {
            Problem::new(error.to_string(), "choose other rows and columns").at(source)
        })?;
        if let Some(folder) = &options.overlays {
            prepare(folder, source).at(folder)?;
        }
        let root = if source.is_dir() {
            source
        } else {
            source.parent().unwrap_or(source)
        };
        Ok(Self {
            encoder,
            root: root.into(),
            overlays: options.overlays.clone(),
        })
    }

    pub fn discard(&self) {
        self.overlays
            .as_deref()
            .into_iter()
            .for_each(discard_overlays);
    }

    /// A failure to acquire is an item. Only a failure to write the overlay is an error.
    pub fn item(&self, path: &Path) -> Result<Item, LoadError> {
        let encoded = self.encoder.encode(path);
        if let (Ok(encoded), Some(folder)) = (&encoded, &self.overlays) {
            let parts = path.strip_prefix(&self.root).unwrap_or(path).components();
            let within: PathBuf = parts
                .filter(|part| matches!(part, Component::Normal(_)))
                .collect();
            let target = folder.join(within).with_added_extension("png");
            write_overlay(encoded, &target).at(&target)?;
        }
        Ok(Item {
            eye: None,
            capture: encoded
                .map(|encoded| encoded.capture)
                .map_err(|error| error.to_string()),
        })
    }
}

fn prepare(folder: &Path, source: &Path) -> Result<(), Problem> {
    let whole = std::path::absolute(folder)?;
    let existing = whole
        .ancestors()
        .find_map(|ancestor| ancestor.canonicalize().ok())
        .unwrap_or_default();
    if existing.starts_with(source.canonicalize()?) {
        return Err(Problem::new(
            "overlays among the images would be read as eyes",
            "choose a folder outside them",
        ));
    }
    create_private(folder)?;
    match fs::read_dir(folder)?.next() {
        Some(_) => Err(Problem::new(
            "it is not empty",
            "choose a new folder for the overlays",
        )),
        None => Ok(()),
    }
}

/// Makes the folders that are missing, for their owner alone.
fn create_private(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// The file appears whole or not at all, and only its owner may read it.
fn write_overlay(encoded: &Encoded, target: &Path) -> io::Result<()> {
    let (folder, mut png) = (
        target.parent().unwrap_or(target),
        io::Cursor::new(Vec::new()),
    );
    encoded
        .overlay()
        .write_to(&mut png, ImageFormat::Png)
        .map_err(io::Error::other)?;
    create_private(folder)?;
    let file = tempfile::NamedTempFile::new_in(folder)?;
    file.as_file().write_all(png.get_ref())?;
    file.persist_noclobber(target)
        .map(drop)
        .map_err(|failed| failed.error)
}

/// Takes the overlays of a failed run out of a folder that it found empty, so that it can be tried again.
pub(crate) fn discard_overlays(folder: &Path) {
    for entry in walkdir::WalkDir::new(folder)
        .min_depth(1)
        .contents_first(true)
        .into_iter()
        .flatten()
    {
        // The failure that led here is the one to report.
        if entry.file_type().is_dir() {
            let _ = fs::remove_dir(entry.path());
        } else if entry
            .path()
            .extension()
            .is_some_and(|extension| extension == "png")
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}
