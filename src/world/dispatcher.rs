//! Where every message passes: it follows the world's orders, copies what is tapped, and shows
//! everything to the checkers.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::checks::lost_enrolment;
use super::ground_truth::GroundTruth;
use super::mail::{Mail, PartyRole};
use super::narrator::Narrator;
use super::observer::RequestNotes;
use super::{Breakdown, Change, Check, EventKind, Observations, Situation, Watch, WorldConfig};
use crate::attacker::{Attacker, Presenter, Traffic};
use crate::protocol::{Actor, Message, Party, RecordId, RequestId, Size, Ticket};
use crate::random::stream;
use crate::scheme::Scheme;
use crate::sim::{Envelope, Fate, Log, MS, Micros, Network, Route, Scheduler};

pub struct Dispatcher {
    pub(super) sim: Scheduler<Mail>,
    pub truth: GroundTruth,
    /// What the steps have done so far. The taps and liars in it are the ones in force.
    pub situation: Situation,
    /// How many lists of steps are running beside the main one.
    pub background_steps: usize,
    /// Whether a silo has ever lied, so that a late answer may still be false.
    pub(super) has_lied: bool,
    /// How many refusals the checkers have been offered.
    pub(super) refusals: u64,
    pub(super) observations: Observations,
    scheme: Arc<Scheme>,
    orders: BTreeMap<Ticket, PendingOrder>,
    tickets: BTreeMap<RequestId, Ticket>,
    last_ticket: Ticket,
    narrator: Narrator,
}

/// An order that the world has given, and what has come of it.
pub(super) struct PendingOrder {
    to: Actor,
    records: Vec<RecordId>,
    /// Who stands at the terminal, if it is a presentation.
    by: Option<Presenter>,
    /// Whether it is carried out even if the actor is down.
    is_forced: bool,
    is_over: bool,
    pub started: Micros,
    /// Whether no fault, lie, tampering or enrolment could get in its way.
    pub is_undisturbed: bool,
    pub messages: u64,
    pub size: Size,
    /// For each try.
    pub notes: BTreeMap<RequestId, RequestNotes>,
    /// `None` if the actor crashed.
    pub reply: Option<Mail>,
}

impl Dispatcher {
    pub(super) fn new(config: &WorldConfig, slice: u64, watch: &Watch) -> Self {
        let actors = &config.actors;
        let mut sim = Scheduler::new(
            stream(actors.seed, "network", &[slice]),
            Log::new(watch.marks),
        );
        sim.spawn(Actor::Attacker, Box::new(Attacker::new(actors.clone())));
        for party in actors.scheme.parties() {
            let role = actors.start(party);
            #[cfg(test)]
            let role = watch.plant.unwrap_or(|_, role| role)(party, role);
            sim.spawn(party.into(), Box::new(PartyRole::new(role)));
        }
        let mut dispatcher = Self {
            sim,
            truth: GroundTruth::default(),
            situation: Situation::default(),
            background_steps: 0,
            has_lied: false,
            refusals: 0,
            observations: Observations::default(),
            scheme: actors.scheme.clone(),
            orders: BTreeMap::new(),
            tickets: BTreeMap::new(),
            last_ticket: 0,
            narrator: Narrator::new(watch.narration.clone(), watch.trace.clone()),
        };
        dispatcher.tell(
            Actor::World,
            Party::Tally,
            Message::Enforce {
                rules: config.rules.clone(),
                in_force: 0,
            },
        );
        dispatcher
    }

    pub fn now(&self) -> Micros {
        self.sim.now()
    }

    pub fn taps(&self) -> &BTreeSet<Party> {
        &self.situation.breach.taps
    }

    /// Whether one trial's fate could depend on its timing, or on the others in its request.
    pub fn is_disturbed(&self) -> bool {
        !self.sim.is_sound() || self.background_steps > 0 || self.situation.is_dishonest()
    }

    /// Tells a party something that needs no reply, even if it is down.
    pub fn tell(&mut self, from: Actor, to: Party, message: Message) {
        self.has_lied |= matches!(message, Message::Corrupt(Some(_)));
        self.sim.post(Envelope {
            from,
            to: to.into(),
            route: Route::Forced,
            message: message.into(),
        });
    }

