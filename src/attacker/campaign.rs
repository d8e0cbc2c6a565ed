//! One attack on many records. An adaptive one has a search for each, and all query in step.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::knowledge::View;
use super::{Attacker, Forged, Ignored, Task, TaskKind};
use crate::attack::{Attack, MethodName, PastQuery, Public, Reply, Search};
use crate::protocol::{Cheat, Claim, RecordId};
use crate::random::stream;
use crate::scheme::{Batch, Rule};

/// An attack, and the part of the knowledge that it is shown.
#[derive(Clone)]
pub struct Tactic {
    pub attack: Arc<dyn Attack>,
    pub name: MethodName,
    pub ignored: Ignored,
}

/// What the attacker is to try.
#[derive(Clone, Hash)]
pub struct Plan {
    /// Each with the records that it is used on.
    pub tactics: Vec<(Tactic, Vec<RecordId>)>,
    /// The rule in force.
    pub rule: Rule,
    pub attempts: usize,
    /// Whether it leaves out what earlier attacks taught.
    pub afresh: bool,
    /// Whether anything follows that could use its queries. If not, they need not be kept.
    pub is_followed: bool,
    /// The label whose earlier attempts it goes on from, without repeating those that were refused.
    pub continues: Option<usize>,
}

/// What the attacker wants presented next.
#[derive(Hash)]
pub enum Progress {
    Queries(Vec<Claim>),
    /// The probes that count.
    Done(Vec<Forged>),
}

/// Starts an offline attack with all of its attempts, or one attempt of an adaptive one.
#[derive(Hash)]
pub struct Start {
    pub plan: Arc<Plan>,
    pub adaptive_attempt: Option<usize>,
}

/// Goes on after the queries have been presented.
#[derive(Hash)]
pub struct Continue;

/// Ends the attack, after the probes that count have been presented.
#[derive(Hash)]
pub struct Conclude {
    /// The fingerprints of the probes that the terminal refused, if the plan continues a label.
    pub refused: Vec<(RecordId, u64)>,
}

pub(super) struct Campaign {
    plan: Arc<Plan>,
    trials: Vec<Trial>,
}

/// One attempt of an adaptive attack on one record.
struct Trial {
    forged: Forged,
    view: View,
    attack: Arc<dyn Attack>,
    /// `None` once it has settled on its probe.
    search: Option<Box<dyn Search>>,
    failures_in_a_row: u32,
    /// The last query that was accepted. Repeating it clears the failures that lead to a lockout.
    way_in: Option<Claim>,
    /// Whether the query under way is such a repeat, of which the search hears nothing.
    is_clearing: bool,
    history: Vec<Arc<PastQuery>>,
}

impl Task for Start {
    const KIND: TaskKind = TaskKind::Forge;
    type Output = Progress;

    fn run(&self, attacker: &mut Attacker) -> Progress {
        let (plan, public) = (&self.plan, attacker.public(self.plan.rule));
        let Attacker {
            knowledge,
            forgeries,
            config,
            ..
        } = attacker;
        knowledge.begin_lesson();
        let (mut offline, mut trials) = (Vec::new(), Vec::new());
        for (tactic, records) in &plan.tactics {
            let view = knowledge.view(plan.afresh, tactic.ignored);
            let targets: Vec<_> = records
                .iter()
                .map(|&record| knowledge.target(record, view))
                .collect();
            let forged = match plan.continues {
                Some(label) => {
                    forgeries.forge_untried(label, tactic, &public, &targets, plan.attempts)
                }
                None => forgeries.forge(tactic, &public, &targets, plan.attempts),
            };
            let Some(attempt) = self.adaptive_attempt else {
                offline.extend(forged);
                continue;
            };
            for (mut forged, target) in forged.into_iter().zip(targets) {
                forged.claim.probes = forged.claim.probes.select(&[attempt]);
                // The queries so far are in the stream's name, so that a search doesn't repeat them.
                let entity = [
                    target.record.into(),
                    attempt as u64,
                    target.knowledge.queries.len() as u64,
                ];
                let random = stream(config.seed, "search", &entity);
                let search =
                    tactic
                        .attack
                        .search(&public, &target, forged.claim.probes.capture(0), random);
                trials.push(Trial::new(forged, view, tactic.attack.clone(), search));
            }
        }
        let campaign = attacker.campaign.insert(Campaign {
            plan: plan.clone(),
            trials,
        });
        match self.adaptive_attempt {
            Some(_) => campaign.next(&public),
            None => Progress::Done(offline),
        }
    }
}

