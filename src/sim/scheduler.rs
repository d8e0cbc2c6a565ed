//! The heap that releases one message at a time.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};
use std::hash::Hash;

use actix::Addr;

use super::mailbox::{Crash, Deliver, Node};
use super::{Envelope, Fate, Log, Micros, Network, Outbox, Protocol, Role, Route};
use crate::random::Random;

/// A handler panicked.
#[derive(Debug, thiserror::Error)]
#[error("{0} died while handling a message")]
pub struct ActorDied(String);

/// The actors, the messages between them, and the clock.
pub struct Scheduler<M: Protocol> {
    nodes: BTreeMap<M::Address, Addr<Node<M>>>,
    /// Time, order of posting, and place in `waiting`: the heap moves no message about.
    due: BinaryHeap<Reverse<(Micros, u64, usize)>>,
    waiting: Vec<Option<(Envelope<M>, Fate)>>,
    vacant: Vec<usize>,
    posted: u64,
    now: Micros,
    network: Network,
    random: Random,
    down: BTreeSet<M::Address>,
    cut: BTreeSet<(M::Address, M::Address)>,
    log: Log,
}

impl<M: Protocol> Scheduler<M> {
    /// A scheduler with no actors, whose network draws from `random`.
    pub fn new(random: Random, log: Log) -> Self {
        Self {
            nodes: BTreeMap::new(),
            due: BinaryHeap::new(),
            waiting: Vec::new(),
            vacant: Vec::new(),
            posted: 0,
            now: 0,
            network: Network::default(),
            random,
            down: BTreeSet::new(),
            cut: BTreeSet::new(),
            log,
        }
    }

    /// Starts an actor. Call it inside [`block_on`](super::block_on).
    pub fn spawn(&mut self, address: M::Address, role: Box<dyn Role<M>>) {
        self.nodes.insert(address, Node::spawn(role));
    }

    /// The virtual time.
    pub fn now(&self) -> Micros {
        self.now
    }

    /// The events so far.
    pub fn log(&self) -> &Log {
        &self.log
    }

    /// Logs something that is not a message.
    pub fn record(&mut self, event: impl Hash) {
        self.log.record((self.now, event));
    }

    /// Puts a message on its way.
    pub fn post(&mut self, envelope: Envelope<M>) {
        let (delay, fate) = match envelope.route {
            Route::Direct | Route::Forced => (0, Fate::Delivered),
            Route::Timer(delay) => (delay, Fate::Delivered),
            Route::Network => {
                if let Some(delay) = self.network.echo(&mut self.random) {
                    self.enqueue(delay, envelope.clone(), Fate::Duplicate);
                }
                self.network.carry(&mut self.random)
            }
        };
        self.enqueue(delay, envelope, fate);
    }

    /// Moves the clock to the next message and logs it. `None` means that nothing is on its way.
    pub fn release(&mut self) -> Option<(Envelope<M>, Fate)> {
        let (envelope, fate) = loop {
            let Reverse((time, _, place)) = self.due.pop()?;
            self.vacant.push(place);
            if let Some(next) = self.waiting[place].take() {
                self.now = time;
                break next;
            }
        };
        let fate = match envelope.route {
            Route::Forced => fate,
            _ if fate == Fate::Lost => fate,
            Route::Network if self.cut.contains(&(envelope.from, envelope.to)) => Fate::Partitioned,
            _ if self.down.contains(&envelope.to) => Fate::Down,
            _ => fate,
        };
        self.log.record((
            self.now,
            envelope.from,
            envelope.to,
            fate,
            &envelope.message,
        ));
        Some((envelope, fate))
    }

    /// Puts a released message into its recipient's mailbox. The future gives `outbox` back, with
    /// what the handler wrote.
    ///
    /// # Panics
    /// If no actor has that address.
    pub fn deliver(
        &self,
        Envelope {
            from, to, message, ..
        }: Envelope<M>,
        outbox: Vec<Envelope<M>>,
    ) -> impl Future<Output = Result<Vec<Envelope<M>>, ActorDied>> + use<M> {
        let handled = self.nodes[&to].send(Deliver {
            from,
            message,
            out: Outbox::new(to, self.now, outbox),
        });
        async move { handled.await.map_err(|_| ActorDied(to.to_string())) }
    }

    /// Changes the network for messages posted from now on.
    pub fn set_network(&mut self, network: Network) {
        self.network = network;
    }

    /// Whether nothing is down or cut off, and the network is as it was at the start.
    pub fn is_sound(&self) -> bool {
        self.down.is_empty() && self.cut.is_empty() && self.network == Network::default()
    }

