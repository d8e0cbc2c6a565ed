//! Writing a digest into a scenario's text, and leaving the rest as it was typed.

use super::{Expectation, Scenario};
use crate::mistake::Place;

impl Scenario {
    /// The text that it was read from, with a `Digest` expectation added or brought up to date.
    pub fn pinned(&self, digest: &str) -> String {
        let (text, pin) = (&*self.origin.text, format!("Digest({digest:?})"));
        let span = |place: Place| {
            let found = place.find(text);
            let start = found.as_ptr().addr() - text.as_ptr().addr();
            start..start + found.len()
        };
        let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let (list, mut pinned) = (span(Place::of("expect")), text.to_owned());
        let old: Vec<usize> = (0..self.expect.len())
            .filter(|&at| matches!(self.expect[at], Expectation::Digest(_)))
            .collect();
        if !old.is_empty() {
            old.into_iter()
                .rev()
                .for_each(|at| pinned.replace_range(span(Place::of("expect").item(at)), &pin));
        } else if !text[list.clone()].starts_with('[') {
            pinned.insert_str(
                span(Place::of("steps")).end,
                &format!(",{line_end}    expect: [{pin}]"),
            );
        } else if text[list.start + 1..].starts_with(line_end) {
            pinned.insert_str(list.start + 1, &format!("{line_end}        {pin},"));
        } else {
            pinned.insert_str(
                list.start + 1,
                &format!("{pin}{}", if self.expect.is_empty() { "" } else { ", " }),
            );
        }
        pinned
    }
}