    /// Logs an event that is not a message.
    pub fn note(&mut self, change: Change, actors: [Actor; 2]) {
        self.sim.record((change, actors));
        if self.narrator.listens() {
            self.narrator
                .change(self.sim.log().events() - 1, self.sim.now(), change, actors);
        }
        if change.is_fault() {
            self.disturb_orders();
        }
    }

    pub fn crash(&mut self, party: Party) {
        self.note(Change::Crash, [Actor::World, party.into()]);
        self.sim.crash(party.into());
        if self.orders.values().any(|order| order.to != Actor::World) {
            self.count_fault("crash");
        }
        self.abandon(party.into());
    }

    pub fn restart(&mut self, party: Party) {
        self.note(Change::Restart, [Actor::World, party.into()]);
        self.sim.restart(party.into());
    }

    pub fn set_network(&mut self, network: Network) {
        self.note(Change::Network, [Actor::World; 2]);
        self.sim.set_network(network);
    }

    /// In that direction only.
    pub fn partition(&mut self, from: Party, to: Party) {
        self.note(Change::Partition, [from.into(), to.into()]);
        self.sim.partition(from.into(), to.into());
    }

    pub fn heal(&mut self) {
        self.note(Change::Heal, [Actor::World; 2]);
        self.sim.heal();
    }

    /// Gives an order about some records.
    pub(super) fn order(
        &mut self,
        to: Actor,
        route: Route,
        records: Vec<RecordId>,
        by: Option<Presenter>,
        mail: impl FnOnce(Ticket) -> Mail,
    ) -> Ticket {
        self.last_ticket += 1;
        let ticket = self.last_ticket;
        let is_undisturbed =
            self.sim.is_sound() && !self.situation.is_dishonest() && !self.truth.is_enrolling();
        if to == Actor::Authority {
            self.disturb_orders();
        }
        self.narrator.opened(ticket, &records);
        let order = PendingOrder {
            to,
            records,
            by,
            is_forced: route == Route::Forced,
            is_over: false,
            started: self.sim.now(),
            is_undisturbed,
            messages: 0,
            size: Size::default(),
            notes: BTreeMap::new(),
            reply: None,
        };
        self.orders.insert(ticket, order);
        let from = if by == Some(Presenter::Querier) {
            Actor::Attacker
        } else {
            Actor::World
        };
        self.sim.post(Envelope {
            from,
            to,
            route,
            message: mail(ticket),
        });
        ticket
    }

    /// An order, once it is over.
    pub(super) fn collect(&mut self, ticket: Ticket) -> Option<PendingOrder> {
        let by = self.orders.get(&ticket).filter(|order| order.is_over)?.by;
        self.tickets.retain(|_, owner| *owner != ticket);
        if let Some(by) = by.filter(|&by| by == Presenter::Querier || !self.taps().is_empty()) {
            self.tell_attacker(Mail::Closed(Traffic { ticket, by }));
        }
        self.orders.remove(&ticket)
    }

    pub(super) fn has_finished_order(&self) -> bool {
        self.orders.values().any(|order| order.is_over)
    }

    /// Whether a request is under way.
    pub(super) fn is_verifying(&self) -> bool {
        self.orders.values().any(|order| order.by.is_some())
    }

    pub(super) fn violate(&mut self, check: Check, what: impl FnOnce() -> String) {
        let time_ms = self.sim.now() as f64 / MS as f64;
        let first = || (0, format!("at {time_ms} ms, {}", what()));
        self.observations
            .violations
            .entry(check)
            .or_insert_with(first)
            .0 += 1;
    }

    /// Releases one message and looks at it. Returns it if an actor is to have it.
    pub(super) fn release(&mut self) -> Result<Option<Envelope<Mail>>, Breakdown> {
        let (envelope, fate) = self.sim.release().ok_or_else(|| self.stuck())?;
        let Envelope {
            from,
            to,
            route,
            message: ref mail,
        } = envelope;
        if self.narrator.listens() {
            self.narrator.message(
                self.sim.log().events() - 1,
                self.sim.now(),
                [from, to],
                mail,
                fate,
            );
        }
        if let Mail::Protocol(message) = mail {
            if !matches!(route, Route::Timer(_)) {
                self.inspect([from, to], route, message, fate);
            }
            if fate.arrives() {
                self.truth.follow(to, message);
            }
        }
        if !fate.arrives() {
            if route == Route::Direct {
                self.abandon(to);
            }
            return Ok(None);
        }
        if to == Actor::World {
            self.receive(envelope.message);
            return Ok(None);
        }
        if to == Actor::Attacker && from == Actor::Terminal {
            self.receive(mail.clone());
        }
        Ok(Some(envelope))
    }

