//! An offline attack with a budget of queries.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Access, Attack, Bench, Learned, Public, Reply, Search, Target};
use crate::protocol::Cheat;
use crate::random::Random;
use crate::scheme::Scheme;
use crate::sim::fingerprint;
use crate::template::Capture;

/// Further forgeries of one attack are hardly better than a stranger's eye.
const MAX_FORGERIES: usize = 32;

/// Tries an offline attack's forgeries until one is accepted, and forges anew when a query makes a
/// tap hear something.
pub(crate) struct Retry {
    pub attack: Arc<dyn Attack>,
    pub budget: usize,
    /// Whether the attack applies only once a tap has heard a first query.
    pub waits_for_tap: bool,
}

impl Attack for Retry {
    fn forge(
        &self,
        public: &Public,
        target: &Target,
        attempts: usize,
        random: &mut Random,
    ) -> Vec<Capture> {
        self.opener().forge(public, target, attempts, random)
    }

    fn forge_all(
        &self,
        public: &Public,
        targets: &[&Target],
        attempts: usize,
        bench: &mut Bench,
    ) -> Vec<Vec<Capture>> {
        self.opener().forge_all(public, targets, attempts, bench)
    }

    fn objection(&self, access: &Access, scheme: &Scheme) -> Option<String> {
        self.attack
            .objection(access, scheme)
            .filter(|_| !self.waits_for_tap)
    }

    fn cheat(&self, public: &Public, probe: &Capture) -> Option<Cheat> {
        self.attack.cheat(public, probe)
    }

    fn needs_clue(&self) -> bool {
        self.attack.needs_clue()
    }

    fn budget(&self) -> usize {
        self.budget
    }

    fn search(
        &self,
        public: &Public,
        target: &Target,
        start: Capture,
        random: Random,
    ) -> Option<Box<dyn Search>> {
        let refused = target.past_queries().filter(|query| !query.reply.accepted);
        let mut tries = Tries {
            attack: self.attack.clone(),
            public: public.clone(),
            target: target.clone(),
            random,
            refused: refused.map(|query| fingerprint(&query.probe)).collect(),
            forged: vec![start.clone()],
            next: start,
            state: State::Trying,
            can_forge: !self.waits_for_tap,
        };
        tries.move_on();
        Some(Box::new(tries))
    }
}

impl Retry {
    fn opener(&self) -> &dyn Attack {
        if self.waits_for_tap {
            &Learned {}
        } else {
            &*self.attack
        }
    }
}

struct Tries {
    attack: Arc<dyn Attack>,
    public: Public,
    target: Target,
    random: Random,
    /// The fingerprints of the probes that were refused.
    refused: BTreeSet<u64>,
    /// From the target as it is known now.
    forged: Vec<Capture>,
    next: Capture,
    state: State,
    can_forge: bool,
}

#[derive(PartialEq)]
enum State {
    Trying,
    /// It got in, or has nothing new to try.
    Over,
}

impl Tries {
    /// Makes the first forgery that has not been refused the next, and forges more if it must.
    fn move_on(&mut self) {
        let distinct = |forged: &[Capture]| {
            forged
                .iter()
                .map(fingerprint)
                .collect::<BTreeSet<_>>()
                .len()
        };
        loop {
            if let Some(untried) = self
                .forged
                .iter()
                .find(|probe| !self.refused.contains(&fingerprint(probe)))
            {
                self.next = untried.clone();
                return;
            }
            if !self.can_forge {
                return;
            }
            let count = self.forged.len();
            if count >= MAX_FORGERIES || distinct(&self.forged) < count {
                self.state = State::Over;
                return;
            }
            let more = (4 * count).clamp(1, MAX_FORGERIES);
            self.forged = self
                .attack
                .forge(&self.public, &self.target, more, &mut self.random);
        }
    }
}

impl Search for Tries {
    fn ask(&mut self) -> Option<Capture> {
        (self.state == State::Trying).then(|| self.next.clone())
    }

    fn hear(&mut self, reply: &Reply, target: &Target) {
        if reply.accepted {
            self.state = State::Over;
            return;
        }
        self.refused.insert(fingerprint(&self.next));
        if target.fingerprint != self.target.fingerprint {
            (self.target, self.can_forge) = (target.clone(), true);
            self.forged.clear();
        }
        if !self.can_forge {
            self.state = State::Over;
        }
        self.move_on();
    }

    fn finish(&mut self) -> Capture {
        self.next.clone()
    }
}
