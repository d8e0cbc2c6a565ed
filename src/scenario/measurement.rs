//! The trials of one label, for one case and rule, with the figures that they are set beside.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Scenario;
use super::outline::{CaseOutline, RunKind, Threshold};
use crate::attack::MethodName;
use crate::stats::equal_error_rate;
use crate::step::{
    AttackDetail, Audited, Broken, Detail, GenuineDetail, Kind, LinkDetail, Measured, Outcome, Rate,
};

#[derive(Clone, Debug)]
pub struct Measurement {
    pub case: Arc<Case>,
    pub rule: usize,
    /// What tables call it: its step's label, and in an audit also the group.
    pub label: String,
    pub step_label: String,
    pub measured: Measured,
    pub fmr: Option<Fmr>,
    /// Against the first label of the other kind.
    pub eer: Option<f64>,
    pub fnmr_without_defences: Option<f64>,
    pub wolf: Option<WolfFigures>,
    pub published: Option<f64>,
    pub published_eer: Option<f64>,
}

/// What holds for all rows of a case.
#[derive(Debug)]
pub struct Case {
    pub outline: CaseOutline,
    pub bytes_stored: Option<f64>,
}

/// A false match rate. It is never 0: with no false match it is the upper end of its interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fmr {
    pub rate: f64,
    pub is_bound: bool,
    pub pairs: u64,
}

/// What `Wolf` achieved in an attack's place.
#[derive(Clone, Copy, Debug)]
pub struct WolfFigures {
    pub rate: f64,
    pub was_decided: bool,
    pub broken: Broken,
}

impl Fmr {
    pub fn new(accepted: u64, pairs: u64, high: f64) -> Self {
        let rate = if accepted == 0 {
            high
        } else {
            accepted as f64 / pairs as f64
        };
        Self {
            rate,
            is_bound: accepted == 0,
            pairs,
        }
    }

    fn of(rate: &Rate) -> Self {
        Self::new(rate.accepted, rate.trials, rate.interval.high)
    }
}

impl Measurement {
    /// Those of one case, rule by rule.
    pub(super) fn all(
        scenario: &Scenario,
        outline: CaseOutline,
        runs: &BTreeMap<RunKind, Outcome>,
    ) -> Vec<Self> {
        let case = Arc::new(Case {
            outline,
            bytes_stored: runs[&RunKind::Main].observed.bytes_stored.get(),
        });
        let (outline, labels) = (&case.outline, scenario.labels());
        let measure = |run: RunKind, label: usize, rule: usize| {
            let rules: Vec<_> = outline
                .runs
                .get(&run)?
                .iter()
                .map(Threshold::rule)
                .collect();
            Some(
                runs[&run].counts[label]
                    .as_ref()?
                    .measure(rule, &rules, outline.seed),
            )
        };
        let mut all = Vec::new();
        for rule in 0..outline.rules().len() {
            let first = all.len();
            for (at, (label, _)) in labels.iter().enumerate() {
                for measured in
                    measure(RunKind::Main, at, rule).expect("the main run has every label")
                {
                    let beside = |run| {
                        measured
                            .rate
                            .as_ref()
                            .and_then(|_| measure(run, at, rule)?.pop())
                    };
                    let published = scenario.published.iter().find(|published| {
                        published.label == *label && published.scheme == outline.scheme
                    });
                    all.push(Self {
                        case: case.clone(),
                        rule,
                        label: match &measured.detail {
                            Detail::Attack(attack) if let Some(audited) = &attack.audited => {
                                format!("{label}: {}", audited.group.name())
                            }
                            _ => label.clone(),
                        },
                        step_label: label.clone(),
                        fmr: None,
                        eer: None,
                        fnmr_without_defences: beside(RunKind::Undefended)
                            .and_then(|bare| bare.rate?.refused()),
                        wolf: beside(RunKind::Wolves).and_then(|wolf| WolfFigures::of(&wolf)),
                        published: published
                            .and_then(|published| published.rates.get(rule).copied()),
                        published_eer: published
                            .and_then(|published| published.eers.get(rule).copied()),
                        measured,
                    });
                }
            }
            relate(&mut all[first..]);
        }
        all
    }

    pub fn outline(&self) -> &CaseOutline {
        &self.case.outline
    }

