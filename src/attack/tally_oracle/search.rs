//! One trial: which probes to send, what to make of the counts, and what to present.

use super::evidence::Evidence;
use crate::attack::regression::MEMORY;
use crate::attack::{Attack, Learned, Public, Reply, Search, Target};
use crate::random::Random;
use crate::scheme::{Batch, Clue, Exposure};
use crate::template::{Bits, Capture, Template};

/// Probes show every bit until there is a count for each so many, which is enough for a guess that passes.
const BITS_PER_FIRST_COUNT: usize = 32;

pub(super) struct OracleSearch {
    public: Public,
    target: Target,
    random: Random,
    start: Capture,
    query: Capture,
    /// Whether the query is a guess at the reference, not a random probe.
    guessing: bool,
    /// A query that was accepted.
    passed: Option<Capture>,
    failures_in_a_row: u32,
    /// Every query so far, those of earlier attacks first, with its reply.
    history: Vec<(Capture, Reply)>,
    /// Whether a reply has come in this trial, and so shown which version is current.
    has_heard: bool,
    state: State,
}

enum State {
    /// Nothing has been heard yet.
    Listening,
    Solving(Box<Evidence>),
    /// The taps show the reference without any solving, or no count of use.
    Over(Option<Capture>),
}

impl OracleSearch {
    pub fn new(public: &Public, target: &Target, start: Capture, random: Random) -> Self {
        let (public, target, query, state) = (
            public.clone(),
            target.clone(),
            start.clone(),
            State::Listening,
        );
        let past = target
            .past_queries()
            .filter(|past| past.reply.version.is_some());
        let history = past
            .map(|past| (past.probe.clone(), past.reply.clone()))
            .collect();
        let mut search = Self {
            public,
            target,
            random,
            start,
            query,
            guessing: false,
            passed: None,
            failures_in_a_row: 0,
            history,
            has_heard: false,
            state,
        };
        search.start_over();
        search
    }

    /// Works through all that was heard of the version in the last reply.
    fn start_over(&mut self) {
        let history = std::mem::take(&mut self.history);
        if let Some((_, last)) = history.last() {
            (self.state, self.passed) = (self.first_state(last), None);
            for (probe, reply) in history
                .iter()
                .filter(|(_, reply)| reply.version == last.version)
            {
                self.take(probe, reply, has_texture(&probe.template));
            }
        }
        self.history = history;
    }

    fn take(&mut self, probe: &Capture, reply: &Reply, is_guess: bool) {
        if reply.accepted {
            self.passed = Some(probe.clone());
        }
        if let State::Solving(evidence) = &mut self.state {
            let scheme = &self.public.scheme;
            let sent = Batch::captured([probe.clone()], scheme.setting().max_shift);
            evidence.take(
                reply,
                &scheme.prepare(&sent, self.target.token).alignments(0),
                is_guess,
            );
        }
    }

    /// What can be done with the kind of reply that the taps give.
    fn first_state(&self, reply: &Reply) -> State {
        let (scheme, nothing) = (&self.public.scheme, Exposure::default());
        let exposure = reply
            .version
            .and_then(|version| self.target.knowledge.references.get(&version));
        let exposure = exposure.unwrap_or(&nothing);
        if let Some(opened) = &exposure.opened {
            return State::Over(Some(capture_for(
                &self.public,
                &self.target,
                opened.clone(),
            )));
        }
        let clue = scheme.reference_clue(self.target.record, exposure, self.target.token);
        let is_whole =
            |clue: &Clue| (clue.bits.mask() | &clue.occluded).count_ones() == clue.occluded.len();
        if let Some(clue) = clue.filter(|clue| is_whole(clue) && !scheme.reads_responses()) {
            return State::Over(Some(clue.bits.into()));
        }
        Evidence::new(&self.public, reply, exposure).map_or(State::Over(None), |evidence| {
            State::Solving(evidence.into())
        })
    }

