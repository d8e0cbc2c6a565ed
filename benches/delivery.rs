//! A delivery through the scheduler, beside a bare awaited actix `send`: `cargo bench --bench delivery`.

use actix::{Actor, Context, Handler};
use cpu_time::ProcessTime;
use irisilo::random::stream;
use irisilo::sim::{Envelope, Log, Outbox, Protocol, Role, Route, Scheduler, block_on};

const MESSAGES: u32 = 2_000_000;
/// As many actors, and as many messages on their way, as with sixteen silos.
const ACTORS: u8 = 16;

#[derive(Clone, Hash)]
struct Ball(u64);

struct Player(u8);

impl Protocol for Ball {
    type Address = u8;
}

impl Role<Ball> for Player {
    fn handle(&mut self, _: u8, Ball(throws): Ball, out: &mut Outbox<Ball>) {
        out.send((self.0 + 1) % ACTORS, Ball(throws + 1));
    }
}

impl Actor for Player {
    type Context = Context<Self>;
}

impl actix::Message for Ball {
    type Result = u64;
}

impl Handler<Ball> for Player {
    type Result = u64;

    fn handle(&mut self, Ball(throws): Ball, _: &mut Context<Self>) -> u64 {
        throws + 1
    }
}

async fn bare() {
    let (players, mut throws): (Vec<_>, _) = (
        (0..ACTORS).map(|player| Player(player).start()).collect(),
        0,
    );
    for player in players.iter().cycle().take(MESSAGES as usize) {
        throws = player.send(Ball(throws)).await.unwrap();
    }
}

async fn scheduled() {
    let (mut sim, mut outbox) = (
        Scheduler::new(stream(0, "network", &[]), Log::default()),
        Vec::new(),
    );
    for player in 0..ACTORS {
        sim.spawn(player, Box::new(Player(player)));
        sim.post(Envelope {
            from: player,
            to: player,
            route: Route::Network,
            message: Ball(0),
        });
    }
    for _ in 0..MESSAGES {
        let (envelope, _) = sim.release().unwrap();
        outbox = sim.deliver(envelope, outbox).await.unwrap();
        outbox.drain(..).for_each(|envelope| sim.post(envelope));
    }
}

fn nanoseconds(run: impl AsyncFn()) -> f64 {
    let once = |_| {
        let start = ProcessTime::now();
        block_on(run());
        start.elapsed().as_secs_f64() * 1e9 / f64::from(MESSAGES)
    };
    (0..3).map(once).fold(f64::INFINITY, f64::min)
}

fn main() {
    let (bare, scheduled) = (nanoseconds(bare), nanoseconds(scheduled));
    println!(
        "A delivery: {scheduled:.0} ns; a bare awaited send {bare:.0} ns; it costs {:.2} times",
        scheduled / bare
    );
}
