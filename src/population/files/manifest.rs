//! A table of paths and eyes, as a spreadsheet saves it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use csv::{ReaderBuilder, StringRecord};
use unicode_normalization::UnicodeNormalization;

use super::error::Problem;
use super::format::{Format, read_text};
use super::naming::respelled;

const PATH_HEADS: [&str; 4] = ["path", "filepath", "file", "filename"];
const EYE_HEADS: [&str; 3] = ["eye", "eyeid", "eyename"];
/// Columns that must not vary within an eye.
const OWNER_HEADS: [&str; 6] = [
    "subject",
    "subjectid",
    "person",
    "personid",
    "side",
    "eyeside",
];
const SIDES: [&str; 6] = ["l", "r", "left", "right", "od", "os"];
/// What spreadsheets and data frames write for a missing value. Rows with it are not one eye.
const UNKNOWNS: [&str; 11] = [
    "n/a", "na", "<na>", "nan", "inf", "infinity", "null", "none", "unknown", "?", "-",
];
const NAME_EACH_EYE: &str = "give each eye a name of its own, such as 017-left";
/// Rows above the header that are searched for it.
const MAX_TITLE_ROWS: usize = 100;

/// One file of a manifest.
pub(super) struct Row {
    pub path: PathBuf,
    pub format: Format,
    pub eye: String,
}

/// The rows below a header with `path` and `eye`.
struct Table {
    heads: Vec<String>,
    path: usize,
    eye: usize,
    /// Each with its line number.
    records: Vec<(u64, StringRecord)>,
}

/// The rows of the manifest at `path`. A table with other columns is [`Problem::NoHeader`].
pub(super) fn read(path: &Path) -> Result<Vec<Row>, Problem> {
    // The csv crate counts only line feeds as lines.
    let text = read_text(path)?.replace("\r\n", "\n").replace('\r', "\n");
    let table = [b',', b';', b'\t', b'|']
        .into_iter()
        .find_map(|delimiter| Table::find(&text, delimiter));
    let table = table.ok_or(Problem::NoHeader)?;
    table.check_columns()?;
    let folder = path.parent().unwrap_or(Path::new(""));
    let mut listed = BTreeMap::new();
    let rows = table.records.iter().map(|(line, record)| {
        let row = table
            .row(record, folder)
            .map_err(|problem| problem.on_line(*line))?;
        match listed.insert(fs::canonicalize(&row.path)?, line) {
            Some(first) => {
                let cause = format!("{} is on line {first} too", row.path.display());
                Err(Problem::new(cause, "list each file once").on_line(*line))
            }
            None => Ok(row),
        }
    });
    let rows = rows.collect::<Result<Vec<_>, _>>()?;
    table.check_eyes(&rows)?;
    Ok(rows)
}

fn cell(record: &StringRecord, column: usize) -> &str {
    // A space before a quote hides the quote from the parser.
    let text = record.get(column).unwrap_or_default().trim();
    text.strip_prefix('"')
        .and_then(|text| text.strip_suffix('"'))
        .unwrap_or(text)
}

/// `Eye ID` and `eye_id` are both `eyeid`.
fn heads(record: &StringRecord) -> Vec<String> {
    record
        .iter()
        .map(|head| {
            head.replace(|c: char| !c.is_alphanumeric(), "")
                .to_lowercase()
        })
        .collect()
}

/// One spelling for names that look alike.
fn eye_name(cell: &str) -> Result<String, Problem> {
    if cell.contains(|letter: char| letter.is_control() && letter != '\t') {
        let cause = "`eye` holds a line break or a control code";
        return Err(Problem::new(
            cause,
            "type it again, and close any open quotes",
        ));
    }
    let visible = cell
        .nfkc()
        .filter(|letter| !matches!(letter, '\u{200b}'..='\u{200f}' | '\u{feff}'));
    let name = visible
        .collect::<String>()
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    let is_error = name.starts_with('#') && (name.ends_with(['!', '?']) || name == "#N/A");
    if is_error || name.is_empty() || UNKNOWNS.contains(&name.to_lowercase().as_str()) {
        return Err(Problem::new(
            format!("`{name}` names no eye"),
            "fill it in, or remove the row",
        ));
    }
    if name.contains("E+") && name.replace(',', ".").parse::<f64>().is_ok() {
        let cause = format!("a spreadsheet may have rounded the eye's name to {name}");
        return Err(Problem::new(
            cause,
            "format the column as text and enter the names again",
        ));
    }
    let whole = name
        .strip_suffix(".0")
        .filter(|digits| digits.parse::<u64>().is_ok());
    Ok(whole.unwrap_or(&name).into())
}

