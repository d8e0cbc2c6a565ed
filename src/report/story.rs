//! One record's events, condensed until they fit a diagram.

use std::collections::BTreeSet;

use super::text::{count, plural};
use crate::scenario::Event;
use crate::sim::{Fate, Micros};

/// Past this many lines, exchanges are only named; past twice as many, the story stops.
const DETAILED_LINES: usize = 56;
/// The longest run of scenes that is recognised when it repeats.
const MAX_PERIOD: usize = 40;

/// All silos share one lane. The world is the users, and whoever presents a probe.
pub const LANES: [&str; 6] = [
    "World",
    "Authority",
    "Terminal",
    "Tally",
    "Silo",
    "Attacker",
];
const ATTACKER: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Plain,
    Fault,
    Leak,
}

pub enum Line {
    /// Across all lanes.
    Band {
        text: String,
        tone: Tone,
        time_us: Option<Micros>,
    },
    /// Between two of [`LANES`], or a remark on one.
    Arrow {
        lanes: [usize; 2],
        text: String,
        tone: Tone,
    },
}

/// An order from the world and the messages that follow it, or a fault.
struct Scene {
    title: String,
    tone: Tone,
    time_us: Micros,
    arrows: Vec<Arrow>,
    /// Whom a fault struck.
    struck: BTreeSet<String>,
}

/// All of a scene's messages of one kind and fate between two lanes.
struct Arrow {
    lanes: [usize; 2],
    kind: String,
    fate: Fate,
    messages: u64,
    silos: BTreeSet<String>,
}

pub fn lines(events: &[Event]) -> Vec<Line> {
    let (scenes, mut lines, mut at) = (scenes(events), Vec::new(), 0);
    while at < scenes.len() && lines.len() < 2 * DETAILED_LINES {
        if let Some((period, times)) = repeats(&scenes, at) {
            let what = if period == 1 {
                "The last step".into()
            } else {
                format!("The last {period} steps")
            };
            lines.push(aside(format!(
                "{what}, {}",
                plural(times as u64, "more time")
            )));
            at += period * times;
            continue;
        }
        let scene = &scenes[at];
        let is_known =
            scene.tone == Tone::Plain && scenes[..at].iter().any(|earlier| earlier.is_like(scene));
        let is_drawn = !is_known && (lines.len() < DETAILED_LINES || scene.tone == Tone::Leak);
        lines.push(scene.band(if is_known { ", as before" } else { "" }));
        lines.extend(scene.arrows.iter().filter(|_| is_drawn).map(Arrow::line));
        at += 1;
    }
    lines.extend((at < scenes.len()).then(|| {
        aside(format!(
            "{} not drawn",
            plural((scenes.len() - at) as u64, "more step")
        ))
    }));
    lines
}

fn aside(text: String) -> Line {
    Line::Band {
        text,
        tone: Tone::Plain,
        time_us: None,
    }
}

/// The shortest run of scenes just before `at` that comes again from `at`, and how often.
fn repeats(scenes: &[Scene], at: usize) -> Option<(usize, usize)> {
    (1..=MAX_PERIOD.min(at)).find_map(|period| {
        let same = scenes[at..]
            .iter()
            .zip(&scenes[at - period..])
            .take_while(|(a, b)| a.is_like(b))
            .count();
        (same >= period).then_some((period, same / period))
    })
}

fn scenes(events: &[Event]) -> Vec<Scene> {
    let mut scenes: Vec<Scene> = Vec::new();
    // Messages go on after a fault, in the exchange that it struck.
    let mut exchange = None;
    for event in events {
        let Some(fate) = event.fate else {
            let title = if event.kind == "Leak" {
                "Tokens leak"
            } else {
                &event.kind
            };
            if scenes
                .last()
                .is_none_or(|last| (last.title.as_str(), last.time_us) != (title, event.time_us))
            {
                let is_leak = matches!(event.kind.as_str(), "Leak" | "Tap" | "Forget");
                scenes.push(Scene::new(
                    title,
                    if is_leak { Tone::Leak } else { Tone::Fault },
                    event,
                ));
            }
            let struck = [&event.from, &event.to]
                .into_iter()
                .filter(|actor| !matches!(actor.as_str(), "World" | "Attacker"));
            if let Some(scene) = scenes.last_mut() {
                scene.struck.extend(struck.cloned());
            }
            continue;
        };
        let opened = match event.kind.as_str() {
            "Enrol" if scenes.iter().any(|scene| scene.title == "Enrolment") => {
                Some(("Replacement or revocation", Tone::Plain))
            }
            "Enrol" => Some(("Enrolment", Tone::Plain)),
            "Present" if event.from == "World" => Some(("Verification", Tone::Plain)),
            "Present" => Some(("Attacker's query", Tone::Plain)),
            "Forged" => Some(("Attack", Tone::Leak)),
            "Linked" => Some(("Linking", Tone::Leak)),
            "Breach" if scenes.last().is_none_or(|last| last.title != "Leak") => {
                Some(("Leak", Tone::Leak))
            }
            _ => None,
        };
        if let Some((title, tone)) = opened {
            exchange = Some(title);
            scenes.push(Scene::new(title, tone, event));
        }
        let Some((exchange, (lanes, kind))) = exchange.zip(arrow(event)) else {
            continue;
        };
        if scenes
            .last()
            .is_some_and(|last| last.title.trim_end_matches(" goes on") != exchange)
        {
            scenes.push(Scene::new(
                &format!("{exchange} goes on"),
                Tone::Plain,
                event,
            ));
        }
        scenes
            .last_mut()
            .into_iter()
            .for_each(|scene| scene.add(lanes, kind, fate, event));
    }
    scenes
}

