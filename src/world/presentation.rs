//! Presenting probes at the terminal. How they are packed into requests changes no result.

use std::borrow::Cow;
use std::sync::Arc;

use super::checks::{Case, wrong_decision};

use super::mail::Mail;
use super::{Check, Finding, World};
use crate::attacker::Presenter;
use crate::protocol::{Actor, Cheat, Claim, Decision, Message, RecordId, Series, Version};
use crate::sim::{Micros, Route};
use crate::template::Bits;

/// Full batches in one request: enough to hide the cost of messages, few enough to stay in cache.
const BATCHES_PER_REQUEST: usize = 4;
/// The most trials in one request, where its claims share their probes.
const TRIALS_PER_REQUEST: usize = 4096;

/// The most counts of pieces in one request, which are all in memory at once.
const COUNTS_PER_REQUEST: usize = 1 << 19;

/// In a request of several probes, the checkers score one of so many refusals that are not a user's own.
const REFUSALS_PER_CHECK: u64 = 2048;

/// A claim, and which of its probes are trials. The others only fill a batch that many claims share.
#[derive(Clone)]
pub struct Trials {
    pub claim: Claim,
    pub counted: Bits,
}

/// Some or all of one [`Trials`], as they went into a request.
struct Sent<'a> {
    index: usize,
    trials: Cow<'a, Trials>,
    /// Where each probe stood before, if some were left out.
    origins: Option<Vec<usize>>,
}

/// What came of some trials on one record.
pub struct Answered<'a> {
    /// The place of their [`Trials`] in the list.
    pub index: usize,
    pub record: RecordId,
    /// The probes that are trials, numbered as in the scores and the decision.
    pub counted: &'a Bits,
    origins: Option<&'a [usize]>,
    /// `None` is no decision.
    pub decided: Option<Decided<'a>>,
    /// The traffic of one trial, as if it had travelled alone.
    pub messages: u64,
    pub bytes: f64,
}

#[derive(Clone, Copy)]
pub struct Decided<'a> {
    /// What the terminal received.
    pub decision: &'a Decision,
    /// The rule that the decision was made under.
    pub rule: usize,
    /// What the experimenter observed.
    pub finding: &'a Finding,
    pub latency: Micros,
    /// The longest chain of messages.
    pub rounds: u32,
    /// Whether the tally decided without all that it had asked for.
    is_partial: bool,
}

impl Trials {
    pub fn all(claim: Claim) -> Self {
        let counted = Bits::ones(claim.probes.len());
        Self { claim, counted }
    }
}

impl<'a> Sent<'a> {
    fn only(index: usize, trials: &'a Trials, probes: Vec<usize>) -> Self {
        if probes.len() == trials.counted.len() {
            return Self {
                index,
                trials: Cow::Borrowed(trials),
                origins: None,
            };
        }
        let batch = trials.claim.probes.select(&probes);
        let trials = Cow::Owned(Trials::all(Claim {
            probes: batch,
            ..trials.claim.clone()
        }));
        Self {
            index,
            trials,
            origins: Some(probes),
        }
    }
}

impl Answered<'_> {
    /// A probe's place in the batch that was handed in.
    pub fn origin(&self, probe: usize) -> usize {
        self.origins.map_or(probe, |origins| origins[probe])
    }
}

