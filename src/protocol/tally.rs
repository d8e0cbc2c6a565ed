//! The tally server: it knows each record's version, adds up the silos' answers, and decides.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::cutting::Queries;
use super::message::{Answers, Standings};
use super::{
    Actor, ActorConfig, Claim, Decision, Entry, Finding, Message, Phase, RecordId, RequestId,
    Series, Version,
};
use crate::scheme::{Answer, Comparison, Cutter, Disclosure, Occasion, Rule, Scheme, Scores};
use crate::sim::{Micros, Outbox, Role};
use crate::template::{Bits, Template};

/// Everything but its open requests is durable.
pub struct Tally {
    config: ActorConfig,
    rules: Arc<[Rule]>,
    in_force: usize,
    /// A revoked record has a version and no entry.
    records: BTreeMap<RecordId, (Version, Option<Entry>)>,
    /// A request is taken up once, however often it arrives.
    seen: BTreeSet<RequestId>,
    failures: BTreeMap<(Series, RecordId), u32>,
    open: BTreeMap<RequestId, OpenRequest>,
}

struct OpenRequest {
    series: Series,
    /// Each claim with its record as it stood when the request came.
    claims: Vec<(Claim, Version, Option<Entry>)>,
    standings: Standings,
    queries: Option<Queries>,
    /// For each piece, an answer for each claim on a live record.
    answers: BTreeMap<usize, Answers>,
    round: u32,
}

impl Tally {
    /// A tally with no records. It must be told its rules before it can decide.
    pub fn new(config: ActorConfig) -> Self {
        let (records, seen, failures, open) = Default::default();
        Self {
            config,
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
        let mut open = OpenRequest {
            series,
            claims,
            standings,
            queries: None,
            answers: BTreeMap::new(),
            round: 0,
        };
        if open.live().next().is_none() {
            return self.decide(request, &open, out);
        }
        if self.config.scheme.terms().cutter == Cutter::Tally {
            let claims: Vec<_> = open
                .live()
                .map(|(claim, version, entry)| (claim, version, &entry.layout))
                .collect();
            open.queries = Some(Queries::new(&self.config, request, &claims));
        }
        self.ask(request, open, out);
    }

    /// Asks for each missing piece, of its next holder.
    fn ask(&mut self, request: RequestId, mut open: OpenRequest, out: &mut Outbox<Message>) {
        let scheme = &self.config.scheme;
        let missing = (0..scheme.terms().silos).filter(|piece| !open.answers.contains_key(piece));
        let holder = |piece| {
            Some((
                scheme.holders(piece).cycle().nth(open.round as usize)? as u16,
                piece,
            ))
        };
        let wanted: Vec<_> = missing.filter_map(holder).collect();
        match &open.queries {
            Some(queries) => queries.send(request, &wanted, out),
            None => {
                let versions = open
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
        out.after(self.config.timeout, Message::Timeout(request));
        open.round += 1;
        self.open.insert(request, open);
    }

    fn receive(
        &mut self,
        request: RequestId,
        piece: usize,
        answers: Answers,
        out: &mut Outbox<Message>,
    ) {
        let Some(open) = self.open.get_mut(&request) else {
            return;
        };
        let given = answers
            .iter()
            .map(|(record, version, answer)| answer.as_ref().map(|_| (*record, *version)));
        if given.eq(open
            .live()
            .map(|(claim, version, _)| Some((claim.record, version))))
        {
            open.answers.entry(piece).or_insert(answers);
        }
        if open.answers.len() == self.config.scheme.terms().silos
            && let Some(open) = self.open.remove(&request)
        {
            self.decide(request, &open, out);
        }
    }

    fn time_out(&mut self, request: RequestId, out: &mut Outbox<Message>) {
        let Some(open) = self.open.remove(&request) else {
            return;
        };
        if open.round < self.config.rounds() {
            self.ask(request, open, out);
        } else if self.config.scheme.terms().skips_missing && !open.answers.is_empty() {
            self.decide(request, &open, out);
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

    fn decide(&mut self, request: RequestId, open: &OpenRequest, out: &mut Outbox<Message>) {
        let Some(mut findings) = open.findings(&self.config.scheme, &self.rules, out.now()) else {
            return out.send(
                Actor::Terminal,
                Message::Verdict {
                    request,
                    decisions: None,
                },
            );
        };
        let rule = self.rules[self.in_force];
        let discloses = self.config.scheme.setting().defences.reply == Disclosure::Score;
        let mut decisions = Vec::with_capacity(findings.len());
        for Finding {
            record,
            scores,
            locked_out,
            ..
        } in &mut findings
        {
            if let Some(scores) = scores {
                *locked_out = self.lock_out(open.series, *record, scores);
            }
            let under_rule = scores
                .as_ref()
                .map_or(&[][..], |scores| scores.under(rule.metric));
            let accepted = Bits::from_fn(under_rule.len(), |probe| rule.accepts(under_rule[probe]));
            decisions.push(Decision {
                record: *record,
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

    /// Refuses every probe that comes after too many failures in a row, and says how many did.
    fn lock_out(&mut self, series: Series, record: RecordId, scores: &mut Scores) -> usize {
        let lockout = self.config.scheme.setting().defences.lockout;
        let Some(limit) = lockout.filter(|_| series != Series::Impostor) else {
            return 0;
        };
        let rule = self.rules[self.in_force];
        let failures = self.failures.entry((series, record)).or_default();
        let mut locked_out = 0;
        for probe in 0..scores.under(rule.metric).len() {
            if *failures >= limit {
                scores.refuse(probe);
                locked_out += 1;
            } else if rule.accepts(scores.under(rule.metric)[probe]) {
                *failures = 0;
            } else {
                *failures += 1;
            }
        }
        locked_out
    }
}

impl OpenRequest {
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
                locked_out: 0,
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
            match answers[place].2.as_ref()? {
                Answer::Counts(sent) => counts.push((number, sent)),
                Answer::Piece(piece) => {
                    pieces.insert(number, piece.clone());
                }
            }
        }
        if !scheme.terms().joins {
            return Some((
                Comparison::Counted(scheme.total(&counts, &entry.custody)?),
                None,
            ));
        }
        let occasion = Occasion {
            record: claim.record.0,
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
