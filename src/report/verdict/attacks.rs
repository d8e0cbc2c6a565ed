//! What attacks did to one scheme. Each sentence rests on its rows, and on the situation that they met.

use super::trials::{evidence, undecided};
use crate::report::study::{Group, Tried};
use crate::report::text::{count, list, percent, plural, some_of};
use crate::report::{rates, situation};
use crate::scenario::{Basis, Incident, Kind, Measurement};
use crate::step::{Broken, Role};

pub fn about(scheme: &Group) -> Vec<String> {
    let mut idle: Vec<&Measurement> = scheme
        .rows
        .iter()
        .copied()
        .filter(|row| row.kind() == Kind::Attack && row.rate().is_none())
        .collect();
    idle.sort_by_key(|row| &row.label);
    idle.dedup_by_key(|row| &row.label);
    let mut sentences = Vec::new();
    if let Some(incident) = scheme.worst_incident() {
        sentences.extend(worst(incident).into_iter().flatten());
        sentences.extend(other_rules(incident));
        sentences.extend(wolf(incident));
        sentences.extend(key_search(scheme));
        sentences.extend(remedy(scheme));
        let labels: Vec<String> = idle
            .iter()
            .map(|row| format!("\"{}\"", row.label))
            .collect();
        if !labels.is_empty() {
            sentences.push(format!("Not tried on it: {}.", some_of(&labels)));
        }
    } else if let Some(reason) = idle.iter().find_map(|row| row.measured.reason.as_ref()) {
        sentences.push(format!(
            "No attack could be tried, which does not show that it is safe: {reason}."
        ));
    } else if scheme
        .rows
        .iter()
        .any(|row| matches!(row.kind(), Kind::Link | Kind::Trawl | Kind::Attack))
    {
        sentences.push("No attack tried to get in as a chosen victim.".into());
    } else {
        sentences.push("No attack was tried, so this run does not say what a breach costs.".into());
    }
    sentences.extend(sabotage(scheme));
    sentences
}

fn worst(incident: &Incident) -> Option<Vec<String>> {
    let row = incident.worst_attack()?;
    let (rate, attack, found, together) = (
        row.rate()?,
        row.attack()?,
        row.attack()?.records.entered()?,
        incident.broken?,
    );
    let (situation, who) = (capital(&situation::describe(incident)), name(row));
    let queries = attack
        .queries_made()
        .map_or(String::new(), |(mean, _)| match mean.round() {
            1.0 => ", after 1 query on average".into(),
            mean => format!(", after {mean} queries on average"),
        });
    let mut sentences = vec![match found.broken {
        0 => format!(
            "{situation}, {who} broke none of {} in {}{queries}; the true share may still be as high as {}.",
            plural(found.records, "record"),
            plural(rate.trials, "trial"),
            percent(together.interval.high)
        ),
        _ => format!("{situation}, {who} broke {}{queries}.", records(found)),
    }];
    if rate.accepted > 0 {
        sentences.push(format!(
            "It got in {} of the time ({}){}.",
            rates::accepted(row),
            evidence((row, rate)),
            against_fmr((row, rate))
        ));
    }
    if together.broken > found.broken {
        sentences.push(format!(
            "Together, the incident's attacks broke {}.",
            records(together)
        ));
    }
    if attack.locked_out > 0 {
        sentences.push(format!(
            "The lockout prevented {}, which are no trials.",
            plural(attack.locked_out, "further attempt")
        ));
    }
    sentences.extend(undecided((row, rate), "may all have got in"));
    if together.unknown > 0 && rate.unavailable == 0 {
        sentences.push(format!("It is unknown whether {} would hold: they were not tried, or a silo kept everyone out.", plural(together.unknown, "record")));
    }
    if !incident.met_strongest() {
        let place = if attack.rounds.len() > 1 {
            "in every round"
        } else {
            "there"
        };
        sentences.push(format!(
            "Strongest() was not tried {place}, so the risk may be far higher."
        ));
    }
    if row.fmr.is_none() {
        sentences
            .push("There is no FMR to hold that against; an `Impostor` step measures it.".into());
    }
    Some(sentences)
}

/// Such as `Strongest(), which chose Learned(), in "kept"`.
fn name(row: &Measurement) -> String {
    let methods = list(
        &row.methods()
            .iter()
            .map(|name| name.full.clone())
            .collect::<Vec<_>>(),
    );
    match row.attack().map(|attack| attack.role) {
        Some(Role::Strongest) => {
            format!("Strongest() in \"{}\", which chose {methods},", row.label)
        }
        _ => format!("{methods} in \"{}\"", row.label),
    }
}

fn records(found: Broken) -> String {
    let (broken, records) = (count(found.broken), plural(found.records, "record"));
    format!(
        "{broken} of {records} ({}; 95% interval {})",
        percent(found.share()),
        rates::interval(found.interval)
    )
}

fn against_fmr((row, rate): Tried) -> String {
    let Some(fmr) = row.fmr else {
        return String::new();
    };
    if fmr.is_bound {
        return format!(", against an FMR {}", rates::fmr(fmr));
    }
    let times = match rate.share() / fmr.rate {
        times @ 10.0.. => count(times.round() as u64),
        times @ 1.0.. => format!("{times:.1}"),
        times => format!("{:.2}", times.max(0.01)),
    };
    format!(", {times} times the FMR of {}", rates::fmr(fmr))
}

