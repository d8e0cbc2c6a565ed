//! Talking to `sbatch`.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};

/// `sbatch` reads this as if it were `--array`.
const ARRAY_VARIABLE: &str = "SBATCH_ARRAY_INX";

/// The user's options for `sbatch`.
pub struct Sbatch {
    /// Those that go to both jobs.
    options: Vec<String>,
    /// What the user gave for `--array`.
    array: Option<String>,
}

pub struct Job<'a> {
    pub name: &'a str,
    /// Where it runs. It has a folder `logs`.
    pub folder: &'a Path,
    /// What its log's name starts with, and the symbols that tell one job's from another's.
    pub log: [&'a str; 2],
    pub options: Vec<String>,
    pub command: String,
}

impl Sbatch {
    pub fn new(given: &[String]) -> Self {
        let (mut options, mut array) = (Vec::new(), std::env::var(ARRAY_VARIABLE).ok());
        let mut words = given.iter().cloned();
        while let Some(word) = words.next() {
            let (name, value) = word.split_once('=').unzip();
            if word == "-a" || abbreviates(name.unwrap_or(&word), "--array", "--ar") {
                array = value.map(Into::into).or_else(|| words.next());
            } else if let Some(value) = word.strip_prefix("-a") {
                array = Some(value.into());
            } else {
                options.push(word);
            }
        }
        Self { options, array }
    }

    pub fn only_tests(&self) -> bool {
        self.options
            .iter()
            .any(|word| abbreviates(word, "--test-only", "--te"))
    }

    /// The tasks that the user's `--array` lists, if it lists any.
    pub fn listed_tasks(&self) -> Option<&str> {
        self.array
            .as_ref()?
            .split('%')
            .next()
            .filter(|tasks| !tasks.is_empty())
    }

    /// The option for an array of these tasks, with the user's limit on how many run at once.
    pub fn array(&self, tasks: &str) -> String {
        let throttle = self
            .array
            .as_ref()
            .and_then(|array| Some(&array[array.find('%')?..]));
        format!("--array={tasks}{}", throttle.unwrap_or_default())
    }

    /// Submits a job, and gives its number. That is empty if it was only tested.
    pub fn submit(&self, job: Job) -> anyhow::Result<String> {
        let output = Command::new("sbatch")
            .env_remove(ARRAY_VARIABLE)
            .args(&self.options)
            .args(&job.options)
            .arg(format!("--job-name={}", job.name))
            .arg(format!("--output={}", log_pattern(&job)?))
            .args(["--open-mode=append", "--parsable", "--chdir"])
            .arg(job.folder)
            .args(["--wrap", &job.command])
            .stderr(Stdio::inherit())
            .output()
            .context("`sbatch` can't be run; use a machine that submits to Slurm")?;
        ensure!(output.status.success(), "`sbatch` refused the job");
        let said = String::from_utf8_lossy(&output.stdout);
        let number = said.trim().split(';').next().unwrap_or_default();
        ensure!(
            self.only_tests() || number.parse::<u64>().is_ok(),
            "`sbatch` gave no job number; leave out options that keep it quiet, such as `--quiet`"
        );
        Ok(number.into())
    }
}

/// The cluster's limit on the tasks of one array, if it says.
pub fn max_array_size() -> Option<usize> {
    let output = Command::new("scontrol")
        .args(["show", "config"])
        .output()
        .ok()?;
    let config = String::from_utf8_lossy(&output.stdout);
    let line = config
        .lines()
        .find(|line| line.starts_with("MaxArraySize"))?;
    line.split_once('=')?.1.trim().parse().ok()
}

/// Rising numbers as Slurm lists them, such as `0-2,5`.
pub fn ranges(numbers: &[usize]) -> String {
    let range = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    let runs = numbers.chunk_by(|a, b| a + 1 == *b);
    runs.map(range).collect::<Vec<_>>().join(",")
}

/// `sbatch` takes any start of a long option that no other shares.
fn abbreviates(word: &str, option: &str, shortest: &str) -> bool {
    option.starts_with(word) && word.starts_with(shortest)
}

/// Slurm expands symbols such as `%j` in the whole path. A backslash anywhere turns that off, and
/// the tasks then share one log.
fn log_pattern(job: &Job) -> anyhow::Result<String> {
    let folder = job
        .folder
        .to_str()
        .context("the path of `--out` is not UTF-8; name another folder")?;
    let [stem, symbols] = job.log;
    Ok(match folder.contains('\\') {
        true => format!("{}/logs/{stem}.log", folder.replace('\\', r"\\")),
        false => format!("{}/logs/{stem}-{symbols}.log", folder.replace('%', "%%")),
    })
}
