//! What a run says of one scheme.

use crate::report::incident::Incident;
use crate::report::study::{Group, Study, interval, most_accepted, upper_bound};
use crate::report::text::{count, list, percent, plural, some_of};
use crate::scenario::{Basis, Kind, Row, Step};

/// From this FNMR on, a system that keeps attackers out may just be keeping everyone out.
pub const UNUSABLE_FNMR: f64 = 0.5;

pub fn about(study: &Study, scheme: &Group) -> Vec<String> {
    let idle = scheme
        .rows
        .iter()
        .copied()
        .filter(|row| row.kind == Kind::Attack && row.trials == 0);
    let mut idle: Vec<&Row> = idle.collect();
    idle.sort_by_key(|row| &row.label);
    idle.dedup_by_key(|row| &row.label);
    let strongest = study.strongest(scheme);
    let mut sentences = match (strongest, idle.first()) {
        (Some((incident, row)), _) => {
            let mut sentences = attack(scheme, incident, row);
            sentences.extend(other_rules(study, scheme, row));
            sentences.extend(wolf(row));
            sentences.extend(key_search(scheme));
            sentences.extend(remedy(study, scheme));
            let labels: Vec<String> = idle
                .iter()
                .map(|row| format!("\"{}\"", row.label))
                .collect();
            sentences.extend(
                (!idle.is_empty()).then(|| format!("Not tried on it: {}.", some_of(&labels))),
            );
            sentences
        }
        (None, Some(row)) => vec![format!(
            "No attack could be tried, which does not show that it is safe: {}.",
            row.reason.as_deref().unwrap_or("there were no trials")
        )],
        (None, None)
            if scheme
                .rows
                .iter()
                .any(|row| matches!(row.kind, Kind::Link | Kind::Trawl)) =>
        {
            vec!["No attack on a chosen victim was tried.".into()]
        }
        (None, None)
            if study
                .results
                .scenario
                .as_ref()
                .is_some_and(|scenario| has_lie(&scenario.steps)) =>
        {
            vec![
                "No forgery was tried, so this run shows only what lying silos do to ordinary trials.".into(),
            ]
        }
        (None, None) => {
            vec!["No attack was tried, so this run does not say what a breach costs.".into()]
        }
    };
    let rule = strongest.map_or(0, |(incident, _)| incident.rule);
    sentences.extend(linking(scheme));
    sentences.extend(searches(scheme, rule));
    sentences.extend(errors(scheme, rule));
    sentences
}

fn has_lie(steps: &[Step]) -> bool {
    steps.iter().any(|step| match step {
        Step::Repeat { steps, .. } | Step::Meanwhile { steps, .. } => has_lie(steps),
        step => matches!(step, Step::Lie { .. }),
    })
}

fn attack(scheme: &Group, incident: &Incident, row: &Row) -> Vec<String> {
    let (situation, method) = (
        capital(&incident.describe(row.silos)),
        row.method.as_deref().unwrap_or("an attack"),
    );
    let name = format!("{method} in \"{}\"", row.label);
    let queries = row.queries_mean.map_or(String::new(), |mean| {
        format!(", after {mean:.0} queries on average")
    });
    let outcome = if row.accepted == 0 {
        let bound = scheme
            .rows
            .iter()
            .filter(|other| other.kind == Kind::Attack && other.rule == row.rule);
        format!(
            "None of the scenario's attacks got in under the rule in force. {situation}, {name} failed in {}{queries}; \
             on {}, the true rate may still be as high as {}.",
            plural(row.trials, "trial"),
            plural(row.eyes as u64, "eye"),
            percent(
                bound
                    .filter(|other| other.trials > 0)
                    .map(|other| upper_bound(other))
                    .fold(0.0, f64::max)
            ),
        )
    } else {
        let broken = (row.eyes_broken.unwrap_or(0.0) * row.eyes as f64).round() as u64;
        format!(
            "{situation}, the strongest attack tried, {name}, got in {} of the time ({}){queries}{}. It broke {} of {}.",
            percent(row.rate.unwrap_or(0.0)),
            evidence(row),
            against_fmr(row),
            count(broken),
            plural(row.eyes as u64, "eye"),
        )
    };
    let no_fmr = row
        .fmr
        .is_none()
        .then(|| "There is no FMR to hold that against; an `Impostor` step measures it.".into());
    [outcome]
        .into_iter()
        .chain(undecided(row, "count as kept out"))
        .chain(no_fmr)
        .collect()
}

