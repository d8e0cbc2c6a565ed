//! Running scenarios, and the command, as a user does.

use std::path::Path;
use std::process::Command;

use irisilo::scenario::{Options, Results, Row, Scenario};

/// Runs a scenario that is given as the text between `Scenario(` and `)`.
pub fn run(fields: &str) -> Results {
    try_run(fields).unwrap_or_else(|error| panic!("{error}"))
}

pub fn try_run(fields: &str) -> Result<Results, irisilo::scenario::Error> {
    Scenario::parse(&format!("Scenario({fields})"))?.run(&Options::default())
}

/// The rate of a label, for a scheme, under the first rule.
pub fn rate(results: &Results, scheme: usize, label: &str) -> f64 {
    results
        .row(scheme, label)
        .and_then(|row| row.rate)
        .unwrap_or_else(|| panic!("no rate for {label}"))
}

/// Whether two rows have the same mean score, but for the order in which it was added up.
pub fn same_scores(a: &Row, b: &Row) -> bool {
    (a.mean_score.unwrap() - b.mean_score.unwrap()).abs() < 1e-12
}

#[derive(Debug)]
pub struct Finished {
    pub status: i32,
    pub out: String,
    pub err: String,
}

pub fn command(folder: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_irisilo"));
    command
        .current_dir(folder)
        .args(args)
        .env_remove("RUST_LOG");
    command
}

pub fn finish(command: &mut Command) -> Finished {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Finished {
        status: output.status.code().unwrap_or(-1),
        out,
        err,
    }
}

/// Runs `irisilo` in a folder.
pub fn irisilo(folder: &Path, args: &[&str]) -> Finished {
    finish(&mut command(folder, args))
}

/// Saves eyes as `eyes.npz` in a folder, and gives the `Files(...)` that loads them with further `fields`.
pub fn files(folder: &Path, eyes: Vec<Vec<irisilo::template::Template>>, fields: &str) -> String {
    let (path, geometry) = (folder.join("eyes.npz"), eyes[0][0].geometry());
    let eye =
        |(name, captures): (usize, Vec<irisilo::template::Template>)| irisilo::population::Eye {
            name: name.to_string(),
            captures: captures.into_iter().map(Into::into).collect(),
        };
    let eyes: Vec<_> = eyes.into_iter().enumerate().map(eye).collect();
    irisilo::population::write_npz(&path, geometry, eyes).unwrap();
    format!("Files(path: {path:?}, {fields})")
}

/// The choices that the language offers in place of `Nonesuch`.
pub fn choices(fields: &str) -> Vec<String> {
    let error = Scenario::parse(&format!("Scenario({fields})"))
        .unwrap_err()
        .to_string();
    let listed = error
        .split_once("choices are ")
        .map_or("", |(_, rest)| rest.lines().next().unwrap());
    listed
        .split(", ")
        .map(|choice| choice.trim_matches('`').to_owned())
        .collect()
}

/// Every design with its defaults, each way to split, and some compositions.
pub fn every_scheme() -> Vec<String> {
    let others = [
        "Split(division: Block, silos: 4, matching: Central)",
        "Split(division: Grid(rows: 2), silos: 4, padding: Reference, replicas: 2)",
        "Split(division: RDispersion, silos: 4, cut_at: Terminal, blind: true)",
        "Split(division: ZDispersion, silos: 3)",
        "Commitment(code: HadamardReedSolomon(), then: Shared())",
        "Commitment(code: ReedMullerProduct(), then: Split(division: Block, silos: 2))",
        "Commitment(code: TwoBch())",
        "Salted(then: Shared())",
        "Shared(reveal: Shifts)",
        "Bloom(then: Shared(reveal: Decision))",
        "Bloom(distance: Mean, permute_rows: true)",
        "Fragile(then: Bloom(then: Encrypted(then: Split(division: RDispersion, silos: 2))))",
        "Defended(by: Defences(cohort: true, lockout: 3, min_valid_bits: 100, check_counts: true), then: Split(division: Block, silos: 2))",
    ];
    let designs = choices("schemes: [Nonesuch()]")
        .into_iter()
        .filter(|name| !["Split", "Defended", "Commitment", "Custom"].contains(&name.as_str()));
    designs
        .map(|name| format!("{name}()"))
        .chain(others.map(Into::into))
        .collect()
}
