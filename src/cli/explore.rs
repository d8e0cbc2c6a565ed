//! `irisilo explore`

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use super::engine::Engine;
use super::{Held, print, quoted};
use crate::attack::Registry;
use crate::disk::write_new;
use crate::printable::shown;
use crate::report::plural;
use crate::scenario::{Search, find};

/// Search seeds and fault schedules for a violation, and shrink it
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  irisilo explore mine.ron --runs 10000\n  irisilo explore skipped-silo --out found.ron"
)]
pub struct Args {
    /// A file, a folder or a built-in name
    #[arg(value_name = "SCENARIO")]
    scenario: PathBuf,
    /// Runs for each scenario
    #[arg(long, value_name = "N", default_value_t = Search::default().runs, value_parser = clap::value_parser!(u64).range(1..=1_000_000_000_000))]
    runs: u64,
    /// What the runs' seeds and faults follow from [default: the scenario's seed]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Records in each run
    #[arg(long, value_name = "N", default_value_t = Search::default().records as u16, value_parser = clap::value_parser!(u16).range(1..=1024))]
    records: u16,
    /// A new file for a counterexample [default: counterexample.ron, numbered if that exists]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    engine: Engine,
}

pub fn run(args: Args, registry: Registry) -> anyhow::Result<Held> {
    if let Some(out) = args.out.as_ref() {
        ensure!(
            !out.exists(),
            "{} exists, and nothing is overwritten",
            shown(out)
        );
    }
    let options = args.engine.start(registry);
    for scenario in find(&args.scenario)? {
        let search = Search {
            runs: args.runs,
            seed: args.seed.unwrap_or(scenario.seed),
            records: args.records.into(),
        };
        let (name, explored) = (shown(scenario.name()), scenario.explore(search, &options)?);
        let Some(found) = explored.counterexample else {
            let faults: Vec<String> = explored
                .faults
                .iter()
                .map(|(fault, count)| format!("{fault} {count}"))
                .collect();
            let faults = if faults.is_empty() {
                "none".into()
            } else {
                faults.join(", ")
            };
            print(&format!(
                "{name}: no violation in {}. Faults that struck mid-request: {faults}.\n",
                plural(explored.sound_runs, "run")
            ))?;
            continue;
        };
        print(&format!(
            "{name}: run {} failed, and shrinks to {}:\n\n{}\n",
            found.run,
            plural(found.steps() as u64, "step"),
            found.to_ron()
        ))?;
        let path = save(&found.to_ron(), args.out.as_deref())
            .context("the counterexample could not be saved")?;
        print(&format!(
            "To repeat the failure: irisilo run {}\n",
            quoted(&path.to_string_lossy())
        ))?;
        let Search {
            runs,
            seed,
            records,
        } = search;
        print(&format!(
            "To repeat the search:  irisilo explore {} --runs {runs} --seed {seed} --records {records}\n",
            quoted(scenario.name())
        ))?;
        return Ok(false);
    }
    Ok(true)
}

fn save(text: &str, out: Option<&Path>) -> io::Result<PathBuf> {
    let numbered = (2..).map(|copy| format!("counterexample-{copy}.ron").into());
    let mut paths =
        std::iter::once(out.unwrap_or(Path::new("counterexample.ron")).to_owned()).chain(numbered);
    let made = paths.find_map(|path| match write_new(&path, text) {
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::AlreadyExists | ErrorKind::ResourceBusy
            ) =>
        {
            None
        }
        written => Some(written.map(|()| path)),
    });
    made.unwrap_or_else(|| Err(ErrorKind::AlreadyExists.into()))
}
