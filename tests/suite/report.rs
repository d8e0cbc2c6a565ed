//! The files of a report. `tests/browser` tries the page in a browser.

use std::collections::BTreeMap;

use irisilo::report::{files, table};
use irisilo::scenario::Results;

use crate::harness::{irisilo, run};

const INCIDENT: &str = r#"schemes: [Split(division: ZDispersion, silos: 4), Split(division: ZDispersion, silos: 8)],
    rules: [Rule(threshold: 0.431)], steps: [Enrol(), Genuine(label: "genuine"), Impostor(label: "impostor"),
    Leak(from: AnySilos(1)), Attack(label: "one", method: Occlusion()),
    Leak(from: AnySilos(1)), Attack(label: "two", method: Occlusion())]"#;

fn written(results: &Results) -> BTreeMap<String, String> {
    files(results)
        .into_iter()
        .map(|(path, text)| (path.to_str().unwrap().into(), text))
        .collect()
}

fn plots(results: &Results) -> Vec<String> {
    let names = written(results).into_keys();
    names
        .filter_map(|name| Some(name.strip_prefix("plots/")?.strip_suffix(".svg")?.into()))
        .collect()
}

fn on_eyes(eyes: usize, rest: &str) -> Results {
    run(&format!(
        "population: Synthetic(eyes: {eyes}, captures: 3), {rest}"
    ))
}

