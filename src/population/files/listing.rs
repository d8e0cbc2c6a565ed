//! Which files a path stands for.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use alphanumeric_sort::compare_path;
use walkdir::WalkDir;

use super::error::{At, LoadError, Problem};
use super::format::Format;
use super::manifest;
use crate::disk::UNFINISHED;

/// A file to read.
pub(super) struct Entry {
    pub path: PathBuf,
    pub format: Format,
    /// The eye, once a manifest or a naming convention has told it.
    pub eye: Option<String>,
}

/// How the files were chosen.
pub(super) enum Origin {
    File,
    Folder,
    Manifest(PathBuf),
}

/// The files of a source, in natural order.
pub(super) struct Listing {
    pub origin: Origin,
    pub entries: Vec<Entry>,
    /// What else lies in the folder.
    pub strays: Vec<PathBuf>,
}

impl Listing {
    pub fn of(path: &Path) -> Result<Self, LoadError> {
        let mut listing = if path.is_dir() {
            Self::folder(path)?
        } else {
            match Format::of_named(path).at(path)? {
                Format::Manifest => Self::manifest(path, manifest::read(path).at(path)?),
                format => {
                    let entries = vec![Entry {
                        path: path.into(),
                        format,
                        eye: None,
                    }];
                    Self {
                        origin: Origin::File,
                        entries,
                        strays: Vec::new(),
                    }
                }
            }
        };
        listing
            .entries
            .sort_by(|a, b| compare_path(&a.path, &b.path));
        Ok(listing)
    }

    fn manifest(path: &Path, rows: Vec<manifest::Row>) -> Self {
        let entries = rows.into_iter().map(|row| Entry {
            path: row.path,
            format: row.format,
            eye: Some(row.eye),
        });
        Self {
            origin: Origin::Manifest(path.into()),
            entries: entries.collect(),
            strays: Vec::new(),
        }
    }

    fn folder(root: &Path) -> Result<Self, LoadError> {
        let (mut files, mut strays) = walk(root)?;
        // The archive that is being made from this folder may lie in it.
        files.retain(|path| path.extension().is_none_or(|ending| ending != UNFINISHED));
        if let Some(mut listing) = Self::manifest_among(root, &files)? {
            let real = |path: &PathBuf| fs::canonicalize(path).ok();
            let mut used: BTreeSet<_> = listing
                .entries
                .iter()
                .map(|entry| real(&entry.path))
                .collect();
            if let Origin::Manifest(path) = &listing.origin {
                used.insert(real(path));
            }
            strays.extend(files.into_iter().filter(|file| !used.contains(&real(file))));
            listing.strays = strays;
            return Ok(listing);
        }
        let mut entries = Vec::new();
        for path in files {
            match Format::of(&path) {
                None | Some(Format::Manifest) => strays.push(path),
                Some(format) => entries.push(Entry {
                    path,
                    format,
                    eye: None,
                }),
            }
        }
        Ok(Self {
            origin: Origin::Folder,
            entries,
            strays,
        })
    }

    /// The manifest at the top of the folder, if there is one.
    fn manifest_among(root: &Path, files: &[PathBuf]) -> Result<Option<Self>, LoadError> {
        let is_table = |path: &&PathBuf| {
            path.parent() == Some(root) && Format::of(path) == Some(Format::Manifest)
        };
        let mut tables: Vec<_> = files.iter().filter(is_table).collect();
        tables.sort();
        let mut found: Option<(&PathBuf, _)> = None;
        for path in tables {
            let meant = path
                .file_name()
                .is_some_and(|name| name.eq_ignore_ascii_case("manifest.csv"));
            match (manifest::read(path), &found) {
                (Err(Problem::NoHeader | Problem::TooLarge { .. }), _) if !meant => {}
                (rows, None) => found = Some((path, rows.at(path)?)),
                (_, Some((first, _))) => {
                    let cause = format!(
                        "both {} and {} are manifests",
                        first.display(),
                        path.display()
                    );
                    return Err(
                        Problem::new(cause, "name the one to use instead of the folder").at(root),
                    );
                }
            }
        }
        Ok(found.map(|(path, rows)| Self::manifest(path, rows)))
    }
}

/// The plain files under `root`, and whatever is hidden or special. Hidden folders aren't entered.
fn walk(root: &Path) -> Result<(Vec<PathBuf>, Vec<PathBuf>), LoadError> {
    let (mut files, mut strays) = (Vec::new(), Vec::new());
    let mut entries = WalkDir::new(root)
        .min_depth(1)
        .follow_links(true)
        .into_iter();
    while let Some(entry) = entries.next() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) if error.path().is_some_and(is_hidden) => continue,
            Err(error) => {
                let cause = error
                    .io_error()
                    .map_or("it links to a folder above it".into(), ToString::to_string);
                let path = error.path().unwrap_or(root);
                return Err(Problem::new(cause, "mend it, or move it out of the folder").at(path));
            }
        };
        match (is_hidden(entry.path()), entry.file_type().is_dir()) {
            (false, true) => {}
            (false, false) if entry.file_type().is_file() => files.push(entry.into_path()),
            (_, is_folder) => {
                if is_folder {
                    entries.skip_current_dir();
                }
                strays.push(entry.into_path());
            }
        }
    }
    Ok((files, strays))
}

/// Dot files, and the folders of thumbnails and caches that systems leave.
fn is_hidden(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    name.starts_with(b".") || [&b"__MACOSX"[..], b"__pycache__", b"@eaDir"].contains(&name)
}
