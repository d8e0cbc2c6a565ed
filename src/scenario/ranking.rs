//! The schemes in order of merit, by the share of records that each incident broke.

use serde::{Deserialize, Serialize};

use super::{Incident, Kind, Measurement};
use crate::step::Broken;

/// One scheme's place. Over a sweep, each figure is the worst of all combinations.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Standing {
    /// The scheme's index.
    pub scheme: usize,
    /// Its text without defaults.
    pub scheme_name: String,
    /// From 1, by `mean_risk` plus `failed_logins`. Equals share a rank.
    pub rank: usize,
    /// `true` only if `Strongest` met every incident and each upper bound is within the risk limit,
    /// and `false` if a bound is past it.
    pub meets_limit: Option<bool>,
    /// The mean share of records that an incident broke, with every unknown one counted as broken.
    pub mean_risk: f64,
    /// The share of genuine logins that failed, those without a decision included.
    pub failed_logins: Option<f64>,
    /// In their order.
    pub incidents: Vec<Risk>,
}

/// How many records one incident broke. The figures are `None` if no attack applied.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Risk {
    /// Those of its attacks.
    pub labels: Vec<String>,
    /// For an audit: these are the figures of its worst group of at most so many servers.
    #[serde(default)]
    pub servers: Option<usize>,
    /// That group.
    #[serde(default)]
    pub breached: Option<Vec<String>>,
    /// The rule in force.
    pub rule: usize,
    /// Whether `Strongest` was among them. If not, the figures are only a floor.
    pub strongest: bool,
    /// Whose figures these are.
    pub basis: RiskBasis,
    /// The share of records that let the attacker in at least once.
    pub broken: Option<f64>,
    /// The share that was neither broken nor shown to hold.
    pub unknown: Option<f64>,
    /// The lower end of the 95% interval.
    pub low: Option<f64>,
    /// The upper end, with the unknown records counted as broken.
    pub high: Option<f64>,
    /// As for the scheme, for this incident alone.
    pub meets_limit: Option<bool>,
}

/// The attacks behind a risk. An attacker can always do what needs less than it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RiskBasis {
    /// The incident's own.
    Own,
    /// `Wolf`, played in their place, which broke more.
    Wolf,
    /// Those of an earlier stage of the same breach, which broke more.
    Earlier,
}

/// Best first. It is empty if there is no attack.
pub(super) fn rank(measurements: &[Measurement], limit: Option<f64>) -> Vec<Standing> {
    let mut cases: Vec<&[Measurement]> = measurements.chunk_by(Measurement::is_of_case).collect();
    let scheme = |case: &[Measurement]| case[0].outline().scheme;
    cases.sort_by_key(|case| scheme(case));
    let schemes = cases.chunk_by(|a, b| scheme(a) == scheme(b));
    let mut standings: Vec<Standing> = schemes
        .filter_map(|cases| Standing::of(cases, limit))
        .collect();
    standings.sort_by(|a, b| a.cost().total_cmp(&b.cost()));
    let costs: Vec<f64> = standings.iter().map(Standing::cost).collect();
    for standing in &mut standings {
        standing.rank = 1 + costs.partition_point(|&cost| cost < standing.cost());
    }
    standings
}

impl Standing {
    fn of(cases: &[&[Measurement]], limit: Option<f64>) -> Option<Self> {
        let risks = |case: &&[Measurement]| {
            let incidents = Incident::all(case);
            (0..incidents.len())
                .map(|at| Risk::of(&incidents[at], &incidents[..at], limit))
                .collect::<Vec<_>>()
        };
        let worse =
            |a: Vec<Risk>, b: Vec<Risk>| a.into_iter().zip(b).map(|(a, b)| a.worse(b)).collect();
        let incidents = cases
            .iter()
            .map(risks)
            .reduce(worse)
            .filter(|risks| !risks.is_empty())?;
        let is_in_force = |row: &&Measurement| incidents.iter().any(|risk| risk.rule == row.rule);
        let genuine = cases
            .iter()
            .flat_map(|case| case.iter())
            .filter(|row| row.kind() == Kind::Genuine)
            .filter(is_in_force);
        let outline = cases[0][0].outline();
        Some(Self {
            scheme: outline.scheme,
            scheme_name: outline.scheme_name.clone(),
            rank: 0,
            meets_limit: incidents
                .iter()
                .map(|risk| risk.meets_limit)
                .fold(Some(true), both),
            mean_risk: incidents.iter().map(Risk::worst_share).sum::<f64>()
                / incidents.len() as f64,
            failed_logins: genuine
                .filter_map(|row| Some(1.0 - row.rate()?.share()))
                .reduce(f64::max),
            incidents,
        })
    }

    /// Failed logins are in it, or a scheme that let nobody in would win.
    pub(crate) fn cost(&self) -> f64 {
        self.mean_risk + self.failed_logins.unwrap_or(0.0)
    }
}

impl Risk {
    fn of(incident: &Incident, earlier: &[Incident], limit: Option<f64>) -> Self {
        let strongest = incident.met_strongest();
        let wolves = incident.wolves().map(|broken| (RiskBasis::Wolf, broken));
        let stages = earlier.iter().filter(|other| {
            !strongest && !other.is_mixed() && incident.situation.continues(other.situation)
        });
        let floors =
            wolves.chain(stages.filter_map(|other| Some((RiskBasis::Earlier, other.broken?))));
        let higher = |best: (_, Broken), next: (_, Broken)| {
            if next.1.share() > best.1.worst_share() {
                next
            } else {
                best
            }
        };
        let (basis, found) = incident
            .broken
            .map(|own| floors.fold((RiskBasis::Own, own), higher))
            .unzip();
        let high = found.map(|found| found.interval.high);
        Self {
            labels: incident.labels().cloned().collect(),
            servers: incident.servers,
            breached: incident.attacks[0]
                .0
                .audited()
                .map(|audited| audited.group.names.clone()),
            rule: incident.situation.rule,
            strongest,
            basis: basis.unwrap_or(RiskBasis::Own),
            broken: found.map(Broken::share),
            unknown: found.map(|found| found.unknown as f64 / found.records as f64),
            low: found.map(|found| found.interval.low),
            high,
            meets_limit: high
                .zip(limit)
                .map(|(high, limit)| high <= limit)
                .filter(|&is_within| strongest || !is_within),
        }
    }

    /// The share that was broken or not shown to hold. An incident that was not tried is lost.
    pub(crate) fn worst_share(&self) -> f64 {
        self.broken
            .zip(self.unknown)
            .map_or(1.0, |(broken, unknown)| (broken + unknown).min(1.0))
    }

    /// Of the same incident in two combinations of the sweep.
    fn worse(self, other: Self) -> Self {
        let meets_limit = both(self.meets_limit, other.meets_limit);
        let high = self.high.zip(other.high).map(|(a, b)| a.max(b));
        let is_worse = other.broken.is_none()
            || (self.broken.is_some() && other.worst_share() > self.worst_share());
        Self {
            meets_limit,
            high,
            ..if is_worse { other } else { self }
        }
    }
}

/// `false` if either is, and else unknown if either is.
fn both(a: Option<bool>, b: Option<bool>) -> Option<bool> {
    if a == Some(false) || b == Some(false) {
        Some(false)
    } else {
        a.and(b)
    }
}
