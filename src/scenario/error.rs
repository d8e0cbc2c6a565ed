//! What can go wrong between a file and its results.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::population::LoadError;
use crate::world::Breakdown;

/// Why a scenario gave no results. A failed expectation is not an error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The scenario says something that it may not.
    #[error("{cause}\n{}", Quote { name, line: *line, column: *column, text: quoted })]
    Scenario {
        /// The file or built-in name.
        name: String,
        /// Counted from 1.
        line: usize,
        /// Counted from 1, in characters.
        column: usize,
        /// That line.
        quoted: String,
        /// What is wrong, and how to mend it.
        cause: String,
    },
    /// A file or folder can't be used.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong.
        cause: String,
    },
    /// The user's eyes could not be loaded.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// A simulation could not finish: an actor died, or nothing could go on.
    #[error("the simulation broke down: {0}")]
    Breakdown(#[from] Breakdown),
}

impl Error {
    /// For `map_err` on anything that is done to a file.
    pub(crate) fn at<E: fmt::Display>(path: &Path) -> impl FnOnce(E) -> Self + use<E> {
        let path = path.to_owned();
        move |cause| Self::File {
            path,
            cause: cause.to_string(),
        }
    }
}

struct Quote<'a> {
    name: &'a str,
    line: usize,
    column: usize,
    text: &'a str,
}

impl fmt::Display for Quote<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const REACH: usize = 100;
        let Self {
            name,
            line,
            column,
            text,
        } = *self;
        let skipped = column.saturating_sub(REACH);
        let shown: String = text
            .chars()
            .skip(skipped)
            .take(2 * REACH)
            .map(|c| if c == '\t' { ' ' } else { c })
            .collect();
        let margin = " ".repeat(line.to_string().len());
        writeln!(f, "{margin}--> {name}:{line}:{column}")?;
        writeln!(f, "{line} | {}", shown.trim_end())?;
        write!(f, "{margin} | {:>1$}", "^", column - skipped)
    }
}
