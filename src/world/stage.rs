//! Where messages pass under the world's eyes: it follows its own orders, copies what is tapped,
//! and shows everything to the checkers.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::book::Book;
use super::checks::{is_declared, lost_enrolment};
use super::ledger::Ledger;
use super::narrator::Narrator;
use super::{Breakdown, Check, Outcome, Setup, Watch};
use crate::actors::{
    Actor, Attacker, Authority, Finding, Message, RecordId, RequestId, Series, Silo, Tally,
    Terminal, Ticket,
};
use crate::random::stream;
use crate::scheme::{Rule, Scheme};
use crate::sim::{Envelope, Fate, Log, MS, Micros, Role, Route, Scheduler};

pub type Cast = Box<dyn Role<Message>>;

pub(super) struct Stage {
    pub sim: Scheduler<Message>,
    pub book: Book,
    pub outcome: Outcome,
    pub taps: BTreeSet<Actor>,
    /// The silos that lie.
    pub liars: BTreeSet<u16>,
    /// Whether any ever has.
    pub has_lied: bool,
    /// How many changes the attacker has made to the silos, and not yet undone.
    pub intrusions: usize,
    scheme: Arc<Scheme>,
    rule: Rule,
    errands: BTreeMap<Ticket, Errand>,
    tickets: BTreeMap<RequestId, Ticket>,
    issued: Ticket,
    narrator: Narrator,
}

/// An order that the world has given, and what has come of it.
pub(super) struct Errand {
    to: Actor,
    records: Vec<RecordId>,
    /// Whether it is users' own login.
    genuine: bool,
    /// Whether it is carried out even if the actor is down.
    forced: bool,
    pub started: Micros,
    /// Whether no fault or enrolment could get in its way.
    pub undisturbed: bool,
    pub messages: u64,
    pub bytes: u64,
    /// The part of `bytes` that silos sent.
    pub bytes_answered: u64,
    /// What the tally found at each try, when, and under which rule.
    pub scored: BTreeMap<RequestId, (Arc<[Finding]>, Micros, Rule)>,
    pub over: bool,
    /// `None` if the actor crashed.
    pub reply: Option<Message>,
}

impl Stage {
    pub fn new(setup: &Setup, slice: usize, watch: &Watch) -> Self {
        let charter = || setup.charter.clone();
        let mut sim = Scheduler::new(
            stream(setup.charter.seed, "network", &[slice as u64]),
            Log::new(watch.marks),
        );
        let cast: [(Actor, Cast); 4] = [
            (Actor::Authority, Box::new(Authority::new(charter()))),
            (Actor::Tally, Box::new(Tally::new(charter()))),
            (Actor::Terminal, Box::new(Terminal::new(charter()))),
            (Actor::Attacker, Box::new(Attacker::new(charter()))),
        ];
        let silos = (0..setup.charter.scheme.terms().silos as u16).map(Actor::Silo);
        for (actor, role) in cast
            .into_iter()
            .chain(silos.map(|silo| (silo, Box::new(Silo::new(charter())) as Cast)))
        {
            #[cfg(test)]
            let role = watch.plant.unwrap_or(|_, role| role)(actor, role);
            sim.spawn(actor, role);
        }
        Self {
            sim,
            book: Book::default(),
            outcome: Outcome {
                ledgers: vec![Ledger::new(setup.rules.len()); setup.ledgers],
                ..Outcome::default()
            },
            taps: BTreeSet::new(),
            liars: BTreeSet::new(),
            has_lied: false,
            intrusions: 0,
            scheme: setup.charter.scheme.clone(),
            rule: setup.rules[0],
            errands: BTreeMap::new(),
            tickets: BTreeMap::new(),
            issued: 0,
            narrator: Narrator::new(watch.narration.clone(), watch.trace.clone()),
        }
    }

    /// Tells an actor something that needs no reply, even if it is down.
    pub fn tell(&mut self, to: Actor, message: Message) {
        self.sim.post(Envelope {
            from: Actor::World,
            to,
            route: Route::Forced,
            message,
        });
    }

