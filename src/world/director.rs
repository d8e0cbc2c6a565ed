//! Plays a script. Each strand of it is a future that waits for the actors' replies.

use std::cell::{Cell, RefCell, RefMut};
use std::collections::BTreeMap;
use std::future::poll_fn;
use std::ops::Range;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use super::stage::{Errand, Stage};
use super::{Action, Breakdown, Outcome, Setup, Watch};
use crate::actors::{Actor, Claim, Message, RecordId, Ticket};
use crate::sim::Route;

pub(super) struct Director<'a> {
    pub setup: &'a Setup,
    pub watch: &'a Watch,
    pub records: Range<RecordId>,
    stage: RefCell<Stage>,
    /// Strands that have yet to start.
    pending: RefCell<Vec<&'a [Action]>>,
    series: Cell<u64>,
    /// The leaks that strands have yet to make.
    leaks_due: Cell<usize>,
    /// The probes with which adaptive attacks last got in.
    pub spoils: RefCell<BTreeMap<RecordId, Claim>>,
}

impl<'a> Director<'a> {
    pub fn new(setup: &'a Setup, slice: usize, watch: &'a Watch) -> Self {
        let (stage, pending) = (
            Stage::new(setup, slice, watch).into(),
            vec![&setup.script[..]].into(),
        );
        Self {
            setup,
            watch,
            records: setup.records(slice),
            stage,
            pending,
            series: Cell::new(0),
            leaks_due: Cell::new(0),
            spoils: RefCell::default(),
        }
    }

    pub async fn play(self) -> Result<Outcome, Breakdown> {
        self.act(&Action::UseRule(0)).await;
        self.run_strands().await?;
        Ok(self.stage.into_inner().finish())
    }

