//! `irisilo submit`

mod slurm;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use slurm::{Job, Sbatch, max_array_size, ranges};

use super::run::Selection;
use super::{Held, engine, print, warn};
use crate::archive::is_finished_shard;
use crate::attack::Registry;
use crate::disk::{Output, Readers, UNFINISHED};
use crate::printable::shown;
use crate::scenario::{Options, Scenario};

const SCENARIO: &str = "scenario.ron";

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
    /// Passed to sbatch, for both jobs. `--array=%N` lets only N tasks run at once
    #[arg(last = true, value_name = "SBATCH OPTIONS")]
    sbatch: Vec<String>,
}

pub fn run(args: Args, registry: Registry) -> anyhow::Result<Held> {
    let [scenario] = &args.selection.scenarios()?[..] else {
        bail!("`submit` takes one scenario")
    };
    let (shards, out) = (args.shards as usize, std::path::absolute(&args.out)?);
    let (sbatch, output) = (Sbatch::new(&args.sbatch), Output::new(Readers::Usual));
    let lock = output
        .folder(&out)
        .and_then(|()| output.lock(&out.join(UNFINISHED)));
    lock.with_context(|| shown(&out))?;
    scenario.plan(&Options {
        registry,
        shards,
        progress: engine::progress(),
        ..Options::default()
    })?;
    let copy = Output::new(Readers::Usual);
    prepare(&copy, &out, scenario, shards).with_context(|| shown(&out))?;
    let results = out.join("results");
    if results.join("results.json").exists() {
        print(&format!(
            "Nothing is missing: the results are in {}.\n",
            shown(&results)
        ))?;
        return Ok(true);
    }
    if sbatch
        .listed_tasks()
        .is_some_and(|tasks| tasks != format!("0-{}", shards - 1))
    {
        warn("The tasks follow from `--shards`. Of `--array`, only a limit such as %4 is used.");
    }
    let program = std::env::current_exe()?;
    let program = shlex::try_quote(
        program
            .to_str()
            .context("this program's path is not UTF-8")?,
    )?;
    let missing: Vec<usize> = (0..shards)
        .filter(|shard| !is_finished_shard(&out.join(format!("shards/{shard}"))))
        .collect();
    let mut merge = Job {
        name: "irisilo-merge",
        folder: &out,
        log: ["merge", "%j"],
        options: Vec::new(),
        command: format!("exec {program} merge shards/* --out results"),
    };
    let array = (!missing.is_empty())
        .then(|| submit_array(&sbatch, &out, &program, &missing, shards))
        .transpose()?;
    if sbatch.only_tests() {
        sbatch.submit(merge)?;
        print("Slurm would take these jobs. Nothing was submitted.\n")?;
        return Ok(true);
    }
    copy.keep();
    if let Some(array) = array {
        print(&format!(
            "Job {array}: shards {} of {shards}.\n",
            ranges(&missing)
        ))?;
        merge.options = vec![
            format!("--dependency=afterok:{array}"),
            "--kill-on-invalid-dep=yes".into(),
        ];
    }
    let merge = sbatch.submit(merge)?;
    print(&format!(
        "Job {merge}: the merge, into {}.\n",
        shown(&results)
    ))?;
    Ok(true)
}

fn submit_array(
    sbatch: &Sbatch,
    out: &Path,
    program: &str,
    missing: &[usize],
    shards: usize,
) -> anyhow::Result<String> {
    let task = r#""$SLURM_ARRAY_TASK_ID""#;
    let job = Job {
        name: "irisilo",
        folder: out,
        log: ["shard", "%A-%a"],
        options: vec![sbatch.array(&ranges(missing))],
        command: format!(
            r#"exec {program} run {SCENARIO} --jobs "${{SLURM_CPUS_PER_TASK:-1}}" --shard {task}/{shards} --out shards/{task}"#
        ),
    };
    sbatch.submit(job).map_err(
        |error| match max_array_size().filter(|&most| shards > most) {
            Some(most) => anyhow::anyhow!(
                "{error}: this cluster's MaxArraySize is {most}; use `--shards {most}` or fewer"
            ),
            None => error,
        },
    )
}

/// The jobs run a copy of the scenario, so that editing the original can't mix two runs.
fn prepare(output: &Output, out: &Path, scenario: &Scenario, shards: usize) -> anyhow::Result<()> {
    let (copy, text) = (
        out.join(SCENARIO),
        format!("// Submitted as {shards} shards.\n{}", scenario.to_ron()),
    );
    let saved = fs::read(&copy).unwrap_or_default();
    if saved != text.as_bytes() {
        // A try that was killed may have left the start of the copy, and nothing else.
        let is_own = |entry: std::io::Result<fs::DirEntry>| {
            entry.is_ok_and(|entry| {
                [UNFINISHED, SCENARIO]
                    .iter()
                    .any(|name| entry.file_name() == *name)
            })
        };
        ensure!(
            text.as_bytes().starts_with(&saved) && fs::read_dir(out)?.all(is_own),
            "this holds other files, or another scenario or number of shards; name a new folder"
        );
        if copy.exists() {
            fs::remove_file(&copy)?;
        }
        output.file(&copy)?.write_all(text.as_bytes())?;
    }
    Ok(output.folder(&out.join("logs"))?)
}