    fn estimate(&mut self) -> Capture {
        let bits = match &self.state {
            State::Listening => return self.start.clone(),
            State::Over(Some(reference)) => return reference.clone(),
            State::Over(None) => Template::blank(self.public.geometry()),
            State::Solving(evidence) => {
                let estimate =
                    capture_for(&self.public, &self.target, evidence.estimate(&self.public));
                let watched = evidence.watched();
                if watched.count_ones() == watched.len() || estimate.response.is_some() {
                    return estimate;
                }
                estimate.template
            }
        };
        let mut target = self.target.clone();
        target.clues.splice(
            ..0,
            (bits.mask().count_ones() > 0).then(|| Clue::partial(bits.clone())),
        );
        bits.over(&Learned {}.forge(&self.public, &target, 1, &mut self.random)[0].template)
            .into()
    }
}

impl Search for OracleSearch {
    fn ask(&mut self) -> Option<Capture> {
        let scheme = &self.public.scheme;
        let (geometry, lockout) = (scheme.compared(), scheme.setting().defences.lockout);
        // Only an accepted probe clears the failures, so the last query before a lockout is a guess.
        let needs_way_in = self.passed.is_none()
            && lockout.is_some_and(|limit| self.failures_in_a_row + 2 >= limit);
        let enough = geometry.bits() / BITS_PER_FIRST_COUNT;
        let (all, random) = (Bits::ones(geometry.bits()), &mut self.random);
        let noise = |mask, random: &mut Random| {
            Template::new(geometry, Bits::random(geometry.bits(), random), mask)
        };
        let (query, guessing) = match &self.state {
            State::Listening if scheme.sights(scheme.parties()).counted.len() < 2 => {
                (self.start.clone(), true)
            }
            State::Listening => (
                capture_for(&self.public, &self.target, noise(all, random)),
                false,
            ),
            State::Solving(evidence) if !evidence.is_done() => match &evidence.regression {
                Some(regression) if self.passed.is_none() && evidence.counts < MEMORY => {
                    (regression.explore(random).into(), true)
                }
                _ if needs_way_in && evidence.counts >= enough => (self.estimate(), true),
                regression => {
                    let shows_all = regression.is_none() && evidence.counts < enough;
                    let mask = if shows_all {
                        all
                    } else {
                        evidence.next_mask(random)
                    };
                    let probe = noise(mask, random);
                    (capture_for(&self.public, &self.target, probe), false)
                }
            },
            // The record may have been replaced since it was solved.
            _ if !self.has_heard => (self.estimate(), true),
            _ => return None,
        };
        (self.query, self.guessing) = (query, guessing);
        Some(self.query.clone())
    }

    fn hear(&mut self, reply: &Reply, target: &Target) {
        self.failures_in_a_row = if reply.accepted {
            0
        } else {
            self.failures_in_a_row + 1
        };
        let shows = |reply: &Reply| (reply.version, reply.counts.len(), reply.total.is_some());
        let is_like_before = self
            .history
            .last()
            .is_some_and(|(_, last)| shows(last) == shows(reply));
        self.history.push((self.query.clone(), reply.clone()));
        self.has_heard = true;
        if is_like_before {
            self.take(&self.query.clone(), reply, self.guessing);
        } else {
            self.target = target.clone();
            self.start_over();
        }
    }

    fn finish(&mut self) -> Capture {
        let is_solved = match &self.state {
            State::Solving(evidence) => evidence.is_firm(),
            _ => true,
        };
        // A rough guess is no reason to give up a probe that is known to pass.
        self.passed
            .take()
            .filter(|_| !is_solved)
            .unwrap_or_else(|| self.estimate())
    }
}

/// Whether neighbouring bits mostly agree, as in a guess at an eye and not in a random probe.
fn has_texture(probe: &Template) -> bool {
    let count = probe.count(&probe.rolled(1));
    5 * count.differing < 2 * count.valid
}

/// A capture that the terminal turns into `compared`.
fn capture_for(public: &Public, target: &Target, compared: Template) -> Capture {
    public.scheme.capture_for(compared, target.token)
}
