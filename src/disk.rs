//! Writing so that a failure, a kill or a second writer loses nothing and hides nothing.
//!
//! Work in progress always has a name that can be seen, and a lock that ends with its process. So
//! a second writer is refused, and the next try after a kill knows what it may take over.

use std::collections::BTreeMap;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use same_file::Handle;

/// The name of what marks work in progress.
pub const UNFINISHED: &str = "unfinished";

/// What each open [`Output`] has made, oldest first. Whoever holds this may change the disk.
static MADE: Mutex<BTreeMap<u64, Vec<Made>>> = Mutex::new(BTreeMap::new());

/// The files and folders of one piece of work. Unless it is kept, they go when it is dropped.
pub struct Output {
    number: u64,
    readers: Readers,
}

/// Who may read what is written.
#[derive(Clone, Copy, PartialEq)]
pub enum Readers {
    /// Whoever the user's `umask` allows.
    Usual,
    Owner,
}

/// A file that appears whole or not at all. Until then its name ends in `.unfinished`.
pub struct Draft {
    pub file: File,
    path: PathBuf,
    target: PathBuf,
}

enum Made {
    File(PathBuf),
    /// It is removed only if it is empty.
    Folder(PathBuf),
    /// It is removed even when the rest is kept, and only then unlocked.
    Lock(PathBuf, #[expect(dead_code)] Handle),
}

impl Output {
    pub fn new(readers: Readers) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self {
            number: NEXT.fetch_add(1, Ordering::Relaxed),
            readers,
        }
    }

    /// Makes those folders of a path that are missing.
    pub fn folder(&self, path: &Path) -> io::Result<()> {
        let is_missing = |path: &&Path| !path.as_os_str().is_empty() && !path.is_dir();
        let missing: Vec<&Path> = path.ancestors().take_while(is_missing).collect();
        for path in missing.into_iter().rev() {
            let (mut made, mut builder) = (made(), fs::DirBuilder::new());
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut builder, self.readers.mode());
            match builder.create(path) {
                Ok(()) => self.note(&mut made, Made::Folder(path.into())),
                Err(_) if path.is_dir() => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Makes a new file.
    pub fn file(&self, path: &Path) -> io::Result<File> {
        let mut made = made();
        let file = self.options().create_new(true).open(path)?;
        self.note(&mut made, Made::File(path.into()));
        Ok(file)
    }

    /// Makes a file that no other process can lock, or takes over what a killed one left in it.
    pub fn lock(&self, path: &Path) -> io::Result<File> {
        let busy = || io::Error::new(ErrorKind::ResourceBusy, "another irisilo is writing here");
        if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
            return Err(io::Error::other(format!("{path:?} is in the way")));
        }
        let mut made = made();
        let file = self.options().create(true).open(path)?;
        // Some network file systems have no locks, and must still be usable.
        if matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
            return Err(busy());
        }
        // Its last owner may have moved or removed it just before the lock.
        let held = Handle::from_file(file.try_clone()?)?;
        if !Handle::from_path(path).is_ok_and(|named| named == held) {
            return Err(busy());
        }
        self.note(&mut made, Made::Lock(path.into(), held));
        Ok(file)
    }

    /// Starts a file that is to appear at `target`.
    pub fn draft(&self, target: &Path) -> io::Result<Draft> {
        let path = target.with_added_extension(UNFINISHED);
        let file = self.lock(&path)?;
        file.set_len(0)?;
        #[cfg(unix)]
        if self.readers == Readers::Owner {
            file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        }
        Ok(Draft {
            file,
            path,
            target: target.into(),
        })
    }

    /// Keeps what was made.
    pub fn keep(self) {
        self.keep_in(&mut made());
    }

    /// Gives a draft its name, unless that is taken, and keeps all else that was made.
    pub fn publish(self, draft: Draft) -> io::Result<()> {
        self.name(draft, |from, to| {
            let mut path = tempfile::TempPath::try_from_path(from)?;
            path.disable_cleanup(true);
            path.persist_noclobber(to).map_err(|failed| failed.error)
        })
    }

    /// The same, in place of the file that has that name.
    pub fn replace(self, draft: Draft) -> io::Result<()> {
        self.name(draft, |from, to| fs::rename(from, to))
    }

    fn name(&self, draft: Draft, rename: fn(&Path, &Path) -> io::Result<()>) -> io::Result<()> {
        draft.file.sync_all()?;
        let mut made = made();
        rename(&draft.path, &draft.target)?;
        // That name is free again, and may soon be another's.
        let is_draft = |made: &Made| matches!(made, Made::Lock(path, _) if *path == draft.path);
        made.entry(self.number)
            .or_default()
            .retain(|made| !is_draft(made));
        self.keep_in(&mut made);
        Ok(())
    }

    fn keep_in(&self, made: &mut BTreeMap<u64, Vec<Made>>) {
        let mut locks = made.remove(&self.number).unwrap_or_default();
        locks.retain(|made| matches!(made, Made::Lock(..)));
        remove(locks);
    }

    fn note(&self, all: &mut BTreeMap<u64, Vec<Made>>, made: Made) {
        all.entry(self.number).or_default().push(made);
    }

    fn options(&self) -> OpenOptions {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, self.readers.mode() & 0o666);
        options.write(true);
        options
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        let mut made = made();
        remove(made.remove(&self.number).unwrap_or_default());
    }
}

#[cfg(unix)]
impl Readers {
    fn mode(self) -> u32 {
        match self {
            Self::Usual => 0o777,
            Self::Owner => 0o700,
        }
    }
}

/// Writes a file whose name is not taken.
pub fn write_new(path: &Path, text: &str) -> io::Result<()> {
    let output = Output::new(Readers::Usual);
    let mut draft = output.draft(path)?;
    draft.file.write_all(text.as_bytes())?;
    output.publish(draft)
}

/// From now on, Ctrl-C and a plain `kill` remove all that is not kept, and then end the process as usual.
pub fn clean_up_on_interrupt() -> io::Result<()> {
    #[cfg(unix)]
    {
        use signal_hook::consts::{SIGINT, SIGTERM};
        let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
        std::thread::spawn(move || {
            let signal = signals.forever().next()?;
            let mut made = made();
            std::mem::take(&mut *made).into_values().for_each(remove);
            signal_hook::low_level::emulate_default_handler(signal).ok()
        });
    }
    Ok(())
}

fn made() -> MutexGuard<'static, BTreeMap<u64, Vec<Made>>> {
    MADE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn remove(made: Vec<Made>) {
    for made in made.into_iter().rev() {
        // The failure that led here is the one to report.
        let _ = match &made {
            Made::File(path) | Made::Lock(path, _) => fs::remove_file(path),
            Made::Folder(path) => fs::remove_dir(path),
        };
    }
}
