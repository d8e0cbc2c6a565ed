//! The pass in which `Strongest` tries every attack on public eyes, and picks the best.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::cast::Cast;
use super::script::{Budget, Choice, Script};
use super::{Case, Plan};
use crate::population::PublicEyes;
use crate::scenario::execute::totals;
use crate::scenario::language::{Place, terse};
use crate::scenario::{Error, Options, RuleChoice, Step};
use crate::scheme::{Assemble, Assembly};
use crate::world::{Assault, Ledger, Roster, Setup};

/// The public eyes' records that stand in for the victims: fewer where enrolling is dear.
const RECORDS: usize = 256;
const DEAR_RECORDS: usize = 64;
const DEAR_ENROLMENT: f64 = 1e5;
const MAX_ATTEMPTS: usize = 4;
const LUCKY_HITS: u64 = 2;

impl Plan {
    pub(super) fn rehearse(&mut self, options: &Options) -> Result<(), Error> {
        let (mut setups, mut counts) = (Vec::new(), Vec::new());
        let mut stand_ins = BTreeMap::new();
        for case in &self.cases {
            for choice in &case.script.choices {
                let (victims, teachers) = stand_ins.entry(case.variant).or_insert_with(|| {
                    let public = case.cast.public.population();
                    let (victims, teachers) = public.split(public.eyes() / 2, case.cast.seed);
                    (victims, Arc::new(PublicEyes::new(teachers, case.cast.seed)))
                });
                let is_dear = case.scheme().binding().is_some()
                    || case.scheme().refinement().is_some_and(|refine| refine.cost() > DEAR_ENROLMENT);
                let roster = Roster::new(victims, true, Some(if is_dear { DEAR_RECORDS } else { RECORDS }));
                let cast = Cast::with_roster(victims.clone(), teachers.clone(), roster, case.cast.seed);
                let rehearsals = self.rehearsals(case, choice, &cast, options)?;
                counts.push(rehearsals.len());
                setups.extend(rehearsals);
            }
        }
        let (mut outcomes, mut counts) =
            (totals("Rehearsing", setups, options)?.into_iter(), counts.into_iter());
        for case in &mut self.cases {
            for (choice, count) in case.script.choices.iter().zip(&mut counts) {
                let ledgers = outcomes
                    .by_ref()
                    .take(count)
                    .flat_map(|outcome| outcome.ledgers.into_iter().skip(choice.overheard_labels()));
                let merits: Vec<(f64, f64)> = ledgers.map(|ledger| merit(&ledger, choice.rule)).collect();
                // The first of equals is the simplest.
                let best = (0..merits.len())
                    .rev()
                    .max_by(|&a, &b| merits[a].partial_cmp(&merits[b]).unwrap_or(std::cmp::Ordering::Equal));
                let method = &choice.candidates[best.unwrap_or(0)];
                let assault = method.attack(&options.registry).ok().flatten().map(|attack| Assault {
                    attack,
                    name: terse(method),
                    attempts: choice.attempts,
                });
                case.heading.labels[choice.ledger]
                    .methods
                    .extend(assault.iter().map(|assault| assault.name.clone()));
                case.heading.labels[choice.ledger].chosen = true;
                case.script.setup.assaults[choice.assault] = assault;
            }
        }
        Ok(())
    }

    /// Under a tap, one candidate's trials could tell the next something, so each then plays alone.
    fn rehearsals(
        &self,
        case: &Case,
        choice: &Choice,
        cast: &Cast,
        options: &Options,
    ) -> Result<Vec<Setup>, Error> {
        let (scenario, place) = (&self.scenario, Place::of("schemes").item(case.heading.scheme));
        let setting = cast.setting(case.heading.max_shift, scenario.defences);
        let scheme = scenario.schemes[case.heading.scheme].assemble(Assembly::new(setting));
        let scheme = Arc::new(scheme.map_err(|cause| {
            scenario.origin.blame(place.fault(format!("among the public eyes, {cause}")))
        })?);
        let history = choice.history.iter().map(|step| match step.clone() {
            Step::Impostor { label, token, .. } => {
                Step::Impostor { label, limit: Some(cast.roster.len() as u64), token }
            }
            step => step,
        });
        let history: Vec<Step> =
            history.chain([Step::UseRule { rule: RuleChoice::Index(choice.rule) }]).collect();
        let attempts = choice.attempts.min(MAX_ATTEMPTS);
        let rehearsal = |candidates: &[crate::attack::Method]| {
            let attack = |(at, method): (usize, &crate::attack::Method)| Step::Attack {
                label: format!("\0{at}"),
                method: method.clone(),
                attempts,
            };
            let steps: Vec<Step> =
                history.iter().cloned().chain(candidates.iter().enumerate().map(attack)).collect();
            let script = Script::new(
                scenario,
                &steps,
                scheme.clone(),
                cast,
                &options.registry,
                &mut Budget::new(usize::MAX),
            );
            let setup = script.map_err(|fault| scenario.origin.blame(place.fault(fault.1)))?.setup;
            Ok(Setup { rules: case.script.setup.rules.clone(), ..setup })
        };
        choice.candidates.chunks(if choice.tapped { 1 } else { usize::MAX }).map(rehearsal).collect()
    }
}

impl Choice {
    /// The ledgers that come before the candidates' own.
    fn overheard_labels(&self) -> usize {
        Step::labels(&self.history).len()
    }
}

/// The rate, and among equal rates the lower mean score. A hit or two may be luck, which must not
/// put a weak attack before a strong one.
fn merit(ledger: &Ledger, rule: usize) -> (f64, f64) {
    let (column, hits) = (&ledger.by_rule[rule], ledger.by_rule[rule].eyes.total());
    let accepted = if hits.accepted > LUCKY_HITS { hits.accepted } else { 0 };
    (accepted as f64 / hits.trials.max(1) as f64, -column.score.get().unwrap_or(f64::MAX))
}
