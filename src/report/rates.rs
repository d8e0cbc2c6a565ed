//! Rates in words. One that is unknown, or too rare to count, never reads as 0%.

use super::text::percent;
use crate::scenario::{Fmr, Measurement};
use crate::stats::Interval;

pub fn interval(Interval { low, high }: Interval) -> String {
    format!("{} to {}", percent(low), percent(high))
}

/// Impostors who met revoked records, or lacked the token, have a lower one of their own.
pub fn highest_fmr<'a>(rows: impl Iterator<Item = &'a Measurement>) -> Option<Fmr> {
    rows.filter_map(|row| row.fmr)
        .max_by(|a, b| a.rate.total_cmp(&b.rate))
}

pub fn fmr(fmr: Fmr) -> String {
    format!(
        "{}{}",
        if fmr.is_bound { "under " } else { "" },
        percent(fmr.rate)
    )
}

/// The share of a row's trials that were accepted.
pub fn accepted(row: &Measurement) -> String {
    match row.rate() {
        None => "n/a".into(),
        Some(rate) if !row.is_of_intruders() => percent(rate.share()),
        Some(rate) => of_intruders(rate.share(), rate.unavailable > 0, rate.interval.high),
    }
}

/// A share that got in, of which more may have if some are `in_doubt`.
pub fn of_intruders(share: f64, in_doubt: bool, high: f64) -> String {
    match (share > 0.0, in_doubt) {
        (true, false) => percent(share),
        (true, true) => format!("≥ {}", percent(share)),
        (false, false) => format!("< {}", percent(high)),
        (false, true) => "unknown".into(),
    }
}
