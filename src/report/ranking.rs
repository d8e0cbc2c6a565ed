//! The schemes in order of merit, incident by incident.

use super::grid::{Cell, Grid};
use super::incident::Incident;
use super::study::{Group, Study, most_accepted, upper_bound};
use super::text::{count, exact_percent, percent};
use crate::scenario::{Kind, Row};
use crate::stats::{ByEye, Hits};

/// One scheme's line. Over a sweep, each figure is the worst of all combinations.
pub struct Standing<'a> {
    pub scheme: &'a Group<'a>,
    /// From 1. Equals share a rank.
    pub rank: usize,
    pub fnmr: Option<f64>,
    /// The share of genuine logins that failed, those without a decision included.
    failed_logins: f64,
    /// One for each incident.
    pub risks: Vec<Risk>,
}

/// How often the attacker gets in, in one incident.
pub struct Risk {
    /// `None` if nothing measures it.
    pub rate: Option<f64>,
    /// What it is unlikely to exceed.
    pub bound: f64,
    /// Whether the rate is that of an attack which needs less than the incident gives.
    pub is_borrowed: bool,
}

/// Best first. It is empty unless there are attacks, and either several schemes or a risk limit.
pub fn standings<'a>(study: &'a Study<'a>) -> Vec<Standing<'a>> {
    if study.incidents.is_empty() || (study.schemes.len() < 2 && study.risk_limit().is_none()) {
        return Vec::new();
    }
    let standing = |scheme: &'a Group<'a>| {
        let genuine = || {
            study
                .incidents
                .iter()
                .flat_map(|incident| scheme.measured(Kind::Genuine, incident.rule))
        };
        let fnmr = genuine().filter_map(|row| row.fnmr).reduce(f64::max);
        let failed_logins = 1.0 - genuine().filter_map(|row| row.rate).fold(1.0, f64::min);
        let rows_in = |incident: &Incident| {
            scheme
                .rows
                .iter()
                .copied()
                .filter(|row| incident.has(row))
                .collect()
        };
        let measured: Vec<Vec<&Row>> = study.incidents.iter().map(rows_in).collect();
        let risks = (0..measured.len())
            .map(|at| risk(scheme, &study.incidents, &measured, at))
            .collect();
        Standing {
            scheme,
            rank: 0,
            fnmr,
            failed_logins,
            risks,
        }
    };
    let mut standings: Vec<Standing> = study.schemes.iter().map(standing).collect();
    standings.sort_by(|a, b| a.cost().total_cmp(&b.cost()));
    let costs: Vec<f64> = standings.iter().map(Standing::cost).collect();
    for standing in &mut standings {
        standing.rank = 1 + costs.partition_point(|&cost| cost < standing.cost());
    }
    standings
}

/// `measured` holds the scheme's rows for each incident.
fn risk(scheme: &Group, incidents: &[Incident], measured: &[Vec<&Row>], at: usize) -> Risk {
    let (incident, unknown) = (
        &incidents[at],
        Risk {
            rate: None,
            bound: 1.0,
            is_borrowed: false,
        },
    );
    let rows_of = |wanted: &dyn Fn(usize, &Incident) -> bool| -> Vec<&Row> {
        let chosen = (0..incidents.len()).filter(|&other| wanted(other, &incidents[other]));
        chosen
            .flat_map(|other| measured[other].iter().copied())
            .collect()
    };
    let mut rows = measured[at].clone();
    // A breach that no attack tried to use is not thereby harmless.
    if rows.is_empty() && incident.surely_touches(scheme.silos()) {
        return unknown;
    }
    rows.extend(rows_of(&|earlier, other| {
        incident.includes(other, earlier < at)
    }));
    if rows.is_empty() {
        rows = rows_of(&|_, other| other.is_baseline_of(incident));
    }
    if rows.is_empty() {
        rows = scheme.measured(Kind::Impostor, incident.rule).collect();
    }
    let wolves = scheme
        .rows
        .iter()
        .filter(|row| row.rule == incident.rule && incident.is_open_to_wolves());
    let wolf = wolves
        .filter_map(|row| Some((row.wolf_rate?, row.eyes)))
        .max_by(|a, b| a.0.total_cmp(&b.0));
    let mut rate = most_accepted(rows.iter().copied()).and_then(|row| row.rate);
    let mut bound = rows.into_iter().map(upper_bound).fold(0.0, f64::max);
    if let Some((wolf, eyes)) = wolf.filter(|&(wolf, eyes)| eyes > 0 && Some(wolf) > rate) {
        (rate, bound) = (Some(wolf), bound.max(bound_by_eye(wolf, eyes)));
    }
    let is_borrowed = rate != scheme.strongest_in(incident).and_then(|row| row.rate);
    if rate.is_some() {
        Risk {
            rate,
            bound,
            is_borrowed,
        }
    } else {
        unknown
    }
}

/// The upper end of the interval of a rate that came with none: the widest, that of one trial for each eye.
fn bound_by_eye(rate: f64, eyes: usize) -> f64 {
    let (mut trials, broken) = (ByEye::default(), (rate * eyes as f64).ceil() as u32);
    (0..eyes as u32).for_each(|eye| {
        trials.add(
            eye,
            Hits {
                trials: 1,
                accepted: (eye < broken).into(),
            },
        )
    });
    trials.interval().map_or(1.0, |interval| interval.high)
}

