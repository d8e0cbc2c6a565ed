//! What reading a file gives.

use crate::template::{Capture, Template};

/// One template of a file.
pub(super) struct Item {
    /// The eye, where the file itself names it.
    pub eye: Option<String>,
    /// The capture, or why the image behind it gave none.
    pub capture: Result<Capture, String>,
}

impl From<Template> for Item {
    fn from(template: Template) -> Self {
        Self {
            eye: None,
            capture: Ok(template.into()),
        }
    }
}
