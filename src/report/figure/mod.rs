//! Drawings. Each is an SVG document of its own, on white; the page swaps its colours in the dark.

mod axis;
mod bitmap;
mod chart;
mod heat;
mod sequence;

pub use axis::Axis;
pub use bitmap::{Strip, strips};
pub use chart::{Chart, Estimate, PLOT_AREA, Series, Shape, swatch};
pub use heat::heat_table;
use maud::{Markup, html};
pub use sequence::sequence;

pub struct Figure {
    /// Fit for a file name.
    pub name: String,
    pub caption: String,
    /// Every text in it is escaped.
    pub svg: String,
}

pub const PAPER: &str = "#FFFFFF";
pub const INK: &str = "#1B1F24";
pub const MUTED: &str = "#59636E";
pub const FAINT: &str = "#DFE3E8";
pub const BLUE: &str = "#0072B2";
pub const VERMILION: &str = "#D55E00";

fn document(width: usize, height: usize, font_size: usize, body: Markup) -> String {
    let svg = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height) viewBox={ "0 0 " (width) " " (height) }
            font-family="sans-serif" font-size=(font_size) {
            rect width=(width) height=(height) fill=(PAPER) {}
            (body)
        }
    };
    svg.into_string()
}

/// The text in at most so many lines of so many characters.
fn wrapped(text: &str, width: usize, most: usize) -> Vec<String> {
    let mut lines: Vec<String> = textwrap::wrap(text, width)
        .into_iter()
        .map(Into::into)
        .collect();
    if lines.len() > most {
        lines.truncate(most);
        lines[most - 1].push('…');
    }
    lines
}
