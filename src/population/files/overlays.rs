//! The folder of pictures that show how each image was segmented.

use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use image::ImageFormat;

use super::error::{At, LoadError, Problem};
use super::format::Format;
use crate::disk::{Output, UNFINISHED};
use crate::population::image::Encoded;

const MARK: &str =
    "`irisilo encode` has not finished these pictures. Running it again replaces them.\n";

/// A folder that is this run's alone. A file in it marks it as unfinished, until the output is kept.
pub(super) struct Overlays<'a> {
    output: &'a Output,
    folder: PathBuf,
    /// The folder of the images, from which the pictures are named.
    root: PathBuf,
}

impl<'a> Overlays<'a> {
    /// The folder must be new or empty, or hold what a killed run left.
    pub fn claim(output: &'a Output, folder: &Path, source: &Path) -> Result<Self, LoadError> {
        let whole = std::path::absolute(folder).at(folder)?;
        let existing = whole.ancestors().find_map(|path| path.canonicalize().ok());
        if existing.is_some_and(|path| {
            source
                .canonicalize()
                .is_ok_and(|root| path.starts_with(root))
        }) {
            let cause = "overlays among the images would be read as eyes";
            return Err(Problem::new(cause, "choose a folder outside them").at(folder));
        }
        take(output, folder).at(folder)?;
        let root = source.parent().filter(|_| !source.is_dir());
        Ok(Self {
            output,
            folder: folder.into(),
            root: root.unwrap_or(source).into(),
        })
    }

    pub fn add(&self, image: &Path, encoded: &Encoded) -> Result<(), LoadError> {
        let parts = image.strip_prefix(&self.root).unwrap_or(image).components();
        let within: PathBuf = parts
            .filter(|part| matches!(part, Component::Normal(_)))
            .collect();
        let target = self.folder.join(within).with_added_extension("png");
        let write = || {
            let mut png = io::Cursor::new(Vec::new());
            let drawn = encoded.overlay().write_to(&mut png, ImageFormat::Png);
            drawn.map_err(io::Error::other)?;
            self.output.folder(target.parent().unwrap_or(&target))?;
            self.output.file(&target)?.write_all(png.get_ref())
        };
        write().at(&target)
    }
}

fn take(output: &Output, folder: &Path) -> Result<(), Problem> {
    let (path, not_empty) = (
        folder.join(UNFINISHED),
        Problem::new("it is not empty", "choose a new folder for the overlays"),
    );
    if fs::read(&path).is_ok_and(|text| !MARK.as_bytes().starts_with(&text)) {
        return Err(not_empty);
    }
    output.folder(folder)?;
    let mut mark = output.lock(&path)?;
    // The mark is written only once the folder is known to hold nothing else.
    if mark.metadata()?.len() > 0 {
        remove_pictures(folder)?;
    }
    if fs::read_dir(folder)?.count() > 1 {
        return Err(not_empty);
    }
    Ok(mark.write_all(MARK.as_bytes())?)
}

/// Those that are named as overlays are, such as `eye.bmp.png`, and the folders that this empties.
fn remove_pictures(folder: &Path) -> io::Result<()> {
    for entry in walkdir::WalkDir::new(folder)
        .min_depth(1)
        .contents_first(true)
    {
        let entry = entry?;
        let path = entry.path();
        if entry.file_type().is_dir() {
            if fs::read_dir(path)?.next().is_none() {
                fs::remove_dir(path)?;
            }
        } else if path.extension().is_some_and(|ending| ending == "png")
            && Format::of(&path.with_extension("")) == Some(Format::Image)
        {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}
