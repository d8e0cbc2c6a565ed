//! From the contents of files to a gallery, and an account of what was understood.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};

use alphanumeric_sort::{compare_path, compare_str};
use xxhash_rust::xxh3::Xxh3DefaultBuilder;

use super::Loaded;
use super::error::{LoadError, Problem};
use super::format::Format;
use super::item::Item;
use super::listing::Entry;
use crate::population::{Eye, Gallery};
use crate::printable::one_line;
use crate::template::{Capture, Geometry};

/// A file with less than this share of valid bits looks inverted: real masks leave 60% to 95%.
const SPARSE_VALID_SHARE: f64 = 1.0 / 3.0;
/// A nearly closed eye looks inverted too, so one template in this many may.
const SPARSE_ONE_IN: usize = 20;

/// A file that was read, and whose every item has an eye.
pub(super) struct File {
    pub entry: Entry,
    pub items: Vec<Item>,
}

impl File {
    fn captures(&self) -> impl Iterator<Item = &Capture> {
        self.items
            .iter()
            .filter_map(|item| item.capture.as_ref().ok())
    }
}

/// Sorts the captures by eye. `notes` follow the summary.
pub(super) fn gather(
    source: &Path,
    mut files: Vec<File>,
    mut notes: Vec<String>,
) -> Result<Loaded, LoadError> {
    let failures: Vec<String> = files.iter().flat_map(failures).collect();
    let Some(geometry) = common_geometry(&files)? else {
        let cause = format!(
            "no template could be acquired ({})",
            failures.first().map_or("", String::as_str)
        );
        return Err(Problem::new(
            cause,
            "use near-infrared close-ups with one whole iris in each",
        )
        .at(source));
    };
    notes.extend(judge_masks(&files)?);
    notes.extend(copies(&files));
    // Files that name their own eyes keep their order, so that an export reads back as it was.
    files.sort_by(|a, b| {
        compare_str(
            a.entry.eye.as_deref().unwrap_or(""),
            b.entry.eye.as_deref().unwrap_or(""),
        )
    });
    let gallery = Gallery {
        geometry,
        eyes: group(files),
    };
    notes.insert(0, summary(&gallery));
    if !failures.is_empty() {
        let attempts = failures.len()
            + gallery
                .eyes
                .iter()
                .map(|eye| eye.captures.len())
                .sum::<usize>();
        notes.push(format!(
            "{} in {attempts}, left out:",
            counted(failures.len(), "failure to acquire")
        ));
        notes.extend(failures.iter().map(|failure| format!("  {failure}")));
    }
    Ok(Loaded {
        gallery,
        notes: notes.iter().map(|note| one_line(note)).collect(),
    })
}

fn failures(file: &File) -> impl Iterator<Item = String> {
    file.items.iter().enumerate().filter_map(|(at, item)| {
        let place = if file.items.len() > 1 {
            format!("#{at}")
        } else {
            String::new()
        };
        Some(format!(
            "{}{place}: {}",
            file.entry.path.display(),
            item.capture.as_ref().err()?
        ))
    })
}

fn common_geometry(files: &[File]) -> Result<Option<Geometry>, LoadError> {
    let mut all = files.iter().flat_map(|file| {
        file.captures()
            .map(|c| (&file.entry.path, c.template.geometry()))
    });
    let Some((first, expected)) = all.next() else {
        return Ok(None);
    };
    match all.find(|(_, found)| *found != expected) {
        Some((path, found)) => Err(Problem::MixedGeometry {
            found,
            expected,
            first: first.clone(),
        }
        .at(path)),
        None => Ok(Some(expected)),
    }
}

fn valid_share<'a>(captures: impl Iterator<Item = &'a Capture>) -> f64 {
    let masks = captures.map(|capture| capture.template.mask());
    let (valid, bits) = masks.fold((0, 0), |(valid, bits), mask| {
        (valid + mask.count_ones(), bits + mask.len())
    });
    valid as f64 / bits as f64
}