/// The incident after a remedy beside the one just before it, under one rule.
fn remedy(scheme: &Group) -> Option<String> {
    let pairs = scheme
        .incidents
        .iter()
        .enumerate()
        .filter_map(|(at, later)| {
            let earlier = scheme.incidents[..at]
                .iter()
                .rfind(|earlier| is_before_remedy(earlier, later))?;
            Some((
                situation::remedy(later)?,
                earlier,
                earlier.broken?,
                later,
                later.records.broken(earlier.situation.rule)?,
            ))
        });
    let (remedy, earlier, before, later, after) =
        pairs.max_by(|a, b| a.4.worst_share().total_cmp(&b.4.worst_share()))?;
    // A remedy that leaves the door open to an attack with no leak has not helped.
    let highs = later
        .wolves()
        .chain([after])
        .map(|found| found.interval.high);
    let effect = if highs.fold(0.0, f64::max) < before.interval.low {
        "helped"
    } else if after.broken > 0 && after.share() >= before.worst_share() {
        "did not help"
    } else {
        "made no difference that this run can show"
    };
    let [from, to] = [earlier, later].map(situation::name);
    let mut sentence = format!(
        "{} {effect}: the records broken went from {} in \"{from}\" to {} in \"{to}\".",
        capital(&remedy),
        count(before.broken),
        records(after),
    );
    let wolf = later.wolves().map(Broken::share).fold(0.0, f64::max);
    if wolf > after.share() {
        sentence += &format!(" Wolf() then breaks {}.", percent(wolf));
    }
    if let Some(found) = later
        .broken
        .filter(|_| later.situation.rule != earlier.situation.rule)
    {
        sentence += &format!(
            " Under rule {}, then in force, it was {}.",
            later.situation.rule,
            records(found)
        );
    }
    Some(sentence)
}

/// Whether two incidents differ only by a remedy. A weaker attack afterwards would flatter it.
fn is_before_remedy(earlier: &Incident, later: &Incident) -> bool {
    let (before, after) = (earlier.situation, later.situation);
    let is_matched = |(row, attack): &(&Measurement, &crate::step::AttackDetail)| {
        later.attacks.iter().any(|(_, other)| {
            other.role == Role::Strongest
                || (other.role == attack.role && other.methods == attack.methods)
        }) || row.rate().is_none()
    };
    situation::remedy(earlier).is_none()
        && !(before.is_tampering || earlier.is_mixed() || later.is_mixed())
        && (before.forgettings, &before.breach) == (after.forgettings, &after.breach)
        && earlier.attacks.iter().all(is_matched)
}

fn other_rules(incident: &Incident) -> Option<String> {
    let (row, in_force) = (incident.attacks[0].0, incident.situation.rule);
    let others = (0..row.outline().rules().len())
        .filter(|&rule| rule != in_force && row.threshold().is_some());
    let mut each: Vec<(usize, Broken)> = others
        .filter_map(|rule| Some((rule, incident.records.broken(rule)?)))
        .collect();
    each.sort_by_key(|(_, found)| std::cmp::Reverse(found.broken));
    let words = |(rule, found): &(usize, Broken)| {
        format!(
            "{} under rule {rule}",
            rates::of_intruders(found.share(), found.unknown > 0, found.interval.high)
        )
    };
    let words: Vec<String> = each.iter().map(words).collect();
    let had_one_rule = incident.later().is_none_or(|later| later.rule == in_force);
    (had_one_rule && !words.is_empty()).then(|| {
        format!(
            "Rule {in_force} was in force; the same probes break {}.",
            some_of(&words)
        )
    })
}

fn wolf(incident: &Incident) -> Option<String> {
    let row = incident.worst_attack()?;
    let found = row.wolf?.broken;
    let more = if found.share() > incident.worst_share() {
        ", which is more"
    } else {
        ""
    };
    (found.broken > 0 && found.broken != row.attack()?.records.entered()?.broken).then(|| {
        format!(
            "In its place, Wolf(), which reads no leak, breaks {} of the records{more}.",
            percent(found.share())
        )
    })
}

/// A key that outlasted the attack's budget may not outlast a larger one.
fn key_search(scheme: &Group) -> Option<String> {
    let searches = scheme
        .rows
        .iter()
        .filter_map(|row| Some((row.attack()?.work_bits?, row)));
    let ((bits, basis), row) = searches.min_by(|a, b| a.0.0.total_cmp(&b.0.0))?;
    let about = match basis {
        Basis::Measured => "about",
        Basis::Extrapolated => "an estimated",
        Basis::AtLeast => "at least",
    };
    Some(format!(
        "In \"{}\", finding a {}-bit key takes {about} 2^{bits:.0} guesses.",
        row.label,
        row.outline().key_bits?
    ))
}

/// Damage lets nobody in, but a system should notice it.
fn sabotage(scheme: &Group) -> Option<String> {
    let is_sabotage = |(row, _): &Tried| {
        row.attack().is_some_and(|attack| {
            attack.role == Role::Sabotage && attack.situation.rule == row.rule
        })
    };
    let rows = scheme
        .rows
        .iter()
        .filter_map(|&row| Some((row, row.rate()?)))
        .filter(is_sabotage);
    let (row, rate) = crate::report::study::most_accepted(rows)?;
    Some(format!(
        "After {}, {} of {} still succeeded, with the change unnoticed.",
        name(row),
        count(rate.accepted),
        plural(rate.trials, "login")
    ))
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