impl Risk {
    pub fn meets(&self, limit: f64) -> bool {
        self.rate.is_some() && self.bound <= limit
    }

    fn cell(&self, limit: Option<f64>) -> Cell {
        let Some(rate) = self.rate else {
            return Cell::plain("not tried");
        };
        let borrowed = if self.is_borrowed { "†" } else { "" };
        let met = if limit.is_some_and(|limit| self.meets(limit)) {
            " ✓"
        } else {
            ""
        };
        let text = format!("{}{borrowed}{met}", percent(rate));
        let bound = (rate < 1.0).then(|| format!("≤ {}", percent(self.bound)));
        Cell {
            text,
            details: bound.into_iter().collect(),
            heat: Some(rate),
        }
    }
}

impl Standing<'_> {
    /// The mean over the incidents. One that was not tried counts as lost.
    pub fn mean_risk(&self) -> f64 {
        self.risks
            .iter()
            .map(|risk| risk.rate.unwrap_or(1.0))
            .sum::<f64>()
            / self.risks.len() as f64
    }

    /// Whether it would rank as high as `other`, were the other's risks at their upper bounds.
    pub fn might_beat(&self, other: &Self) -> bool {
        let mean_bound =
            other.risks.iter().map(|risk| risk.bound).sum::<f64>() / other.risks.len() as f64;
        self.cost() <= mean_bound + other.failed_logins
    }

    /// Failed logins are in it, or a scheme that let nobody in would win.
    fn cost(&self) -> f64 {
        self.mean_risk() + self.failed_logins
    }

    /// The highest value of a figure, among the rows that have it.
    fn most(&self, figure: fn(&Row) -> Option<f64>) -> Option<f64> {
        self.scheme
            .rows
            .iter()
            .filter_map(|row| figure(row))
            .reduce(f64::max)
    }

    fn fmr(&self, rule: usize) -> Cell {
        let impostor = most_accepted(self.scheme.measured(Kind::Impostor, rule));
        let calibrated = self
            .scheme
            .rows
            .iter()
            .filter(|row| row.rule == rule)
            .filter_map(|row| row.fmr);
        let mut cell = Cell::plain(calibrated.reduce(f64::max).map(percent).unwrap_or_default());
        cell.details
            .extend(impostor.map(|row| format!("≤ {}", percent(upper_bound(row)))));
        cell.details.extend(
            self.scheme.rows[0]
                .threshold
                .is_none()
                .then(|| "its own".into()),
        );
        cell
    }

    fn linkability(&self) -> Cell {
        let link = self
            .scheme
            .most_linkable()
            .and_then(|row| row.linkability.zip(row.linkability_floor));
        link.map_or(Cell::plain(""), |(d_sys, floor)| Cell {
            details: vec![format!("chance {floor:.2}")],
            ..Cell::plain(format!("{d_sys:.2}"))
        })
    }

    fn cells(&self, study: &Study) -> Vec<Cell> {
        let bytes = |figure| {
            Cell::plain(
                self.most(figure)
                    .map(|bytes| count(bytes.round() as u64))
                    .unwrap_or_default(),
            )
        };
        let errors = [
            Cell::plain(self.fnmr.map(percent).unwrap_or_default()),
            self.fmr(study.incidents[0].rule),
        ];
        let rest = [
            self.linkability(),
            bytes(|row| row.bytes_stored),
            bytes(|row| row.bytes_per_trial.filter(|_| row.kind == Kind::Genuine)),
        ];
        errors
            .into_iter()
            .chain(self.risks.iter().map(|risk| risk.cell(study.risk_limit())))
            .chain(rest)
            .collect()
    }
}

/// The ranking as a table, if there is one.
pub fn grid(study: &Study) -> Option<Grid> {
    let standings = standings(study);
    let line = |standing: &Standing| {
        (
            format!("{}. {}", standing.rank, standing.scheme.name),
            standing.cells(study),
        )
    };
    let columns = ["FNMR", "FMR"]
        .map(String::from)
        .into_iter()
        .chain(study.incidents.iter().map(Incident::name));
    let columns = columns
        .chain(["linkability", "bytes stored", "bytes per login"].map(String::from))
        .collect();
    let lines: Vec<_> = standings.iter().map(line).collect();
    (!lines.is_empty()).then(|| Grid::new(columns, lines, key(study, &standings)))
}

fn key(study: &Study, standings: &[Standing]) -> String {
    let any = |holds: fn(&Risk) -> bool| {
        standings
            .iter()
            .flat_map(|standing| &standing.risks)
            .any(holds)
    };
    let sentences = [
        Some("How often each incident's strongest attack got in, and the upper end of its 95% interval.".into()),
        Some("Ranked by the mean of these rates plus the share of genuine logins that failed; close ranks may swap on other eyes.".into()),
        study.risk_limit().map(|limit| format!("✓ The upper end is within the risk limit of {}.", exact_percent(limit))),
        any(|risk| risk.is_borrowed).then(|| {
            "† The rate of an attack that needs less than this incident gives, since none here did as well.".into()
        }),
        any(|risk| risk.rate.is_none()).then(|| "An incident that was not tried counts as lost.".into()),
        (study.combinations() > 1).then(|| "Each figure is the worst over the sweep.".into()),
    ];
    sentences
        .into_iter()
        .flatten()
        .collect::<Vec<String>>()
        .join(" ")
}