    /// Stops an actor. It loses its timers and whatever its role does not keep.
    pub fn crash(&mut self, address: M::Address) {
        self.nodes[&address].do_send(Crash);
        self.down.insert(address);
        for place in &mut self.waiting {
            place.take_if(|(envelope, _)| {
                envelope.to == address && matches!(envelope.route, Route::Timer(_))
            });
        }
    }

    /// Lets a crashed actor receive again.
    pub fn restart(&mut self, address: M::Address) {
        self.down.remove(&address);
    }

    /// Drops whatever crosses the network from one actor to another, in that direction only.
    pub fn partition(&mut self, from: M::Address, to: M::Address) {
        self.cut.insert((from, to));
    }

    /// Ends every partition.
    pub fn heal(&mut self) {
        self.cut.clear();
    }

    fn enqueue(&mut self, delay: Micros, envelope: Envelope<M>, fate: Fate) {
        let place = self.vacant.pop().unwrap_or_else(|| {
            self.waiting.push(None);
            self.waiting.len() - 1
        });
        self.waiting[place] = Some((envelope, fate));
        self.due
            .push(Reverse((self.now + delay, self.posted, place)));
        self.posted += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::stream;
    use crate::sim::block_on;

    impl Protocol for u32 {
        type Address = u8;
    }

    struct Fragile;

    impl Role<u32> for Fragile {
        fn handle(&mut self, _: u8, message: u32, _: &mut Outbox<u32>) {
            assert_ne!(message, 13, "a planted panic");
        }
    }

    fn scheduler() -> Scheduler<u32> {
        let mut scheduler = Scheduler::new(stream(1, "network", &[]), Log::default());
        (0..2).for_each(|address| scheduler.spawn(address, Box::new(Fragile)));
        scheduler
    }

    fn envelope(to: u8, route: Route, message: u32) -> Envelope<u32> {
        Envelope {
            from: 1 - to,
            to,
            route,
            message,
        }
    }

    fn drain(scheduler: &mut Scheduler<u32>) -> Vec<(u32, Fate)> {
        std::iter::from_fn(|| scheduler.release())
            .map(|(envelope, fate)| (envelope.message, fate))
            .collect()
    }

    #[test]
    fn messages_leave_by_time_then_by_order_of_posting() {
        block_on(async {
            let mut scheduler = scheduler();
            let routes = [
                Route::Timer(1000),
                Route::Network,
                Route::Timer(1000),
                Route::Direct,
                Route::Timer(5),
            ];
            (0..)
                .zip(routes)
                .for_each(|(message, route)| scheduler.post(envelope(0, route, message)));
            let order: Vec<u32> = drain(&mut scheduler)
                .into_iter()
                .map(|(message, _)| message)
                .collect();
            assert_eq!((order, scheduler.now()), (vec![3, 4, 0, 1, 2], 1000));
        });
    }

    #[test]
    fn a_crash_cancels_timers_and_a_partition_cuts_one_way() {
        block_on(async {
            let mut scheduler = scheduler();
            scheduler.post(envelope(0, Route::Timer(9), 0));
            scheduler.crash(0);
            scheduler.partition(0, 1);
            scheduler.post(envelope(0, Route::Forced, 1));
            scheduler.post(envelope(0, Route::Network, 2));
            scheduler.post(envelope(1, Route::Network, 3));
            assert_eq!(
                drain(&mut scheduler),
                [
                    (1, Fate::Delivered),
                    (2, Fate::Down),
                    (3, Fate::Partitioned)
                ]
            );
            scheduler.restart(0);
            scheduler.post(envelope(0, Route::Network, 4));
            assert_eq!(drain(&mut scheduler), [(4, Fate::Delivered)]);
        });
    }

    #[test]
    fn the_network_loses_and_repeats_at_its_rates() {
        block_on(async {
            let mut scheduler = scheduler();
            scheduler.set_network(Network {
                loss: 0.2,
                duplicate: 0.1,
                ..Network::default()
            });
            (0..10_000).for_each(|message| scheduler.post(envelope(0, Route::Network, message)));
            let fates = drain(&mut scheduler);
            let count = |wanted| fates.iter().filter(|&&(_, fate)| fate == wanted).count();
            assert!(
                (1850..2150).contains(&count(Fate::Lost))
                    && (900..1100).contains(&count(Fate::Duplicate))
            );
        });
    }

    #[test]
    fn a_panic_in_a_handler_is_an_error() {
        block_on(async {
            let scheduler = scheduler();
            assert!(
                scheduler
                    .deliver(envelope(0, Route::Direct, 1), Vec::new())
                    .await
                    .is_ok()
            );
            let error = scheduler
                .deliver(envelope(0, Route::Direct, 13), Vec::new())
                .await
                .unwrap_err();
            assert_eq!(error.to_string(), "0 died while handling a message");
        });
    }
}
