//! The user's own eyes: template files, eye images and manifests of either.
//!
//! ```
//! use irisilo::population::{LoadOptions, load};
//!
//! let loaded = load("tests/fixtures/formats/masek".as_ref(), &LoadOptions::default(), &|_, _| {})?;
//! assert_eq!(loaded.gallery.eyes[0].name, "001");
//! assert!(loaded.notes[0].starts_with("2 eyes, 3 captures"));
//! # Ok::<(), irisilo::population::LoadError>(())
//! ```

mod error;
mod format;
mod gather;
mod images;
mod item;
mod json;
mod limits;
mod listing;
mod manifest;
mod mat;
mod naming;
mod npy;
mod npz;
mod number;
mod overlays;
mod reading;
#[cfg(test)]
mod tests;
mod write;

use std::path::{Path, PathBuf};

pub use error::LoadError;
use error::{At, Problem};
use format::Format;
use overlays::Overlays;
pub use write::{NewArchive, Written, check_capacity, write_npz};

use super::Gallery;
use crate::disk::{Output, Readers};
use crate::template::Template;

/// How images are encoded. Template files bring their own geometry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadOptions {
    /// Rings of an encoded image.
    pub rows: usize,
    /// Angular steps of an encoded image.
    pub columns: usize,
    /// A new or empty folder for pictures of each image's segmentation.
    pub overlays: Option<PathBuf>,
    /// Whether to pass over template files. Otherwise a folder with both kinds gives its templates.
    pub images_only: bool,
}

impl Default for LoadOptions {
    fn default() -> Self {
        Self {
            rows: 20,
            columns: 240,
            overlays: None,
            images_only: false,
        }
    }
}

/// Eyes, and how they were understood.
#[derive(Clone, Debug, PartialEq)]
pub struct Loaded {
    /// The eyes.
    pub gallery: Gallery,
    /// Lines for the user, free of control codes: a summary, then how the eyes were told apart,
    /// what was passed over, and each failure to acquire.
    pub notes: Vec<String>,
}

/// Loads a template file, an image, a folder tree of either, or a CSV manifest, on all cores.
///
/// `progress(done, total)` counts files, and is called from any thread.
pub fn load(
    path: &Path,
    options: &LoadOptions,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Loaded, LoadError> {
    let output = Output::new(Readers::Owner);
    let loaded = load_into(&output, path, options, progress)?;
    output.keep();
    Ok(loaded)
}

/// [`load`], and then [`write_npz`] to `out`. Overlays are kept only if the archive is. It also gives the notes of [`Loaded`].
pub fn convert(
    path: &Path,
    out: &Path,
    options: &LoadOptions,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<(Vec<String>, Written), LoadError> {
    let archive = NewArchive::claim(out)?;
    let Loaded { gallery, notes } = load_into(&archive.output, path, options, progress)?;
    Ok((notes, archive.write(gallery.geometry, &gallery.eyes)?))
}

fn load_into(
    output: &Output,
    path: &Path,
    options: &LoadOptions,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Loaded, LoadError> {
    let overlays = options
        .overlays
        .as_ref()
        .map(|folder| Overlays::claim(output, folder, path));
    let (files, notes) = reading::read(path, options, overlays.transpose()?.as_ref(), progress)?;
    gather::gather(path, files, notes)
}

/// One template: a file or image that holds just one, or `F.npz#3`, counting from 0.
/// It needs no eye names and doesn't judge masks.
pub fn load_one(spec: &str) -> Result<Template, LoadError> {
    let (path, index) = match spec.rsplit_once('#') {
        Some((path, index)) if !Path::new(spec).exists() && Path::new(path).exists() => {
            (path, Some(index))
        }
        _ => (spec, None),
    };
    let path = Path::new(path);
    let mut items = match Format::of_named(path).at(path)? {
        Format::Image => {
            vec![images::Encoding::new(path, &LoadOptions::default(), None)?.item(path)?]
        }
        format => format.read(path).at(path)?,
    };
    let count = items.len();
    let index = index.map_or((count == 1).then_some(0), |index| {
        index.parse().ok().filter(|&at| at < count)
    });
    let index = index.ok_or_else(|| {
        let way_out = format!(
            "pick one with a number from 0 to {}, as in {}#0",
            count - 1,
            path.display()
        );
        Problem::new(
            format!("it holds {}", gather::counted(count, "template")),
            way_out,
        )
        .at(path)
    })?;
    let capture = items.swap_remove(index).capture;
    Ok(capture
        .map_err(|reason| Problem::new(reason, "use another capture"))
        .at(path)?
        .template)
}
