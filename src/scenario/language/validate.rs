//! Everything that can be refused before a population is loaded. Each step checks itself.

use super::syntax::offer;
use super::{Expectation, Eyes, Figure, Scenario};
use crate::attack::Registry;
use crate::mistake::{Mistake, Place};
use crate::step::{self, Kind};

/// The most combinations of scheme, seed, population and shift.
const MAX_CASES: usize = 10_000;
/// The most steps, and the most rows, of all cases together.
const MAX_STEPS_IN_ALL: usize = 2_000_000;
const MAX_ROWS: usize = 50_000;
const MAX_LABELS: usize = 1000;

#[derive(Debug, thiserror::Error)]
enum Invalid {
    #[error("a scenario needs from 1 to {most} {field}")]
    ListLength { field: &'static str, most: usize },
    #[error("the sweep makes {0} cases, and the limit is {MAX_CASES}")]
    TooManyCases(usize),
    #[error("{steps} steps in each of {cases} cases are past the limit of {MAX_STEPS_IN_ALL}")]
    TooManySteps { steps: usize, cases: usize },
    #[error("{labels} labels make {rows} rows, and the limits are {MAX_LABELS} and {MAX_ROWS}")]
    TooManyRows { labels: usize, rows: usize },
    #[error("there is one figure for each rule, and only {0} rules")]
    TooManyFigures(usize),
    #[error("this path holds a control character, as `\\n` or `\\t` make; write paths with `/`")]
    ControlInPath,
    #[error("no step has the label {label:?}{}", offer(label, &known.iter().map(String::as_str).collect::<Vec<_>>()))]
    NoSuchLabel { label: String, known: Vec<String> },
    #[error("this expects nothing; give `at_least`, `at_most` or both")]
    NoBounds,
    #[error("`at_least` is above `at_most`, so this can never hold")]
    CrossedBounds,
    #[error("`breached` and `servers` pick rows of an `Audit`, and {0:?} labels none")]
    NoAudit(String),
}

pub fn validate(scenario: &Scenario, registry: &Registry) -> Result<(), Mistake> {
    let cases = settings(scenario)?;
    for (eyes, place) in scenario.populations() {
        population(eyes, &place)?;
    }
    scenario.hosts.check(&Place::of("hosts"))?;
    let steps = step::check(
        &scenario.steps,
        scenario.rules.len(),
        &scenario.hosts,
        registry,
    )?;
    if steps * cases > MAX_STEPS_IN_ALL {
        return Err(Place::of("steps").mistake(Invalid::TooManySteps { steps, cases }));
    }
    let names = Names {
        labels: scenario.labels(),
        schemes: scenario.schemes.len(),
        rules: scenario.all_rules().len(),
    };
    for (at, expectation) in scenario.expect.iter().enumerate() {
        names.expectation(expectation, &Place::of("expect").item(at))?;
    }
    for (at, published) in scenario.published.iter().enumerate() {
        let place = Place::of("published").item(at);
        names.label(&published.label, &place.field("label"))?;
        place.index("scheme", Some(published.scheme), names.schemes)?;
        if published.rates.len().max(published.eers.len()) > names.rules {
            return Err(place.mistake(Invalid::TooManyFigures(names.rules)));
        }
        for &rate in published.rates.iter().chain(&published.eers) {
            place.fraction("rates", rate)?;
        }
    }
    Ok(())
}

/// Gives the number of cases.
fn settings(scenario: &Scenario) -> Result<usize, Mistake> {
    let (top, sweep, rules) = (
        Place::default(),
        &scenario.sweep,
        scenario.all_rules().len(),
    );
    let lists = [
        ("schemes", scenario.schemes.len(), 1000),
        ("rules", scenario.rules.len(), 64),
        ("rules", rules, 64),
    ];
    for (field, count, most) in lists {
        if !(1..=most).contains(&count) {
            return Err(top
                .field(field)
                .mistake(Invalid::ListLength { field, most }));
        }
    }
    for (at, rule) in scenario.rules.iter().enumerate() {
        rule.check(&top.field("rules").item(at))?;
    }
    top.within("max_shift", scenario.max_shift, 0..=512)?;
    for &shift in &sweep.max_shifts {
        top.field("sweep").within("max_shifts", shift, 0..=512)?;
    }
    top.fraction("risk_limit", scenario.risk_limit.unwrap_or(0.0))?;
    top.within("timeout_ms", scenario.timeout_ms, 10..=3_600_000)?;
    top.within("retries", scenario.retries, 0..=20)?;
    let lists = [
        scenario.schemes.len(),
        sweep.seeds.len(),
        sweep.populations.len(),
        sweep.max_shifts.len(),
    ];
    let cases = lists
        .iter()
        .fold(1_usize, |cases, &count| cases.saturating_mul(count.max(1)));
    if cases > MAX_CASES {
        return Err(top.field("sweep").mistake(Invalid::TooManyCases(cases)));
    }
    let labels = scenario.labels().len();
    let rows = cases * rules * labels;
    if labels > MAX_LABELS || rows > MAX_ROWS {
        return Err(top
            .field("steps")
            .mistake(Invalid::TooManyRows { labels, rows }));
    }
    Ok(cases)
}

fn population(eyes: &Eyes, place: &Place) -> Result<(), Mistake> {
    match eyes {
        Eyes::Synthetic(model) => model
            .validate()
            .map_err(|error| place.field(error.field()).mistake(error)),
        Eyes::Files { path, .. } if path.to_string_lossy().contains(char::is_control) => {
            Err(place.field("path").mistake(Invalid::ControlInPath))
        }
        Eyes::Files { .. } => Ok(()),
    }
}

/// What expectations may refer to.
struct Names {
    labels: Vec<(String, Kind)>,
    schemes: usize,
    rules: usize,
}

impl Names {
    fn label(&self, label: &str, place: &Place) -> Result<(), Mistake> {
        let known = self.labels.iter().map(|(label, _)| label);
        if known.clone().any(|known| known == label) {
            return Ok(());
        }
        Err(place.mistake(Invalid::NoSuchLabel {
            label: label.into(),
            known: known.cloned().collect(),
        }))
    }

