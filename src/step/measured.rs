//! What the counts of one label come to, under one rule.

use serde::{Deserialize, Serialize};

use super::{AttackDetail, GenuineDetail, IdentifyDetail, ImpostorDetail, Kind, LinkDetail};
use crate::attack::MethodName;
use crate::protocol::Party;
use crate::scheme::Rule;
use crate::stats::{ByEye, Histogram, Interval};
use crate::transform::Damage;

/// The counts of one kind of row.
pub(super) trait Measure: Default {
    /// Adds the next slice.
    fn merge(&mut self, next: Self);

    /// Each row's figures under one of the rules, once all slices are in.
    fn measure(&self, rule: usize, rules: &[Rule], seed: u64) -> Vec<Measured>;
}

#[derive(Clone, Debug)]
pub struct Measured {
    /// `None` if there were no trials, and for a link.
    pub rate: Option<Rate>,
    /// Why there were no trials.
    pub reason: Option<Reason>,
    pub traffic: TrafficFigures,
    /// Records passed over because they had no capture to be replaced with.
    pub left_out: u64,
    /// The first fault that the tally found in helper data.
    pub damage: Option<Damage>,
    pub detail: Detail,
}

/// At least one trial.
#[derive(Clone, Debug)]
pub struct Rate {
    pub trials: u64,
    pub accepted: u64,
    /// The trials that got no decision.
    pub unavailable: u64,
    pub eyes: usize,
    pub eyes_accepting: usize,
    /// A trial without a decision never counts in the system's favour.
    pub interval: Interval,
    pub mean_score: Option<f64>,
    pub histogram: Histogram,
    /// Whether faults or lies were in force for some of the trials.
    pub was_disturbed: bool,
}

/// For one trial.
#[derive(Clone, Copy, Debug, Default)]
pub struct TrafficFigures {
    /// The 50th, 95th and 99th percentile.
    pub latency_ms: Option<[f64; 3]>,
    pub rounds: Option<f64>,
    pub messages: Option<f64>,
    pub bytes: Option<f64>,
}

#[derive(Clone, Debug)]
pub enum Detail {
    Genuine(Box<GenuineDetail>),
    Impostor(ImpostorDetail),
    Attack(Box<AttackDetail>),
    Link(Option<LinkDetail>),
    Identify(IdentifyDetail),
    Trawl(Vec<MethodName>),
}

/// Why a step could not act on a scheme, or made no trial.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum Reason {
    /// In the attack's own words.
    #[error("{0}")]
    Objection(String),
    #[error("there is no silo {silo}; they are numbered from 0 to {}", silos - 1)]
    NoSuchSilo { silo: u16, silos: usize },
    #[error("there are no silos")]
    NoSilos,
    #[error("there is no party `{0}`")]
    NoSuchParty(Party),
    #[error("users hold no tokens")]
    NoTokens,
    #[error("the silos store nothing")]
    EmptySilos,
    #[error("the tally stores no layout or key")]
    EmptyTally,
    #[error("the terminal stores no layout")]
    EmptyTerminal,
    #[error("`{0}` stores nothing")]
    EmptyStore(Party),
    #[error(
        "each record can be compared only under its own user's token or card, so nobody can search them all"
    )]
    NeedsEveryToken,
    #[error(
        "linking needs two leaked enrolments of each of several eyes; put a `Leak`, a `Replace()` and another `Leak` before it"
    )]
    NoSecondEnrolment,
    #[error("the population has no captures for such trials")]
    NoCaptures,
}

/// Whom the system ought to let in, and so what a trial without a decision may hide.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Presenters {
    Users,
    Intruders,
}

impl Reason {
    /// For a party that is missing among so many silos and others.
    pub fn no_such(party: Party, silos: usize) -> Self {
        match party {
            Party::Silo(_) if silos == 0 => Self::NoSilos,
            Party::Silo(silo) => Self::NoSuchSilo { silo, silos },
            other => Self::NoSuchParty(other),
        }
    }
}

impl Rate {
    /// With no scores yet.
    pub(super) fn of(eyes: &ByEye, unavailable: u64, presenters: Presenters) -> Option<Self> {
        let (hits, mut interval) = (eyes.total(), eyes.interval()?);
        if presenters == Presenters::Intruders {
            interval.high = (interval.high + unavailable as f64 / hits.trials as f64).min(1.0);
        }
        Some(Self {
            trials: hits.trials,
            accepted: hits.accepted,
            unavailable,
            eyes: eyes.eyes(),
            eyes_accepting: eyes.eyes_accepting(),
            interval,
            mean_score: None,
            histogram: Histogram::default(),
            was_disturbed: false,
        })
    }

    /// Accepted trials over all trials.
    pub fn share(&self) -> f64 {
        self.accepted as f64 / self.trials as f64
    }

    pub fn decided(&self) -> u64 {
        self.trials - self.unavailable
    }

    /// A count over the decided trials, if there are any.
    pub fn among_decided(&self, count: u64) -> Option<f64> {
        (self.decided() > 0).then(|| count as f64 / self.decided() as f64)
    }

    /// The share of the decided trials that failed.
    pub fn refused(&self) -> Option<f64> {
        self.among_decided(self.decided() - self.accepted)
    }
}

impl Measured {
    pub fn kind(&self) -> Kind {
        match self.detail {
            Detail::Genuine(_) => Kind::Genuine,
            Detail::Impostor(_) => Kind::Impostor,
            Detail::Attack(_) => Kind::Attack,
            Detail::Link(_) => Kind::Link,
            Detail::Identify(_) => Kind::Identify,
            Detail::Trawl(_) => Kind::Trawl,
        }
    }
}
