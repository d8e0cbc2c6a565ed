//! `irisilo merge`

use std::path::PathBuf;

use super::Held;
use super::run::show;
use crate::archive::merge;

/// Join the shards of a run
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  irisilo run big.ron --shard 0/2 --out shards/0
  irisilo run big.ron --shard 1/2 --out shards/1
  irisilo merge shards/* --out results")]
pub struct Args {
    /// The folder of each shard
    #[arg(required = true, value_name = "DIR")]
    shards: Vec<PathBuf>,
    /// A new folder for the results
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Print one line of JSON in place of the tables
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<Held> {
    let results = merge(&args.shards, &args.out)?;
    show(&results, args.json)?;
    Ok(results.passed)
}
