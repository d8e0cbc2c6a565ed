//! Side runs that give rows something to be set beside: the FNMR without defences, and a wolf's rate.

use std::sync::Arc;

use super::{Case, Plan};
use crate::attack::Wolf;
use crate::scenario::execute::totals;
use crate::scenario::outline::Threshold;
use crate::scenario::{Error, Options};
use crate::scheme::Defences;
use crate::world::{Action, Assault, Ledger, Setup};

/// The most attempts that a wolf is given.
const WOLF_ATTEMPTS: usize = 100;

impl Plan {
    /// Plays the genuine trials of each defended case again without its defences.
    pub(super) fn price_defences(&mut self, options: &Options) -> Result<(), Error> {
        let is_genuine = |action: &Action| matches!(action, Action::Genuine { .. });
        let is_defended = |&at: &usize| {
            let case = &self.cases[at];
            case.scheme().setting().defences.affect_fnmr()
                && case.script.setup.script.iter().any(is_genuine)
        };
        let defended: Vec<usize> = (0..self.cases.len()).filter(is_defended).collect();
        let bare: Vec<_> = defended
            .iter()
            .map(|&at| (&self.cases[at], Defences::default()))
            .collect();
        let setups = bare.iter().zip(self.thresholds(&bare, options)?).map(
            |((case, defences), thresholds)| {
                let mut setup = case.aside(*defences);
                setup.script.retain(|action| {
                    is_genuine(action) || matches!(action, Action::Enrol | Action::Replace { .. })
                });
                Setup {
                    rules: thresholds.iter().map(Threshold::rule).collect(),
                    ..setup
                }
            },
        );
        for (at, outcome) in
            defended
                .into_iter()
                .zip(totals("Pricing defences", setups.collect(), options)?)
        {
            for (label, ledger) in self.cases[at]
                .heading
                .labels
                .iter_mut()
                .zip(&outcome.ledgers)
            {
                label.fnmr_without_defences = rates(ledger).map(|rate| 1.0 - rate).collect();
            }
        }
        Ok(())
    }

    /// Gives `Wolf`, which needs no leak, the same attempts under the same rule as each attack.
    pub(super) fn send_wolves(&mut self, options: &Options) -> Result<(), Error> {
        let hunts: Vec<_> = self
            .cases
            .iter()
            .enumerate()
            .filter_map(|(at, case)| Some((at, case.hunt()?)))
            .collect();
        let (places, setups): (Vec<_>, Vec<_>) = hunts
            .into_iter()
            .map(|(at, (ledgers, setup))| ((at, ledgers), setup))
            .unzip();
        for ((at, ledgers), outcome) in
            places
                .into_iter()
                .zip(totals("Sending wolves", setups, options)?)
        {
            for (label, ledger) in ledgers {
                self.cases[at].heading.labels[label].wolf_rate =
                    rates(&outcome.ledgers[ledger]).collect();
            }
        }
        Ok(())
    }
}

impl Case {
    /// The wolf's side run, and for each attack's label the ledger that it is set beside.
    fn hunt(&self) -> Option<(Vec<(usize, usize)>, Setup)> {
        let (mut ledgers, mut tries) = (Vec::new(), Vec::new());
        for action in self.script.setup.script.iter().flat_map(Action::flattened) {
            let Action::Attack {
                ledger,
                assault,
                rule,
            } = *action
            else {
                continue;
            };
            let wanted = (
                rule,
                self.script.setup.assaults[assault]
                    .as_ref()?
                    .attempts
                    .min(WOLF_ATTEMPTS),
            );
            if !tries.contains(&wanted) {
                tries.push(wanted);
            }
            ledgers.push((ledger, tries.iter().position(|known| *known == wanted)?));
        }
        if tries.is_empty() || !self.cast.can_learn() {
            return None;
        }
        let attack = |(at, &(rule, _))| {
            [
                Action::UseRule(rule),
                Action::Attack {
                    ledger: at,
                    assault: at,
                    rule,
                },
            ]
        };
        let script = [Action::Enrol]
            .into_iter()
            .chain(tries.iter().enumerate().flat_map(attack))
            .collect();
        let wolf = |&(_, attempts)| {
            Some(Assault {
                attack: Arc::new(Wolf::default()),
                name: "Wolf()".into(),
                attempts,
            })
        };
        let setup = self.aside(self.scheme().setting().defences);
        Some((
            ledgers,
            Setup {
                script,
                assaults: tries.iter().map(wolf).collect(),
                ledgers: tries.len(),
                ..setup
            },
        ))
    }
}

/// By rule. Empty if the ledger has no trials.
fn rates(ledger: &Ledger) -> impl Iterator<Item = f64> + '_ {
    let hits = ledger.by_rule.iter().map(|column| column.eyes.total());
    hits.filter(|hits| hits.trials > 0)
        .map(|hits| hits.accepted as f64 / hits.trials as f64)
}
