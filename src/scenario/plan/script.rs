//! Resolving steps for one scheme: which apply, what the attacker has by each, and what they cost.

mod link;
mod tamper;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::cast::Cast;
use crate::actors::{Actor, Charter, Lie};
use crate::attack::{Access, Attack, Method, Registry};
use crate::scenario::language::{Fault, Place, terse, walk};
use crate::scenario::outline::Label;
use crate::scenario::{Rule, RuleChoice, Scenario, Step};
use crate::scheme::{self, Cutter, Scheme};
use crate::sim::{MS, micros};
use crate::world::{Action, Assault, Form, Pool, Setup, Share, Store};

/// The most work for one process, in plain comparisons: about a day on one core.
const MAX_WORK: f64 = 2e12;
/// The most forged bits that are held for one record at a time.
const MAX_FORGED_BITS: usize = 1 << 25;
/// What making a capture, and passing a message, cost in plain comparisons.
const CAPTURE: f64 = 300.0;
const MESSAGE: f64 = 10.0;

/// The work of all cases so far.
pub struct Budget {
    pub work: f64,
    limit: f64,
}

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
    /// The assault that each written step has, once it applies.
    assaults: BTreeMap<Place, usize>,
}

impl Budget {
    pub fn new(shards: usize) -> Self {
        Self { work: 0.0, limit: MAX_WORK * shards as f64 }
    }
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
        let (rules, labels): (_, Vec<String>) =
            (scenario.all_rules(), Step::labels(steps).into_iter().map(|(label, _)| label).collect());
        let mut one_by_one = false;
        walk(steps, &Place::default(), &mut |step, _| one_by_one |= step.is_fault());
        let placeholder =
            |rule: &Rule| scheme::Rule { metric: rule.metric, threshold: rule.threshold.unwrap_or(0.0) };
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
        let (access, taps, history, draws, assaults) = Default::default();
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
            draws,
            assaults,
        };
        compiler.script.setup.script = compiler.steps(steps, &Place::of("steps"))?;
        Ok(compiler.script)
    }

    /// A step that applies to none of the schemes is an error.
    pub fn refuse_idle_steps<'a>(scripts: impl Iterator<Item = &'a Self> + Clone) -> Result<(), Fault> {
        let Some(largest) = scripts.clone().max_by_key(|script| script.setup.charter.scheme.terms().silos)
        else {
            return Ok(());
        };
        for (at, (place, objection)) in largest.objections.iter().enumerate() {
            if let Some(objection) =
                objection.as_ref().filter(|_| scripts.clone().all(|script| script.objections[at].1.is_some()))
            {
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
            self.remember(step);
            actions.extend(self.step(step, &place)?);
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
                let pool = self.cast.pool(limit, Form::of(&self.scheme, self.script.setup.one_by_one));
                vec![Action::Impostor { ledger, pool, token }]
            }
            Step::Replace { share, only_leaked, wrap } => {
                vec![Action::Replace { share: self.share("replace", share), only_leaked, wrap }]
            }
            Step::Revoke { share, only_leaked } => {
                vec![Action::Revoke { share: self.share("revoke", share), only_leaked }]
            }
            Step::Leak { ref from, share } => {
                self.leak(from, &place.field("from"));
                vec![Action::Leak { from: from.clone(), share: self.share("leak share", share) }]
            }
            Step::Identify { limit, method: None, .. } => {
                let (cast, form) = (self.cast, Form::of(&self.scheme, self.script.setup.one_by_one));
                let pool = Pool::searchers(
                    &cast.population,
                    &cast.roster,
                    self.scheme.captures(),
                    limit,
                    form,
                    cast.seed,
                );
                vec![Action::Identify { ledger, pool: Arc::new(pool) }]
            }
            Step::Identify { limit, method: Some(ref method), .. } => {
                self.trawl(method, limit.unwrap_or(1), ledger, place)?
            }
            Step::Tap { on } => self.tap(on, place),
            Step::Forget {} => self.forget(),
            Step::Attack { ref method, attempts, .. } => self.attack(method, attempts, ledger, place)?,
            Step::Link { ref method, .. } => self.link(method, ledger, place)?,
            Step::Tamper { how, ref silos, .. } => self.tamper(how, silos, ledger, place)?,
            Step::UseRule { rule: RuleChoice::Index(index) } => self.use_rule(index),
            Step::UseRule { rule: RuleChoice::Spelled(rule) } => {
                self.use_rule(self.rules.iter().position(|known| *known == rule).unwrap_or(0))
            }
            Step::Repeat { times, ref steps } => (0..times)
                .map(|_| self.steps(steps, &place.field("steps")))
                .collect::<Result<Vec<_>, _>>()?
                .concat(),
            Step::Meanwhile { after_ms, ref steps } => {
                vec![Action::Meanwhile(
                    [vec![Action::Wait(micros(after_ms))], self.steps(steps, &place.field("steps"))?]
                        .concat(),
                )]
            }
            _ => self.fault(step, place)?,
        })
    }

    fn fault(&mut self, step: &Step, place: &Place) -> Result<Vec<Action>, Fault> {
        let silos = 0..self.scheme.terms().silos as u16;
        Ok(match *step {
            Step::Wait { ms } => vec![Action::Wait(micros(ms))],
            Step::Network(network) => vec![Action::Network(network)],
            Step::Crash { actor } => self.existing([actor], place).into_iter().map(Action::Crash).collect(),
            Step::Restart { actor } => {
                self.existing([actor], place).into_iter().map(Action::Restart).collect()
            }
            Step::Partition { ref from, ref to, one_way } => {
                let everyone = [Actor::Authority, Actor::Tally, Actor::Terminal]
                    .into_iter()
                    .chain(silos.map(Actor::Silo));
                let (near, named) =
                    (self.existing(from.iter().copied(), place), self.existing(to.iter().copied(), place));
                let far: Vec<Actor> = if to.is_empty() {
                    everyone.filter(|actor| !from.contains(actor)).collect()
                } else {
                    named
                };
                let there = Action::Partition { from: near.clone(), to: far.clone() };
                [there]
                    .into_iter()
                    .chain((!one_way).then_some(Action::Partition { from: far, to: near }))
                    .collect()
            }
            Step::Heal {} => vec![Action::Heal],
            // Only decoding gives a bound key, so there is no verdict that a silo could force.
            Step::Lie { to: Lie::Admit, silos: ref liars } if self.scheme.binding().is_some() => {
                self.existing(liars.iter().copied().map(Actor::Silo), place);
                Vec::new()
            }
            Step::Lie { .. } if self.scheme.terms().joins => {
                return Err(place.fault("a silo lies about its counts, and one of these schemes sends none; study that scheme on its own"));
            }
            Step::Lie { silos: ref liars, to } => {
                self.existing(liars.iter().copied().map(Actor::Silo), place);
                silos
                    .filter(|silo| liars.contains(silo))
                    .map(|silo| Action::Lie { silo, lie: Some(to) })
                    .collect()
            }
            Step::Honest {} => silos.map(|silo| Action::Lie { silo, lie: None }).collect(),
            _ => unreachable!("`step` resolves the other steps"),
        })
    }

    /// Those of some actors that this scheme has.
    fn existing(&mut self, actors: impl IntoIterator<Item = Actor>, place: &Place) -> Vec<Actor> {
        let silos = self.scheme.terms().silos;
        let exists = |&actor: &Actor| {
            let objection = match actor {
                Actor::Silo(silo) if usize::from(silo) >= silos => {
                    Some(format!("there is no silo {silo}; they are numbered from 0 to {}", silos - 1))
                }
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

    fn leak(&mut self, from: &Store, place: &Place) {
        let (terms, has_keys, has_tokens) =
            (self.scheme.terms(), self.scheme.has_keys(), self.scheme.has_tokens());
        let mut unless =
            |holds: bool, objection: &str| self.applies(place, (!holds).then(|| objection.into()));
        match from {
            Store::Tokens => self.access.tokens |= unless(has_tokens, "users hold no tokens"),
            Store::Tally => {
                self.access.stores |= unless(
                    has_keys || (terms.cutter == Cutter::Tally && !terms.joins),
                    "the tally stores no layout or key",
                )
            }
            Store::Terminal => {
                self.access.stores |=
                    unless(terms.cutter == Cutter::Terminal, "the terminal stores no layout")
            }
            Store::Silos(silos) => {
                self.access.stores |= !self.existing(silos.iter().copied().map(Actor::Silo), place).is_empty()
            }
            Store::AnySilos(_) | Store::AllSilos => self.access.stores = true,
        }
    }

    fn tap(&mut self, on: Actor, place: &Place) -> Vec<Action> {
        let tapped = self.existing([on], &place.field("on"));
        self.taps.extend(&tapped);
        self.access.tally_tapped = self.taps.contains(&Actor::Tally);
        self.access.silos_tapped = self.taps.iter().filter(|actor| matches!(actor, Actor::Silo(_))).count();
        tapped.into_iter().map(Action::Tap).collect()
    }

    fn forget(&mut self) -> Vec<Action> {
        (self.access, self.taps) = Default::default();
        self.history.retain(|step| matches!(step, Step::Enrol { .. } | Step::Replace { .. }));
        vec![Action::Forget]
    }

    /// Notes what taps hear of a step, and keeps the step if a rehearsal must play it too.
    fn remember(&mut self, step: &Step) {
        let inner_tap = self.access.tally_tapped || self.access.silos_tapped > 0;
        let hears_probes = inner_tap || self.taps.contains(&Actor::Terminal);
        let terms = self.scheme.terms();
        match step {
            Step::Enrol { .. } | Step::Replace { .. } => {
                self.access.enrolments |= self.taps.contains(&Actor::Authority);
                self.access.stores |= inner_tap
                    || self.taps.contains(&Actor::Authority)
                    || (hears_probes && terms.cutter == Cutter::Terminal);
            }
            Step::Genuine { .. } if hears_probes => {
                // A tally that cuts up no probes sees none, nor does a silo that only sends its piece.
                self.access.probes |= self.taps.contains(&Actor::Terminal)
                    || (self.access.tally_tapped && terms.cutter == Cutter::Tally)
                    || (self.access.silos_tapped > 0 && !terms.joins);
                self.access.stores |= inner_tap;
            }
            Step::Impostor { .. } if inner_tap => self.access.stores = true,
            Step::Leak { .. } | Step::Tap { .. } => {}
            _ => return,
        }
        self.history.push(step.clone());
    }

    fn use_rule(&mut self, rule: usize) -> Vec<Action> {
        self.in_force = rule;
        vec![Action::UseRule(rule)]
    }

    fn share(&mut self, purpose: &'static str, chance: f64) -> Share {
        let draws = self.draws.entry(purpose).or_default();
        *draws += u64::from(chance < 1.0);
        Share { chance, purpose, draw: *draws }
    }

    fn attack(
        &mut self,
        method: &Method,
        attempts: usize,
        ledger: usize,
        place: &Place,
    ) -> Result<Vec<Action>, Fault> {
        let built = |method: &Method| method.attack(self.registry).ok().flatten();
        let fits = |attack: &dyn Attack| {
            attack.budget() <= method.budget() && attack.objection(&self.access, &self.scheme).is_none()
        };
        let attack = built(method);
        let mut candidates =
            if attack.is_none() { Method::candidates(method.budget(), self.registry) } else { Vec::new() };
        candidates.retain(|candidate| built(candidate).is_some_and(|attack| fits(&*attack)));
        let objection = match &attack {
            Some(attack) => attack.objection(&self.access, &self.scheme),
            None => candidates.is_empty().then(|| "no attack can work with what the attacker has".into()),
        };
        let possible: Vec<Arc<dyn Attack>> =
            attack.clone().into_iter().chain(candidates.iter().filter_map(built)).collect();
        if !self.applies(&place.field("method"), objection.clone()) {
            self.script.labels[ledger].reason = objection;
            return Ok(Vec::new());
        }
        self.afford(&possible, attempts, place)?;
        let (assaults, rule) = (&mut self.script.setup.assaults, self.in_force);
        let assault = *self.assaults.entry(place.clone()).or_insert(assaults.len());
        if assault == assaults.len() {
            let chosen = attack.map(|attack| Assault { attack, name: terse(method), attempts });
            self.script.labels[ledger].methods.extend(chosen.iter().map(|assault| assault.name.clone()));
            assaults.push(chosen);
            let (history, tapped) = (self.history.clone(), !self.taps.is_empty());
            self.script.choices.extend((!candidates.is_empty()).then_some(Choice {
                assault,
                ledger,
                attempts,
                rule,
                history,
                tapped,
                candidates,
            }));
        }
        Ok(vec![Action::Attack { ledger, assault, rule }])
    }

    /// An attack with no victim in mind, for which nothing that has leaked is of use.
    fn trawl(
        &mut self,
        method: &Method,
        attempts: usize,
        ledger: usize,
        place: &Place,
    ) -> Result<Vec<Action>, Fault> {
        let access = std::mem::take(&mut self.access);
        let actions = self.attack(method, attempts, ledger, place);
        self.access = access;
        let widen = |action| match action {
            Action::Attack { ledger, assault, rule } => Action::Trawl { ledger, assault, rule },
            other => other,
        };
        Ok(actions?.into_iter().map(widen).collect())
    }

    fn afford(&mut self, attacks: &[Arc<dyn Attack>], attempts: usize, place: &Place) -> Result<(), Fault> {
        let geometry = self.scheme.setting().geometry;
        let drafts = attacks.iter().map(|attack| attack.drafts()).max().unwrap_or(1);
        let most = MAX_FORGED_BITS / (drafts * geometry.bits());
        if attempts > most {
            return Err(place
                .field("attempts")
                .fault(format!("at this size of template, this attack can make at most {most} attempts")));
        }
        let cost = |attack: &Arc<dyn Attack>| {
            attack.cost(geometry) + (attack.budget() + 1) as f64 * (self.trial_cost() + MESSAGE)
        };
        let dearest = attacks.iter().map(cost).fold(0.0, f64::max);
        self.spend(dearest * (attempts * self.cast.roster.len()) as f64, place)
    }

    fn trial_cost(&self) -> f64 {
        let messages = if self.script.setup.one_by_one { 2 * self.scheme.terms().silos + 8 } else { 0 };
        self.scheme.cost().max(0.05) + MESSAGE * messages as f64
    }

    fn cost(&self, step: &Step) -> f64 {
        let (cast, size) = (self.cast, self.scheme.setting().geometry.bits() as f64 / 2048.0);
        let per_record = match *step {
            Step::Enrol { .. } | Step::Replace { .. } => {
                CAPTURE * size * (self.scheme.captures() + self.scheme.terms().silos / 16) as f64
                    + self.scheme.refinement().map_or(0.0, |refine| refine.cost())
            }
            Step::Genuine { .. } => return cast.captures as f64 * (CAPTURE * size + self.trial_cost()),
            Step::Impostor { limit, .. } => {
                return Pool::count(&cast.population, &cast.roster, limit) as f64 * self.trial_cost();
            }
            Step::Identify { limit, method: None, .. } => {
                limit.map_or(cast.captures, |limit| cast.captures.min(limit as u64)) as f64
                    * self.trial_cost()
            }
            _ => MESSAGE,
        };
        per_record * cast.roster.len() as f64
    }

    fn spend(&mut self, work: f64, place: &Place) -> Result<(), Fault> {
        self.budget.work += work;
        if self.budget.work <= self.budget.limit {
            return Ok(());
        }
        let (work, limit) = (self.budget.work, self.budget.limit);
        Err(place.fault(format!(
            "by this step the run needs the work of about {work:.1e} comparisons, and the limit is {limit:.0e}; \
             use a `limit`, fewer eyes or attempts, or spread it over more shards"
        )))
    }
}
