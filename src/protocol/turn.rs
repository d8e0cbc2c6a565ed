//! What a protocol's handler can see and do.

use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;

use super::keeper::Keeper;
use super::session::{Session, SessionLog};
use super::{
    Actor, ActorConfig, Falsehood, Holding, Judgement, LiveClaim, Message, Name, Opaque, Party,
    Piece, Prepared, Protocol, RecordId, Request, Round, Scoring,
};
use crate::random::{Random, stream};
use crate::sim::{Micros, Outbox, fingerprint};
use crate::template::{Bits, Counts, Template};
use crate::transform::{Comparison, Disclosure, Pipeline, Rule, Standing};

/// One party's move in one request. A request has one or more claims, each on its own record and
/// with one or more probes. `M` is the protocol's message.
pub struct Turn<'a, M> {
    pub(super) seat: Seat<'a>,
    pub(super) request: &'a Arc<Request>,
    pub(super) attempt: u32,
    pub(super) log: &'a mut SessionLog,
    pub(super) out: &'a mut Outbox<Message>,
    pub(super) name: fn(&M) -> &'static str,
    /// Set once the tally is done. The inner `None` is no decision.
    pub(super) ending: Option<Option<Vec<Judgement>>>,
}

/// Whose turn it is, and what that party has.
#[derive(Clone, Copy)]
pub(super) struct Seat<'a> {
    pub party: Party,
    pub config: &'a ActorConfig,
    /// By the claim's place among all that the terminal sent.
    pub prepared: &'a [Prepared],
    pub holdings: Holdings<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Holdings<'a> {
    Kept(&'a Keeper),
    /// The tally's, for each live claim, as they stood when the request came.
    Noted(&'a [Holding]),
}

/// What a party judges one claim by.
pub struct Evidence {
    /// Its probes against the record.
    pub comparison: Comparison,
    /// What a cohort makes of each probe, if there is one.
    pub standings: Option<Arc<[Standing]>>,
    /// The reference, if it lies open before this party.
    pub opened: Option<Template>,
}

impl<'a, M: Hash + Send + Sync + 'static> Turn<'a, M> {
    /// Whose turn it is.
    pub fn party(&self) -> Party {
        self.seat.party
    }

    /// The scheme's transforms, geometry and defences.
    pub fn pipeline(&self) -> &'a Pipeline {
        &self.seat.config.scheme
    }

    /// The rule that the request is decided under.
    pub fn rule(&self) -> Rule {
        self.request.rules[self.request.in_force]
    }

    /// The virtual time, in microseconds.
    pub fn now(&self) -> Micros {
        self.out.now()
    }

    /// A number that all parties agree on, and that no other request has.
    pub fn nonce(&self) -> u64 {
        self.request.id
    }

    /// How often the tally has timed out.
    pub fn attempt(&self) -> u32 {
        self.attempt
    }

    /// The numbers of the claims. There is at least one.
    pub fn claims(&self) -> Range<usize> {
        0..self.request.claims.len()
    }

    /// The record of a claim.
    pub fn record(&self, claim: usize) -> RecordId {
        self.request.claims[claim].record
    }

    /// Randomness that only this party has. It is the same each time in one request, so that a
    /// party which starts over after a crash sends the same messages.
    pub fn random(&self, purpose: &str) -> Random {
        let party = fingerprint(self.party());
        stream(
            self.seat.config.seed,
            purpose,
            &[party, self.record(0).into(), self.request.id],
        )
    }

    /// A claim as the terminal has it, or as much of it as the tally was told. Other parties have none.
    pub fn prepared(&self, claim: usize) -> Option<&'a Prepared> {
        self.seat.prepared.get(self.request.claims[claim].place)
    }

    /// What this party keeps of a claim's record, at the version that the request is about.
    pub fn holding(&mut self, claim: usize) -> Option<&'a Holding> {
        let LiveClaim {
            record, version, ..
        } = self.request.claims[claim];
        let holding = match self.seat.holdings {
            Holdings::Kept(keeper) => keeper.get(record, version),
            Holdings::Noted(holdings) => holdings.get(claim),
        };
        if holding.is_none() {
            self.out.confide(
                Actor::World,
                Message::Missing {
                    request: self.request.id,
                    record,
                    version,
                },
            );
        }
        holding
    }

    /// One of the pieces in that holding. A lying silo gets a false one in its place, so a protocol
    /// that reads its pieces here needs no code for lies.
    pub fn piece(&mut self, claim: usize, number: usize) -> Option<Arc<Piece>> {
        let piece = self.holding(claim)?.piece(number)?;
        Some(match self.seat.holdings {
            Holdings::Kept(keeper) => {
                keeper.as_told(self.record(claim), number, piece, self.seat.config)
            }
            Holdings::Noted(_) => piece.clone(),
        })
    }

    /// How this silo is to falsify a claim's counts, if it lies. It is for a protocol that reads
    /// the true piece from its [`holding`](Self::holding).
    pub fn falsehood(&self, claim: usize) -> Option<Falsehood> {
        match self.seat.holdings {
            Holdings::Kept(keeper) => keeper.falsehood(self.record(claim)),
            Holdings::Noted(_) => None,
        }
    }

    /// Sends over the network.
    pub fn send(&mut self, to: Party, message: M) {
        let round = Round {
            request: self.request.clone(),
            attempt: self.attempt,
            depth: self.log.depth + 1,
            name: Name((self.name)(&message)),
            body: Opaque::new(message),
        };
        self.log.send(to, round, self.out);
    }

    /// Scores each claim and applies the rule. A tap on this party sees the evidence and the scores.
    pub fn judge(&mut self, claims: impl IntoIterator<Item = Evidence>) -> Vec<Judgement> {
        let (pipeline, rule) = (self.pipeline(), self.rule());
        let scoring = |Evidence {
                           comparison,
                           standings,
                           opened,
                       }| {
            let scores = pipeline.score(&comparison, standings.as_deref(), &self.request.rules);
            let (total, damage) = match comparison {
                Comparison::Counted(counts) => (Some(counts), None),
                Comparison::Damaged { cause, .. } => (None, Some(cause)),
                Comparison::Measured(_) | Comparison::Passed(_) => (None, None),
            };
            Scoring {
                scores,
                total,
                opened,
                damage,
            }
        };
        let scorings: Arc<[Scoring]> = claims.into_iter().map(scoring).collect();
        let discloses = pipeline.setting().defences.reply == Disclosure::Score;
        let judgement = |Scoring { scores, .. }: &Scoring| {
            let under_rule = scores.under(rule.metric);
            Judgement {
                accepted: Bits::from_fn(under_rule.len(), |probe| rule.accepts(under_rule[probe])),
                scores: discloses.then(|| scores.clone()),
            }
        };
        let judgements = scorings.iter().map(judgement).collect();
        self.out.hand(
            Actor::World,
            Message::Scored {
                request: self.request.clone(),
                scorings,
            },
        );
        judgements
    }

    /// Where no party ever [judges](Self::judge), gives the experimenter one piece's part of each
    /// claim's counts. Rows get their scores from [`Storage::total`](super::Storage::total) of
    /// these. No party or tap hears them.
    pub fn observe(&mut self, piece: usize, counts: Arc<[Counts]>) {
        self.out.confide(
            Actor::World,
            Message::Observed {
                request: self.request.id,
                piece,
                counts,
            },
        );
    }

    /// Ends the request with a judgement for each claim. Only the tally can.
    pub fn decide(&mut self, judgements: Vec<Judgement>) {
        self.ending = Some(Some(judgements));
    }

    /// Ends the request with no decision, as when the evidence can't be true. Only the tally can.
    pub fn refuse_to_decide(&mut self) {
        self.ending = Some(None);
    }

    /// For a tally that has the evidence itself: judges and decides, or with `None` refuses to.
    pub fn decide_on(&mut self, evidence: Option<Vec<Evidence>>) {
        self.ending = Some(evidence.map(|evidence| self.judge(evidence)));
    }

    /// Sends this party's messages again, and has every other party do so.
    pub fn remind_everyone(&mut self) {
        self.log.send_again(self.out);
        let others = self.seat.config.scheme.parties();
        for party in others.filter(|&party| party != self.seat.party && party != Party::Authority) {
            self.out
                .send(party.into(), Message::Remind(self.request.id));
        }
    }
}

impl<'a> Seat<'a> {
    /// A turn in a request.
    pub fn turn<P: Protocol>(
        self,
        request: &'a Arc<Request>,
        attempt: u32,
        log: &'a mut SessionLog,
        out: &'a mut Outbox<Message>,
    ) -> Turn<'a, P::Message> {
        Turn {
            seat: self,
            request,
            attempt,
            log,
            out,
            name: P::name,
            ending: None,
        }
    }

    /// Has the protocol handle a message, unless it has come before. Gives the request's ending, if that was it.
    pub fn receive<P: Protocol>(
        self,
        protocol: &P,
        session: &mut Session<P::State>,
        (from, round): (Actor, &Round),
        out: &mut Outbox<Message>,
    ) -> Option<Option<Vec<Judgement>>> {
        let from = session.log.admit(from, round)?;
        let mut turn = self.turn::<P>(&round.request, round.attempt, &mut session.log, out);
        protocol.handle(&mut session.state, &mut turn, from, round.body.get());
        turn.ending
    }
}