impl World<'_> {
    /// Presents claims, checks the decisions, and tells `report` of each.
    pub async fn present(
        &self,
        by: Presenter,
        series: Series,
        trials: &[Trials],
        mut report: impl FnMut(Answered),
    ) {
        let mut next = 0;
        while next < trials.len() {
            if self.dispatcher().is_disturbed() {
                // Each trial is a request of its own, so that faults strike them apart.
                for probe in trials[next].counted.indices() {
                    let alone = [Sent::only(next, &trials[next], vec![probe])];
                    self.request(by, series, &alone, &mut report).await;
                }
                next += 1;
            } else {
                let together = self.next_request(trials, next);
                self.request(by, series, &together, &mut report).await;
                next += together.len();
            }
        }
    }

    /// The claims from `first` on that fit into one request, at most one for each record.
    fn next_request<'t>(&self, trials: &'t [Trials], first: usize) -> Vec<Sent<'t>> {
        let is_tapped = !self.dispatcher().taps().is_empty();
        let most = BATCHES_PER_REQUEST * self.scheme().batch_limit();
        let most_trials = TRIALS_PER_REQUEST.min(COUNTS_PER_REQUEST / self.scheme().pieces());
        let (mut sent, mut probes, mut all) = (Vec::<Sent>::new(), 0, 0);
        for (index, trials) in trials.iter().enumerate().skip(first) {
            // Without tokens, the terminal prepares a batch once for all claims that share it.
            let is_shared = |last: &Sent| {
                trials.claim.token.is_none()
                    && Arc::ptr_eq(&last.trials.claim.probes, &trials.claim.probes)
            };
            probes += if sent.last().is_some_and(is_shared) {
                0
            } else {
                trials.counted.len()
            };
            all += trials.counted.len();
            if sent.last().is_some_and(|last| {
                probes > most
                    || all > most_trials
                    || last.trials.claim.record == trials.claim.record
            }) {
                break;
            }
            // A tap must not hear a probe that nobody presented.
            sent.push(match is_tapped {
                true => Sent::only(index, trials, trials.counted.indices().collect()),
                false => Sent {
                    index,
                    trials: Cow::Borrowed(trials),
                    origins: None,
                },
            });
        }
        sent
    }

    async fn request(
        &self,
        by: Presenter,
        series: Series,
        sent: &[Sent<'_>],
        report: &mut impl FnMut(Answered),
    ) {
        let allies = self.allies(by);
        self.introduce(&sent[0].trials, &allies).await;
        let claims: Arc<[Claim]> = sent
            .iter()
            .map(|sent| self.as_presented(&sent.trials.claim))
            .collect();
        let records: Vec<RecordId> = claims.iter().map(|claim| claim.record).collect();
        let acknowledged = |&record: &RecordId| self.dispatcher().truth.record(record).acknowledged;
        let floors: Vec<Version> = records.iter().map(acknowledged).collect();
        let present = |ticket| {
            Message::Present {
                ticket,
                series,
                claims: claims.clone(),
            }
            .into()
        };
        let ticket =
            self.dispatcher()
                .order(Actor::Terminal, Route::Direct, records, Some(by), present);
        let mut order = self.finished(ticket).await;
        self.dismiss(claims[0].record, &allies);

        let probes: usize = claims.iter().map(|claim| claim.probes.len()).sum();
        let bytes = (order.size.for_probes as f64 / probes as f64
            + order.size.for_claims as f64 / claims.len() as f64)
            / 8.0;
        let latency = self.dispatcher().now() - order.started;
        let decided = match &order.reply {
            Some(Mail::Protocol(Message::Outcome {
                request,
                decisions: Some(decisions),
                ..
            })) => order.notes.remove(request).and_then(|notes| {
                let findings =
                    notes.findings(self.scheme(), &self.config.rules, &claims, decisions);
                Some((findings, notes.time, notes.conclusion?, decisions))
            }),
            _ => None,
        };
        if decided.is_none() && order.is_undisturbed {
            let record = sent[0].trials.claim.record;
            self.dispatcher().violate(Check::NoProgress, || {
                format!("a claim on record {record} got no decision")
            });
        }
        let is_alone = matches!(sent, [only] if only.trials.counted.len() == 1);
        for (
            place,
            Sent {
                index,
                trials,
                origins,
            },
        ) in sent.iter().enumerate()
        {
            let decided = decided
                .as_ref()
                .map(|(findings, time, conclusion, decisions)| {
                    let decided = Decided {
                        decision: &decisions[place],
                        rule: conclusion.in_force,
                        finding: &findings[place],
                        latency,
                        rounds: conclusion.rounds,
                        is_partial: conclusion.is_partial,
                    };
                    if self.config.rescores {
                        self.check(
                            (&claims[place], &trials.counted),
                            decided,
                            floors[place],
                            *time,
                            is_alone || by == Presenter::User,
                        );
                    }
                    decided
                });
            report(Answered {
                index: *index,
                record: trials.claim.record,
                counted: &trials.counted,
                origins: origins.as_deref(),
                // A record that was never enrolled can give no decision; a revoked one says no.
                decided: decided.filter(|decided| decided.finding.version > 0),
                messages: order.messages,
                bytes,
            });
        }
    }

    /// Only a terminal that the attacker runs will cheat for it.
    fn as_presented(&self, claim: &Claim) -> Claim {
        let is_possible = |cheat: &Cheat| {
            !matches!(cheat, Cheat::Weigh(_)) || self.dispatcher().situation.breach.runs_terminal
        };
        Claim {
            cheat: claim.cheat.filter(is_possible),
            ..claim.clone()
        }
    }

    /// Has the checkers score every acceptance again, and every refusal or a sample of them.
    fn check(
        &self,
        (claim, counted): (&Claim, &Bits),
        decided: Decided,
        floor: Version,
        time: Micros,
        every_refusal: bool,
    ) {
        let (
            Decided {
                decision,
                finding,
                rule,
                ..
            },
            mut dispatcher,
        ) = (decided, self.dispatcher());
        let is_honest =
            !dispatcher.has_lied && !dispatcher.situation.is_dishonest() && !decided.is_partial;
        let (count, seen) = (counted.len(), counted.len() - finding.locked_out);
        let stride = if every_refusal { 1 } else { REFUSALS_PER_CHECK };
        let first = (dispatcher.refusals.next_multiple_of(stride) - dispatcher.refusals) as usize;
        // The extra one keeps the sample from falling on the same probes in every batch.
        dispatcher.refusals += count as u64 + 1;
        let sampled = (first..seen).step_by(stride as usize).filter(|_| is_honest);
        let mut probes: Vec<usize> = decision
            .accepted
            .indices()
            .chain(sampled)
            .filter(|&probe| counted.get(probe))
            .collect();
        probes.sort_unstable();
        probes.dedup();
        let case = Case {
            claim,
            probes: &probes,
            floor,
            finding,
            decision,
            rule: self.config.rules[rule],
            time,
        };
        let wrong = wrong_decision(
            self.scheme(),
            dispatcher.truth.record(finding.record),
            &case,
        );
        if let Some(check) = wrong.filter(|&check| is_honest || check == Check::WrongAcceptance) {
            let verb = match check {
                Check::WrongRefusal => "refused",
                Check::WrongScore => "scored",
                _ => "accepted",
            };
            dispatcher.violate(check, || {
                format!(
                    "record {} {verb} a probe on the wrong evidence",
                    finding.record
                )
            });
        }
    }
}
