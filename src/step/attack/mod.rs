//! The `Attack` step.

mod choice;
mod counts;
mod key_search;
mod launch;
mod merit;
mod records;
mod rehearsal;
mod strongest;

use std::cell::RefMut;
use std::collections::BTreeMap;
use std::sync::Arc;

pub use choice::Choice;
pub(super) use counts::{AttackCounts, note_method};
pub use counts::{AttackDetail, Role, Sample};
pub use key_search::Basis;
pub use records::{Broken, RecordOutcomes};
use serde::{Deserialize, Serialize};

use super::work::MESSAGE;
use super::{Attacks, Checking, Kind, Play, Purpose, Reason, Simulation, Sizes, Step, Weights};
use crate::attack::{self, Access, Method, Public, Registry, Strongest, Target, Wolf};
use crate::attacker::{Ignored, Plan, Survey, Tactic};
use crate::mistake::{Mistake, Place};
use crate::random::Random;
use crate::scheme::Scheme;
use crate::template::{Capture, Template};
use crate::world::{MAX_LEARNED_BITS, Situation};

pub(super) const MAX_ATTEMPTS: usize = 10_000;
pub(super) const MAX_BUDGET: usize = 1_000_000;
/// The most forged bits that are held for one record at a time.
const MAX_FORGED_BITS: usize = 1 << 25;
/// Past so many attempts, breeding as many wolves would cost more than the attack, and there is no `wolf_rate`.
const MAX_WOLVES: usize = 100;

/// The room, in templates, that a search or a contest takes for one record, and that one probe takes.
const WORKING_TEMPLATES: f64 = 200.0;
const TEMPLATES_PER_PROBE: f64 = 4.0;

/// The attacker tries `attempts` forgeries on each record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Attack {
    pub label: String,
    pub method: Method,
    #[serde(default = "one")]
    pub attempts: usize,
    /// Whether it leaves out what earlier attacks taught.
    #[serde(default)]
    pub afresh: bool,
}

/// What a simulation keeps from one attack to the next.
pub(super) struct AttackLog {
    /// How many `Attack` steps are still to come.
    left: usize,
    /// Whether the last step was an `Attack`.
    is_in_incident: bool,
    /// What `Strongest` chose, each time that it came.
    pub choices: Vec<Choice>,
    /// In a rehearsal: for each written step, what its last choice rested on, and that choice.
    last_contests: BTreeMap<Place, ((u64, Access, Situation), Choice)>,
}

#[derive(Debug, thiserror::Error)]
enum TooLarge {
    #[error("attacks learn on templates of at most {MAX_LEARNED_BITS} bits, not {0}")]
    Template(usize),
    #[error("at this size of template, this attack can make at most {0} attempts")]
    Attempts(usize),
}

fn one() -> usize {
    1
}

impl Play for Attack {
    fn check(&self, checking: &mut Checking, place: &Place) -> Result<(), Mistake> {
        checking.needs_foreground(place)?;
        place.within("attempts", self.attempts, 1..=MAX_ATTEMPTS)?;
        let place = place.field("method");
        self.method
            .attack(checking.registry)
            .map_err(|error| place.mistake(error))?;
        place.within("budget", self.budget(checking.registry), 0..=MAX_BUDGET)
    }

    fn label(&self) -> Option<(&str, Kind)> {
        Some((&self.label, Kind::Attack))
    }

    fn only_measures(&self) -> bool {
        true
    }

    fn learns(&self, registry: &Registry) -> bool {
        learns(&self.method, registry)
    }

    fn is_rehearsed(&self) -> bool {
        self.is_strongest()
    }

    fn work(&self, sizes: &Sizes, place: &Place) -> Result<f64, Mistake> {
        work(&self.method, self.attempts, sizes, place)
    }

    fn held_bytes(&self, weights: &Weights) -> f64 {
        // Searches end by the time that they have asked about each bit.
        let queries = self.budget(weights.registry).min(weights.bits) as f64;
        let working = if queries > 0.0 || self.is_strongest() {
            WORKING_TEMPLATES
        } else {
            0.0
        };
        weights.template * (working + self.attempts as f64 * TEMPLATES_PER_PROBE * (1.0 + queries))
    }

