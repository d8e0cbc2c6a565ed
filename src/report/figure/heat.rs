//! A table of schemes as a figure.

use maud::html;

use super::{Figure, INK, PAPER, document, wrapped};
use crate::report::grid::Grid;

/// One hue that darkens, so that it reads in any colour vision and in grey. The page's style has the same.
const FILLS: [&str; 6] = [
    "#F6F8FA", "#FEE8C8", "#FDC98D", "#FC9A59", "#C8401E", "#7F1710",
];
const FIRST_DARK: usize = 4;
const NAMES: usize = 290;
const COLUMN: usize = 128;
const LINE: usize = 15;

pub fn heat_table(name: String, grid: &Grid) -> Figure {
    let cells = grid.lines.iter().flat_map(|(_, cells)| cells);
    let lines = cells
        .map(|cell| 1 + cell.details.len())
        .max()
        .unwrap_or(0)
        .max(3);
    let (step, top, width) = (
        LINE * lines + 12,
        4 * LINE,
        NAMES + COLUMN * grid.columns.len() + 8,
    );
    let (foot, key) = (
        top + step * grid.lines.len() + 20,
        wrapped(&grid.key, width / 7, 12),
    );
    let centre = |column: usize| NAMES + COLUMN * column + COLUMN / 2;
    // The baseline of a line of text, in a block that is centred on a row.
    let baseline = |row: usize, line: usize, of: usize| {
        top + step * row + (step - LINE * of) / 2 + LINE * line + 11
    };
    let body = html! {
        @for (column, heading) in grid.columns.iter().enumerate() {
            @for (up, line) in wrapped(heading, 15, 3).iter().rev().enumerate() {
                text x=(centre(column)) y=(top - 8 - LINE * up) text-anchor="middle" font-weight="bold" fill=(INK) { (line) }
            }
        }
        @for (row, (name, cells)) in grid.lines.iter().enumerate() {
            @let name = wrapped(name, 40, lines);
            @for (at, line) in name.iter().enumerate() {
                text x="8" y=(baseline(row, at, name.len())) fill=(INK) { (line) }
            }
            @for (column, cell) in cells.iter().enumerate() {
                @let (shade, of) = (cell.shade(), 1 + cell.details.len());
                rect x=(NAMES + COLUMN * column) y=(top + step * row) width=(COLUMN - 2) height=(step - 2)
                    fill=(shade.map_or(PAPER, |shade| FILLS[shade])) {}
                g text-anchor="middle" fill=(if shade >= Some(FIRST_DARK) { PAPER } else { INK }) {
                    text x=(centre(column)) y=(baseline(row, 0, of)) font-weight="bold" { (cell.text) }
                    @for (at, detail) in cell.details.iter().enumerate() {
                        text x=(centre(column)) y=(baseline(row, at + 1, of)) font-size="10.5" { (detail) }
                    }
                }
            }
        }
        @for (at, line) in key.iter().enumerate() {
            text x="8" y=(foot + LINE * at) fill=(INK) { (line) }
        }
    };
    Figure {
        name,
        caption: grid.key.clone(),
        svg: document(width, foot + LINE * key.len(), 12, body),
    }
}