#[test]
fn only_what_was_measured_is_drawn() {
    let all = "attacks-0 det-0 forgery-0 forgery-1 layouts leaked-silos-0 ranking rates-0-modifiedhamming \
               rates-1-modifiedhamming scores-0-modifiedhamming scores-1-modifiedhamming silos-0 story";
    assert_eq!(plots(&on_eyes(8, INCIDENT)).join(" "), all);
    let whole = |steps| {
        on_eyes(
            1,
            &format!(
                "schemes: [Whole()], rules: [Rule(metric: Hamming, threshold: 1)], steps: [{steps}]"
            ),
        )
    };
    assert_eq!(
        plots(&whole(r#"Enrol(), Genuine(label: "g")"#)),
        ["rates-0-hamming", "scores-0-hamming", "story"]
    );
    for empty in [
        whole("Enrol()"),
        whole(r#"Enrol(), Impostor(label: "nobody")"#),
    ] {
        let page = &written(&empty)["report.html"];
        assert!(
            page.contains("Verdict") && !page.contains("NaN") && !page.contains("class=\"panel\"")
        );
    }
}

#[test]
fn refining_and_adaptive_attacks_have_figures_of_their_own() {
    let plots = plots(&run(
        r#"population: Synthetic(eyes: 2, captures: 4, public_eyes: 8), schemes: [Fragile()],
        rules: [Rule(threshold: 0.43)], defences: (reply: Score),
        steps: [Enrol(), Genuine(label: "g"), Attack(label: "a", method: HillClimb(budget: 20))]"#,
    ));
    assert!(
        ["gains-0", "queries-0"]
            .iter()
            .all(|name| plots.contains(&name.to_string())),
        "{plots:?}"
    );
}

#[test]
fn the_page_opens_with_the_verdict_that_the_terminal_ends_with() {
    let results = on_eyes(8, INCIDENT);
    let (page, terminal) = (
        written(&results)["report.html"].replace("&quot;", "\""),
        table(&results),
    );
    let opening = page.split_once("<nav>").unwrap().0;
    let sentences: Vec<&str> = terminal
        .split_once("\nVerdict\n")
        .unwrap()
        .1
        .lines()
        .filter_map(|line| line.strip_prefix("    "))
        .collect();
    assert!(
        sentences.len() >= 4 && sentences.iter().all(|sentence| opening.contains(sentence)),
        "{terminal}"
    );
}

#[test]
fn users_words_stay_text_in_every_file() {
    let words = r"=1+<b onload='x'>&\u{1b}[2J\u{202e}\u{ffff}/../";
    let results = on_eyes(
        8,
        &format!(
            "title: \"{words}\", {}",
            INCIDENT.replace("\"one\"", &format!("\"{words}\""))
        ),
    );
    let mut files = written(&results);
    files.remove("results.json");
    assert!(
        files["report.html"].contains("&lt;b onload")
            && files["plots/attacks-0.svg"].contains("&lt;b")
    );
    assert!(files["results.csv"].contains(",'=1+"));
    for (name, text) in &files {
        assert!(
            name.chars()
                .all(|c| c.is_ascii_alphanumeric() || "-./".contains(c))
                && !name.contains("..")
        );
        assert!(
            name.ends_with(".csv") || !text.contains("<b onload"),
            "{name}"
        );
    }
    for text in files.values().chain([&table(&results)]) {
        assert!(!text.contains(['\u{1b}', '\u{202e}', '\u{ffff}']));
    }
}

#[test]
fn scores_for_pyeer_are_all_there_or_thinned_without_moving_a_rate() {
    const THRESHOLDS: [f64; 5] = [0.3, 0.431, 0.45, 0.47, 0.48];
    let rules = THRESHOLDS
        .map(|threshold| format!("Rule(threshold: {threshold})"))
        .join(", ");
    let results = on_eyes(128, &INCIDENT.replace("Rule(threshold: 0.431)", &rules));
    let files = written(&results);
    for (file, label, lines) in [
        ("0-genuine", "genuine", 256),
        ("1-impostor", "impostor", 20_000),
    ] {
        let text = &files[&format!("pyeer/0-modifiedhamming/{file}.txt")];
        let scores: Vec<f64> = text.lines().map(|line| line.parse().unwrap()).collect();
        assert_eq!(scores.len(), lines);
        for (rule, threshold) in THRESHOLDS.into_iter().enumerate() {
            let row = results
                .rows
                .iter()
                .find(|row| row.label == label && row.rule == rule);
            let rate =
                scores.iter().filter(|&&score| score <= threshold).count() as f64 / lines as f64;
            assert!((rate - row.unwrap().rate.unwrap()).abs() <= 0.5 / 20_000.0);
        }
    }
}

#[test]
fn size_does_not_follow_trials() {
    let size = |eyes| {
        let mut files = written(&on_eyes(eyes, INCIDENT));
        files.retain(|name, _| !name.starts_with("pyeer"));
        files.values().map(String::len).sum::<usize>()
    };
    assert!(size(200) < size(50) * 3 / 2);
}

#[test]
fn the_story_marks_faults_and_leaks_and_stays_short() {
    let results = on_eyes(
        2,
        r#"schemes: [Split(division: Block, silos: 4)], rules: [Rule(threshold: 0.4)],
        steps: [Enrol(), Repeat(times: 9, steps: [Genuine(label: "g")]), Leak(from: Silos([2])), Crash(actor: Silo(1)),
        Genuine(label: "g"), Restart(actor: Silo(1)), Network(loss: 0.2), Repeat(times: 200, steps: [Genuine(label: "g")])]"#,
    );
    let files = written(&results);
    let story = &files["plots/story.svg"];
    for mark in [
        "Query ×4",
        "more times",
        "Leaked Silo(2)",
        "Crash: Silo(1)",
        ": down",
        ": lost",
    ] {
        assert!(story.contains(mark), "{mark}");
    }
    assert!(
        story.matches("<text").count() < 300
            && files["report.html"].contains("later steps are missing")
    );
}

#[test]
fn loaded_templates_are_pictured_only_on_request() {
    let folder = tempfile::tempdir().unwrap();
    let here = folder.path();
    std::fs::write(
        here.join("a.ron"),
        format!("Scenario(population: Synthetic(eyes: 8, captures: 2), {INCIDENT})"),
    )
    .unwrap();
    let layouts = |out: &str, more: &[&str]| {
        assert_eq!(
            irisilo(here, &[&["run", "a.ron", "--out", out], more].concat()).status,
            0
        );
        std::fs::read_to_string(here.join(out).join("plots/layouts.svg")).unwrap()
    };
    assert_eq!(
        irisilo(here, &["export", "a.ron", "--out", "eyes.npz"]).status,
        0
    );
    let hidden = layouts("hidden", &["--population", "eyes.npz"]);
    let shown = layouts(
        "shown",
        &["--population", "eyes.npz", "--show-real-templates"],
    );
    let has_forgery = |out: &str| {
        let page = std::fs::read_to_string(here.join(out).join("report.html")).unwrap();
        (
            here.join(out).join("plots/forgery-0.svg").exists(),
            page.contains("What the attacker knew"),
        )
    };
    assert_eq!(
        [has_forgery("hidden"), has_forgery("shown")],
        [(false, false), (true, true)]
    );
    assert_eq!(hidden, shown);
}
