//! A run folder. Work in progress stays in `unfinished/`, and `results.json` appears last.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::record::Record;
use crate::scenario::Error;

pub const SCENARIO: &str = "scenario.ron";
pub const RESULTS: &str = "results.json";
const UNFINISHED: &str = "unfinished";
const JOURNAL: &str = "journal";

pub struct Folder {
    path: PathBuf,
    /// Whether only its owner may enter it.
    is_private: bool,
}

impl Folder {
    /// Refuses a folder in which writing this run would replace anything but the same run.
    pub fn inspect(path: &Path, planned: &Record) -> Result<Self, Error> {
        let names: Vec<_> = match fs::read_dir(path) {
            Ok(entries) => entries
                .map(|entry| Ok(entry?.file_name()))
                .collect::<std::io::Result<_>>()
                .map_err(Error::at(path))?,
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            Err(error) => return Err(Error::at(path)(format!("{error}; results need a folder"))),
        };
        let is_unfinished = names == [UNFINISHED]
            && (journal(path).exists()
                || fs::read_dir(path.join(UNFINISHED))
                    .is_ok_and(|mut files| files.next().is_none()));
        let is_same_run = || Record::read(path).is_ok_and(|record| record.is_of(planned));
        if names.is_empty() || is_unfinished || is_same_run() {
            return Ok(Self {
                path: path.into(),
                is_private: planned.shows_real_templates,
            });
        }
        Err(Error::at(path)(
            "this folder holds other files, or another run, and nothing is overwritten; name a new or empty folder",
        ))
    }

    /// Makes the folder, and gives the path of its journal.
    pub fn open(&self) -> Result<PathBuf, Error> {
        fs::create_dir_all(self.path.join(UNFINISHED)).map_err(Error::at(&self.path))?;
        #[cfg(unix)]
        if self.is_private {
            let owner_only = std::os::unix::fs::PermissionsExt::from_mode(0o700);
            fs::set_permissions(&self.path, owner_only).map_err(Error::at(&self.path))?;
        }
        Ok(journal(&self.path))
    }

    /// Writes every file in full before any is moved into place, in the order given.
    pub fn publish(&self, files: &[(PathBuf, String)]) -> Result<(), Error> {
        let staging = self.path.join(UNFINISHED);
        let staged = |at: usize| staging.join(format!("{at}.part"));
        self.open()?;
        for (at, (_, text)) in files.iter().enumerate() {
            let write = File::create(staged(at))
                .and_then(|mut file| file.write_all(text.as_bytes()).and(file.sync_all()));
            write.map_err(Error::at(&self.path))?;
        }
        for (at, (name, _)) in files.iter().enumerate() {
            let path = self.path.join(name);
            path.parent()
                .map_or(Ok(()), fs::create_dir_all)
                .and(fs::rename(staged(at), &path))
                .map_err(Error::at(&path))?;
        }
        fs::remove_dir_all(&staging).map_err(Error::at(&staging))
    }
}

/// Where the finished simulations of a folder's run, or shard, are kept.
pub fn journal(folder: &Path) -> PathBuf {
    folder.join(UNFINISHED).join(JOURNAL)
}
