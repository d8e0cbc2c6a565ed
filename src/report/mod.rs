//! Results for people and for programs: a terminal table, JSON, CSV, a page and its figures.

mod csv;
mod exhibits;
mod figure;
mod grid;

mod page;
mod pictures;
mod pyeer;
mod ranking;
mod rates;
mod scores;
mod situation;
mod story;
mod study;
mod table;
mod text;
mod trends;
mod verdict;

use std::path::PathBuf;

pub use csv::csv;
use exhibits::Exhibits;
use study::Study;
pub use table::{against_published, table};
pub(crate) use text::plural;

use crate::scenario::Results;

/// The results on one line.
pub fn json(results: &Results) -> String {
    serde_json::to_string(results).expect("results have no map with a key that JSON can't write")
        + "\n"
}

/// Every file that a run folder holds about its results, by its path in the folder.
pub fn files(results: &Results) -> Vec<(PathBuf, String)> {
    let study = Study::new(results);
    let exhibits = Exhibits::new(&study);
    let mut files = vec![
        ("results.csv".into(), csv(results)),
        ("results.json".into(), json(results)),
        ("report.html".into(), page::page(&study, &exhibits)),
    ];
    files.extend(pyeer::files(&exhibits.panels));
    files.extend(
        exhibits
            .into_figures()
            .map(|figure| (format!("plots/{}.svg", figure.name).into(), figure.svg)),
    );
    files
}
