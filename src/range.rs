//! Checking that a field of a scenario lies in its range.

use std::fmt;
use std::ops::RangeInclusive;

/// A field whose value lies outside its range.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("`{field}` is {value}, but must be from {min} to {max}")]
pub struct OutOfRange {
    /// The field's name.
    pub field: &'static str,
    /// What it was given.
    pub value: Number,
    /// The least that it may be.
    pub min: Number,
    /// The most that it may be.
    pub max: Number,
}

/// A field's value. Whole numbers are kept apart, because an `f64` would round the large ones.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Number {
    Whole(u64),
    Real(f64),
}

/// Checks one field.
pub(crate) fn within<T: PartialOrd + Into<Number>>(
    field: &'static str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), OutOfRange> {
    if range.contains(&value) {
        return Ok(());
    }
    let (min, max) = range.into_inner();
    Err(OutOfRange {
        field,
        value: value.into(),
        min: min.into(),
        max: max.into(),
    })
}

impl From<u64> for Number {
    fn from(value: u64) -> Self {
        Self::Whole(value)
    }
}

impl From<u32> for Number {
    fn from(value: u32) -> Self {
        Self::Whole(value.into())
    }
}

impl From<usize> for Number {
    fn from(value: usize) -> Self {
        Self::Whole(value as u64)
    }
}

impl From<f64> for Number {
    fn from(value: f64) -> Self {
        Self::Real(value)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole(value) => value.fmt(f),
            Self::Real(value) => value.fmt(f),
        }
    }
}
