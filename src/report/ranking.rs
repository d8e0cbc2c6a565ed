//! The ranking as a table.

use super::grid::{Cell, Grid};
use super::study::{Group, Study};
use super::text::{count, exact_percent, one_line, percent};
use super::{rates, situation};
use crate::scenario::{Measurement, Risk, RiskBasis, Standing};

/// The ranking as a table, if there is one.
pub fn grid(study: &Study) -> Option<Grid> {
    let ranking = study.ranking();
    let incidents = ranking
        .first()?
        .0
        .incidents
        .iter()
        .map(|risk| situation::heading(&risk.labels, risk.servers));
    let columns = ["FNMR", "FMR"]
        .map(String::from)
        .into_iter()
        .chain(incidents);
    let columns = columns
        .chain(["linkability", "bytes stored", "bytes per login", "rounds"].map(String::from));
    let line = |&(standing, scheme): &(&Standing, &Group)| {
        (
            format!("{}. {}", standing.rank, scheme.name),
            cells(standing, scheme),
        )
    };
    Some(Grid::new(
        columns.collect(),
        ranking.iter().map(line).collect(),
        key(study),
    ))
}

/// The highest FNMR under the rules that were in force for attacks.
pub fn fnmr(standing: &Standing, scheme: &Group) -> Option<f64> {
    let each = standing
        .incidents
        .iter()
        .filter_map(|risk| scheme.worst_genuine(risk.rule));
    each.map(|(_, fnmr)| fnmr).reduce(f64::max)
}

fn cells(standing: &Standing, scheme: &Group) -> Vec<Cell> {
    let bytes = |figure: fn(&Measurement) -> Option<f64>| {
        let most = scheme
            .rows
            .iter()
            .filter_map(|row| figure(row))
            .reduce(f64::max);
        Cell::plain(
            most.map(|bytes| count(bytes.round() as u64))
                .unwrap_or_default(),
        )
    };
    let errors = [
        Cell::plain(fnmr(standing, scheme).map(percent).unwrap_or_default()),
        fmr(scheme, standing.incidents[0].rule),
    ];
    let rest = [
        linkability(scheme),
        bytes(|row| row.case.bytes_stored),
        bytes(|row| row.genuine().and(row.measured.traffic.bytes)),
        bytes(|row| row.genuine().and(row.measured.traffic.rounds)),
    ];
    errors
        .into_iter()
        .chain(standing.incidents.iter().map(cell))
        .chain(rest)
        .collect()
}

pub fn cell(risk: &Risk) -> Cell {
    let Some((broken, high)) = risk.broken.zip(risk.high) else {
        return Cell::plain("not tried");
    };
    let in_doubt = risk.unknown > Some(0.0);
    let borrowed = if risk.basis == RiskBasis::Own {
        ""
    } else {
        "†"
    };
    let met = if risk.meets_limit == Some(true) {
        " ✓"
    } else {
        ""
    };
    let bound =
        (risk.strongest && broken > 0.0 && broken < 1.0).then(|| format!("≤ {}", percent(high)));
    let share = if broken == 1.0 {
        percent(broken)
    } else if broken == 0.0 && !in_doubt && !risk.strongest {
        "none found".into()
    } else {
        rates::of_intruders(broken, in_doubt, high)
    };
    Cell {
        text: format!("{share}{borrowed}{met}"),
        details: bound
            .into_iter()
            .chain(
                risk.breached
                    .iter()
                    .filter(|names| !names.is_empty())
                    .map(|names| one_line(&names.join(" + "))),
            )
            .collect(),
        heat: Some(risk.worst_share()).filter(|&share| risk.strongest || share > 0.0),
    }
}

fn fmr(scheme: &Group, rule: usize) -> Cell {
    let highest = rates::highest_fmr(scheme.rows.iter().copied().filter(|row| row.rule == rule));
    let mut cell = Cell::plain(highest.map(rates::fmr).unwrap_or_default());
    if scheme.outline().key_bits.is_some() {
        cell.details.push("its own".into());
    }
    cell
}

fn linkability(scheme: &Group) -> Cell {
    scheme.most_linkable().map_or(Cell::plain(""), |link| Cell {
        details: vec![format!("chance {:.2}", link.floor)],
        ..Cell::plain(format!("{:.2}", link.d_sys))
    })
}

fn key(study: &Study) -> String {
    let any = |holds: fn(&Risk) -> bool| {
        study
            .results
            .ranking
            .iter()
            .flat_map(|standing| &standing.incidents)
            .any(holds)
    };
    let sentences = [
        Some("The share of records that each incident broke, and the upper end of its 95% interval.".into()),
        Some("Ranked by the mean of these shares plus the share of genuine logins that failed; close ranks may swap on other eyes.".into()),
        study.risk_limit().map(|limit| format!("✓ Strongest() was tried, and the upper end is within the risk limit of {}.", exact_percent(limit))),
        any(|risk| risk.servers.is_some()).then(|| "An audit's columns give the worst group of at most so many servers, hold only for its budget of queries, and leave out the parties that are trusted outright.".into()),
any(|risk| risk.broken.is_some() && !risk.strongest).then(|| "Where Strongest() was not tried, a share is only a floor.".into()),
        any(|risk| risk.basis != RiskBasis::Own).then(|| "† An attack that needs less than this incident gives broke more, and this is its share.".into()),
        any(|risk| risk.unknown > Some(0.0)).then(|| "A record whose trial got no decision is ranked as broken.".into()),
        any(|risk| risk.broken.is_none()).then(|| "An incident that was not tried counts as lost.".into()),
        (study.combinations() > 1).then(|| "Each figure is the worst over the sweep.".into()),
    ];
    sentences
        .into_iter()
        .flatten()
        .collect::<Vec<String>>()
        .join(" ")
}
