//! The answer, in plain sentences.

mod attacks;
mod audit;
mod scheme;
mod trials;

use scheme::{UNUSABLE_FNMR, about};

use super::study::{Group, Study, most_accepted};
use super::text::{exact_percent, one_line, percent, plural, some_of};
use super::{ranking, situation};
use crate::scenario::{Kind, Results, Risk, Standing};

/// With more schemes than this, only the best and the worst get a paragraph.
const MAX_SCHEMES: usize = 4;
/// The most incidents that are held against the risk limit in words. The ranking has all.
const MAX_INCIDENTS: usize = 10;

pub struct Paragraph {
    /// What it is about.
    pub subject: String,
    pub sentences: Vec<String>,
    /// The incident that broke the most records, if it is about one scheme.
    pub risk: Option<Risk>,
    /// Whether it tells of a failure.
    pub is_alarm: bool,
}

/// A scheme's place, and its rows.
type Ranked<'a> = (&'a Standing, &'a Group<'a>);

pub fn verdict<'a>(study: &'a Study<'a>) -> Vec<Paragraph> {
    let standings = study.ranking();
    let of_scheme = |(subject, scheme): (String, &Group)| {
        let standing = study
            .results
            .ranking
            .iter()
            .find(|standing| standing.scheme == scheme.outline().scheme);
        let tried = standing
            .iter()
            .flat_map(|standing| &standing.incidents)
            .filter(|risk| risk.broken.is_some());
        let risk = tried
            .max_by(|a, b| a.worst_share().total_cmp(&b.worst_share()))
            .cloned();
        Paragraph {
            risk,
            ..Paragraph::of(subject, about(scheme))
        }
    };
    let schemes = featured(study, &standings).into_iter().map(of_scheme);
    let mut paragraphs: Vec<Paragraph> =
        comparison(&standings).into_iter().chain(schemes).collect();
    paragraphs.extend(audit::paragraphs(study));
    if paragraphs.is_empty() {
        paragraphs.push(Paragraph::of(
            "No result",
            ["This scenario has no step that makes a trial.".into()],
        ));
    }
    paragraphs.extend(
        study
            .risk_limit()
            .map(|limit| against_limit(study, &standings, limit)),
    );
    if study.combinations() > 1 {
        let text = format!(
            "Each figure above is the worst of {} combinations.",
            study.combinations()
        );
        paragraphs.push(Paragraph::of("Sweep", [text]));
    }
    paragraphs.extend(checks(study.results));
    paragraphs
}

impl Paragraph {
    fn of(subject: impl Into<String>, sentences: impl IntoIterator<Item = String>) -> Self {
        let sentences = sentences
            .into_iter()
            .map(|sentence| one_line(&sentence))
            .collect();
        Self {
            subject: subject.into(),
            sentences,
            risk: None,
            is_alarm: false,
        }
    }
}

fn comparison(standings: &[Ranked]) -> Option<Paragraph> {
    let &[first, .., last] = standings else {
        return None;
    };
    let is_untried =
        |(standing, _): Ranked| standing.incidents.iter().any(|risk| risk.broken.is_none());
    if first.0.rank == last.0.rank || is_untried(first) {
        return None;
    }
    let leaders = standings.iter().filter(|(standing, _)| standing.rank == 1);
    let leaders: Vec<String> = leaders.map(|(_, scheme)| scheme.name.clone()).collect();
    let verb = if leaders.len() == 1 { "ranks" } else { "rank" };
    let figures = |(standing, scheme): Ranked| {
        let broken = match standing.mean_risk {
            0.0 => "no record was broken".into(),
            risk if standing
                .incidents
                .iter()
                .any(|risk| risk.unknown > Some(0.0)) =>
            {
                format!(
                    "{} of the records were broken or got no decision",
                    percent(risk)
                )
            }
            risk => format!("{} of the records were broken", percent(risk)),
        };
        let average = match standing.incidents.len() {
            1 => String::new(),
            incidents => format!(", on average over {incidents} incidents"),
        };
        let fnmr = ranking::fnmr(standing, scheme)
            .map(|fnmr| format!(", at an FNMR of {}", percent(fnmr)));
        format!("{broken}{average}{}", fnmr.unwrap_or_default())
    };
    let mut sentences = vec![format!(
        "{} {verb} first of {}: {}.",
        some_of(&leaders),
        standings.len(),
        figures(first)
    )];
    let highs = first.0.incidents.iter().filter_map(|risk| risk.high);
    let at_worst =
        highs.sum::<f64>() / first.0.incidents.len() as f64 + first.0.failed_logins.unwrap_or(0.0);
    let close = standings
        .iter()
        .filter(|(other, _)| other.rank > 1 && other.cost() <= at_worst)
        .count();
    if close > 0 {
        sentences.push(format!(
            "Its lead over {} is within its own intervals.",
            plural(close as u64, "other scheme")
        ));
    }
    sentences.push(match is_untried(last) {
        true => format!(
            "{} ranks last, and was not attacked in every incident.",
            last.1.name
        ),
        false => format!("{} ranks last: {}.", last.1.name, figures(last)),
    });
    if first.0.incidents.iter().any(|risk| !risk.strongest) {
        sentences.push("Strongest() did not meet every incident, so this order holds only against the attacks that were named.".into());
    }
    Some(Paragraph::of("Ranking", sentences))
}

