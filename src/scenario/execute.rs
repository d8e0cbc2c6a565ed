//! Running many simulations on several threads.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError, mpsc};

use super::{Error, Options};
use crate::world::Breakdown;

/// Does `work` on each of `total` jobs, and hands the results to `sink` as they finish. With no
/// threads in the options it all happens on this one.
pub fn in_parallel<J, T: Send>(
    stage: &str,
    (jobs, total): (impl Iterator<Item = J> + Send, usize),
    options: &Options,
    work: impl Fn(J) -> Result<T, Breakdown> + Sync,
    mut sink: impl FnMut(T) -> Result<(), Error>,
) -> Result<(), Error> {
    let queue = Mutex::new(jobs);
    let work_on_next = || {
        let job = queue
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .next()?;
        Some(work(job))
    };
    let mut done = 0;
    let mut take = |finished: Result<T, Breakdown>| {
        done += 1;
        (options.progress)(stage, done, total);
        sink(finished?)
    };
    if options.jobs == 0 {
        return std::iter::from_fn(work_on_next).try_for_each(take);
    }
    (options.progress)(stage, 0, total);
    std::thread::scope(|scope| {
        let (sender, receiver) = mpsc::sync_channel(4 * options.jobs);
        for _ in 0..options.jobs.min(total) {
            let sender = sender.clone();
            scope.spawn(move || {
                std::iter::from_fn(work_on_next).try_for_each(|finished| sender.send(finished).ok())
            });
        }
        drop(sender);
        receiver.into_iter().try_for_each(&mut take)
    })
}

/// As [`in_parallel`], but `sink` gets the results in the order of the jobs.
pub fn in_order<J: Send, T: Send>(
    stage: &str,
    jobs: Vec<J>,
    options: &Options,
    work: impl Fn(J) -> Result<T, Breakdown> + Sync,
    mut sink: impl FnMut(T),
) -> Result<(), Error> {
    let (total, mut sorter) = (jobs.len(), Sorter::default());
    let numbered = |(number, job)| Ok((number, work(job)?));
    in_parallel(
        stage,
        (jobs.into_iter().enumerate(), total),
        options,
        numbered,
        |(number, result)| {
            sorter.push(number, result).for_each(&mut sink);
            Ok(())
        },
    )
}

/// Puts numbered results that finish in any order back into theirs.
pub struct Sorter<T> {
    next: usize,
    early: BTreeMap<usize, T>,
}

impl<T> Default for Sorter<T> {
    fn default() -> Self {
        Self {
            next: 0,
            early: BTreeMap::new(),
        }
    }
}

impl<T> Sorter<T> {
    /// Takes one, and gives those that are now due.
    pub fn push(&mut self, number: usize, result: T) -> impl Iterator<Item = T> + '_ {
        self.early.insert(number, result);
        std::iter::from_fn(|| self.early.remove(&self.next).inspect(|_| self.next += 1))
    }

    /// How many it has given.
    pub fn given(&self) -> usize {
        self.next
    }
}
