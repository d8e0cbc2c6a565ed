//! The CPU time that a thread's work stands for, from which `check` makes its estimate.
//!
//! A sample of a run plays only a part of each long loop, and books the rest here. Work that all
//! simulations share is booked apart, since a run does it only once. No result depends on any of it.

use std::cell::Cell;

use cpu_time::ThreadTime;

thread_local! {
    static SKIPPED_SECONDS: Cell<f64> = const { Cell::new(0.0) };
    static SHARED_SECONDS: Cell<f64> = const { Cell::new(0.0) };
}

/// Times this thread from the moment at which it was started.
pub struct Stopwatch {
    start: ThreadTime,
    skipped_before: f64,
    shared_before: f64,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self {
            start: ThreadTime::now(),
            skipped_before: SKIPPED_SECONDS.get(),
            shared_before: SHARED_SECONDS.get(),
        }
    }

    /// Of the work that [`shared`] did.
    pub fn shared_seconds(&self) -> f64 {
        SHARED_SECONDS.get() - self.shared_before
    }

    /// Of all other work that was really done.
    pub fn spent_seconds(&self) -> f64 {
        self.start.elapsed().as_secs_f64() - self.shared_seconds()
    }

    /// Of that work, and of all that was skipped.
    pub fn seconds(&self) -> f64 {
        self.spent_seconds() + SKIPPED_SECONDS.get() - self.skipped_before
    }

    /// Books the work since the start so many times in all.
    pub fn stands_for(self, times: f64) {
        skip((times - 1.0) * self.seconds());
    }
}

/// Books work that was left out.
pub fn skip(seconds: f64) {
    SKIPPED_SECONDS.set(SKIPPED_SECONDS.get() + seconds);
}

/// Does work whose result all simulations share.
pub fn shared<T>(work: impl FnOnce() -> T) -> T {
    let stopwatch = Stopwatch::start();
    let result = work();
    SHARED_SECONDS.set(SHARED_SECONDS.get() + stopwatch.spent_seconds());
    result
}