/// The lanes and name of a message, unless it only serves the simulation's bookkeeping.
fn arrow(event: &Event) -> Option<([usize; 2], &str)> {
    let lane = |actor: &str| LANES.iter().position(|lane| actor.starts_with(lane));
    let (from, to) = (lane(&event.from)?, lane(&event.to)?);
    match event.kind.as_str() {
        "Breach" | "Forge" | "Link" | "Forget" | "Issued" | "Scored" => None,
        "Loot" => (from != 0).then_some(([from, ATTACKER], "Leaked")),
        "Forged" => Some(([from, to], "Forgeries")),
        "Overheard" => Some(([ATTACKER; 2], "Overhears")),
        kind => (from != to).then_some(([from, to], kind)),
    }
}

impl Scene {
    fn new(title: &str, tone: Tone, first: &Event) -> Self {
        Self {
            title: title.into(),
            tone,
            time_us: first.time_us,
            arrows: Vec::new(),
            struck: BTreeSet::new(),
        }
    }

    fn add(&mut self, lanes: [usize; 2], kind: &str, fate: Fate, event: &Event) {
        // Each phase of an enrolment has acknowledgements of its own.
        let phase = self
            .arrows
            .iter()
            .rposition(|arrow| kind == "Done" && arrow.kind == "Retire")
            .unwrap_or(0);
        let is_same =
            |arrow: &Arrow| (arrow.lanes, arrow.kind.as_str(), arrow.fate) == (lanes, kind, fate);
        let known = (phase..self.arrows.len()).find(|&at| is_same(&self.arrows[at]));
        let at = known.unwrap_or_else(|| {
            self.arrows.push(Arrow {
                lanes,
                kind: kind.into(),
                fate,
                messages: 0,
                silos: BTreeSet::new(),
            });
            self.arrows.len() - 1
        });
        self.arrows[at].messages += 1;
        self.arrows[at].silos.extend(
            [&event.from, &event.to]
                .into_iter()
                .filter(|actor| actor.starts_with("Silo"))
                .cloned(),
        );
    }

    fn is_like(&self, other: &Self) -> bool {
        let same = |(a, b): (&Arrow, &Arrow)| {
            (a.lanes, &a.kind, a.fate, &a.silos) == (b.lanes, &b.kind, b.fate, &b.silos)
        };
        (&self.title, &self.struck, self.arrows.len())
            == (&other.title, &other.struck, other.arrows.len())
            && self.arrows.iter().zip(&other.arrows).all(same)
    }

    fn band(&self, remark: &str) -> Line {
        let struck: Vec<&str> = self.struck.iter().map(String::as_str).collect();
        let struck = match struck.len() {
            0 => String::new(),
            1..=4 => format!(": {}", struck.join(", ")),
            many => format!(": {many} actors"),
        };
        let is_upset = self
            .arrows
            .iter()
            .any(|arrow| arrow.fate != Fate::Delivered);
        let (upset, tone) = if is_upset {
            (", with faults", Tone::Fault)
        } else {
            ("", self.tone)
        };
        Line::Band {
            text: format!("{}{struck}{upset}{remark}", self.title),
            tone,
            time_us: Some(self.time_us),
        }
    }
}

impl Arrow {
    fn line(&self) -> Line {
        let whom = match (self.silos.first(), self.messages) {
            (Some(silo), 1) => format!(" {silo}"),
            (_, 1) => String::new(),
            (_, messages) => format!(" ×{}", count(messages)),
        };
        let (fate, tone) = match self.fate {
            Fate::Delivered if self.lanes.contains(&ATTACKER) => (String::new(), Tone::Leak),
            Fate::Delivered => (String::new(), Tone::Plain),
            fate => (format!(": {fate:?}").to_lowercase(), Tone::Fault),
        };
        Line::Arrow {
            lanes: self.lanes,
            text: format!("{}{whom}{fate}", self.kind),
            tone,
        }
    }
}
