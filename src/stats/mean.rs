//! A mean that adds up across slices.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Mean {
    sum: f64,
    count: u64,
}

impl Mean {
    /// Adds `count` values whose sum is `sum`.
    pub fn add(&mut self, sum: f64, count: u64) {
        (self.sum, self.count) = (self.sum + sum, self.count + count);
    }

    pub fn merge(&mut self, other: Self) {
        self.add(other.sum, other.count);
    }

    /// `None` if there are no values.
    pub fn get(self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }
}
