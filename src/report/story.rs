//! One record's events, condensed until they fit a diagram.

use std::collections::BTreeSet;

use super::text::{count, plural};
use crate::attacker::TaskKind;
use crate::protocol::{Actor, MessageKind};
use crate::sim::{Fate, Micros};
use crate::world::{Change, Event, EventKind};

/// Past this many lines, exchanges are only named; past twice as many, the story stops.
const DETAILED_LINES: usize = 56;
/// The longest run of scenes that is recognised when it repeats.
const MAX_PERIOD: usize = 40;

/// Stands for all silos, which share one lane.
const SILOS: Actor = Actor::Silo(0);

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
    /// Between two lanes, or a remark on one.
    Arrow {
        lanes: [Actor; 2],
        text: String,
        tone: Tone,
    },
}

/// An order from the world and the messages that follow it, or a fault.
struct Scene {
    subject: Subject,
    /// Whether it takes up an exchange that a fault broke into.
    goes_on: bool,
    tone: Tone,
    time_us: Micros,
    arrows: Vec<Arrow>,
    /// Whom a fault struck.
    struck: BTreeSet<Actor>,
}

#[derive(Clone, Copy, PartialEq)]
enum Subject {
    Enrolment,
    Renewal,
    Verification,
    Query,
    Attack,
    Linking,
    Leak,
    Change(Change),
}

/// All of a scene's messages of one kind and fate between two lanes.
struct Arrow {
    lanes: [Actor; 2],
    kind: EventKind,
    fate: Fate,
    messages: u64,
    silos: BTreeSet<Actor>,
}

/// Who has a lane, from left to right. The world is the users, and whoever presents a probe.
pub fn cast(events: &[Event]) -> Vec<Actor> {
    let all = events
        .iter()
        .flat_map(|event| [event.from, event.to])
        .map(lane);
    let own: BTreeSet<Actor> = all
        .filter(|actor| matches!(actor, Actor::Silo(_) | Actor::Named(_)))
        .collect();
    [
        Actor::World,
        Actor::Authority,
        Actor::Terminal,
        Actor::Tally,
    ]
    .into_iter()
    .chain(own)
    .chain([Actor::Attacker])
    .collect()
}

fn lane(actor: Actor) -> Actor {
    if matches!(actor, Actor::Silo(_)) {
        SILOS
    } else {
        actor
    }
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
        if let EventKind::Change(change) = event.kind {
            let subject = Subject::Change(change);
            if scenes
                .last()
                .is_none_or(|last| (last.subject, last.time_us) != (subject, event.time_us))
            {
                scenes.push(Scene::new(subject, false, event));
            }
            let parties = [event.from, event.to]
                .into_iter()
                .filter(|actor| !matches!(actor, Actor::World | Actor::Attacker));
            if let Some(scene) = scenes.last_mut() {
                scene.struck.extend(parties);
            }
            continue;
        }
        if let Some(subject) = opened(event, &scenes) {
            exchange = Some(subject);
            scenes.push(Scene::new(subject, false, event));
        }
        let Some(((exchange, lanes), fate)) = exchange.zip(lanes(event)).zip(event.fate) else {
            continue;
        };
        if scenes.last().is_some_and(|last| last.subject != exchange) {
            scenes.push(Scene::new(exchange, true, event));
        }
        if let Some(scene) = scenes.last_mut() {
            scene.add(lanes, fate, event);
        }
    }
    scenes
}

/// The exchange that a message starts, if it does.
fn opened(event: &Event, before: &[Scene]) -> Option<Subject> {
    let follows = |subject| before.last().is_some_and(|last| last.subject == subject);
    Some(match event.kind {
        EventKind::Message(MessageKind::Enrol)
            if before
                .iter()
                .any(|scene| scene.subject == Subject::Enrolment) =>
        {
            Subject::Renewal
        }
        EventKind::Message(MessageKind::Enrol) => Subject::Enrolment,
        EventKind::Message(MessageKind::Present) if event.from == Actor::World => {
            Subject::Verification
        }
        EventKind::Message(MessageKind::Present) => Subject::Query,
        EventKind::Message(MessageKind::Breach) if !follows(Subject::Leak) => Subject::Leak,
        EventKind::Output(TaskKind::Forge) => Subject::Attack,
        EventKind::Output(TaskKind::Link) => Subject::Linking,
        _ => return None,
    })
}

