//! Everything that can be refused before a population is loaded.

use std::fmt::Display;
use std::ops::RangeInclusive;

use super::syntax::offer;
use super::{Expectation, Eyes, Fault, Figure, Kind, Place, Rule, RuleChoice, Scenario, Step};
use crate::actors::Actor;
use crate::attack::{Registry, Tampering};
use crate::sim::Network;
use crate::world::Store;

/// The most steps, with repeats written out.
const MAX_STEPS: usize = 100_000;
/// The most combinations of scheme, seed, population and shift.
const MAX_CASES: usize = 10_000;
/// The most steps, and the most rows, of all cases together.
const MAX_STEPS_IN_ALL: usize = 2_000_000;
const MAX_ROWS: usize = 50_000;
const MAX_LABELS: usize = 1000;
/// About three years.
const MAX_WAIT_MS: f64 = 1e11;

pub fn validate(scenario: &Scenario, registry: &Registry) -> Result<(), Fault> {
    let cases = settings(scenario)?;
    scenario
        .populations()
        .into_iter()
        .try_for_each(|(eyes, place)| population(eyes, &place))?;
    let mut steps = Steps {
        scenario,
        registry,
        labels: scenario.labels(),
        enrolled: false,
        down: Vec::new(),
        played: 0,
    };
    steps.check(&scenario.steps, &Place::of("steps"), false)?;
    if !steps.enrolled {
        return Err(Place::of("steps").fault("nobody is enrolled; start the steps with `Enrol()`"));
    }
    if steps.played * cases > MAX_STEPS_IN_ALL {
        let cause = format!(
            "{} steps in each of {cases} cases are past the limit of {MAX_STEPS_IN_ALL}",
            steps.played
        );
        return Err(Place::of("steps").fault(cause));
    }
    let names = Names {
        labels: steps.labels,
        schemes: scenario.schemes.len(),
        rules: scenario.all_rules().len(),
    };
    for (at, expectation) in scenario.expect.iter().enumerate() {
        names.expectation(expectation, &Place::of("expect").item(at))?;
    }
    for (at, published) in scenario.published.iter().enumerate() {
        let place = Place::of("published").item(at);
        names.label(&published.label, &place.field("label"))?;
        index("scheme", Some(published.scheme), names.schemes, &place)?;
        if published.rates.len().max(published.eers.len()) > names.rules {
            return Err(place.fault(format!(
                "there is one figure for each rule, and only {} rules",
                names.rules
            )));
        }
        published
            .rates
            .iter()
            .chain(&published.eers)
            .try_for_each(|&rate| fraction("rates", rate, &place))?;
    }
    Ok(())
}

fn within<T: PartialOrd + Display>(
    field: &'static str,
    value: T,
    range: RangeInclusive<T>,
    place: &Place,
) -> Result<(), Fault> {
    let cause = || {
        format!(
            "`{field}` is {value}, but must be from {} to {}",
            range.start(),
            range.end()
        )
    };
    if range.contains(&value) {
        Ok(())
    } else {
        Err(place.field(field).fault(cause()))
    }
}

fn fraction(field: &'static str, value: f64, place: &Place) -> Result<(), Fault> {
    within(field, value, 0.0..=1.0, place).map_err(|Fault(place, cause)| {
        let hint = if value > 1.0 && value <= 100.0 {
            format!("; rates are fractions, so {value}% is {}", value / 100.0)
        } else {
            String::new()
        };
        Fault(place, cause + &hint)
    })
}

fn index(
    field: &'static str,
    value: Option<usize>,
    count: usize,
    place: &Place,
) -> Result<(), Fault> {
    match value.filter(|&value| value >= count) {
        Some(value) => Err(place.field(field).fault(format!(
            "`{field}` is {value}, but they are numbered from 0 to {}",
            count - 1
        ))),
        None => Ok(()),
    }
}

/// Gives the number of cases.
fn settings(scenario: &Scenario) -> Result<usize, Fault> {
    let (top, sweep) = (Place::default(), &scenario.sweep);
    for (field, count, most) in [
        ("schemes", scenario.schemes.len(), 1000),
        ("rules", scenario.all_rules().len(), 64),
    ] {
        if !(1..=most).contains(&count) || (field == "rules" && scenario.rules.is_empty()) {
            return Err(top
                .field(field)
                .fault(format!("a scenario needs from 1 to {most} {field}")));
        }
    }
    scenario
        .rules
        .iter()
        .enumerate()
        .try_for_each(|(at, spec)| rule(spec, &top.field("rules").item(at)))?;
    within("max_shift", scenario.max_shift, 0..=512, &top)?;
    sweep
        .max_shifts
        .iter()
        .try_for_each(|&shift| within("max_shifts", shift, 0..=512, &top.field("sweep")))?;
    scenario
        .risk_limit
        .map_or(Ok(()), |limit| fraction("risk_limit", limit, &top))?;
    within("timeout_ms", scenario.timeout_ms, 10..=3_600_000, &top)?;
    within("retries", scenario.retries, 0..=20, &top)?;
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
        return Err(top.field("sweep").fault(format!(
            "the sweep makes {cases} cases, and the limit is {MAX_CASES}"
        )));
    }
    let labels = scenario.labels().len();
    let rows = cases * scenario.all_rules().len() * labels;
    if labels > MAX_LABELS || rows > MAX_ROWS {
        let cause = format!(
            "{labels} labels make {rows} rows, and the limits are {MAX_LABELS} and {MAX_ROWS}"
        );
        return Err(top.field("steps").fault(cause));
    }
    Ok(cases)
}