fn evidence(row: &Row) -> String {
    let interval = interval(row).unwrap_or_default();
    format!(
        "{} of {}; 95% interval {interval}",
        count(row.accepted),
        plural(row.trials, "trial")
    )
}

fn against_fmr(row: &Row) -> String {
    match (row.rate, row.fmr) {
        (Some(0.0) | None, _) | (_, None) => String::new(),
        (_, Some(0.0)) => ", against a measured FMR of 0%".into(),
        (Some(rate), Some(fmr)) => {
            let times = rate / fmr;
            let times = match times {
                10.0.. => count(times.round() as u64),
                1.0.. => format!("{times:.1}"),
                _ => format!("{:.2}", times.max(0.01)),
            };
            format!(", {times} times the FMR of {}", percent(fmr))
        }
    }
}

fn undecided(row: &Row, fate: &str) -> Option<String> {
    let (label, undecided) = (&row.label, count(row.unavailable));
    (row.unavailable > 0).then(|| {
        format!(
            "In \"{label}\", {undecided} of {} got no decision, and {fate}.",
            plural(row.trials, "trial")
        )
    })
}

/// The strongest attack after a remedy, beside the strongest just before it, under one rule.
fn remedy(study: &Study, scheme: &Group) -> Option<String> {
    let pairs = study
        .incidents
        .iter()
        .enumerate()
        .filter_map(|(at, later)| {
            let earlier = study.incidents[..at]
                .iter()
                .rfind(|earlier| earlier.precedes_remedy_of(later))?;
            let after = scheme
                .measured(Kind::Attack, earlier.rule)
                .filter(|row| later.labels.contains(&row.label));
            Some((
                later.remedy.as_ref()?,
                later,
                scheme.strongest_in(earlier)?,
                most_accepted(after)?,
            ))
        });
    let (remedy, later, before, after) =
        pairs.max_by(|a, b| a.3.rate.unwrap_or(0.0).total_cmp(&b.3.rate.unwrap_or(0.0)))?;
    let effect = if upper_bound(after) < before.low? {
        "helped"
    } else if after.accepted > 0 && after.rate >= before.rate {
        "did not help"
    } else {
        "made no difference that this run can show"
    };
    let stricter = scheme
        .strongest_in(later)
        .filter(|row| row.rule != after.rule)
        .and_then(|row| {
            Some(format!(
                " Under rule {}, then in force, it was {} ({}).",
                row.rule,
                percent(row.rate?),
                evidence(row)
            ))
        });
    Some(format!(
        "{} {effect}: the rate went from {} in \"{}\" to {} in \"{}\" ({}){}.{}",
        capital(remedy),
        percent(before.rate?),
        before.label,
        percent(after.rate?),
        after.label,
        evidence(after),
        against_fmr(after),
        stricter.unwrap_or_default(),
    ))
}

fn other_rules(study: &Study, scheme: &Group, strongest: &Row) -> Option<String> {
    let others =
        (0..study.rules()).filter(|&rule| rule != strongest.rule && strongest.threshold.is_some());
    let each = others.filter_map(|rule| most_accepted(scheme.measured(Kind::Attack, rule)));
    let mut rows: Vec<&Row> = each.collect();
    rows.sort_by(|a, b| b.rate.unwrap_or(0.0).total_cmp(&a.rate.unwrap_or(0.0)));
    let words = |row: &&Row| {
        let bound = if row.accepted == 0 {
            format!(" (up to {})", percent(upper_bound(row)))
        } else {
            String::new()
        };
        format!(
            "{}{bound} under rule {}",
            percent(row.rate.unwrap_or(0.0)),
            row.rule
        )
    };
    let words: Vec<String> = rows.iter().map(words).collect();
    (!words.is_empty()).then(|| {
        format!(
            "Rule {} was in force; attacks reach {}.",
            strongest.rule,
            some_of(&words)
        )
    })
}

fn wolf(strongest: &Row) -> Option<String> {
    let rate = strongest.wolf_rate.filter(|&rate| rate > 0.0)?;
    let more = if Some(rate) > strongest.rate {
        ", which is more"
    } else {
        ""
    };
    Some(format!(
        "With no leak at all, Wolf() gets in {} of the time{more}.",
        percent(rate)
    ))
}

