//! One-to-many search. Each slice finds its own candidates, and the merge picks among them.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::director::Director;
use super::trials::Trials;
use super::{Assault, Pool};
use crate::actors::{Actor, Claim, Message, Order, RecordId, Series};
use crate::scheme::{Batch, Secret};
use crate::sim::Route;

/// Stands for no record in particular, so that every slice's attacker forges the same probes.
const ANYONE: RecordId = RecordId::MAX;

/// What is known of each search of one label, by its step and its probe. Most leave no entry in most slices.
pub type Searches = BTreeMap<(u64, u32), Found>;

/// One probe against some of the gallery.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Found {
    /// The probe's eye, once it has met a record of that eye; or the number of a forgery.
    pub searcher: Option<u32>,
    /// Whether some record gave no decision, which leaves the search without one.
    pub unavailable: bool,
    /// By rule: the best score of a record of the probe's eye, and of any other that passed.
    pub best: Vec<[f64; 2]>,
}

impl Found {
    pub(super) fn merge(&mut self, other: Self) {
        (self.searcher, self.unavailable) = (
            self.searcher.or(other.searcher),
            self.unavailable || other.unavailable,
        );
        self.best.resize(other.best.len(), [f64::INFINITY; 2]);
        for (best, other) in self.best.iter_mut().zip(other.best) {
            *best = [best[0].min(other[0]), best[1].min(other[1])];
        }
    }
}

/// A batch of probes that search together.
struct Party<'a> {
    probes: Arc<Batch>,
    /// The step, and the number of the first probe.
    first: (u64, u32),
    /// Each probe's eye and capture. Forgeries have none.
    members: &'a [(u32, u32, u32)],
    /// A forger's own token. Users' probes meet each record under that record's token.
    token: Option<Secret>,
}

impl Director<'_> {
    pub async fn identify(&self, ledger: usize, pool: &Pool) {
        let (step, mut first) = (self.next_series(), 0);
        for batch in 0..pool.batches() {
            let members = pool.members(batch);
            self.search(
                ledger,
                Party {
                    probes: pool.batch(batch),
                    first: (step, first),
                    members,
                    token: None,
                },
            )
            .await;
            first += members.len() as u32;
        }
    }

    /// Forgeries that are made with no victim in mind, each tried on the whole gallery.
    pub async fn trawl(&self, ledger: usize, assault: usize, rule: usize) {
        let Some(Assault {
            attack,
            name,
            attempts,
        }) = self.setup.assaults[assault].clone()
        else {
            return;
        };
        let order = Arc::new(Order {
            attack,
            name,
            rule: self.setup.rules[rule],
            records: vec![ANYONE],
            attempts,
            round: None,
        });
        let (_, errand) = self
            .ask(Actor::Attacker, Route::Direct, Vec::new(), |ticket| {
                Message::Forge { ticket, order }
            })
            .await;
        let Some(Message::Forged { forgeries, .. }) = errand.reply else {
            return;
        };
        let (
            step,
            Claim {
                probes: Some(probes),
                token,
                ..
            },
        ) = (self.next_series(), &forgeries[0].claim)
        else {
            return;
        };
        let numbers: Vec<usize> = (0..attempts).collect();
        for numbers in numbers.chunks(self.form().batch()) {
            let first = (step, numbers[0] as u32);
            self.search(
                ledger,
                Party {
                    probes: probes.select(numbers),
                    first,
                    members: &[],
                    token: *token,
                },
            )
            .await;
        }
    }

    async fn search(&self, ledger: usize, party: Party<'_>) {
        let claim = |record| Claim {
            record,
            probes: Some(party.probes.clone()),
            token: party.token.or(self.token(record)),
        };
        let trials: Vec<Trials> = self
            .present_records(ledger)
            .into_iter()
            .map(|record| Trials::all(claim(record)))
            .collect();
        let (rules, blank) = (
            &self.setup.rules,
            vec![[f64::INFINITY; 2]; self.setup.rules.len()],
        );
        let mut found = vec![
            Found {
                best: blank.clone(),
                ..Found::default()
            };
            party.probes.len()
        ];
        for trials in trials.chunks(self.together(party.probes.len())) {
            let findings = self.request(ledger, Series::Impostor, trials).await;
            for (place, Trials { claim, .. }) in trials.iter().enumerate() {
                let finding = findings
                    .as_ref()
                    .map(|findings| &findings[place])
                    .filter(|finding| finding.version > 0);
                let (eye, used) = (
                    self.setup.roster.eye(claim.record),
                    self.captures_in_use(claim.record),
                );
                let own: Vec<usize> = (0..party.members.len())
                    .filter(|&probe| party.members[probe].0 == eye)
                    .collect();
                let mated = own
                    .iter()
                    .copied()
                    .filter(|&probe| !used.contains(&(party.members[probe].1 as usize)));
                mated
                    .clone()
                    .for_each(|probe| found[probe].searcher = Some(eye));
                if finding.is_none() {
                    found.iter_mut().for_each(|found| found.unavailable = true);
                }
                let Some(scores) = finding.and_then(|finding| finding.scores.as_ref()) else {
                    continue;
                };
                for (number, rule) in rules.iter().enumerate() {
                    let scores = scores.under(rule.metric);
                    let others = (0..scores.len())
                        .filter(|probe| rule.accepts(scores[*probe]) && !own.contains(probe));
                    for (probe, side) in mated
                        .clone()
                        .map(|probe| (probe, 0))
                        .chain(others.map(|probe| (probe, 1)))
                    {
                        let best = &mut found[probe].best[number][side];
                        *best = best.min(scores[probe]);
                    }
                }
            }
        }
        let searches = &mut self.stage().outcome.ledgers[ledger].searches;
        for (probe, mut found) in (party.first.1..).zip(found) {
            found.searcher = found
                .searcher
                .or((party.members.is_empty() && self.records.start == 0).then_some(probe));
            if found.searcher.is_some() || found.unavailable || found.best != blank {
                searches.insert((party.first.0, probe), found);
            }
        }
    }
}
