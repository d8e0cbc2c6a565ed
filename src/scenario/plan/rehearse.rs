//! The pass in which `Strongest` tries every attack on public eyes, and picks the best.
//!
//! All candidates run a heat on a few records. Its winner then runs on many; and unless it breaks
//! every one, so do all the others that the heat could not tell from it.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::cast::Cast;
use super::script::{Budget, Choice, Script};
use super::{Case, Plan};
use crate::attack::Method;
use crate::population::{Population, PublicEyes};
use crate::scenario::execute::totals;
use crate::scenario::language::{Place, terse};
use crate::scenario::{Error, Options, RuleChoice, Step};
use crate::scheme::{Assemble, Assembly};
use crate::world::{Assault, Ledger, Roster, Setup};

/// The public eyes' records that stand in for the victims in a heat and in a final: fewer where they are dear.
const RECORDS: [usize; 2] = [32, 256];
const DEAR_RECORDS: [usize; 2] = [12, 64];
const DEAR_ENROLMENT: f64 = 1e5;
const MAX_ATTEMPTS: usize = 4;
const LUCKY_HITS: u64 = 2;
/// How many standard errors a candidate must trail by to drop out after the heat.
const CLEARLY_BEHIND: f64 = 3.0;

/// One `Strongest` step of one case.
struct Contest<'a> {
    case: &'a Case,
    choice: &'a Choice,
    /// The public eyes that play the victims, and those from which candidates learn.
    stand_ins: (Population, Arc<PublicEyes>),
    /// The candidates that are still in, and their merit in the last round that they ran.
    field: Vec<(usize, Merit)>,
}

/// Ordered by the rate, and among equal rates by the lower mean score.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
struct Merit {
    /// A hit or two may be luck, and counts as none, so that it can't put a weak attack before a strong one.
    sure_rate: f64,
    nearness: f64,
    eyes: usize,
}

#[derive(Clone, Copy)]
enum Round {
    Heat,
    Leader,
    Rivals,
}

impl Plan {
    pub(super) fn rehearse(&mut self, options: &Options) -> Result<(), Error> {
        let (mut contests, mut by_variant) = (Vec::new(), BTreeMap::new());
        for case in &self.cases {
            for choice in &case.script.choices {
                let stand_ins = by_variant.entry(case.variant).or_insert_with(|| {
                    let public = case.cast.public.population();
                    let (victims, teachers) = public.split(public.eyes() / 2, case.cast.seed);
                    (victims, Arc::new(PublicEyes::new(teachers, case.cast.seed)))
                });
                let field = (0..choice.candidates.len())
                    .map(|candidate| (candidate, Merit::default()))
                    .collect();
                contests.push(Contest {
                    case,
                    choice,
                    stand_ins: stand_ins.clone(),
                    field,
                });
            }
        }
        for round in [Round::Heat, Round::Leader, Round::Rivals] {
            self.play(round, &mut contests, options)?;
        }
        let mut winners = contests
            .iter()
            .map(|contest| contest.field[0].0)
            .collect::<Vec<_>>()
            .into_iter();
        for case in &mut self.cases {
            for (choice, winner) in case.script.choices.iter().zip(&mut winners) {
                let (method, label) = (
                    &choice.candidates[winner],
                    &mut case.heading.labels[choice.ledger],
                );
                let assault = |attack| Assault {
                    attack,
                    name: terse(method),
                    attempts: choice.attempts,
                };
                case.script.setup.assaults[choice.assault] =
                    method.attack(&options.registry).ok().flatten().map(assault);
                label.methods.push(terse(method));
                label.chosen = true;
            }
        }
        Ok(())
    }

    /// Plays one round of every contest that is not yet decided.
    fn play(&self, round: Round, contests: &mut [Contest], options: &Options) -> Result<(), Error> {
        let mut open: Vec<&mut Contest> = contests
            .iter_mut()
            .filter(|contest| contest.field.len() > 1)
            .collect();
        let (mut setups, mut counts) = (Vec::new(), Vec::new());
        for contest in &mut open {
            let (case, choice, cast) = (contest.case, contest.choice, contest.cast(round));
            let entrants: Vec<Method> = contest
                .entrants(round)
                .iter()
                .map(|(at, _)| choice.candidates[*at].clone())
                .collect();
            let rehearsals = self.rehearsals(case, choice, &entrants, &cast, options)?;
            counts.push(rehearsals.len());
            setups.extend(rehearsals);
        }
        let mut outcomes = totals("Rehearsing", setups, options)?.into_iter();
        for (contest, count) in open.into_iter().zip(counts) {
            let choice = contest.choice;
            let ledgers = outcomes
                .by_ref()
                .take(count)
                .flat_map(|outcome| outcome.ledgers.into_iter().skip(choice.overheard_labels()));
            for ((_, merit), ledger) in contest.entrants(round).iter_mut().zip(ledgers) {
                *merit = Merit::of(&ledger, choice.rule);
            }
            contest.narrow(round);
        }
        Ok(())
    }

