//! What can go wrong between a file and its results.

use std::fmt;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::population::LoadError;
use crate::printable::{one_line, shown};
use crate::world::Breakdown;

/// Why a scenario gave no results. A failed expectation is not an error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The scenario says something that it may not.
    #[error("{}\n{}", one_line(cause), excerpt(name, *line, *column, quoted))]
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
    #[error("{}: {}", shown(path), one_line(cause))]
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

/// A line of a file, with a mark under one character.
fn excerpt(name: &str, line: usize, column: usize, text: &str) -> String {
    let at: usize = text
        .chars()
        .take(column.saturating_sub(1))
        .map(char::len_utf8)
        .sum();
    let snippet = Snippet::source(text)
        .path(shown(name))
        .line_start(line)
        .annotation(AnnotationKind::Primary.span(at..at));
    Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)])
}
