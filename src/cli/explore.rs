//! `irisilo explore`

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use super::engine::Engine;
use super::{Held, print, quoted};
use crate::attack::Registry;
use crate::disk::{Draft, Output, Readers, clean_up_on_interrupt, write_new};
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
    clean_up_on_interrupt()?;
    let mut claimed = args.out.as_deref().map(claim).transpose()?;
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
        let path = save(&found.to_ron(), claimed.take())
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

/// The file that `--out` names, which no other irisilo can take meanwhile.
struct Claimed {
    path: PathBuf,
    output: Output,
    draft: Draft,
}

fn claim(path: &Path) -> anyhow::Result<Claimed> {
    let output = Output::new(Readers::Usual);
    let draft = output.draft(path).with_context(|| shown(path))?;
    ensure!(
        !path.exists(),
        "{} exists, and nothing is overwritten",
        shown(path)
    );
    Ok(Claimed {
        path: path.into(),
        output,
        draft,
    })
}

/// Without `--out`, under the first free name.
fn save(text: &str, claimed: Option<Claimed>) -> io::Result<PathBuf> {
    if let Some(Claimed {
        path,
        output,
        mut draft,
    }) = claimed
    {
        draft.file.write_all(text.as_bytes())?;
        return output.publish(draft).map(|()| path);
    }
    let numbered = (2..).map(|copy| format!("counterexample-{copy}.ron").into());
    let mut paths = std::iter::once(PathBuf::from("counterexample.ron")).chain(numbered);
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
