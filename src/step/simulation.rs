//! Playing a list of steps in a world.

use std::cell::{Cell, RefCell, RefMut};
use std::collections::{BTreeMap, BTreeSet};
use std::future::poll_fn;
use std::ops::Range;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use serde::{Deserialize, Serialize};

use super::attack::AttackLog;
use super::counts::LabelCounts;
use super::{Choice, Counts, Hosts, Kind, Meanwhile, Reason, Rule, Step, labels, total};
use crate::attack::Registry;
use crate::mistake::Place;
use crate::protocol::Party;
use crate::ron_text::terse;
use crate::sim::block_on;
use crate::world::{Breakdown, Observations, SLICE, Watch, World, WorldConfig};

/// Everything that the simulations of one scheme have in common.
#[derive(Clone)]
pub struct Setup {
    pub world: WorldConfig,
    pub script: Script,
}

#[derive(Clone)]
pub struct Script {
    steps: Arc<[Step]>,
    /// Each with whether its row is wanted.
    labels: Arc<[(String, Kind, bool)]>,
    /// As the scenario writes them, for `UseRule` to find.
    pub(super) rules: Arc<[Rule]>,
    pub(super) hosts: Arc<Hosts>,
    pub(super) registry: Registry,
    pub attacks: Attacks,
    /// Under how many of the first rules `Impostor` counts scores finely enough to set a threshold.
    pub fine_rules: usize,
}

/// How attacks are played.
#[derive(Clone)]
pub enum Attacks {
    /// In earnest, with what `Strongest` chose each time that it came in the rehearsal.
    Chosen(Arc<[Choice]>),
    /// `Strongest` tries its candidates, and notes the best.
    Rehearsed,
    /// Each says whether it applies, and then presents a blank probe.
    Blank,
}

/// What one or more simulations of one scheme gave.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    pub observed: Observations,
    /// For each label whose row is wanted.
    pub counts: Vec<Option<Counts>>,
    /// The steps without a row that could not act, as a scenario would write them, and why.
    pub idle_steps: BTreeMap<String, Reason>,
}

/// A step that could not act.
pub struct Objection {
    /// How many steps had started by then.
    pub turn: usize,
    pub place: Place,
    pub reason: Reason,
}

pub struct Played {
    pub outcome: Outcome,
    pub objections: Vec<Objection>,
    pub choices: Vec<Choice>,
}

pub(crate) struct Simulation<'a> {
    pub(super) world: World<'a>,
    pub(super) script: &'a Script,
    /// Whether it is played only to be timed, and so may cut long loops short.
    pub(super) is_sample: bool,
    pub(super) attacks: RefCell<AttackLog>,
    /// How often each kind of step has drawn a share of the records.
    pub(super) draws: RefCell<BTreeMap<&'static str, u64>>,
    counts: RefCell<Vec<Counts>>,
    objections: RefCell<Vec<Objection>>,
    idle_steps: RefCell<BTreeMap<String, Reason>>,
    turn: Cell<usize>,
    /// Lists of steps that have yet to start beside the main one.
    waiting: RefCell<Vec<(Meanwhile, Place)>>,
    /// The places of all such lists that have ever started.
    background: RefCell<BTreeSet<Place>>,
    /// The leaks that they have yet to make.
    leaks_due: Cell<usize>,
}

impl Script {
    /// Every row is wanted.
    pub fn new(steps: Vec<Step>, rules: Vec<Rule>, hosts: Hosts, registry: &Registry) -> Self {
        Self {
            labels: labels(&steps)
                .into_iter()
                .map(|(label, kind)| (label, kind, true))
                .collect(),
            steps: steps.into(),
            rules: rules.into(),
            hosts: hosts.into(),
            registry: registry.clone(),
            attacks: Attacks::Chosen(Arc::default()),
            fine_rules: 0,
        }
    }