fn rule(rule: &Rule, place: &Place) -> Result<(), Fault> {
    match (rule.threshold, rule.fmr) {
        (Some(threshold), None) => fraction("threshold", threshold, place),
        (None, Some(fmr)) => fraction("fmr", fmr, place),
        _ => Err(place.fault("a rule needs either a `threshold` or an `fmr`, and not both")),
    }
}

fn population(eyes: &Eyes, place: &Place) -> Result<(), Fault> {
    match eyes {
        Eyes::Synthetic(model) => model
            .validate()
            .map_err(|(field, cause)| place.field(field).fault(cause)),
        Eyes::Files { path, .. } if path.to_string_lossy().contains(char::is_control) => {
            Err(place.field("path").fault(
                "this path holds a control character, as `\\n` or `\\t` make; write paths with `/`",
            ))
        }
        Eyes::Files { .. } => Ok(()),
    }
}

/// Follows the steps in the order in which they start.
struct Steps<'a> {
    scenario: &'a Scenario,
    registry: &'a Registry,
    labels: Vec<(String, Kind)>,
    enrolled: bool,
    /// Once for each crash that has not had its restart.
    down: Vec<Actor>,
    played: usize,
}

impl Steps<'_> {
    fn check(&mut self, steps: &[Step], place: &Place, in_background: bool) -> Result<(), Fault> {
        for (at, step) in steps.iter().enumerate() {
            let place = place.item(at);
            self.count(&place)?;
            self.order(step, &place, in_background)?;
            self.values(step, &place)?;
            let times = if let Step::Repeat { times, .. } = step {
                *times
            } else {
                usize::from(!step.inner().is_empty())
            };
            for _ in 0..times {
                self.check(
                    step.inner(),
                    &place.field("steps"),
                    in_background || matches!(step, Step::Meanwhile { .. }),
                )?;
            }
        }
        Ok(())
    }

    fn count(&mut self, place: &Place) -> Result<(), Fault> {
        self.played += 1;
        if self.played > MAX_STEPS {
            return Err(place.fault(format!(
                "with repeats written out there are more than the limit of {MAX_STEPS} steps"
            )));
        }
        Ok(())
    }

    fn order(&mut self, step: &Step, place: &Place, in_background: bool) -> Result<(), Fault> {
        let needs_records = step.label().is_some()
            || matches!(
                step,
                Step::Leak { .. } | Step::Replace { .. } | Step::Revoke { .. }
            );
        let cause = match step {
            Step::Enrol { .. } if std::mem::replace(&mut self.enrolled, true) => {
                "everyone is enrolled already; `Replace()` enrols them again".into()
            }
            Step::Enrol { .. }
            | Step::UseRule { .. }
            | Step::Forget {}
            | Step::Tap { .. }
            | Step::Attack { .. }
            | Step::Link { .. }
            | Step::Tamper { .. }
                if in_background =>
            {
                "this step can't be in a `Meanwhile`; put the others there".into()
            }
            _ if needs_records && !self.enrolled => {
                "nobody is enrolled yet; put `Enrol()` before this step".into()
            }
            Step::Crash { actor } => {
                self.down.push(*actor);
                return Ok(());
            }
            Step::Restart { actor }
                if self
                    .down
                    .iter()
                    .position(|down| down == actor)
                    .map(|at| self.down.remove(at))
                    .is_none() =>
            {
                format!("{actor} has not crashed; put a `Crash` before this step")
            }
            _ => return Ok(()),
        };
        Err(place.fault(cause))
    }

    fn values(&self, step: &Step, place: &Place) -> Result<(), Fault> {
        if let Some((label, kind)) = step.label() {
            if label.trim().is_empty() {
                return Err(place.field("label").fault("a label can't be empty"));
            }
            if let Some((_, other)) = self
                .labels
                .iter()
                .find(|(known, other)| known == label && *other != kind)
            {
                return Err(place.field("label").fault(format!(
                    "{label:?} already labels {other} trials, which can't share a row with {kind} trials"
                )));
            }
        }
        let empty =
            |field: &'static str| Err(place.field(field).fault(format!("`{field}` names nothing")));
        match step {
            Step::Enrol {
                limit: Some(limit), ..
            } => within("limit", *limit, 1..=usize::MAX, place),
            Step::Impostor {
                limit: Some(limit), ..
            } => within("limit", *limit, 1..=u64::MAX, place),
            Step::Identify {
                limit,
                method: None,
                ..
            } => within("limit", limit.unwrap_or(1), 1..=usize::MAX, place),
            Step::Identify {
                limit,
                method: Some(method),
                ..
            } => {
                within("limit", limit.unwrap_or(1), 1..=10_000, place)?;
                let attack = method
                    .attack(self.registry)
                    .map_err(|cause| place.field("method").fault(cause))?;
                let is_offline = attack.is_some_and(|attack| attack.budget() == 0);
                let cause = "a search for anyone takes one offline attack that needs no leak, such as `Wolf()`";
                if is_offline {
                    Ok(())
                } else {
                    Err(place.field("method").fault(cause))
                }
            }
            Step::Leak {
                from: Store::AnySilos(0),
                ..
            } => empty("from"),
            Step::Leak {
                from: Store::Silos(silos),
                ..
            } if silos.is_empty() => empty("from"),
            Step::Leak { share, .. } | Step::Replace { share, .. } | Step::Revoke { share, .. } => {
                fraction("share", *share, place)
            }
            Step::Attack {
                method, attempts, ..
            } => {
                within("attempts", *attempts, 1..=10_000, place)?;
                let attack = method
                    .attack(self.registry)
                    .map_err(|cause| place.field("method").fault(cause))?;
                within(
                    "budget",
                    attack.map_or(method.budget(), |attack| attack.budget()),
                    0..=1_000_000,
                    &place.field("method"),
                )
            }
            Step::Tamper {
                how: Tampering::Damage { share },
                ..
            } => fraction("share", *share, &place.field("how")),
            Step::UseRule {
                rule: RuleChoice::Index(at),
            } => index("rule", Some(*at), self.scenario.rules.len(), place),
            Step::UseRule {
                rule: RuleChoice::Spelled(spelled),
            } => rule(spelled, &place.field("rule")),
            Step::Repeat { steps, .. } | Step::Meanwhile { steps, .. } if steps.is_empty() => {
                empty("steps")
            }
            Step::Repeat { times, .. } => within("times", *times, 1..=MAX_STEPS, place),
            Step::Meanwhile { after_ms, .. } => {
                within("after_ms", *after_ms, 0.0..=MAX_WAIT_MS, place)
            }
            Step::Wait { ms } => within("ms", *ms, 0.0..=MAX_WAIT_MS, place),
            Step::Network(settings) => network(settings, place),
            Step::Partition { from, .. } if from.is_empty() => empty("from"),
            Step::Lie { silos, .. } if silos.is_empty() => empty("silos"),
            _ => Ok(()),
        }
    }
}