/// The lanes of a message, unless it only serves the simulation's bookkeeping.
fn lanes(event: &Event) -> Option<[Actor; 2]> {
    let (from, to) = (lane(event.from), lane(event.to));
    match event.kind {
        EventKind::Message(
            MessageKind::Breach
            | MessageKind::Issued
            | MessageKind::Scored
            | MessageKind::Observed
            | MessageKind::Missing
            | MessageKind::Concluded,
        ) => None,
        EventKind::Round(_) => Some([from, to]),
        EventKind::Message(MessageKind::Loot) => Some([from, Actor::Attacker]),
        EventKind::Message(_) | EventKind::Output(TaskKind::Forge | TaskKind::Link) => {
            (from != to).then_some([from, to])
        }
        EventKind::Overheard => Some([Actor::Attacker; 2]),
        EventKind::Closed | EventKind::Task(_) | EventKind::Output(_) | EventKind::Change(_) => {
            None
        }
    }
}

impl Subject {
    fn title(self) -> String {
        match self {
            Self::Enrolment => "Enrolment".into(),
            Self::Renewal => "Replacement or revocation".into(),
            Self::Verification => "Verification".into(),
            Self::Query => "Attacker's query".into(),
            Self::Attack => "Attack".into(),
            Self::Linking => "Linking".into(),
            Self::Leak => "Leak".into(),
            Self::Change(Change::TokensLeak) => "Tokens leak".into(),
            Self::Change(change) => format!("{change:?}"),
        }
    }

    fn tone(self) -> Tone {
        match self {
            Self::Enrolment | Self::Renewal | Self::Verification | Self::Query => Tone::Plain,
            Self::Change(change) if change.is_fault() => Tone::Fault,
            Self::Attack | Self::Linking | Self::Leak | Self::Change(_) => Tone::Leak,
        }
    }
}

impl Scene {
    fn new(subject: Subject, goes_on: bool, first: &Event) -> Self {
        let tone = if goes_on { Tone::Plain } else { subject.tone() };
        Self {
            subject,
            goes_on,
            tone,
            time_us: first.time_us,
            arrows: Vec::new(),
            struck: BTreeSet::new(),
        }
    }

    fn add(&mut self, lanes: [Actor; 2], fate: Fate, event: &Event) {
        let (kind, [done, retire]) = (
            event.kind,
            [MessageKind::Done, MessageKind::Retire].map(EventKind::Message),
        );
        // Each phase of an enrolment has acknowledgements of its own.
        let phase = self
            .arrows
            .iter()
            .rposition(|arrow| kind == done && arrow.kind == retire)
            .unwrap_or(0);
        let is_same = |arrow: &Arrow| (arrow.lanes, arrow.kind, arrow.fate) == (lanes, kind, fate);
        let known = (phase..self.arrows.len()).find(|&at| is_same(&self.arrows[at]));
        let at = known.unwrap_or_else(|| {
            self.arrows.push(Arrow {
                lanes,
                kind,
                fate,
                messages: 0,
                silos: BTreeSet::new(),
            });
            self.arrows.len() - 1
        });
        self.arrows[at].messages += 1;
        self.arrows[at].silos.extend(
            [event.from, event.to]
                .into_iter()
                .filter(|actor| matches!(actor, Actor::Silo(_))),
        );
    }

    fn is_like(&self, other: &Self) -> bool {
        let same = |(a, b): (&Arrow, &Arrow)| {
            (a.lanes, &a.kind, a.fate, &a.silos) == (b.lanes, &b.kind, b.fate, &b.silos)
        };
        (self.subject, self.goes_on, &self.struck, self.arrows.len())
            == (
                other.subject,
                other.goes_on,
                &other.struck,
                other.arrows.len(),
            )
            && self.arrows.iter().zip(&other.arrows).all(same)
    }

    fn band(&self, remark: &str) -> Line {
        let struck: Vec<String> = self.struck.iter().map(Actor::to_string).collect();
        let goes_on = if self.goes_on { " goes on" } else { "" };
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
            text: format!("{}{goes_on}{struck}{upset}{remark}", self.subject.title()),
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
            Fate::Delivered if self.lanes.contains(&Actor::Attacker) => (String::new(), Tone::Leak),
            Fate::Delivered => (String::new(), Tone::Plain),
            fate => (format!(": {fate:?}").to_lowercase(), Tone::Fault),
        };
        let name = match self.kind {
            EventKind::Message(MessageKind::Loot) => "Leaked".into(),
            EventKind::Output(TaskKind::Forge) => "Forgeries".into(),
            EventKind::Output(TaskKind::Link) => "Distances".into(),
            EventKind::Overheard => "Overhears".into(),
            kind => kind.to_string(),
        };
        Line::Arrow {
            lanes: self.lanes,
            text: format!("{name}{whom}{fate}"),
            tone,
        }
    }
}
