//! The JSON of open-iris and iris-mpc.

use std::io::{BufRead, BufReader, Read};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde_json::Value;

use super::error::Problem;
use super::item::Item;
use super::limits::{MAX_WHOLE_BYTES, check_bytes, check_count};
use crate::template::{Bits, Geometry, Template};

const ROWS: usize = 16;
const PLANES: usize = 4;
/// Those of open-iris and iris-mpc. The files don't store their shape.
const COLUMNS: [usize; 2] = [256, 200];
const EXPECTED: &str = "a JSON object with `iris_codes` and `mask_codes`";

/// A template, or the output of open-iris's pipeline round one.
#[derive(Deserialize)]
#[serde(expecting = "an object with `iris_codes` and `mask_codes`")]
struct Record {
    iris_codes: Option<String>,
    mask_codes: Option<String>,
    iris_template: Option<Box<Record>>,
    error: Option<Value>,
}

/// A file with one record, or a list of them.
pub(super) fn parse(text: &str) -> Result<Vec<Item>, Problem> {
    if !mentions_a_template(text) {
        return Err(Problem::Foreign(EXPECTED));
    }
    let records = match text.trim_start().starts_with('[') {
        true => serde_json::from_str(text),
        false => serde_json::Deserializer::from_str(text)
            .into_iter()
            .collect(),
    };
    let records: Vec<Record> = records.map_err(malformed)?;
    records.into_iter().map(Record::item).collect()
}

/// One record a line.
pub(super) fn read_lines(text: impl Read) -> Result<Vec<Item>, Problem> {
    let (mut text, mut bytes, mut items) = (BufReader::new(text), Vec::new(), Vec::new());
    let (mut fault, mut has_templates) = (None, false);
    for number in 1.. {
        bytes.clear();
        if (&mut text)
            .take(MAX_WHOLE_BYTES + 1)
            .read_until(b'\n', &mut bytes)?
            == 0
        {
            break;
        }
        check_bytes("the line", bytes.len() as u64, MAX_WHOLE_BYTES)
            .map_err(|long| long.on_line(number))?;
        let line = String::from_utf8_lossy(&bytes);
        has_templates = has_templates || mentions_a_template(&line);
        fault = fault.or_else(|| {
            parse_line(&line, &mut items)
                .err()
                .map(|problem| problem.on_line(number))
        });
        // A file with no template at all, such as a log, is foreign rather than faulty.
        if let Some(fault) = fault.take_if(|_| has_templates) {
            return Err(fault);
        }
    }
    if has_templates {
        Ok(items)
    } else {
        Err(Problem::Foreign(EXPECTED))
    }
}

fn parse_line(line: &str, items: &mut Vec<Item>) -> Result<(), Problem> {
    // Files that were joined keep their byte order marks.
    let line = line.trim_start_matches('\u{feff}').trim();
    if line.starts_with('[') {
        return Err(Problem::new(
            "it is a JSON list",
            "write one object a line, as `jq -c '.[]'` does",
        ));
    }
    for record in serde_json::Deserializer::from_str(line).into_iter::<Record>() {
        items.push(record.map_err(malformed)?.item()?);
    }
    check_count(items.len() as u64)
}

fn mentions_a_template(text: &str) -> bool {
    ["\"iris_codes\"", "\"mask_codes\"", "\"iris_template\""]
        .iter()
        .any(|key| text.contains(key))
}

fn malformed(error: serde_json::Error) -> Problem {
    if error.is_eof() {
        return Problem::damaged(error);
    }
    // Serde quotes the value that it met, which may be someone's template.
    let cause = match error.is_data() && error.to_string().contains("string \"") {
        true => format!(
            "there is a string out of place at column {}",
            error.column()
        ),
        false => format!("it is not the JSON of a template ({error})"),
    };
    Problem::new(
        cause,
        "save what `IrisTemplate.serialize()` returns with `json.dump`",
    )
}

impl Record {
    fn item(self) -> Result<Item, Problem> {
        match (
            self.iris_codes,
            self.mask_codes,
            self.iris_template,
            self.error,
        ) {
            (Some(code), Some(mask), ..) => Ok(template(&code, &mask)?.into()),
            (Some(_), None, ..) => Err(Problem::Missing("mask_codes")),
            (None, None, Some(nested), _) => nested.item(),
            (None, None, None, Some(error)) => {
                let reason = error["message"]
                    .as_str()
                    .or(error.as_str())
                    .unwrap_or("no reason given");
                Ok(Item {
                    eye: None,
                    capture: Err(format!("open-iris gave no template ({reason})")),
                })
            }
            (None, ..) => Err(Problem::Missing("iris_codes")),
        }
    }
}

fn template(code: &str, mask: &str) -> Result<Template, Problem> {
    let (code, mask) = (decode("iris_codes", code)?, decode("mask_codes", mask)?);
    let (bits, mask_bits) = (8 * code.len(), 8 * mask.len());
    let columns = COLUMNS
        .into_iter()
        .find(|columns| columns * ROWS * PLANES == bits && mask_bits == bits);
    let columns = columns.ok_or_else(|| {
        Problem::new(
            format!("`iris_codes` has {bits} bits and `mask_codes` {mask_bits}"),
            "both must have 16384 (open-iris) or 12800 (iris-mpc); save other shapes as .npz",
        )
    })?;
    let geometry = Geometry::new(PLANES, ROWS, columns)?;
    Ok(Template::new(
        geometry,
        unpack(&code, columns),
        unpack(&mask, columns),
    ))
}

fn decode(name: &str, text: &str) -> Result<Vec<u8>, Problem> {
    STANDARD
        .decode(text.trim())
        .map_err(|error| Problem::damaged(format!("`{name}` is not base64: {error}")))
}

/// Half a byte holds the four planes of a row and column, and a column fills one of our words.
fn unpack(bytes: &[u8], columns: usize) -> Bits {
    let word = |column: usize| {
        (0..ROWS).fold(0, |word, row| {
            let cell = row * columns + column;
            let planes = u64::from(bytes[cell / 2] >> (4 - cell % 2 * 4));
            (0..PLANES).fold(word, |word, plane| {
                word | (planes >> (3 - plane) & 1) << (plane * ROWS + row)
            })
        })
    };
    Bits::from_words((0..columns).map(word), columns * ROWS * PLANES)
}
