//! Reading NumPy archives of `code`, `mask`, `eye` and `response`.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use zip::ZipArchive;
use zip::result::ZipError;

use super::error::Problem;
use super::item::Item;
use super::limits::check_count;
use super::npy::Array;
use crate::template::{Capture, Geometry, Template};

/// No deflate stream unpacks to more than this many times its size.
const MAX_INFLATION: u64 = 1032;

/// The archive, opened for one reader.
struct Archive {
    zip: ZipArchive<BufReader<File>>,
    bytes: u64,
}

impl From<ZipError> for Problem {
    fn from(error: ZipError) -> Self {
        match error {
            ZipError::Io(error) => error.into(),
            other => Self::damaged(other),
        }
    }
}

pub(super) fn read(path: &Path) -> Result<Vec<Item>, Problem> {
    let mut archive = Archive::open(path)?;
    let (count, geometry) = archive.layout()?;
    let mut eyes = archive
        .has("eye")
        .then(|| archive.eyes(count))
        .transpose()?
        .map(Vec::into_iter);
    let bits = |name| Archive::open(path)?.array(name)?.bits(count, geometry);
    let responses = || {
        archive
            .has("response")
            .then(|| archive.array("response")?.responses(count, geometry))
    };
    let ((codes, masks), responses) =
        rayon::join(|| rayon::join(|| bits("code"), || bits("mask")), responses);
    let pairs = codes?.into_iter().zip(masks?);
    let mut responses = responses.transpose()?.map(Vec::into_iter);
    let items = pairs.map(|(code, mask)| {
        let response = responses.as_mut().and_then(Iterator::next);
        let capture = Capture {
            template: Template::new(geometry, code, mask),
            response,
        };
        Item {
            eye: eyes.as_mut().and_then(Iterator::next),
            capture: Ok(capture),
        }
    });
    Ok(items.collect())
}

impl Archive {
    fn open(path: &Path) -> Result<Self, Problem> {
        let file = File::open(path)?;
        Ok(Self {
            bytes: file.metadata()?.len(),
            zip: ZipArchive::new(BufReader::new(file))?,
        })
    }

    fn has(&self, name: &str) -> bool {
        self.zip.index_for_name(&format!("{name}.npy")).is_some()
    }

    fn array(&mut self, name: &'static str) -> Result<Array<impl Read>, Problem> {
        if !self.has(name) {
            return Err(Problem::Missing(name));
        }
        let entry = self.zip.by_name(&format!("{name}.npy"))?;
        let bytes = entry.size().min(self.bytes.saturating_mul(MAX_INFLATION));
        Array::open(name, entry, bytes)
    }

    /// The number of templates and their geometry, on which the arrays must agree.
    fn layout(&mut self) -> Result<(usize, Geometry), Problem> {
        if !self.has("code") && !self.has("mask") {
            return Err(Problem::Foreign("the arrays `code`, `mask` and `eye`"));
        }
        let shape = self.array("code")?.shape().to_vec();
        let [count @ (1..), planes, rows, columns] = shape[..] else {
            let way_out = "save at least one template, shaped (templates, planes, rows, columns)";
            return Err(Problem::new(
                format!("`code` has the shape {shape:?}"),
                way_out,
            ));
        };
        if planes > columns {
            let way_out = "transpose it to (templates, planes, rows, columns)";
            return Err(Problem::new(
                format!("`code` has the shape {shape:?}, with more planes than columns"),
                way_out,
            ));
        }
        check_count(count)?;
        let geometry = Geometry::new(planes as usize, rows as usize, columns as usize)?;
        for name in ["mask"]
            .into_iter()
            .chain(self.has("response").then_some("response"))
        {
            let other = self.array(name)?.shape().to_vec();
            if other != shape {
                let cause = format!("`code` has the shape {shape:?}, but `{name}` has {other:?}");
                return Err(Problem::new(cause, "save them in the same shape"));
            }
        }
        Ok((count as usize, geometry))
    }

    fn eyes(&mut self, count: usize) -> Result<Vec<String>, Problem> {
        let array = self.array("eye")?;
        if !matches!(*array.shape(), [names] | [names, 1] if names == count as u64) {
            let cause = format!(
                "`eye` has the shape {:?} for {count} templates",
                array.shape()
            );
            return Err(Problem::new(cause, "give each template one name"));
        }
        let names = array.names()?;
        match names.iter().position(String::is_empty) {
            Some(at) => Err(Problem::new(
                format!("`eye` is empty for template {at}"),
                "name every eye",
            )),
            None => Ok(names),
        }
    }
}
