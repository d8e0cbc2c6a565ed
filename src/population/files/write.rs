//! Writing eyes as a NumPy archive.

use std::borrow::Borrow;
use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use npyz::{DType, WriteOptions, WriterBuilder};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::error::{At, LoadError, Problem};
use super::format::Format;
use super::limits::{MAX_UNPACKED_BYTES, check_bytes, check_count};
use super::npy::c_order;
use crate::disk::{Draft, Output, Readers};
use crate::population::Eye;
use crate::template::{Bits, Geometry, Template};

/// What [`write_npz`] wrote.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Written {
    /// The number of templates.
    pub templates: usize,
    /// Whether `response` was written. It is when every capture has one and they fit the limit on an array.
    pub responses: bool,
}

/// An archive that is yet to be written. No other irisilo can take its name meanwhile.
pub struct NewArchive {
    /// What else is made in it is kept only if the archive is.
    pub(super) output: Output,
    draft: Draft,
    path: PathBuf,
}

impl NewArchive {
    /// Checks that `path` can be created, so that long work isn't done in vain.
    pub fn claim(path: &Path) -> Result<Self, LoadError> {
        let is_free = || match path.symlink_metadata() {
            Ok(_) => {
                Err(Problem::new("it exists already", "remove it or choose another name").at(path))
            }
            Err(_) => Ok(()),
        };
        is_free()?;
        if Format::of(path) != Some(Format::Npz) {
            return Err(
                Problem::new("the output is a NumPy archive", "end its name in .npz").at(path),
            );
        }
        let output = Output::new(Readers::Owner);
        let draft = output.draft(path).at(path)?;
        // Another writer may have finished just before the claim.
        is_free()?;
        Ok(Self {
            output,
            draft,
            path: path.into(),
        })
    }

    /// As [`write_npz`].
    pub fn write(
        self,
        geometry: Geometry,
        eyes: impl IntoIterator<Item = impl Borrow<Eye>>,
    ) -> Result<Written, LoadError> {
        let Self {
            output,
            draft,
            path,
        } = self;
        let write = || -> Result<Written, Problem> {
            let mut arrays = Arrays::new(geometry, folder_of(&path))?;
            eyes.into_iter()
                .try_for_each(|eye| arrays.push(eye.borrow()))?;
            let written = Written {
                templates: arrays.templates.len(),
                responses: arrays.responses.is_some(),
            };
            arrays.write(&draft.file)?;
            output.publish(draft)?;
            Ok(written)
        };
        write().at(&path)
    }
}

/// Writes `code`, `mask`, `eye` and, if the captures have them, `response` to a new file.
///
/// The file appears whole or not at all, and only its owner may read it. `eyes` is walked once,
/// and only its packed bits are kept in memory.
///
/// # Panics
/// If a template is not of `geometry`.
pub fn write_npz(
    path: &Path,
    geometry: Geometry,
    eyes: impl IntoIterator<Item = impl Borrow<Eye>>,
) -> Result<Written, LoadError> {
    NewArchive::claim(path)?.write(geometry, eyes)
}

/// Checks that so many templates fit one archive, before they are made.
pub fn check_capacity(path: &Path, geometry: Geometry, templates: usize) -> Result<(), LoadError> {
    elements(geometry, templates).map(drop).at(path)
}

/// The length of each array, if it is one that can be read back.
fn elements(geometry: Geometry, templates: usize) -> Result<u64, Problem> {
    check_count(templates as u64)?;
    let elements = templates as u64 * geometry.bits() as u64;
    check_bytes("`code`, unpacked,", elements, MAX_UNPACKED_BYTES).map(|()| elements)
}

fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// The arrays, gathered until their length is known.
struct Arrays {
    geometry: Geometry,
    /// For each place in C order, the index of its bit.
    indices: Vec<u32>,
    templates: Vec<Template>,
    names: Vec<String>,
    /// Responses are sixteen times the size of their templates, so they wait on disk.
    responses: Option<File>,
}

impl Arrays {
    fn new(geometry: Geometry, folder: &Path) -> io::Result<Self> {
        let mut indices = vec![0; geometry.bits()];
        c_order(geometry)
            .into_iter()
            .zip(0..)
            .for_each(|(place, index)| indices[place as usize] = index);
        let responses = Some(tempfile::tempfile_in(folder)?);
        Ok(Self {
            geometry,
            indices,
            templates: Vec::new(),
            names: Vec::new(),
            responses,
        })
    }

    fn push(&mut self, eye: &Eye) -> Result<(), Problem> {
        for capture in &eye.captures {
            assert_eq!(capture.template.geometry(), self.geometry);
            self.templates.push(capture.template.clone());
            self.names.push(eye.name.clone());
            let elements = elements(self.geometry, self.templates.len())?;
            match (&mut self.responses, &capture.response) {
                (Some(file), Some(response)) if 4 * elements <= MAX_UNPACKED_BYTES => {
                    let values = self
                        .indices
                        .iter()
                        .map(|&index| response[index as usize].to_le_bytes());
                    file.write_all(values.collect::<Vec<_>>().as_flattened())?;
                }
                _ => self.responses = None,
            }
        }
        Ok(())
    }

    fn write(mut self, file: &File) -> Result<(), Problem> {
        let mut zip = ZipWriter::new(BufWriter::with_capacity(1 << 16, file));
        let stored = SimpleFileOptions::default()
            .large_file(true)
            .compression_method(CompressionMethod::Stored);
        let deflated = stored
            .compression_method(CompressionMethod::Deflated)
            .compression_level(Some(1));
        zip.start_file("code.npy", deflated)?;
        self.write_bits(&mut zip, Template::code)?;
        zip.start_file("mask.npy", deflated)?;
        self.write_bits(&mut zip, Template::mask)?;
        zip.start_file("eye.npy", deflated)?;
        self.write_names(&mut zip)?;
        if let Some(mut responses) = self.responses.take() {
            zip.start_file("response.npy", stored)?;
            self.write_header(&mut zip, "<f4")?;
            responses.rewind()?;
            io::copy(&mut responses, &mut zip)?;
        }
        Ok(zip.finish()?.flush()?)
    }

    fn write_header(&self, out: &mut impl Write, element: &str) -> io::Result<()> {
        let shape = [
            self.templates.len(),
            self.geometry.planes(),
            self.geometry.rows(),
            self.geometry.columns(),
        ];
        let options = WriteOptions::new_header_only()
            .dtype(dtype(element))
            .shape(&shape.map(|n| n as u64));
        options.writer(out).write_header_only().map(drop)
    }

    fn write_bits(&self, out: &mut impl Write, part: fn(&Template) -> &Bits) -> io::Result<()> {
        self.write_header(out, "|u1")?;
        self.templates.iter().map(part).try_for_each(|bits| {
            let bytes: Vec<u8> = self
                .indices
                .iter()
                .map(|&index| bits.get(index as usize).into())
                .collect();
            out.write_all(&bytes)
        })
    }

    fn write_names(&self, out: &mut impl Write) -> io::Result<()> {
        let letters = self
            .names
            .iter()
            .map(|name| name.chars().count())
            .fold(1, usize::max);
        let options = WriteOptions::<str>::new().dtype(dtype(&format!("<U{letters}")));
        let mut out = BufWriter::new(out);
        let mut array = options
            .shape(&[self.names.len() as u64])
            .writer(&mut out)
            .begin_nd()?;
        self.names.iter().try_for_each(|name| array.push(name))?;
        array.finish()?;
        out.flush()
    }
}

fn dtype(element: &str) -> DType {
    DType::Plain(element.parse().expect("a valid NumPy type"))
}