    pub fn is_of_case(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.case, &other.case)
    }

    pub fn kind(&self) -> Kind {
        self.measured.kind()
    }

    pub fn rate(&self) -> Option<&Rate> {
        self.measured.rate.as_ref()
    }

    /// `None` if the scheme binds a key.
    pub fn threshold(&self) -> Option<Threshold> {
        self.outline()
            .key_bits
            .is_none()
            .then(|| self.outline().rules()[self.rule])
    }

    /// Whether an acceptance lets in someone who should stay out.
    pub fn is_of_intruders(&self) -> bool {
        matches!(self.kind(), Kind::Impostor | Kind::Attack | Kind::Trawl)
    }

    pub fn fnmr(&self) -> Option<f64> {
        self.genuine().and(self.rate()?.refused())
    }

    pub fn genuine(&self) -> Option<&GenuineDetail> {
        if let Detail::Genuine(detail) = &self.measured.detail {
            Some(detail)
        } else {
            None
        }
    }

    pub fn attack(&self) -> Option<&AttackDetail> {
        if let Detail::Attack(detail) = &self.measured.detail {
            Some(detail)
        } else {
            None
        }
    }

    pub fn audited(&self) -> Option<&Audited> {
        self.attack()?.audited.as_ref()
    }

    pub fn link(&self) -> Option<&LinkDetail> {
        if let Detail::Link(detail) = &self.measured.detail {
            detail.as_ref()
        } else {
            None
        }
    }

    /// The FNIR and the FPIR, if it is of users' searches and some were decided.
    pub fn search_errors(&self) -> Option<(f64, f64)> {
        let Detail::Identify(detail) = &self.measured.detail else {
            return None;
        };
        self.rate()?.refused().zip(detail.fpir)
    }

    /// The records that an attack broke under this rule.
    pub fn broken(&self) -> Option<Broken> {
        self.attack()?.records.broken(self.rule)
    }

    pub fn methods(&self) -> &[MethodName] {
        match &self.measured.detail {
            Detail::Attack(detail) => &detail.methods,
            Detail::Trawl(methods) => methods,
            Detail::Genuine(_) | Detail::Impostor(_) | Detail::Link(_) | Detail::Identify(_) => &[],
        }
    }

    /// The rate less `Wolf`'s, unless a trial of either got no decision.
    pub fn gain_over_wolf(&self) -> Option<f64> {
        let (rate, wolf) = self.rate().zip(self.wolf)?;
        (rate.unavailable == 0 && wolf.was_decided).then(|| rate.share() - wolf.rate)
    }
}

impl WolfFigures {
    fn of(measured: &Measured) -> Option<Self> {
        let (rate, Detail::Attack(detail)) = (measured.rate.as_ref()?, &measured.detail) else {
            return None;
        };
        let figures = Self {
            rate: rate.share(),
            was_decided: rate.unavailable == 0,
            broken: detail.records.entered()?,
        };
        (rate.decided() > 0).then_some(figures)
    }
}

/// Gives the rows of one case and rule the figures that come from each other. Trials under faults
/// say nothing about those of another label.
fn relate(rows: &mut [Measurement]) {
    let calm = |row: &Measurement, kind| {
        row.rate()
            .filter(|rate| row.kind() == kind && !rate.was_disturbed)
            .cloned()
    };
    let first = |kind| rows.iter().find_map(|row| calm(row, kind));
    let (genuine, impostor) = (first(Kind::Genuine), first(Kind::Impostor));
    let measured = rows.iter().find_map(|row| match row.measured.detail {
        Detail::Impostor(detail) if detail.is_false_match_rate => row.rate().map(Fmr::of),
        _ => None,
    });
    for row in rows {
        let own = calm(row, Kind::Impostor);
        row.fmr = own
            .as_ref()
            .map(Fmr::of)
            .or(measured)
            .or(row.outline().rules()[row.rule].fmr);
        let pair = match own {
            Some(own) => genuine.clone().zip(Some(own)),
            None => calm(row, Kind::Genuine).zip(impostor.clone()),
        };
        row.eer = row.threshold().and(pair).and_then(|(genuine, impostor)| {
            equal_error_rate(&genuine.histogram, &impostor.histogram)
        });
    }
}
