//! Leaks, and the attacks that follow them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rand::seq::SliceRandom;

use super::director::Director;
use super::trials::Trials;
use super::{Assault, Sample, Share, Store};
use crate::actors::{Actor, Claim, Forgeries, Message, Order, RecordId, Series};
use crate::random::stream;
use crate::scheme::Exposure;
use crate::sim::Route;
use crate::stats::Hits;
use crate::template::{Probes, Reference};

impl Director<'_> {
    pub async fn leak(&self, from: &Store, share: Share) {
        let mut breaches: BTreeMap<Actor, Vec<RecordId>> = BTreeMap::new();
        for record in self.chosen(share, false) {
            let holders = self.holders(from, record);
            self.stage().book.page(record).leaked |= !holders.is_empty();
            holders
                .into_iter()
                .for_each(|holder| breaches.entry(holder).or_default().push(record));
        }
        for (holder, records) in breaches {
            let loot = if holder == Actor::World {
                Some(self.steal_tokens(&records))
            } else {
                let order = |ticket| Message::Breach {
                    ticket,
                    records: records.clone(),
                };
                self.ask(holder, Route::Forced, records.clone(), order)
                    .await
                    .1
                    .reply
            };
            loot.into_iter()
                .for_each(|loot| self.stage().tell(Actor::Attacker, loot));
        }
    }

    /// Who gives up what they have on a record. The users, who hold the tokens, are the world.
    fn holders(&self, store: &Store, record: RecordId) -> Vec<Actor> {
        let mut stage = self.stage();
        let (page, silos) = (
            stage.book.page(record),
            self.setup.charter.scheme.terms().silos as u16,
        );
        let chosen: Vec<u16> = match store {
            Store::Tally => return vec![Actor::Tally],
            Store::Terminal => return vec![Actor::Terminal],
            Store::Tokens => return vec![Actor::World],
            Store::AllSilos => (0..silos).collect(),
            Store::Silos(named) => (0..silos).filter(|silo| named.contains(silo)).collect(),
            Store::AnySilos(count) => {
                let generation = page.current().map_or(0, |edition| edition.generation);
                let mut order: Vec<u16> = (0..silos).collect();
                order.shuffle(&mut stream(
                    self.setup.charter.seed,
                    "leak",
                    &[record.into(), generation.into()],
                ));
                order
                    .into_iter()
                    .filter(|silo| !page.leaked_silos.contains(silo))
                    .take(*count)
                    .collect()
            }
        };
        page.leaked_silos.extend(&chosen);
        chosen.into_iter().map(Actor::Silo).collect()
    }

    fn steal_tokens(&self, records: &[RecordId]) -> Message {
        let mut stage = self.stage();
        stage.note("Leak", [Actor::World, Actor::Attacker]);
        let loot = records.iter().filter_map(|&record| {
            let page = stage.book.page(record);
            Some((
                record,
                page.committed,
                Exposure {
                    token: Some(page.issue()?.token?),
                    ..Exposure::default()
                },
            ))
        });
        Message::Loot {
            ticket: 0,
            loot: loot.collect(),
        }
    }

    pub async fn attack(&self, ledger: usize, assault: usize, rule: usize) {
        let Some(Assault {
            attack,
            name,
            attempts,
        }) = &self.setup.assaults[assault]
        else {
            return;
        };
        let (records, adaptive) = (self.present_records(ledger), attack.budget() > 0);
        for attempt in 0..if adaptive { *attempts } else { 1 } {
            let series = Series::Attack(self.next_series());
            // A query without a decision ends the trials that made it, so under faults each goes alone.
            for records in records.chunks(if adaptive && self.setup.one_by_one {
                1
            } else {
                usize::MAX
            }) {
                let order = Arc::new(Order {
                    attack: attack.clone(),
                    name: name.clone(),
                    rule: self.setup.rules[rule],
                    records: records.to_vec(),
                    attempts: *attempts,
                    round: adaptive.then_some((attempt, series)),
                });
                let forge = |ticket| Message::Forge { ticket, order };
                if let Some(Message::Forged { forgeries, .. }) = self
                    .ask(Actor::Attacker, Route::Direct, records.to_vec(), forge)
                    .await
                    .1
                    .reply
                {
                    self.present_forgeries(ledger, series, rule, &forgeries)
                        .await;
                }
            }
        }
    }

    async fn present_forgeries(
        &self,
        ledger: usize,
        series: Series,
        in_force: usize,
        forgeries: &[Forgeries],
    ) {
        let (thwarted, forgeries): (Vec<_>, Vec<_>) =
            forgeries.iter().partition(|forgeries| forgeries.thwarted);
        let mut trials: Vec<Trials> = Vec::new();
        for Forgeries { claim, .. } in &forgeries {
            match claim.probes.as_ref().filter(|_| self.setup.one_by_one) {
                Some(probes) => trials.extend((0..probes.len()).map(|probe| {
                    Trials::all(Claim {
                        probes: Some(probes.select(&[probe])),
                        ..claim.clone()
                    })
                })),
                None => trials.push(Trials::all(claim.clone())),
            }
        }
        let mut broken = BTreeSet::new();
        let note = |rule, claim: usize, _| {
            broken.extend((rule == in_force).then_some(trials[claim].claim.record))
        };
        self.present(ledger, series, &trials, note).await;

        forgeries
            .iter()
            .for_each(|forgeries| self.measure(ledger, forgeries));
        let won = forgeries
            .iter()
            .filter(|won| won.queries > 0 && broken.contains(&won.claim.record));
        self.spoils
            .borrow_mut()
            .extend(won.map(|won| (won.claim.record, won.claim.clone())));
        let ledger = &mut self.stage().outcome.ledgers[ledger];
        for Forgeries {
            claim,
            queries,
            work,
            ..
        } in forgeries
        {
            work.iter()
                .for_each(|&work| ledger.keys.add_work(work, broken.contains(&claim.record)));
            *ledger.queries.entry(*queries).or_default() += Hits {
                trials: 1,
                accepted: broken.contains(&claim.record).into(),
            };
        }
        for Forgeries { claim, .. } in thwarted {
            ledger.unavailable += 1;
            let eye = self.setup.roster.eye(claim.record);
            ledger.by_rule.iter_mut().for_each(|column| {
                column.eyes.add(
                    eye,
                    Hits {
                        trials: 1,
                        accepted: 0,
                    },
                )
            });
        }
    }

    /// Attacks on one reference stand apart, so that they can be compared. What they won is filed
    /// when references are replaced, as if the user had been overheard presenting it.
    pub fn hand_over_spoils(&self) {
        let claims: Arc<[Claim]> = self
            .spoils
            .take()
            .into_values()
            .map(|claim| Claim {
                token: None,
                ..claim
            })
            .collect();
        if !claims.is_empty() {
            let (mut stage, series) = (self.stage(), Series::Impostor);
            let ticket = stage.next_ticket();
            let message = Box::new(Message::Present {
                ticket,
                series,
                claims,
            });
            stage.tell(
                Actor::Attacker,
                Message::Overheard {
                    login: Some(ticket),
                    message,
                },
            );
        }
    }

    /// How much of the reference the attacker knew, and how much its first forgery has right.
    fn measure(&self, ledger: usize, Forgeries { claim, known, .. }: &Forgeries) {
        let mut stage = self.stage();
        let reference = stage
            .book
            .page(claim.record)
            .issue()
            .map(|issue| Reference::new(issue.reference.clone()));
        let (Some(reference), Some(probes)) = (reference, &claim.probes) else {
            return;
        };
        let both = [known.clone(), Arc::new(probes.template(0).clone())];
        let counts = reference.count(&Probes::rolled(
            &both,
            self.setup.charter.scheme.setting().max_shift,
        ));
        let valid = reference.template().mask().count_ones().max(1) as f64;
        let [knew, has] = [0, 1].map(|probe| {
            let aligned = (0..counts.alignments()).map(|at| counts.get(probe, at));
            let best =
                aligned.max_by_key(|count| i64::from(count.valid) - 2 * i64::from(count.differing));
            best.map_or(0.0, |count| {
                f64::from(count.valid - count.differing) / valid
            })
        });
        let ledger = &mut stage.outcome.ledgers[ledger];
        ledger.bits_known.add(knew, 1);
        ledger.bits_recovered.add(has, 1);
        if self.watch.sample && ledger.sample.is_none() {
            let [known, forgery] = both.map(Arc::unwrap_or_clone);
            ledger.sample = Some(Sample {
                reference: reference.template().clone(),
                known,
                forgery,
            });
        }
    }
}
