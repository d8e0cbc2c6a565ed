//! What has leaked of one enrolment's helper data, and what has been found behind it.

use super::partial::fill_gaps;
use super::placement::Placement;
use crate::scheme::{Exposure, Scheme, Secret};
use crate::template::Template;
use crate::transform::Lock;

pub struct LeakedEnrolment<'a> {
    scheme: &'a Scheme,
    /// The bits that didn't leak are masked.
    pub helper: Template,
    pub locks: Vec<Lock<'a>>,
    /// What rewrote the template before it was bound, as far as the attacker knows.
    pub token: Option<Secret>,
    /// For each lock that has opened, the bound bits behind it.
    pub found: Vec<Option<Template>>,
}

/// What else is known of the same eye.
pub struct Others<'a> {
    /// Other captures, each with its own noise and rotation.
    pub copies: Vec<Template>,
    /// Enrolments that have not opened.
    pub closed: Vec<&'a LeakedEnrolment<'a>>,
}

impl<'a> LeakedEnrolment<'a> {
    /// `None` if no helper data can be read. `token` stands in if the enrolment's own didn't leak with it.
    pub fn new(
        scheme: &'a Scheme,
        record: u32,
        exposure: &Exposure,
        token: Option<Secret>,
    ) -> Option<Self> {
        let helper = scheme.unsealed(record, exposure).bits;
        let bind = scheme
            .binding()
            .filter(|_| helper.mask().count_ones() > 0)?;
        let locks = bind.locks(&helper);
        let leaked = Self {
            scheme,
            helper,
            found: vec![None; locks.len()],
            locks,
            token: exposure.token.or(token),
        };
        Some(leaked.with_gaps_filled())
    }

    /// Infers what it can of masks and positions that didn't leak.
    fn with_gaps_filled(mut self) -> Self {
        if !self.is_whole()
            && let Some(placement) = self.placement()
        {
            fill_gaps(&mut self.locks, &self.helper, &placement);
        }
        self
    }

    pub(super) fn placement(&self) -> Option<Placement> {
        Placement::new(self.scheme, self.token)
    }

    /// Whether all of the helper data has leaked.
    pub fn is_whole(&self) -> bool {
        self.helper.mask().count_ones() == self.helper.geometry().bits()
    }

    /// Whether every lock has opened, and the hash confirmed it.
    pub fn is_confirmed(&self) -> bool {
        self.found.iter().all(Option::is_some) && self.locks.iter().all(Lock::can_confirm)
    }

    /// For each lock, what was found already, or else what `open` finds.
    pub fn open_rest(
        &self,
        mut open: impl FnMut(&Lock) -> Option<Template>,
    ) -> Vec<Option<Template>> {
        let both = self.locks.iter().zip(&self.found);
        both.map(|(lock, found)| found.clone().or_else(|| open(lock)))
            .collect()
    }

    /// The enrolled bits that have been found, in the form of a capture.
    pub fn capture(&self) -> Option<Template> {
        let found = self.found.iter().flatten().cloned();
        let bound = found.reduce(|known, more| known.over(&more))?;
        Some(match self.scheme.distortion().zip(self.token) {
            Some((distort, token)) => distort.undo(&bound, token)?,
            None => bound,
        })
    }
}
