//! Holding results against expectations.

use std::collections::BTreeSet;

use super::{Check, Expectation, Figure, Finding, Kind, Row, Scenario, Violation};
use crate::ron_text::terse;

pub fn findings(
    scenario: &Scenario,
    rows: &[Row],
    violations: &[Violation],
    digest: &str,
) -> Vec<Finding> {
    let finding = |expectation: &Expectation| {
        let reason = judge(expectation, rows, violations, digest)
            .err()
            .map(|unmet| unmet.to_string());
        Finding {
            expectation: terse(expectation),
            passed: reason.is_none(),
            reason,
        }
    };
    scenario.expect.iter().map(finding).collect()
}

/// Whether the scenario expects this violation.
pub fn expects(scenario: &Scenario, check: Check, in_scheme: usize) -> bool {
    let covers = |expectation: &Expectation| matches!(*expectation, Expectation::Violation { of, scheme } if of == check && scheme.is_none_or(|scheme| scheme == in_scheme));
    scenario.expect.iter().any(covers)
}

fn judge(
    expectation: &Expectation,
    rows: &[Row],
    violations: &[Violation],
    digest: &str,
) -> Result<(), Unmet> {
    match *expectation {
        Expectation::Digest(ref expected) if expected.eq_ignore_ascii_case(digest) => Ok(()),
        Expectation::Digest(_) => Err(Unmet::Digest(digest.into())),
        Expectation::Violation { of, scheme } => {
            let found = violations.iter().any(|found| {
                found.check == of && scheme.is_none_or(|scheme| scheme == found.scheme)
            });
            found.then_some(()).ok_or(Unmet::NoViolation)
        }
        Expectation::Rate {
            ref label,
            at_least,
            at_most,
            of,
            scheme,
            rule,
            ref breached,
            servers,
            allow_unavailable,
        } => {
            let mut rows = select(rows, label, (scheme, rule), (breached, servers))?.into_iter();
            rows.try_for_each(|row| {
                bounded(figure(row, of, allow_unavailable)?, at_least, at_most, row)
            })
        }
        Expectation::Ratio {
            ref label,
            ref to,
            at_least,
            at_most,
            of,
            scheme,
            to_scheme,
            rule,
            ref breached,
            servers,
            allow_unavailable,
        } => select(rows, label, (scheme, rule), (breached, servers))?
            .into_iter()
            .try_for_each(|row| {
                let others = select(
                    rows,
                    to,
                    (to_scheme.or(Some(row.scheme)), Some(row.rule)),
                    (&None, None),
                )?;
                let other = others
                    .into_iter()
                    .find(|other| other.is_beside(row))
                    .ok_or_else(|| Unmet::NoTrial {
                        label: to.clone(),
                        reason: None,
                    })?;
                bounded(
                    figure(row, of, allow_unavailable)? / figure(other, of, allow_unavailable)?,
                    at_least,
                    at_most,
                    row,
                )
            }),
    }
}

/// The rows that have trials. There must be some.
fn select<'a>(
    rows: &'a [Row],
    label: &str,
    (scheme, rule): (Option<usize>, Option<usize>),
    (breached, servers): (&Option<Vec<String>>, Option<usize>),
) -> Result<Vec<&'a Row>, Unmet> {
    let is_named = |row: &&Row| {
        row.label == label
            && scheme.is_none_or(|at| at == row.scheme)
            && rule.is_none_or(|at| at == row.rule)
            && servers.is_none_or(|count| Some(count) == row.servers)
            && (breached.is_none() || names(breached) == names(&row.breached))
    };
    let (with_trials, without): (Vec<&Row>, Vec<&Row>) =
        rows.iter().filter(is_named).partition(|row| row.trials > 0);
    if with_trials.is_empty() {
        let of_label = rows
            .iter()
            .filter(|row| row.label == label && scheme.is_none_or(|at| at == row.scheme));
        let groups: BTreeSet<String> = of_label
            .filter_map(|row| Some(format!("{:?}", row.breached.as_ref()?)))
            .collect();
        let listed = || {
            format!(
                "the audit's groups are {}",
                Vec::from_iter(groups.iter().cloned()).join(", ")
            )
        };
        let reason = without
            .iter()
            .find_map(|row| row.reason.clone())
            .or_else(|| (!groups.is_empty()).then(listed));
        return Err(Unmet::NoTrial {
            label: label.into(),
            reason,
        });
    }
    Ok(with_trials)
}

