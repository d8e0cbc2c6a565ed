//! The pass that turns false match rates into thresholds.

use std::sync::Arc;

use super::{Case, Plan};
use crate::actors::Charter;
use crate::scenario::execute::totals;
use crate::scenario::language::Place;
use crate::scenario::outline::Threshold;
use crate::scenario::{Error, Options, Rule};
use crate::scheme::{self, Defences, Scheme};
use crate::stats::threshold_for;
use crate::world::{Action, Form, Pool, Setup, Token};

/// The most records that a side run enrols.
const RECORDS: usize = 4096;
/// It aims for this many false matches, which puts the rate within about 5%.
const FALSE_MATCHES: f64 = 500.0;
/// It settles for this many where comparisons are dear, and says so when there are fewer.
const FEW_FALSE_MATCHES: f64 = 30.0;
const PAIRS: std::ops::RangeInclusive<f64> = 2e5..=2e7;

impl Plan {
    /// Sets every case's thresholds. On loaded eyes it also measures the rate that fixed ones give.
    pub(super) fn calibrate(&mut self, options: &Options) -> Result<(), Error> {
        let schemes: Vec<_> = self
            .cases
            .iter()
            .map(|case| (case, case.scheme().setting().defences))
            .collect();
        let thresholds = self.thresholds(&schemes, options)?;
        for (case, thresholds) in self.cases.iter_mut().zip(thresholds) {
            case.script.setup.rules = thresholds.iter().map(Threshold::rule).collect();
            case.heading.rules = thresholds;
        }
        Ok(())
    }

    /// Storage changes no score, so each scheme is calibrated in one silo, and plain ones only once.
    pub(super) fn thresholds(
        &self,
        cases: &[(&Case, Defences)],
        options: &Options,
    ) -> Result<Vec<Vec<Threshold>>, Error> {
        let rules = self.scenario.all_rules();
        let is_needed = |case: &Case| {
            case.scheme().binding().is_none()
                && (rules.iter().any(|rule| rule.fmr.is_some())
                    || !case.cast.population.is_synthetic())
        };
        let (mut setups, mut owners) = (Vec::new(), Vec::<(usize, Defences, bool)>::new());
        let mut assign = |&(case, defences): &(&Case, Defences)| {
            let owner = (case.variant, defences, case.scheme().is_plain());
            let shared = owners.iter().rposition(|other| *other == owner && owner.2);
            is_needed(case).then(|| {
                shared.unwrap_or_else(|| {
                    owners.push(owner);
                    setups.push(case.calibration(defences, &rules));
                    setups.len() - 1
                })
            })
        };
        let assigned: Vec<Option<usize>> = cases.iter().map(&mut assign).collect();
        let mut samples = totals("Calibrating", setups, options)?;
        let mut settle = |(&(case, _), sample): (&(&Case, Defences), Option<usize>)| {
            let each = rules.iter().enumerate().map(|(at, rule)| {
                let scores = sample.map_or(&mut [][..], |sample| &mut samples[sample].ledgers[0].by_rule[at].scores);
                threshold(rule, case.scheme(), scores).ok_or_else(|| {
                    let cause = "an `fmr` is set on impostor pairs, and that takes at least two enrolled eyes; give a `threshold`";
                    self.scenario.origin.blame(Place::of("rules").item(at).fault(cause))
                })
            });
            each.collect()
        };
        cases.iter().zip(assigned).map(&mut settle).collect()
    }
}

fn threshold(rule: &Rule, scheme: &Scheme, scores: &mut [f64]) -> Option<Threshold> {
    let pairs = scores.len() as u64;
    let (threshold, fmr) = match (rule.threshold, rule.fmr) {
        // A key is released or not, whatever the rule.
        _ if scheme.binding().is_some() => (0.5, None),
        (Some(threshold), _) => (
            threshold,
            (pairs > 0).then(|| {
                scores.iter().filter(|&&score| score <= threshold).count() as f64 / pairs as f64
            }),
        ),
        (None, fmr) => fmr
            .filter(|_| pairs > 0)
            .map(|fmr| threshold_for(scores, fmr))
            .map(|(threshold, fmr)| (threshold, Some(fmr)))?,
    };
    let too_few = rule
        .fmr
        .is_some_and(|fmr| pairs > 0 && fmr * (pairs as f64) < FEW_FALSE_MATCHES - 0.5);
    Some(Threshold {
        metric: scheme.metric(rule.metric),
        threshold,
        fmr,
        pairs,
        too_few,
    })
}

impl Case {
    pub(super) fn scheme(&self) -> &Scheme {
        &self.script.setup.charter.scheme
    }

    /// The start of a side run: a bounded sample of the records, in one silo, with no faults.
    pub(super) fn aside(&self, defences: Defences) -> Setup {
        let setup = &self.script.setup;
        let charter = Charter {
            scheme: Arc::new(self.scheme().in_one_silo(defences)),
            ..setup.charter.clone()
        };
        let roster = Arc::new(setup.roster.sample(RECORDS, self.cast.seed));
        Setup {
            charter,
            roster,
            one_by_one: false,
            ..setup.clone()
        }
    }

    fn calibration(&self, defences: Defences, rules: &[Rule]) -> Setup {
        let setup = self.aside(defences);
        let rarest = rules
            .iter()
            .filter_map(|rule| rule.fmr)
            .fold(0.001, f64::min)
            .max(1e-9);
        let affordable =
            (PAIRS.end() / setup.charter.scheme.cost()).max(FEW_FALSE_MATCHES / rarest);
        let pairs = (FALSE_MATCHES / rarest)
            .clamp(*PAIRS.start(), *PAIRS.end())
            .min(affordable)
            .ceil() as u64;
        let form = Form::of(&setup.charter.scheme, false);
        let pool = Arc::new(Pool::new(
            &setup.population,
            &setup.roster,
            Some(pairs),
            form,
            self.cast.seed,
        ));
        let script = vec![
            Action::Enrol,
            Action::Impostor {
                ledger: 0,
                pool,
                token: Token::Victims,
            },
        ];
        // Accepting nothing spares the checkers from comparing anything twice.
        let rules = rules
            .iter()
            .map(|rule| scheme::Rule {
                metric: rule.metric,
                threshold: -1.0,
            })
            .collect();
        Setup {
            rules,
            script,
            ledgers: 1,
            keep_scores: true,
            ..setup
        }
    }
}