/// Refuses masks that look inverted, or notes a few that may be closed eyes.
fn judge_masks(files: &[File]) -> Result<Option<String>, LoadError> {
    let is_sparse = |file: &&File| valid_share(file.captures()) < SPARSE_VALID_SHARE;
    let sparse: Vec<_> = files
        .iter()
        .filter(|file| file.entry.format != Format::Image)
        .filter(is_sparse)
        .collect();
    let Some(first) = sparse.first() else {
        return Ok(None);
    };
    let templates = files.iter().flat_map(File::captures).count();
    if sparse.iter().flat_map(|file| file.captures()).count() * SPARSE_ONE_IN <= templates {
        let paths = sparse.iter().map(|file| file.entry.path.clone()).collect();
        return Ok(Some(format!(
            "kept, with under a third of the bits valid: {}",
            some_of(paths)
        )));
    }
    let percent = 100.0 * valid_share(first.captures());
    let others = match sparse.len() - 1 {
        0 => String::new(),
        others => format!(" (as in {})", counted(others, "other file")),
    };
    let meaning = if first.entry.format == Format::Mat {
        "noise"
    } else {
        "a valid bit"
    };
    let cause = format!(
        "only {percent:.0}% of its bits are valid, so the mask is probably inverted{others}"
    );
    let way_out = format!(
        "save it so that 1 marks {meaning}, or leave the file out if the eye is really hidden"
    );
    Err(Problem::new(cause, way_out).at(&first.entry.path))
}

/// Copies score a perfect match, which flatters the genuine rates.
fn copies(files: &[File]) -> Option<String> {
    let mut seen = BTreeSet::new();
    let all = files.iter().flat_map(|file| {
        file.captures()
            .map(move |capture| (file, &capture.template))
    });
    let mut copies =
        all.filter(|(_, template)| !seen.insert(Xxh3DefaultBuilder.hash_one(template)));
    let first = copies.next()?.0.entry.path.display();
    let count = counted(1 + copies.count(), "template");
    Some(format!(
        "found {count} identical to an earlier one, first in {first}; copies always match each other"
    ))
}

fn group(files: Vec<File>) -> Vec<Eye> {
    let (mut eyes, mut places) = (Vec::<Eye>::new(), BTreeMap::new());
    for File { entry, items } in files {
        for item in items {
            let Ok(capture) = item.capture else { continue };
            let name = entry
                .eye
                .clone()
                .or(item.eye)
                .expect("every item was given an eye");
            let place = *places.entry(name).or_insert_with_key(|name| {
                eyes.push(Eye {
                    name: name.clone(),
                    captures: Vec::new(),
                });
                eyes.len() - 1
            });
            eyes[place].captures.push(capture);
        }
    }
    eyes
}

fn summary(gallery: &Gallery) -> String {
    let counts = || gallery.eyes.iter().map(|eye| eye.captures.len());
    let (fewest, most) = (counts().min().unwrap_or(0), counts().max().unwrap_or(0));
    let each = if fewest == most {
        most.to_string()
    } else {
        format!("{fewest} to {most}")
    };
    let (eyes, captures) = (
        counted(gallery.eyes.len(), "eye"),
        counted(counts().sum(), "capture"),
    );
    let percent = 100.0 * valid_share(gallery.eyes.iter().flat_map(|eye| &eye.captures));
    format!(
        "{eyes}, {captures} ({each} per eye), {}, {percent:.1}% of bits valid",
        gallery.geometry
    )
}

/// `1 eye`, `2 eyes`, `2 failures to acquire`.
pub(super) fn counted(count: usize, noun: &str) -> String {
    let (noun, rest) = noun.split_at(noun.find(" to ").unwrap_or(noun.len()));
    format!("{count} {noun}{}{rest}", if count == 1 { "" } else { "s" })
}

/// The first few paths in natural order.
pub(super) fn some_of(mut paths: Vec<PathBuf>) -> String {
    const SHOWN: usize = 3;
    paths.sort_by(|a, b| compare_path(a, b));
    let shown = paths
        .iter()
        .take(SHOWN)
        .map(|path| path.display().to_string())
        .collect::<Vec<_>>()
        .join(", ");
    if paths.len() > SHOWN {
        format!("{shown} and {} more", paths.len() - SHOWN)
    } else {
        shown
    }
}
