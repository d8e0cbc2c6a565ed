//! What each message shows to someone who overhears it.

use std::sync::Arc;

use super::{
    Claim, Decision, Exposure, Holding, LiveClaim, Message, Opaque, Piece, Positions, Prepared,
    RecordId, Request, RequestId, Scheme, Version,
};
use crate::template::{Bits, Counts};
use crate::transform::{Batch, Scores, Secret};

/// One thing that a protocol's message shows about one claim.
pub enum Revealed<'a> {
    /// The probes, as the terminal prepared them.
    Probes(&'a Arc<Batch>),
    /// What one piece's holder gets of the probes. [`Storage::overhear`](super::Storage::overhear) reads it.
    PartOfProbes(usize, Opaque),
    /// The positions of one piece.
    Positions(usize, &'a Arc<Positions>),
    /// One piece itself.
    Piece(usize, &'a Arc<Piece>),
    /// The counts of one piece.
    Counts(usize, &'a Counts),
    /// One piece's part of the counts, which means nothing without all the others.
    BlindedCounts(usize, &'a Counts),
    /// For each probe, the alignments at which it passes.
    Matches(&'a [Bits]),
    /// Which probes pass.
    Accepted(&'a Bits),
    /// The probes' scores.
    Scores(&'a Scores),
}

/// One thing that any message shows about one record.
pub(crate) enum Heard<'a> {
    /// Part of an enrolment, on its way to be stored.
    Stored(Exposure),
    /// The reference, as a party joined and opened it.
    Opened(Exposure),
    /// Probes as the terminal got them.
    Captured(&'a Arc<Batch>),
    /// The token that came with some probes.
    Token(Secret),
    /// The counts of the whole template.
    Total(&'a Counts),
    /// What the tally replied.
    Decided(&'a Decision),
    Revealed(Revealed<'a>),
}

/// What a fact is about, as far as its message says.
#[derive(Clone, Copy)]
pub(crate) struct About {
    pub record: RecordId,
    pub version: Option<Version>,
    pub request: Option<RequestId>,
}

impl Scheme {
    /// Calls `found` with all that a message shows.
    pub(crate) fn overhear<'a>(
        &self,
        message: &'a Message,
        mut found: impl FnMut(About, Heard<'a>),
    ) {
        let about = |record, version| About {
            record,
            version,
            request: message.request(),
        };
        let live = |request: &Request, claim: usize| {
            let LiveClaim {
                record, version, ..
            } = request.claims[claim];
            about(record, Some(version))
        };
        let stored = |holding: &Holding| Heard::Stored(holding.exposed());
        match message {
            Message::Issued { version, records } => {
                for issue in records.iter() {
                    let made = &issue.enrolment;
                    let exposure = Exposure {
                        enrolled: Some(made.reference.clone()),
                        token: made.token,
                        key: made.key,
                        ..Exposure::default()
                    };
                    found(about(issue.record, Some(*version)), Heard::Stored(exposure));
                }
            }
            Message::Store { version, holdings } => {
                for (record, holding) in holdings.iter() {
                    found(about(*record, Some(*version)), stored(holding));
                }
            }
            Message::Commit { version, holdings } => {
                for (record, holding) in holdings.iter() {
                    if let Some(holding) = holding {
                        found(about(*record, Some(*version)), stored(holding));
                    }
                }
            }
            Message::Present { claims, .. } => {
                for Claim {
                    record,
                    probes,
                    token,
                    ..
                } in claims.iter()
                {
                    found(about(*record, None), Heard::Captured(probes));
                    if let Some(token) = token.filter(|_| self.reads_token()) {
                        found(about(*record, None), Heard::Token(token));
                    }
                }
            }
            Message::Verify { claims, .. } => {
                for Prepared {
                    record,
                    probes,
                    token,
                    ..
                } in claims.iter()
                {
                    let probes = probes
                        .as_ref()
                        .map(|probes| Heard::Revealed(Revealed::Probes(probes)));
                    for fact in probes.into_iter().chain(token.map(Heard::Token)) {
                        found(about(*record, None), fact);
                    }
                }
            }
            Message::Round(round) => {
                self.protocol.reveals(&round.body, &mut |claim, fact| {
                    found(live(&round.request, claim), Heard::Revealed(fact))
                });
            }
            Message::Scored { request, scorings } => {
                for (claim, scoring) in scorings.iter().enumerate() {
                    let opened = scoring.opened.clone().map(|opened| {
                        Heard::Opened(Exposure {
                            opened: Some(opened),
                            ..Exposure::default()
                        })
                    });
                    let facts = [
                        opened,
                        scoring.total.as_ref().map(Heard::Total),
                        Some(Heard::Revealed(Revealed::Scores(&scoring.scores))),
                    ];
                    for fact in facts.into_iter().flatten() {
                        found(live(request, claim), fact);
                    }
                }
            }
            Message::Verdict { decisions, .. } | Message::Outcome { decisions, .. } => {
                for decision in decisions.iter().flat_map(|decisions| decisions.iter()) {
                    found(about(decision.record, None), Heard::Decided(decision));
                }
            }
            // `Issued` shows what `Enrol` does. The others hold nothing of an eye, or are no traffic.
            Message::Enrol { .. }
            | Message::Written(_)
            | Message::Retire { .. }
            | Message::Done { .. }
            | Message::Enrolled { .. }
            | Message::Remind(_)
            | Message::Observed { .. }
            | Message::Missing { .. }
            | Message::Concluded { .. }
            | Message::Enforce { .. }
            | Message::Corrupt(_)
            | Message::Collude { .. }
            | Message::Breach { .. }
            | Message::Loot { .. }
            | Message::Overwrite(_)
            | Message::Timeout(_) => {}
        }
    }
}

impl super::Judgement {
    /// Calls `found` with what it shows, for a protocol that sends judgements.
    pub fn reveal_all<'a>(judgements: &'a [Self], found: &mut dyn FnMut(usize, Revealed<'a>)) {
        for (claim, judgement) in judgements.iter().enumerate() {
            found(claim, Revealed::Accepted(&judgement.accepted));
            if let Some(scores) = &judgement.scores {
                found(claim, Revealed::Scores(scores));
            }
        }
    }
}
