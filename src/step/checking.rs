//! Following the steps in the order in which they start, to refuse those that can't be played.

use super::{Audit, Hosts, Kind, Step, labels};
use crate::attack::Registry;
use crate::mistake::{Mistake, Place};
use crate::protocol::Party;

/// The most steps, with repeats written out.
pub(super) const MAX_STEPS: usize = 100_000;

/// What the steps before this one have done.
pub struct Checking<'a> {
    pub(super) registry: &'a Registry,
    pub(super) hosts: &'a Hosts,
    /// How many rules the scenario lists.
    pub(super) rules: usize,
    pub(super) is_enrolled: bool,
    pub(super) in_background: bool,
    /// Once for each crash that has not had its restart.
    pub(super) down: Vec<Party>,
    pub(super) audits: Vec<Audit>,
    labels: Vec<(String, Kind)>,
    played: usize,
}

#[derive(Debug, thiserror::Error)]
enum Misplaced {
    #[error("nobody is enrolled; start the steps with `Enrol()`")]
    NoEnrolment,
    #[error("nobody is enrolled yet; put `Enrol()` before this step")]
    BeforeEnrolment,
    #[error("this step can't be in a `Meanwhile`; put the others there")]
    InBackground,
    #[error("with repeats written out there are more than the limit of {MAX_STEPS} steps")]
    TooManySteps,
    #[error("a label can't be empty")]
    EmptyLabel,
    #[error(
        "{label:?} already labels {first} trials, which can't share a row with {second} trials"
    )]
    LabelTaken {
        label: String,
        first: Kind,
        second: Kind,
    },
}

/// Checks a scenario's steps, and gives their number with repeats written out.
pub fn check(
    steps: &[Step],
    rules: usize,
    hosts: &Hosts,
    registry: &Registry,
) -> Result<usize, Mistake> {
    let mut checking = Checking {
        registry,
        hosts,
        rules,
        is_enrolled: false,
        in_background: false,
        down: Vec::new(),
        audits: Vec::new(),
        labels: labels(steps),
        played: 0,
    };
    let place = Place::of("steps");
    checking.all(steps, &place)?;
    if checking.is_enrolled {
        Ok(checking.played)
    } else {
        Err(place.mistake(Misplaced::NoEnrolment))
    }
}

impl Checking<'_> {
    pub(super) fn all(&mut self, steps: &[Step], place: &Place) -> Result<(), Mistake> {
        for (at, step) in steps.iter().enumerate() {
            let (step, place) = (step.get(), place.item(at));
            self.played += 1;
            if self.played > MAX_STEPS {
                return Err(place.mistake(Misplaced::TooManySteps));
            }
            if let Some((label, kind)) = step.label() {
                self.needs_records(&place)?;
                self.label(label, kind, &place.field("label"))?;
            }
            step.check(self, &place)?;
        }
        Ok(())
    }

    pub(super) fn needs_records(&self, place: &Place) -> Result<(), Mistake> {
        if self.is_enrolled {
            Ok(())
        } else {
            Err(place.mistake(Misplaced::BeforeEnrolment))
        }
    }

    pub(super) fn needs_foreground(&self, place: &Place) -> Result<(), Mistake> {
        if self.in_background {
            Err(place.mistake(Misplaced::InBackground))
        } else {
            Ok(())
        }
    }

    fn label(&self, label: &str, kind: Kind, place: &Place) -> Result<(), Mistake> {
        if label.trim().is_empty() {
            return Err(place.mistake(Misplaced::EmptyLabel));
        }
        match self
            .labels
            .iter()
            .find(|(known, first)| known == label && *first != kind)
        {
            Some(&(_, first)) => Err(place.mistake(Misplaced::LabelTaken {
                label: label.into(),
                first,
                second: kind,
            })),
            None => Ok(()),
        }
    }
}
