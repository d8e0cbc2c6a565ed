//! The steps of a scenario, resolved for one scheme.

use std::sync::Arc;

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::Pool;
use crate::actors::{Actor, Lie, RecordId};
use crate::attack::link::Linking;
use crate::attack::{Attack, Tampering};
use crate::random::stream;
use crate::sim::{Micros, Network};

#[derive(Clone)]
pub enum Action {
    Enrol,
    Replace {
        share: Share,
        only_leaked: bool,
        wrap: bool,
    },
    Revoke {
        share: Share,
        only_leaked: bool,
    },
    Genuine {
        ledger: usize,
        captures: Captures,
    },
    Impostor {
        ledger: usize,
        pool: Arc<Pool>,
        token: Token,
    },
    Identify {
        ledger: usize,
        pool: Arc<Pool>,
    },
    Trawl {
        ledger: usize,
        assault: usize,
        rule: usize,
    },
    Leak {
        from: Store,
        share: Share,
    },
    Tap(Actor),
    Forget,
    Attack {
        ledger: usize,
        assault: usize,
        rule: usize,
    },
    Link {
        ledger: usize,
        /// Each with its name.
        methods: Vec<(String, Linking)>,
    },
    Tamper {
        ledger: usize,
        how: Tampering,
        silos: Vec<u16>,
    },
    UseRule(usize),
    Network(Network),
    Crash(Actor),
    Restart(Actor),
    Partition {
        from: Vec<Actor>,
        to: Vec<Actor>,
    },
    Heal,
    Lie {
        silo: u16,
        lie: Option<Lie>,
    },
    Wait(Micros),
    /// Plays these actions alongside the ones that follow.
    Meanwhile(Vec<Action>),
}

/// An attack, ready to run.
#[derive(Clone)]
pub struct Assault {
    pub attack: Arc<dyn Attack>,
    /// The attack and its parameters, as a scenario would name them.
    pub name: String,
    pub attempts: usize,
}

/// What can leak.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Store {
    /// These silos.
    Silos(Vec<u16>),
    /// So many silos, drawn for each record from those that have not leaked since it was enrolled.
    AnySilos(usize),
    /// Every silo.
    AllSilos,
    /// The tally's keys, and the layouts if it cuts up probes.
    Tally,
    /// The layouts, if the terminal cuts up probes.
    Terminal,
    /// The users' tokens.
    Tokens,
}

/// Which of its eye's captures a record meets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Captures {
    /// Those that its reference was not built from.
    #[default]
    Unseen,
    /// Those that it was built from.
    Training,
}

/// Whose token an impostor holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Token {
    /// The victim's, so that the biometric alone is measured.
    #[default]
    Victims,
    /// Their own.
    Own,
}

/// A random part of the records.
#[derive(Clone, Copy, Debug)]
pub struct Share {
    pub chance: f64,
    /// Each kind of step, and each time that it comes, draws anew.
    pub purpose: &'static str,
    pub draw: u64,
}

impl Action {
    /// The action itself, or those that it plays alongside.
    pub fn flattened(&self) -> Vec<&Self> {
        match self {
            Self::Meanwhile(actions) => actions.iter().flat_map(Self::flattened).collect(),
            action => vec![action],
        }
    }
}

impl Share {
    pub(super) fn includes(self, seed: u64, record: RecordId) -> bool {
        self.chance >= 1.0
            || stream(seed, self.purpose, &[self.draw, record.into()]).random_bool(self.chance)
    }
}