    fn adapt(&mut self, to: Purpose) {
        match to {
            Purpose::DryRun => self.attempts = 1,
            Purpose::Rehearsal => self.attempts = self.attempts.min(rehearsal::MAX_ATTEMPTS),
            Purpose::Exploration { .. } => self.attempts = self.attempts.min(2),
            Purpose::Wolves => {
                (self.method, self.attempts) =
                    (Method::Wolf(Wolf::default()), self.attempts.min(MAX_WOLVES))
            }
        }
    }

    async fn play(&self, simulation: &Simulation<'_>, place: &Place) {
        simulation.leaks_done().await;
        let is_followed = simulation.attacks.borrow().left > 0;
        self.attack(simulation, place, is_followed, || {
            simulation.counts(&self.label)
        })
        .await;
    }
}

impl Attack {
    /// `is_followed` says whether a later attack could use what this one learns.
    pub(super) async fn attack<'c>(
        &self,
        simulation: &Simulation<'_>,
        place: &Place,
        is_followed: bool,
        counts: impl Fn() -> RefMut<'c, AttackCounts>,
    ) {
        let world = &simulation.world;
        let role = if self.is_strongest() {
            Role::Strongest
        } else {
            Role::Named
        };
        let records = counts().begin(world, role);
        let holdings = world
            .ask_attacker(
                &records,
                Survey {
                    records: records.clone(),
                    afresh: self.afresh,
                },
            )
            .await;
        let tactics = if self.is_strongest() {
            strongest::tactics(self, &holdings, simulation, place).await
        } else {
            let tactic = named_tactic(&self.method, simulation);
            if let Some(objection) = tactic.attack.objection(&holdings.access, world.scheme()) {
                counts().object(Reason::Objection(objection.clone()));
                return simulation.object(
                    &self.clone().into(),
                    &place.field("method"),
                    Reason::Objection(objection),
                );
            }
            vec![(tactic, records)]
        };

        if matches!(simulation.script.attacks, Attacks::Rehearsed) && !is_followed {
            return;
        }
        let is_offline_strongest =
            self.is_strongest() && self.budget(&simulation.script.registry) == 0;
        let plan = Plan {
            is_followed: is_followed || (self.attempts > 1 && !self.afresh),
            continues: (is_offline_strongest && !self.afresh)
                .then(|| simulation.label_number(&self.label)),
            ..self.plan(tactics, simulation)
        };
        launch::launch(plan, simulation, counts).await;
    }

    pub(crate) fn is_strongest(&self) -> bool {
        matches!(self.method, Method::Strongest(_))
    }

    /// Whether `Wolf` can be given as many attempts.
    pub(crate) fn has_wolf_rate(&self) -> bool {
        self.attempts <= MAX_WOLVES
    }

    /// The most queries for one trial.
    pub(crate) fn budget(&self, registry: &Registry) -> usize {
        budget(&self.method, registry)
    }

    fn plan(
        &self,
        tactics: Vec<(Tactic, Vec<crate::protocol::RecordId>)>,
        simulation: &Simulation,
    ) -> Plan {
        let world = &simulation.world;
        Plan {
            tactics,
            rule: world.config.rules[world.dispatcher().situation.rule],
            attempts: self.attempts,
            afresh: self.afresh,
            is_followed: self.attempts > 1 && !self.afresh,
            continues: None,
        }
    }
}

impl AttackLog {
    pub fn new(attacks: usize) -> Self {
        Self {
            left: attacks,
            is_in_incident: false,
            choices: Vec::new(),
            last_contests: BTreeMap::new(),
        }
    }

    /// Follows a step of the main list. Attacks that follow one another are one incident.
    pub fn follow(&mut self, step: &Step, situation: &mut Situation) {
        if matches!(step, Step::Repeat(_)) {
            return;
        }
        let is_attack = matches!(step, Step::Attack(_));
        situation.incident += usize::from(!(is_attack && self.is_in_incident));
        self.left -= usize::from(is_attack);
        self.is_in_incident = is_attack;
    }
}

