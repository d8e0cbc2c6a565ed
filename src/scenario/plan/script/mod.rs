//! Resolving steps for one scheme.

mod access;
mod attacks;
mod budget;
mod faults;
mod link;
mod tamper;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use budget::Budget;

use super::cast::Cast;
use crate::actors::{Actor, Charter};
use crate::attack::{Access, Method, Registry};
use crate::scenario::language::{Fault, Place, walk};
use crate::scenario::outline::Label;
use crate::scenario::{Rule, RuleChoice, Scenario, Step};
use crate::scheme::{self, Scheme};
use crate::sim::{MS, micros};
use crate::world::{Action, Form, Pool, Setup, Share};

pub struct Script {
    /// Its rules are placeholders until they are calibrated.
    pub setup: Setup,
    pub labels: Vec<Label>,
    /// The attacks that `Strongest` has yet to pick.
    pub choices: Vec<Choice>,
    /// For each thing that a step names: why it doesn't apply here, if it doesn't.
    objections: Vec<(Place, Option<String>)>,
}

pub struct Choice {
    pub assault: usize,
    pub ledger: usize,
    pub attempts: usize,
    pub rule: usize,
    /// The steps that gave the attacker what it has.
    pub history: Vec<Step>,
    pub tapped: bool,
    pub candidates: Vec<Method>,
}

/// How many steps have told the attacker something, whether a replacement came after them, and the rule.
type Situation = (usize, bool, usize);

struct Compiler<'a> {
    script: Script,
    scheme: Arc<Scheme>,
    cast: &'a Cast,
    registry: &'a Registry,
    budget: &'a mut Budget,
    rules: Vec<Rule>,
    in_force: usize,
    labels: Vec<String>,
    access: Access,
    taps: BTreeSet<Actor>,
    history: Vec<Step>,
    draws: BTreeMap<&'static str, u64>,
    /// The adaptive attacks since the last replacement.
    searches: Vec<Step>,
    /// The assault of each written step. `Strongest` has one for each state of knowledge and rule.
    assaults: BTreeMap<(Place, Option<Situation>), usize>,
}

impl Script {
    /// `steps` are the scenario's own, or those of a rehearsal.
    pub fn new(
        scenario: &Scenario,
        steps: &[Step],
        scheme: Arc<Scheme>,
        cast: &Cast,
        registry: &Registry,
        budget: &mut Budget,
    ) -> Result<Self, Fault> {
        let (rules, labels): (_, Vec<String>) = (
            scenario.all_rules(),
            Step::labels(steps)
                .into_iter()
                .map(|(label, _)| label)
                .collect(),
        );
        let mut one_by_one = false;
        walk(steps, &Place::default(), &mut |step, _| {
            one_by_one |= step.is_fault()
        });
        let placeholder = |rule: &Rule| scheme::Rule {
            metric: rule.metric,
            threshold: rule.threshold.unwrap_or(0.0),
        };
        let setup = Setup {
            charter: Charter {
                scheme: scheme.clone(),
                seed: cast.seed,
                timeout: scenario.timeout_ms * MS,
                retries: scenario.retries,
            },
            population: cast.population.clone(),
            roster: cast.roster.clone(),
            rules: rules.iter().map(placeholder).collect(),
            script: Vec::new(),
            assaults: Vec::new(),
            ledgers: labels.len(),
            one_by_one,
            keep_scores: false,
        };
        let script = Self {
            setup,
            labels: vec![Label::default(); labels.len()],
            choices: Vec::new(),
            objections: Vec::new(),
        };
        let (access, taps, history, searches, draws, assaults) = Default::default();
        let mut compiler = Compiler {
            script,
            scheme,
            cast,
            registry,
            budget,
            rules,
            in_force: 0,
            labels,
            access,
            taps,
            history,
            searches,
            draws,
            assaults,
        };
        compiler.script.setup.script = compiler.steps(steps, &Place::of("steps"))?;
        Ok(compiler.script)
    }

    /// A step that applies to none of the schemes is an error.
    pub fn refuse_idle_steps<'a>(
        scripts: impl Iterator<Item = &'a Self> + Clone,
    ) -> Result<(), Fault> {
        let Some(largest) = scripts
            .clone()
            .max_by_key(|script| script.setup.charter.scheme.terms().silos)
        else {
            return Ok(());
        };
        for (at, (place, objection)) in largest.objections.iter().enumerate() {
            if let Some(objection) = objection.as_ref().filter(|_| {
                scripts
                    .clone()
                    .all(|script| script.objections[at].1.is_some())
            }) {
                return Err(place.fault(format!("this applies to no scheme: {objection}")));
            }
        }
        Ok(())
    }
}

