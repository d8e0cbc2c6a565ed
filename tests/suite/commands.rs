//! Running, saving, sharding, replaying and pinning, through the command.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use serde_json::Value;
use tempfile::{TempDir, tempdir};

use crate::harness::{command, files, finish, irisilo};

const SCENARIO: &str = r#"// Mine.
Scenario(
    title: "Mine",
    population: Synthetic(eyes: 150, captures: 2),
    schemes: [Whole(), Split(division: RDispersion, silos: 4)],
    rules: [Rule(fmr: 0.01)],
    steps: [
        Enrol(), Genuine(label: "genuine"), Impostor(label: "impostor", limit: 999), Identify(label: "search", limit: 20),
        Leak(from: AnySilos(1)), Attack(label: "attack", method: Occlusion()),
    ],
)
"#;

fn with_scenario(text: &str) -> TempDir {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("mine.ron"), text).unwrap();
    folder
}

fn read(folder: &Path, name: &str) -> String {
    fs::read_to_string(folder.join(name)).unwrap()
}

fn refuses(folder: &Path, args: &[&str], cause: &str) {
    let run = irisilo(folder, args);
    assert!(
        run.status == 2 && run.out.is_empty() && run.err.contains(cause),
        "{args:?}: {run:?}"
    );
}

#[test]
fn exit_codes_and_streams() {
    let folder = with_scenario(&SCENARIO.replace(
        "    steps",
        "    expect: [Rate(label: \"attack\", at_most: 0), Digest(\"0\")],\n    steps",
    ));
    let here = folder.path();
    let failed = irisilo(here, &["run", "mine.ron", "--seed", "3", "--json"]);
    let results: Value = serde_json::from_str(&failed.out).unwrap();
    assert_eq!((failed.status, failed.out.lines().count()), (1, 1));
    assert_eq!(
        (&results["format"], &results["seed"], &results["passed"]),
        (&1.into(), &3.into(), &false.into())
    );
    assert_eq!(
        results["rows"][4]["scheme_name"],
        "Split(division: RDispersion, silos: 4)"
    );
    assert!(
        failed.err.contains("`Digest` expectation is skipped")
            && failed.err.contains("irisilo run mine.ron --seed 3"),
        "{failed:?}"
    );
    assert_eq!(
        irisilo(here, &["check", "--no-estimate", "mine.ron", "paper"]).status,
        0
    );
    refuses(
        here,
        &["run", "occlusion", "replacment"],
        "did you mean `replacement`",
    );
    fs::write(here.join("large.ron"), " ".repeat(2 << 20)).unwrap();
    refuses(here, &["run", "large.ron"], "1 MiB");

    assert_eq!(
        irisilo(here, &["new", "start", "--from", "occlusion"]).status,
        0
    );
    assert_eq!(irisilo(here, &["run", "start.ron"]).status, 0);
    refuses(here, &["new", "mine.ron"], "nothing is overwritten");
    assert!(irisilo(here, &["list"]).out.contains("paper/block"));
    assert!(
        irisilo(here, &["completions", "bash"])
            .out
            .contains("--population")
    );
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    for args in [
        &["list"][..],
        &["run", "occlusion"],
        &["completions", "zsh"],
    ] {
        let run = finish(command(Path::new("."), args).stdout(writer.try_clone().unwrap()));
        assert_eq!((run.status, run.err.as_str()), (141, ""));
    }
}

