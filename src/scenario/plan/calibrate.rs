//! The run that turns false match rates into thresholds: an `Impostor` step, straight after `Enrol`.

use std::sync::Arc;

use super::Plan;
use crate::mistake::{Mistake, Place};
use crate::scenario::execute::in_order;
use crate::scenario::outline::Threshold;
use crate::scenario::{Error, Fmr, Options};
use crate::scheme::{self, Scheme};

use crate::step::{Counts, Enrol, Impostor, Outcome, Rule, Script, Setup, Token};
use crate::template::Metric;
use crate::world::{Pairing, Watch};

/// The most records that it enrols.
const RECORDS: usize = 4096;
/// It aims for this many false matches, which puts the rate within about 5%.
const FALSE_MATCHES: f64 = 500.0;
/// It settles for this many where comparisons are dear, and says so when there are fewer.
const FEW_FALSE_MATCHES: f64 = 30.0;
const PAIRS: std::ops::RangeInclusive<f64> = 2e5..=2e7;

#[derive(Debug, thiserror::Error)]
#[error(
    "an `fmr` is set on impostor pairs, and that takes at least two enrolled eyes; give a `threshold`"
)]
struct NoPairs;

/// Refuses at once what the calibration would find no pairs for.
pub(super) fn check_pairs(rules: &[Rule], of: &Setup) -> Result<(), Mistake> {
    let all = &of.world.participants;
    let has_pairs = || Pairing::impostor_pairs(&all.population, &all.roster, None) > 0;
    match rules.iter().position(|rule| rule.fmr.is_some()) {
        Some(at) if of.world.actors.scheme.key_bits().is_none() && !has_pairs() => {
            Err(Place::of("rules").item(at).mistake(NoPairs))
        }
        _ => Ok(()),
    }
}

impl Plan {
    /// Sets every run's thresholds. On loaded eyes it also measures the rate that fixed ones give.
    pub(super) fn calibrate(&mut self, options: &Options) -> Result<(), Error> {
        let rules = self.scenario.all_rules();
        self.calibrate_by(options, |calibrations| {
            measure(calibrations, &rules, options)
        })
    }

    /// The same, where `measure` plays the calibrations.
    pub(super) fn calibrate_by(
        &mut self,
        options: &Options,
        measure: impl FnOnce(Vec<Arc<Setup>>) -> Result<Vec<Measured>, Error>,
    ) -> Result<(), Error> {
        let rules = self.scenario.all_rules();
        // Storage changes no score, so each scheme is calibrated in one silo, and plain ones only once.
        let (mut calibrations, mut sharing, mut assigned) =
            (Vec::<Arc<Setup>>::new(), Vec::new(), Vec::new());
        for case in &self.cases {
            let outline = &case.outline;
            for setup in case.runs.values() {
                let scheme = &setup.world.actors.scheme;
                let design = (!scheme.is_plain()).then_some(outline.scheme);
                let key = (
                    outline.population,
                    outline.seed,
                    outline.max_shift,
                    design,
                    scheme.setting().defences,
                );
                assigned.push(is_needed(&rules, setup).then(|| {
                    sharing
                        .iter()
                        .rposition(|other| *other == key)
                        .unwrap_or_else(|| {
                            sharing.push(key);
                            calibrations.push(calibration(setup, &rules, options).into());
                            calibrations.len() - 1
                        })
                }));
            }
        }
        let measured = measure(calibrations)?;
        let mut assigned = assigned.into_iter();
        for case in &mut self.cases {
            for ((&kind, setup), calibration) in case.runs.iter_mut().zip(&mut assigned) {
                let settle = |(at, rule): (usize, &Rule)| {
                    let measured = calibration.and_then(|calibration| measured[calibration][at]);
                    let no_pairs = || {
                        self.scenario
                            .origin
                            .blame(Place::of("rules").item(at).mistake(NoPairs))
                    };
                    threshold(rule, &setup.world.actors.scheme, measured).ok_or_else(no_pairs)
                };
                let thresholds: Vec<Threshold> = rules
                    .iter()
                    .enumerate()
                    .map(settle)
                    .collect::<Result<_, _>>()?;
                setup.world.rules = thresholds.iter().map(Threshold::rule).collect();
                case.outline.runs.insert(kind, thresholds);
            }
        }
        Ok(())
    }
}

/// For each rule, its threshold and the rate that this gave, if there were any pairs.
pub(super) type Measured = Vec<Option<(f64, Fmr)>>;

fn measure(
    calibrations: Vec<Arc<Setup>>,
    rules: &[Rule],
    options: &Options,
) -> Result<Vec<Measured>, Error> {
    let slices = calibrations
        .into_iter()
        .flat_map(|setup| (0..setup.slices()).map(move |slice| (setup.clone(), slice)));
    let simulate = |(setup, slice): (Arc<Setup>, usize)| {
        let outcome = setup.simulate(slice, &Watch::default())?;
        let last = (slice + 1 == setup.slices()).then(|| {
            (
                setup.world.rules.clone(),
                setup.world.participants.public.clone(),
            )
        });
        Ok((outcome, last))
    };
    let (mut all, mut total, mut last_public) = (Vec::new(), Outcome::default(), None);
    in_order(
        "Calibrating",
        slices.collect(),
        options,
        simulate,
        |(outcome, last)| {
            total.merge(outcome);
            let Some((played, public)) = last else {
                return;
            };
            all.push(measured(std::mem::take(&mut total), rules, &played));
            // What a cohort learned for one seed would otherwise wait for all the others.
            if let Some(before) = last_public.replace(public.clone())
                && !Arc::ptr_eq(&before, &public)
            {
                before.forget();
            }
        },
    )?;
    Ok(all)
}

