//! The steps of a scenario. Each is one file, with its checks, its cost, its play and its counts.
//!
//! To add one, implement [`Play`] and add a line to `steps!` below. One that makes a new kind of
//! row also adds a line to `counts!` in `counts.rs`.

mod attack;
mod audit;
mod breach;
mod checking;
mod counts;
mod crash;
mod enrol;
mod forget;
mod genuine;
mod identify;
mod impostor;
mod leak;
mod lie;
mod link;
mod meanwhile;
mod measured;
mod memory;
mod network;
mod partition;
mod portion;
mod repeat;
mod replace;
mod revoke;
mod share;
mod simulation;
mod tamper;
mod tap;
mod trials;
mod use_rule;
mod wait;
mod work;

pub use attack::{Attack, AttackDetail, Basis, Broken, Choice, RecordOutcomes, Role, Sample};
pub use audit::{Audit, Audited};
pub use breach::{Breach, Hosts};
pub use checking::{Checking, check};
pub use counts::{Counts, Kind};
pub use crash::{Crash, Restart};
pub use enrol::Enrol;
pub use forget::Forget;
pub use genuine::{GainMap, Genuine, GenuineDetail};
pub use identify::{Identify, IdentifyDetail};
pub use impostor::{Impostor, ImpostorDetail, Token};
pub use leak::{Leak, Store};
pub use lie::{Honest, Lie};
pub use link::{Link, LinkDetail};
pub use meanwhile::Meanwhile;
pub use measured::{Detail, Measured, Rate, Reason};
use memory::Weights;
pub use partition::{Heal, Partition};
pub use repeat::Repeat;
pub use replace::Replace;
pub use revoke::Revoke;
use serde::{Deserialize, Serialize};
use simulation::Simulation;
pub use simulation::{Attacks, Objection, Outcome, Played, Script, Setup};
pub use tamper::Tamper;
pub use tap::Tap;
pub use use_rule::{Rule, RuleChoice, UseRule};
pub use wait::Wait;
pub use work::{Sizes, Work};

use crate::attack::Registry;
use crate::mistake::{Mistake, Place};
use crate::protocol::Party;
use crate::sim::Network;

/// What a step is. Only [`check`](Self::check) and [`play`](Self::play) are required.
pub(crate) trait Play {
    /// Refuses what can be told to be wrong without a population.
    fn check(&self, checking: &mut Checking, place: &Place) -> Result<(), Mistake>;

    /// Acts on the world, and adds to its label's counts.
    async fn play(&self, simulation: &Simulation, place: &Place)
    where
        Self: Sized;

    /// The row that it adds to.
    fn label(&self) -> Option<(&str, Kind)> {
        None
    }

    /// The parties that it names, each with the field that does.
    fn parties(&self) -> Vec<(&'static str, Party)> {
        Vec::new()
    }

    /// What else those fields may hold, for the message about a party that no scheme has.
    fn other_choices(&self) -> &'static [&'static str] {
        &[]
    }

    /// The steps inside it, and how often they are played.
    fn inner(&self) -> (&[Step], usize) {
        (&[], 0)
    }

    fn inner_mut(&mut self) -> Option<&mut Vec<Step>> {
        None
    }

    /// Whether it makes the outcome of a trial depend on its timing.
    fn is_fault(&self) -> bool {
        false
    }

    /// Whether the system is the same after it as before, unless a tap or a fault is in force.
    fn only_measures(&self) -> bool {
        false
    }

    /// Whether it reads the public eyes.
    fn learns(&self, _registry: &Registry) -> bool {
        false
    }

    /// Whether `Strongest` must choose for it beforehand.
    fn is_rehearsed(&self) -> bool {
        false
    }

    /// Roughly how many plain comparisons it costs, without the steps inside it.
    fn work(&self, sizes: &Sizes, _place: &Place) -> Result<f64, Mistake> {
        Ok(work::MESSAGE * sizes.records())
    }

    /// Roughly how much more memory each record takes because of it.
    fn held_bytes(&self, _weights: &Weights) -> f64 {
        0.0
    }

    /// Fits it for a run other than the scenario's own.
    fn adapt(&mut self, _to: Purpose) {}
}

