//! The tally server: it knows each record's version, adds up the silos' answers, and decides.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::cutting::Cuttings;
use super::message::Standings;
use super::{
    Actor, Charter, Claim, Decision, Entry, Finding, Message, Phase, RecordId, RequestId, Series,
    Version,
};
use crate::scheme::{Answer, Comparison, Cutter, Disclosure, Occasion, Rule, Scheme, Scores};
use crate::sim::{Micros, Outbox, Role};
use crate::template::{Bits, Template};

/// Everything but its open requests is durable.
pub struct Tally {
    charter: Charter,
    rules: Arc<[Rule]>,
    in_force: usize,
    /// A revoked record has a version and no entry.
    records: BTreeMap<RecordId, (Version, Option<Entry>)>,
    /// A request is taken up once, however often it arrives.
    seen: BTreeSet<RequestId>,
    failures: BTreeMap<(Series, RecordId), u32>,
    open: BTreeMap<RequestId, Inquiry>,
}

struct Inquiry {
    series: Series,
    /// Each claim with its record as it stood when the request came.
    claims: Vec<(Claim, Version, Option<Entry>)>,
    standings: Standings,
    cuttings: Option<Cuttings>,
    /// For each piece, an answer for each claim on a live record.
    answers: BTreeMap<usize, Answers>,
    round: u32,
}

type Answers = Arc<[(Version, Option<Answer>)]>;

impl Tally {
    /// A tally with no records. It must be told its rules before it can decide.
    pub fn new(charter: Charter) -> Self {
        let (records, seen, failures, open) = Default::default();
        Self {
            charter,
            rules: Arc::default(),
            in_force: 0,
            records,
            seen,
            failures,
            open,
        }
    }

    fn begin(
        &mut self,
        request: RequestId,
        series: Series,
        claims: &[Claim],
        standings: Standings,
        out: &mut Outbox<Message>,
    ) {
        let current = |claim: &Claim| {
            let (version, entry) = self.records.get(&claim.record).cloned().unwrap_or_default();
            (claim.clone(), version, entry)
        };
        let claims = claims.iter().map(current).collect();
        let mut inquiry = Inquiry {
            series,
            claims,
            standings,
            cuttings: None,
            answers: BTreeMap::new(),
            round: 0,
        };
        if inquiry.live().next().is_none() {
            return self.decide(request, &inquiry, out);
        }
        if self.charter.scheme.terms().cutter == Cutter::Tally {
            let claims: Vec<_> = inquiry
                .live()
                .map(|(claim, version, entry)| (claim, version, &entry.layout))
                .collect();
            inquiry.cuttings = Some(Cuttings::new(&self.charter, request, &claims));
        }
        self.ask(request, inquiry, out);
    }

    /// Asks for each missing piece, of its next holder.
    fn ask(&mut self, request: RequestId, mut inquiry: Inquiry, out: &mut Outbox<Message>) {
        let scheme = &self.charter.scheme;
        let missing =
            (0..scheme.terms().silos).filter(|piece| !inquiry.answers.contains_key(piece));
        let holder = |piece| {
            Some((
                scheme.holders(piece).cycle().nth(inquiry.round as usize)? as u16,
                piece,
            ))
        };
        let wanted: Vec<_> = missing.filter_map(holder).collect();
        match &inquiry.cuttings {
            Some(cuttings) => cuttings.send(request, &wanted, out),
            None => {
                let versions = inquiry
                    .claims
                    .iter()
                    .map(|(_, version, entry)| entry.as_ref().map(|_| *version))
                    .collect();
                out.send(
                    Actor::Terminal,
                    Message::Cut {
                        request,
                        versions,
                        wanted,
                    },
                );
            }
        }
        out.after(self.charter.timeout, Message::Timeout(request));
        inquiry.round += 1;
        self.open.insert(request, inquiry);
    }

    fn receive(
        &mut self,
        request: RequestId,
        piece: usize,
        answers: Answers,
        out: &mut Outbox<Message>,
    ) {
        let Some(inquiry) = self.open.get_mut(&request) else {
            return;
        };
        let given = answers
            .iter()
            .map(|(version, answer)| answer.as_ref().map(|_| *version));
        if given.eq(inquiry.live().map(|(_, version, _)| Some(version))) {
            inquiry.answers.entry(piece).or_insert(answers);
        }
        if inquiry.answers.len() == self.charter.scheme.terms().silos
            && let Some(inquiry) = self.open.remove(&request)
        {
            self.decide(request, &inquiry, out);
        }
    }

    fn time_out(&mut self, request: RequestId, out: &mut Outbox<Message>) {
        let Some(inquiry) = self.open.remove(&request) else {
            return;
        };
        if inquiry.round < self.charter.rounds() {
            self.ask(request, inquiry, out);
        } else if self.charter.scheme.terms().skips_missing && !inquiry.answers.is_empty() {
            self.decide(request, &inquiry, out);
        } else {
            out.send(
                Actor::Terminal,
                Message::Verdict {
                    request,
                    decisions: None,
                },
            );
        }
    }

