//! A run folder. Work in progress stays in `unfinished/`, and `results.json` appears last.

use std::ffi::OsString;
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::record::Record;
use crate::disk::{Output, Readers, UNFINISHED};
use crate::scenario::Error;

pub const SCENARIO: &str = "scenario.ron";
pub const RESULTS: &str = "results.json";
const JOURNAL: &str = "journal";
const LOCK: &str = "lock";
const PART: &str = "part";

/// A folder that no other irisilo can write to, until this is dropped.
pub struct Folder {
    pub(super) path: PathBuf,
    lock: Option<Output>,
    /// The folders that were made for it. They go again if they stay empty.
    _made: Output,
}

impl Folder {
    /// Makes the folder if it is missing. It is refused at once if another writer has it.
    pub fn claim(path: impl AsRef<Path>) -> Result<Self, Error> {
        let (path, made) = (path.as_ref(), Output::new(Readers::Usual));
        let (unfinished, lock) = (path.join(UNFINISHED), Output::new(Readers::Usual));
        made.folder(&unfinished)
            .map_err(|error| Error::at(path)(format!("{error}; results need a folder")))?;
        lock.lock(&unfinished.join(LOCK)).map_err(Error::at(path))?;
        Ok(Self {
            path: path.into(),
            lock: Some(lock),
            _made: made,
        })
    }

    /// Refuses a folder that one run has taken for itself, where several are to get a folder each.
    pub fn check_holds_no_run(&self) -> Result<(), Error> {
        if journal(&self.path).exists() || Record::read(&self.path).is_ok() {
            return Err(Error::at(&self.path)(
                "this folder holds a single run; name another for several scenarios",
            ));
        }
        Ok(())
    }

    /// From now on only its owner may enter it, if it may come to picture real eyes.
    pub(super) fn guard(&self, planned: &Record) -> Result<(), Error> {
        #[cfg(unix)]
        if planned.shows_real_templates {
            let owner_only = std::os::unix::fs::PermissionsExt::from_mode(0o700);
            fs::set_permissions(&self.path, owner_only).map_err(Error::at(&self.path))?;
        }
        Ok(())
    }

    /// Writes every file in full before any is moved into place, in the order given. A file that
    /// the user has changed since an earlier try is never replaced.
    pub(super) fn publish(&self, files: &[(PathBuf, String)]) -> Result<(), Error> {
        for (name, text) in files {
            let path = self.path.join(name);
            if fs::read(&path).is_ok_and(|found| found != text.as_bytes()) {
                return Err(Error::at(&path)(
                    "this file differs from what the run gives, and nothing is overwritten; once it is moved away, the same command resumes",
                ));
            }
        }
        let (staging, parts) = (self.path.join(UNFINISHED), Output::new(Readers::Usual));
        let staged = |at: usize| staging.join(format!("{at}.{PART}"));
        let write = || {
            for name in names(&staging)?.iter().filter(|name| is_part(name)) {
                fs::remove_file(staging.join(name))?;
            }
            for (at, (_, text)) in files.iter().enumerate() {
                let mut file = parts.file(&staged(at))?;
                file.write_all(text.as_bytes())?;
                file.sync_all()?;
            }
            for (at, (name, _)) in files.iter().enumerate() {
                let path = self.path.join(name);
                path.parent().map_or(Ok(()), fs::create_dir_all)?;
                fs::rename(staged(at), &path)?;
            }
            match fs::remove_file(journal(&self.path)) {
                Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
                removed => removed,
            }
        };
        write().map_err(|error| super::resumable(&self.path, error))
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        self.lock = None;
        // This fails, as it should, while there is work to resume.
        let _ = fs::remove_dir(self.path.join(UNFINISHED));
    }
}

/// Refuses a folder in which writing this run would replace anything but the same run.
pub(super) fn check_fits(path: &Path, planned: &Record) -> Result<(), Error> {
    let names = |path: &Path| {
        names(path).map_err(|error| Error::at(path)(format!("{error}; results need a folder")))
    };
    let is_own = |name: &OsString| name == JOURNAL || name == LOCK || is_part(name);
    let holds_no_results = names(path)?.iter().all(|name| name == UNFINISHED)
        && names(&path.join(UNFINISHED))?.iter().all(is_own);
    if holds_no_results || Record::read(path).is_ok_and(|record| record.is_of(planned)) {
        Ok(())
    } else {
        Err(Error::at(path)(
            "this folder holds other files, or another run, and nothing is overwritten; name a new or empty folder",
        ))
    }
}

/// Where the finished simulations of a folder's run, or shard, are kept.
pub fn journal(folder: &Path) -> PathBuf {
    folder.join(UNFINISHED).join(JOURNAL)
}

/// A missing folder holds nothing.
fn names(folder: &Path) -> io::Result<Vec<OsString>> {
    match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        entries => entries?.map(|entry| Ok(entry?.file_name())).collect(),
    }
}

fn is_part(name: &OsString) -> bool {
    let parts = name.to_str().and_then(|name| name.split_once('.'));
    parts.is_some_and(|(number, ending)| ending == PART && number.parse::<usize>().is_ok())
}