    fn expectation(&self, expectation: &Expectation, place: &Place) -> Result<(), Mistake> {
        let (label, bounds, scheme, rule, is_share) = match expectation {
            Expectation::Digest(_) => return Ok(()),
            Expectation::Violation { scheme, .. } => {
                return place.index("scheme", *scheme, self.schemes);
            }
            Expectation::Rate {
                label,
                at_least,
                at_most,
                of,
                scheme,
                rule,
                ..
            } => {
                let is_share = !matches!(of, Figure::Queries | Figure::BitsUsed | Figure::WorkBits);
                (label, [*at_least, *at_most], scheme, rule, is_share)
            }
            Expectation::Ratio {
                label,
                to,
                at_least,
                at_most,
                scheme,
                to_scheme,
                rule,
                ..
            } => {
                self.label(to, &place.field("to"))?;
                place.index("to_scheme", *to_scheme, self.schemes)?;
                (label, [*at_least, *at_most], scheme, rule, false)
            }
        };
        self.label(label, &place.field("label"))?;
        place.index("scheme", *scheme, self.schemes)?;
        place.index("rule", *rule, self.rules)?;
        for (field, bound) in ["at_least", "at_most"].into_iter().zip(bounds) {
            match bound {
                Some(bound) if is_share => place.fraction(field, bound)?,
                Some(bound) => place.within(field, bound, 0.0..=1e18)?,
                None => {}
            }
        }
        let (Expectation::Rate {
            breached, servers, ..
        }
        | Expectation::Ratio {
            breached, servers, ..
        }) = expectation
        else {
            return Ok(());
        };
        if (breached.is_some() || servers.is_some())
            && !self.labels.contains(&(label.clone(), Kind::Audit))
        {
            return Err(place.mistake(Invalid::NoAudit(label.clone())));
        }
        match bounds {
            [None, None] => Err(place.mistake(Invalid::NoBounds)),
            [Some(least), Some(most)] if least > most => Err(place.mistake(Invalid::CrossedBounds)),
            _ => Ok(()),
        }
    }
}
