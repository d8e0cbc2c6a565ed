//! The manual's scenarios and commands run, and its reference is complete.

use std::fs;
use std::path::{Path, PathBuf};

use irisilo::scenario::{Options, Scenario};
use tempfile::tempdir;

use crate::drawn_eye::DrawnEye;
use crate::harness::{choices, irisilo, run};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(root().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let pages = docs
        .chain([root().join("README.md")])
        .filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    pages
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

fn page(name: &str) -> String {
    fs::read_to_string(root().join(name)).unwrap()
}

/// Each fenced block in a language, with the prose before it.
fn blocks<'a>(page: &'a str, language: &str) -> Vec<(&'a str, &'a str)> {
    let parts: Vec<&str> = page.split("```").collect();
    let block =
        |pair: &[&'a str]| Some((pair[0], pair[1].strip_prefix(language)?.strip_prefix('\n')?));
    parts.chunks_exact(2).filter_map(block).collect()
}

#[test]
fn every_scenario_in_the_manual_passes() {
    let mut whole = 0;
    for (path, page) in pages() {
        for (_, block) in blocks(&page, "ron") {
            if block.contains("Scenario(")
                && !block.contains("Custom(")
                && !block.contains("Files(")
            {
                let results =
                    Scenario::parse(block).and_then(|scenario| scenario.run(&Options::default()));
                assert!(
                    results.is_ok_and(|results| results.passed),
                    "{}:\n{block}",
                    path.display()
                );
                whole += 1;
            } else if block.contains("Scenario(") {
                Scenario::parse(block).unwrap();
            }
        }
    }
    assert!(whole >= 4);
}

/// Other pages' commands need real eyes, or measure at length; those are only parsed.
#[test]
fn the_commands_in_the_manual_run() {
    for (path, page) in pages() {
        let folder = tempdir().unwrap();
        let is_run = ["tutorial.md", "faults.md", "cluster.md"]
            .iter()
            .any(|name| path.ends_with(name));
        for (prose, block) in blocks(&page, "ron") {
            if let Some((_, name)) = prose.rsplit_once("Save this as `") {
                let file = folder.path().join(name.split('`').next().unwrap());
                fs::create_dir_all(file.parent().unwrap())
                    .and_then(|()| fs::write(file, block))
                    .unwrap();
            }
        }
        for (eye, capture) in (1..=8)
            .flat_map(|eye| [(eye, 1), (eye, 2)])
            .filter(|_| path.ends_with("tutorial.md"))
        {
            let file = folder
                .path()
                .join(format!("photos/{eye:03}/L/{capture}.png"));
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            DrawnEye::new(eye, capture).draw().save(file).unwrap();
        }
        for line in blocks(&page, "sh")
            .into_iter()
            .flat_map(|(_, block)| block.lines())
        {
            let Some(words) = line.strip_prefix("irisilo ").and_then(shlex::split) else {
                continue;
            };
            let words = words
                .iter()
                .map(String::as_str)
                .take_while(|word| ![">", "|"].contains(word));
            let finished = irisilo(
                folder.path(),
                &words
                    .chain((!is_run).then_some("--help"))
                    .collect::<Vec<_>>(),
            );
            assert_eq!(
                finished.status,
                0,
                "{}: {line}\n{}",
                path.display(),
                finished.err
            );
        }
    }
}

#[test]
fn the_reference_names_every_field_step_scheme_and_attack() {
    let slots = [
        "nonesuch: 0",
        "steps: [Nonesuch()]",
        "schemes: [Nonesuch()]",
        "schemes: [Split(nonesuch: 0)]",
        "steps: [Attack(method: Nonesuch())]",
        "schemes: [Shared(reveal: Nonesuch)]",
        "rules: [Rule(metric: Nonesuch)]",
        "expect: [Nonesuch()]",
        "expect: [Rate(of: Nonesuch)]",
    ];
    let names = |slots: &[&str]| {
        slots
            .iter()
            .flat_map(|slot| choices(slot))
            .collect::<Vec<_>>()
    };
    let results = run(
        r#"population: Synthetic(eyes: 2), schemes: [Whole()], steps: [Enrol(), Genuine(label: "g")]"#,
    );
    let columns = irisilo::report::csv(&results)
        .lines()
        .next()
        .unwrap()
        .split(',')
        .map(Into::into)
        .collect();
    let lists = [
        ("docs/scenarios.md", names(&slots)),
        (
            "docs/defences.md",
            names(&["defences: Defences(nonesuch: 0)"]),
        ),
        (
            "docs/population.md",
            names(&["population: Synthetic(nonesuch: 0)"]),
        ),
        (
            "docs/faults.md",
            names(&["expect: [Violation(of: Nonesuch)]"]),
        ),
        ("docs/results.md", columns),
    ];
    for (name, names) in lists {
        let page = page(name);
        let is_named = |name: &&String| {
            ["`", "(", ":"]
                .iter()
                .any(|after| page.contains(&format!("`{name}{after}")))
        };
        let missing: Vec<_> = names.iter().filter(|name| !is_named(name)).collect();
        assert!(
            names.len() > 3 && missing.is_empty(),
            "{name} lacks {missing:?}"
        );
    }
}

#[test]
fn every_link_leads_somewhere_and_the_readme_lists_every_page() {
    for (path, text) in pages() {
        let name = path.file_name().unwrap().to_str().unwrap();
        assert!(
            name == "README.md" || page("README.md").contains(&format!("(docs/{name})")),
            "{name} is not listed"
        );
        for link in text
            .split("](")
            .skip(1)
            .map(|rest| rest.split(')').next().unwrap())
            .filter(|link| !link.contains("://"))
        {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                path.clone()
            } else {
                path.with_file_name(file)
            };
            assert!(target.exists(), "{name}: {link}");
            let anchor = |line: &str| {
                line.trim_start_matches(['#', ' '])
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
            };
            assert!(
                heading.is_empty()
                    || fs::read_to_string(target)
                        .unwrap()
                        .lines()
                        .any(|line| anchor(line) == heading),
                "{name}: {link}"
            );
        }
    }
}
