//! The pass that turns false match rates into thresholds, and the one that prices defences.

use std::sync::Arc;

use super::cast::Cast;
use super::{Case, Plan};
use crate::actors::Charter;
use crate::scenario::execute::totals;
use crate::scenario::language::Place;
use crate::scenario::outline::Threshold;
use crate::scenario::{Error, Options, Rule};
use crate::scheme::{self, Defences, Scheme};
use crate::stats::threshold_for;
use crate::world::{Action, Form, Setup, Token};

/// The most records that a calibration enrols.
const RECORDS: usize = 4096;
/// It aims for this many false matches, which puts the rate within about 5%.
const FALSE_MATCHES: f64 = 500.0;
/// It settles for this many where comparisons are dear, and says so when there are fewer.
const FEW_FALSE_MATCHES: f64 = 30.0;
const PAIRS: std::ops::RangeInclusive<f64> = 2e5..=2e7;

impl Plan {
    /// Sets every case's thresholds. On loaded eyes it also measures the rate that fixed ones give.
    pub(super) fn calibrate(&mut self, options: &Options) -> Result<(), Error> {
        let schemes: Vec<_> =
            self.cases.iter().map(|case| (case, case.scheme().setting().defences)).collect();
        let thresholds = self.thresholds(&schemes, options)?;
        for (case, thresholds) in self.cases.iter_mut().zip(thresholds) {
            case.script.setup.rules = thresholds.iter().map(Threshold::rule).collect();
            case.heading.rules = thresholds;
        }
        Ok(())
    }

    /// Plays the genuine trials of each defended case again without its defences.
    pub(super) fn cost_defences(&mut self, options: &Options) -> Result<(), Error> {
        let has_genuine = |case: &Case| {
            case.script.setup.script.iter().any(|action| matches!(action, Action::Genuine { .. }))
        };
        let is_defended = |&at: &usize| {
            self.cases[at].scheme().setting().defences.affect_fnmr() && has_genuine(&self.cases[at])
        };
        let defended: Vec<usize> = (0..self.cases.len()).filter(is_defended).collect();
        let bare: Vec<_> = defended.iter().map(|&at| (&self.cases[at], Defences::default())).collect();
        let setups =
            bare.iter().zip(self.thresholds(&bare, options)?).map(|((case, defences), thresholds)| {
                let mut setup = case.in_one_silo(*defences);
                setup.script.retain(|action| {
                    matches!(action, Action::Enrol | Action::Replace { .. } | Action::Genuine { .. })
                });
                Setup { rules: thresholds.iter().map(Threshold::rule).collect(), ..setup }
            });
        for (at, outcome) in defended.into_iter().zip(totals("Pricing defences", setups.collect(), options)?)
        {
            for (label, ledger) in self.cases[at].heading.labels.iter_mut().zip(outcome.ledgers) {
                let hits = ledger.by_rule.iter().map(|column| column.eyes.total());
                label.fnmr_without_defences = hits
                    .filter(|hits| hits.trials > 0)
                    .map(|hits| (hits.trials - hits.accepted) as f64 / hits.trials as f64)
                    .collect();
            }
        }
        Ok(())
    }

    /// Storage changes no score, so each scheme is calibrated in one silo, and plain ones only once.
    fn thresholds(
        &self,
        cases: &[(&Case, Defences)],
        options: &Options,
    ) -> Result<Vec<Vec<Threshold>>, Error> {
        let rules = self.scenario.all_rules();
        let is_needed = |case: &Case| {
            case.scheme().binding().is_none()
                && (rules.iter().any(|rule| rule.fmr.is_some()) || !case.cast.population.is_synthetic())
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
            (pairs > 0)
                .then(|| scores.iter().filter(|&&score| score <= threshold).count() as f64 / pairs as f64),
        ),
        (None, fmr) => fmr
            .filter(|_| pairs > 0)
            .map(|fmr| threshold_for(scores, fmr))
            .map(|(threshold, fmr)| (threshold, Some(fmr)))?,
    };
    let too_few = rule.fmr.is_some_and(|fmr| pairs > 0 && fmr * (pairs as f64) < FEW_FALSE_MATCHES - 0.5);
    Some(Threshold { metric: scheme.metric(rule.metric), threshold, fmr, pairs, too_few })
}

impl Case {
    pub(super) fn scheme(&self) -> &Scheme {
        &self.script.setup.charter.scheme
    }

    fn in_one_silo(&self, defences: Defences) -> Setup {
        let setup = &self.script.setup;
        let charter =
            Charter { scheme: Arc::new(self.scheme().in_one_silo(defences)), ..setup.charter.clone() };
        Setup { charter, one_by_one: false, ..setup.clone() }
    }

    fn calibration(&self, defences: Defences, rules: &[Rule]) -> Setup {
        let setup = self.in_one_silo(defences);
        let rarest = rules.iter().filter_map(|rule| rule.fmr).fold(0.001, f64::min).max(1e-9);
        let affordable = (PAIRS.end() / setup.charter.scheme.cost()).max(FEW_FALSE_MATCHES / rarest);
        let pairs =
            (FALSE_MATCHES / rarest).clamp(*PAIRS.start(), *PAIRS.end()).min(affordable).ceil() as u64;
        let roster = setup.roster.sample(RECORDS, self.cast.seed);
        let cast =
            Cast::with_roster(setup.population.clone(), self.cast.public.clone(), roster, self.cast.seed);
        let pool = cast.pool(Some(pairs), Form::of(&setup.charter.scheme, false));
        let script = vec![Action::Enrol, Action::Impostor { ledger: 0, pool, token: Token::Victims }];
        // Accepting nothing spares the checkers from comparing anything twice.
        let rules = rules.iter().map(|rule| scheme::Rule { metric: rule.metric, threshold: -1.0 }).collect();
        Setup { roster: cast.roster, rules, script, ledgers: 1, keep_scores: true, ..setup }
    }
}