impl Table {
    fn find(text: &str, delimiter: u8) -> Option<Self> {
        let mut builder = ReaderBuilder::new();
        let reader = builder
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        // Flexible records of valid UTF-8 in memory have no way to fail.
        let mut records = reader.into_records().map_while(Result::ok);
        let (heads, path, eye) = records.by_ref().take(MAX_TITLE_ROWS).find_map(|record| {
            let heads = heads(&record);
            let column = |names: &[&str]| {
                names
                    .iter()
                    .find_map(|name| heads.iter().position(|head| head == name))
            };
            let (path, eye) = (column(&PATH_HEADS)?, column(&EYE_HEADS)?);
            Some((heads, path, eye))
        })?;
        let is_header = |record: &StringRecord| {
            !cell(record, path).contains('.') && self::heads(record) == heads
        };
        let filled = records.filter(|record| {
            record.iter().any(|cell| !cell.trim().is_empty()) && !is_header(record)
        });
        let numbered = filled.map(|record| {
            // A record's position is that of any blank lines before it.
            let (line, byte) = record
                .position()
                .map_or((0, 0), |at| (at.line(), at.byte() as usize));
            (
                line + text
                    .bytes()
                    .skip(byte)
                    .take_while(|&byte| byte == b'\n')
                    .count() as u64,
                record,
            )
        });
        let records = numbered.collect();
        Some(Self {
            heads,
            path,
            eye,
            records,
        })
    }

    fn check_columns(&self) -> Result<(), Problem> {
        for name in [&self.heads[self.path], &self.heads[self.eye]] {
            if self.heads.iter().filter(|head| *head == name).count() > 1 {
                return Err(Problem::new(
                    format!("two columns are headed `{name}`"),
                    "rename or remove one",
                ));
            }
        }
        if self.records.is_empty() {
            return Err(Problem::new(
                "it lists no file",
                "add a row for each file below the header",
            ));
        }
        Ok(())
    }

    fn row(&self, record: &StringRecord, folder: &Path) -> Result<Row, Problem> {
        let (path, eye) = (cell(record, self.path), cell(record, self.eye));
        if record
            .iter()
            .skip(self.heads.len())
            .any(|cell| !cell.trim().is_empty())
        {
            return Err(Problem::new(
                "it has more cells than the header",
                "put quotes round a cell with a comma",
            ));
        }
        if path.is_empty() || eye.is_empty() {
            let empty = if path.is_empty() { "path" } else { "eye" };
            return Err(Problem::new(
                format!("`{empty}` is empty"),
                "fill it in, or remove the row",
            ));
        }
        if [path, eye]
            .iter()
            .any(|text| text.contains(char::REPLACEMENT_CHARACTER))
        {
            return Err(Problem::new(
                "it is not Unicode text",
                "save the manifest as \"CSV UTF-8\"",
            ));
        }
        let eye = eye_name(eye)?;
        let path = folder.join(path.replace('\\', "/"));
        let format = Format::of_named(&path).map_err(|problem| match problem {
            Problem::Io(error) => Problem::new(
                format!("{}: {error}", path.display()),
                "paths start from the manifest's folder; correct the row or remove it",
            ),
            other => Problem::new(path.display().to_string(), other.to_string()),
        })?;
        Ok(Row { path, format, eye })
    }

    /// Refuses names that would join different eyes, or part one.
    fn check_eyes(&self, rows: &[Row]) -> Result<(), Problem> {
        let eyes = || rows.iter().map(|row| row.eye.as_str());
        if eyes().all(|eye| SIDES.iter().any(|side| eye.eq_ignore_ascii_case(side))) {
            return Err(Problem::new(
                "`eye` gives only the side, not whose eye it is",
                NAME_EACH_EYE,
            ));
        }
        if let Some((at, problem)) = respelled(eyes()) {
            return Err(problem.on_line(self.records[at].0));
        }
        let owners = self
            .heads
            .iter()
            .enumerate()
            .filter(|(_, head)| OWNER_HEADS.contains(&head.as_str()));
        for (column, head) in owners {
            let mut seen = BTreeMap::new();
            let claims = self
                .records
                .iter()
                .zip(eyes())
                .map(|((line, record), eye)| (line, eye, cell(record, column)));
            for (line, eye, owner) in claims.filter(|(.., owner)| !owner.is_empty()) {
                let first = *seen.entry(eye).or_insert(owner);
                if !first.eq_ignore_ascii_case(owner) {
                    let cause =
                        format!("the eye `{eye}` has both `{first}` and `{owner}` as its {head}");
                    return Err(Problem::new(cause, NAME_EACH_EYE).on_line(*line));
                }
            }
        }
        Ok(())
    }
}
