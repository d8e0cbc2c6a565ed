//! The rows as a spreadsheet wants them.

use super::text::one_line;
use crate::scenario::Results;

/// One line for each row, under a header. Text that a spreadsheet would run as a formula gets an apostrophe.
pub fn csv(results: &Results) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in &results.rows {
        let mut row = row.clone();
        [&mut row.label, &mut row.scheme_name]
            .into_iter()
            .chain(&mut row.method)
            .chain(&mut row.reason)
            .for_each(defuse);
        writer
            .serialize(row)
            .expect("a row is flat, and memory takes any write");
    }
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}

fn defuse(text: &mut String) {
    *text = one_line(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) {
        text.insert(0, '\'');
    }
}
