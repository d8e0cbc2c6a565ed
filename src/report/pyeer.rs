//! Scores as PyEER reads them: one on each line.

use std::path::PathBuf;

use super::scores::Panel;
use super::text::slug;
use crate::scenario::Kind;
use crate::stats::Histogram;

/// More scores than this are thinned, which moves no rate by more than half of one part in so many.
const MAX_SCORES: u64 = 20_000;

/// A file for each label of each panel that has genuine scores, and others to hold against them.
pub fn files(panels: &[Panel]) -> Vec<(PathBuf, String)> {
    let has = |panel: &Panel, genuine| {
        panel
            .rows
            .iter()
            .any(|(row, _)| (row.kind() == Kind::Genuine) == genuine)
    };
    let panels = panels
        .iter()
        .filter(|panel| has(panel, true) && has(panel, false));
    let files = panels.flat_map(|panel| {
        panel.rows.iter().enumerate().map(|(at, (row, rate))| {
            (
                format!("pyeer/{}/{at}-{}.txt", panel.id, slug(&row.label)).into(),
                thinned(&rate.histogram),
            )
        })
    });
    files.collect()
}

/// The scores at evenly spaced ranks. One that no threshold accepts is written as just over 1.
fn thinned(histogram: &Histogram) -> String {
    let (total, kept) = (
        u128::from(histogram.total()),
        u128::from(histogram.total().min(MAX_SCORES)),
    );
    let beyond = (
        (Histogram::BINS + 1) as f64 / Histogram::BINS as f64,
        histogram.total() - histogram.at_most(1.0),
    );
    let (mut text, mut seen, mut written) = (String::new(), 0, 0);
    for (score, count) in histogram.occupied().chain([beyond]) {
        seen += u128::from(count);
        let due = (2 * seen * kept + total) / (2 * total);
        text += &format!("{score}\n").repeat((due - written) as usize);
        written = due;
    }
    text
}
