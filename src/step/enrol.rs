//! The `Enrol` step.

use serde::{Deserialize, Serialize};

use super::{Checking, Play, Purpose, Simulation, Sizes};
use crate::mistake::{Mistake, Place};

/// Each eye's first capture, or every capture, becomes a record.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Enrol {
    pub each_capture: bool,
    pub limit: Option<usize>,
}

#[derive(Debug, thiserror::Error)]
#[error("everyone is enrolled already; `Replace()` enrols them again")]
struct EnrolledTwice;

impl Play for Enrol {
    fn check(&self, checking: &mut Checking, place: &Place) -> Result<(), Mistake> {
        if std::mem::replace(&mut checking.is_enrolled, true) {
            return Err(place.mistake(EnrolledTwice));
        }
        checking.needs_foreground(place)?;
        place.within("limit", self.limit.unwrap_or(1), 1..=usize::MAX)
    }

    fn work(&self, sizes: &Sizes, _: &Place) -> Result<f64, Mistake> {
        Ok(sizes.enrolment())
    }

    fn adapt(&mut self, to: Purpose) {
        if let Purpose::Exploration { records } = to {
            self.limit = Some(self.limit.unwrap_or(records).min(records));
        }
    }

    async fn play(&self, Simulation { world, .. }: &Simulation<'_>, _: &Place) {
        let orders: Vec<_> = world
            .active_records()
            .0
            .into_iter()
            .map(|record| (record, Some(0)))
            .collect();
        world.enrol(&orders).await;
    }
}
