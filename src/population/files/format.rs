//! The kinds of file, and which reader each goes to.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::error::Problem;
use super::item::Item;
use super::limits::{MAX_UNPACKED_BYTES, MAX_WHOLE_BYTES, check_bytes};
use super::{json, mat, npz};
use crate::population::image;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Format {
    Npz,
    Mat,
    Json,
    Ndjson,
    Image,
    Manifest,
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "npz" => Some(Self::Npz),
            "mat" => Some(Self::Mat),
            "json" => Some(Self::Json),
            "ndjson" | "jsonl" => Some(Self::Ndjson),
            "csv" | "tsv" | "txt" => Some(Self::Manifest),
            other => image::EXTENSIONS.contains(&other).then_some(Self::Image),
        }
    }

    /// The format of a file that the user named, which must exist.
    pub fn of_named(path: &Path) -> Result<Self, Problem> {
        if !fs::metadata(path)?.is_file() {
            return Err(Problem::new(
                "it is not a plain file",
                "name a template file or an image",
            ));
        }
        Self::of(path).ok_or_else(|| {
            let images = image::EXTENSIONS.join(", .");
            let known =
                format!("use .npz, .mat, .json, .ndjson, a .csv manifest or an image (.{images})");
            Problem::new("its extension is not that of a known format", known)
        })
    }

    /// At least one item, all of one geometry unless the file is JSON.
    pub fn read(self, path: &Path) -> Result<Vec<Item>, Problem> {
        match self {
            Self::Npz => npz::read(path),
            Self::Mat => Ok(vec![mat::parse(&read_whole(path)?)?.into()]),
            Self::Json => json::parse(&read_text(path)?),
            Self::Ndjson => json::read_lines(decoded(open(path, MAX_UNPACKED_BYTES)?)),
            Self::Image | Self::Manifest => {
                Err(Problem::Foreign("a .npz, .mat, .json or .ndjson file"))
            }
        }
    }
}

fn open(path: &Path, limit: u64) -> Result<File, Problem> {
    let file = File::open(path)?;
    check_bytes("the file", file.metadata()?.len(), limit)?;
    Ok(file)
}

fn read_whole(path: &Path) -> Result<Vec<u8>, Problem> {
    let mut bytes = Vec::new();
    open(path, MAX_WHOLE_BYTES)?.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// UTF-8 from UTF-8 or UTF-16, without the byte order mark.
fn decoded(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().strip_bom(true).build(bytes)
}

/// A text file, with U+FFFD for whatever is not Unicode.
pub(super) fn read_text(path: &Path) -> Result<String, Problem> {
    let mut bytes = Vec::new();
    decoded(&read_whole(path)?[..]).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
