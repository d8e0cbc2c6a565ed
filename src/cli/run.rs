//! `irisilo run`

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::ensure;

use super::engine::Engine;
use super::{Held, print, quoted, warn};
use crate::archive::{Destination, Folder, Shard};
use crate::attack::Registry;
use crate::disk::UNFINISHED;
use crate::report;
use crate::scenario::{Error, Options, Plan, Results, Scenario, find};

/// Run scenarios, and print their results
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  irisilo run one-silo-breached
  irisilo run paper --seed 3
  irisilo run mine.ron --population eyes.npz --out results")]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Print one line of JSON for each scenario, in place of the tables
    #[arg(long)]
    json: bool,
    /// Save the results and a report in a new folder, or resume the run that it holds
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Run only part I of N, counted from 0, for `irisilo merge`
    #[arg(long, value_name = "I/N", requires = "out", conflicts_with = "json")]
    shard: Option<Shard>,
    /// Let the report picture a few loaded templates, which are real people's
    #[arg(long, requires = "out")]
    show_real_templates: bool,
    #[command(flatten)]
    engine: Engine,
}

/// Which scenarios, and what to change in them.
#[derive(clap::Args)]
pub struct Selection {
    /// Files, folders or built-in names
    #[arg(required = true, value_name = "SCENARIO")]
    scenarios: Vec<PathBuf>,
    /// Use this seed, and skip Digest expectations
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Use these template files or eye images, and skip expectations
    #[arg(long, value_name = "PATH")]
    population: Option<PathBuf>,
    /// Say which schemes let in at most this share of attacks, such as 0.05 or 5%
    #[arg(long, value_name = "SHARE", value_parser = share)]
    risk_limit: Option<f64>,
}

impl Selection {
    pub fn scenarios(&self) -> Result<Vec<Scenario>, Error> {
        let found = self
            .scenarios
            .iter()
            .map(find)
            .collect::<Result<Vec<_>, _>>()?
            .into_iter()
            .flatten();
        let found = found.map(|scenario| Scenario {
            risk_limit: self.risk_limit.or(scenario.risk_limit),
            ..scenario
        });
        let seeded = found.map(|scenario| match self.seed {
            Some(seed) => scenario.with_seed(seed),
            None => scenario,
        });
        match &self.population {
            Some(path) => seeded
                .map(|scenario| scenario.with_population(path))
                .collect(),
            None => Ok(seeded.collect()),
        }
    }

    /// The command that runs one of the scenarios again.
    fn again(&self, name: &str) -> String {
        let seed = self
            .seed
            .map_or(String::new(), |seed| format!(" --seed {seed}"));
        let population = self.population.as_ref().map_or(String::new(), |path| {
            format!(" --population {}", quoted(&path.to_string_lossy()))
        });
        format!("irisilo run {}{seed}{population}", quoted(name))
    }
}

pub fn run(args: Args, registry: Registry) -> anyhow::Result<Held> {
    let shards = args.shard.map_or(1, |shard| shard.count);
    let options = Options {
        shards,
        show_real_templates: args.show_real_templates,
        ..args.engine.start(registry)
    };
    let scenarios = args.selection.scenarios()?;
    ensure!(
        args.shard.is_none() || scenarios.len() == 1,
        "`--shard` takes one scenario, and these are {}",
        scenarios.len()
    );
    let mut claimed = args.out.as_ref().map(Folder::claim).transpose()?;
    // Several scenarios keep the outer folder throughout, and each claims its own when its turn comes.
    let outer = claimed.take_if(|_| scenarios.len() > 1);
    outer.iter().try_for_each(Folder::check_holds_no_run)?;
    let folders = args.out.as_deref().map(|out| folders(out, &scenarios));
    // Everything is checked before anything runs.
    let plans: Vec<Plan> = scenarios
        .iter()
        .map(|scenario| scenario.plan(&options))
        .collect::<Result<_, _>>()?;
    for (plan, folder) in plans.iter().zip(folders.iter().flatten()) {
        Destination::check(plan, folder)?;
    }
    let (mut held, mut rows) = (true, Vec::new());
    for (at, (scenario, plan)) in scenarios.iter().zip(plans).enumerate() {
        let again = || {
            warn(&format!(
                "To repeat this: {}",
                args.selection.again(scenario.name())
            ))
        };
        let claim = || folders.as_ref().map(|folders| Folder::claim(&folders[at]));
        let results = match (
            claimed.take().map(Ok).or_else(claim).transpose()?,
            args.shard,
        ) {
            (None, _) => plan.run(&options),
            (Some(folder), None) => Destination::within(plan, folder)?.run(&options),
            (Some(folder), Some(shard)) => {
                let simulations = Destination::within(plan, folder)?.run_shard(shard, &options)?;
                let simulations = report::plural(simulations as u64, "simulation");
                warn(&format!(
                    "Shard {}/{} is done, with {simulations}.",
                    shard.index, shard.count
                ));
                continue;
            }
        };
        let results = results.inspect_err(|error| {
            if matches!(error, Error::Breakdown(_)) {
                again()
            }
        })?;
        print(if at > 0 && !args.json { "\n" } else { "" })?;
        show(&results, args.json)?;
        if !results.passed {
            again();
        }
        held &= results.passed;
        rows.extend(
            results
                .rows
                .into_iter()
                .filter(|row| row.published.is_some()),
        );
    }
    if let Some(summary) =
        report::against_published(&rows).filter(|_| scenarios.len() > 1 && !args.json)
    {
        print(&format!("\nAll scenarios together. {summary}\n"))?;
    }
    Ok(held)
}

fn share(text: &str) -> Result<f64, &'static str> {
    let (number, whole) = text
        .trim()
        .strip_suffix('%')
        .map_or((text, 1.0), |number| (number, 100.0));
    let share = number.trim().parse().ok().map(|number: f64| number / whole);
    share
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("give a share from 0 to 1, such as 0.05, or 5%")
}

/// With JSON on stdout, what a person should know goes to stderr.
pub fn show(results: &Results, json: bool) -> io::Result<()> {
    if !json {
        return print(&report::table(results));
    }
    results.notes.iter().for_each(|note| warn(note));
    io::stdout().write_all(report::json(results).as_bytes())
}

/// One scenario gets the folder itself, and several get one each inside it.
fn folders(out: &Path, scenarios: &[Scenario]) -> Vec<PathBuf> {
    let mut taken = BTreeSet::from([UNFINISHED.to_owned()]);
    let folder = |scenario: &Scenario| {
        let stem = Path::new(scenario.name())
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        let stem = if stem.starts_with('.') {
            format!("_{stem}")
        } else {
            stem.into()
        };
        let mut names = (1..).map(|copy| {
            if copy == 1 {
                stem.clone()
            } else {
                format!("{stem}-{copy}")
            }
        });
        out.join(
            names
                .find(|name| taken.insert(name.to_lowercase()))
                .unwrap_or_default(),
        )
    };
    if scenarios.len() == 1 {
        vec![out.into()]
    } else {
        scenarios.iter().map(folder).collect()
    }
}