    /// Under a tap, one candidate's trials could tell the next something, so each then plays alone.
    fn rehearsals(
        &self,
        case: &Case,
        choice: &Choice,
        entrants: &[Method],
        cast: &Cast,
        options: &Options,
    ) -> Result<Vec<Setup>, Error> {
        let (scenario, place) = (
            &self.scenario,
            Place::of("schemes").item(case.heading.scheme),
        );
        let setting = cast.setting(case.heading.max_shift, scenario.defences);
        let scheme = scenario.schemes[case.heading.scheme].assemble(Assembly::new(setting));
        let scheme = Arc::new(scheme.map_err(|cause| {
            scenario
                .origin
                .blame(place.fault(format!("among the public eyes, {cause}")))
        })?);
        let history = choice.history.iter().map(|step| match step.clone() {
            Step::Impostor { label, token, .. } => Step::Impostor {
                label,
                limit: Some(cast.roster.len() as u64),
                token,
            },
            step => step,
        });
        let history: Vec<Step> = history
            .chain([Step::UseRule {
                rule: RuleChoice::Index(choice.rule),
            }])
            .collect();
        let attempts = choice.attempts.min(MAX_ATTEMPTS);
        let rehearsal = |candidates: &[Method]| {
            let attack = |(at, method): (usize, &Method)| Step::Attack {
                label: format!("\0{at}"),
                method: method.clone(),
                attempts,
            };
            let steps: Vec<Step> = history
                .iter()
                .cloned()
                .chain(candidates.iter().enumerate().map(attack))
                .collect();
            let script = Script::new(
                scenario,
                &steps,
                scheme.clone(),
                cast,
                &options.registry,
                &mut Budget::new(usize::MAX),
            );
            let setup = script
                .map_err(|fault| scenario.origin.blame(place.fault(fault.1)))?
                .setup;
            Ok(Setup {
                rules: case.script.setup.rules.clone(),
                ..setup
            })
        };
        entrants
            .chunks(if choice.tapped { 1 } else { usize::MAX })
            .map(rehearsal)
            .collect()
    }
}

impl Choice {
    /// The ledgers that come before the candidates' own.
    fn overheard_labels(&self) -> usize {
        Step::labels(&self.history).len()
    }
}

impl Contest<'_> {
    fn cast(&self, round: Round) -> Cast {
        let (scheme, (victims, teachers)) = (self.case.scheme(), self.stand_ins.clone());
        let is_dear = scheme.binding().is_some()
            || scheme
                .refinement()
                .is_some_and(|refine| refine.cost() > DEAR_ENROLMENT);
        let [heat, last] = if is_dear { DEAR_RECORDS } else { RECORDS };
        let roster = Roster::new(
            &victims,
            true,
            Some(if matches!(round, Round::Heat) {
                heat
            } else {
                last
            }),
        );
        Cast::with_roster(victims, teachers, roster, self.case.cast.seed)
    }

    fn entrants(&mut self, round: Round) -> &mut [(usize, Merit)] {
        match round {
            Round::Heat => &mut self.field,
            Round::Leader => &mut self.field[..1],
            Round::Rivals => &mut self.field[1..],
        }
    }

    /// Puts the best first, and drops those that can no longer win.
    fn narrow(&mut self, round: Round) {
        if matches!(round, Round::Leader) {
            return self.field.truncate(if self.field[0].1.sure_rate == 1.0 {
                1
            } else {
                usize::MAX
            });
        }
        // The first of equals is the simplest.
        self.field.sort_by(|a, b| {
            b.1.partial_cmp(&a.1)
                .unwrap_or(Ordering::Equal)
                .then(a.0.cmp(&b.0))
        });
        let best = self.field[0].1;
        self.field
            .retain(|(_, merit)| !merit.is_clearly_behind(best));
    }
}

impl Merit {
    fn of(ledger: &Ledger, rule: usize) -> Self {
        let (column, hits) = (&ledger.by_rule[rule], ledger.by_rule[rule].eyes.total());
        let accepted = if hits.accepted > LUCKY_HITS {
            hits.accepted
        } else {
            0
        };
        let (sure_rate, nearness) = (
            accepted as f64 / hits.trials.max(1) as f64,
            -column.score.get().unwrap_or(f64::MAX),
        );
        Self {
            sure_rate,
            nearness,
            eyes: column.eyes.eyes(),
        }
    }

    fn is_clearly_behind(self, best: Self) -> bool {
        let pooled = (self.sure_rate + best.sure_rate) / 2.0;
        best.sure_rate - self.sure_rate
            > CLEARLY_BEHIND * (2.0 * pooled * (1.0 - pooled) / self.eyes as f64).sqrt()
    }
}
