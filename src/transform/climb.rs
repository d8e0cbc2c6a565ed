//! Searching for the capture with the lowest score, knowing nothing of how it is scored.

use crate::template::{Capture, Site};

/// The changes that are tried side by side.
const TOGETHER: usize = 32;

/// The columns of one row that the first pass flips at once: about half a cycle of a usual filter.
const FIRST_STRETCH_SHARE: usize = 16;

/// Flips stretches of each row, from long ones down to single bits, and keeps what lowers the
/// score. It stops after about `guesses` captures, or when no single bit helps.
pub(crate) fn climb(
    start: Capture,
    guesses: usize,
    mut scores: impl FnMut(&[Capture]) -> Vec<f64>,
) -> Capture {
    let geometry = start.template.geometry();
    let (mut lowest, mut best) = (scores(std::slice::from_ref(&start))[0], start);
    let (mut left, mut length) = (guesses, (geometry.columns() / FIRST_STRETCH_SHARE).max(1));
    loop {
        let stretch = |first: Site| -> Vec<usize> {
            let columns = first.column..geometry.columns().min(first.column + length);
            columns
                .map(|column| geometry.index(Site { column, ..first }))
                .collect()
        };
        let mut firsts: Vec<Site> = geometry
            .sites()
            .filter(|site| site.column % length == 0)
            .collect();
        // Changes that are tried together lie far apart, so that they seldom spoil each other.
        firsts.sort_by_key(|site| (site.row, site.plane, site.column));
        let (stretches, before): (Vec<_>, _) = (firsts.into_iter().map(stretch).collect(), lowest);
        for stretches in stretches.chunks(TOGETHER) {
            if left < stretches.len() || lowest == 0.0 {
                return best;
            }
            left = left.saturating_sub(stretches.len() + 1);
            let mut tried: Vec<Capture> =
                stretches.iter().map(|bits| flipped(&best, bits)).collect();
            let mut found = scores(&tried);
            let helpful = stretches
                .iter()
                .zip(&found)
                .filter(|(_, score)| **score < lowest);
            let all: Vec<usize> = helpful.flat_map(|(bits, _)| bits).copied().collect();
            if all.is_empty() {
                continue;
            }
            tried.push(flipped(&best, &all));
            found.extend(scores(&tried[stretches.len()..]));
            let winner = found
                .into_iter()
                .zip(tried)
                .min_by(|a, b| a.0.total_cmp(&b.0));
            (lowest, best) = winner.expect("some change helped");
        }
        if length == 1 && lowest == before {
            return best;
        }
        length = length.div_ceil(2);
    }
}

fn flipped(capture: &Capture, bits: &[usize]) -> Capture {
    let mut flipped = capture.clone();
    for &at in bits {
        flipped
            .template
            .set(at, capture.template.get(at).map(|bit| !bit));
        if let Some(response) = &mut flipped.response {
            response[at] = -response[at];
        }
    }
    flipped
}
