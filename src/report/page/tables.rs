//! The page's tables.

use maud::{Markup, html};

use crate::report::grid::{Grid, SHADES};
use crate::report::situation;
use crate::report::study::Study;
use crate::report::table::{cells, rule};

/// The most rows that the page lists.
const MAX_ROWS: usize = 1500;

pub fn grid(grid: &Grid) -> Markup {
    html! {
        div.grid {
            p.muted { (grid.key) }
            div.scroll tabindex="0" {
                table {
                    thead { tr { th scope="col" { "Scheme" } @for column in &grid.columns { th scope="col" { (column) } } } }
                    tbody {
                        @for (name, cells) in &grid.lines {
                            tr {
                                th scope="row" { (name) }
                                @for cell in cells {
                                    td class=[cell.shade().map(|shade| format!("shade{shade}"))] {
                                        b { (cell.text) } @for detail in &cell.details { small { (detail) } }
                                    }
                                }
                            }
                        }
                    }
                }
            }
            p.shades {
                span.shade0 { "under " (100.0 * SHADES[0]) "%" }
                @for (at, from) in SHADES.iter().enumerate() { span class={ "shade" (at + 1) } { "from " (100.0 * from) "%" } }
            }
        }
    }
}

/// What each incident is, for the scheme with the most silos.
pub fn incidents(study: &Study) -> Markup {
    let widest = study
        .schemes
        .iter()
        .rev()
        .max_by_key(|scheme| scheme.outline().silos);
    html! {
        p.muted { "The incidents, as they strike the scheme with the most silos:" }
        ul.muted {
            @for incident in widest.iter().flat_map(|scheme| &scheme.incidents) {
                li { b { (situation::name(incident)) } ": " (situation::describe(incident)) "." }
            }
        }
    }
}

/// The same tables as on the terminal.
pub fn rows(study: &Study) -> Markup {
    let cases = &study.cases[..study
        .cases
        .len()
        .min(MAX_ROWS / study.cases.first().map_or(1, |case| case.rows.len()))];
    html! {
        @for case in cases {
            h3 { "Scheme " (case.outline().scheme) ": " (case.name) }
            @for rows in case.rows.chunk_by(|a, b| a.rule == b.rule) {
                @let (headings, lines) = cells(rows, !study.results.faults.is_empty());
                div.scroll.rows tabindex="0" {
                    table {
                        caption { (rule(rows)) }
                        thead { tr { @for heading in headings { th scope="col" { (heading) } } } }
                        tbody { @for line in lines { tr { @for cell in line { td { (cell) } } } } }
                    }
                }
            }
        }
        @if cases.len() < study.cases.len() { p.muted { "The other rows are in results.csv." } }
    }
}