fn budget(method: &Method, registry: &Registry) -> usize {
    match method {
        Method::Strongest(Strongest { budget }) => *budget,
        named => built(named, registry).map_or(0, |attack| attack.budget()),
    }
}

/// `None` for `Strongest`. The method has been checked.
fn built(method: &Method, registry: &Registry) -> Option<Arc<dyn attack::Attack>> {
    method.attack(registry).ok().flatten()
}

pub(super) fn learns(method: &Method, registry: &Registry) -> bool {
    built(method, registry).is_none_or(|attack| attack.learns())
}

/// How many attempts of an attack fit into memory.
fn most_attempts(attack: &dyn attack::Attack, scheme: &Scheme) -> usize {
    MAX_FORGED_BITS / (attack.drafts() * scheme.setting().geometry.bits())
}

/// For `Strongest`, that of the dearest attack which it might choose, and of trying all in the rehearsal.
pub(super) fn work(
    method: &Method,
    attempts: usize,
    sizes: &Sizes,
    place: &Place,
) -> Result<f64, Mistake> {
    let (scheme, geometry) = (sizes.scheme, sizes.scheme.setting().geometry);
    let applies = |attack: &Arc<dyn attack::Attack>| {
        attack.objection(&Access::total(scheme), scheme).is_none()
    };
    let (possible, stand_ins): (Vec<_>, _) = match built(method, sizes.registry) {
        Some(attack) => (vec![attack], 0),
        None => {
            let candidates = choice::candidates(budget(method, sizes.registry), sizes.registry);
            (
                candidates
                    .into_iter()
                    .map(|(_, attack)| attack)
                    .filter(|attack| !attack.is_outdone(scheme))
                    .collect(),
                Choice::stand_ins(scheme),
            )
        }
    };
    let possible: Vec<_> = possible.into_iter().filter(applies).collect();
    if geometry.bits() > MAX_LEARNED_BITS && possible.iter().any(|attack| attack.learns()) {
        return Err(place.mistake(TooLarge::Template(geometry.bits())));
    }
    let most = possible
        .iter()
        .map(|attack| most_attempts(&**attack, scheme))
        .max()
        .unwrap_or(attempts);
    if attempts > most {
        return Err(place.field("attempts").mistake(TooLarge::Attempts(most)));
    }
    let cost = |attack: &Arc<dyn attack::Attack>| {
        attack.cost(geometry) + (attack.budget() + 1) as f64 * (sizes.trial() + MESSAGE)
    };
    let dearest = possible.iter().map(cost).fold(0.0, f64::max);
    let rehearsed = (attempts.min(rehearsal::MAX_ATTEMPTS) * stand_ins) as f64;
    Ok(dearest * attempts as f64 * sizes.records()
        + possible.iter().map(cost).sum::<f64>() * rehearsed)
}

/// An attack that the scenario names, with all that the attacker knows.
pub(super) fn named_tactic(method: &Method, simulation: &Simulation) -> Tactic {
    let attack = built(method, &simulation.script.registry)
        .expect("it is not `Strongest`, and has been checked");
    as_played(
        Tactic {
            attack,
            name: method.name(),
            ignored: Ignored::Nothing,
        },
        simulation,
    )
}

fn as_played(tactic: Tactic, simulation: &Simulation) -> Tactic {
    match simulation.script.attacks {
        Attacks::Blank => Tactic {
            attack: Arc::new(Blank(tactic.attack)),
            ..tactic
        },
        Attacks::Chosen(_) | Attacks::Rehearsed => tactic,
    }
}

/// Stands in for an attack in a dry run, and forges nothing.
struct Blank(Arc<dyn attack::Attack>);

impl attack::Attack for Blank {
    fn forge(&self, public: &Public, _: &Target, attempts: usize, _: &mut Random) -> Vec<Capture> {
        vec![Template::blank(public.geometry()).into(); attempts]
    }

    fn objection(&self, access: &Access, scheme: &Scheme) -> Option<String> {
        self.0.objection(access, scheme)
    }

    fn budget(&self) -> usize {
        self.0.budget()
    }
}
