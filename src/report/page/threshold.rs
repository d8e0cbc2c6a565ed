//! A panel whose threshold the reader can drag. `threshold.js` brings it to life.

use maud::{Markup, html};

use super::figure;
use crate::report::figure::{Figure, PLOT_AREA, swatch};
use crate::report::scores::{Panel, bin, edge};
use crate::report::study::Tried;
use crate::report::text::{count, one_line, percent};

use crate::stats::Histogram;

pub fn panel(panel: &Panel, figures: &[Figure; 2], is_open: bool) -> Markup {
    let nearest = bin(panel.thresholds[0]);
    let start = nearest - usize::from(edge(nearest) > panel.thresholds[0]);
    let [left, width, top, height] = PLOT_AREA.map(|share| 100.0 * share);
    // Margins and padding in per cent are shares of the width, even upright ones.
    let place =
        format!("left:{left:.3}%;width:{width:.3}%;margin-top:{top:.3}%;padding-top:{height:.3}%");
    html! {
        details.panel open[is_open] data-bins=(Histogram::BINS) {
            summary { (panel.title) }
            div.gallery { @for each in figures { (figure(each, html! { div.track style=(place) { div.cursor {} } })) } }
            form.threshold autocomplete="off" {
                label { "Threshold " input type="range" min=(panel.bins[0]) max=(panel.bins[1]) value=(start); }
                output { (edge(start)) }
                button type="reset" { "Reset" }
            }
            div.scroll.rows tabindex="0" {
                table {
                    thead { tr { @for heading in ["label", "rate", "accepted", "trials", ""] { th scope="col" { (heading) } } } }
                    tbody { @for (at, row) in panel.rows.iter().enumerate() { (readout(at, *row, edge(start))) } }
                }
            }
            p.muted {
                "Drag on either plot. The threshold moves in steps of " (edge(1)) ", and rates are exact at each. "
                "The forgeries stay the same: an attacker who knew the new threshold might do better."
            }
        }
    }
}

fn readout(at: usize, (row, rate): Tried, threshold: f64) -> Markup {
    let accepted = rate.histogram.at_most(threshold);
    html! {
        tr data-trials=(rate.trials) data-counts=(counts(&rate.histogram)) {
            td { (swatch(at)) (one_line(&row.label)) }
            td.rate.floor[row.is_of_intruders() && rate.unavailable > 0] {
                @if accepted == 0 { "none" } @else { (percent(accepted as f64 / rate.trials as f64)) }
            }
            td.accepted { (count(accepted)) }
            td { (count(rate.trials)) }
            td.muted {
                (row.kind())
                @if row.attack().is_some_and(|attack| !attack.queries.is_empty()) { ", stopped once it passed the threshold in force" }
                @if rate.unavailable > 0 { ", " (count(rate.unavailable)) " got no decision" }
            }
        }
    }
}

/// For each occupied bin, its distance from the one before, and its count.
fn counts(histogram: &Histogram) -> String {
    let mut last = 0;
    let pair = |(edge, count)| {
        format!(
            "{} {count}",
            bin(edge) - std::mem::replace(&mut last, bin(edge))
        )
    };
    histogram.occupied().map(pair).collect::<Vec<_>>().join(" ")
}
