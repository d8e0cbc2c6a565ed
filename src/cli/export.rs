//! `irisilo export`: any population as NumPy arrays.

use std::path::PathBuf;

use super::engine::progress;
use super::source;
use crate::disk::clean_up_on_interrupt;
use crate::population::{Eye, NewArchive, check_capacity};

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
    clean_up_on_interrupt()?;
    let archive = NewArchive::claim(&args.out)?;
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
    let written = archive.write(population.geometry(), eyes)?;
    Ok(source::report_written(&args.out, written)?)
}
