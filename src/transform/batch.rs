//! Probes that travel together.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use super::{Cohort, Standing};
use crate::sim::fingerprint;
use crate::stopwatch;
use crate::template::{Bits, Capture, Geometry, Probes, Template, shifts};

/// One or more probes. Many messages and simulations share a batch, so it is hashed, and laid out
/// for the matcher, only once.
#[derive(Debug)]
pub struct Batch {
    form: Form,
    fingerprint: u64,
    /// Whether many simulations use it.
    is_shared: bool,
    laid_out: OnceLock<Probes>,
    /// With the fingerprint of the cohort that gave them.
    standings: OnceLock<(u64, Arc<[Standing]>)>,
}

#[derive(Debug)]
enum Form {
    Captured {
        templates: Vec<Arc<Template>>,
        responses: Vec<Option<Box<[f32]>>>,
        max_shift: usize,
    },
    /// Each probe at each of its alignments.
    Rewritten(Vec<Vec<Template>>),
}

impl Batch {
    /// At least one capture, each to be tried at every shift.
    pub fn captured(captures: impl IntoIterator<Item = Capture>, max_shift: usize) -> Arc<Self> {
        let (templates, responses): (Vec<_>, Vec<_>) = captures
            .into_iter()
            .map(|capture| (Arc::new(capture.template), capture.response))
            .unzip();
        Self::new(
            fingerprint(&templates),
            Form::Captured {
                templates,
                responses,
                max_shift,
            },
        )
    }

    /// At least one probe, each with its own alignments.
    pub(super) fn rewritten(probes: Vec<Vec<Template>>) -> Arc<Self> {
        Self::new(fingerprint(&probes), Form::Rewritten(probes))
    }

    fn new(fingerprint: u64, form: Form) -> Arc<Self> {
        Arc::new(Self {
            form,
            fingerprint,
            is_shared: false,
            laid_out: OnceLock::new(),
            standings: OnceLock::new(),
        })
    }

    /// Marks a new batch as one that many simulations will use.
    pub(crate) fn shared(mut self: Arc<Self>) -> Arc<Self> {
        Arc::get_mut(&mut self)
            .expect("nobody else has it yet")
            .is_shared = true;
        self
    }

    /// Does work whose result the batch keeps.
    fn once<T>(&self, work: impl FnOnce() -> T) -> T {
        if self.is_shared {
            stopwatch::shared(work)
        } else {
            work()
        }
    }

    /// The number of probes.
    #[expect(clippy::len_without_is_empty, reason = "a batch is never empty")]
    pub fn len(&self) -> usize {
        match &self.form {
            Form::Captured { templates, .. } => templates.len(),
            Form::Rewritten(probes) => probes.len(),
        }
    }

    /// The shape of its probes.
    pub fn geometry(&self) -> Geometry {
        self.template(0).geometry()
    }

    /// One probe as it stands, at no shift.
    pub fn template(&self, probe: usize) -> &Template {
        &self.views(probe)[0]
    }

    /// The filter responses behind one probe, if it has them.
    pub fn response(&self, probe: usize) -> Option<&[f32]> {
        match &self.form {
            Form::Captured { responses, .. } => responses[probe].as_deref(),
            Form::Rewritten(_) => None,
        }
    }

    /// A copy of one probe.
    pub fn capture(&self, probe: usize) -> Capture {
        Capture {
            template: self.template(probe).clone(),
            response: self.response(probe).map(Into::into),
        }
    }

    /// How far the matcher rolls each view.
    pub fn rolling(&self) -> usize {
        match self.form {
            Form::Captured { max_shift, .. } => max_shift,
            Form::Rewritten(_) => 0,
        }
    }

    /// What travels of one probe: itself, or each of its rewritten alignments.
    pub fn views(&self, probe: usize) -> &[Template] {
        match &self.form {
            Form::Captured { templates, .. } => std::slice::from_ref(&*templates[probe]),
            Form::Rewritten(probes) => &probes[probe],
        }
    }

    /// One probe at each alignment that the matcher tries.
    pub fn alignments(&self, probe: usize) -> Vec<Template> {
        let views = self.views(probe).iter();
        views
            .flat_map(|view| shifts(self.rolling()).map(|shift| view.rolled(shift)))
            .collect()
    }

    /// The probes as the matcher wants them.
    pub fn laid_out(&self) -> &Probes {
        let lay_out = || match &self.form {
            Form::Captured {
                templates,
                max_shift,
                ..
            } => Probes::rolled(templates, *max_shift),
            Form::Rewritten(probes) => Probes::prealigned(probes),
        };
        self.laid_out.get_or_init(|| self.once(lay_out))
    }

    /// Each probe's standing against a cohort. Those against the first cohort that asks are kept.
    pub(super) fn standings(&self, cohort: &Cohort) -> Arc<[Standing]> {
        let work_out = || {
            (0..self.len())
                .map(|probe| cohort.standing(self.template(probe), self.rolling()))
                .collect()
        };
        let (asker, kept) = self
            .standings
            .get_or_init(|| (cohort.fingerprint, self.once(work_out)));
        if *asker == cohort.fingerprint {
            kept.clone()
        } else {
            work_out()
        }
    }

    /// Some of the probes.
    pub fn select(&self, probes: &[usize]) -> Arc<Self> {
        match self.form {
            Form::Captured { max_shift, .. } => {
                Self::captured(probes.iter().map(|&probe| self.capture(probe)), max_shift)
            }
            Form::Rewritten(_) => Self::rewritten(
                probes
                    .iter()
                    .map(|&probe| self.views(probe).to_vec())
                    .collect(),
            ),
        }
    }

    /// The probes with every bit outside `positions` erased.
    pub(crate) fn restricted(&self, positions: &Bits) -> Arc<Self> {
        let views = |probe| {
            self.views(probe)
                .iter()
                .map(|view| view.restricted(positions))
        };
        match self.form {
            Form::Captured { max_shift, .. } => {
                Self::captured((0..self.len()).flat_map(views).map(Into::into), max_shift)
            }
            Form::Rewritten(_) => Self::rewritten(
                (0..self.len())
                    .map(|probe| views(probe).collect())
                    .collect(),
            ),
        }
    }

    /// The size of `positions` bits of every view, with their mask.
    pub fn bytes(&self, positions: usize) -> u64 {
        (self.len() * self.views(0).len() * positions.div_ceil(4)) as u64
    }
}

impl Hash for Batch {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.fingerprint);
    }
}