    pub fn stage(&self) -> RefMut<'_, Stage> {
        self.stage.borrow_mut()
    }

    /// A number for the next series of trials.
    pub fn next_series(&self) -> u64 {
        self.series.replace(self.series.get() + 1)
    }

    /// Gives an order, and waits until it is over.
    pub async fn ask(
        &self,
        to: Actor,
        route: Route,
        records: Vec<RecordId>,
        order: impl FnOnce(Ticket) -> Message,
    ) -> (Ticket, Errand) {
        let ticket = self.stage().order(to, route, records, order);
        (
            ticket,
            poll_fn(|_| {
                self.stage()
                    .collect(ticket)
                    .map_or(Poll::Pending, Poll::Ready)
            })
            .await,
        )
    }

    /// Strands are polled by hand, oldest first, so their order depends on nothing but the script.
    async fn run_strands(&self) -> Result<(), Breakdown> {
        let mut strands: Vec<Pin<Box<dyn Future<Output = ()> + '_>>> = Vec::new();
        let mut outbox = Vec::new();
        loop {
            for script in self.pending.take() {
                let is_main = std::ptr::eq(script, &self.setup.script[..]);
                let leaks = if is_main { 0 } else { leaks_in(script) };
                strands.push(Box::pin(async move {
                    for action in script {
                        self.act(action).await;
                    }
                    self.leaks_due.set(self.leaks_due.get() - leaks);
                }));
            }
            let leaks_due = self.leaks_due.get();
            strands.retain_mut(|strand| {
                strand
                    .as_mut()
                    .poll(&mut Context::from_waker(Waker::noop()))
                    .is_pending()
            });
            if !self.pending.borrow().is_empty() || self.leaks_due.get() != leaks_due {
                continue;
            }
            if strands.is_empty() {
                return Ok(());
            }
            while !self.stage().has_finished_errand() {
                let Some(envelope) = self.stage().release()? else {
                    continue;
                };
                let handled = self.stage().sim.deliver(envelope, outbox);
                outbox = handled.await?;
                outbox
                    .drain(..)
                    .for_each(|envelope| self.stage().sim.post(envelope));
            }
        }
    }

    async fn act(&self, action: &'a Action) {
        // An attack that ran ahead of its leak would show a safety that isn't there.
        if matches!(
            action,
            Action::Attack { .. } | Action::Link { .. } | Action::Tamper { .. } | Action::Forget
        ) {
            poll_fn(|_| {
                if self.leaks_due.get() == 0 {
                    Poll::Ready(())
                } else {
                    Poll::Pending
                }
            })
            .await;
        }
        match *action {
            Action::Enrol => self.enrol().await,
            Action::Replace {
                share,
                only_leaked,
                wrap,
            } => self.replace(share, only_leaked, wrap).await,
            Action::Revoke { share, only_leaked } => self.revoke(share, only_leaked).await,
            Action::Genuine { ledger, captures } => self.genuine(ledger, captures).await,
            Action::Impostor {
                ledger,
                ref pool,
                token,
            } => self.impostor(ledger, pool, token).await,
            Action::Identify { ledger, ref pool } => self.identify(ledger, pool).await,
            Action::Trawl {
                ledger,
                assault,
                rule,
            } => self.trawl(ledger, assault, rule).await,
            Action::Leak { ref from, share } => self.leak(from, share).await,
            Action::Attack {
                ledger,
                assault,
                rule,
            } => self.attack(ledger, assault, rule).await,
            Action::Link {
                ledger,
                ref methods,
            } => self.link(ledger, methods).await,
            Action::Tamper {
                ledger,
                how,
                ref silos,
            } => self.tamper(ledger, how, silos).await,
            Action::Wait(time) => drop(
                self.ask(
                    Actor::World,
                    Route::Timer(time),
                    Vec::new(),
                    Message::Timeout,
                )
                .await,
            ),
            Action::Meanwhile(ref script) => {
                self.leaks_due.set(self.leaks_due.get() + leaks_in(script));
                self.pending.borrow_mut().push(script);
            }
            Action::UseRule(in_force) => {
                self.stage().tell(
                    Actor::Tally,
                    Message::Enforce {
                        rules: self.setup.rules.clone(),
                        in_force,
                    },
                );
            }
            _ => self.disturb(action),
        }
    }

    fn disturb(&self, action: &Action) {
        let (mut stage, world) = (self.stage(), Actor::World);
        match *action {
            Action::Crash(actor) => stage.crash(actor),
            Action::Tap(actor) => {
                stage.note("Tap", [Actor::Attacker, actor]);
                stage.taps.insert(actor);
            }
            Action::Forget => {
                stage.note("Forget", [world, Actor::Attacker]);
                stage.taps.clear();
                self.spoils.take();
                stage.book.forget_leaks();
                stage.tell(Actor::Attacker, Message::Forget);
            }
            Action::Restart(actor) => {
                stage.upset("Restart", [world, actor]);
                stage.sim.restart(actor);
            }
            Action::Network(network) => {
                stage.upset("Network", [world; 2]);
                stage.sim.set_network(network);
            }
            Action::Partition { ref from, ref to } => {
                for (&from, &to) in from
                    .iter()
                    .flat_map(|from| to.iter().map(move |to| (from, to)))
                {
                    stage.upset("Partition", [from, to]);
                    stage.sim.partition(from, to);
                }
            }
            Action::Heal => {
                stage.upset("Heal", [world; 2]);
                stage.sim.heal();
            }
            Action::Lie { silo, lie } => {
                stage.upset(
                    if lie.is_some() { "Lie" } else { "Honest" },
                    [world, Actor::Silo(silo)],
                );
                stage.liars.retain(|&liar| liar != silo);
                stage.liars.extend(lie.map(|_| silo));
                stage.has_lied = true;
                // Where only the sum is seen, one liar can do it all, and more would only give the lie away.
                if self.setup.charter.scheme.terms().blind {
                    stage
                        .liars
                        .clone()
                        .into_iter()
                        .for_each(|liar| stage.tell(Actor::Silo(liar), Message::Corrupt(None)));
                }
                stage.tell(Actor::Silo(silo), Message::Corrupt(lie));
            }
            _ => unreachable!("`act` plays the other actions"),
        }
    }
}

/// Those of a strand, and of any that it starts.
fn leaks_in(script: &[Action]) -> usize {
    script
        .iter()
        .flat_map(Action::flattened)
        .filter(|action| matches!(action, Action::Leak { .. }))
        .count()
}
