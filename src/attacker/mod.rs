//! The attacker. It has public parameters, public eyes, leaks, taps and replies, and nothing else.
//!
//! All that it knows is kept in one [`AttackerKnowledge`], which only messages fill. A step makes it
//! act by sending it a [`Task`].

mod campaign;
mod forging;
mod knowledge;
mod linking;
mod overhearing;
mod pruning;
mod survey;
mod tampering;
mod view;

use std::hash::Hash;

pub use campaign::{Conclude, Continue, Plan, Progress, Start, Tactic};
pub use forging::{ForgeForAnyone, Forged};
use knowledge::AttackerKnowledge;
pub use knowledge::{Briefing, Lesson};
pub use linking::{Evidence, LinkPairs, Linked, Unlinkable};
pub use overhearing::{Presenter, Traffic};
use serde::{Deserialize, Serialize};
pub use survey::{Footing, Holdings, Survey};
pub use tampering::{KnownKey, Rewrite};
pub use view::Ignored;

use crate::attack::Public;
use crate::protocol::ActorConfig;
use crate::scheme::Rule;

pub struct Attacker {
    config: ActorConfig,
    knowledge: AttackerKnowledge,
    requests: overhearing::OpenRequests,
    forgeries: forging::Forgeries,
    campaign: Option<campaign::Campaign>,
}

/// Something that a step has the attacker do. Its `Hash` feeds the digest.
pub trait Task: Hash + Send + Sync + 'static {
    const KIND: TaskKind;
    type Output: Hash + Send + Sync + 'static;

    fn run(&self, attacker: &mut Attacker) -> Self::Output;
}

/// What traces and stories call a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TaskKind {
    /// Taking in a leak, or news of its own taps and accomplices.
    Brief,
    /// Saying what it has.
    Survey,
    /// Making forgeries, or the first queries.
    Forge,
    /// Making the next queries.
    Ask,
    /// Taking in how its forgeries fared.
    Conclude,
    /// Comparing leaked enrolments.
    Link,
    /// Working out what to write to silos.
    Tamper,
}

impl Attacker {
    pub fn new(config: ActorConfig) -> Self {
        Self {
            knowledge: AttackerKnowledge::new(config.clone()),
            requests: overhearing::OpenRequests::default(),
            forgeries: forging::Forgeries::new(config.seed),
            campaign: None,
            config,
        }
    }

    fn public(&self, rule: Rule) -> Public {
        Public {
            scheme: self.config.scheme.clone(),
            rule,
        }
    }
}