    pub(super) fn steps(&self) -> &[Step] {
        &self.steps
    }

    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// The script for only the rows of some steps, or `None` if there are no such steps. It ends
    /// after the last of them, and passes over other trials while they can't affect anything.
    pub fn only_for(self, wanted: impl Fn(&Step) -> bool) -> Option<Self> {
        let holds_wanted = |step| {
            super::written(std::slice::from_ref(step))
                .into_iter()
                .any(&wanted)
        };
        let mut steps = &self.steps[..];
        // Steps in the background can meet any that follow.
        if !super::written(steps)
            .iter()
            .any(|step| matches!(step, Step::Meanwhile(_)))
        {
            steps = &steps[..=steps.iter().rposition(holds_wanted)?];
        }
        let wanted: Vec<&Step> = super::written(steps)
            .into_iter()
            .filter(|step| wanted(step))
            .collect();
        let has_label = |label: &str| {
            wanted
                .iter()
                .any(|step| step.get().label().is_some_and(|own| own.0 == label))
        };
        let labels = self
            .labels
            .iter()
            .map(|(label, kind, _)| (label.clone(), *kind, has_label(label)));
        (!wanted.is_empty()).then(|| Self {
            steps: steps.into(),
            labels: labels.collect(),
            ..self.clone()
        })
    }

    fn label(&self, label: &str) -> usize {
        self.labels
            .iter()
            .position(|(known, ..)| known == label)
            .expect("the labels come from the steps")
    }
}

impl Setup {
    pub fn slices(&self) -> usize {
        self.world.participants.roster.len().div_ceil(SLICE)
    }

    /// Runs one slice in an actix `System` on this thread.
    pub fn simulate(&self, slice: usize, watch: &Watch) -> Result<Outcome, Breakdown> {
        let end = self
            .world
            .participants
            .roster
            .len()
            .min((slice + 1) * SLICE);
        Ok(self
            .play((slice * SLICE) as u32..end as u32, watch, false)?
            .outcome)
    }

    /// Runs all records as one simulation, for the small runs that come before the real one.
    pub fn simulate_all(&self) -> Result<Played, Breakdown> {
        self.play(
            0..self.world.participants.roster.len() as u32,
            &Watch::default(),
            false,
        )
    }

    /// Runs a few records from the middle, with long loops cut short. A `Stopwatch` tells what they would have taken.
    pub fn sample(&self, records: usize) -> Result<Played, Breakdown> {
        let first = (self.world.participants.roster.len() - records) / 2;
        self.play(
            first as u32..(first + records) as u32,
            &Watch::default(),
            true,
        )
    }

    fn play(
        &self,
        records: Range<u32>,
        watch: &Watch,
        is_sample: bool,
    ) -> Result<Played, Breakdown> {
        block_on(async {
            let script = &self.script;
            let attacks = total(&script.steps, &|step| {
                usize::from(matches!(step, Step::Attack(_)))
            });
            let simulation = Simulation {
                world: World::new(&self.world, records, watch),
                script,
                is_sample,
                attacks: AttackLog::new(attacks).into(),
                counts: RefCell::new(
                    script
                        .labels
                        .iter()
                        .map(|&(_, kind, _)| Counts::new(kind))
                        .collect(),
                ),
                draws: RefCell::default(),
                objections: RefCell::default(),
                idle_steps: RefCell::default(),
                turn: Cell::new(0),
                waiting: RefCell::default(),
                background: RefCell::default(),
                leaks_due: Cell::new(0),
            };
            simulation.run().await?;
            Ok(simulation.finish())
        })
    }
}

