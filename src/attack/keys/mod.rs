//! Attacks on leaked helper data. They run offline, where no lockout helps.
//!
//! Each looks for the key. The key gives back the enrolled bits, which the attacker then presents.

mod algebra;
mod chain;
mod false_accept;
mod information_set;
mod statistical;
mod texture;

use std::hash::{Hash, Hasher};

pub use algebra::LinearAlgebra;
pub use false_accept::FalseAccept;
pub use statistical::Statistical;
pub(super) use texture::walsh;

use super::forger::Forger;
use super::{Access, Attack, Bench, Learned, Public, Target};
use crate::random::Random;
use crate::scheme::{Clue, Exposure, Lock, Scheme, Secret};
use crate::template::{Capture, Geometry, Template};

/// What the search for one record's key took.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    /// Decodings, and candidates for the key or a part of it.
    pub guesses: u64,
    /// Whether it found the whole key, and the hash confirmed it.
    pub opened: bool,
    /// The base-2 logarithm of the guesses that the attack expects to need, if it can tell.
    pub forecast_bits: Option<f64>,
}

impl Hash for Work {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.guesses, self.opened).hash(state);
    }
}

/// A way to find keys. That makes it an [`Attack`].
pub trait KeySearch: Default + Send + Sync {
    /// For each lock, the enrolled bits behind it if it opens.
    fn open(&self, locks: &[Lock], job: &mut Job) -> Vec<Option<Template>>;

    /// Says why it can't work on this kind of helper data.
    fn unfit(&self, scheme: &Scheme, locks: &[Lock]) -> Option<String>;

    /// The most guesses for one record, and roughly how many plain comparisons each costs.
    fn effort(&self) -> (u64, f64);
}

/// One search of one record's helper data.
pub struct Job<'a> {
    pub scheme: &'a Scheme,
    /// What wolves are bred for, where probes are forged.
    pub public: Option<&'a Public>,
    /// What rewrote the template before it was bound, as far as the attacker knows.
    pub token: Option<Secret>,
    pub random: &'a mut Random,
    pub work: Work,
}

/// More would take days for one record.
const MAX_GUESSES: u64 = 1 << 40;

impl<S: KeySearch> Attack for S {
    fn forge(
        &self,
        public: &Public,
        target: &Target,
        attempts: usize,
        random: &mut Random,
    ) -> Vec<Capture> {
        Job::new(&public.scheme, Some(public), random).forge(self, target, attempts)
    }

    fn forge_all(
        &self,
        public: &Public,
        targets: &[&Target],
        attempts: usize,
        bench: &mut Bench,
    ) -> Vec<Vec<Capture>> {
        let forge = |target: &&Target| {
            let random = &mut bench.random(target);
            let mut job = Job::new(&public.scheme, Some(public), random);
            let forgeries = job.forge(self, target, attempts);
            bench.work.insert(target.record, job.work);
            forgeries
        };
        targets.iter().map(forge).collect()
    }

    fn check(&self) -> Result<(), String> {
        match self.effort().0 {
            1..=MAX_GUESSES => Ok(()),
            guesses => Err(format!(
                "`guesses` must be from 1 to {MAX_GUESSES}, not {guesses}"
            )),
        }
    }

    fn objection(&self, access: &Access, scheme: &Scheme) -> Option<String> {
        lacks_helper_data(access, scheme)
            .or_else(|| self.unfit(scheme, &scheme.binding()?.empty_locks()))
    }

    fn learns(&self) -> bool {
        true
    }

    fn cost(&self, geometry: Geometry) -> f64 {
        let (guesses, each) = self.effort();
        guesses as f64 * each + Learned {}.cost(geometry)
    }
}

/// Says why no key can be searched for.
pub(super) fn lacks_helper_data(access: &Access, scheme: &Scheme) -> Option<String> {
    match scheme.binding() {
        None => Some("this scheme binds no key, so it has no helper data to attack".into()),
        Some(_) if !access.stores => {
            Some("no helper data has leaked by this step; put a `Leak` before it".into())
        }
        Some(_) => None,
    }
}

/// The locks in what has leaked of one enrolment.
pub(super) fn leaked_locks<'a>(
    scheme: &'a Scheme,
    record: u32,
    exposure: &Exposure,
) -> Vec<Lock<'a>> {
    let helper = scheme.unsealed(record, exposure).bits;
    scheme
        .binding()
        .filter(|_| helper.mask().count_ones() > 0)
        .map_or(Vec::new(), |bind| bind.locks(&helper))
}

impl<'a> Job<'a> {
    pub fn new(scheme: &'a Scheme, public: Option<&'a Public>, random: &'a mut Random) -> Self {
        Self {
            scheme,
            public,
            token: None,
            random,
            work: Work::default(),
        }
    }

    /// The enrolled bits that a search finds behind one enrolment, in the form of a capture.
    pub fn run(
        &mut self,
        search: &impl KeySearch,
        record: u32,
        exposure: &Exposure,
    ) -> Option<Template> {
        let scheme = self.scheme;
        let locks =
            Some(leaked_locks(scheme, record, exposure)).filter(|locks| !locks.is_empty())?;
        let found = search.open(&locks, self);
        self.work.opened = found.iter().all(Option::is_some) && locks.iter().all(Lock::can_confirm);
        let opened = found
            .into_iter()
            .flatten()
            .reduce(|known, more| known.over(&more));
        let exposure = Exposure {
            opened: Some(opened?),
            token: self.token,
            ..Exposure::default()
        };
        Some(scheme.reference_clue(record, &exposure, None)?.bits)
    }

    /// Predicts the bits that a key didn't rest on, since its replacement may. Beside bits that
    /// didn't leak, a prediction would be decoded as errors, so those stay masked.
    fn filled(&mut self, bits: Template, record: u32, exposure: &Exposure) -> Template {
        let helper = self.scheme.unsealed(record, exposure).bits;
        let is_whole = helper.mask().count_ones() == helper.geometry().bits();
        match self
            .public
            .filter(|_| is_whole && self.scheme.distortion().is_none())
        {
            Some(public) => bits
                .over(&Forger::new(public, &[Clue::partial(bits.clone())]).forge(0, self.random)),
            None => bits,
        }
    }

    /// Searches each leaked enrolment, newest first, until one opens.
    fn forge(&mut self, search: &impl KeySearch, target: &Target, attempts: usize) -> Vec<Capture> {
        let mut guess = None;
        for exposure in target.knowledge.references.values().rev() {
            self.token = exposure.token.or(target.token);
            match self.run(search, target.record, exposure) {
                Some(bits) if self.work.opened => {
                    return vec![self.filled(bits, target.record, exposure).into(); attempts];
                }
                bits => guess = guess.or(bits),
            }
        }
        // Without the hash, a template and its negative are equally likely.
        let guess = guess.unwrap_or_else(|| target.known());
        let negative = Template::new(
            guess.geometry(),
            &!guess.code() & guess.mask(),
            guess.mask().clone(),
        );
        [guess, negative]
            .into_iter()
            .cycle()
            .take(attempts)
            .map(Into::into)
            .collect()
    }
}
