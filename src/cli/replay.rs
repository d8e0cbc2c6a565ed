//! `irisilo replay`

use std::path::PathBuf;

use super::engine::Engine;
use super::{Held, print, quoted, warn};
use crate::archive::{Replay, replay};
use crate::attack::Registry;
use crate::scenario::Options;

/// Run a saved run again and confirm its digest, or show the first event that differs
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  irisilo replay results\n  irisilo replay results --trace-actor 'Silo(3)' --trace-until 50"
)]
pub struct Args {
    /// A folder that `irisilo run --out` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    engine: Engine,
}

pub fn run(args: Args, registry: Registry) -> anyhow::Result<Held> {
    // A run that was large enough to need shards may still be replayed by someone patient.
    let replayed = replay(
        &args.folder,
        &Options {
            shards: usize::MAX,
            ..args.engine.start(registry)
        },
    )?;
    print(&replayed.to_string())?;
    let confirmed = matches!(replayed, Replay::Confirmed { .. });
    if !confirmed {
        warn(&format!(
            "To see every event: irisilo replay {} --trace",
            quoted(&args.folder.to_string_lossy())
        ));
    }
    Ok(confirmed)
}
