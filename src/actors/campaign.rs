//! One round of an adaptive attack: a search for each record, all querying in step.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::dossiers::Dossiers;
use super::{Claim, Decision, Forgeries, Message, Order, RequestId, Series};
use crate::attack::{Public, Reply, Search};
use crate::scheme::{Answer, Batch, Custody, Scheme};

pub(super) struct Campaign {
    pub series: Series,
    pub order: Arc<Order>,
    trials: Vec<Trial>,
    /// What the taps have heard since the last query went out.
    heard: Vec<Message>,
}

struct Trial {
    result: Forgeries,
    /// `None` once it has settled on its probe.
    search: Option<Box<dyn Search>>,
    failures_in_a_row: u32,
    /// The last query that was accepted. Repeating it clears the failures that lead to a lockout.
    key: Option<Arc<Batch>>,
    /// Whether the query under way is such a repeat, of which the search hears nothing.
    clearing: bool,
}

impl Campaign {
    /// A trial with no search presents its start.
    pub fn new(
        order: Arc<Order>,
        series: Series,
        trials: impl Iterator<Item = (Forgeries, Option<Box<dyn Search>>)>,
    ) -> Self {
        let trials = trials.map(|(result, search)| Trial {
            result,
            search,
            failures_in_a_row: 0,
            key: None,
            clearing: false,
        });
        Self {
            series,
            order,
            trials: trials.collect(),
            heard: Vec::new(),
        }
    }

    /// The next query of each search that has one. With none left, the round is over.
    pub fn queries(&mut self, scheme: &Scheme) -> Vec<Claim> {
        let (budget, setting) = (self.order.attack.budget() as u64, scheme.setting());
        let mut claims = Vec::new();
        for Trial {
            result,
            search,
            failures_in_a_row,
            key,
            clearing,
        } in &mut self.trials
        {
            let Some(searching) = search else { continue };
            let safe = setting
                .defences
                .lockout
                .is_none_or(|limit| *failures_in_a_row + 1 < limit);
            let batch = |probe| Batch::captured([probe], setting.max_shift);
            *clearing = !safe;
            let query = match (result.queries < budget && !result.thwarted, safe) {
                (false, _) => None,
                (true, true) => searching.ask().map(batch),
                (true, false) => key.take(),
            };
            let asks = query.is_some();
            result.claim.probes = Some(query.unwrap_or_else(|| batch(searching.finish())));
            if asks {
                result.queries += 1;
                claims.push(result.claim.clone());
            } else {
                *search = None;
            }
        }
        claims
    }

    pub fn overhear(&mut self, message: &Message) {
        if matches!(message, Message::Answer { .. } | Message::Scored { .. }) {
            self.heard.push(message.clone());
        }
    }

    /// Gives each search its reply. No decision ends them all: the trials count as unavailable.
    pub fn hear(
        &mut self,
        outcome: Option<(RequestId, &[Decision])>,
        public: &Public,
        dossiers: &mut Dossiers,
    ) {
        let mut heard = std::mem::take(&mut self.heard);
        let searching = self
            .trials
            .iter_mut()
            .filter(|trial| trial.search.is_some());
        let Some((request, decisions)) = outcome else {
            return searching.for_each(|trial| trial.result.thwarted = true);
        };
        heard.retain(|message| message.request() == Some(request));
        // Silos are not asked about revoked records.
        let mut live = 0;
        for (place, (trial, decision)) in searching.zip(decisions).enumerate() {
            let is_live = !decision.accepted.is_empty();
            let reply = if is_live {
                reply(public, decision, &heard, place, live)
            } else {
                Reply::default()
            };
            live += usize::from(is_live);
            trial.failures_in_a_row = if reply.accepted {
                0
            } else {
                trial.failures_in_a_row + 1
            };
            if reply.accepted {
                trial.key.clone_from(&trial.result.claim.probes);
            }
            if let Some(search) = trial.search.as_mut().filter(|_| !trial.clearing) {
                search.hear(&reply, &dossiers.target(trial.result.claim.record));
            }
        }
    }

    pub fn results(self) -> impl Iterator<Item = Forgeries> {
        self.trials.into_iter().map(|trial| trial.result)
    }
}

/// The claim stands at `place` in the request, and at `live` among those that silos were asked about.
fn reply(
    public: &Public,
    decision: &Decision,
    heard: &[Message],
    place: usize,
    live: usize,
) -> Reply {
    let (mut scores, mut counts, mut version) = (decision.scores.as_ref(), BTreeMap::new(), None);
    for message in heard {
        match message {
            Message::Scored { findings, .. } => scores = findings[place].scores.as_ref(),
            Message::Answer { piece, answers, .. } => {
                version = answers.get(live).map(|&(version, _)| version);
                if let Some((_, Some(Answer::Counts(sent)))) = answers.get(live) {
                    counts.insert(*piece, sent);
                }
            }
            _ => {}
        }
    }
    let (terms, counts) = (
        public.scheme.terms(),
        counts.into_iter().collect::<Vec<_>>(),
    );
    Reply {
        version,
        accepted: decision.accepted.get(0),
        score: scores.map(|scores| scores.under(public.rule.metric)[0]),
        total: (counts.len() == terms.silos)
            .then(|| public.scheme.total(&counts, &Custody::default()))
            .flatten(),
        counts: counts
            .into_iter()
            .filter(|_| !terms.blind)
            .map(|(piece, sent)| (piece, sent.clone()))
            .collect(),
    }
}
