//! Reading the files of a source on all cores, and giving each template its eye.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rayon::prelude::*;

use super::error::{At, LoadError, Problem, USE_MANIFEST};
use super::format::Format;
use super::gather::{File, counted, some_of};
use super::images::Encoding;
use super::item::Item;
use super::listing::{Entry, Listing, Origin};
use super::overlays::Overlays;
use super::{LoadOptions, naming};

/// Files read between looks for an error, so that the first in order is reported, and soon.
const BATCH_FILES: usize = 1024;

struct Reader<'a> {
    source: &'a Path,
    options: &'a LoadOptions,
    overlays: Option<&'a Overlays<'a>>,
    progress: &'a (dyn Fn(usize, usize) + Sync),
    notes: Vec<String>,
    strays: Vec<PathBuf>,
}

/// The files of `source`, and notes on how they were chosen and named.
pub(super) fn read(
    source: &Path,
    options: &LoadOptions,
    overlays: Option<&Overlays>,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<(Vec<File>, Vec<String>), LoadError> {
    let Listing {
        origin,
        entries,
        strays,
    } = Listing::of(source)?;
    let mut reader = Reader {
        source,
        options,
        overlays,
        progress,
        notes: Vec::new(),
        strays,
    };
    let files = match origin {
        Origin::Folder => reader.folder(entries)?,
        Origin::Manifest(path) => {
            reader
                .notes
                .push(format!("eyes named by the manifest {}", path.display()));
            reader.chosen(entries)?
        }
        Origin::File => {
            let mut files = reader.chosen(entries)?;
            reader.name_templates(&mut files)?;
            files
        }
    };
    let Reader {
        mut notes, strays, ..
    } = reader;
    if !strays.is_empty() {
        notes.push(format!(
            "passed over {}: {}",
            counted(strays.len(), "stray file"),
            some_of(strays)
        ));
    }
    Ok((files, notes))
}

impl Reader<'_> {
    /// Files that the user chose one by one, so none is a stray.
    fn chosen(&self, entries: Vec<Entry>) -> Result<Vec<File>, LoadError> {
        if let Some(entry) = entries
            .iter()
            .find(|entry| self.options.images_only && entry.format != Format::Image)
        {
            return Err(Problem::new(
                "it is not an image",
                "convert templates with `irisilo export`",
            )
            .at(&entry.path));
        }
        self.each(entries, |_, error| Err(error))
    }

    fn folder(&mut self, entries: Vec<Entry>) -> Result<Vec<File>, LoadError> {
        let (mut images, mut others): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|e| e.format == Format::Image);
        if self.options.images_only {
            self.strays.extend(others.drain(..).map(|entry| entry.path));
        }
        let mut foreign = Vec::new();
        let mut files = self.each(others, |entry, error| {
            if !error.is_foreign() {
                return Err(error);
            }
            foreign.push((entry, error));
            Ok(())
        })?;
        // A file named like a capture is a broken template, unless it may describe a file of another kind.
        let mut formats: Vec<Format> = files.iter().map(|file| file.entry.format).collect();
        formats.sort();
        let expected = |format| {
            formats.binary_search(&format).is_ok() || (files.is_empty() && images.is_empty())
        };
        for (entry, error) in foreign {
            if naming::is_conventional(&entry.path) && expected(entry.format) {
                return Err(error);
            }
            self.strays.push(entry.path);
        }
        if files.is_empty() {
            if images.is_empty() {
                return Err(self.nothing_found());
            }
            self.name(images.iter_mut().collect(), true)?;
            return self.chosen(images);
        }
        self.name_templates(&mut files)?;
        if !images.is_empty() {
            let images = counted(images.len(), "image");
            self.notes.push(format!(
                "read the templates, not the {images} beside them; `irisilo encode` reads those"
            ));
        }
        Ok(files)
    }

    fn nothing_found(&self) -> LoadError {
        let wanted = if self.options.images_only {
            "image"
        } else {
            "template and no image"
        };
        let cause = match self.strays.len() {
            0 => format!("it holds no {wanted}"),
            _ => format!(
                "it holds no {wanted}, only {}",
                some_of(self.strays.clone())
            ),
        };
        let way_out = "name a folder of BMP, PNG, JPEG or TIFF images, or of .npz, .mat, .json or .ndjson templates";
        Problem::new(cause, way_out).at(self.source)
    }

    /// Reads every entry. `failed` decides whether one that can't be read ends the work.
    fn each(
        &self,
        entries: Vec<Entry>,
        mut failed: impl FnMut(Entry, LoadError) -> Result<(), LoadError>,
    ) -> Result<Vec<File>, LoadError> {
        let has_images = entries.iter().any(|entry| entry.format == Format::Image);
        let encoding = has_images
            .then(|| Encoding::new(self.source, self.options, self.overlays))
            .transpose()?;
        let (total, done) = (entries.len(), Mutex::new(0));
        let read = |entry: &Entry| -> Result<Vec<Item>, LoadError> {
            let items = match (&encoding, entry.format) {
                (Some(encoding), Format::Image) => {
                    encoding.item(&entry.path).map(|item| vec![item])
                }
                (_, format) => format.read(&entry.path).at(&entry.path),
            };
            // Under a lock, so that the counts arrive in order.
            let mut done = done.lock().expect("no panic while counting");
            *done += 1;
            (self.progress)(*done, total);
            items
        };
        let (mut files, mut entries) = (Vec::with_capacity(total), entries.into_iter());
        while entries.len() > 0 {
            let batch: Vec<Entry> = entries.by_ref().take(BATCH_FILES).collect();
            let results: Vec<_> = batch.par_iter().with_max_len(8).map(read).collect();
            for (entry, result) in batch.into_iter().zip(results) {
                match result {
                    Ok(items) => files.push(File { entry, items }),
                    Err(error) => failed(entry, error)?,
                }
            }
        }
        Ok(files)
    }

    /// Names from within each file, or else from its path.
    fn name_templates(&mut self, files: &mut [File]) -> Result<(), LoadError> {
        let (alone, mut unnamed, mut homes) = (files.len() == 1, Vec::new(), BTreeMap::new());
        for (number, File { entry, items }) in files.iter_mut().enumerate() {
            match (entry.format, &items[0].eye, items.len()) {
                (Format::Ndjson, ..) => {
                    let within = entry.path.strip_prefix(self.source).ok().filter(|_| !alone);
                    let file = within
                        .or(entry.path.file_name().map(Path::new))
                        .unwrap_or(&entry.path);
                    let file = file.to_string_lossy().replace('\\', "/");
                    items
                        .iter_mut()
                        .enumerate()
                        .for_each(|(at, item)| item.eye = Some(format!("{file}#{at}")));
                    self.note_once("each line of ndjson is an eye of its own");
                }
                (_, Some(_), _) => {
                    self.note_once("eyes named by the array `eye`");
                    if items
                        .iter()
                        .any(|item| *homes.entry(item.eye.clone()).or_insert(number) != number)
                    {
                        self.note_once("eyes with the same name in different files are one eye");
                    }
                }
                (_, None, 1) => unnamed.push(entry),
                (format, None, count) => {
                    let way_out = match format {
                        Format::Npz => {
                            "add an array `eye` with a number or name for each template".into()
                        }
                        _ => format!(
                            "save one eye a line as .ndjson, or one template to a file and {USE_MANIFEST}"
                        ),
                    };
                    let cause = format!("nothing tells which eyes its {count} templates belong to");
                    return Err(Problem::new(cause, way_out).at(&entry.path));
                }
            }
        }
        self.name(unnamed, alone)
    }

    /// Names by convention. If `alone`, there are no other files, so a single one needs no convention.
    fn name(&mut self, mut entries: Vec<&mut Entry>, alone: bool) -> Result<(), LoadError> {
        let paths: Vec<&Path> = entries.iter().map(|entry| entry.path.as_path()).collect();
        let eyes = match (&paths[..], naming::eyes(&paths)) {
            ([], _) => return Ok(()),
            ([path], Err(_)) if alone => vec![
                path.file_stem()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into(),
            ],
            (_, named) => {
                let (eyes, convention) = named?;
                self.notes.push(format!("eyes named as in {convention}"));
                eyes
            }
        };
        entries
            .iter_mut()
            .zip(eyes)
            .for_each(|(entry, eye)| entry.eye = Some(eye));
        Ok(())
    }

    fn note_once(&mut self, note: &str) {
        if !self.notes.iter().any(|earlier| earlier == note) {
            self.notes.push(note.into());
        }
    }
}