/// A key that outlasted the attack's budget may not outlast a larger one.
fn key_search(scheme: &Group) -> Option<String> {
    let searches = scheme
        .rows
        .iter()
        .filter_map(|row| Some((row.work_bits?, row)));
    let (bits, row) = searches.min_by(|a, b| a.0.total_cmp(&b.0))?;
    let about = match row.work_basis? {
        Basis::Measured => "about",
        Basis::Extrapolated => "an estimated",
        Basis::AtLeast => "at least",
    };
    Some(format!(
        "In \"{}\", finding a {}-bit key takes {about} 2^{bits:.0} guesses.",
        row.label, row.key_bits?
    ))
}

fn linking(scheme: &Group) -> Option<String> {
    let row = scheme.most_linkable()?;
    Some(format!(
        "Two leaked enrolments have a linkability of {:.2}, where 1 tells every eye apart and chance gives {:.2}.",
        row.linkability?, row.linkability_floor?
    ))
}

/// One-to-many searches, each kind at its worst.
fn searches(scheme: &Group, rule: usize) -> Vec<String> {
    let trawl = most_accepted(scheme.measured(Kind::Trawl, rule)).and_then(|row| {
        let (rate, records) = (percent(row.rate?), plural(row.records as u64, "record"));
        Some(format!(
            "A forgery tried on all {records} at once got in {rate} of the time ({}).",
            evidence(row)
        ))
    });
    let worst = |figure: fn(&Row) -> Option<f64>| {
        scheme
            .measured(Kind::Identify, rule)
            .filter_map(figure)
            .reduce(f64::max)
            .map(percent)
    };
    let search = worst(|row| row.fnir).zip(worst(|row| row.fpir)).map(|(fnir, fpir)| {
        format!(
            "Searches of the gallery missed {fnir} of users (FNIR), and {fpir} matched another eye (FPIR)."
        )
    });
    trawl.into_iter().chain(search).collect()
}

/// What ordinary users and strangers meet, each at its worst.
fn errors(scheme: &Group, rule: usize) -> Vec<String> {
    let (genuine, impostor) = (
        scheme.worst_genuine(rule),
        most_accepted(scheme.measured(Kind::Impostor, rule)),
    );
    let place = |row: &Row| {
        let is_alone = scheme
            .measured(row.kind, rule)
            .all(|other| other.label == row.label);
        if is_alone {
            String::new()
        } else {
            format!(" in \"{}\"", row.label)
        }
    };
    let refused = genuine.and_then(|row| {
        let bound = format!(" (up to {})", percent(1.0 - row.low?));
        let bound = if row.unavailable == 0 {
            &bound
        } else {
            " that got a decision"
        };
        Some(format!(
            "turned away {} of genuine logins{bound}{}",
            percent(row.fnmr?),
            place(row)
        ))
    });
    let admitted = impostor.and_then(|row| {
        Some(format!(
            "let in {} of impostors (up to {}){}",
            percent(row.rate?),
            percent(upper_bound(row)),
            place(row)
        ))
    });
    let parts: Vec<String> = refused.into_iter().chain(admitted).collect();
    let sentence = (!parts.is_empty()).then(|| format!("The system {}.", list(&parts)));
    let unusable = genuine
        .filter(|row| row.fnmr >= Some(UNUSABLE_FNMR))
        .map(|_| {
            "With half or more of its own users turned away, keeping attackers out shows nothing."
                .into()
        });
    let nothing = scheme
        .rows
        .iter()
        .all(|row| row.trials == 0)
        .then(|| "No trial took place.".into());
    let share_undecided = |row: &&Row| row.unavailable as f64 / row.trials as f64;
    let outage = scheme
        .measured(Kind::Genuine, rule)
        .max_by(|a, b| share_undecided(a).total_cmp(&share_undecided(b)));
    let undecided = outage.and_then(|row| undecided(row, "those users stayed out"));
    sentence
        .into_iter()
        .chain(unusable)
        .chain(undecided)
        .chain(nothing)
        .collect()
}

fn capital(text: &str) -> String {
    let mut letters = text.chars();
    letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters)
        .collect()
}