fn featured<'a>(study: &'a Study<'a>, standings: &[Ranked<'a>]) -> Vec<(String, &'a Group<'a>)> {
    let all = study.schemes.len();
    if all <= MAX_SCHEMES {
        return study
            .schemes
            .iter()
            .map(|scheme| (scheme.name.clone(), scheme))
            .collect();
    }
    let titled =
        |title: &str, scheme: &'a Group<'a>| (format!("{title} of {all}, {}", scheme.name), scheme);
    if let [first, .., last] = standings {
        let joint = |of: &Standing| {
            standings
                .iter()
                .filter(|(other, _)| other.rank == of.rank)
                .count()
                > 1
        };
        return vec![
            titled(
                if joint(first.0) {
                    "Joint first"
                } else {
                    "First"
                },
                first.1,
            ),
            titled(if joint(last.0) { "Joint last" } else { "Last" }, last.1),
        ];
    }
    let worst = |title, figure: fn(&Group) -> Option<f64>| {
        let figures = study
            .schemes
            .iter()
            .filter_map(|scheme| Some((figure(scheme)?, scheme)));
        figures
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, scheme)| titled(title, scheme))
    };
    let extremes = [
        worst("Highest FNMR", |scheme| Some(scheme.worst_genuine(0)?.1)),
        worst("Highest FMR", |scheme| {
            Some(most_accepted(scheme.tried(Kind::Impostor, 0))?.1.share())
        }),
    ];
    let extremes: Vec<_> = extremes.into_iter().flatten().collect();
    if extremes.is_empty() {
        vec![titled("One", &study.schemes[0])]
    } else {
        extremes
    }
}

fn against_limit(study: &Study, standings: &[Ranked], limit: f64) -> Paragraph {
    let subject = format!("Risk limit of {}", exact_percent(limit));
    let Some((first, _)) = standings.first() else {
        return Paragraph::of(
            subject,
            ["No attack was tried, so no scheme is shown to meet it.".into()],
        );
    };
    let names = |holds: &dyn Fn(Ranked) -> bool, with_fnmr: bool| {
        let name = |&(standing, scheme): &Ranked| match ranking::fnmr(standing, scheme)
            .filter(|_| with_fnmr)
        {
            Some(fnmr) => format!("{} (FNMR {})", scheme.name, percent(fnmr)),
            None => scheme.name.clone(),
        };
        let names: Vec<String> = standings
            .iter()
            .filter(|&&ranked| holds(ranked))
            .map(name)
            .collect();
        (!names.is_empty()).then(|| some_of(&names))
    };
    let or_none = |names: Option<String>| names.unwrap_or_else(|| "no scheme".into());
    let always = or_none(names(
        &|(standing, _)| standing.meets_limit == Some(true),
        true,
    ));
    let mut sentences = vec![format!(
        "Met in every incident, judged on the upper end for the share of records broken: {always}."
    )];
    if let Some(unknown) = names(&|(standing, _)| standing.meets_limit.is_none(), false) {
        sentences.push(format!("Only Strongest() can show that it is met, and that was not tried in every incident: {unknown}."));
    }
    let is_unusable = |(standing, _): Ranked| {
        standing.failed_logins >= Some(UNUSABLE_FNMR)
            && standing
                .incidents
                .iter()
                .any(|risk| risk.meets_limit == Some(true))
    };
    if let Some(unusable) = names(&is_unusable, false) {
        sentences.push(format!(
            "Meeting it shows nothing where half or more of genuine logins fail: {unusable}."
        ));
    }
    for (at, risk) in first
        .incidents
        .iter()
        .enumerate()
        .filter(|_| first.incidents.len() > 1)
        .take(MAX_INCIDENTS)
    {
        let met = or_none(names(
            &|(standing, _)| standing.incidents[at].meets_limit == Some(true),
            false,
        ));
        sentences.push(format!(
            "Met in \"{}\": {met}.",
            situation::heading(&risk.labels, risk.servers)
        ));
    }
    let mut found = study
        .schemes
        .iter()
        .flat_map(|scheme| &scheme.incidents)
        .filter_map(|incident| incident.broken);
    if let Some(clean) =
        found.find(|found| found.broken + found.unknown == 0 && found.interval.high > limit)
    {
        let eyes = plural(clean.eyes as u64, "eye");
        sentences.push(format!(
            "On {eyes}, even an attack that never gets in can't be shown to meet it; use more eyes."
        ));
    }
    Paragraph::of(subject, sentences)
}

/// What the checkers found, and how the expectations fared.
fn checks(results: &Results) -> Vec<Paragraph> {
    let violations = results.violations.iter().map(|found| {
        let (check, times) = (found.check, plural(found.count, "time"));
        let mut text = format!(
            "{check:?} in scheme {}, {times}; first {}.",
            found.scheme, found.first
        );
        if !found.expected {
            text += &format!(
                " A study of an unsafe design can put `Violation(of: {check:?})` in `expect`."
            );
        }
        let subject = if found.expected {
            "As expected"
        } else {
            "VIOLATION"
        };
        Paragraph {
            is_alarm: true,
            ..Paragraph::of(subject, [text])
        }
    });
    let failures = results.expectations.iter().filter_map(|finding| {
        let text = format!("{}: {}.", finding.expectation, finding.reason.as_ref()?);
        Some(Paragraph {
            is_alarm: true,
            ..Paragraph::of("FAILED", [text])
        })
    });
    let (held, all) = (
        results
            .expectations
            .iter()
            .filter(|finding| finding.passed)
            .count(),
        results.expectations.len(),
    );
    let tally = if all == 0 {
        "No expectations.".into()
    } else {
        format!("{held} of {all} expectations hold.")
    };
    violations
        .chain(failures)
        .chain([Paragraph::of("Checks", [tally])])
        .collect()
}