impl Task for Continue {
    const KIND: TaskKind = TaskKind::Ask;
    type Output = Progress;

    fn run(&self, attacker: &mut Attacker) -> Progress {
        let mut campaign = attacker.campaign.take().expect("an attack was started");
        let public = attacker.public(campaign.plan.rule);
        for trial in campaign
            .trials
            .iter_mut()
            .filter(|trial| trial.search.is_some())
        {
            let record = trial.forged.claim.record;
            let Some(reply) = attacker.requests.take_reply(record, &public) else {
                trial.forged.is_cut_short = true;
                continue;
            };
            if let Some(search) = trial.search.as_mut().filter(|_| !trial.is_clearing) {
                search.hear(&reply, &attacker.knowledge.target(record, trial.view));
            }
            trial.note(reply, &campaign.plan);
        }
        attacker.campaign.insert(campaign).next(&public)
    }
}

impl Task for Conclude {
    const KIND: TaskKind = TaskKind::Conclude;
    type Output = ();

    fn run(&self, attacker: &mut Attacker) {
        let Campaign { plan, trials } = attacker.campaign.take().expect("an attack was started");
        let public = attacker.public(plan.rule);
        for mut trial in trials {
            let record = trial.forged.claim.record;
            if let Some(reply) = attacker.requests.take_reply(record, &public) {
                trial.note(reply, &plan);
            }
            attacker.knowledge.file_queries(record, trial.history);
        }
        if let Some(label) = plan.continues {
            for &(record, probe) in &self.refused {
                attacker.forgeries.note_refusal(label, record, probe);
            }
        }
    }
}

impl Campaign {
    /// The next query of each search that has one, or with none left the results.
    fn next(&mut self, public: &Public) -> Progress {
        let queries: Vec<Claim> = self
            .trials
            .iter_mut()
            .filter_map(|trial| trial.ask(public))
            .collect();
        if queries.is_empty() {
            Progress::Done(
                self.trials
                    .iter()
                    .map(|trial| trial.forged.clone())
                    .collect(),
            )
        } else {
            Progress::Queries(queries)
        }
    }
}

impl Trial {
    fn new(
        forged: Forged,
        view: View,
        attack: Arc<dyn Attack>,
        search: Option<Box<dyn Search>>,
    ) -> Self {
        Self {
            forged,
            view,
            attack,
            search,
            failures_in_a_row: 0,
            way_in: None,
            is_clearing: false,
            history: Vec::new(),
        }
    }

    fn ask(&mut self, public: &Public) -> Option<Claim> {
        let (search, setting) = (self.search.as_mut()?, public.scheme.setting());
        let claim = |probe| Claim {
            cheat: self.attack.cheat(public, &probe),
            probes: Batch::captured([probe], setting.max_shift),
            ..self.forged.claim.clone()
        };
        let lockout = setting.defences.lockout;
        self.is_clearing = lockout.is_some_and(|limit| self.failures_in_a_row + 1 >= limit);
        let query =
            if self.forged.queries >= self.attack.budget() as u64 || self.forged.is_cut_short {
                None
            } else if self.is_clearing {
                self.way_in.take()
            } else {
                search.ask().map(claim)
            };
        let Some(query) = query else {
            let last = claim(search.finish());
            self.forged.claim = Claim {
                cheat: last.cheat.filter(Cheat::serves_to_get_in),
                ..last
            };
            self.search = None;
            return None;
        };
        self.forged.claim = query;
        self.forged.queries += 1;
        Some(self.forged.claim.clone())
    }

    fn note(&mut self, reply: Reply, plan: &Plan) {
        let claim = &self.forged.claim;
        self.failures_in_a_row = if reply.accepted {
            0
        } else {
            self.failures_in_a_row + 1
        };
        if reply.accepted {
            self.forged.query_got_in = true;
            self.way_in = Some(claim.clone());
        }
        if plan.is_followed {
            let query = PastQuery {
                probe: claim.probes.capture(0),
                cheat: claim.cheat,
                token: claim.token,
                rule: plan.rule,
                reply,
            };
            self.history.push(Arc::new(query));
        }
    }
}

impl Hash for Tactic {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.name, self.attack.budget(), self.ignored).hash(state);
    }
}
