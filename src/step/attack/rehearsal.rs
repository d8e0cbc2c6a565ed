//! How `Strongest` chooses. The scenario is played with public eyes as the victims, and at this
//! step every attack that applies is tried on them and then unlearned again.
//!
//! All candidates run a heat on a few records. Those that it can't tell from the best run a final on all.

use std::cell::RefCell;

use super::choice::{Candidate, candidates};
use super::launch::launch;
use super::merit::Merit;
use super::{Attack, AttackCounts, Choice, most_attempts};
use crate::attack::Access;
use crate::attacker::{Briefing, Footing, Holdings, Survey, Tactic};
use crate::mistake::Place;
use crate::protocol::RecordId;
use crate::step::Simulation;
use crate::stopwatch::{self, Stopwatch};

/// The records that stand in for the victims, and the share of them in a heat.
const RECORDS: usize = 256;
const HEAT_SHARE: usize = 8;
const FEWEST_IN_HEAT: usize = 12;
/// The stand-ins where enrolling or attacking one is dear.
const DEAR_RECORDS: usize = 64;

pub(super) const MAX_ATTEMPTS: usize = 16;
struct Contest<'a> {
    step: &'a Attack,
    holdings: &'a Holdings,
    simulation: &'a Simulation<'a>,
}

/// The records of one footing. In a sample, a few of them stand for all.
struct Victims<'a> {
    records: &'a [RecordId],
    /// How many each stands for.
    weight: f64,
}

/// How the entrant at some place did in its heat.
#[derive(Clone, Copy)]
struct Heat {
    at: usize,
    merit: Merit,
    seconds: f64,
}

impl Victims<'_> {
    fn in_final(&self) -> usize {
        (self.records.len() as f64 * self.weight) as usize
    }

    fn in_heat(&self) -> usize {
        (self.in_final() / HEAT_SHARE)
            .max(FEWEST_IN_HEAT)
            .min(self.in_final())
    }
}

impl Choice {
    /// How many records stand in for the victims of a scheme.
    pub fn stand_ins(scheme: &crate::scheme::Scheme) -> usize {
        if scheme.is_dear() {
            DEAR_RECORDS
        } else {
            RECORDS
        }
    }
}

pub(super) async fn choose(
    step: &Attack,
    holdings: &Holdings,
    simulation: &Simulation<'_>,
    place: &Place,
) -> Choice {
    let mut situation = simulation.world.dispatcher().situation.clone();
    // The number of the incident changes nothing that an attack meets.
    situation.incident = 0;
    let grounds = (holdings.fingerprint, holdings.access, situation);
    if let Some((_, choice)) = simulation
        .attacks
        .borrow()
        .last_contests
        .get(place)
        .filter(|last| last.0 == grounds)
    {
        return choice.clone();
    }
    let (contest, mut choice) = (
        Contest {
            step,
            holdings,
            simulation,
        },
        Choice {
            place: place.clone(),
            ..Choice::default()
        },
    );
    let (field, queries_give_clues) = contest.field().await;
    for (&footing, records) in &holdings.groups {
        let may_have_clue = footing.has_clue || footing.can_replay() || queries_give_clues;
        let field: Vec<Candidate> = field
            .iter()
            .filter(|candidate| may_have_clue || !candidate.tactic.attack.needs_clue())
            .cloned()
            .collect();
        choice
            .winners
            .insert(footing, contest.winner(&field, footing, records).await);
    }
    simulation
        .attacks
        .borrow_mut()
        .last_contests
        .insert(place.clone(), (grounds, choice.clone()));
    choice
}