impl Simulation<'_> {
    /// Lists of steps are futures that are polled by hand, oldest first, so their order depends on
    /// nothing but the script.
    async fn run(&self) -> Result<(), Breakdown> {
        let main = async { self.play_all(&self.script.steps, &Place::of("steps")).await };
        let mut running: Vec<Pin<Box<dyn Future<Output = ()> + '_>>> = vec![Box::pin(main)];
        loop {
            for (meanwhile, place) in self.waiting.take() {
                running.push(Box::pin(async move {
                    meanwhile.play_in_background(self, &place).await;
                    self.leaks_due.set(self.leaks_due.get() - meanwhile.leaks());
                    self.world.dispatcher().background_steps -= 1;
                }));
            }
            let (leaks_due, context) = (
                self.leaks_due.get(),
                &mut Context::from_waker(Waker::noop()),
            );
            running.retain_mut(|steps| steps.as_mut().poll(context).is_pending());
            if !self.waiting.borrow().is_empty() || self.leaks_due.get() != leaks_due {
                continue;
            }
            if running.is_empty() {
                return Ok(());
            }
            self.world.advance().await?;
        }
    }

    pub(super) async fn play_all(&self, steps: &[Step], place: &Place) {
        for (at, step) in steps.iter().enumerate() {
            self.turn.set(self.turn.get() + 1);
            let place = place.item(at);
            if !self
                .background
                .borrow()
                .iter()
                .any(|meanwhile| place.is_inside(meanwhile))
            {
                self.attacks
                    .borrow_mut()
                    .follow(step, &mut self.world.dispatcher().situation);
            }
            let parties: Vec<Party> = step
                .get()
                .parties()
                .into_iter()
                .map(|(_, party)| party)
                .collect();
            if let Some(reason) = self.lacks_all(&parties) {
                self.object(step, &place, reason);
            }
            if self.matters(step) {
                step.play(self, &place).await;
            }
        }
    }

    /// Starts steps that run beside those that follow.
    pub(super) fn start_in_background(&self, meanwhile: &Meanwhile, place: &Place) {
        self.leaks_due.set(self.leaks_due.get() + meanwhile.leaks());
        self.world.dispatcher().background_steps += 1;
        self.background.borrow_mut().insert(place.clone());
        self.waiting
            .borrow_mut()
            .push((meanwhile.clone(), place.clone()));
    }

    /// Waits for every leak that steps in the background have yet to make. An attack that ran ahead
    /// of its leak would show a safety that isn't there.
    pub(super) async fn leaks_done(&self) {
        poll_fn(|_| {
            if self.leaks_due.get() == 0 {
                Poll::Ready(())
            } else {
                Poll::Pending
            }
        })
        .await;
    }

    /// Whether this scheme has a party.
    pub(super) fn has(&self, party: Party) -> bool {
        self.world.scheme().has(party)
    }

    /// Says so if this scheme has none of the parties that a step names.
    pub(super) fn lacks_all(&self, parties: &[Party]) -> Option<Reason> {
        let first = parties
            .first()
            .filter(|_| !parties.iter().any(|&party| self.has(party)))?;
        Some(Reason::no_such(*first, self.world.scheme().silos()))
    }

    /// Whether anybody will read a label's rows.
    pub(super) fn wants(&self, label: &str) -> bool {
        self.script.labels[self.script.label(label)].2
    }

    pub(super) fn counts<C: LabelCounts>(&self, label: &str) -> RefMut<'_, C> {
        RefMut::map(self.counts.borrow_mut(), |counts| {
            C::within(&mut counts[self.script.label(label)])
        })
    }

    pub(super) fn label_number(&self, label: &str) -> usize {
        self.script.label(label)
    }

    /// Notes that a step can't act on this scheme. One with a row also says so in its counts.
    pub(super) fn object(&self, step: &Step, place: &Place, reason: Reason) {
        if step.get().label().is_none() {
            self.idle_steps
                .borrow_mut()
                .insert(terse(step), reason.clone());
        }
        self.objections.borrow_mut().push(Objection {
            turn: self.turn.get(),
            place: place.clone(),
            reason,
        });
    }

    fn matters(&self, step: &Step) -> bool {
        let (step, dispatcher) = (step.get(), self.world.dispatcher());
        let is_wanted = step.label().is_none_or(|(label, _)| self.wants(label));
        is_wanted
            || !step.only_measures()
            || dispatcher.is_disturbed()
            || !dispatcher.taps().is_empty()
    }

    fn finish(self) -> Played {
        let counts = self
            .counts
            .into_inner()
            .into_iter()
            .zip(self.script.labels.iter());
        let outcome = Outcome {
            observed: self.world.finish(),
            counts: counts
                .map(|(counts, &(.., is_wanted))| is_wanted.then_some(counts))
                .collect(),
            idle_steps: self.idle_steps.into_inner(),
        };
        Played {
            outcome,
            objections: self.objections.into_inner(),
            choices: self.attacks.into_inner().choices,
        }
    }
}

impl Outcome {
    /// Adds the next slice. Slices must come in their order.
    pub fn merge(&mut self, next: Self) {
        if self.observed.events == 0 {
            *self = next;
            return;
        }
        self.observed.merge(next.observed);
        for (counts, next) in self.counts.iter_mut().zip(next.counts) {
            if let Some((counts, next)) = counts.as_mut().zip(next) {
                counts.merge(next);
            }
        }
        self.idle_steps
            .retain(|step, _| next.idle_steps.contains_key(step));
    }
}
