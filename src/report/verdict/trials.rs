//! A row's trials in words.

use crate::report::rates;
use crate::report::study::Tried;
use crate::report::text::{count, plural};

/// Such as "3 of 40 trials; 95% interval 1.6% to 20.4%".
pub fn evidence((_, rate): Tried) -> String {
    let interval = rates::interval(rate.interval);
    format!(
        "{} of {}; 95% interval {interval}",
        count(rate.accepted),
        plural(rate.trials, "trial")
    )
}

pub fn undecided((row, rate): Tried, fate: &str) -> Option<String> {
    let (label, undecided, trials) = (
        &row.label,
        count(rate.unavailable),
        plural(rate.trials, "trial"),
    );
    (rate.unavailable > 0)
        .then(|| format!("In \"{label}\", {undecided} of {trials} got no decision, and {fate}."))
}