    pub fn next_ticket(&mut self) -> Ticket {
        self.issued += 1;
        self.issued
    }

    /// Gives an order about some records.
    pub fn order(
        &mut self,
        to: Actor,
        route: Route,
        records: Vec<RecordId>,
        order: impl FnOnce(Ticket) -> Message,
    ) -> Ticket {
        let ticket = self.next_ticket();
        let message = order(ticket);
        let undisturbed = self.sim.is_sound() && self.liars.is_empty() && !self.book.has_orders();
        if to == Actor::Authority {
            self.errands
                .values_mut()
                .for_each(|errand| errand.undisturbed = false);
        }
        self.narrator.opened(ticket, &records);
        let genuine = matches!(
            message,
            Message::Present {
                series: Series::Genuine(_),
                ..
            }
        );
        let (started, scored) = (self.sim.now(), BTreeMap::new());
        let errand = Errand {
            to,
            records,
            genuine,
            forced: route == Route::Forced,
            started,
            undisturbed,
            messages: 0,
            bytes: 0,
            bytes_answered: 0,
            scored,
            over: false,
            reply: None,
        };
        self.errands.insert(ticket, errand);
        self.sim.post(Envelope {
            from: Actor::World,
            to,
            route,
            message,
        });
        ticket
    }

    /// An order, once it is over.
    pub fn collect(&mut self, ticket: Ticket) -> Option<Errand> {
        self.errands.get(&ticket).filter(|errand| errand.over)?;
        self.tickets.retain(|_, owner| *owner != ticket);
        self.errands.remove(&ticket)
    }

    pub fn has_finished_errand(&self) -> bool {
        self.errands.values().any(|errand| errand.over)
    }

    /// Whether a request is under way.
    pub fn is_verifying(&self) -> bool {
        self.errands
            .values()
            .any(|errand| errand.to == Actor::Terminal)
    }

    /// Logs an event that is not a message.
    pub fn note(&mut self, kind: &'static str, actors: [Actor; 2]) {
        self.sim.record((kind, actors));
        if self.narrator.listens() {
            self.narrator
                .fault(self.sim.log().events() - 1, self.sim.now(), kind, actors);
        }
    }

    /// Logs a fault, or the end of one.
    pub fn upset(&mut self, kind: &'static str, actors: [Actor; 2]) {
        self.note(kind, actors);
        self.errands
            .values_mut()
            .for_each(|errand| errand.undisturbed = false);
    }

    pub fn crash(&mut self, actor: Actor) {
        self.upset("Crash", [Actor::World, actor]);
        self.sim.crash(actor);
        if self
            .errands
            .values()
            .any(|errand| errand.to != Actor::World)
        {
            self.count_fault("crash");
        }
        self.abandon(actor);
    }

    pub fn violate(&mut self, check: Check, what: impl FnOnce() -> String) {
        let time_ms = self.sim.now() as f64 / MS as f64;
        self.outcome
            .violations
            .entry(check)
            .or_insert_with(|| (0, format!("at {time_ms} ms, {}", what())))
            .0 += 1;
    }

    /// Releases one message and looks at it. Returns it if an actor is to have it.
    pub fn release(&mut self) -> Result<Option<Envelope<Message>>, Breakdown> {
        let (envelope, fate) = self.sim.release().ok_or_else(|| self.stuck())?;
        let Envelope {
            from,
            to,
            route,
            ref message,
        } = envelope;
        if self.narrator.listens() {
            self.narrator.message(
                self.sim.log().events() - 1,
                self.sim.now(),
                [from, to],
                message,
                fate,
            );
        }
        if !matches!(route, Route::Timer(_)) {
            self.inspect(&envelope, fate);
        }
        if !fate.arrives() {
            if route == Route::Direct {
                self.abandon(to);
            }
            return Ok(None);
        }
        self.book.follow(to, message);
        if let Message::Enforce { rules, in_force } = message {
            self.rule = rules[*in_force];
        }
        if to == Actor::World {
            self.receive(envelope.message);
            return Ok(None);
        }
        Ok(Some(envelope))
    }

