//! From journals to a finished run folder.

use std::collections::BTreeMap;
use std::path::Path;

use super::Shard;
use super::folder::{self, Folder, RESULTS, SCENARIO};
use super::journal::Journal;
use super::record::{RECORD, Record};
use crate::report;
use crate::scenario::{Collector, Error, Outline, Results};

/// Joins all shards of one run into `out`, which then holds just what a single run would give.
pub fn merge(shards: &[impl AsRef<Path>], out: impl AsRef<Path>) -> Result<Results, Error> {
    let out = out.as_ref();
    let folder = Folder::claim(out)?;
    let mut journals: BTreeMap<usize, (&Path, Journal)> = BTreeMap::new();
    for path in shards.iter().map(AsRef::as_ref) {
        let mut journal = open(path)?;
        let header = &mut journal.header;
        if let Some((other, Journal { header: first, .. })) = journals.values().next() {
            if (&first.outline, first.shard.count) != (&header.outline, header.shard.count) {
                return Err(Error::at(path)(format!(
                    "this shard and {} are not of the same run",
                    other.display()
                )));
            }
            header.outline = first.outline.clone();
        }
        let index = header.shard.index;
        if let Some((other, _)) = journals.insert(index, (path, journal)) {
            return Err(Error::at(path)(format!(
                "shard {index} is given twice, here and as {}",
                other.display()
            )));
        }
    }
    let (_, first) = journals
        .values()
        .next()
        .ok_or_else(|| Error::at(out)("there are no shards to merge"))?;
    let (count, outline) = (first.header.shard.count, outline(first)?);
    let missing: Vec<String> = (0..count)
        .filter(|index| !journals.contains_key(index))
        .map(|index| format!("{index}/{count}"))
        .collect();
    if !missing.is_empty() {
        return Err(Error::at(out)(format!(
            "these shards are missing: {}",
            missing.join(", ")
        )));
    }
    let units = outline.unit_count();
    journals
        .values()
        .try_for_each(|(path, journal)| check_finished(path, journal, units))?;
    if folder::journal(out).exists() {
        return Err(Error::at(out)(
            "this folder holds a shard or an unfinished run; merge into a new one",
        ));
    }
    let planned = Record::new(
        &outline.scenario.to_ron(),
        &outline.inputs,
        outline.shows_real_templates,
    );
    folder::check_fits(out, &planned)?;
    folder.guard(&planned)?;
    publish(
        journals.into_values().map(|(_, journal)| journal).collect(),
        &folder,
    )
}

/// Whether a folder holds a shard that has nothing left to run.
pub fn is_finished_shard(shard: &Path) -> bool {
    open(shard)
        .and_then(|journal| {
            check_finished(shard, &journal, outline(&journal)?.unit_count())?;
            journal
                .units()
                .into_iter()
                .try_for_each(|unit| journal.outcome(unit).map(drop))
        })
        .is_ok()
}

fn check_finished(shard: &Path, journal: &Journal, units: usize) -> Result<(), Error> {
    let Shard { index, count } = journal.header.shard;
    let (done, all) = (journal.len(), units.saturating_sub(index).div_ceil(count));
    if !journal.damaged && done == all {
        return Ok(());
    }
    let state = if journal.damaged {
        "damaged"
    } else {
        "unfinished"
    };
    Err(Error::at(shard)(format!(
        "this shard is {state}, with {done} of {all} simulations whole; run it again to finish it"
    )))
}

/// `journals` holds every shard, in order.
pub(super) fn publish(journals: Vec<Journal>, folder: &Folder) -> Result<Results, Error> {
    let outline = outline(&journals[0])?;
    let scenario = outline.scenario.to_ron();
    let (mut record, mut collector) = (
        Record::new(&scenario, &outline.inputs, outline.shows_real_templates),
        Collector::new(outline.clone()),
    );
    for unit in outline.units() {
        let outcome = journals[unit.number % journals.len()].outcome(unit.number)?;
        record.add(&outcome);
        collector.add(unit, outcome);
    }
    let results = collector.finish()?;
    // The record goes first, so that a folder caught half-way is known as this run's.
    let mut files = vec![
        (RECORD.into(), record.finish(&results)),
        (SCENARIO.into(), scenario),
    ];
    files.extend(report::files(&results));
    files.sort_by_key(|(name, _): &(std::path::PathBuf, _)| name == Path::new(RESULTS));
    folder.publish(&files)?;
    Ok(results)
}

fn open(shard: &Path) -> Result<Journal, Error> {
    let path = folder::journal(shard);
    if !path.exists() {
        return Err(Error::at(shard)(
            "this is not a folder that `irisilo run --shard` wrote",
        ));
    }
    let journal = Journal::read(&path)?
        .ok_or_else(|| Error::at(shard)("this shard is damaged; run it again"))?;
    if journal.header.version != env!("CARGO_PKG_VERSION") {
        return Err(Error::at(shard)(format!(
            "irisilo {} wrote this shard; merge it with that version",
            journal.header.version
        )));
    }
    Ok(journal)
}

fn outline(journal: &Journal) -> Result<Outline, Error> {
    Outline::from_ron(&journal.header.outline)
        .ok_or_else(|| Error::at(&journal.path)("its header is damaged"))
}