impl Compiler<'_> {
    fn steps(&mut self, steps: &[Step], place: &Place) -> Result<Vec<Action>, Fault> {
        let mut actions = Vec::new();
        for (at, step) in steps.iter().enumerate() {
            let place = place.item(at);
            self.spend(self.cost(step), &place)?;
            actions.extend(self.step(step, &place)?);
            actions.extend(self.remember(step));
        }
        Ok(actions)
    }

    fn step(&mut self, step: &Step, place: &Place) -> Result<Vec<Action>, Fault> {
        let ledger = step
            .label()
            .and_then(|(label, _)| self.labels.iter().position(|known| known == label))
            .unwrap_or(0);
        Ok(match *step {
            Step::Enrol { .. } => vec![Action::Enrol],
            Step::Genuine { captures, .. } => vec![Action::Genuine { ledger, captures }],
            Step::Impostor { limit, token, .. } => {
                let pool = self
                    .cast
                    .pool(limit, Form::of(&self.scheme, self.script.setup.one_by_one));
                vec![Action::Impostor {
                    ledger,
                    pool,
                    token,
                }]
            }
            Step::Replace {
                share,
                only_leaked,
                wrap,
            } => {
                vec![Action::Replace {
                    share: self.share("replace", share),
                    only_leaked,
                    wrap,
                }]
            }
            Step::Revoke { share, only_leaked } => {
                vec![Action::Revoke {
                    share: self.share("revoke", share),
                    only_leaked,
                }]
            }
            Step::Leak { ref from, share } => {
                self.leak(from, &place.field("from"));
                vec![Action::Leak {
                    from: from.clone(),
                    share: self.share("leak share", share),
                }]
            }
            Step::Identify {
                limit,
                method: None,
                ..
            } => {
                let (cast, form) = (
                    self.cast,
                    Form::of(&self.scheme, self.script.setup.one_by_one),
                );
                let pool = Pool::searchers(
                    &cast.population,
                    &cast.roster,
                    self.scheme.captures(),
                    limit,
                    form,
                    cast.seed,
                );
                vec![Action::Identify {
                    ledger,
                    pool: Arc::new(pool),
                }]
            }
            Step::Identify {
                limit,
                method: Some(ref method),
                ..
            } => self.trawl(method, limit.unwrap_or(1), ledger, place)?,
            Step::Tap { on } => self.tap(on, place),
            Step::Forget {} => self.forget(),
            Step::Attack {
                ref method,
                attempts,
                ..
            } => self.attack(method, attempts, ledger, place)?,
            Step::Link { ref method, .. } => self.link(method, ledger, place)?,
            Step::Tamper { how, ref silos, .. } => self.tamper(how, silos, ledger, place)?,
            Step::UseRule {
                rule: RuleChoice::Index(index),
            } => self.use_rule(index),
            Step::UseRule {
                rule: RuleChoice::Spelled(rule),
            } => self.use_rule(
                self.rules
                    .iter()
                    .position(|known| *known == rule)
                    .unwrap_or(0),
            ),
            Step::Repeat { times, ref steps } => (0..times)
                .map(|_| self.steps(steps, &place.field("steps")))
                .collect::<Result<Vec<_>, _>>()?
                .concat(),
            Step::Meanwhile {
                after_ms,
                ref steps,
            } => {
                vec![Action::Meanwhile(
                    [
                        vec![Action::Wait(micros(after_ms))],
                        self.steps(steps, &place.field("steps"))?,
                    ]
                    .concat(),
                )]
            }
            _ => self.fault(step, place)?,
        })
    }

    /// Those of some actors that this scheme has.
    fn existing(&mut self, actors: impl IntoIterator<Item = Actor>, place: &Place) -> Vec<Actor> {
        let silos = self.scheme.terms().silos;
        let exists = |&actor: &Actor| {
            let objection = match actor {
                Actor::Silo(silo) if usize::from(silo) >= silos => Some(format!(
                    "there is no silo {silo}; they are numbered from 0 to {}",
                    silos - 1
                )),
                _ => None,
            };
            self.applies(place, objection)
        };
        actors.into_iter().filter(exists).collect()
    }

    fn applies(&mut self, place: &Place, objection: Option<String>) -> bool {
        let applies = objection.is_none();
        self.script.objections.push((place.clone(), objection));
        applies
    }

    fn use_rule(&mut self, rule: usize) -> Vec<Action> {
        self.in_force = rule;
        vec![Action::UseRule(rule)]
    }

    fn share(&mut self, purpose: &'static str, chance: f64) -> Share {
        let draws = self.draws.entry(purpose).or_default();
        *draws += u64::from(chance < 1.0);
        Share {
            chance,
            purpose,
            draw: *draws,
        }
    }
}
