//! What each message shows to someone who overhears it.

use std::sync::Arc;

use super::{Claim, Decision, Message, RecordId, RequestId, Version};
use crate::scheme::{Answer, Batch, Exposure, Query, Scores, Secret};
use crate::template::Counts;

/// One thing that a message shows about one record.
pub enum Revealed<'a> {
    /// Part of an enrolment, on its way to be stored.
    Stored {
        version: Version,
        exposure: Exposure,
    },
    /// A piece, as a silo sent it to the tally.
    Fetched {
        version: Version,
        exposure: Exposure,
    },
    /// The reference, as the tally joined and opened it.
    Opened {
        version: Version,
        exposure: Exposure,
    },
    /// Probes as the terminal got them.
    Captured {
        probes: &'a Arc<Batch>,
        token: Option<Secret>,
    },
    /// Probes as the tally got them.
    Prepared {
        probes: &'a Arc<Batch>,
        token: Option<Secret>,
    },
    /// What a silo was asked.
    Queried {
        request: RequestId,
        version: Version,
        piece: usize,
        query: &'a Query,
    },
    /// What a silo counted.
    Counted {
        request: RequestId,
        version: Version,
        piece: usize,
        counts: &'a Counts,
    },
    /// What the tally scored.
    Scored {
        request: RequestId,
        scores: &'a Scores,
    },
    /// What the tally replied.
    Decided {
        request: RequestId,
        decision: &'a Decision,
    },
}

/// Calls `found` with all that a message shows.
pub fn revealed<'a>(message: &'a Message, mut found: impl FnMut(RecordId, Revealed<'a>)) {
    match *message {
        Message::Issued {
            version,
            ref records,
        } => {
            for issue in records.iter() {
                let exposure = Exposure {
                    enrolled: Some(issue.reference.clone()),
                    token: issue.token,
                    key: issue.key,
                    ..Exposure::default()
                };
                found(issue.record, Revealed::Stored { version, exposure });
            }
        }
        Message::Store {
            version,
            ref pieces,
        } => {
            for (record, number, piece) in pieces.iter() {
                let exposure = Exposure::of_piece(*number, piece);
                found(*record, Revealed::Stored { version, exposure });
            }
        }
        Message::Equip {
            version,
            ref layouts,
        } => {
            for (record, layout) in layouts.iter() {
                let exposure = Exposure::of_layout(layout);
                found(*record, Revealed::Stored { version, exposure });
            }
        }
        Message::Commit {
            version,
            ref entries,
        } => {
            for (record, entry) in entries.iter() {
                if let Some(entry) = entry {
                    found(
                        *record,
                        Revealed::Stored {
                            version,
                            exposure: entry.exposed(),
                        },
                    );
                }
            }
        }
        Message::Present { ref claims, .. } => {
            for &Claim {
                record,
                ref probes,
                token,
            } in claims.iter()
            {
                if let Some(probes) = probes {
                    found(record, Revealed::Captured { probes, token });
                }
            }
        }
        Message::Verify { ref claims, .. } => {
            for &Claim {
                record,
                ref probes,
                token,
            } in claims.iter()
            {
                if let Some(probes) = probes {
                    found(record, Revealed::Prepared { probes, token });
                }
            }
        }
        Message::Query {
            request,
            piece,
            ref asks,
        } => {
            for &(record, version, ref query) in asks.iter() {
                if let Some(positions) = query.positions() {
                    let layout = [(piece, positions.clone())].into();
                    let exposure = Exposure {
                        layout,
                        ..Exposure::default()
                    };
                    found(record, Revealed::Stored { version, exposure });
                }
                found(
                    record,
                    Revealed::Queried {
                        request,
                        version,
                        piece,
                        query,
                    },
                );
            }
        }
        Message::Answer {
            request,
            piece,
            ref answers,
        } => {
            for &(record, version, ref answer) in answers.iter() {
                match answer {
                    Some(Answer::Counts(counts)) => {
                        found(
                            record,
                            Revealed::Counted {
                                request,
                                version,
                                piece,
                                counts,
                            },
                        );
                    }
                    Some(Answer::Piece(sent)) => {
                        let exposure = Exposure::of_piece(piece, sent);
                        found(record, Revealed::Fetched { version, exposure });
                    }
                    None => {}
                }
            }
        }
        Message::Scored {
            request,
            ref findings,
        } => {
            for finding in findings.iter() {
                if finding.opened.is_some() {
                    let exposure = Exposure {
                        opened: finding.opened.clone(),
                        ..Exposure::default()
                    };
                    found(
                        finding.record,
                        Revealed::Opened {
                            version: finding.version,
                            exposure,
                        },
                    );
                }
                if let Some(scores) = &finding.scores {
                    found(finding.record, Revealed::Scored { request, scores });
                }
            }
        }
        Message::Verdict {
            request,
            ref decisions,
        }
        | Message::Outcome {
            request,
            ref decisions,
            ..
        } => {
            for decision in decisions.iter().flat_map(|decisions| decisions.iter()) {
                found(decision.record, Revealed::Decided { request, decision });
            }
        }
        // `Issued` shows what `Enrol` does. The others hold nothing of an eye, or are no traffic.
        Message::Enrol { .. }
        | Message::Retire { .. }
        | Message::Done { .. }
        | Message::Enrolled { .. }
        | Message::Cut { .. }
        | Message::Enforce { .. }
        | Message::Corrupt(_)
        | Message::Collude { .. }
        | Message::Breach { .. }
        | Message::Loot { .. }
        | Message::Overwrite(_)
        | Message::Timeout(_) => {}
    }
}
