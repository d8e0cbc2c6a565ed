//! Holding results against expectations.

use super::language::terse;
use super::{Check, Expectation, Figure, Finding, Row, Scenario, Violation};

pub fn findings(
    scenario: &Scenario,
    rows: &[Row],
    violations: &[Violation],
    digest: &str,
) -> Vec<Finding> {
    let finding = |expectation: &Expectation| {
        let reason = judge(expectation, rows, violations, digest).err();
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
) -> Result<(), String> {
    match *expectation {
        Expectation::Digest(ref expected) if expected.eq_ignore_ascii_case(digest) => Ok(()),
        Expectation::Digest(_) => Err(format!(
            "the digest is {digest}; if the change is meant, `irisilo pin` records it"
        )),
        Expectation::Violation { of, scheme } => {
            let found = violations.iter().any(|found| {
                found.check == of && scheme.is_none_or(|scheme| scheme == found.scheme)
            });
            found
                .then_some(())
                .ok_or_else(|| "the checkers found no such violation".into())
        }
        Expectation::Rate {
            ref label,
            at_least,
            at_most,
            of,
            scheme,
            rule,
            allow_unavailable,
        } => {
            let mut rows = select(rows, label, scheme, rule)?.into_iter();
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
            allow_unavailable,
        } => select(rows, label, scheme, rule)?
            .into_iter()
            .try_for_each(|row| {
                let others = select(rows, to, to_scheme.or(Some(row.scheme)), Some(row.rule))?;
                let other = others
                    .into_iter()
                    .find(|other| other.is_beside(row))
                    .ok_or_else(|| format!("{to:?} met no trial"))?;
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
    scheme: Option<usize>,
    rule: Option<usize>,
) -> Result<Vec<&'a Row>, String> {
    let is_named = |row: &&Row| {
        row.label == label
            && scheme.is_none_or(|at| at == row.scheme)
            && rule.is_none_or(|at| at == row.rule)
    };
    let (with_trials, without): (Vec<&Row>, Vec<&Row>) =
        rows.iter().filter(is_named).partition(|row| row.trials > 0);
    if with_trials.is_empty() {
        let reason = without
            .iter()
            .find_map(|row| row.reason.as_ref())
            .map_or(String::new(), |reason| format!(": {reason}"));
        return Err(format!("{label:?} met no trial{reason}"));
    }
    Ok(with_trials)
}

fn figure(row: &Row, of: Figure, allow_unavailable: bool) -> Result<f64, String> {
    if row.unavailable > 0 && !allow_unavailable && of != Figure::Unavailable {
        return Err(format!(
            "{} of the trials got no decision {}; say `allow_unavailable: true` if they may",
            row.unavailable,
            whereabouts(row)
        ));
    }
    let figure = match of {
        Figure::Rate => row.rate,
        Figure::High => row.high,
        Figure::Low => row.low,
        Figure::EyesBroken => row.eyes_broken,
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
    figure.ok_or_else(|| format!("{:?} has no `{of:?}` {}", row.label, whereabouts(row)))
}

/// Zero over zero is within no bounds.
fn bounded(
    value: f64,
    at_least: Option<f64>,
    at_most: Option<f64>,
    row: &Row,
) -> Result<(), String> {
    if (at_least.unwrap_or(0.0)..=at_most.unwrap_or(f64::INFINITY)).contains(&value) {
        return Ok(());
    }
    let value = if value.is_nan() {
        "0 over 0".into()
    } else {
        (value as f32).to_string()
    };
    Err(format!("it is {value} {}", whereabouts(row)))
}

fn whereabouts(row: &Row) -> String {
    format!(
        "for scheme {}, rule {}, seed {}",
        row.scheme, row.rule, row.seed
    )
}