    fn decide(&mut self, request: RequestId, inquiry: &Inquiry, out: &mut Outbox<Message>) {
        let Some(mut findings) = inquiry.findings(&self.charter.scheme, &self.rules, out.now())
        else {
            return out.send(
                Actor::Terminal,
                Message::Verdict {
                    request,
                    decisions: None,
                },
            );
        };
        let rule = self.rules[self.in_force];
        let discloses = self.charter.scheme.setting().defences.reply == Disclosure::Score;
        let mut decisions = Vec::with_capacity(findings.len());
        for Finding { record, scores, .. } in &mut findings {
            if let Some(scores) = scores {
                self.lock_out(inquiry.series, *record, scores);
            }
            let under_rule = scores
                .as_ref()
                .map_or(&[][..], |scores| scores.under(rule.metric));
            let accepted = Bits::from_fn(under_rule.len(), |probe| rule.accepts(under_rule[probe]));
            decisions.push(Decision {
                accepted,
                scores: scores.as_ref().filter(|_| discloses).cloned(),
            });
        }
        out.hand(
            Actor::World,
            Message::Scored {
                request,
                findings: findings.into(),
            },
        );
        out.send(
            Actor::Terminal,
            Message::Verdict {
                request,
                decisions: Some(decisions.into()),
            },
        );
    }

    /// Refuses every probe that comes after too many failures in a row.
    fn lock_out(&mut self, series: Series, record: RecordId, scores: &mut Scores) {
        let lockout = self.charter.scheme.setting().defences.lockout;
        let Some(limit) = lockout.filter(|_| series != Series::Impostor) else {
            return;
        };
        let (rule, failures) = (
            self.rules[self.in_force],
            self.failures.entry((series, record)).or_default(),
        );
        for probe in 0..scores.under(rule.metric).len() {
            if *failures >= limit {
                scores.refuse(probe);
            } else {
                *failures = if rule.accepts(scores.under(rule.metric)[probe]) {
                    0
                } else {
                    *failures + 1
                };
            }
        }
    }
}

impl Inquiry {
    /// The claims on records that are not revoked.
    fn live(&self) -> impl Iterator<Item = (&Claim, Version, &Entry)> {
        self.claims
            .iter()
            .filter_map(|(claim, version, entry)| Some((claim, *version, entry.as_ref()?)))
    }

    /// `None` if some silo's answer can't be true.
    fn findings(&self, scheme: &Scheme, rules: &[Rule], now: Micros) -> Option<Vec<Finding>> {
        let mut places = 0..;
        let finding = |(at, (claim, version, entry)): (usize, &(Claim, Version, Option<Entry>))| {
            let mut finding = Finding {
                record: claim.record,
                version: *version,
                scores: None,
                opened: None,
                damage: None,
            };
            if let Some(entry) = entry {
                let (comparison, opened) =
                    self.compare(scheme, places.next()?, claim, entry, now)?;
                if let Comparison::Damaged { cause, .. } = comparison {
                    finding.damage = Some(cause);
                }
                let standings = self.standings.get(at).map(AsRef::as_ref);
                (finding.scores, finding.opened) =
                    (Some(scheme.score(&comparison, standings, rules)), opened);
            }
            Some(finding)
        };
        self.claims.iter().enumerate().map(finding).collect()
    }

    fn compare(
        &self,
        scheme: &Scheme,
        place: usize,
        claim: &Claim,
        entry: &Entry,
        now: Micros,
    ) -> Option<(Comparison, Option<Template>)> {
        let (mut counts, mut pieces) = (Vec::new(), BTreeMap::new());
        for (&number, answers) in &self.answers {
            match answers[place].1.as_ref()? {
                Answer::Counts(sent) => counts.push((number, sent)),
                Answer::Piece(piece) => drop(pieces.insert(number, piece.clone())),
            }
        }
        if !scheme.terms().joins {
            return Some((
                Comparison::Counted(scheme.total(&counts, &entry.custody)?),
                None,
            ));
        }
        let occasion = Occasion {
            record: claim.record,
            now,
            token: claim.token,
            key: entry.custody.key,
        };
        Some(scheme.compare(&scheme.stitch(pieces), claim.probes.as_ref()?, occasion))
    }
}

impl Role<Message> for Tally {
    fn handle(&mut self, from: Actor, message: Message, out: &mut Outbox<Message>) {
        match message {
            Message::Verify {
                request,
                series,
                claims,
                standings,
                ..
            } if self.seen.insert(request) => {
                self.begin(request, series, &claims, standings, out);
            }
            Message::Answer {
                request,
                piece,
                answers,
            } => self.receive(request, piece, answers, out),
            Message::Timeout(request) => self.time_out(request, out),
            Message::Commit { version, entries } => {
                for (record, entry) in entries.iter() {
                    let held = self.records.entry(*record).or_default();
                    if held.0 < version {
                        *held = (version, entry.clone());
                    }
                }
                out.send(
                    from,
                    Message::Done {
                        version,
                        phase: Phase::Commit,
                    },
                );
            }
            Message::Enforce { rules, in_force } => (self.rules, self.in_force) = (rules, in_force),
            Message::Breach { ticket, records } => {
                let loot = records.iter().filter_map(|&record| {
                    let (version, entry) = self.records.get(&record)?;
                    Some((record, *version, entry.as_ref()?.exposed()))
                });
                out.hand(
                    from,
                    Message::Loot {
                        ticket,
                        loot: loot.collect(),
                    },
                );
            }
            _ => {}
        }
    }

    fn crash(&mut self) {
        self.open.clear();
    }
}
