//! `irisilo pin`

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use super::engine::Engine;
use super::{Held, print};
use crate::attack::Registry;
use crate::disk::{Output, Readers, clean_up_on_interrupt};
use crate::printable::shown;
use crate::report::table;
use crate::scenario::{Expectation, Scenario, find};

/// Add a Digest expectation to scenario files, or refresh it
#[derive(clap::Args)]
#[command(
    after_help = "A scenario whose other expectations fail is left as it is.\n\nExample:\n  irisilo pin scenarios"
)]
pub struct Args {
    /// Files or folders
    #[arg(required = true, value_name = "SCENARIO")]
    scenarios: Vec<PathBuf>,
    #[command(flatten)]
    engine: Engine,
}

pub fn run(args: Args, registry: Registry) -> anyhow::Result<Held> {
    let (options, mut scenarios, mut held) = (args.engine.start(registry), Vec::new(), true);
    for scenario in args
        .scenarios
        .iter()
        .map(find)
        .collect::<Result<Vec<_>, _>>()?
        .into_iter()
        .flatten()
    {
        ensure!(
            Path::new(scenario.name()).is_file(),
            "{} is built in; copy it with `irisilo new` first",
            shown(scenario.name())
        );
        let mut unpinned = scenario.clone();
        unpinned
            .expect
            .retain(|expectation| !matches!(expectation, Expectation::Digest(_)));
        scenarios.push((unpinned.plan(&options)?, scenario));
    }
    clean_up_on_interrupt()?;
    for (plan, scenario) in scenarios {
        let (results, name) = (plan.run(&options)?, shown(scenario.name()));
        held &= results.passed;
        if results.passed {
            rewrite(&scenario, &results.digest)
                .with_context(|| format!("{name} was not changed"))?;
            print(&format!("{name}: pinned to {}\n", results.digest))?;
        } else {
            print(&format!(
                "{}{name}: not pinned, because it fails\n",
                table(&results)
            ))?;
        }
    }
    Ok(held)
}

/// Replaces the file in one step, keeping its permissions, its byte order mark and any link to it.
fn rewrite(scenario: &Scenario, digest: &str) -> anyhow::Result<()> {
    let path = fs::canonicalize(scenario.name())?;
    let output = Output::new(Readers::Owner);
    let mut draft = output.draft(&path)?;
    let (old, pinned) = (fs::read_to_string(&path)?, scenario.pinned(digest));
    ensure!(
        Scenario::parse(&old)?.pinned(digest) == pinned,
        "it was edited during the run"
    );
    let new = format!(
        "{}{pinned}",
        if old.starts_with('\u{feff}') {
            "\u{feff}"
        } else {
            ""
        }
    );
    if new != old {
        draft.file.write_all(new.as_bytes())?;
        draft
            .file
            .set_permissions(fs::metadata(&path)?.permissions())?;
        output.replace(draft)?;
    }
    Ok(())
}