    pub(super) fn finish(self) -> Observations {
        let log = self.sim.log();
        let (digest, events, marks) = (log.digest(), log.events(), log.marks().to_vec());
        Observations {
            digest,
            events,
            marks,
            story: self.narrator.story,
            ..self.observations
        }
    }

    fn inspect(&mut self, [from, to]: [Actor; 2], route: Route, message: &Message, fate: Fate) {
        if let Message::Verify {
            request, ticket, ..
        } = message
        {
            self.tickets.insert(*request, *ticket);
        }
        let ticket = message
            .ticket()
            .or_else(|| self.tickets.get(&message.request()?).copied());
        let mut traffic = None;
        if let Some((ticket, order)) =
            ticket.and_then(|ticket| Some((ticket, self.orders.get_mut(&ticket)?)))
        {
            traffic = order.by.map(|by| Traffic { ticket, by });
            if route == Route::Network {
                let size = self.scheme.size(message);
                order.messages += 1;
                order.size.for_probes += size.for_probes;
                order.size.for_claims += size.for_claims;
            } else if let Some(request) = message.request().filter(|_| to == Actor::World) {
                order
                    .notes
                    .entry(request)
                    .or_default()
                    .add(message, self.sim.now());
            }
            if let Some(record) = lost_enrolment(&mut self.truth, message) {
                self.violate(Check::LostEnrolment, || {
                    format!("{from} no longer had record {record}")
                });
            }
            if fate != Fate::Delivered {
                self.count_fault(fate.into());
            }
        }
        let is_declared = || {
            from.party()
                .zip(to.party())
                .is_some_and(|(from, to)| self.scheme.declares(from, to, message))
        };
        if route == Route::Network && !is_declared() {
            let kind = EventKind::of(message);
            self.violate(Check::UndeclaredTraffic, || {
                format!("{from} sent {to} a forbidden {kind}")
            });
        }
        let is_tapped = |actor: Actor| {
            actor
                .party()
                .is_some_and(|party| self.taps().contains(&party))
        };
        let is_heard =
            (is_tapped(from) && fate != Fate::Duplicate) || (is_tapped(to) && fate.arrives());
        if is_heard && route != Route::Forced {
            self.tell_attacker(Mail::Overheard {
                from,
                message: Box::new(message.clone()),
                traffic,
            });
        }
    }

    fn receive(&mut self, mail: Mail) {
        let ticket = match &mail {
            Mail::Protocol(Message::Issued { records, .. }) => {
                for issue in records.iter() {
                    self.observations.bytes_stored.add(issue.bytes as f64, 1);
                }
                return;
            }
            Mail::Protocol(Message::Timeout(ticket)) => Some(*ticket),
            reply => reply.ticket(),
        };
        if let Some(order) = ticket.and_then(|ticket| self.orders.get_mut(&ticket)) {
            (order.is_over, order.reply) = (true, Some(mail));
        }
    }

    fn tell_attacker(&mut self, message: Mail) {
        self.sim.post(Envelope {
            from: Actor::World,
            to: Actor::Attacker,
            route: Route::Forced,
            message,
        });
    }

    /// Whoever stands at a dead terminal or authority knows that no reply will come.
    fn abandon(&mut self, actor: Actor) {
        if matches!(actor, Actor::Terminal | Actor::Authority) {
            for order in self
                .orders
                .values_mut()
                .filter(|order| order.to == actor && !order.is_forced)
            {
                order.is_over = true;
            }
        }
    }

    fn disturb_orders(&mut self) {
        for order in self.orders.values_mut() {
            order.is_undisturbed = false;
        }
    }

    fn count_fault(&mut self, kind: &str) {
        *self.observations.faults.entry(kind.into()).or_default() += 1;
    }

    fn stuck(&self) -> Breakdown {
        let oldest = self.orders.values().next();
        Breakdown::Stuck {
            time_ms: self.sim.now() / MS,
            actor: oldest.map_or(Actor::World, |order| order.to),
            records: oldest
                .iter()
                .flat_map(|order| &order.records)
                .map(|record| record.0)
                .collect(),
        }
    }
}
