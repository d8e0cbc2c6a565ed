//! The answer, in plain sentences.

mod scheme;

use scheme::{UNUSABLE_FNMR, about};

use super::ranking::{Standing, standings};
use super::study::{Group, Study, most_accepted};
use super::text::{exact_percent, one_line, percent, plural, some_of};
use crate::scenario::{Kind, Results};

/// With more schemes than this, only the best and the worst get a paragraph.
const MAX_SCHEMES: usize = 4;
/// The most incidents that are held against the risk limit in words. The ranking has all.
const MAX_INCIDENTS: usize = 10;

pub struct Paragraph {
    /// What it is about.
    pub subject: String,
    pub sentences: Vec<String>,
    /// How often the strongest attack got in, if it is about one scheme.
    pub risk: Option<f64>,
    /// Whether it tells of a failure.
    pub is_alarm: bool,
}

pub fn verdict(study: &Study) -> Vec<Paragraph> {
    let standings = standings(study);
    let of_scheme = |(subject, scheme)| Paragraph {
        risk: study
            .strongest(scheme)
            .and_then(|(_, row)| Some(row.rate?.max(row.wolf_rate.unwrap_or(0.0)))),
        ..Paragraph::of(subject, about(study, scheme))
    };
    let schemes = featured(study, &standings).into_iter().map(of_scheme);
    let mut paragraphs: Vec<Paragraph> =
        comparison(&standings).into_iter().chain(schemes).collect();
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

fn comparison(standings: &[Standing]) -> Option<Paragraph> {
    let [first, .., last] = standings else {
        return None;
    };
    let is_untried = |standing: &Standing| standing.risks.iter().any(|risk| risk.rate.is_none());
    if first.rank == last.rank || is_untried(first) {
        return None;
    }
    let leaders = standings.iter().filter(|standing| standing.rank == 1);
    let leaders: Vec<String> = leaders
        .map(|standing| standing.scheme.name.clone())
        .collect();
    let (verb, mean) = (
        if leaders.len() == 1 { "ranks" } else { "rank" },
        percent(first.mean_risk()),
    );
    let fnmr = |standing: &Standing| {
        standing.fnmr.map_or(String::new(), |fnmr| {
            format!(", at an FNMR of {}", percent(fnmr))
        })
    };
    let incidents = first.risks.len();
    let average = if incidents > 1 {
        format!(", on average over {incidents} incidents")
    } else {
        String::new()
    };
    let lead = format!(
        "{} {verb} first of {}: attacks got in {mean} of the time{average}{}.",
        some_of(&leaders),
        standings.len(),
        fnmr(first)
    );
    let tail = if is_untried(last) {
        format!(
            "{} ranks last, and was not attacked in every incident.",
            last.scheme.name
        )
    } else {
        format!(
            "{} ranks last, with {}{}.",
            last.scheme.name,
            percent(last.mean_risk()),
            fnmr(last)
        )
    };
    let is_close = |other: &&Standing| other.rank > 1 && other.might_beat(first);
    let close = standings.iter().filter(is_close).count() as u64;
    let doubt = (close > 0).then(|| {
        format!(
            "Its lead over {} is within its own intervals.",
            plural(close, "other scheme")
        )
    });
    Some(Paragraph::of(
        "Ranking",
        [lead].into_iter().chain(doubt).chain([tail]),
    ))
}

fn featured<'a>(study: &'a Study<'a>, standings: &[Standing<'a>]) -> Vec<(String, &'a Group<'a>)> {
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
                .filter(|other| other.rank == of.rank)
                .count()
                > 1
        };
        return vec![
            titled(
                if joint(first) { "Joint first" } else { "First" },
                first.scheme,
            ),
            titled(if joint(last) { "Joint last" } else { "Last" }, last.scheme),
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
        worst("Highest FNMR", |scheme| scheme.worst_genuine(0)?.fnmr),
        worst("Highest FMR", |scheme| {
            most_accepted(scheme.measured(Kind::Impostor, 0))?.rate
        }),
    ];
    let extremes: Vec<_> = extremes.into_iter().flatten().collect();
    if extremes.is_empty() {
        vec![titled("One", &study.schemes[0])]
    } else {
        extremes
    }
}

fn against_limit(study: &Study, standings: &[Standing], limit: f64) -> Paragraph {
    let subject = format!("Risk limit of {}", exact_percent(limit));
    if standings.is_empty() {
        return Paragraph::of(
            subject,
            ["No attack was tried, so no scheme is shown to meet it.".into()],
        );
    }
    let meeting = |holds: &dyn Fn(&Standing) -> bool, with_fnmr: bool| {
        let name = |standing: &Standing| match standing.fnmr.filter(|_| with_fnmr) {
            Some(fnmr) => format!("{} (FNMR {})", standing.scheme.name, percent(fnmr)),
            None => standing.scheme.name.clone(),
        };
        let names: Vec<String> = standings
            .iter()
            .filter(|standing| holds(standing))
            .map(name)
            .collect();
        if names.is_empty() {
            "no scheme".into()
        } else {
            some_of(&names)
        }
    };
    let always = meeting(
        &|standing| standing.risks.iter().all(|risk| risk.meets(limit)),
        true,
    );
    let each = study
        .incidents
        .iter()
        .enumerate()
        .filter(|_| study.incidents.len() > 1)
        .map(|(at, incident)| {
            let names = meeting(&|standing| standing.risks[at].meets(limit), false);
            format!("Met in \"{}\": {names}.", incident.name())
        });
    let mut sentences = vec![format!(
        "Met in every incident, judged on the interval's upper end: {always}."
    )];
    let unusable = standings.iter().filter(|standing| {
        standing.fnmr >= Some(UNUSABLE_FNMR) && standing.risks.iter().any(|risk| risk.meets(limit))
    });
    let unusable: Vec<String> = unusable
        .map(|standing| standing.scheme.name.clone())
        .collect();
    sentences.extend((!unusable.is_empty()).then(|| {
        format!(
            "Meeting it shows nothing where half or more of genuine logins fail: {}.",
            some_of(&unusable)
        )
    }));
    sentences.extend(each.take(MAX_INCIDENTS));
    let mut clean = study
        .results
        .rows
        .iter()
        .filter(|row| row.kind == Kind::Attack && row.accepted == 0);
    if let Some(row) = clean.find(|row| row.high > Some(limit)) {
        let eyes = plural(row.eyes as u64, "eye");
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
