//! One record and its logins, played straight through the parties. It makes no row: it shows what
//! the parties send, so that nothing has to predict that.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Actor, ActorConfig, Claim, Message, RecordId, Scheme, Series};
use crate::random::{Random, stream};
use crate::sim::{Envelope, Log, MS, Outbox, Role, Route, Scheduler};
use crate::transform::{Enrolment, Rule};

/// The only record.
pub const RECORD: RecordId = RecordId(0);

pub struct Walkthrough {
    scheme: Arc<Scheme>,
    parties: BTreeMap<Actor, Box<dyn Role<Message>>>,
    sim: Scheduler<Message>,
    version: u64,
    /// Every message so far, but for timers.
    pub messages: Vec<Envelope<Message>>,
}

impl Walkthrough {
    pub fn new(scheme: &Scheme, rule: Rule, seed: u64) -> Self {
        let config = ActorConfig {
            scheme: Arc::new(scheme.clone()),
            seed,
            timeout: 1000 * MS,
            retries: 0,
        };
        let mut walkthrough = Self {
            parties: scheme
                .parties()
                .map(|party| (party.into(), config.start(party)))
                .collect(),
            scheme: config.scheme,
            sim: Scheduler::new(stream(seed, "network", &[]), Log::default()),
            version: 0,
            messages: Vec::new(),
        };
        walkthrough.play(
            Actor::World,
            Actor::Tally,
            Message::Enforce {
                rules: [rule].into(),
                in_force: 0,
            },
        );
        walkthrough
    }

    /// Hands each party its holding, as the authority would.
    pub fn enrol(&mut self, enrolment: &Enrolment, random: &mut Random) {
        self.version += 1;
        for (party, holding) in self.scheme.holdings(enrolment, random) {
            let version = self.version;
            let message = match party.into() {
                Actor::Tally => Message::Commit {
                    version,
                    holdings: [(RECORD, Some(holding))].into(),
                },
                _ => Message::Store {
                    version,
                    holdings: [(RECORD, holding)].into(),
                },
            };
            self.play(Actor::Authority, party.into(), message);
        }
    }

    pub fn present(&mut self, claim: Claim) {
        self.play(
            Actor::World,
            Actor::Terminal,
            Message::Present {
                ticket: 0,
                series: Series::Impostor,
                claims: [claim].into(),
            },
        );
    }

    /// Delivers a message, and all that follow from it.
    pub fn play(&mut self, from: Actor, to: Actor, message: Message) {
        self.sim.post(Envelope {
            from,
            to,
            route: Route::Direct,
            message,
        });
        while let Some((envelope, _)) = self.sim.release() {
            if let Some(party) = self.parties.get_mut(&envelope.to) {
                let mut out = Outbox::new(envelope.to, self.sim.now(), Vec::new());
                party.handle(envelope.from, envelope.message.clone(), &mut out);
                out.envelopes
                    .into_iter()
                    .for_each(|sent| self.sim.post(sent));
            }
            if !matches!(envelope.route, Route::Timer(_)) {
                self.messages.push(envelope);
            }
        }
    }
}
