//! Reading a reference with the help of one silo that cheats.

use rand::RngExt;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::interface::check_budget;
use super::{Access, Attack, Learned, Public, Reply, Search, Target};
use crate::protocol::Cheat;
use crate::random::Random;
use crate::scheme::{Batch, Clue, Scheme};
use crate::template::{Capture, Count, Geometry, Template};

/// How many counts of valid bits are tried, in search of an edge that a masked bit doesn't pass.
const EDGES: u32 = 64;

/// Presents one valid bit, while a lying silo adds to the counts just so much that this bit decides.
/// Whoever decides, a key holder or the other silos, then gives away one bit of the reference a query.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DecisionOracle {
    /// The most queries for one trial.
    pub budget: usize,
}

impl Default for DecisionOracle {
    fn default() -> Self {
        Self { budget: 2048 }
    }
}

impl Attack for DecisionOracle {
    fn forge(
        &self,
        public: &Public,
        target: &Target,
        attempts: usize,
        random: &mut Random,
    ) -> Vec<Capture> {
        Learned {}.forge(public, target, attempts, random)
    }

    fn check(&self) -> Result<(), String> {
        check_budget(self.budget)
    }

    fn objection(&self, access: &Access, scheme: &Scheme) -> Option<String> {
        let objection = if !scheme.falls_for(Cheat::Add(Default::default())) {
            "no silo here sends counts that it could add to"
        } else if !scheme.compares_bits() {
            "this scheme doesn't compare a capture's bits one by one"
        } else if !access.has_ally {
            "no silo cheats for the attacker; put `Lie(silos: [0], to: Admit)` before it"
        } else {
            return None;
        };
        Some(objection.into())
    }

    fn cheat(&self, Public { scheme, rule }: &Public, probe: &Capture) -> Option<Cheat> {
        let standings = scheme.standings(&Batch::captured(
            [probe.clone()],
            scheme.setting().max_shift,
        ));
        let passes = scheme.passes_but_for_minimum(*rule, standings.map(|standings| standings[0]));
        let (most, fewest) = (
            scheme.compared().bits() as u32 - 1,
            scheme.setting().defences.min_valid_bits.saturating_sub(1),
        );
        let against = Count {
            differing: most,
            valid: most,
        };
        if probe.template.mask().count_ones() != 1 {
            return Some(Cheat::Add([
                Count {
                    differing: 0,
                    valid: most,
                },
                against,
            ]));
        }
        // With one more bit that agrees, each of these passes; with one that differs, it doesn't.
        let edge = |valid: u32| {
            Some(Count {
                valid,
                ..Count::last_to_pass(valid + 1, &passes)?
            })
        };
        let edges: Vec<Count> = (fewest.max(most.saturating_sub(EDGES))..=most)
            .rev()
            .filter_map(edge)
            .collect();
        let edge = edges
            .iter()
            .find(|&&edge| !passes(edge))
            .or(edges.first())?;
        Some(Cheat::Add([*edge, against]))
    }

    fn learns(&self) -> bool {
        true
    }

    fn budget(&self) -> usize {
        self.budget
    }

    fn search(
        &self,
        public: &Public,
        target: &Target,
        _: Capture,
        mut random: Random,
    ) -> Option<Box<dyn Search>> {
        let read = target.read_by_cheating();
        let mut unread: Vec<usize> = (!read.mask()).indices().collect();
        unread.shuffle(&mut random);
        Some(Box::new(Reading {
            public: public.clone(),
            target: target.clone(),
            random,
            read,
            unread,
            asked: None,
            needs_way_in: public.scheme.setting().defences.lockout.is_some(),
        }))
    }

    fn cost(&self, geometry: Geometry) -> f64 {
        2.0 * Learned {}.cost(geometry) + (self.budget * geometry.bits()) as f64 / 100.0
    }

    fn candidates(budget: usize) -> Vec<Self> {
        vec![Self { budget }]
    }
}

struct Reading {
    public: Public,
    target: Target,
    random: Random,
    read: Template,
    unread: Vec<usize>,
    asked: Option<(usize, bool)>,
    /// Under a lockout, a first query that is sure to pass can later clear the failures.
    needs_way_in: bool,
}

impl Search for Reading {
    fn ask(&mut self) -> Option<Capture> {
        if std::mem::take(&mut self.needs_way_in) {
            return Some(Template::blank(self.public.geometry()).into());
        }
        // A masked bit reads as the other value, so asking at random keeps those from forming a pattern.
        let &mut (at, bit) = self
            .asked
            .insert((self.unread.pop()?, self.random.random()));
        Some(Template::of_one_bit(self.public.geometry(), at, bit).into())
    }

    fn hear(&mut self, reply: &Reply, _: &Target) {
        if let Some((at, bit)) = self.asked {
            self.read.set(at, Some(bit == reply.accepted));
        }
    }

    fn finish(&mut self) -> Capture {
        self.target
            .clues
            .insert(0, Clue::partial(self.read.clone()));
        let guess = Learned {}
            .forge(&self.public, &self.target, 1, &mut self.random)
            .remove(0);
        self.read.over(&guess.template).into()
    }
}