#[test]
fn a_run_folder_is_whole_replays_and_is_never_overwritten() {
    let folder = with_scenario(SCENARIO);
    let here = folder.path();
    let run = irisilo(here, &["run", "mine.ron", "--out", "out", "--json"]);
    assert_eq!(read(here, "out/results.json"), run.out);
    assert_eq!(
        irisilo(here, &["run", "out/scenario.ron", "--json"]).out,
        run.out
    );
    assert!(
        read(here, "out/scenario.ron").contains("padding: Probe")
            && !here.join("out/unfinished").exists()
    );
    assert_eq!(read(here, "out/results.csv").lines().count(), 9);
    assert_eq!(
        irisilo(here, &["run", "mine.ron", "--out", "out"]).status,
        0,
        "the same run again"
    );
    refuses(
        here,
        &["run", "mine.ron", "--seed", "1", "--out", "out"],
        "nothing is overwritten",
    );
    refuses(
        here,
        &["run", "mine.ron", "--out", "."],
        "nothing is overwritten",
    );
    refuses(
        here,
        &["run", "mine.ron", "--out", "mine.ron"],
        "need a folder",
    );

    let replay_after = |name: &str, old: &str, new: &str| {
        let saved = read(here, name);
        assert!(saved.contains(old));
        fs::write(here.join(name), saved.replacen(old, new, 1)).unwrap();
        let replayed = irisilo(here, &["replay", "out"]);
        fs::write(here.join(name), saved).unwrap();
        (replayed.status, replayed.out + &replayed.err)
    };
    assert!(
        matches!(replay_after("out/scenario.ron", "\n", "\r\n"), (0, said) if said.starts_with("Confirmed"))
    );
    let (status, said) = replay_after("out/scenario.ron", "AnySilos(1)", "AnySilos(2)");
    assert!(
        status == 1 && said.contains("was edited") && said.contains("case 1, slice 0"),
        "{said}"
    );
    assert!(
        said.lines()
            .rfind(|line| line.starts_with("  event"))
            .unwrap()
            .contains("Breach from World to Silo(0)"),
        "{said}"
    );
    let digest = serde_json::from_str::<Value>(&run.out).unwrap()["digest"]
        .as_str()
        .unwrap()
        .to_owned();
    assert!(
        matches!(replay_after("out/replay.json", &digest, "0"), (1, said) if said.contains("diverged"))
    );
    let older = format!("{digest}\",\"digest_format\":3");
    assert!(
        matches!(replay_after("out/replay.json", &older, "0\",\"digest_format\":0"), (1, said) if said.contains("version changed"))
    );
    assert!(
        matches!(replay_after("out/results.json", "\"trials\":150", "\"trials\":15"), (1, said) if said.contains("counts"))
    );
    assert!(
        matches!(replay_after("out/replay.json", "{", ""), (2, said) if said.contains("replay.json: this file is damaged"))
    );
    refuses(here, &["replay", "."], "finished folder");
}

#[test]
fn other_eyes_skip_expectations_show_their_fmr_and_are_watched_by_replay() {
    let folder = with_scenario(SCENARIO);
    let here = folder.path();
    let save = |seed| {
        let population = irisilo::population::Population::synthetic(&Default::default(), seed);
        let _ = fs::remove_file(here.join("eyes.npz"));
        files(
            here,
            (0..20)
                .map(|eye| {
                    population
                        .eye(eye)
                        .into_iter()
                        .map(|capture| capture.template)
                        .collect()
                })
                .collect(),
            "",
        )
    };
    save(1);
    let run = irisilo(
        here,
        &[
            "run",
            "occlusion",
            "--population",
            "eyes.npz",
            "--out",
            "out",
        ],
    );
    assert!(
        run.status == 0
            && run.out.contains("expectations are skipped")
            && run.out.contains("at most 0.431 (FMR "),
        "{run:?}"
    );
    assert!(run.out.contains("20 eyes, 160 captures"));
    assert_eq!(irisilo(&here.join("out"), &["replay", "."]).status, 0);
    assert_eq!(
        irisilo(
            here,
            &[
                "run",
                "occlusion",
                "--population",
                "eyes.npz",
                "--out",
                "shown",
                "--show-real-templates"
            ]
        )
        .status,
        0
    );
    refuses(
        here,
        &[
            "run",
            "occlusion",
            "--population",
            "eyes.npz",
            "--out",
            "shown",
        ],
        "nothing is overwritten",
    );
    save(2);
    assert!(
        irisilo(here, &["replay", "out"])
            .out
            .contains("not those of the saved run")
    );
    refuses(
        here,
        &[
            "run",
            "occlusion",
            "--population",
            "eyes.npz",
            "--out",
            "out",
        ],
        "nothing is overwritten",
    );
}

