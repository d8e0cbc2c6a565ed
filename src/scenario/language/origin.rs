//! The file that a scenario came from, and the line in it that holds a mistake.

use std::path::PathBuf;
use std::sync::Arc;

use crate::mistake::Mistake;
use crate::scenario::Error;

#[derive(Clone, Debug, Default)]
pub struct Origin {
    pub name: String,
    pub text: Arc<str>,
    /// What its paths are relative to.
    pub folder: PathBuf,
    /// What was changed after reading it, for the user.
    pub notes: Vec<String>,
}

impl Origin {
    /// An error that quotes the line of the mistake.
    pub fn blame(&self, Mistake { place, cause }: Mistake) -> Error {
        self.blame_offset(
            place.find(&self.text).as_ptr().addr() - self.text.as_ptr().addr(),
            cause.to_string(),
        )
    }

    pub fn blame_offset(&self, offset: usize, cause: String) -> Error {
        let (before, after) = self.text.split_at(offset);
        let start = before.rsplit('\n').next().unwrap_or_default();
        let quoted = format!("{start}{}", after.lines().next().unwrap_or_default());
        let (line, column) = (before.matches('\n').count() + 1, start.chars().count() + 1);
        Error::Scenario {
            name: self.name.clone(),
            line,
            column,
            quoted,
            cause,
        }
    }
}

/// Where a scenario came from is no part of what it says.
impl PartialEq for Origin {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
