//! `irisilo encode`: eye images to templates.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;

use super::{engine, source, warn};
use crate::disk::clean_up_on_interrupt;
use crate::population::{LoadOptions, convert};

/// Turn near-infrared eye images into templates
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  irisilo encode CASIA1 --out casia.npz --overlays checks")]
pub struct Args {
    /// A folder of BMP, PNG, JPEG or TIFF images, one image, or a CSV manifest (path, eye)
    images: PathBuf,
    /// The NumPy archive to create
    #[arg(long, value_name = "F.npz")]
    out: PathBuf,
    /// Rings, from the pupil outwards: 1 to 128
    #[arg(long, default_value_t = LoadOptions::default().rows, value_parser = within(1..=128))]
    rows: usize,
    /// Steps round the eye: 32 to 4096
    #[arg(long, default_value_t = LoadOptions::default().columns, value_parser = within(32..=4096))]
    columns: usize,
    /// A new folder for pictures of the circles and masks that were found. They show the eyes, so only you may read them
    #[arg(long, value_name = "DIR")]
    overlays: Option<PathBuf>,
}

fn within(range: RangeInclusive<u64>) -> RangedU64ValueParser<usize> {
    range.into()
}

/// Encodes every image that can be acquired, and lists the rest.
pub fn run(args: Args) -> anyhow::Result<()> {
    let Args {
        images,
        out,
        rows,
        columns,
        overlays,
    } = args;
    clean_up_on_interrupt()?;
    let options = LoadOptions {
        rows,
        columns,
        overlays,
        images_only: true,
    };
    let progress = engine::progress();
    let (notes, written) = convert(&images, &out, &options, &|done, total| {
        progress("Loading", done, total)
    })?;
    warn(&notes.join("\n"));
    Ok(source::report_written(&out, written)?)
}
