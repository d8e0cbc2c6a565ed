//! Reading a reference from yes and no.

use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::interface::{BITS_ONLY, check_budget};
use super::ways_in::WaysIn;
use super::{Access, Attack, Learned, Public, Reply, Search, Target};
use crate::population::{Field, Texture};
use crate::random::Random;
use crate::scheme::Scheme;
use crate::template::{Bits, Capture, Geometry, Template};

/// The bits that the first round reads. Each later round doubles what has been read.
const FIRST_ROUND: usize = 64;
/// The first bits are read again at the end, as the probes may then have passed at another shift.
const READ_TWICE: usize = 4 * FIRST_ROUND;
/// The last queries of earlier attacks, among which it looks for the edge that they had reached.
const RECENT_QUERIES: usize = 32;
/// What a bit of an accepted probe counts for, beside one that was read.
const UNREAD_WEIGHT: f32 = 0.15;

/// Finds a probe that is accepted, spoils it until one more wrong bit is too many, and then learns
/// one bit of the reference from each flip.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CentreSearch {
    /// The most queries for one trial.
    pub budget: usize,
}

impl Default for CentreSearch {
    fn default() -> Self {
        Self { budget: 3000 }
    }
}

impl Attack for CentreSearch {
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

    fn objection(&self, _: &Access, scheme: &Scheme) -> Option<String> {
        scheme.reads_responses().then(|| BITS_ONLY.into())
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
        let mut walk = Walk {
            public: public.clone(),
            ways_in: WaysIn::new(target),
            random,
            phase: Phase::Guessing,
            query: start.template,
            inside: None,
            edge: Template::blank(public.geometry()),
            read: Template::blank(public.geometry()),
            unread: Vec::new(),
            unfinished: None,
        };

        let read_before = walk.recall(target);
        walk.queue_reads(&read_before);
        // With queries to spare, a new edge from a better probe is worth more than the old one.
        walk.unfinished.take_if(|_| self.budget > FIRST_ROUND);
        Some(Box::new(walk))
    }

    fn drafts(&self) -> usize {
        WaysIn::FORGERIES
    }

    fn cost(&self, geometry: Geometry) -> f64 {
        Learned {}.cost(geometry) * self.budget.min(WaysIn::FORGERIES) as f64
            + (self.budget * geometry.bits()) as f64 / 20.0
    }

    fn candidates(budget: usize) -> Vec<Self> {
        vec![Self { budget }]
    }
}

struct Walk {
    public: Public,
    ways_in: WaysIn,
    random: Random,
    phase: Phase,
    /// The next query, or the one under way.
    query: Template,
    /// The best probe that is known to pass.
    inside: Option<Template>,
    /// A probe that only just passes.
    edge: Template,
    read: Template,
    /// Read from the end.
    unread: Vec<usize>,
    /// The accepted and the refused probe between which an earlier attack was looking for the edge.
    unfinished: Option<[Template; 2]>,
}

enum Phase {
    /// Trying ways in.
    Guessing,
    /// With `passes` bits of the path flipped the probe is accepted, and with `fails` it is not.
    Bisecting {
        from: Template,
        path: Vec<usize>,
        passes: usize,
        fails: usize,
    },
    /// Flipping single bits, so many more in this round.
    Reading(usize),
    /// Trying the estimate, and then the edge with what was read.
    Checking { smoothed: bool },
    /// Nothing is left to try.
    Over,
}

impl Search for Walk {
    fn ask(&mut self) -> Option<Capture> {
        (!matches!(self.phase, Phase::Over)).then(|| self.query.clone().into())
    }

    fn hear(&mut self, reply: &Reply, _: &Target) {
        let accepted = reply.accepted;
        if accepted && matches!(self.phase, Phase::Guessing | Phase::Checking { .. }) {
            self.inside = Some(self.query.clone());
        }
        self.phase = match std::mem::replace(&mut self.phase, Phase::Over) {
            // Masked bits can't be read, so a probe that passes by hiding some is only kept.
            Phase::Guessing if accepted && is_open(&self.query) => self.next_round(),
            Phase::Guessing => {
                self.unfinished = None;
                self.query = self.ways_in.next(&self.public, &mut self.random);
                Phase::Guessing
            }
            Phase::Bisecting {
                from,
                path,
                passes,
                fails,
            } => match (passes.midpoint(fails), accepted) {
                (middle, true) => self.bisect(from, path, middle, fails),
                (middle, false) => self.bisect(from, path, passes, middle),
            },
            Phase::Reading(left) => {
                if let Some(at) = self.unread.pop() {
                    self.read
                        .set(at, Some(self.edge.code().get(at) != accepted));
                }
                self.read_on(left - 1)
            }
            Phase::Checking { smoothed: true } if !accepted => {
                self.query = self.read.over(&self.edge);
                Phase::Checking { smoothed: false }
            }
            Phase::Checking { .. } => self.next_round(),
            Phase::Over => Phase::Over,
        };
    }

    fn finish(&mut self) -> Capture {
        let scheme = &self.public.scheme;
        // Elsewhere a flip says less, and bits that were never checked could spoil a probe that passes.
        let is_linear = scheme.distortion().is_none() && scheme.binding().is_none();
        match &self.inside {
            Some(inside) if is_linear && is_open(inside) => self.read.over(inside).into(),
            Some(inside) => inside.clone().into(),
            None => self.query.clone().into(),
        }
    }
}

