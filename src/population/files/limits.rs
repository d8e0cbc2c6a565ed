//! The limits that all readers keep.

use super::error::Problem;

/// The most templates in one file.
pub(super) const MAX_TEMPLATES: u64 = 1_000_000;
/// The most bytes in an unpacked NumPy array or an ndjson file.
pub(super) const MAX_UNPACKED_BYTES: u64 = 4 << 30;
/// The most bytes in anything that is read whole: a `.mat`, a `.json`, a line or a manifest.
pub(super) const MAX_WHOLE_BYTES: u64 = 64 << 20;

pub(super) fn check_bytes(what: &str, bytes: u64, limit: u64) -> Result<(), Problem> {
    if bytes <= limit {
        return Ok(());
    }
    let (what, limit) = (
        format!("{what} ({} MiB)", bytes.div_ceil(1 << 20)),
        format!("{} MiB", limit >> 20),
    );
    Err(Problem::TooLarge {
        what,
        limit,
        way_out: "use fewer templates, or divide them among several files in one folder",
    })
}

pub(super) fn check_count(templates: u64) -> Result<(), Problem> {
    if templates <= MAX_TEMPLATES {
        return Ok(());
    }
    let (what, limit) = (
        format!("the number of templates ({templates})"),
        MAX_TEMPLATES.to_string(),
    );
    Err(Problem::TooLarge {
        what,
        limit,
        way_out: "use fewer, or divide them among several files in one folder",
    })
}
