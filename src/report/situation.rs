//! What had happened by an incident, in words.

use super::text::{count, list, one_line, plural};
use crate::protocol::Party;
use crate::scenario::Incident;
use crate::world::{Breach, Holder, RemedyKind};

/// An incident's labels, as one heading.
pub fn heading(labels: &[String], servers: Option<usize>) -> String {
    let worst = servers.map(|servers| match servers {
        0 => "no breach".into(),
        1 => "worst one server".into(),
        2 => "worst two".into(),
        more => format!("worst {more}"),
    });
    match labels {
        [audit] if let Some(worst) = worst => one_line(&format!("{audit}: {worst}")),
        [first, _, _, ..] => one_line(&format!("{first} and {} more", labels.len() - 1)),
        few => one_line(&few.join(", ")),
    }
}

pub fn name(incident: &Incident) -> String {
    heading(
        &incident.labels().cloned().collect::<Vec<_>>(),
        incident.servers,
    )
}

/// Such as "with silo 3 of 16 leaked, after replacement".
pub fn describe(incident: &Incident) -> String {
    let (situation, silos) = (incident.situation, incident.attacks[0].0.outline().silos);
    let remedy = remedy(incident).map_or(String::new(), |remedy| format!(", after {remedy}"));
    let later = incident.later().map_or(String::new(), |later| {
        match later.breach == situation.breach {
            true => ", and in later rounds".into(),
            false => format!(", and later with {}", breach(&later.breach, silos)),
        }
    });
    let writes = if situation.is_tampering {
        " and the stored data rewritten"
    } else {
        ""
    };
    format!(
        "with {}{writes}{remedy}{later}",
        breach(&situation.breach, silos)
    )
}

/// Such as "replacement of 12 of the 40 records", if any record was replaced or revoked since the last leak.
pub fn remedy(incident: &Incident) -> Option<String> {
    let remedy = incident
        .situation
        .remedy
        .filter(|remedy| remedy.records > 0)?;
    let name = match remedy.kind {
        RemedyKind::Replacement => "replacement",
        RemedyKind::Revocation => "revocation",
    };
    let records = incident.attacks[0].0.outline().records as u64;
    Some(match remedy.records < records {
        true => format!(
            "{name} of {} of the {}",
            count(remedy.records),
            plural(records, "record")
        ),
        false => name.into(),
    })
}

fn breach(breach: &Breach, silos: usize) -> String {
    let from_silos = match (breach.silos, breach.named_silos.first()) {
        (0, _) => None,
        (1, _) if silos == 1 => Some("the only silo".into()),
        (leaked, _) if leaked == silos => Some(format!("all {silos} silos")),
        (1, Some(silo)) => Some(format!("silo {silo} of {silos}")),
        (leaked, _) => Some(format!("{leaked} of {silos} silos")),
    };
    let earlier = breach.earlier_silos.then(|| "older pieces".into());
    let others = breach.others.iter().map(|holder| match holder {
        Holder::Party(holder) => format!("what {} stores", party(holder)),
        Holder::Users => "the users' tokens".into(),
    });
    let leaked: Vec<String> = from_silos
        .into_iter()
        .chain(earlier)
        .chain(others)
        .collect();
    let tapped: Vec<String> = breach.taps.iter().map(party).collect();
    let share = if breach.is_partial {
        ", for some records"
    } else {
        ""
    };
    let logins = match (breach.enrolments, breach.logins) {
        (true, _) => " while users enrolled",
        (false, true) => " while users logged in",
        (false, false) => "",
    };
    let parts = [
        (!leaked.is_empty()).then(|| format!("{} leaked{share}", list(&leaked))),
        (!tapped.is_empty()).then(|| format!("{} tapped{logins}", list(&tapped))),
        breach
            .runs_terminal
            .then(|| "the terminal free to send anything".into()),
        (!breach.liars.is_empty())
            .then(|| format!("{} lying", plural(breach.liars.len() as u64, "silo"))),
    ];
    let parts: Vec<String> = parts.into_iter().flatten().collect();
    if parts.is_empty() {
        "nothing leaked".into()
    } else {
        list(&parts)
    }
}

fn party(party: &Party) -> String {
    match party {
        Party::Silo(silo) => format!("silo {silo}"),
        Party::Authority => "the authority".into(),
        Party::Tally => "the tally".into(),
        Party::Terminal => "the terminal".into(),
        Party::Named(_) => party.to_string(),
    }
}