impl Walk {
    /// Goes on where earlier attacks stopped: with other ways in, or from the one that they found.
    /// Gives the bits that they read, in order.
    fn recall(&mut self, target: &Target) -> Vec<usize> {
        let past: Vec<(&Template, bool)> = target
            .past_queries()
            .map(|past| (&past.probe.template, past.reply.accepted))
            .collect();
        let Some(&(way_in, _)) = past.iter().rfind(|(_, accepted)| *accepted) else {
            if let Some(tried) = past.len().checked_sub(1) {
                self.ways_in.tried = tried;
                self.query = self.ways_in.next(&self.public, &mut self.random);
            }
            return Vec::new();
        };
        self.query = way_in.clone();
        let mut order = Vec::new();
        // While bits are read, each query differs from those on either side in the one bit that it asks about.
        for &[(before, _), (query, accepted), (after, _)] in past.array_windows() {
            if let (Some(back), Some(on)) = (
                two_differences(query, before),
                two_differences(query, after),
            ) && let [at] = &Vec::from_iter(back.into_iter().filter(|at| on.contains(at)))[..]
            {
                self.read.set(*at, Some(query.code().get(*at) == accepted));
                order.push(*at);
            }
        }

        let recent = |wanted: bool| {
            let recent = past.iter().rev().take(RECENT_QUERIES);
            recent
                .filter(move |&&(probe, accepted)| accepted == wanted && is_open(probe))
                .map(|&(probe, _)| probe)
        };
        let pairs =
            recent(true).flat_map(|accepted| recent(false).map(move |refused| [accepted, refused]));
        let apart =
            |[accepted, refused]: &[&Template; 2]| differences(accepted, refused).count_ones();
        let nearest = pairs.filter(|pair| apart(pair) > 0).min_by_key(apart);
        self.unfinished = nearest.map(|pair| pair.map(Template::clone));
        order
    }

    fn queue_reads(&mut self, read_before: &[usize]) {
        let mut unread = shuffled(self.public.geometry(), &mut self.random);
        unread.retain(|&at| self.read.get(at).is_none());
        let (first, later) = read_before.split_at(READ_TWICE.min(read_before.len()));
        let again = first
            .iter()
            .chain(&unread)
            .take(READ_TWICE)
            .filter(|at| !later.contains(at));
        self.unread = unread.iter().chain(again).copied().collect();
        self.unread.reverse();
    }

    /// Each round walks to the edge afresh from a better probe, which leaves the other shifts further behind.
    fn next_round(&mut self) -> Phase {
        let Some(from) = self.inside.clone().filter(|_| !self.unread.is_empty()) else {
            return Phase::Over;
        };
        if let Some([accepted, refused]) = self.unfinished.take() {
            let path: Vec<usize> = differences(&accepted, &refused).indices().collect();
            let all = path.len();
            return self.bisect(accepted, path, 0, all);
        }
        let path = shuffled(from.geometry(), &mut self.random);
        // With half of its bits flipped, a probe is a stranger's.
        let half = path.len().div_ceil(2);
        self.bisect(from, path, 0, half)
    }

    fn bisect(&mut self, from: Template, path: Vec<usize>, passes: usize, fails: usize) -> Phase {
        self.query = flipped(&from, &path[..passes.midpoint(fails)]);
        if fails - passes > 1 {
            return Phase::Bisecting {
                from,
                path,
                passes,
                fails,
            };
        }
        self.edge = self.query.clone();
        self.read_on(self.read.mask().count_ones().max(FIRST_ROUND))
    }

    fn read_on(&mut self, left: usize) -> Phase {
        if let Some(&at) = self.unread.last().filter(|_| left > 0) {
            self.query = flipped(&self.edge, &[at]);
            return Phase::Reading(left);
        }
        let evidence =
            Field::of_template(&self.read).plus(UNREAD_WEIGHT, &Field::of_template(&self.edge));
        let smoothed = Texture::of(self.public.eyes()).covariance.with(&evidence);
        self.query = self.read.over(&smoothed.signs().template());
        Phase::Checking { smoothed: true }
    }
}

fn is_open(probe: &Template) -> bool {
    probe.mask().count_ones() == probe.geometry().bits()
}

fn differences(a: &Template, b: &Template) -> Bits {
    a.code() ^ b.code()
}

/// The places at which two codes differ, if there are just two. Most pairs show a third at once.
fn two_differences(a: &Template, b: &Template) -> Option<[usize; 2]> {
    let words = a.code().words().iter().zip(b.code().words());
    let mut count = 0;
    let has_more = words.map(|(a, b)| (a ^ b).count_ones()).any(|ones| {
        count += ones;
        count > 2
    });
    let places = (!has_more).then(|| Vec::from_iter(differences(a, b).indices()))?;
    places.try_into().ok()
}

fn shuffled(geometry: Geometry, random: &mut Random) -> Vec<usize> {
    let mut order: Vec<usize> = (0..geometry.bits()).collect();
    order.shuffle(random);
    order
}

fn flipped(probe: &Template, positions: &[usize]) -> Template {
    let flips = Bits::from_indices(probe.geometry().bits(), positions.iter().copied());
    Template::new(
        probe.geometry(),
        probe.code() ^ &flips,
        probe.mask().clone(),
    )
}
