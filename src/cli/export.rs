//! `irisilo export`: any population as NumPy arrays.

use std::path::PathBuf;

use super::engine::progress;
use super::source;
use crate::population::{Eye, check_capacity, check_output, write_npz};

/// Save a scenario's population, or template files, as NumPy arrays
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  irisilo export study.ron --out synthetic.npz\n  \
                        irisilo export masek-templates --out eyes.npz"
)]
pub struct Args {
    /// A scenario, a template file, a folder of templates or images, or a CSV manifest (path, eye)
    source: PathBuf,
    /// The NumPy archive to create
    #[arg(long, value_name = "F.npz")]
    out: PathBuf,
}

/// Writes every capture of every eye.
pub fn run(args: Args) -> anyhow::Result<()> {
    check_output(&args.out)?;
    let population = source::population(&args.source)?;
    let templates = (0..population.eyes())
        .map(|eye| population.captures(eye))
        .sum();
    check_capacity(&args.out, population.geometry(), templates)?;
    let progress = progress();
    let eyes = (0..population.eyes()).map(|eye| {
        progress("Exporting", eye + 1, population.eyes());
        Eye {
            name: population.name(eye),
            captures: population.eye(eye),
        }
    });
    let written = write_npz(&args.out, population.geometry(), eyes)?;
    Ok(source::report_written(&args.out, written)?)
}
