//! Attacks on leaked helper data. They run offline, where no lockout helps.
//!
//! Each looks for the key. The key gives back the enrolled bits, which the attacker then presents.

mod algebra;
mod beam;
mod chain;
mod combine;
mod correlations;
mod enrolment;
mod false_accept;
mod hadamard;
mod information_set;
mod partial;
mod placement;
mod relations;
mod sorted;
mod statistical;
mod vault;
mod vault_beliefs;
mod vault_equations;

use std::hash::{Hash, Hasher};

pub use algebra::LinearAlgebra;
pub(super) use correlations::walsh;
pub(super) use enrolment::LeakedEnrolment;
use enrolment::Others;
pub use false_accept::FalseAccept;
pub(super) use placement::Placement;
pub use statistical::Statistical;

use super::{Access, Attack, Bench, Learned, Public, Target};
use crate::random::Random;
use crate::scheme::{Exposure, Scheme};
use crate::template::{Capture, Geometry, Template};
use crate::transform::Lock;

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
    fn open(&self, enrolment: &LeakedEnrolment, context: &mut Context) -> Vec<Option<Template>>;

    /// The same after [`open`](Self::open) has failed, with what else is known of the eye.
    fn open_with(
        &self,
        enrolment: &LeakedEnrolment,
        _others: &Others,
        _context: &mut Context,
    ) -> Vec<Option<Template>> {
        enrolment.found.clone()
    }

    /// Says why it can't work on a scheme's kind of helper data.
    fn unfit(&self, access: &Access, scheme: &Scheme) -> Option<String>;

    /// The most guesses for one record, and roughly how many plain comparisons each costs.
    fn effort(&self) -> (u64, f64);
}

/// What all searches of one record share.
pub struct Context<'a> {
    pub scheme: &'a Scheme,
    /// What wolves are bred for, where probes are forged.
    pub public: Option<&'a Public>,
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
        combine::forge(
            self,
            target,
            attempts,
            &mut Context::new(&public.scheme, Some(public), random),
        )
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
            let mut context = Context::new(&public.scheme, Some(public), random);
            let forgeries = combine::forge(self, target, attempts, &mut context);
            bench.work.insert(target.record, context.work);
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
        lacks_helper_data(access, scheme).or_else(|| self.unfit(access, scheme))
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

impl<'a> Context<'a> {
    pub fn new(scheme: &'a Scheme, public: Option<&'a Public>, random: &'a mut Random) -> Self {
        Self {
            scheme,
            public,
            random,
            work: Work::default(),
        }
    }
}
