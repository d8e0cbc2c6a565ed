//! Each user's card holds their reference, compares probes with it, and signs the result. No server
//! holds a template.
//!
//! One party stands for all cards. A record's token stands for its card: whoever lacks that puts
//! another card into the terminal, which can't sign for the record. The signature is ideal.

use std::collections::BTreeMap;
use std::sync::Arc;

use rand::Rng;
use serde::{Deserialize, Serialize};

use super::{
    Evidence, Exposure, Holding, Judgement, Opaque, Party, Piece, Prepared, Protocol,
    ProtocolDesign, Revealed, Scheme, Size, Storage, Terms, Turn,
};
use crate::random::Random;
use crate::sim::fingerprint;
use crate::template::{Geometry, Template};
use crate::transform::{Clue, Comparison, DesignError, Enrolment, Occasion, Pipeline, Secret};

const CARD: Party = Party::named("Card");

/// Those of ECDSA on a 256-bit curve, and of the number that it signs to show that it is fresh.
const SIGNATURE_BYTES: u64 = 64;
const CHALLENGE_BYTES: u64 = 16;

/// Matching on a card.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OnCard {}

#[derive(Debug, thiserror::Error)]
#[error(
    "the card is the user's token, and the only store, so a layer with a token or a tally's key has no place; remove that layer"
)]
struct SecondSecret;

/// The stored template, as it is.
struct CardMemory(Geometry);

struct Rounds;

#[derive(Hash)]
enum Message {
    /// Tally to terminal. The request's number is the challenge.
    Challenge,
    /// Terminal to card.
    Probes(Vec<Prepared>),
    /// Card to terminal, and on to the tally: a judgement and a signature for each claim.
    Signed(Arc<(Vec<Judgement>, Vec<u64>)>),
}

/// It checks a card's signatures, and can't make one.
#[derive(Hash)]
struct VerifyingKey(Secret);

impl ProtocolDesign for OnCard {
    fn build(&self, pipeline: Pipeline) -> Result<Scheme, DesignError> {
        if pipeline.has_tokens() || pipeline.has_keys() {
            return Err(DesignError::other(SecondSecret));
        }
        let memory = Arc::new(CardMemory(pipeline.stored()));
        Ok(Scheme::new(pipeline.needing_possession(), memory, Rounds))
    }
}

impl Storage for CardMemory {
    fn pieces(&self) -> usize {
        1
    }

    fn holders(&self, _: usize) -> Vec<Party> {
        vec![CARD]
    }

    fn divide(&self, stored: &Template, _: &mut Random) -> Vec<Piece> {
        vec![Piece::new(
            stored.clone(),
            stored.geometry().bits().div_ceil(4) as u64,
        )]
    }

    fn join(&self, exposure: &Exposure) -> Clue {
        let read = |piece: &Arc<Piece>| Clue::whole(piece.contents.get::<Template>().clone());
        exposure.pieces.get(&0).map_or(Clue::nothing(self.0), read)
    }
}

impl Protocol for Rounds {
    type Message = Message;
    type State = ();

    fn terms(&self) -> Terms {
        Terms {
            trusted: vec![CARD],
            exchanges: 2,
            ..Terms::of([CARD])
        }
    }

    fn equip(
        &self,
        _: &[Arc<Piece>],
        enrolment: &Enrolment,
        holdings: &mut BTreeMap<Party, Holding>,
    ) {
        holdings.entry(CARD).or_default().token = enrolment.token;
        holdings.entry(Party::Tally).or_default().public =
            enrolment.token.map(|card| Opaque::new(VerifyingKey(card)));
    }

    fn begin(&self, (): &mut (), turn: &mut Turn<Message>) -> Option<()> {
        turn.send(Party::Terminal, Message::Challenge);
        Some(())
    }

