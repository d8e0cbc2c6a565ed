//! Every command that writes is raced against itself, and stopped at every call that changes the disk.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;
use walkdir::WalkDir;

use crate::drawn_eye::DrawnEye;
use crate::harness::{Finished, command, finish, irisilo};

const SCENARIO: &str = r#"Scenario(population: Synthetic(eyes: 70, captures: 2, public_eyes: 0, rows: 4, columns: 32),
    schemes: [Whole()], rules: [Rule(threshold: 0.42)], steps: [Enrol(), Genuine(label: "g")])"#;

const COMMANDS: [&str; 9] = [
    "run mine.ron --out made/out",
    "run mine.ron other.ron --out out",
    "run mine.ron --shard 0/1 --out out",
    "merge shard-0 shard-1 --out out",
    "export mine.ron --out eyes.npz",
    "encode images --out eyes.npz --overlays made/seen --rows 4 --columns 32",
    "new fresh.ron",
    "pin mine.ron",
    "explore skipped-silo --out found.ron",
];

/// Every file and folder, with what it holds.
type Tree = BTreeMap<PathBuf, Option<Vec<u8>>>;

/// One command, the folder that it starts from, and what it makes of that.
struct Trial {
    folder: TempDir,
    args: Vec<&'static str>,
    status: i32,
    before: Tree,
    after: Tree,
}

impl Trial {
    fn all() -> impl Iterator<Item = Self> {
        let folder = TempDir::new().unwrap();
        let here = folder.path();
        fs::write(here.join("mine.ron"), SCENARIO).unwrap();
        fs::write(here.join("other.ron"), SCENARIO.replace("70", "2")).unwrap();
        for eye in 1..=2 {
            let images = here.join(format!("images/00{eye}"));
            fs::create_dir_all(&images).unwrap();
            DrawnEye::new(eye, 1)
                .draw()
                .save(images.join(format!("00{eye}_1_1.png")))
                .unwrap();
            let (shard, out) = (format!("{}/2", eye - 1), format!("shard-{}", eye - 1));
            assert_eq!(
                irisilo(here, &["run", "mine.ron", "--shard", &shard, "--out", &out]).status,
                0
            );
        }
        let before = tree(here);
        COMMANDS.into_iter().map(move |line| {
            let (folder, mut args) = (TempDir::new().unwrap(), Vec::from_iter(line.split(' ')));
            // One thread keeps a journal's frames in order.
            if args[0] == "run" {
                args.push("-j1");
            }
            restore(folder.path(), &before);
            let status = irisilo(folder.path(), &args).status;
            let after = tree(folder.path());
            assert!(status < 2 && after != before, "{line}");
            Self {
                folder,
                args,
                status,
                before: before.clone(),
                after,
            }
        })
    }

    fn here(&self) -> &Path {
        self.folder.path()
    }

    /// Runs the command under `strace`, unless it ends before the call that is to go wrong.
    fn with_fault(&self, call: &str, fault: &str, number: usize) -> Option<Finished> {
        restore(self.here(), &self.before);
        let log = tempfile::NamedTempFile::new().unwrap();
        let mut strace = Command::new("strace");
        strace
            .current_dir(self.here())
            .args(["-f", "-o"])
            .arg(log.path());
        strace
            .arg(format!("--trace={call}"))
            .arg(format!("--inject={call}:{fault}:when={number}"));
        let finished = finish(strace.arg(env!("CARGO_BIN_EXE_irisilo")).args(&self.args));
        let log = fs::read_to_string(log.path()).unwrap();
        ["INJECTED", "SIGKILL", "SIGINT"]
            .iter()
            .any(|sign| log.contains(sign))
            .then_some(finished)
    }

    /// The same command must then leave just what it leaves undisturbed.
    fn recovers(&self, from: &str) {
        let left = tree(self.here());
        let is_hidden = |path: &PathBuf| {
            path.iter()
                .any(|part| part.to_string_lossy().starts_with('.'))
        };
        assert!(!left.keys().any(is_hidden), "{from}: {:?}", left.keys());
        // A file that is there is whole, and is not written twice.
        let is_done = self
            .after
            .iter()
            .all(|(path, bytes)| left.get(path) == Some(bytes));
        if !is_done || self.args.contains(&"out") || self.args.contains(&"made/out") {
            let again = irisilo(self.here(), &self.args);
            assert_eq!(again.status, self.status, "{from}: {again:?}");
        }
        let mut now = tree(self.here());
        // The archive's name comes just before the removal of the pictures' mark.
        now.retain(|path, _| !(is_done && path == Path::new("made/seen/unfinished")));
        assert!(now == self.after, "{from}: {:?}", now.keys());
    }
}

fn tree(folder: &Path) -> Tree {
    let entries = WalkDir::new(folder).min_depth(1).into_iter();
    let paths = entries.map(|entry| entry.unwrap().into_path());
    paths
        .map(|path| {
            (
                path.strip_prefix(folder).unwrap().into(),
                fs::read(&path).ok(),
            )
        })
        .collect()
}

