//! A sequence diagram.

use maud::{Markup, html};

use super::{BLUE, FAINT, Figure, INK, MUTED, PAPER, VERMILION, document};
use crate::protocol::Actor;
use crate::report::story::{Line, Tone};
use crate::sim::MS;

const LANE: usize = 88;

const TOP: usize = 34;
const STEP: usize = 24;

pub fn sequence(caption: String, cast: &[Actor], lines: &[Line]) -> Figure {
    let height = TOP + STEP * lines.len() + 8;
    let body = html! {
        @for (lane, actor) in cast.iter().enumerate() {
            text x=(centre(lane)) y="20" text-anchor="middle" font-weight="bold" font-size="14" fill=(INK) {
                @if let Actor::Silo(_) = actor { "Silos" } @else { (actor) }
            }
            path d=(format!("M{} {}V{height}", centre(lane), TOP - 6)) stroke=(FAINT) stroke-width="2" {}
        }
        @for (at, line) in lines.iter().enumerate() { (draw(line, cast, TOP + STEP * at)) }
    };
    Figure {
        name: "story".into(),
        caption,
        svg: document(LANE * cast.len(), height, 12, body),
    }
}

fn centre(lane: usize) -> usize {
    LANE * lane + LANE / 2
}

fn colour(tone: Tone) -> &'static str {
    match tone {
        Tone::Plain => MUTED,
        Tone::Fault => BLUE,
        Tone::Leak => VERMILION,
    }
}

fn draw(line: &Line, cast: &[Actor], top: usize) -> Markup {
    let (width, lane) = (LANE * cast.len(), |actor| {
        cast.iter().position(|&known| known == actor).unwrap_or(0)
    });
    match *line {
        Line::Band {
            ref text,
            tone,
            time_us,
        } => html! {
            rect y=(top + 3) width=(width) height=(STEP - 4) fill=(PAPER) {}
            rect y=(top + 3) width=(width) height=(STEP - 4) fill=(colour(tone)) opacity="0.16" {}
            rect y=(top + 3) width="4" height=(STEP - 4) fill=(colour(tone)) {}
            text x="12" y=(top + 17) font-weight=[time_us.map(|_| "bold")] fill=(INK) { (text) }
            @if let Some(time_us) = time_us {
                text x=(width - 8) y=(top + 17) text-anchor="end" fill=(INK) { (time_us as f64 / MS as f64) " ms" }
            }
        },
        Line::Arrow {
            lanes: [from, to],
            ref text,
            tone,
        } if from == to => html! {
            @let to = lane(to);
            rect x=(centre(to) - 2) y=(top + 4) width="4" height="16" fill=(PAPER) {}
            text x=(centre(to)) y=(top + 16) text-anchor="middle" fill=(colour(tone)) { (text) }
        },
        Line::Arrow {
            lanes: [from, to],
            ref text,
            tone,
        } => html! {
            @let (from, to) = (lane(from), lane(to));
            @let (y, back, inset) = if from < to { (top + 19, -8, 6) } else { (top + 19, 8, -6) };
            path d=(format!("M{} {y}H{}", centre(from), centre(to))) stroke=(colour(tone)) stroke-width="1.5"
                stroke-dasharray=[(tone == Tone::Fault).then_some("5 3")] {}
            path d=(format!("M{} {y}l{back} -4v8z", centre(to))) fill=(colour(tone)) {}
            text x=(centre(from)) dx=(inset) y=(y - 5) text-anchor=[(from > to).then_some("end")] fill=(INK) { (text) }
        },
    }
}