    pub fn finish(self) -> Outcome {
        let log = self.sim.log();
        let (digest, events, marks) = (log.digest(), log.events(), log.marks().to_vec());
        Outcome {
            digest,
            events,
            marks,
            story: self.narrator.story,
            ..self.outcome
        }
    }

    fn inspect(
        &mut self,
        &Envelope {
            from,
            to,
            route,
            ref message,
        }: &Envelope<Message>,
        fate: Fate,
    ) {
        if let Message::Verify {
            request, ticket, ..
        } = message
        {
            self.tickets.insert(*request, *ticket);
        }
        let ticket = message
            .ticket()
            .or_else(|| self.tickets.get(&message.request()?).copied());
        let mut errand = ticket.and_then(|ticket| self.errands.get_mut(&ticket));
        let (under_way, login) = (
            errand.is_some(),
            ticket.filter(|_| errand.as_ref().is_some_and(|errand| errand.genuine)),
        );
        if let Some(errand) = errand.as_mut().filter(|_| route == Route::Network) {
            (errand.messages, errand.bytes) = (errand.messages + 1, errand.bytes + message.bytes());
            errand.bytes_answered += if matches!(from, Actor::Silo(_)) {
                message.bytes()
            } else {
                0
            };
        }
        if let Some(record) =
            errand.and_then(|errand| lost_enrolment(&mut self.book, &errand.records, message))
        {
            self.violate(Check::LostEnrolment, || {
                format!("{from} no longer had record {record}")
            });
        }
        if route == Route::Network && !is_declared(&self.scheme, from, to, message) {
            self.violate(Check::UndeclaredTraffic, || {
                format!("{from} sent {to} a forbidden {}", <&str>::from(message))
            });
        }
        if under_way && fate != Fate::Delivered {
            self.count_fault(fate.into());
        }
        let tapped = (self.taps.contains(&from) && fate != Fate::Duplicate)
            || (self.taps.contains(&to) && fate.arrives());
        if tapped && route != Route::Forced {
            self.tell(
                Actor::Attacker,
                Message::Overheard {
                    login,
                    message: Box::new(message.clone()),
                },
            );
        }
    }

    fn receive(&mut self, message: Message) {
        let (now, rule) = (self.sim.now(), self.rule);
        let ticket = match &message {
            Message::Issued { records, .. } => {
                return records
                    .iter()
                    .for_each(|issue| self.outcome.bytes_stored.add(issue.bytes as f64, 1));
            }
            Message::Scored { request, findings } => {
                let errand = self
                    .tickets
                    .get(request)
                    .and_then(|ticket| self.errands.get_mut(ticket));
                if let Some(errand) = errand.filter(|errand| errand.to == Actor::Terminal) {
                    errand
                        .scored
                        .insert(*request, (findings.clone(), now, rule));
                }
                return;
            }
            Message::Timeout(ticket) => Some(*ticket),
            reply => reply.ticket(),
        };
        if let Some(errand) = ticket.and_then(|ticket| self.errands.get_mut(&ticket)) {
            (errand.over, errand.reply) = (true, Some(message));
        }
    }

    /// Whoever stands at a dead terminal or authority knows that no reply will come.
    fn abandon(&mut self, actor: Actor) {
        if matches!(actor, Actor::Terminal | Actor::Authority) {
            let waiting = self
                .errands
                .values_mut()
                .filter(|errand| errand.to == actor && !errand.forced);
            waiting.for_each(|errand| errand.over = true);
        }
        if actor == Actor::Terminal {
            self.tell(Actor::Attacker, Message::Silence);
        }
    }

    fn count_fault(&mut self, kind: &str) {
        *self.outcome.faults.entry(kind.into()).or_default() += 1;
    }

    fn stuck(&self) -> Breakdown {
        let errands = self
            .errands
            .values()
            .map(|errand| format!("{} to reply about records {:?}", errand.to, errand.records));
        Breakdown::Stuck {
            time_ms: self.sim.now() / MS,
            waiting: errands.collect::<Vec<_>>().join(", and for "),
        }
    }
}
