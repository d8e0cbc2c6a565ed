//! The rows as a spreadsheet wants them.

use serde_json::Value;

use super::text::one_line;
use crate::scenario::Results;

/// One line for each row, under a header. Text that a spreadsheet would run as a formula gets an apostrophe.
pub fn csv(results: &Results) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for (at, row) in results.rows.iter().enumerate() {
        let Ok(Value::Object(fields)) = serde_json::to_value(row) else {
            unreachable!("a row is a struct");
        };
        let header = (at == 0).then(|| fields.keys().cloned().collect());
        for line in header
            .into_iter()
            .chain([fields.values().map(cell).collect::<Vec<_>>()])
        {
            writer.write_record(line).expect("memory takes any write");
        }
    }
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text)
            if one_line(text)
                .trim_start()
                .starts_with(['=', '+', '-', '@']) =>
        {
            format!("'{}", one_line(text))
        }
        Value::String(text) => one_line(text),
        // A list stays JSON.
        other => one_line(&other.to_string()),
    }
}
