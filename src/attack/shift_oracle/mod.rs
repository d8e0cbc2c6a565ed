//! Reading a reference from the match bit of each shift.

mod estimate;

use estimate::Estimate;
use serde::{Deserialize, Serialize};

use super::interface::check_budget;
use super::ways_in::WaysIn;
use super::{Access, Attack, Learned, Public, Reply, Search, Target};
use crate::random::Random;
use crate::scheme::Scheme;
use crate::template::{Bits, Capture, Count, Geometry, Site, Template, shifts};

/// Presents probes that lie on the edge at many shifts at once, and learns a bit from each shift.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ShiftOracle {
    /// The most queries for one trial.
    pub budget: usize,
}

impl Default for ShiftOracle {
    fn default() -> Self {
        Self { budget: 500 }
    }
}

impl Attack for ShiftOracle {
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
        if !access.hears_shifts {
            Some("the attacker hears no match bit for each shift; that takes `Shared(reveal: Shifts)`, and a tap on a silo or the tally".into())
        } else {
            (!scheme.compares_bits())
                .then(|| "this scheme doesn't compare a capture's bits one by one".into())
        }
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
        start: Capture,
        random: Random,
    ) -> Option<Box<dyn Search>> {
        let mut reading = Reading {
            public: public.clone(),
            ways_in: WaysIn::new(target),
            estimate: Estimate::new(public),
            read: one_bit_can_pass(public).then(|| Template::blank(public.geometry())),
            passed: None,
            query: start.template,
            is_first: true,
            random,
        };
        for past in target.past_queries() {
            reading.take(&past.probe.template, &past.reply);
            (reading.ways_in.tried, reading.is_first) = (reading.ways_in.tried + 1, false);
        }
        Some(Box::new(reading))
    }

    fn drafts(&self) -> usize {
        estimate::MEMORY
    }

    fn cost(&self, geometry: Geometry) -> f64 {
        Learned {}.cost(geometry) * self.budget.min(WaysIn::FORGERIES) as f64
            + (self.budget * geometry.bits()) as f64
    }

    fn candidates(budget: usize) -> Vec<Self> {
        vec![Self { budget }]
    }
}

struct Reading {
    public: Public,
    ways_in: WaysIn,
    estimate: Estimate,
    /// Where a probe of one bit can pass, the bits that were read with such probes.
    read: Option<Template>,
    /// The last probe that was accepted.
    passed: Option<Template>,
    query: Template,
    is_first: bool,
    random: Random,
}

impl Search for Reading {
    fn ask(&mut self) -> Option<Capture> {
        if let Some(read) = &self.read {
            // The first unread bit is met at the lowest shift, and those after it at the others.
            let (geometry, first) = (read.geometry(), (!read.mask()).indices().next()?);
            let site = geometry.site(first);
            let column =
                (site.column + self.public.scheme.setting().max_shift) % geometry.columns();
            self.query = Template::of_one_bit(
                geometry,
                geometry.index(Site { column, ..site }),
                first % 2 == 0,
            );
        } else if self.passed.is_some() {
            self.query = self.estimate.next_probe(&mut self.random);
        } else if !std::mem::take(&mut self.is_first) {
            self.query = self.ways_in.next(&self.public, &mut self.random);
        }
        Some(self.query.clone().into())
    }

    fn hear(&mut self, reply: &Reply, _: &Target) {
        self.take(&self.query.clone(), reply);
    }

    fn finish(&mut self) -> Capture {
        let is_enough = |read: &&Template| 4 * read.mask().count_ones() >= read.mask().len();
        let best = self
            .read
            .as_ref()
            .filter(is_enough)
            .cloned()
            .or_else(|| self.estimate.if_sure());
        let best = best.or(self.passed.take());
        best.unwrap_or_else(|| self.ways_in.next(&self.public, &mut self.random))
            .into()
    }
}

impl Reading {
    fn take(&mut self, probe: &Template, reply: &Reply) {
        if reply.accepted {
            self.passed = Some(probe.clone());
        }
        let Some(matches) = &reply.matches else {
            return;
        };
        match &mut self.read {
            Some(read) if probe.mask().count_ones() == 1 => read_bits(read, probe, matches),
            Some(_) => {}
            None => self.estimate.learn(probe, matches),
        }
    }
}

fn one_bit_can_pass(Public { scheme, rule }: &Public) -> bool {
    let defences = scheme.setting().defences;
    !defences.cohort
        && defences.min_valid_bits <= 1
        && scheme.passes_but_for_minimum(*rule, None)(Count {
            differing: 0,
            valid: 1,
        })
}

/// A shift passes if the reference has the probe's one bit there. If not, it has the other or is masked.
fn read_bits(read: &mut Template, probe: &Template, matches: &Bits) {
    for (shift, passes) in shifts(matches.len() / 2).zip(matches.iter()) {
        let met = probe.rolled(shift);
        for at in met.mask().indices() {
            read.set(at, Some(met.code().get(at) == passes));
        }
    }
}
