//! The `UseRule` step, and rules as a scenario writes them.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Checking, Play, Simulation};
use crate::mistake::{Mistake, Place};
use crate::protocol::{Actor, Message, Party};
use crate::ron_text::options;
use crate::template::Metric;

/// Another rule comes into force.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UseRule {
    pub rule: RuleChoice,
}

/// A rule, by its index in `rules` or spelled out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RuleChoice {
    /// Counted from 0.
    Index(usize),
    /// It gets rows of its own, after those of `rules`.
    Spelled(Rule),
}

/// A metric, with either a threshold or the false match rate that sets one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// The distance.
    #[serde(default = "Rule::default_metric")]
    pub metric: Metric,
    /// Scores at or below it are accepted.
    #[serde(default)]
    pub threshold: Option<f64>,
    /// The share of the enrolled eyes' impostor pairs that may pass.
    #[serde(default)]
    pub fmr: Option<f64>,
}

#[derive(Debug, thiserror::Error)]
#[error("a rule needs either a `threshold` or an `fmr`, and not both")]
struct NotOneLimit;

impl Play for UseRule {
    fn check(&self, checking: &mut Checking, place: &Place) -> Result<(), Mistake> {
        checking.needs_foreground(place)?;
        match self.rule {
            RuleChoice::Index(at) => place.index("rule", Some(at), checking.rules),
            RuleChoice::Spelled(rule) => rule.check(&place.field("rule")),
        }
    }

    async fn play(&self, Simulation { world, script, .. }: &Simulation<'_>, _: &Place) {
        let (in_force, mut dispatcher) = (self.rule.among(&script.rules), world.dispatcher());
        dispatcher.situation.rule = in_force;
        dispatcher.tell(
            Actor::World,
            Party::Tally,
            Message::Enforce {
                rules: world.config.rules.clone(),
                in_force,
            },
        );
    }
}

impl RuleChoice {
    /// Its index among the scenario's rules and those that steps spell out.
    pub(crate) fn among(self, rules: &[Rule]) -> usize {
        match self {
            Self::Index(index) => index,
            Self::Spelled(rule) => rules
                .iter()
                .position(|known| *known == rule)
                .expect("spelled rules are listed too"),
        }
    }
}

impl Rule {
    pub(crate) fn default_metric() -> Metric {
        Metric::ModifiedHamming
    }

    pub(crate) fn check(&self, place: &Place) -> Result<(), Mistake> {
        match (self.threshold, self.fmr) {
            (Some(threshold), None) => place.fraction("threshold", threshold),
            (None, Some(fmr)) => place.fraction("fmr", fmr),
            _ => Err(place.mistake(NotOneLimit)),
        }
    }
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
        let (text, options) = (text.trim().get_ron(), options());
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