#[test]
fn shards_merge_to_the_single_run_and_bad_ones_are_named() {
    let folder = with_scenario(SCENARIO);
    let here = folder.path();
    let shard = |shard: &str, out: &str, seed| {
        assert_eq!(
            irisilo(
                here,
                &[
                    "run", "mine.ron", "--seed", seed, "--shard", shard, "--out", out
                ]
            )
            .status,
            0
        )
    };
    let single = irisilo(here, &["run", "mine.ron", "--json"]).out;
    let seven: Vec<String> = (0..7).rev().map(|index| format!("of7-{index}")).collect();
    seven
        .iter()
        .for_each(|out| shard(&format!("{}/7", &out[4..]), out, "0"));
    let args: Vec<&str> = ["merge", "--json", "--out", "seven"]
        .into_iter()
        .chain(seven.iter().map(String::as_str))
        .collect();
    assert_eq!(
        irisilo(here, &args).out,
        single,
        "one of the seven has nothing to do"
    );

    [
        ("0/2", "a", "0"),
        ("1/2", "b", "0"),
        ("1/2", "foreign", "1"),
    ]
    .into_iter()
    .for_each(|(part, out, seed)| shard(part, out, seed));
    refuses(here, &["merge", "a", "--out", "m"], "missing: 1/2");
    refuses(
        here,
        &["merge", "a", "b", "./a", "--out", "m"],
        "shard 0 is given twice",
    );
    refuses(
        here,
        &["merge", "a", "foreign", "--out", "m"],
        "foreign: this shard and a are not of the same run",
    );
    refuses(
        here,
        &["merge", "a", "seven", "--out", "m"],
        "seven: this is not a folder that",
    );
    refuses(
        here,
        &["run", "mine.ron", "--shard", "0/2", "--out", "b"],
        "another run, shard or version",
    );
    refuses(
        here,
        &["run", "mine.ron", "--shard", "2/2", "--out", "c"],
        "I from 0 to N - 1",
    );

    let journal = here.join("b/unfinished/journal");
    let whole = fs::read(&journal).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() * 2 / 3] ^= 1;
    for damaged in [flipped, whole[..whole.len() - 9].into(), whole[..5].into()] {
        fs::write(&journal, damaged).unwrap();
        refuses(
            here,
            &["merge", "a", "b", "--out", "m"],
            "b: this shard is damaged",
        );
        assert!(!here.join("m").exists());
        shard("1/2", "b", "0");
    }
    assert_eq!(
        irisilo(here, &["merge", "a", "b", "--out", "m", "--json"]).out,
        single
    );
    assert_eq!(irisilo(here, &["replay", "m"]).status, 0);
}

#[test]
fn a_killed_run_leaves_no_results_and_resumes_from_its_finished_slices() {
    let folder = with_scenario(
        &SCENARIO
            .replace("eyes: 150", "eyes: 640")
            .replace("fmr: 0.01", "threshold: 0.431"),
    );
    let here = folder.path();
    let args = [
        "run",
        "mine.ron",
        "--out",
        "out",
        "--json",
        "--trace-actor",
        "Authority",
    ];
    // Nobody reads the trace past its fifth simulation, so the run is sure to be caught half-way.
    let mut child = command(here, &[&args[..5], &["--trace"]].concat())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut trace = std::io::BufRead::lines(std::io::BufReader::new(child.stderr.take().unwrap()));
    trace
        .find(|line| line.as_ref().unwrap().contains("case=0 slice=8"))
        .unwrap()
        .unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(
        fs::read_dir(here.join("out"))
            .unwrap()
            .map(|entry| entry.unwrap().file_name())
            .collect::<Vec<_>>(),
        ["unfinished"]
    );
    let resumed = irisilo(here, &args);
    assert!(!resumed.err.contains("case=0 slice=2") && resumed.err.contains("case=1 slice=9"));
    assert_eq!(
        resumed.out,
        irisilo(here, &["run", "mine.ron", "--json"]).out
    );
}

#[test]
fn a_trace_is_filtered_holds_no_bits_and_changes_nothing() {
    let folder = with_scenario(
        &SCENARIO
            .replace("eyes: 150", "eyes: 3")
            .replace("Enrol(),", "Enrol(), Network(latency_ms: 2),"),
    );
    let run = |args: &[&str]| irisilo(folder.path(), &[&["run", "mine.ron"], args].concat());
    let all = finish(command(folder.path(), &["run", "mine.ron"]).env("RUST_LOG", "irisilo=debug"));
    assert_eq!(
        (&all.out, &all.err),
        (&run(&[]).out, &run(&["--trace", "--jobs", "7"]).err)
    );
    assert!(all.err.lines().count() > 500 && all.err.lines().all(|line| line.len() < 160));
    let some = run(&[
        "--trace-json",
        "--trace-actor",
        "Silo(2)",
        "--trace-record",
        "1",
        "--trace-from",
        "20",
        "--trace-until",
        "90",
    ]);
    assert!(some.err.lines().count() >= 4);
    for event in some
        .err
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
    {
        assert!(
            event["records"] == "1" && (event["to"] == "Silo(2)" || event["from"] == "Silo(2)"),
            "{event}"
        );
        assert!((20.0..=90.0).contains(&event["time_ms"].as_f64().unwrap()));
    }
}

