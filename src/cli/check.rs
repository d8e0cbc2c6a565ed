//! `irisilo check`

use std::time::Duration;

use indicatif::HumanDuration;

use super::run::Selection;
use super::{Held, engine, print, warn};
use crate::attack::Registry;
use crate::printable::shown;
use crate::report::plural;
use crate::scenario::{Estimate, Options, Plan};

/// Check scenarios, and estimate the time and memory that each would take here
#[derive(clap::Args)]
#[command(after_help = "\
The estimate comes from timing a sample of the run, which takes a second or so, and longer for a run of many minutes.

Example:
  irisilo check mine.ron")]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Check and estimate for one of so many shards
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    shards: u32,
    /// Estimate for so many threads [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Only check, which is quicker
    #[arg(long)]
    no_estimate: bool,
}

pub fn run(args: Args, registry: Registry) -> anyhow::Result<Held> {
    let usual = Options::default();
    let options = Options {
        registry,
        jobs: args.jobs.map_or(usual.jobs, usize::from),
        shards: args.shards as usize,
        progress: engine::progress(),
        ..usual
    };
    // A mistake in the last scenario shouldn't wait for the estimates of the others.
    let scenarios = args.selection.scenarios()?;
    let plans = scenarios.iter().map(|scenario| scenario.plan(&options));
    for plan in plans.collect::<Result<Vec<Plan>, _>>()? {
        plan.notes().iter().for_each(|note| warn(note));
        let name = shown(plan.scenario().name());
        let simulations = plural(plan.simulations() as u64, "simulation");
        let cost = match args.no_estimate {
            true => String::new(),
            false => cost(plan.estimate(&options)?, &options),
        };
        print(&format!("{name}: fine. {simulations}{cost}.\n"))?;
    }
    Ok(true)
}

fn cost(
    Estimate {
        seconds, megabytes, ..
    }: Estimate,
    options: &Options,
) -> String {
    let time = match seconds {
        ..10.0 => format!("{:.1} s", seconds.max(0.1)),
        ..120.0 => format!("{seconds:.0} s"),
        _ => format!(
            "{seconds:.0} s ({})",
            HumanDuration(Duration::from_secs(seconds as u64))
        ),
    };
    let threads = plural(options.jobs as u64, "thread");
    let each = if options.shards > 1 {
        ", for each shard"
    } else {
        ""
    };
    format!(": about {time} and {megabytes:.0} MB on {threads}{each}")
}
