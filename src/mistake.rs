//! What is wrong with a scenario, and where in its file.

use std::error::Error;
use std::fmt;
use std::ops::RangeInclusive;

use ron::value::RawValue;
use serde::Deserializer;
use serde::de::{MapAccess, Visitor};

use crate::range::{self, Number};

/// The way down to one value of a scenario, such as `steps`, 3, `from`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place(Vec<Turn>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    Field(&'static str),
    Item(usize),
}

#[derive(Debug)]
pub struct Mistake {
    pub place: Place,
    pub cause: Box<dyn Error + Send + Sync>,
}

/// A field whose value is not one that it may have.
#[derive(Debug, thiserror::Error)]
enum BadValue {
    #[error("`{field}` is {value}, but must be from 0 to 1; rates are fractions, so {value}% is {}", value / 100.0)]
    Percentage { field: &'static str, value: f64 },
    #[error("`{field}` is {value}, but they are numbered from 0 to {}", count - 1)]
    NoSuchIndex {
        field: &'static str,
        value: usize,
        count: usize,
    },
    #[error("`{0}` names nothing")]
    Empty(&'static str),
}

impl Place {
    pub fn of(field: &'static str) -> Self {
        Self::default().field(field)
    }

    pub fn field(&self, field: &'static str) -> Self {
        Self([&self.0[..], &[Turn::Field(field)]].concat())
    }

    pub fn item(&self, item: usize) -> Self {
        Self([&self.0[..], &[Turn::Item(item)]].concat())
    }

    /// Whether it lies further down the same way.
    pub fn is_inside(&self, outer: &Self) -> bool {
        self.0.len() > outer.0.len() && self.0.starts_with(&outer.0)
    }

    /// The index in the outermost list on the way.
    pub fn first_item(&self) -> Option<usize> {
        self.0.iter().find_map(|turn| match turn {
            Turn::Item(item) => Some(*item),
            Turn::Field(_) => None,
        })
    }

    pub fn mistake(&self, cause: impl Error + Send + Sync + 'static) -> Mistake {
        Mistake {
            place: self.clone(),
            cause: Box::new(cause),
        }
    }

    /// Checks that a field here lies within a range.
    pub fn within<T: PartialOrd + Into<Number>>(
        &self,
        field: &'static str,
        value: T,
        range: RangeInclusive<T>,
    ) -> Result<(), Mistake> {
        range::within(field, value, range).map_err(|error| self.field(field).mistake(error))
    }

    /// Checks that a field here is from 0 to 1.
    pub fn fraction(&self, field: &'static str, value: f64) -> Result<(), Mistake> {
        if value > 1.0 && value <= 100.0 {
            return Err(self
                .field(field)
                .mistake(BadValue::Percentage { field, value }));
        }
        self.within(field, value, 0.0..=1.0)
    }

    /// Checks that a field here, if it is given, is the number of one of `count` things.
    pub fn index(
        &self,
        field: &'static str,
        value: Option<usize>,
        count: usize,
    ) -> Result<(), Mistake> {
        match value {
            Some(value) if value >= count => {
                Err(self.field(field).mistake(BadValue::NoSuchIndex {
                    field,
                    value,
                    count,
                }))
            }
            _ => Ok(()),
        }
    }

    /// Checks that a field here names at least one thing.
    pub fn not_empty(&self, field: &'static str, count: usize) -> Result<(), Mistake> {
        match count {
            0 => Err(self.field(field).mistake(BadValue::Empty(field))),
            _ => Ok(()),
        }
    }

    /// The text of the value; or, if it was left to its default, of the nearest one round it.
    pub fn find<'a>(&self, text: &'a str) -> &'a str {
        let mut found = RawValue::from_ron(text).map_or(text, |whole| whole.trim().get_ron());
        for turn in &self.0 {
            let inner = match *turn {
                Turn::Item(item) => ron::from_str::<Vec<&RawValue>>(found)
                    .ok()
                    .and_then(|items| items.get(item).copied()),
                Turn::Field(field) => {
                    let deserializer = ron::Deserializer::from_str(found).ok();
                    deserializer.and_then(|mut fields| {
                        (&mut fields)
                            .deserialize_any(FieldFinder(field))
                            .ok()
                            .flatten()
                    })
                }
            };
            let Some(inner) = inner else { break };
            found = inner.trim().get_ron();
        }
        found
    }
}

struct FieldFinder(&'static str);

impl<'de> Visitor<'de> for FieldFinder {
    type Value = Option<&'de RawValue>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a struct")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Self::Value, A::Error> {
        let mut found = None;
        while let Some((name, value)) = fields.next_entry::<String, &RawValue>()? {
            found = found.or((name == self.0).then_some(value));
        }
        Ok(found)
    }
}
