//! From a value that is wrong to the line that holds it.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use ron::value::RawValue;
use serde::Deserializer;
use serde::de::{MapAccess, Visitor};

use crate::scenario::Error;

/// The way down to one value of a scenario, such as `steps`, 3, `from`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place(Vec<Turn>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    Field(&'static str),
    Item(usize),
}

/// What is wrong, and where.
#[derive(Debug)]
pub struct Fault(pub Place, pub String);

/// The file that a scenario came from.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    pub name: String,
    pub text: Arc<str>,
    /// What its paths are relative to.
    pub folder: PathBuf,
    /// What was changed after reading it, for the user.
    pub notes: Vec<String>,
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

    /// The index in the outermost list on the way.
    pub fn first_item(&self) -> Option<usize> {
        self.0.iter().find_map(|turn| {
            if let Turn::Item(item) = turn {
                Some(*item)
            } else {
                None
            }
        })
    }

    pub fn fault(&self, cause: impl Into<String>) -> Fault {
        Fault(self.clone(), cause.into())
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

impl Origin {
    /// An error that quotes the line of the fault.
    pub fn blame(&self, Fault(place, cause): Fault) -> Error {
        self.blame_offset(
            place.find(&self.text).as_ptr().addr() - self.text.as_ptr().addr(),
            cause,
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
