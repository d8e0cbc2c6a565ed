//! A run's measurements, arranged by scheme, case and incident.

use super::text::{exact_percent, one_line};
use crate::scenario::{CaseOutline, Incident, Kind, Measurement, Results, Standing};
use crate::step::{LinkDetail, Rate};

pub struct Study<'a> {
    pub results: &'a Results,
    /// Each scheme's rows, over the whole sweep.
    pub schemes: Vec<Group<'a>>,
    /// The rows of each scheme in each combination of the sweep.
    pub cases: Vec<Group<'a>>,
}

/// Some rows of one scheme. There is at least one.
pub struct Group<'a> {
    pub name: String,
    pub rows: Vec<&'a Measurement>,
    /// Each as it went in the case where it went worst.
    pub incidents: Vec<Incident<'a>>,
}

/// A row that has trials.
pub type Tried<'a> = (&'a Measurement, &'a Rate);

impl<'a> Study<'a> {
    pub fn new(results: &'a Results) -> Self {
        let mut cases: Vec<&[Measurement]> = results
            .measurements
            .chunk_by(Measurement::is_of_case)
            .collect();
        let swept = swept(&cases);
        let of_case = |case: &&'a [Measurement]| {
            let mut group = Group::new(&[case]);
            for (name, value) in &swept {
                group.name += &format!(", {name} {}", value(case[0].outline()));
            }
            group
        };
        let by_case = cases.iter().map(of_case).collect();
        let scheme = |case: &[Measurement]| case[0].outline().scheme;
        cases.sort_by_key(|case| scheme(case));
        let schemes = cases
            .chunk_by(|a, b| scheme(a) == scheme(b))
            .map(Group::new)
            .collect();
        Self {
            results,
            schemes,
            cases: by_case,
        }
    }

    pub fn risk_limit(&self) -> Option<f64> {
        self.results.scenario.as_ref()?.risk_limit
    }

    /// Best first. It is empty unless there are attacks, and either several schemes or a risk limit.
    pub fn ranking(&self) -> Vec<(&'a Standing, &Group<'a>)> {
        let is_shown = self.schemes.len() > 1 || self.risk_limit().is_some();
        let standings = self.results.ranking.iter().filter(|_| is_shown);
        standings
            .filter_map(|standing| Some((standing, self.schemes.get(standing.scheme)?)))
            .collect()
    }

    /// How many combinations the sweep has.
    pub fn combinations(&self) -> usize {
        self.cases.len() / self.schemes.len().max(1)
    }

    pub fn rules(&self) -> usize {
        self.cases
            .first()
            .map_or(0, |case| case.outline().rules().len())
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
}

impl<'a> Group<'a> {
    fn new(cases: &[&'a [Measurement]]) -> Self {
        let worse = |(a, b): (Incident<'a>, Incident<'a>)| {
            if b.worst_share() > a.worst_share() {
                b
            } else {
                a
            }
        };
        let each = cases.iter().map(|case| Incident::all(case));
        Self {
            name: short_name(cases[0][0].outline()),
            rows: cases.iter().flat_map(|case| case.iter()).collect(),
            incidents: each
                .reduce(|a, b| a.into_iter().zip(b).map(worse).collect())
                .unwrap_or_default(),
        }
    }

    /// That of its first case.
    pub fn outline(&self) -> &'a CaseOutline {
        self.rows[0].outline()
    }

    /// Its rows of one kind that have trials, under one rule.
    pub fn tried(
        &self,
        kind: Kind,
        rule: usize,
    ) -> impl DoubleEndedIterator<Item = Tried<'a>> + '_ {
        let rows = self
            .rows
            .iter()
            .filter(move |row| row.kind() == kind && row.rule == rule);
        rows.filter_map(|&row| Some((row, row.rate()?)))
    }

    /// Of the incidents that were tried, the first of those that broke the most records.
    pub fn worst_incident(&self) -> Option<&Incident<'a>> {
        let tried = self
            .incidents
            .iter()
            .filter(|incident| incident.broken.is_some());
        tried
            .rev()
            .max_by(|a, b| a.worst_share().total_cmp(&b.worst_share()))
    }

    pub fn most_linkable(&self) -> Option<&'a LinkDetail> {
        self.rows
            .iter()
            .filter_map(|row| row.link())
            .max_by(|a, b| a.d_sys.total_cmp(&b.d_sys))
    }

    /// The genuine trials with the highest FNMR, and that FNMR.
    pub fn worst_genuine(&self, rule: usize) -> Option<(Tried<'a>, f64)> {
        let decided = self
            .tried(Kind::Genuine, rule)
            .filter_map(|tried| Some((tried, tried.1.refused()?)));
        decided.max_by(|a, b| a.1.total_cmp(&b.1))
    }
}

/// The row with the highest rate. Among equals it is the least certain, and then the first.
pub fn most_accepted<'a>(rows: impl DoubleEndedIterator<Item = Tried<'a>>) -> Option<Tried<'a>> {
    let by = |figure: fn(&Rate) -> f64, a: &Tried, b: &Tried| figure(a.1).total_cmp(&figure(b.1));
    rows.rev()
        .max_by(|a, b| by(Rate::share, a, b).then(by(|rate| rate.interval.high, a, b)))
}

/// The scheme's name without the field names that say nothing.
fn short_name(case: &CaseOutline) -> String {
    let noise = ["division: ", "then: ", "code: ", "by: ", "()"];
    noise
        .iter()
        .fold(one_line(&case.scheme_name), |name, noise| {
            name.replace(noise, "")
        })
}

/// The name of each thing that a sweep can vary, and its value in a case.
type Swept = (&'static str, fn(&CaseOutline) -> u64);

fn swept(cases: &[&[Measurement]]) -> Vec<Swept> {
    let all: [Swept; 3] = [
        ("seed", |case| case.seed),
        ("population", |case| case.population as u64),
        ("max_shift", |case| case.max_shift as u64),
    ];
    let varies = |(_, value): &Swept| {
        cases
            .windows(2)
            .any(|pair| value(pair[0][0].outline()) != value(pair[1][0].outline()))
    };
    all.into_iter().filter(varies).collect()
}
