//! The actix side: each role lives in an actor of its own.

use actix::{Actor, Addr, Context, Handler, MessageResult, System};

use super::{Envelope, Micros, Protocol, Route};

/// What an actor does with its messages.
pub trait Role<M: Protocol>: 'static {
    /// Handles one message.
    fn handle(&mut self, from: M::Address, message: M, out: &mut Outbox<M>);

    /// Forgets whatever is not yet durable.
    fn crash(&mut self) {}
}

/// What a handler wants sent.
pub struct Outbox<M: Protocol> {
    owner: M::Address,
    now: Micros,
    /// In the order in which they were written.
    pub(crate) envelopes: Vec<Envelope<M>>,
}

impl<M: Protocol> Outbox<M> {
    pub(crate) fn new(owner: M::Address, now: Micros, envelopes: Vec<Envelope<M>>) -> Self {
        Self {
            owner,
            now,
            envelopes,
        }
    }

    /// The virtual time.
    pub fn now(&self) -> Micros {
        self.now
    }

    /// Sends over the network.
    pub fn send(&mut self, to: M::Address, message: M) {
        self.envelopes.push(Envelope {
            from: self.owner,
            to,
            route: Route::Network,
            message,
        });
    }

    /// Hands a message to someone who is right here.
    pub fn hand(&mut self, to: M::Address, message: M) {
        self.envelopes.push(Envelope {
            from: self.owner,
            to,
            route: Route::Direct,
            message,
        });
    }

    /// Tells the experimenter something. Nothing can stop it, and no tap hears it.
    pub fn confide(&mut self, to: M::Address, message: M) {
        self.envelopes.push(Envelope {
            from: self.owner,
            to,
            route: Route::Forced,
            message,
        });
    }

    /// Lets a role that knows only the messages `N` write here. `spare` saves an allocation.
    pub fn narrowed<N>(&mut self, spare: &mut Vec<Envelope<N>>, write: impl FnOnce(&mut Outbox<N>))
    where
        N: Protocol<Address = M::Address> + Into<M>,
    {
        let mut narrow = Outbox::new(self.owner, self.now, std::mem::take(spare));
        write(&mut narrow);
        *spare = narrow.envelopes;
        let widen = |Envelope {
                         from,
                         to,
                         route,
                         message,
                     }: Envelope<N>| Envelope {
            from,
            to,
            route,
            message: message.into(),
        };
        self.envelopes.extend(spare.drain(..).map(widen));
    }

    /// Sets a timer.
    pub fn after(&mut self, delay: Micros, message: M) {
        self.envelopes.push(Envelope {
            from: self.owner,
            to: self.owner,
            route: Route::Timer(delay),
            message,
        });
    }
}

/// Runs one simulation in an actix `System` of its own, on this thread.
///
/// # Panics
/// If the thread is already inside an async runtime.
pub fn block_on<T>(simulation: impl Future<Output = T>) -> T {
    // Time is virtual and nothing does I/O, so the runtime needs no drivers, and building it can't fail.
    let runtime = || {
        tokio::runtime::Builder::new_current_thread()
            .build()
            .expect("a runtime without drivers")
    };
    System::with_tokio_rt(runtime).block_on(simulation)
}

pub(super) struct Node<M: Protocol>(Box<dyn Role<M>>);

pub(super) struct Deliver<M: Protocol> {
    pub from: M::Address,
    pub message: M,
    pub out: Outbox<M>,
}

pub(super) struct Crash;

impl<M: Protocol> Node<M> {
    pub fn spawn(role: Box<dyn Role<M>>) -> Addr<Self> {
        Self(role).start()
    }
}

impl<M: Protocol> Actor for Node<M> {
    type Context = Context<Self>;
}

impl<M: Protocol> actix::Message for Deliver<M> {
    type Result = Vec<Envelope<M>>;
}

impl actix::Message for Crash {
    type Result = ();
}

impl<M: Protocol> Handler<Deliver<M>> for Node<M> {
    type Result = MessageResult<Deliver<M>>;

    fn handle(
        &mut self,
        Deliver {
            from,
            message,
            mut out,
        }: Deliver<M>,
        _: &mut Context<Self>,
    ) -> Self::Result {
        self.0.handle(from, message, &mut out);
        MessageResult(out.envelopes)
    }
}

impl<M: Protocol> Handler<Crash> for Node<M> {
    type Result = ();

    fn handle(&mut self, Crash: Crash, _: &mut Context<Self>) {
        self.0.crash();
    }
}
