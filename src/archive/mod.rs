//! Run folders: saving a run, resuming it, sharing it among shards, and replaying it.

mod folder;
mod journal;
mod merge;
mod record;
mod replay;

use std::path::Path;
use std::str::FromStr;

pub use folder::Folder;
use journal::{Header, Journal};
pub use merge::{is_finished_shard, merge};
use record::Record;
pub use replay::{Replay, replay};
use serde::{Deserialize, Serialize};

use crate::scenario::{Error, Options, Plan, Results};
use crate::world::Watch;

/// One of several processes that share a run. It takes every `count`th simulation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// Counted from 0.
    pub index: usize,
    /// How many there are.
    pub count: usize,
}

/// A folder that has been checked to take a plan's results.
pub struct Destination {
    plan: Plan,
    folder: Folder,
}

impl Destination {
    /// The folder must be new or empty, or hold this same run, whole or in part. No other irisilo can write to it from now on.
    pub fn new(plan: Plan, folder: impl AsRef<Path>) -> Result<Self, Error> {
        Self::within(plan, Folder::claim(folder)?)
    }

    /// The same, for a folder that was claimed before the plan was made.
    pub fn within(plan: Plan, folder: Folder) -> Result<Self, Error> {
        Self::check(&plan, &folder.path)?;
        Ok(Self { plan, folder })
    }

    /// Whether [`new`](Self::new) would take a folder as it is now. Nothing is claimed.
    pub fn check(plan: &Plan, folder: &Path) -> Result<(), Error> {
        folder::check_fits(folder, &planned(plan))
    }

    /// Runs what an earlier try left undone, and writes the results.
    pub fn run(self, options: &Options) -> Result<Results, Error> {
        let (journal, folder) = self.fill(Shard { index: 0, count: 1 }, options)?;
        merge::publish(vec![journal], &folder)
    }

    /// Runs what is left undone of one shard, for [`merge`]. Returns how many simulations the shard has.
    pub fn run_shard(self, shard: Shard, options: &Options) -> Result<usize, Error> {
        let path = std::path::absolute(&self.folder.path).map_err(Error::at(&self.folder.path))?;
        let mut folders = path.ancestors().take(2);
        if let Some(finished) = folders.find(|folder| Record::read(folder).is_ok()) {
            return Err(Error::at(finished)(
                "this folder holds the results of a whole run; give each shard a new folder of its own",
            ));
        }
        let (journal, _folder) = self.fill(shard, options)?;
        journal.sync()?;
        Ok(journal.len())
    }

    fn fill(self, shard: Shard, options: &Options) -> Result<(Journal, Folder), Error> {
        self.folder.guard(&planned(&self.plan))?;
        let run = self.plan.settle(options)?;
        let mut journal = Journal::resume(
            &folder::journal(&self.folder.path),
            Header::new(&run.outline, shard),
        )?;
        let done = journal.units();
        let wanted = |unit: usize| shard.takes(unit) && !done.contains(&unit);
        run.simulate(
            options,
            &|unit, watch| {
                wanted(unit.number).then_some(Watch {
                    marks: true,
                    ..watch
                })
            },
            &mut |unit, outcome| journal.append(unit.number, &outcome),
        )?;
        Ok((journal, self.folder))
    }
}

fn planned(plan: &Plan) -> Record {
    Record::new(
        &plan.scenario().to_ron(),
        plan.inputs(),
        plan.shows_real_templates,
    )
}

/// For a failure to write, such as a full disk.
fn resumable(path: &Path, error: std::io::Error) -> Error {
    Error::at(path)(format!(
        "{error}; once that is mended, the same command resumes"
    ))
}

impl Shard {
    fn takes(self, unit: usize) -> bool {
        unit % self.count == self.index
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(index, count)| {
            Some((index.trim().parse().ok()?, count.trim().parse().ok()?))
        });
        match numbers {
            Some((index, count @ 1..=100_000)) if index < count => Ok(Self { index, count }),
            _ => Err(
                "a shard is I/N, with I from 0 to N - 1 and N at most 100000, such as 0/4".into(),
            ),
        }
    }
}
