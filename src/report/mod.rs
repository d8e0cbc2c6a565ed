//! Results for people and for programs: a terminal table, JSON and CSV.

mod csv;
mod table;
mod text;

use std::path::PathBuf;

pub use csv::csv;
pub use table::{against_published, table};
pub(crate) use text::printable;

use crate::scenario::Results;

/// The results on one line.
pub fn json(results: &Results) -> String {
    serde_json::to_string(results).expect("results have no map with a key that JSON can't write") + "\n"
}

/// Every file that a run folder holds about its results, by its path in the folder.
pub fn files(results: &Results) -> Vec<(PathBuf, String)> {
    vec![("results.csv".into(), csv(results)), ("results.json".into(), json(results))]
}
