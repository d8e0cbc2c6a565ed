//! The things that can happen in a scenario.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Place, Rule};
use crate::actors::{Actor, Lie};
use crate::attack::link::Linking;
use crate::attack::{Method, Tampering};
use crate::sim::Network;
use crate::world::{Captures, Store, Token};

/// One step. `docs/scenarios.md` says what each field means.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[expect(missing_docs, reason = "each variant is documented as a whole")]
pub enum Step {
    /// Each eye's first capture, or every capture, becomes a record.
    Enrol {
        #[serde(default)]
        each_capture: bool,
        #[serde(default)]
        limit: Option<usize>,
    },
    /// Each record meets every capture of its eye that its reference was not built from, or those that it was.
    Genuine {
        label: String,
        #[serde(default)]
        captures: Captures,
    },
    /// Each record meets every capture of the other enrolled eyes, or `limit` pairs in all.
    Impostor {
        label: String,
        #[serde(default)]
        limit: Option<u64>,
        #[serde(default)]
        token: Token,
    },
    /// Captures, or with a `method` forgeries, each search the whole gallery.
    Identify {
        label: String,
        #[serde(default)]
        limit: Option<usize>,
        #[serde(default)]
        method: Option<Method>,
    },
    /// The attacker gets a copy of what is stored now.
    Leak {
        from: Store,
        #[serde(default = "all")]
        share: f64,
    },
    /// From now on the attacker sees an actor's messages.
    Tap { on: Actor },
    /// Every tap ends and the attacker loses all that it has, so that the next incident stands alone.
    Forget {},
    /// Records are enrolled again from their eye's next capture.
    Replace {
        #[serde(default = "all")]
        share: f64,
        #[serde(default)]
        only_leaked: bool,
        #[serde(default = "yes")]
        wrap: bool,
    },
    /// Records are withdrawn, and accept nothing until they are replaced.
    Revoke {
        #[serde(default = "all")]
        share: f64,
        #[serde(default)]
        only_leaked: bool,
    },
    /// The attacker tries `attempts` forgeries on each record.
    Attack {
        label: String,
        method: Method,
        #[serde(default = "one")]
        attempts: usize,
    },
    /// The attacker tries to tell which leaked enrolments are of the same eye.
    Link {
        label: String,
        #[serde(default)]
        method: Linking,
    },
    /// The attacker reads and rewrites these silos, or all; one login is tried for each record; and
    /// the silos are put back as they were.
    Tamper {
        label: String,
        how: Tampering,
        #[serde(default)]
        silos: Vec<u16>,
    },
    /// Another rule comes into force.
    UseRule { rule: RuleChoice },
    /// Steps with one label add up in one row.
    Repeat { times: usize, steps: Vec<Step> },
    /// These steps start after a delay, alongside those that follow.
    Meanwhile {
        #[serde(default)]
        after_ms: f64,
        steps: Vec<Step>,
    },
    /// Virtual time passes.
    Wait { ms: f64 },
    /// The network is like this from now on.
    Network(Network),
    /// An actor stops, and loses what was not yet durable.
    Crash { actor: Actor },
    /// A crashed actor comes back.
    Restart { actor: Actor },
    /// Messages between two groups are dropped. An empty `to` is everyone else.
    Partition {
        from: Vec<Actor>,
        #[serde(default)]
        to: Vec<Actor>,
        #[serde(default)]
        one_way: bool,
    },
    /// Every partition ends.
    Heal {},
    /// Silos report false counts.
    Lie { silos: Vec<u16>, to: Lie },
    /// Every silo reports true counts again.
    Honest {},
}

/// The kind of trial behind a label.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    /// Users' own probes.
    Genuine,
    /// Other enrolled eyes.
    Impostor,
    /// Forgeries.
    Attack,
    /// Pairs of leaked enrolments.
    Link,
    /// Users' probes, each against the whole gallery.
    Identify,
    /// Forgeries, each against the whole gallery.
    Trawl,
}

/// A rule, by its index in `rules` or spelled out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RuleChoice {
    /// Counted from 0.
    Index(usize),
    /// It gets rows of its own, after those of `rules`.
    Spelled(Rule),
}

impl Step {
    pub(crate) fn label(&self) -> Option<(&str, Kind)> {
        match self {
            Self::Genuine { label, .. } => Some((label, Kind::Genuine)),
            Self::Impostor { label, .. } => Some((label, Kind::Impostor)),
            Self::Identify {
                label,
                method: None,
                ..
            } => Some((label, Kind::Identify)),
            Self::Identify { label, .. } => Some((label, Kind::Trawl)),
            Self::Attack { label, .. } | Self::Tamper { label, .. } => Some((label, Kind::Attack)),
            Self::Link { label, .. } => Some((label, Kind::Link)),
            _ => None,
        }
    }

    /// The labels of some steps, in the order in which they first come.
    pub(crate) fn labels(steps: &[Self]) -> Vec<(String, Kind)> {
        let (mut labels, mut seen) = (Vec::new(), std::collections::BTreeSet::new());
        walk(steps, &Place::default(), &mut |step, _| {
            if let Some((label, kind)) = step.label()
                && seen.insert(label)
            {
                labels.push((label.into(), kind));
            }
        });
        labels
    }

    /// The steps inside it.
    pub(crate) fn inner(&self) -> &[Self] {
        match self {
            Self::Repeat { steps, .. } | Self::Meanwhile { steps, .. } => steps,
            _ => &[],
        }
    }

    /// Whether it makes the outcome of a trial depend on its timing.
    pub(crate) fn is_fault(&self) -> bool {
        matches!(
            self,
            Self::Network(_)
                | Self::Crash { .. }
                | Self::Partition { .. }
                | Self::Meanwhile { .. }
                | Self::Lie { .. }
        )
    }
}

/// Visits each step as it is written: once, however often it is repeated.
pub fn walk<'a>(steps: &'a [Step], place: &Place, visit: &mut impl FnMut(&'a Step, &Place)) {
    for (at, step) in steps.iter().enumerate() {
        let place = place.item(at);
        visit(step, &place);
        walk(step.inner(), &place.field("steps"), visit);
    }
}

fn all() -> f64 {
    1.0
}

fn yes() -> bool {
    true
}

fn one() -> usize {
    1
}

impl Serialize for RuleChoice {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Index(index) => index.serialize(serializer),
            Self::Spelled(rule) => rule.serialize(serializer),
        }
    }
}

/// RON hides the names of variants from whoever asks for "a number or a struct", and a metric is a
/// variant. So the text is taken whole, and read as whichever it looks like.
impl<'de> Deserialize<'de> for RuleChoice {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = Box::<ron::value::RawValue>::deserialize(deserializer)?;
        let (text, options) = (text.trim().get_ron(), super::syntax::options());
        let read = if text.ends_with(')') {
            options.from_str(text).map(Self::Spelled)
        } else {
            options.from_str(text).map(Self::Index)
        };
        read.map_err(|error| {
            serde::de::Error::custom(format!(
                "`rule` is an index or a `Rule(...)`: {}",
                error.code
            ))
        })
    }
}
