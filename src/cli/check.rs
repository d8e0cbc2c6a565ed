//! `irisilo check`

use super::run::Selection;
use super::{Held, engine, print, warn};
use crate::attack::Registry;
use crate::printable::shown;
use crate::report::plural;
use crate::scenario::Options;

/// Check scenarios without running them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  irisilo check mine.ron")]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Check against the limit of work for so many shards
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    shards: u32,
}

pub fn run(args: Args, registry: Registry) -> anyhow::Result<Held> {
    let options = Options {
        registry,
        shards: args.shards as usize,
        progress: engine::progress(),
        ..Options::default()
    };
    for scenario in args.selection.scenarios()? {
        let plan = scenario.plan(&options)?;
        plan.notes().iter().for_each(|note| warn(note));
        let (simulations, work) = (plural(plan.simulations() as u64, "simulation"), plan.work());
        print(&format!(
            "{}: fine. {simulations}, the work of about {work:.0e} comparisons.\n",
            shown(scenario.name())
        ))?;
    }
    Ok(true)
}
