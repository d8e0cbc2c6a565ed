//! `irisilo submit`

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, bail, ensure};

use super::run::Selection;
use super::{Held, create, engine, print, quoted};
use crate::archive::is_finished_shard;
use crate::attack::Registry;
use crate::scenario::{Options, Scenario};

/// Run a scenario on a Slurm cluster: a job array of shards, then a merge
#[derive(clap::Args)]
#[command(after_help = "\
Submitting again redoes only what is missing. This program and DIR must have the same paths on every node.

Example:
  irisilo submit big.ron --shards 64 --out big -- --time=2:00:00 --cpus-per-task=8")]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Tasks in the array
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    shards: u32,
    /// A new folder, or that of an earlier try. The results appear in DIR/results
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Passed to sbatch, for both jobs
    #[arg(last = true, value_name = "SBATCH OPTIONS")]
    sbatch: Vec<String>,
}

pub fn run(args: Args, registry: Registry) -> anyhow::Result<Held> {
    let [scenario] = &args.selection.scenarios()?[..] else {
        bail!("`submit` takes one scenario")
    };
    let (shards, out) = (args.shards as usize, std::path::absolute(&args.out)?);
    scenario.plan(&Options {
        registry,
        shards,
        progress: engine::progress(),
        ..Options::default()
    })?;
    prepare(&out, scenario, shards)?;
    let results = out.join("results");
    if results.join("results.json").exists() {
        print(&format!(
            "Nothing is missing: the results are in {}.\n",
            results.display()
        ))?;
        return Ok(true);
    }
    let program = quoted(&std::env::current_exe()?.to_string_lossy());
    let missing: Vec<usize> = (0..shards)
        .filter(|shard| !is_finished_shard(&out.join(format!("shards/{shard}"))))
        .collect();
    let mut merge_options = vec![
        "--job-name=irisilo-merge".into(),
        "--output=logs/merge-%j.log".into(),
    ];
    if !missing.is_empty() {
        let task = r#""$SLURM_ARRAY_TASK_ID""#;
        let command = format!(
            r#"exec {program} run scenario.ron --jobs "${{SLURM_CPUS_PER_TASK:-1}}" --shard {task}/{shards} --out shards/{task}"#
        );
        let options = [
            "--job-name=irisilo".into(),
            "--output=logs/shard-%A-%a.log".into(),
            format!("--array={}", ranges(&missing)),
        ];
        let array = sbatch(&out, &options, &args.sbatch, &command)?;
        print(&format!(
            "Job {array}: shards {} of {shards}.\n",
            ranges(&missing)
        ))?;
        merge_options.extend([
            format!("--dependency=afterok:{array}"),
            "--kill-on-invalid-dep=yes".into(),
        ]);
    }
    let merge = sbatch(
        &out,
        &merge_options,
        &args.sbatch,
        &format!("exec {program} merge shards/* --out results"),
    )?;
    print(&format!(
        "Job {merge}: the merge, into {}.\n",
        results.display()
    ))?;
    Ok(true)
}

/// The jobs run a copy of the scenario, so that editing the original can't mix two runs.
fn prepare(out: &Path, scenario: &Scenario, shards: usize) -> anyhow::Result<()> {
    let (copy, text) = (
        out.join("scenario.ron"),
        format!("// Submitted as {shards} shards.\n{}", scenario.to_ron()),
    );
    let is_new = fs::read_dir(out).map_or(true, |mut entries| entries.next().is_none());
    let is_same = || fs::read_to_string(&copy).is_ok_and(|saved| saved == text);
    ensure!(
        is_new || is_same(),
        "{} holds other files, or another scenario or number of shards; name a new folder",
        out.display()
    );
    let made = fs::create_dir_all(out)
        .and_then(|()| if is_new { create(&copy, &text) } else { Ok(()) })
        .and_then(|()| fs::create_dir_all(out.join("logs")));
    made.with_context(|| out.display().to_string())
}

/// Submits one job that runs in `folder`, and gives its number.
fn sbatch(
    folder: &Path,
    own: &[String],
    users: &[String],
    command: &str,
) -> anyhow::Result<String> {
    let mut sbatch = Command::new("sbatch");
    sbatch
        .args(users)
        .args(own)
        .arg("--parsable")
        .arg("--chdir")
        .arg(folder)
        .args(["--wrap", command]);
    let output = sbatch
        .stderr(Stdio::inherit())
        .output()
        .context("`sbatch` can't be run; use a machine that submits to Slurm")?;
    ensure!(output.status.success(), "`sbatch` refused the job");
    Ok(String::from_utf8_lossy(&output.stdout)
        .trim()
        .split(';')
        .next()
        .unwrap_or_default()
        .into())
}

/// Rising numbers as Slurm lists them, such as `0-2,5`.
fn ranges(numbers: &[usize]) -> String {
    let range = |run: &[usize]| {
        if let [only] = run {
            only.to_string()
        } else {
            format!("{}-{}", run[0], run[run.len() - 1])
        }
    };
    numbers
        .chunk_by(|a, b| a + 1 == *b)
        .map(range)
        .collect::<Vec<_>>()
        .join(",")
}