#[test]
fn pinning_adds_or_refreshes_a_digest_and_keeps_the_rest() {
    let small = SCENARIO.replace("eyes: 150", "eyes: 5");
    let rate = "Rate(label: \"genuine\", at_least: 0.5)";
    let lists = [
        String::new(),
        "expect: [],".into(),
        format!("expect: [{rate}],"),
        format!("expect: [\n{rate},\nDigest(\"old\"), // Why.\n],"),
        format!("expect: [\n{rate}],"),
    ];
    for list in lists {
        let text = format!(
            "\u{feff}{}",
            small
                .replace("    steps", &format!("{list}\n    steps"))
                .replace('\n', "\r\n")
        );
        let folder = with_scenario(&text);
        assert_eq!(irisilo(folder.path(), &["pin", "."]).status, 0);
        let pinned = read(folder.path(), "mine.ron");
        assert!(
            pinned.starts_with("\u{feff}// Mine.") && pinned.matches("Digest(").count() == 1,
            "{pinned}"
        );
        assert_eq!(
            (pinned.matches('\n').count(), pinned.contains("// Why.")),
            (pinned.matches("\r\n").count(), list.contains("// Why."))
        );
        irisilo::test_scenarios(folder.path());
        fs::write(
            folder.path().join("mine.ron"),
            pinned.replace("silos: 4", "silos: 5"),
        )
        .unwrap();
        assert!(std::panic::catch_unwind(|| irisilo::test_scenarios(folder.path())).is_err());
    }
    let failing = small.replace(
        "    steps",
        "expect: [Rate(label: \"genuine\", at_most: 0)], steps",
    );
    let folder = with_scenario(&failing);
    assert_eq!(
        (
            irisilo(folder.path(), &["pin", "mine.ron"]).status,
            read(folder.path(), "mine.ron")
        ),
        (1, failing)
    );
}

#[test]
fn slips_of_typing_and_pasting_are_named() {
    let title = |title: &str| SCENARIO.replace("\"Mine\"", title);
    let utf16: Vec<u8> = SCENARIO.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (text, cause) in [
        (title("\"Mine”").into_bytes(), "this curly quote"),
        (
            format!("```ron\n{SCENARIO}\n```\n").into(),
            "Markdown code fence",
        ),
        (format!("{SCENARIO}\n```\n").into(), "Markdown code fence"),
        (
            SCENARIO.replace("eyes: 150", "eyes: 1e3").into(),
            "write 1000",
        ),
        (
            SCENARIO.replace("eyes: 150", "eyes: 2.5E4").into(),
            "write 25000",
        ),
        (utf16, "save the scenario as UTF-8"),
        (
            br#"Scenario(population: Files(path: "~/eyes"), schemes: [Whole()], steps: [Enrol()])"#
                .into(),
            "`~` isn't expanded",
        ),
        (
            b"Scenario(population: Synthetic(eyes: 1), schemes: [Whole()], steps: [Enrol()])"
                .into(),
            "at least two enrolled eyes",
        ),
    ] {
        let folder = with_scenario("");
        fs::write(folder.path().join("mine.ron"), text).unwrap();
        refuses(folder.path(), &["check", "mine.ron"], cause);
    }
    let folder = with_scenario(&title("\"A “quoted” word\""));
    assert_eq!(irisilo(folder.path(), &["check", "mine.ron"]).status, 0);
}

#[cfg(unix)]
#[test]
fn a_files_name_stays_on_its_line_in_every_command() {
    let folder = with_scenario("");
    let named = |ending: &str| format!("a\nFORGED \u{1b}[2J{ending}");
    let small = r#"Scenario(population: Synthetic(eyes: 2, captures: 2), schemes: [Whole()], steps: [Enrol(), Genuine(label: "g")]"#;
    for (ending, rest) in [
        (".ron", ")"),
        ("-fails.ron", r#", expect: [Rate(label: "g", at_most: 0)])"#),
        ("-bad.ron", ", x)"),
    ] {
        fs::write(folder.path().join(named(ending)), format!("{small}{rest}")).unwrap();
    }
    for line in [
        "check @.ron",
        "check @-bad.ron",
        "run @-fails.ron",
        "run @-none.ron",
        "run @.ron --out @",
        "run @-fails.ron --out @",
        "run @.ron --population @-none",
        "run @.ron --shard 0/2 --out @-0",
        "merge @-0 @-0 --out m",
        "merge @-0 --out @-m",
        "replay @",
        "replay @-0",
        "pin @.ron @-fails.ron",
        "explore @.ron --runs 1",
        "explore skipped-silo --out @-found.ron",
        "explore skipped-silo --out @.ron",
        "new @-new.ron",
        "new @-new.ron",
        "export @.ron --out @.npz",
        "export @.ron --out @.npz",
        "inspect @.npz",
        "compare @.npz#0 @.npz#1",
        "compare @.npz @.npz",
        "encode @ --out e.npz",
        "submit @.ron --shards 2 --out @",
        "list @",
        "run @.ron --seed @",
    ] {
        let args: Vec<String> = line
            .split(' ')
            .map(|word| word.strip_prefix('@').map_or(word.into(), named))
            .collect();
        let finished = irisilo(
            folder.path(),
            &Vec::from_iter(args.iter().map(String::as_str)),
        );
        let said = finished.out + &finished.err;
        assert!(
            !said.contains("\nFORGED") && !said.contains('\u{1b}'),
            "{line}:\n{said}"
        );
    }
}
