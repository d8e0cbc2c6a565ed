//! Values that only their protocol can read.

use std::any::Any;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::sim::fingerprint;

/// A value of any type, with the fingerprint that stands for it in the digest.
#[derive(Clone)]
pub struct Opaque {
    value: Arc<dyn Any + Send + Sync>,
    fingerprint: u64,
}

impl Opaque {
    /// Hashes the value, once.
    pub fn new<T: Any + Hash + Send + Sync>(value: T) -> Self {
        Self {
            fingerprint: fingerprint(&value),
            value: Arc::new(value),
        }
    }

    /// The value.
    ///
    /// # Panics
    /// If it has another type. A protocol only ever gets back what it has made itself.
    pub fn get<T: Any>(&self) -> &T {
        self.value
            .downcast_ref()
            .expect("a protocol reads only its own values")
    }

    pub(super) fn fingerprint(&self) -> u64 {
        self.fingerprint
    }
}

impl Hash for Opaque {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.fingerprint);
    }
}

impl fmt::Debug for Opaque {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Opaque")
    }
}
