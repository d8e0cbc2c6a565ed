//! `irisilo inspect`: what a population is like.

use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;

use super::source;
use crate::population::{Statistics, fit};

/// Measure a population: distances, equal error rate, correlations and masks
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  irisilo inspect eyes.npz\n  irisilo inspect eyes.npz --fit")]
pub struct Args {
    /// A scenario, a template file, a folder of templates or images, or a CSV manifest (path, eye)
    source: PathBuf,
    /// Rotations tried, in columns each way
    #[arg(long, value_name = "N", default_value_t = 8)]
    max_shift: usize,
    /// Also print the Synthetic(...) model that imitates these eyes, for a scenario that can be shared
    #[arg(long)]
    fit: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Inspection {
    #[serde(flatten)]
    statistics: Statistics,
    fit: Option<String>,
}

/// Prints the statistics, and the fitted model on a last line of its own.
pub fn run(args: Args) -> anyhow::Result<()> {
    let population = source::population(&args.source)?;
    let statistics = Statistics::of(&population, args.max_shift);
    let fit = args.fit.then(|| fit(&population).to_string());
    if args.fit && statistics.genuine.is_none() {
        eprintln!(
            "note: no eye has two captures to compare, so the model's noise and rotation are the defaults, \
             and say nothing of these eyes"
        );
    }
    let out = &mut io::stdout().lock();
    if args.json {
        writeln!(
            out,
            "{}",
            serde_json::to_string(&Inspection { statistics, fit })?
        )?;
    } else {
        write!(out, "{statistics}")?;
        fit.map_or(Ok(()), |model| writeln!(out, "\n{model}"))?;
    }
    Ok(())
}
