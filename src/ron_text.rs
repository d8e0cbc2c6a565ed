//! The scenario language's dialect of RON, and values written in it.

use ron::extensions::Extensions;
use ron::ser::PrettyConfig;
use ron::value::RawValue;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};

/// In RON's own count, in which a step inside another takes about six levels.
const MAX_NESTING: usize = 128;

/// The name of a variant, for an enum whose variants are not all known beforehand.
#[derive(Deserialize)]
#[serde(field_identifier)]
pub enum Word {
    Any(String),
}

pub fn options() -> ron::Options {
    let extensions = Extensions::IMPLICIT_SOME | Extensions::UNWRAP_VARIANT_NEWTYPES;
    ron::Options::default()
        .with_default_extension(extensions)
        .with_recursion_limit(MAX_NESTING)
}

/// RON with every default spelled out, one field to a line.
pub fn spelled_out(value: &impl Serialize) -> String {
    let pretty = PrettyConfig::new().struct_names(true).new_line("\n");
    options()
        .to_string_pretty(value, pretty)
        .expect("the language has no type that RON can't write")
}

/// RON on one line, without the fields that are at their defaults.
pub fn terse<T: Serialize + DeserializeOwned + PartialEq>(value: &T) -> String {
    join(&needed_lines(value))
}

/// RON without the fields that are at their defaults, with a line for each field and each item of its lists.
pub fn terse_lines<T: Serialize + DeserializeOwned + PartialEq>(value: &T) -> String {
    let (lines, mut text, mut at) = (needed_lines(value), String::new(), 0);
    while at < lines.len() {
        let opens_list = depth(&lines[at]) == 4 && lines[at].ends_with('[');
        let end = if depth(&lines[at]) == 0 || opens_list {
            at + 1
        } else {
            block_end(&lines, at)
        };
        text += &format!(
            "{}{}\n",
            " ".repeat(depth(&lines[at])),
            join(&lines[at..end])
        );
        at = end;
    }
    text
}

/// Drops each field in turn, and puts it back if the text then reads as another value.
fn needed_lines<T: Serialize + DeserializeOwned + PartialEq>(value: &T) -> Vec<String> {
    let mut lines: Vec<String> = spelled_out(value).lines().map(Into::into).collect();
    let mut at = 1;
    while at < lines.len() {
        let is_field = lines[at]
            .trim_start()
            .starts_with(|c: char| c.is_ascii_lowercase());
        let without = || [&lines[..at], &lines[block_end(&lines, at)..]].concat();
        match is_field.then(without).filter(|without| {
            options()
                .from_str::<T>(&without.join("\n"))
                .is_ok_and(|read| read == *value)
        }) {
            Some(without) => lines = without,
            None => at += 1,
        }
    }
    lines
}

fn depth(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// Just past the line that closes what line `at` opens.
fn block_end(lines: &[String], at: usize) -> usize {
    let inside = lines[at + 1..]
        .iter()
        .take_while(|line| depth(line) > depth(&lines[at]))
        .count();
    (at + 1 + inside + usize::from(lines[at].ends_with(['(', '[', '{']))).min(lines.len())
}

fn join(lines: &[String]) -> String {
    lines
        .iter()
        .map(|line| line.trim())
        .fold(String::new(), |mut joined, line| {
            if joined.ends_with(',') {
                if line.starts_with([')', ']', '}']) {
                    joined.truncate(joined.len() - 1)
                } else {
                    joined.push(' ')
                }
            }
            joined + line
        })
}

/// The `params` of a `Custom` that gives none.
pub fn no_params() -> Box<RawValue> {
    RawValue::from_rust(&()).expect("a unit is valid RON")
}

/// Takes `params` as they are written, but for the space round them.
pub fn trimmed<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Box<RawValue>, D::Error> {
    Box::<RawValue>::deserialize(deserializer).map(RawValue::trim_boxed)
}

/// Reads `params` into the type that was registered.
pub fn read_params<T: DeserializeOwned>(params: &RawValue) -> Result<T, ron::Error> {
    let options = ron::Options::default().with_default_extension(Extensions::IMPLICIT_SOME);
    options
        .from_str(params.get_ron())
        .map_err(|error| error.code)
}

/// Names as a scenario writes them, or "none".
pub fn quoted_names<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let names: Vec<String> = names.into_iter().map(|name| format!("{name:?}")).collect();
    if names.is_empty() {
        "none".into()
    } else {
        names.join(", ")
    }
}