/// What a calibration under the rules `played` says of the scenario's `rules`.
pub(super) fn measured(mut outcome: Outcome, rules: &[Rule], played: &[scheme::Rule]) -> Measured {
    let counts = outcome
        .counts
        .pop()
        .flatten()
        .expect("its last row is wanted");
    rules
        .iter()
        .map(|rule| of_rule(&counts, rule, played))
        .collect()
}

fn fixed(rule: &Rule) -> Option<scheme::Rule> {
    Some(scheme::Rule {
        metric: rule.metric,
        threshold: rule.threshold?,
    })
}

fn of_rule(counts: &Counts, rule: &Rule, played: &[scheme::Rule]) -> Option<(f64, Fmr)> {
    let rate = |at: usize| counts.measure(at, played, 0).pop()?.rate;
    let (threshold, accepted) = match (fixed(rule), counts) {
        (Some(fixed), _) => (
            fixed.threshold,
            rate(played.iter().position(|&played| played == fixed)?)?.accepted,
        ),
        (None, Counts::Impostor(counts)) => {
            let scores = counts.fine_scores.get(
                played
                    .iter()
                    .position(|played| played.metric == rule.metric)?,
            )?;
            let threshold = scores.threshold_for(rule.fmr?);
            (threshold, scores.at_most(threshold))
        }
        _ => return None,
    };
    // The rule in force accepted nothing, so its interval is the one for no false match.
    let none_passed = rate(0)?;
    Some((
        threshold,
        Fmr::new(accepted, none_passed.trials, none_passed.interval.high),
    ))
}

fn threshold(rule: &Rule, scheme: &Scheme, measured: Option<(f64, Fmr)>) -> Option<Threshold> {
    let (threshold, fmr) = measured.unzip();
    // A key is released or not, whatever the rule.
    let threshold = if scheme.key_bits().is_some() {
        0.5
    } else {
        threshold.or(rule.threshold)?
    };
    let had_too_few_pairs = rule
        .fmr
        .zip(fmr)
        .is_some_and(|(asked, fmr)| asked * (fmr.pairs as f64) < FEW_FALSE_MATCHES - 0.5);
    Some(Threshold {
        metric: scheme.metric(rule.metric),
        threshold,
        fmr,
        had_too_few_pairs,
    })
}

fn is_needed(rules: &[Rule], of: &Setup) -> bool {
    let is_loaded = !of.world.participants.population.is_synthetic();
    of.world.actors.scheme.key_bits().is_none()
        && (is_loaded || rules.iter().any(|rule| rule.fmr.is_some()))
}

/// In plain comparisons.
pub(super) fn work(rules: &[Rule], of: &Setup) -> f64 {
    if !is_needed(rules, of) {
        return 0.0;
    }
    let (scheme, all) = (of.world.actors.scheme.in_one_silo(), &of.world.participants);
    let limit = Some(wanted_pairs(rules, &scheme));
    Pairing::impostor_pairs(&all.population, &all.roster, limit) as f64 * scheme.cost()
}

fn wanted_pairs(rules: &[Rule], scheme: &Scheme) -> u64 {
    let rates = rules.iter().filter_map(|rule| rule.fmr);
    let rarest = rates.fold(0.001, f64::min).max(1e-9);
    let affordable = (PAIRS.end() / scheme.cost()).max(FEW_FALSE_MATCHES / rarest);
    let pairs = (FALSE_MATCHES / rarest).clamp(*PAIRS.start(), *PAIRS.end());
    pairs.min(affordable).ceil() as u64
}

fn calibration(of: &Setup, rules: &[Rule], options: &Options) -> Setup {
    let mut world = of.world.clone();
    let (scheme, all) = (&of.world.actors.scheme, &of.world.participants);
    world.actors.scheme = Arc::new(scheme.in_one_silo());
    world.participants = Arc::new(all.with_roster(all.roster.sample(RECORDS, all.seed)));
    // The first is in force. Accepting nothing spares the checkers from comparing anything twice.
    let mut metrics: Vec<Metric> = Vec::new();
    for rule in rules {
        if !metrics.contains(&rule.metric) {
            metrics.push(rule.metric);
        }
    }
    let refusing = metrics.iter().map(|&metric| scheme::Rule {
        metric,
        threshold: -1.0,
    });
    world.rules = refusing.chain(rules.iter().filter_map(fixed)).collect();
    let pairs = wanted_pairs(rules, &world.actors.scheme);
    let impostor = Impostor {
        label: "calibration".into(),
        limit: Some(pairs),
        token: Token::Victims,
    };
    let mut script = Script::new(
        vec![Enrol::default().into(), impostor.into()],
        rules.into(),
        Default::default(),
        &options.registry,
    );
    script.fine_rules = metrics.len();
    Setup { world, script }
}
