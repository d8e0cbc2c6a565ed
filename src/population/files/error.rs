//! What can be wrong with a user's files, and the way out of each.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::printable::one_line;
use crate::template::{Geometry, GeometryError};

/// A file that can't be loaded or written. The message names the file, the cause and the way out.
#[derive(Debug, thiserror::Error)]
#[error("{}", one_line(&format!("{}: {problem}", path.display())))]
pub struct LoadError {
    path: PathBuf,
    problem: Box<Problem>,
}

pub(super) const USE_MANIFEST: &str =
    "list the files in a CSV manifest with the columns `path` and `eye`";

#[derive(Debug, thiserror::Error)]
pub(super) enum Problem {
    #[error("{0}; check the path and its permissions")]
    Io(io::Error),
    #[error("`~` isn't expanded to your home folder here; write the whole path")]
    Tilde,
    #[error("{0}; wait for it, or choose another name")]
    Busy(io::Error),
    #[error("{0}; make room, or write somewhere else")]
    NoRoom(io::Error),
    #[error("it is truncated or damaged ({0}); copy or save it again")]
    Damaged(String),
    #[error("it holds no template; expected {0}")]
    Foreign(&'static str),
    #[error(
        "no row heads the columns `path` and `eye`; add a header with both to make it a manifest"
    )]
    NoHeader,
    #[error("it has no `{0}`; save both the code and its mask, even if every bit is valid")]
    Missing(&'static str),
    #[error("`{name}` holds the value {value}; save it with only 0 and 1, one bit to an element")]
    NotBinary { name: &'static str, value: f64 },
    #[error("{what} is over the limit of {limit}; {way_out}")]
    TooLarge {
        what: String,
        limit: String,
        way_out: &'static str,
    },
    #[error("{0}; check the order of the axes")]
    Geometry(#[from] GeometryError),
    #[error(
        "its templates are {found}, but those of {} are {expected}; keep each geometry in a folder of its own",
        first.display()
    )]
    MixedGeometry {
        found: Geometry,
        expected: Geometry,
        first: PathBuf,
    },
    #[error("line {0}: {1}")]
    Line(u64, Box<Problem>),
    #[error("{cause}; {way_out}")]
    Unusable { cause: String, way_out: String },
}

impl Problem {
    pub fn new(cause: impl Into<String>, way_out: impl Into<String>) -> Self {
        Self::Unusable {
            cause: cause.into(),
            way_out: way_out.into(),
        }
    }

    pub fn damaged(detail: impl ToString) -> Self {
        Self::Damaged(detail.to_string())
    }

    pub fn on_line(self, line: u64) -> Self {
        Self::Line(line, Box::new(self))
    }

    pub fn at(self, path: &Path) -> LoadError {
        let has_tilde = path.iter().any(|part| part == "~");
        let problem = match self {
            Self::Io(error) if error.kind() == ErrorKind::NotFound && has_tilde => Self::Tilde,
            problem => problem,
        };
        LoadError {
            path: path.into(),
            problem: Box::new(problem),
        }
    }
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::UnexpectedEof => Self::damaged("it ends too soon"),
            ErrorKind::InvalidData | ErrorKind::InvalidInput => Self::damaged(error),
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
                Self::NoRoom(error)
            }
            ErrorKind::ResourceBusy => Self::Busy(error),
            _ => Self::Io(error),
        }
    }
}

impl LoadError {
    /// Whether the file is about something else, rather than a faulty template.
    pub(super) fn is_foreign(&self) -> bool {
        matches!(*self.problem, Problem::Foreign(_))
    }
}

/// Names the file that a result is about.
pub(super) trait At<T> {
    fn at(self, path: &Path) -> Result<T, LoadError>;
}

impl<T, E: Into<Problem>> At<T> for Result<T, E> {
    fn at(self, path: &Path) -> Result<T, LoadError> {
        self.map_err(|error| error.into().at(path))
    }
}
