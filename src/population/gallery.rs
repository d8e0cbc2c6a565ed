//! Eyes held in memory.

use crate::template::{Capture, Geometry};

/// One eye and every look at it.
#[derive(Clone, Debug, PartialEq)]
pub struct Eye {
    /// What the files call it.
    pub name: String,
    /// At least one capture.
    pub captures: Vec<Capture>,
}

/// Eyes whose templates share one geometry.
#[derive(Clone, Debug, PartialEq)]
pub struct Gallery {
    /// The shape of every template.
    pub geometry: Geometry,
    /// At least one eye.
    pub eyes: Vec<Eye>,
}
