//! What a run says of one scheme, besides what attacks did to it.

use super::attacks;
use super::trials::{evidence, undecided};
use crate::report::rates;
use crate::report::study::{Group, Tried, most_accepted};
use crate::report::text::{list, percent, plural};
use crate::scenario::Kind;

/// From this FNMR on, a system that keeps attackers out may just be keeping everyone out.
pub const UNUSABLE_FNMR: f64 = 0.5;

pub fn about(scheme: &Group) -> Vec<String> {
    let rule = scheme
        .worst_incident()
        .map_or(0, |incident| incident.situation.rule);
    let mut sentences = attacks::about(scheme);
    sentences.extend(linking(scheme));
    sentences.extend(searches(scheme, rule));
    sentences.extend(errors(scheme, rule));
    sentences.extend(calibration(scheme, rule));
    sentences
}

fn linking(scheme: &Group) -> Option<String> {
    let link = scheme.most_linkable()?;
    Some(format!(
        "Two leaked enrolments have a linkability of {:.2}, where 1 tells every eye apart and chance gives {:.2}.",
        link.d_sys, link.floor
    ))
}

/// One-to-many searches, each kind at its worst.
fn searches(scheme: &Group, rule: usize) -> Vec<String> {
    let trawl = most_accepted(scheme.tried(Kind::Trawl, rule)).map(|tried @ (row, _)| {
        let (rate, records) = (
            rates::accepted(row),
            plural(row.outline().records as u64, "record"),
        );
        format!(
            "For a forgery tried on all {records} at once, the rate of success was {rate} ({}).",
            evidence(tried)
        )
    });
    let errors = scheme
        .tried(Kind::Identify, rule)
        .filter_map(|(row, _)| row.search_errors());
    let search = errors.reduce(|a, b| (a.0.max(b.0), a.1.max(b.1))).map(|(fnir, fpir)| {
        let matched = if fpir > 0.0 { percent(fpir) } else { "none".into() };
        format!("Searches of the gallery missed {} of users (FNIR), and {matched} matched another eye (FPIR).", percent(fnir))
    });
    let mut searches = scheme
        .rows
        .iter()
        .filter(|row| matches!(row.kind(), Kind::Identify | Kind::Trawl));
    let impossible = searches.find_map(|row| {
        Some(format!(
            "\"{}\" made no search: {}.",
            row.label,
            row.measured.reason.as_ref()?
        ))
    });
    trawl.into_iter().chain(search).chain(impossible).collect()
}

/// What ordinary users and strangers meet, each at its worst.
fn errors(scheme: &Group, rule: usize) -> Vec<String> {
    let (genuine, impostor) = (
        scheme.worst_genuine(rule),
        most_accepted(scheme.tried(Kind::Impostor, rule)),
    );
    let place = |(row, _): Tried| {
        let is_alone = scheme
            .tried(row.kind(), rule)
            .all(|(other, _)| other.label == row.label);
        if is_alone {
            String::new()
        } else {
            format!(" in \"{}\"", row.label)
        }
    };
    let refused = genuine.map(|(tried @ (_, rate), fnmr)| {
        let bound = match rate.unavailable {
            0 => format!(" (up to {})", percent(1.0 - rate.interval.low)),
            _ => " that got a decision".into(),
        };
        format!(
            "turned away {} of genuine logins{bound}{}",
            percent(fnmr),
            place(tried)
        )
    });
    let admitted = impostor.map(|tried @ (row, rate)| {
        if rate.decided() == 0 {
            return format!("gave impostors no decision{}", place(tried));
        }
        let share = match rate.accepted {
            0 => format!("none of {}", plural(rate.decided(), "impostor")),
            _ => format!("{} of impostors", rates::accepted(row)),
        };
        format!(
            "let in {share} (up to {}){}",
            percent(rate.interval.high),
            place(tried)
        )
    });
    let parts: Vec<String> = refused.into_iter().chain(admitted).collect();
    let sentence = (!parts.is_empty()).then(|| format!("The system {}.", list(&parts)));
    let unusable = genuine.filter(|&(_, fnmr)| fnmr >= UNUSABLE_FNMR).map(|_| {
        "With half or more of its own users turned away, keeping attackers out shows nothing."
            .into()
    });
    let share_undecided = |(_, rate): &Tried| rate.unavailable as f64 / rate.trials as f64;
    let outage = scheme
        .tried(Kind::Genuine, rule)
        .max_by(|a, b| share_undecided(a).total_cmp(&share_undecided(b)));
    let undecided = outage.and_then(|tried| undecided(tried, "those users stayed out"));
    let nothing = scheme
        .rows
        .iter()
        .all(|row| row.measured.reason.is_some())
        .then(|| "No trial took place.".into());
    sentence
        .into_iter()
        .chain(unusable)
        .chain(undecided)
        .chain(nothing)
        .collect()
}

/// Says so if the threshold may not give the rate that was asked for.
fn calibration(scheme: &Group, rule: usize) -> Option<String> {
    let mut doubtful = scheme
        .rows
        .iter()
        .filter(|row| row.rule == rule)
        .filter_map(|row| row.threshold());
    let fmr = doubtful
        .find(|threshold| threshold.had_too_few_pairs)?
        .fmr?;
    let known = if fmr.is_bound {
        format!(
            "; none passed, which shows only that it is {}",
            rates::fmr(fmr)
        )
    } else {
        String::new()
    };
    Some(format!(
        "The threshold was set on {}, too few to reach the FMR that was asked for with any certainty{known}.",
        plural(fmr.pairs, "impostor pair")
    ))
}