    fn handle(
        &self,
        (): &mut (),
        turn: &mut Turn<Message>,
        _: Party,
        message: &Message,
    ) -> Option<()> {
        match message {
            Message::Challenge => {
                let claims = turn
                    .claims()
                    .map(|claim| turn.prepared(claim).cloned())
                    .collect::<Option<_>>()?;
                turn.send(CARD, Message::Probes(claims));
            }
            Message::Probes(claims) => {
                let evidence: Vec<_> = turn
                    .claims()
                    .map(|claim| compare(turn, claim, &claims[claim]))
                    .collect::<Option<_>>()?;
                let judgements = turn.judge(evidence);
                let sign = |claim: usize| {
                    Some(signature(
                        turn.holding(claim)?.token?,
                        turn.nonce(),
                        &judgements[claim],
                    ))
                };
                let signatures = (0..claims.len()).map(sign).collect::<Option<_>>()?;
                turn.send(
                    Party::Terminal,
                    Message::Signed(Arc::new((judgements, signatures))),
                );
            }
            Message::Signed(signed) if turn.party() == Party::Terminal => {
                turn.send(Party::Tally, Message::Signed(signed.clone()))
            }
            Message::Signed(signed) => {
                let (judgements, signatures) = &**signed;
                for claim in turn.claims() {
                    let VerifyingKey(card) = turn.holding(claim)?.public.as_ref()?.get();
                    (signature(*card, turn.nonce(), &judgements[claim]) == signatures[claim])
                        .then_some(())?;
                }
                turn.decide(judgements.clone());
            }
        }
        Some(())
    }

    fn may_travel(&self, from: Party, to: Party, message: &Message) -> bool {
        match message {
            Message::Challenge => (from, to) == (Party::Tally, Party::Terminal),
            Message::Probes(_) => (from, to) == (Party::Terminal, CARD),
            Message::Signed(_) => {
                [(CARD, Party::Terminal), (Party::Terminal, Party::Tally)].contains(&(from, to))
            }
        }
    }

    fn reveals<'m>(&self, message: &'m Message, found: &mut dyn FnMut(usize, Revealed<'m>)) {
        match message {
            Message::Challenge => {}
            Message::Probes(claims) => {
                for (claim, probes) in claims
                    .iter()
                    .enumerate()
                    .filter_map(|(at, claim)| Some((at, claim.probes.as_ref()?)))
                {
                    found(claim, Revealed::Probes(probes));
                }
            }
            Message::Signed(signed) => Judgement::reveal_all(&signed.0, found),
        }
    }

    fn size(&self, message: &Message) -> Size {
        match message {
            Message::Challenge => Size::default(),
            Message::Probes(claims) => {
                let with_challenges = |claim: &Prepared| {
                    let probes = claim
                        .probes
                        .as_ref()
                        .map_or(0, |probes| probes.len() as u64);
                    Prepared {
                        token: None,
                        ..claim.clone()
                    }
                    .bytes()
                        + CHALLENGE_BYTES * probes
                };
                Size::of_bytes(claims.iter().map(with_challenges).sum())
            }
            Message::Signed(signed) => Size::of_bytes(
                signed
                    .0
                    .iter()
                    .map(|judged| SIGNATURE_BYTES * judged.accepted.len() as u64)
                    .sum(),
            ),
        }
    }

    fn name(message: &Message) -> &'static str {
        match message {
            Message::Challenge => "Challenge",
            Message::Probes(_) => "Probes",
            Message::Signed(_) => "Signed",
        }
    }
}

/// The card's move. With any other card in the terminal, nothing passes.
fn compare(turn: &mut Turn<Message>, claim: usize, prepared: &Prepared) -> Option<Evidence> {
    let (holding, probes) = (turn.holding(claim)?, prepared.probes.as_ref()?);
    let occasion = Occasion {
        record: prepared.record.0,
        now: turn.now(),
        token: None,
        key: None,
    };
    let (comparison, opened) = match prepared.token == holding.token {
        true => turn
            .pipeline()
            .compare(holding.piece(0)?.contents.get(), probes, occasion),
        false => (Comparison::Passed(vec![false; probes.len()]), None),
    };
    Some(Evidence {
        comparison,
        standings: prepared.standings.clone(),
        opened,
    })
}

fn signature(card: Secret, challenge: u64, judgement: &Judgement) -> u64 {
    fingerprint((card.stream("signature", challenge).next_u64(), judgement))
}
