//! One silo compares encrypted templates, and a key holder decrypts the counts and decides.
//!
//! The cipher is ideal: a ciphertext shows nothing without its key, and everything with it. Only
//! its sizes and limits are those of a real one, BFV.

mod bfv;
mod ciphertext;

use std::collections::BTreeMap;
use std::sync::Arc;

use bfv::Packing;
use ciphertext::{Ciphertext, EncryptedProbes, EncryptedStore};
use serde::{Deserialize, Serialize};

use super::{
    Evidence, Holding, Judgement, Opaque, Party, Piece, Protocol, ProtocolDesign, Revealed, Scheme,
    Size, Terms, Turn,
};
use crate::template::{Count, Counts, Reference};
use crate::transform::{Comparison, DesignError, Enrolment, Pipeline, Standing};

const SILO: Party = Party::Silo(0);
const KEY_HOLDER: Party = Party::named("KeyHolder");

/// Homomorphic encryption, with the ciphertexts in one silo and the secret key at `KeyHolder`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Homomorphic {}

#[derive(Debug, thiserror::Error)]
#[error(
    "a seal, a key or a distance of its own can't be worked out on ciphertexts; remove that layer, or store it with `Whole()`"
)]
struct NeedsWhole;

struct Rounds {
    packing: Packing,
}

#[derive(Hash)]
enum Message {
    /// Tally to terminal: encrypt each claim's probes for its record's key.
    Encrypt(Vec<Opaque>),
    /// Terminal to silo.
    Probes(Vec<EncryptedProbes>),
    /// Silo to key holder.
    Counts(Vec<Ciphertext<Results>>),
    /// Key holder to tally.
    Judged(Vec<Judgement>),
}

/// What the key holder needs of one claim.
#[derive(Hash)]
struct Results {
    counts: Counts,
    standings: Option<Arc<[Standing]>>,
    /// Each view of a probe has ciphertexts of its own.
    views: usize,
}

impl ProtocolDesign for Homomorphic {
    fn build(&self, pipeline: Pipeline) -> Result<Scheme, DesignError> {
        if pipeline.must_join() {
            return Err(DesignError::other(NeedsWhole));
        }
        let packing =
            Packing::new(pipeline.stored(), pipeline.rolling()).map_err(DesignError::other)?;
        let storage = EncryptedStore {
            geometry: pipeline.stored(),
            bytes: packing.template_bytes(),
        };
        Ok(Scheme::new(pipeline, Arc::new(storage), Rounds { packing }))
    }
}

impl Protocol for Rounds {
    type Message = Message;
    type State = ();

    fn terms(&self) -> Terms {
        Terms {
            exchanges: 2,
            takes_numbers: true,
            takes_offsets: true,
            ..Terms::of([SILO, KEY_HOLDER])
        }
    }

    fn equip(&self, pieces: &[Arc<Piece>], _: &Enrolment, holdings: &mut BTreeMap<Party, Holding>) {
        let public_key = pieces[0]
            .contents
            .get::<Ciphertext<Reference>>()
            .public_key();
        holdings.entry(KEY_HOLDER).or_default().key = Some(public_key.secret_key());
        holdings.entry(Party::Tally).or_default().public = Some(Opaque::new(public_key));
    }

