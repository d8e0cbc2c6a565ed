//! A run's rows, arranged by scheme, case and incident.

use super::incident::{Incident, incidents};
use super::text::{exact_percent, one_line, percent};
use crate::scenario::{Kind, Results, Row};

pub struct Study<'a> {
    pub results: &'a Results,
    pub incidents: Vec<Incident>,
    /// Each scheme's rows, over the whole sweep.
    pub schemes: Vec<Group<'a>>,
    /// The rows of each scheme in each combination of the sweep.
    pub cases: Vec<Group<'a>>,
}

/// Some rows of one scheme. There is at least one.
pub struct Group<'a> {
    pub name: String,
    pub rows: Vec<&'a Row>,
}

impl<'a> Study<'a> {
    pub fn new(results: &'a Results) -> Self {
        let (rows, swept) = (&results.rows, swept(&results.rows));
        let suffix = |row| {
            swept
                .iter()
                .map(|(name, value)| format!(", {name} {}", value(row)))
                .collect::<String>()
        };
        let case = |case: &'a [Row]| Group {
            name: short_name(&case[0]) + &suffix(&case[0]),
            rows: case.iter().collect(),
        };
        let cases = rows
            .chunk_by(|a, b| a.is_beside(b) && a.scheme == b.scheme)
            .map(case)
            .collect();
        let mut sorted: Vec<&Row> = rows.iter().collect();
        sorted.sort_by_key(|row| row.scheme);
        let scheme = |rows: &[&'a Row]| Group {
            name: short_name(rows[0]),
            rows: rows.to_vec(),
        };
        let schemes = sorted
            .chunk_by(|a, b| a.scheme == b.scheme)
            .map(scheme)
            .collect();
        Self {
            results,
            incidents: results.scenario.as_ref().map(incidents).unwrap_or_default(),
            schemes,
            cases,
        }
    }

    pub fn risk_limit(&self) -> Option<f64> {
        self.results.scenario.as_ref()?.risk_limit
    }

    /// How many combinations the sweep has.
    pub fn combinations(&self) -> usize {
        self.cases.len() / self.schemes.len().max(1)
    }

    pub fn rules(&self) -> usize {
        self.results
            .rows
            .iter()
            .map(|row| row.rule + 1)
            .max()
            .unwrap_or(0)
    }

    /// Such as "Rule 0: Hamming at most 0.4."
    pub fn rule_in_words(&self, rule: usize) -> String {
        let spec = self
            .results
            .scenario
            .as_ref()
            .and_then(|scenario| scenario.all_rules().get(rule).copied());
        let words = spec.and_then(|spec| {
            let fixed = spec
                .threshold
                .map(|threshold| format!("at most {threshold}"));
            let calibrated = spec
                .fmr
                .map(|fmr| format!("set for an FMR of {}", exact_percent(fmr)));
            Some(format!(": {:?} {}", spec.metric, fixed.or(calibrated)?))
        });
        format!("Rule {rule}{}.", words.unwrap_or_default())
    }

    /// The attack that got in most often under the rule then in force, and its incident.
    pub fn strongest(&self, group: &Group<'a>) -> Option<(&Incident, &'a Row)> {
        let each = self
            .incidents
            .iter()
            .filter_map(|incident| Some((incident, group.strongest_in(incident)?)));
        each.rev().max_by(|(_, a), (_, b)| by_danger(a, b))
    }
}

impl<'a> Group<'a> {
    pub fn scheme(&self) -> usize {
        self.rows[0].scheme
    }

    pub fn silos(&self) -> usize {
        self.rows[0].silos
    }

    /// Its rows of one kind that have trials, under one rule.
    pub fn measured(
        &self,
        kind: Kind,
        rule: usize,
    ) -> impl DoubleEndedIterator<Item = &'a Row> + '_ {
        self.rows
            .iter()
            .copied()
            .filter(move |row| row.kind == kind && row.rule == rule && row.trials > 0)
    }

    pub fn strongest_in(&self, incident: &Incident) -> Option<&'a Row> {
        most_accepted(self.rows.iter().copied().filter(|row| incident.has(row)))
    }

    pub fn most_linkable(&self) -> Option<&'a Row> {
        let links = self
            .rows
            .iter()
            .filter_map(|&row| Some((row.linkability?, row)));
        links.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, row)| row)
    }

    /// The genuine trials with the highest FNMR.
    pub fn worst_genuine(&self, rule: usize) -> Option<&'a Row> {
        let decided = self
            .measured(Kind::Genuine, rule)
            .filter_map(|row| Some((row.fnmr?, row)));
        decided
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, row)| row)
    }
}

/// The row with the highest rate. Among equals it is the least certain, and then the first.
pub fn most_accepted<'a>(rows: impl DoubleEndedIterator<Item = &'a Row>) -> Option<&'a Row> {
    rows.rev().max_by(|a, b| by_danger(a, b))
}

fn by_danger(a: &Row, b: &Row) -> std::cmp::Ordering {
    let key = |row: &Row| (row.rate, upper_bound(row));
    key(a)
        .partial_cmp(&key(b))
        .unwrap_or(std::cmp::Ordering::Equal)
}

/// The interval's upper end, had every trial without a decision got in.
pub fn upper_bound(row: &Row) -> f64 {
    row.high.map_or(1.0, |high| {
        (high + row.unavailable as f64 / row.trials as f64).min(1.0)
    })
}

/// The 95% interval, in which a trial without a decision never counts in the system's favour.
pub fn interval(row: &Row) -> Option<String> {
    let is_users = matches!(row.kind, Kind::Genuine | Kind::Identify);
    let high = if is_users {
        row.high?
    } else {
        upper_bound(row)
    };
    Some(format!("{} to {}", percent(row.low?), percent(high)))
}

/// The scheme's name without the field names that say nothing.
fn short_name(row: &Row) -> String {
    let noise = ["division: ", "then: ", "code: ", "by: ", "()"];
    noise
        .iter()
        .fold(one_line(&row.scheme_name), |name, noise| {
            name.replace(noise, "")
        })
}

/// The name of each thing that a sweep can vary, and its value in a row.
type Swept = (&'static str, fn(&Row) -> u64);

fn swept(rows: &[Row]) -> Vec<Swept> {
    let all: [Swept; 3] = [
        ("seed", |row| row.seed),
        ("population", |row| row.population as u64),
        ("max_shift", |row| row.max_shift as u64),
    ];
    all.into_iter()
        .filter(|(_, value)| rows.iter().any(|row| value(row) != value(&rows[0])))
        .collect()
}