impl Contest<'_> {
    /// The attacks that apply now, or would after a first query. `Wolf` is always one. Also whether such a query gives a clue.
    async fn field(&self) -> (Vec<Candidate>, bool) {
        let (registry, scheme) = (
            &self.simulation.script.registry,
            self.simulation.world.scheme(),
        );
        let (budget, now) = (self.step.budget(registry), &self.holdings.access);
        let mut all = candidates(budget, registry);
        all.retain(|(_, attack)| {
            self.step.attempts <= most_attempts(&**attack, scheme) && !attack.is_outdone(scheme)
        });
        let scout = all.iter().find(|(_, attack)| {
            attack.budget() == 0 && attack.objection(&Access::default(), scheme).is_none()
        });
        let (later, has_clue) = match scout
            .filter(|_| budget > 0 && !self.simulation.world.dispatcher().taps().is_empty())
        {
            Some((method, attack)) => {
                self.access_after(Candidate::new(method.clone(), attack.clone(), 1, false).tactic)
                    .await
            }
            None => (*now, false),
        };
        let enter = |(method, attack): (_, std::sync::Arc<dyn crate::attack::Attack>)| {
            let waits_for_tap = attack.objection(now, scheme).is_some();
            let can_wait = attack.budget() == 0 && attack.objection(&later, scheme).is_none();
            (!waits_for_tap || can_wait)
                .then(|| Candidate::new(method, attack, budget, waits_for_tap))
        };
        (all.into_iter().filter_map(enter).collect(), has_clue)
    }

    /// What the taps have shown once an attack has been made on one record, and whether that holds a clue.
    async fn access_after(&self, tactic: Tactic) -> (Access, bool) {
        let (world, records) = (
            &self.simulation.world,
            self.holdings
                .groups
                .values()
                .flatten()
                .copied()
                .take(1)
                .collect::<Vec<_>>(),
        );
        let (plan, counts) = (
            self.step
                .plan(vec![(tactic, records.clone())], self.simulation),
            RefCell::default(),
        );
        launch(
            crate::attacker::Plan {
                is_followed: false,
                ..plan
            },
            self.simulation,
            || counts.borrow_mut(),
        )
        .await;
        let after = world
            .ask_attacker(
                &[],
                Survey {
                    records,
                    afresh: false,
                },
            )
            .await;
        world
            .ask_attacker(&[], Briefing::Unlearn(self.holdings.lesson))
            .await;
        (
            Access {
                probes: self.holdings.access.probes,
                ..after.access
            },
            after.groups.keys().any(|footing| footing.has_clue),
        )
    }

    async fn winner(
        &self,
        field: &[Candidate],
        footing: Footing,
        records: &[RecordId],
    ) -> Candidate {
        // A clue can mislead, so each is tried again with parts of the knowledge set aside.
        let ignoring = |ignored| {
            field.iter().map(move |candidate| Candidate {
                tactic: Tactic {
                    ignored,
                    ..candidate.tactic.clone()
                },
                ..candidate.clone()
            })
        };
        let mut entrants: Vec<Candidate> = field
            .iter()
            .cloned()
            .chain(footing.ignorable().flat_map(ignoring))
            .collect();
        if entrants.len() == 1 {
            return entrants.remove(0);
        }
        let world = &self.simulation.world;
        let victims = Victims {
            records,
            weight: world.participants().roster.len() as f64 / world.records().count() as f64,
        };
        let (mut heats, mut finals) = (Vec::new(), Vec::new());
        for (at, entrant) in entrants.iter().enumerate() {
            let heat = self.heat(at, entrant, &victims).await;
            // The first to break every record runs its final at once, and may leave nothing to beat.
            if heat.merit.broken == 1.0 && finals.is_empty() {
                let merit = self.final_after(heat, entrant, &victims).await;
                // What only just breaks a sample's few records, at one try, would miss some of all.
                let has_one_try = self.step.attempts == 1 && entrant.tactic.attack.budget() == 0;
                let is_doubtful = victims.weight > 1.0 && has_one_try && merit.is_marginal();
                if merit.broken == 1.0 && !is_doubtful {
                    return entrant.clone();
                }
                finals.push((at, merit));
            } else {
                heats.push(heat);
            }
        }
        let merits = heats
            .iter()
            .map(|heat| heat.merit)
            .chain(finals.iter().map(|&(_, merit)| merit));
        let best = merits.map(|merit| merit.broken).fold(0.0, f64::max);
        // Setting something aside is worth a final only if it changed the heat for the better.
        let with_everything = |at: usize| heats.iter().find(|heat| heat.at == at % field.len());
        let is_rival = |&&Heat { at, merit, .. }: &&Heat| {
            !merit.is_clearly_behind(best, victims.in_heat())
                && (at < field.len() || with_everything(at).is_none_or(|full| merit > full.merit))
        };
        let rivals: Vec<Heat> = heats.iter().filter(is_rival).copied().collect();
        let is_settled = finals.len() + rivals.len() == 1;
        for heat in rivals {
            let merit = match is_settled {
                true => heat.merit,
                false => self.final_after(heat, &entrants[heat.at], &victims).await,
            };
            finals.push((heat.at, merit));
        }
        // The first of equals is the simplest.
        finals.sort_by_key(|&(at, _)| at);
        let better =
            |best: (usize, Merit), next: (usize, Merit)| if next.1 > best.1 { next } else { best };
        entrants.swap_remove(finals.into_iter().reduce(better).map_or(0, |(at, _)| at))
    }

    async fn heat(&self, at: usize, entrant: &Candidate, victims: &Victims<'_>) -> Heat {
        let (stopwatch, played) = (
            Stopwatch::start(),
            victims.in_heat().min(victims.records.len()),
        );
        let merit = self.merit(entrant, &victims.records[..played]).await;
        let seconds = stopwatch.seconds();
        stopwatch.stands_for(victims.in_heat() as f64 / (played as f64 * victims.weight));
        Heat { at, merit, seconds }
    }

    async fn final_after(&self, heat: Heat, entrant: &Candidate, victims: &Victims<'_>) -> Merit {
        if victims.in_heat() < victims.records.len() {
            return self.merit(entrant, victims.records).await;
        }
        // The heat has met every record that there is.
        if victims.in_heat() < victims.in_final() {
            stopwatch::skip(heat.seconds);
        }
        heat.merit
    }

    async fn merit(&self, candidate: &Candidate, records: &[RecordId]) -> Merit {
        let (world, counts) = (&self.simulation.world, RefCell::<AttackCounts>::default());
        let plan = self.step.plan(
            vec![(candidate.tactic.clone(), records.into())],
            self.simulation,
        );
        let threshold = plan.rule.threshold;
        launch(plan, self.simulation, || counts.borrow_mut()).await;
        world
            .ask_attacker(&[], Briefing::Unlearn(self.holdings.lesson))
            .await;
        let rule = world.dispatcher().situation.rule;
        Merit::of(&counts.into_inner(), rule, threshold)
    }
}