fn names(names: &Option<Vec<String>>) -> BTreeSet<&String> {
    names.iter().flatten().collect()
}

fn figure(row: &Row, of: Figure, allow_unavailable: bool) -> Result<f64, Unmet> {
    if row.unavailable > 0 && !allow_unavailable && of != Figure::Unavailable {
        return Err(Unmet::Undecided {
            trials: row.unavailable,
            row: row.into(),
        });
    }
    let figure = match of {
        // An outage must not make intruders look rare. With no decision at all, none got in.
        Figure::Rate if matches!(row.kind, Kind::Impostor | Kind::Attack | Kind::Trawl) => row
            .high
            .map(|_| row.accepted as f64 / (row.trials - row.unavailable).max(1) as f64),
        Figure::Rate => row.rate,
        Figure::High => row.high,
        Figure::Low => row.low,
        Figure::EyesBroken => row.eyes_broken,
        Figure::RecordsBroken => row.records_broken,
        Figure::RecordsBrokenHigh => row.records_broken_high,
        Figure::Fpir => row.fpir,
        Figure::Eer => row.eer,
        Figure::Unavailable => Some(row.unavailable as f64 / row.trials as f64),
        Figure::BitsKnown => row.bits_known,
        Figure::BitsRecovered => row.bits_recovered,
        Figure::Linkability => row.linkability,
        Figure::BitsUsed => row.bits_used,
        Figure::WorkBits => row.work_bits,
        Figure::Queries => row.queries_max.map(|queries| queries as f64),
    };
    figure.ok_or_else(|| Unmet::NoFigure {
        label: row.label.clone(),
        figure: of,
        row: row.into(),
    })
}

/// Zero over zero is within no bounds.
fn bounded(
    value: f64,
    at_least: Option<f64>,
    at_most: Option<f64>,
    row: &Row,
) -> Result<(), Unmet> {
    if (at_least.unwrap_or(0.0)..=at_most.unwrap_or(f64::INFINITY)).contains(&value) {
        return Ok(());
    }
    Err(if value.is_nan() {
        Unmet::ZeroOverZero(row.into())
    } else {
        Unmet::OutOfBounds(value as f32, row.into())
    })
}

/// Why an expectation doesn't hold.
#[derive(Debug, thiserror::Error)]
enum Unmet {
    #[error("the digest is {0}; if the change is meant, `irisilo pin` records it")]
    Digest(String),
    #[error("the checkers found no such violation")]
    NoViolation,
    #[error("{label:?} met no trial{}", reason.as_ref().map_or(String::new(), |reason| format!(": {reason}")))]
    NoTrial {
        label: String,
        reason: Option<String>,
    },
    #[error(
        "{trials} of the trials got no decision {row}; say `allow_unavailable: true` if they may"
    )]
    Undecided { trials: u64, row: WhichRow },
    #[error("{label:?} has no `{figure:?}` {row}")]
    NoFigure {
        label: String,
        figure: Figure,
        row: WhichRow,
    },
    #[error("it is 0 over 0 {0}")]
    ZeroOverZero(WhichRow),
    #[error("it is {0} {1}")]
    OutOfBounds(f32, WhichRow),
}

#[derive(Debug, thiserror::Error)]
#[error("for scheme {scheme}, rule {rule}, seed {seed}{}", breached.as_ref().map_or(String::new(), |names| format!(", breached {names:?}")))]
struct WhichRow {
    breached: Option<Vec<String>>,
    scheme: usize,
    rule: usize,
    seed: u64,
}

impl From<&Row> for WhichRow {
    fn from(row: &Row) -> Self {
        Self {
            scheme: row.scheme,
            rule: row.rule,
            seed: row.seed,
            breached: row.breached.clone(),
        }
    }
}
