//! The report as one page, which needs no other file and no network.

mod tables;
mod threshold;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::exhibits::{Exhibits, MAX_CASES, MAX_RULES};
use super::figure::Figure;
use super::ranking;
use super::scores::{MAX_LABELS, MAX_PANELS};
use super::study::Study;
use super::table::footnotes;
use super::text::{count, one_line, plural, printable};
use super::verdict::verdict;
use crate::scenario::{Eyes, Results, Risk, Scenario};

const POLICY: &str =
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

pub fn page(study: &Study, exhibits: &Exhibits) -> String {
    let results = study.results;
    let title = if results.title.trim().is_empty() {
        "irisilo report".into()
    } else {
        one_line(&results.title)
    };
    let sections = sections(study, exhibits);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                link rel="icon" href="data:,";
                title { (title) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                header {
                    h1 { (title) }
                    p.muted { (setting(study)) }
                }
                main {
                    (answer(study))
                    nav { @for (id, heading, _) in &sections { a href={ "#" (id) } { (heading) } } }
                    @for (id, heading, body) in &sections { section id=(id) { h2 { (heading) } (body) } }
                }
                footer.muted {
                    "irisilo " (env!("CARGO_PKG_VERSION")) ". Seed " (results.seed) ", digest " code { (results.digest) } ". "
                    code { "irisilo replay" } " on this report's folder runs it again."
                }
                script type="module" { (PreEscaped(include_str!("threshold.js"))) }
            }
        }
    };
    page.into_string()
}

/// Whose eyes, and how much was done.
fn setting(study: &Study) -> String {
    let rows = &study.results.rows;
    let populations = study
        .results
        .scenario
        .iter()
        .flat_map(Scenario::populations);
    let synthetic: Vec<bool> = populations
        .map(|(eyes, _)| matches!(eyes, Eyes::Synthetic(_)))
        .collect();
    let noun = match (synthetic.contains(&true), synthetic.contains(&false)) {
        (true, false) => "synthetic eye",
        (false, true) => "loaded eye",
        _ => "eye",
    };
    let trials = rows
        .iter()
        .filter(|row| row.rule == 0)
        .map(|row| row.trials)
        .sum();
    let eyes = rows.iter().map(|row| row.eyes as u64).max().unwrap_or(0);
    format!(
        "{} · {} · {}",
        plural(study.schemes.len() as u64, "scheme"),
        plural(eyes, noun),
        plural(trials, "trial")
    )
}

fn answer(study: &Study) -> Markup {
    html! {
        section #verdict {
            h2 { "Verdict" @if !study.results.passed { " " span.failed { "This run failed its checks" } } }
            dl {
                @for paragraph in verdict(study) {
                    div.alarm[paragraph.is_alarm] {
                        dt {
                            (paragraph.subject)
                            @if let Some(risk) = paragraph.risk {
                                (badge(&risk))
                            }
                        }
                        dd { @for sentence in &paragraph.sentences { p { (sentence) } } }
                     }
                }
            }
            p.muted {
                "A rate holds for the attacks that were tried, on these eyes: a better attack may exist. "
                "FMR is the share of impostors let in, and FNMR the share of genuine logins turned away. "
                "Intervals treat eyes, not trials, as independent."
            }
            @for note in footnotes(study.results) { p.muted { (note) } }
        }
    }
}

/// The share of records that a scheme's worst incident broke.
fn badge(risk: &Risk) -> Markup {
    let cell = ranking::cell(risk);
    html! {
        span class={ "risk" @if let Some(shade) = cell.shade() { " shade" (shade) } } {
            b { (cell.text) } " of records broken"
        }
    }
}

/// The name, heading and body of each section that has something to show.
fn sections(study: &Study, exhibits: &Exhibits) -> Vec<(&'static str, &'static str, Markup)> {
    let Exhibits {
        ranking,
        attacks,
        trends,
        panels,
        scores,
        pictures,
        story,
    } = exhibits;
    let results = study.results;
    let all = [
        (
            "ranking",
            "Ranking",
            html! { @if let Some(grid) = ranking { (tables::grid(grid)) (tables::incidents(study)) } },
        ),
        (
            "attacks",
            "Every attack",
            html! {
                @for grid in attacks { (tables::grid(grid)) }
                @if !attacks.is_empty() && (study.cases.len() > MAX_CASES || study.rules() > MAX_RULES) {
                    p.muted { "These tables stop at " (MAX_CASES) " cases and " (MAX_RULES) " rules. results.csv has all." }
                }
            },
        ),
        ("curves", "Curves", gallery(trends)),
        (
            "scores",
            "Scores and threshold",
            html! {
                @for (at, (panel, figures)) in panels.iter().zip(scores).enumerate() { (threshold::panel(panel, figures, at < 2)) }
                @if panels.len() == MAX_PANELS || panels.iter().any(|panel| panel.rows.len() == MAX_LABELS) {
                    p.muted { "A report has at most " (MAX_PANELS) " of these, with " (MAX_LABELS) " labels each." }
                }
            },
        ),
        (
            "templates",
            "Templates",
            html! { (gallery(pictures)) @if withholds_templates(results) {
                p.muted { "Loaded templates are real people's, and are pictured only with " code { "--show-real-templates" } "." }
            } },
        ),
        (
            "story",
            "The story of one record",
            html! { @if let Some(story) = story { div.story { (figure(story, html! {})) } } },
        ),
        (
            "details",
            "Details",
            html! {
                details { summary { "Every row (" (count(results.rows.len() as u64)) ")" } (tables::rows(study)) }
                @if let Some(scenario) = &results.scenario {
                    details { summary { "The scenario, with every default" } pre { (printable(&scenario.to_ron())) } }
                }
            },
        ),
    ];
    all.into_iter()
        .filter(|(.., body)| !body.0.is_empty())
        .collect()
}

fn withholds_templates(results: &Results) -> bool {
    results.rows.iter().any(|row| row.bits_known.is_some())
        && results
            .measurements
            .iter()
            .filter_map(|row| row.attack())
            .all(|attack| attack.sample.is_none())
}

fn gallery(figures: &[Figure]) -> Markup {
    html! { @if !figures.is_empty() { div.gallery { @for each in figures { (figure(each, html! {})) } } } }
}

fn figure(figure: &Figure, overlay: Markup) -> Markup {
    html! {
        figure {
            div.drawing role="img" aria-label=(figure.caption) { (PreEscaped(&figure.svg)) (overlay) }
            figcaption { (figure.caption) " " code { "plots/" (figure.name) ".svg" } }
        }
    }
}
