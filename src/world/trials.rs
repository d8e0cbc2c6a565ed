//! Presenting probes at the terminal, and keeping the score.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::checks::{Hearing, wrong_acceptance};
use super::director::Director;
use super::{Captures, Check, Form, Pool, Token};
use crate::actors::{Actor, Claim, Finding, Message, RecordId, Series};
use crate::random::stream;
use crate::scheme::{Batch, Secret};
use crate::sim::Route;
use crate::stats::Hits;
use crate::template::{Bits, Capture};

/// Comparisons in one request: enough to hide the cost of messages, few enough to stay in cache.
const REQUEST: usize = 4096;

/// A claim, and which of its probes are trials.
pub(super) struct Trials {
    pub claim: Claim,
    pub counted: Bits,
}

impl Trials {
    pub fn all(claim: Claim) -> Self {
        Self {
            counted: Bits::ones(claim.probes.as_ref().map_or(0, |probes| probes.len())),
            claim,
        }
    }
}

impl Director<'_> {
    pub async fn genuine(&self, ledger: usize, which: Captures) {
        let (form, series) = (self.form(), Series::Genuine(self.next_series()));
        let mut last_eye: Option<(u32, Vec<Capture>)> = None;
        for records in self
            .present_records(ledger)
            .chunks(if self.setup.one_by_one { 1 } else { 8 })
        {
            let mut trials = Vec::new();
            for &record in records {
                let eye = self.setup.roster.eye(record);
                last_eye.take_if(|(last, _)| *last != eye);
                let (_, captures) =
                    last_eye.get_or_insert_with(|| (eye, self.setup.population.eye(eye as usize)));
                let used = self.captures_in_use(record);
                let others: Vec<usize> = (0..captures.len())
                    .filter(|capture| used.contains(capture) == (which == Captures::Training))
                    .collect();
                for batch in others.chunks(form.batch()) {
                    let probes = form.pack(batch.iter().map(|&capture| captures[capture].clone()));
                    trials.push(Trials::all(Claim {
                        record,
                        probes: Some(probes),
                        token: self.token(record),
                    }));
                }
            }
            self.note_capacities(ledger, &trials);
            self.measure_refinement(ledger, &trials);
            self.present(ledger, series, &trials, |_, _, _| {}).await;
        }
    }

    pub async fn impostor(&self, ledger: usize, pool: &Pool, token: Token) {
        let mut quotas: Vec<_> = self
            .present_records(ledger)
            .into_iter()
            .map(|record| (record, pool.quota(record)))
            .collect();
        let mut tried = vec![0; pool.eyes().len()];
        let mut passed: BTreeMap<(usize, u32), u64> = BTreeMap::new();
        for round in 0..pool.batches() {
            quotas.retain(|(_, (_, left))| *left > 0);
            let (mut trials, mut numbers) = (Vec::new(), Vec::new());
            let mut last: Option<(usize, Arc<Batch>)> = None;
            for (record, (first, left)) in &mut quotas {
                let (number, eye) = (
                    (*first + round) % pool.batches(),
                    self.setup.roster.eye(*record),
                );
                let members = pool.members(number);
                let counted = Bits::from_fn(members.len(), |probe| {
                    let counts = *left > 0 && members[probe].0 != eye;
                    *left -= u64::from(counts);
                    tried[members[probe].2 as usize] += u64::from(counts);
                    counts
                });
                if counted.count_ones() > 0 {
                    last.take_if(|(last, _)| *last != number);
                    let probes = Some(
                        last.get_or_insert_with(|| (number, pool.batch(number)))
                            .1
                            .clone(),
                    );
                    let own = || {
                        Secret::draw(&mut stream(
                            self.setup.charter.seed,
                            "impostor's token",
                            &[number as u64],
                        ))
                    };
                    let token = self
                        .token(*record)
                        .map(|victims| if token == Token::Own { own() } else { victims });
                    trials.push(Trials {
                        claim: Claim {
                            record: *record,
                            probes,
                            token,
                        },
                        counted,
                    });
                    numbers.push(number);
                }
            }
            let note = |rule, claim: usize, probe: usize| {
                *passed
                    .entry((rule, pool.members(numbers[claim])[probe].0))
                    .or_default() += 1;
            };
            self.present(ledger, Series::Impostor, &trials, note).await;
            if quotas.is_empty() {
                break;
            }
        }
        for (rule, column) in self.stage().outcome.ledgers[ledger]
            .by_rule
            .iter_mut()
            .enumerate()
        {
            for (&eye, &trials) in pool
                .eyes()
                .iter()
                .zip(&tried)
                .filter(|(_, trials)| **trials > 0)
            {
                column.eyes.add_impostor(
                    eye,
                    Hits {
                        trials,
                        accepted: passed.get(&(rule, eye)).copied().unwrap_or(0),
                    },
                );
            }
        }
    }

    pub fn form(&self) -> Form {
        Form::of(&self.setup.charter.scheme, self.setup.one_by_one)
    }

    /// How many claims of so many probes each go in one request.
    pub fn together(&self, probes: usize) -> usize {
        if self.setup.one_by_one {
            1
        } else {
            (REQUEST / probes).max(1)
        }
    }

    /// The records that take part in a step. Those left out are counted.
    pub fn present_records(&self, ledger: usize) -> Vec<RecordId> {
        let mut stage = self.stage();
        let present: Vec<_> = self
            .records
            .clone()
            .filter(|&record| !stage.book.page(record).left_out)
            .collect();
        let left_out = &mut stage.outcome.ledgers[ledger].left_out;
        *left_out = (*left_out).max((self.records.len() - present.len()) as u64);
        present
    }

    /// Presents claims and counts them. `accepted` is told the rule, claim and probe of each success.
    pub async fn present(
        &self,
        ledger: usize,
        series: Series,
        trials: &[Trials],
        mut accepted: impl FnMut(usize, usize, usize),
    ) {
        let widest = trials
            .iter()
            .map(|trials| trials.counted.len())
            .max()
            .unwrap_or(1);
        let together = self.together(widest);
        for (request, trials) in trials.chunks(together).enumerate() {
            let findings = self.request(ledger, series, trials).await;
            let mut stage = self.stage();
            let ledger = &mut stage.outcome.ledgers[ledger];
            for (place, Trials { claim, counted }) in trials.iter().enumerate() {
                // A record that was never enrolled can give no decision; a revoked one says no.
                let finding = findings
                    .as_ref()
                    .map(|findings| &findings[place])
                    .filter(|finding| finding.version > 0);
                ledger.keys.damage = ledger
                    .keys
                    .damage
                    .or(finding.and_then(|finding| finding.damage));
                ledger.unavailable += if finding.is_none() {
                    counted.count_ones() as u64
                } else {
                    0
                };
                let (eye, scores) = (
                    self.setup.roster.eye(claim.record),
                    finding.and_then(|finding| finding.scores.as_ref()),
                );
                for (number, (column, &rule)) in ledger
                    .by_rule
                    .iter_mut()
                    .zip(self.setup.rules.iter())
                    .enumerate()
                {
                    column.count(eye, rule, scores, counted, |probe| {
                        accepted(number, request * together + place, probe)
                    });
                    if let Some(scores) = scores.filter(|_| self.setup.keep_scores) {
                        column.scores.extend(
                            counted
                                .indices()
                                .map(|probe| scores.under(rule.metric)[probe]),
                        );
                    }
                }
            }
        }
    }

    /// One request, checked and with its traffic counted. `None` is no decision.
    pub async fn request(
        &self,
        ledger: usize,
        series: Series,
        trials: &[Trials],
    ) -> Option<Arc<[Finding]>> {
        let claims: Arc<[Claim]> = trials.iter().map(|trials| trials.claim.clone()).collect();
        let records: Vec<RecordId> = claims.iter().map(|claim| claim.record).collect();
        let floors: Vec<_> = records
            .iter()
            .map(|&record| self.stage().book.page(record).acknowledged)
            .collect();
        let order = |ticket| Message::Present {
            ticket,
            series,
            claims: claims.clone(),
        };
        let (_, mut errand) = self
            .ask(Actor::Terminal, Route::Direct, records, order)
            .await;

        let mut stage = self.stage();
        let (now, scheme) = (stage.sim.now(), &self.setup.charter.scheme);
        let counted: u64 = trials
            .iter()
            .map(|trials| trials.counted.count_ones() as u64)
            .sum();
        let presented: u64 = trials
            .iter()
            .map(|trials| trials.counted.len() as u64)
            .sum();
        let ledger = &mut stage.outcome.ledgers[ledger];
        ledger
            .messages
            .add((errand.messages * counted) as f64, counted);
        // A piece that is fetched once for a batch would be fetched for each probe if they came alone.
        let fetched = if scheme.terms().joins {
            errand.bytes_answered * (presented / trials.len() as u64 - 1)
        } else {
            0
        };
        ledger.bytes.add((errand.bytes + fetched) as f64, presented);

        let decided = match errand.reply {
            Some(Message::Outcome {
                request,
                decisions: Some(decisions),
                ..
            }) => errand.scored.remove(&request).zip(Some(decisions)),
            _ => None,
        };
        let Some(((findings, time, rule), decisions)) = decided else {
            if errand.undisturbed {
                stage.violate(Check::NoProgress, || {
                    format!("a claim on record {} got no decision", claims[0].record)
                });
            }
            return None;
        };
        *ledger
            .latencies
            .entry(round_up(now - errand.started))
            .or_default() += counted;
        for (((claim, floor), finding), decision) in
            claims.iter().zip(floors).zip(&*findings).zip(&*decisions)
        {
            let hearing = Hearing {
                claim,
                floor,
                finding,
                decision,
                rule,
                time,
            };
            let honest = !stage.has_lied && stage.intrusions == 0 && !scheme.terms().skips_missing;
            let broken = wrong_acceptance(scheme, stage.book.page(claim.record), &hearing);
            if let Some(check) = broken.filter(|&check| honest || check != Check::WrongScore) {
                stage.violate(check, || {
                    format!(
                        "record {} accepted a probe on the wrong evidence",
                        claim.record
                    )
                });
            }
        }
        Some(findings)
    }

    /// The token that a record's user holds.
    pub fn token(&self, record: RecordId) -> Option<Secret> {
        let scheme = &self.setup.charter.scheme;
        let issued = self
            .stage()
            .book
            .page(record)
            .issue()
            .and_then(|issue| issue.token);
        scheme
            .has_tokens()
            .then(|| issued.unwrap_or_else(|| Secret::draw(&mut stream(0, "void token", &[]))))
    }

    /// The captures behind the current reference, or behind one that may come into force.
    pub fn captures_in_use(&self, record: RecordId) -> Vec<usize> {
        let mut stage = self.stage();
        let (under_way, page) = (stage.book.has_orders(), stage.book.page(record));
        let editions =
            page.versions
                .range(page.committed..)
                .take(if under_way { usize::MAX } else { 1 });
        editions
            .flat_map(|(_, edition)| self.built_from(record, edition.generation))
            .collect()
    }
}

/// To three significant digits, which bounds how many latencies a ledger holds.
fn round_up(time: u64) -> u64 {
    time.next_multiple_of(10_u64.pow(time.max(100).ilog10() - 2))
}