fn restore(folder: &Path, tree: &Tree) {
    fs::remove_dir_all(folder).unwrap();
    fs::create_dir(folder).unwrap();
    for (path, bytes) in tree {
        match bytes {
            Some(bytes) => fs::write(folder.join(path), bytes).unwrap(),
            None => fs::create_dir(folder.join(path)).unwrap(),
        }
    }
}

#[test]
fn racing_itself_loses_and_mixes_nothing() {
    for trial in Trial::all() {
        for _ in 0..3 {
            restore(trial.here(), &trial.before);
            let start = |_| {
                command(trial.here(), &trial.args)
                    .stdout(Stdio::null())
                    .stderr(Stdio::null())
                    .spawn()
                    .unwrap()
            };
            let statuses = [0, 1, 2]
                .map(start)
                .map(|mut child| child.wait().unwrap().code().unwrap());
            assert!(
                statuses.contains(&trial.status),
                "{:?}: {statuses:?}",
                trial.args
            );
            let now = tree(trial.here());
            assert!(now == trial.after, "{:?}: {:?}", trial.args, now.keys());
        }
    }
}

#[test]
fn a_second_writer_is_refused_before_the_first_has_written_anything() {
    let trial = Trial::all().next().unwrap();
    let here = trial.here();
    let held = irisilo::archive::Folder::claim(here.join("out")).unwrap();
    for line in &COMMANDS[1..4] {
        let refused = irisilo(here, &Vec::from_iter(line.split(' ')));
        assert!(
            refused.status == 2 && refused.err.contains("another irisilo"),
            "{refused:?}"
        );
    }
    drop(held);
    assert!(tree(here) == trial.after);
}

#[test]
fn a_shard_or_a_group_is_not_written_into_a_finished_run() {
    let trial = Trial::all().next().unwrap();
    for (line, cause) in [
        ("run mine.ron --shard 0/2 --out made/out", "a whole run"),
        ("run mine.ron --shard 0/2 --out made/out/0", "a whole run"),
        ("run mine.ron other.ron --out made/out", "a single run"),
    ] {
        let refused = irisilo(trial.here(), &Vec::from_iter(line.split(' ')));
        assert!(
            refused.status == 2 && refused.err.contains(cause),
            "{refused:?}"
        );
    }
    assert!(tree(trial.here()) == trial.after);
}

#[test]
fn running_again_replaces_no_file_that_the_user_has_changed() {
    let trial = Trial::all().next().unwrap();
    let (edited, again) = (
        trial.here().join("made/out/results.csv"),
        ["run", "mine.ron", "--out", "made/out"],
    );
    std::fs::write(&edited, "my notes").unwrap();
    let refused = irisilo(trial.here(), &again);
    assert!(
        refused.status == 2 && refused.err.contains("results.csv: this file differs"),
        "{refused:?}"
    );
    assert_eq!(std::fs::read_to_string(&edited).unwrap(), "my notes");
    std::fs::remove_file(&edited).unwrap();
    assert_eq!(irisilo(trial.here(), &again).status, 0);
    assert!(tree(trial.here()) == trial.after);
}

/// Tries a fault at each of some calls in turn, and gives how often it struck.
fn at_every_call(trial: &Trial, calls: &[&str], fault: &str, check: impl Fn(&str)) -> usize {
    let mut struck = 0;
    for call in calls {
        for number in (1..).take_while(|&number| trial.with_fault(call, fault, number).is_some()) {
            check(&format!("{:?}, {fault} at {call} {number}", trial.args));
            struck += 1;
        }
    }
    struck
}

const CALLS: [&str; 8] = [
    "/^mkdir",
    "flock",
    "ftruncate",
    "write",
    "fsync",
    "/^rename",
    "/^unlink",
    "?rmdir",
];

#[test]
#[ignore = "needs strace"]
fn after_a_kill_at_any_point_the_same_command_finishes() {
    for trial in Trial::all() {
        assert!(at_every_call(&trial, &CALLS, "signal=KILL", |from| trial.recovers(from)) >= 5);
    }
}

#[test]
#[ignore = "needs strace"]
fn after_a_full_disk_at_any_point_the_same_command_finishes() {
    for trial in Trial::all() {
        let calls = ["/^mkdir", "write", "fsync", "/^rename"];
        assert!(at_every_call(&trial, &calls, "error=ENOSPC", |from| trial.recovers(from)) >= 3);
    }
}

#[test]
#[ignore = "needs strace"]
fn ctrl_c_leaves_all_templates_and_pictures_or_none() {
    for trial in Trial::all().filter(|trial| trial.args.contains(&"eyes.npz")) {
        let undone = std::cell::Cell::new(0);
        at_every_call(&trial, &CALLS, "signal=INT", |from| {
            let left = tree(trial.here());
            assert!(
                left == trial.before || left == trial.after,
                "{from}: {:?}",
                left.keys()
            );
            undone.update(|undone| undone + usize::from(left == trial.before));
        });
        assert!(undone.get() > 0);
    }
}