/// Why the steps are played, other than for their own rows.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// To learn, on two records and with no fault, which steps apply. Whatever a step might do to
    /// some record it does to these, so that nothing is refused which could apply.
    DryRun,
    /// For `Strongest` to choose, with public eyes as the victims.
    Rehearsal,
    /// For `wolf_rate`: every attack is `Wolf`.
    Wolves,
    /// For `explore`, on so many records.
    Exploration { records: usize },
}

macro_rules! steps {
    ($($name:ident),* $(,)?) => {
        /// One step. `docs/scenarios.md` says what each means.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[expect(missing_docs, reason = "each variant's struct is documented")]
        pub enum Step {
            $($name($name),)*
        }

        impl Step {
            pub(crate) fn get(&self) -> &dyn Play {
                match self {
                    $(Self::$name(step) => step,)*
                }
            }

            pub(crate) fn get_mut(&mut self) -> &mut dyn Play {
                match self {
                    $(Self::$name(step) => step,)*
                }
            }

            async fn play(&self, simulation: &Simulation<'_>, place: &Place) {
                match self {
                    $(Self::$name(step) => Box::pin(step.play(simulation, place)).await,)*
                }
            }
        }

        $(impl From<$name> for Step {
            fn from(step: $name) -> Self {
                Self::$name(step)
            }
        })*
    };
}

steps! {
    Enrol,
    Genuine,
    Impostor,
    Identify,
    Leak,
    Tap,
    Breach,
    Forget,
    Replace,
    Revoke,
    Attack,
    Audit,
    Link,
    Tamper,
    UseRule,
    Repeat,
    Meanwhile,
    Wait,
    Network,
    Crash,
    Restart,
    Partition,
    Heal,
    Lie,
    Honest,
}

/// Each step as it is written: once, however often it is repeated.
pub fn written(steps: &[Step]) -> Vec<&Step> {
    let with_inner = |step| [step].into_iter().chain(written(Step::get(step).inner().0));
    steps.iter().flat_map(with_inner).collect()
}

/// Visits each written step with its place.
pub fn walk<E>(
    steps: &[Step],
    place: &Place,
    visit: &mut impl FnMut(&Step, &Place) -> Result<(), E>,
) -> Result<(), E> {
    for (at, step) in steps.iter().enumerate() {
        let place = place.item(at);
        visit(step, &place)?;
        walk(step.get().inner().0, &place.field("steps"), visit)?;
    }
    Ok(())
}

/// Adds up a figure over every step that is played, repeats included.
pub fn total(steps: &[Step], figure: &impl Fn(&Step) -> usize) -> usize {
    let each = |step: &Step| {
        let (inner, times) = step.get().inner();
        figure(step) + times * total(inner, figure)
    };
    steps.iter().map(each).sum()
}

/// The labels of some steps, in the order in which they first come.
pub fn labels(steps: &[Step]) -> Vec<(String, Kind)> {
    let mut seen = std::collections::BTreeSet::new();
    let all = written(steps)
        .into_iter()
        .filter_map(|step| step.get().label());
    all.filter(|&(label, _)| seen.insert(label))
        .map(|(label, kind)| (label.into(), kind))
        .collect()
}

/// The steps, fitted for another run. Each keeps its place.
pub fn adapted(steps: &[Step], to: Purpose) -> Vec<Step> {
    let adapt = |step: &Step| {
        let mut step = match step {
            Step::Meanwhile(Meanwhile { steps, .. }) if to == Purpose::DryRun => Repeat {
                times: 1,
                steps: steps.clone(),
            }
            .into(),
            _ if to == Purpose::DryRun && step.get().is_fault() => Wait { ms: 0.0 }.into(),
            _ => step.clone(),
        };
        step.get_mut().adapt(to);
        if let Some(inner) = step.get_mut().inner_mut() {
            *inner = adapted(inner, to);
        }
        step
    };
    steps.iter().map(adapt).collect()
}