fn network(network: &Network, place: &Place) -> Result<(), Fault> {
    let Network {
        loss,
        duplicate,
        reorder,
        latency_ms,
        jitter_ms,
        reorder_ms,
    } = *network;
    for (field, chance) in [
        ("loss", loss),
        ("duplicate", duplicate),
        ("reorder", reorder),
    ] {
        fraction(field, chance, place)?;
    }
    let times = [
        ("latency_ms", latency_ms),
        ("jitter_ms", jitter_ms),
        ("reorder_ms", reorder_ms),
    ];
    times
        .into_iter()
        .try_for_each(|(field, ms)| within(field, ms, 0.0..=3_600_000.0, place))
}

/// What expectations may refer to.
struct Names {
    labels: Vec<(String, Kind)>,
    schemes: usize,
    rules: usize,
}

impl Names {
    fn label(&self, label: &str, place: &Place) -> Result<(), Fault> {
        let known: Vec<&str> = self
            .labels
            .iter()
            .map(|(label, _)| label.as_str())
            .collect();
        if known.contains(&label) {
            Ok(())
        } else {
            Err(place.fault(format!(
                "no step has the label {label:?}{}",
                offer(label, &known)
            )))
        }
    }

    fn expectation(&self, expectation: &Expectation, place: &Place) -> Result<(), Fault> {
        let (label, bounds, scheme, rule, is_share) = match expectation {
            Expectation::Digest(_) => return Ok(()),
            Expectation::Violation { scheme, .. } => {
                return index("scheme", *scheme, self.schemes, place);
            }
            Expectation::Rate {
                label,
                at_least,
                at_most,
                of,
                scheme,
                rule,
                ..
            } => (
                label,
                [*at_least, *at_most],
                scheme,
                rule,
                !matches!(of, Figure::Queries | Figure::BitsUsed | Figure::WorkBits),
            ),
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
                index("to_scheme", *to_scheme, self.schemes, place)?;
                (label, [*at_least, *at_most], scheme, rule, false)
            }
        };
        self.label(label, &place.field("label"))?;
        index("scheme", *scheme, self.schemes, place)?;
        index("rule", *rule, self.rules, place)?;
        for (field, bound) in ["at_least", "at_most"].into_iter().zip(bounds) {
            bound.map_or(Ok(()), |bound| {
                if is_share {
                    fraction(field, bound, place)
                } else {
                    within(field, bound, 0.0..=1e18, place)
                }
            })?;
        }
        match bounds {
            [None, None] => {
                Err(place.fault("this expects nothing; give `at_least`, `at_most` or both"))
            }
            [Some(least), Some(most)] if least > most => {
                Err(place.fault("`at_least` is above `at_most`, so this can never hold"))
            }
            _ => Ok(()),
        }
    }
}
