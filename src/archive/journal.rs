//! The outcomes of finished simulations, appended one by one so that a kill loses none.
//!
//! Each frame is a length, a checksum and a payload. The first holds the header. A journal is work
//! in progress, and only the version that wrote it reads it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{File, OpenOptions};
use std::io::{BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Shard;
use crate::scenario::{Error, Outline};
use crate::step::Outcome;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub version: String,
    pub shard: Shard,
    /// As RON, which alone can hold a scenario. A merge keeps one copy for all its shards.
    pub outline: Arc<str>,
}

pub struct Journal {
    pub path: PathBuf,
    pub header: Header,
    /// Whether something that is no whole frame follows the last whole one.
    pub damaged: bool,
    /// Held only while appending.
    writer: Option<File>,
    offsets: BTreeMap<usize, u64>,
    end: u64,
}

impl Header {
    pub fn new(outline: &Outline, shard: Shard) -> Self {
        Self {
            version: env!("CARGO_PKG_VERSION").into(),
            shard,
            outline: outline.to_ron().into(),
        }
    }
}

impl Journal {
    /// Reads as far as the frames are whole. `None` if not even the header is.
    pub fn read(path: &Path) -> Result<Option<Self>, Error> {
        let mut file = BufReader::new(File::open(path).map_err(Error::at(path))?);
        let Some(first) = frame(&mut file) else {
            return Ok(None);
        };
        let header = postcard::from_bytes::<Header>(&first).ok();
        let Some(header) = header.filter(|header| header.shard.index < header.shard.count) else {
            return Ok(None);
        };
        let (mut offsets, mut end) = (BTreeMap::new(), 16 + first.len() as u64);
        while let Some(payload) = frame(&mut file)
            && let Ok((unit, _)) = postcard::take_from_bytes(&payload)
        {
            offsets.insert(unit, end);
            end += 16 + payload.len() as u64;
        }
        let damaged = file.get_ref().metadata().map_err(Error::at(path))?.len() != end;
        Ok(Some(Self {
            path: path.into(),
            header,
            damaged,
            writer: None,
            offsets,
            end,
        }))
    }

    /// Opens the journal for appending, keeping what an earlier try of the same run finished.
    pub fn resume(path: &Path, header: Header) -> Result<Self, Error> {
        let file = OpenOptions::new()
            .append(true)
            .create(true)
            .open(path)
            .map_err(Error::at(path))?;
        let fresh = Self {
            path: path.into(),
            header: header.clone(),
            damaged: false,
            writer: None,
            offsets: BTreeMap::new(),
            end: 0,
        };
        let mut journal = Self::read(path)?.unwrap_or(fresh);
        if journal.header != header {
            return Err(Error::at(path)(
                "this is part of another run, shard or version, and nothing is overwritten; name a new folder",
            ));
        }
        file.set_len(journal.end).map_err(Error::at(path))?;
        (journal.writer, journal.damaged) = (Some(file), false);
        if journal.end == 0 {
            journal.write(&header)?;
        }
        Ok(journal)
    }

    pub fn len(&self) -> usize {
        self.offsets.len()
    }

    pub fn units(&self) -> BTreeSet<usize> {
        self.offsets.keys().copied().collect()
    }

    pub fn append(&mut self, unit: usize, outcome: &Outcome) -> Result<(), Error> {
        self.offsets.insert(unit, self.end);
        self.write(&(unit, outcome))
    }

    pub fn sync(&self) -> Result<(), Error> {
        self.writer
            .iter()
            .try_for_each(File::sync_all)
            .map_err(Error::at(&self.path))
    }

    /// The file is opened for each, since a merge may read more journals than may be open at once.
    pub fn outcome(&self, unit: usize) -> Result<Outcome, Error> {
        let mut file = File::open(&self.path).map_err(Error::at(&self.path))?;
        let payload = self
            .offsets
            .get(&unit)
            .and_then(|&offset| file.seek(SeekFrom::Start(offset)).ok())
            .and_then(|_| frame(&mut file));
        let read =
            payload.and_then(|payload| postcard::from_bytes::<(usize, Outcome)>(&payload).ok());
        read.map(|(_, outcome)| outcome)
            .ok_or_else(|| Error::at(&self.path)(format!("simulation {unit} is damaged")))
    }

    fn write(&mut self, value: &impl Serialize) -> Result<(), Error> {
        let payload = postcard::to_stdvec(value).map_err(Error::at(&self.path))?;
        let frame = [
            &(payload.len() as u64).to_le_bytes()[..],
            &xxh3_64(&payload).to_le_bytes(),
            &payload,
        ]
        .concat();
        self.end += frame.len() as u64;
        let written = self
            .writer
            .iter_mut()
            .try_for_each(|file| file.write_all(&frame));
        written.map_err(|error| super::resumable(&self.path, error))
    }
}

/// The next payload, if it is whole. A damaged length reads no more than the file holds.
fn frame(file: &mut impl Read) -> Option<Vec<u8>> {
    let mut number = || {
        let mut bytes = [0; 8];
        file.read_exact(&mut bytes)
            .ok()
            .map(|()| u64::from_le_bytes(bytes))
    };
    let (length, checksum, mut payload) = (number()?, number()?, Vec::new());
    file.take(length).read_to_end(&mut payload).ok()?;
    (payload.len() as u64 == length && xxh3_64(&payload) == checksum).then_some(payload)
}