    fn begin(&self, (): &mut (), turn: &mut Turn<Message>) -> Option<()> {
        let keys = turn
            .claims()
            .map(|claim| turn.holding(claim)?.public.clone())
            .collect::<Option<_>>()?;
        turn.send(Party::Terminal, Message::Encrypt(keys));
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
            Message::Encrypt(keys) => {
                let encrypt = |(claim, key): (usize, &Opaque)| {
                    Some(Ciphertext::new(turn.prepared(claim)?.clone(), *key.get()))
                };
                let probes = keys
                    .iter()
                    .enumerate()
                    .map(encrypt)
                    .collect::<Option<_>>()?;
                turn.send(SILO, Message::Probes(probes));
            }
            Message::Probes(probes) => {
                let counts = turn
                    .claims()
                    .map(|claim| count(turn, claim, &probes[claim]))
                    .collect::<Option<_>>()?;
                turn.send(KEY_HOLDER, Message::Counts(counts));
            }
            Message::Counts(counts) => {
                let evidence: Vec<_> = turn
                    .claims()
                    .map(|claim| decrypt(turn, claim, &counts[claim]))
                    .collect::<Option<_>>()?;
                let judgements = turn.judge(evidence);
                turn.send(Party::Tally, Message::Judged(judgements));
            }
            Message::Judged(judgements) => turn.decide(judgements.clone()),
        }
        Some(())
    }

    fn may_travel(&self, from: Party, to: Party, message: &Message) -> bool {
        (from, to)
            == match message {
                Message::Encrypt(_) => (Party::Tally, Party::Terminal),
                Message::Probes(_) => (Party::Terminal, SILO),
                Message::Counts(_) => (SILO, KEY_HOLDER),
                Message::Judged(_) => (KEY_HOLDER, Party::Tally),
            }
    }

    /// The key holder's view of the counts is that of any party that judges.
    fn reveals<'m>(&self, message: &'m Message, found: &mut dyn FnMut(usize, Revealed<'m>)) {
        match message {
            Message::Encrypt(_) | Message::Counts(_) => {}
            Message::Probes(probes) => {
                for (claim, probes) in probes.iter().enumerate() {
                    found(
                        claim,
                        Revealed::PartOfProbes(0, Opaque::new(probes.clone())),
                    );
                }
            }
            Message::Judged(judgements) => Judgement::reveal_all(judgements, found),
        }
    }

    fn size(&self, message: &Message) -> Size {
        match message {
            Message::Encrypt(_) => Size::default(),
            Message::Probes(probes) => {
                let batches = probes
                    .iter()
                    .filter_map(|probes| probes.inside().probes.as_ref());
                Size::of_bytes(
                    batches
                        .map(|batch| (batch.len() * batch.views(0).len()) as u64)
                        .sum::<u64>()
                        * self.packing.template_bytes(),
                )
            }
            Message::Counts(counts) => Size::of_bytes(
                counts
                    .iter()
                    .map(|results| results.inside().views as u64)
                    .sum::<u64>()
                    * bfv::RESULT_BYTES,
            ),
            Message::Judged(judgements) => Size::of_bits(
                judgements
                    .iter()
                    .map(|judged| judged.accepted.len() as u64)
                    .sum(),
            ),
        }
    }

    fn name(message: &Message) -> &'static str {
        match message {
            Message::Encrypt(_) => "Encrypt",
            Message::Probes(_) => "Ciphertexts",
            Message::Counts(_) => "Counts",
            Message::Judged(_) => "Judged",
        }
    }
}

/// The silo's move. It has the public key, so a liar can encrypt any counts that it likes.
fn count(
    turn: &mut Turn<Message>,
    claim: usize,
    probes: &EncryptedProbes,
) -> Option<Ciphertext<Results>> {
    let reference: &Ciphertext<Reference> = turn.holding(claim)?.piece(0)?.contents.get();
    let (prepared, falsehood) = (probes.inside(), turn.falsehood(claim));
    let batch = prepared.probes.as_ref()?;
    let mut counts = reference.inside().count(batch.laid_out());
    if prepared.weight != 1 || falsehood.is_some() {
        let bits = batch.geometry().bits() as u32;
        counts = Counts::from_fn(counts.probes(), counts.alignments(), |probe, at| {
            let Count { differing, valid } = counts.get(probe, at);
            let weighted = Count {
                differing: bfv::weighted(differing, prepared.weight),
                valid: bfv::weighted(valid, prepared.weight),
            };
            falsehood.map_or(weighted, |falsehood| {
                falsehood.in_the_open(weighted, at, bits)
            })
        });
    }
    let results = Results {
        counts,
        standings: prepared.standings.clone(),
        views: batch.len() * batch.views(0).len(),
    };
    Some(Ciphertext::new(results, reference.public_key()))
}

/// The key holder's move. It stays silent on counts that can't be true, if it checks them.
fn decrypt(
    turn: &mut Turn<Message>,
    claim: usize,
    results: &Ciphertext<Results>,
) -> Option<Evidence> {
    let Results {
        counts, standings, ..
    } = results.decrypt(turn.holding(claim)?.key)?;
    let pipeline = turn.pipeline();
    let is_plausible = !pipeline.setting().defences.check_counts
        || counts.could_come_from(pipeline.compared().bits() as u32);
    is_plausible.then(|| Evidence {
        comparison: Comparison::Counted(counts.clone()),
        standings: standings.clone(),
        opened: None,
    })
}
