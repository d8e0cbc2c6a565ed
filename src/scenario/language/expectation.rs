//! What a scenario may demand of its results.

use serde::{Deserialize, Serialize};

use crate::world::Check;

/// Something that must hold for a run to pass. `scheme`, `rule`, and for an audit `breached` and
/// `servers`, narrow the rows; without them,
/// it must hold in every row of the label that has trials.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[expect(missing_docs, reason = "each variant is documented as a whole")]
pub enum Expectation {
    /// A figure of a label lies within bounds.
    Rate {
        label: String,
        #[serde(default)]
        at_least: Option<f64>,
        #[serde(default)]
        at_most: Option<f64>,
        #[serde(default)]
        of: Figure,
        #[serde(default)]
        scheme: Option<usize>,
        #[serde(default)]
        rule: Option<usize>,
        #[serde(default)]
        breached: Option<Vec<String>>,
        #[serde(default)]
        servers: Option<usize>,
        #[serde(default)]
        allow_unavailable: bool,
    },
    /// A figure of one label, divided by that of another, lies within bounds. The other is of the
    /// same scheme unless `to_scheme` names one.
    Ratio {
        label: String,
        to: String,
        #[serde(default)]
        at_least: Option<f64>,
        #[serde(default)]
        at_most: Option<f64>,
        #[serde(default)]
        of: Figure,
        #[serde(default)]
        scheme: Option<usize>,
        #[serde(default)]
        to_scheme: Option<usize>,
        #[serde(default)]
        rule: Option<usize>,
        #[serde(default)]
        breached: Option<Vec<String>>,
        #[serde(default)]
        servers: Option<usize>,
        #[serde(default)]
        allow_unavailable: bool,
    },
    /// The run has this digest.
    Digest(String),
    /// A checker finds this violation, as it should in an unsafe design. Any other fails the run.
    Violation {
        of: Check,
        #[serde(default)]
        scheme: Option<usize>,
    },
}

/// The figure of a row that an expectation tests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Figure {
    /// Accepted trials over all trials.
    #[default]
    Rate,
    /// The upper end of the rate's interval.
    High,
    /// The lower end.
    Low,
    /// The share of eyes that accepted at least once.
    EyesBroken,
    /// The share of records that let the attacker in at least once.
    RecordsBroken,
    /// The upper end of its interval.
    RecordsBrokenHigh,
    /// The equal error rate.
    Eer,
    /// The share of searches in which another eye passed.
    Fpir,
    /// The share of trials that got no decision.
    Unavailable,
    /// The share of a reference's valid bits that the attacker knew before forging.
    BitsKnown,
    /// The share of a reference's valid bits that the forgery had right.
    BitsRecovered,
    /// D_sys: how well two enrolments of one eye can be linked, from 0 to 1.
    Linkability,
    /// The mean number of bits that genuine trials of a refined reference compared. This is a count.
    BitsUsed,
    /// The base-2 logarithm of the guesses made for each bound key that was found. This is no share.
    WorkBits,
    /// The most queries that a trial made. This is a count, not a share.
    Queries,
}
