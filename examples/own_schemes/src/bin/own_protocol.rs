//! A protocol of your own: `cargo run --release -p own-schemes --bin own_protocol`.
//!
//! A silo keeps each template under a one-time pad, and a new party, `Enclave`, keeps the pad. For
//! a login the enclave fetches the record, takes the pad off, compares, and tells the tally yes or no.

use std::sync::Arc;

use irisilo::attack::Registry;
use irisilo::protocol::{
    Evidence, Exposure, Judgement, Party, Piece, Prepared, Protocol, ProtocolDesign, Revealed,
    Scheme, Size, Storage, Terms, Turn,
};
use irisilo::random::Random;
use irisilo::scenario::{Error, Options, Scenario, Search};
use irisilo::template::{Bits, Geometry, Template};
use irisilo::transform::{Clue, DesignError, Occasion, Pipeline};

const SILO: Party = Party::Silo(0);
const ENCLAVE: Party = Party::named("Enclave");

#[derive(serde::Deserialize)]
struct InEnclave {}

impl ProtocolDesign for InEnclave {
    fn build(&self, pipeline: Pipeline) -> Result<Scheme, DesignError> {
        if pipeline.has_keys() {
            return Err(DesignError::other(
                "the enclave has no key to open a seal with; remove the seal",
            ));
        }
        let storage = Arc::new(Padded(pipeline.stored()));
        Ok(Scheme::new(pipeline, storage, Rounds))
    }
}

/// Piece 0 is the padded template, and piece 1 the pad.
struct Padded(Geometry);

impl Storage for Padded {
    fn pieces(&self) -> usize {
        2
    }

    fn holders(&self, piece: usize) -> Vec<Party> {
        vec![[SILO, ENCLAVE][piece]]
    }

    fn divide(&self, stored: &Template, random: &mut Random) -> Vec<Piece> {
        let bits = self.0.bits();
        let pad = Template::new(
            self.0,
            Bits::random(bits, random),
            Bits::random(bits, random),
        );
        [xor(stored, &pad), pad]
            .map(|piece| Piece::new(piece, bits as u64 / 4))
            .into()
    }

    fn join(&self, exposure: &Exposure) -> Clue {
        match exposure.pieces.get(&0).zip(exposure.pieces.get(&1)) {
            Some((padded, pad)) => Clue::whole(xor(padded.contents.get(), pad.contents.get())),
            None => Clue::nothing(self.0),
        }
    }
}

fn xor(a: &Template, b: &Template) -> Template {
    Template::new(a.geometry(), a.code() ^ b.code(), a.mask() ^ b.mask())
}

struct Rounds;

/// Each holds one item for each claim of the request.
#[derive(Hash)]
enum Message {
    Start,
    Probes(Vec<Prepared>),
    Fetch,
    Records(Vec<Arc<Piece>>),
    Judged(Vec<Judgement>),
}

impl Protocol for Rounds {
    type Message = Message;
    /// The enclave keeps the probes while it waits for the records.
    type State = Vec<Prepared>;

    fn terms(&self) -> Terms {
        Terms {
            exchanges: 3,
            ..Terms::of([SILO, ENCLAVE])
        }
    }

    fn begin(&self, _: &mut Vec<Prepared>, turn: &mut Turn<Message>) -> Option<()> {
        turn.send(Party::Terminal, Message::Start);
        Some(())
    }

    fn handle(
        &self,
        waiting: &mut Vec<Prepared>,
        turn: &mut Turn<Message>,
        _: Party,
        message: &Message,
    ) -> Option<()> {
        match message {
            Message::Start => {
                // The enclave has no use for a token.
                let claim = |claim| {
                    Some(Prepared {
                        token: None,
                        ..turn.prepared(claim)?.clone()
                    })
                };
                turn.send(
                    ENCLAVE,
                    Message::Probes(turn.claims().map(claim).collect::<Option<_>>()?),
                );
            }
            Message::Probes(claims) => {
                waiting.clone_from(claims);
                turn.send(SILO, Message::Fetch);
            }
            Message::Fetch => {
                let records = turn
                    .claims()
                    .map(|claim| turn.piece(claim, 0))
                    .collect::<Option<_>>()?;
                turn.send(ENCLAVE, Message::Records(records));
            }
            Message::Records(records) => {
                let evidence = |(claim, padded): (usize, &Arc<Piece>)| {
                    // After a crash it has no probes, and the request ends without a decision.
                    let Prepared {
                        record,
                        probes,
                        standings,
                        ..
                    } = waiting.get(claim)?.clone();
                    let stored = xor(padded.contents.get(), turn.piece(claim, 1)?.contents.get());
                    let occasion = Occasion {
                        record: record.0,
                        now: turn.now(),
                        token: None,
                        key: None,
                    };
                    let (comparison, opened) =
                        turn.pipeline().compare(&stored, &*probes?, occasion);
                    Some(Evidence {
                        comparison,
                        standings,
                        opened,
                    })
                };
                let evidence: Vec<_> = records
                    .iter()
                    .enumerate()
                    .map(evidence)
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
                Message::Start => (Party::Tally, Party::Terminal),
                Message::Probes(_) => (Party::Terminal, ENCLAVE),
                Message::Fetch => (ENCLAVE, SILO),
                Message::Records(_) => (SILO, ENCLAVE),
                Message::Judged(_) => (ENCLAVE, Party::Tally),
            }
    }

    fn reveals<'m>(&self, message: &'m Message, found: &mut dyn FnMut(usize, Revealed<'m>)) {
        match message {
            Message::Start | Message::Fetch => {}
            Message::Probes(claims) => {
                let batches = claims.iter().flat_map(|claim| &claim.probes);
                batches
                    .enumerate()
                    .for_each(|(claim, probes)| found(claim, Revealed::Probes(probes)));
            }
            Message::Records(records) => records
                .iter()
                .enumerate()
                .for_each(|(claim, padded)| found(claim, Revealed::Piece(0, padded))),
            Message::Judged(judgements) => Judgement::reveal_all(judgements, found),
        }
    }

    fn size(&self, message: &Message) -> Size {
        match message {
            Message::Probes(claims) => Size::of_bytes(claims.iter().map(Prepared::bytes).sum()),
            Message::Records(records) => Size {
                for_probes: 0,
                for_claims: records.iter().map(|padded| 8 * padded.bytes).sum(),
            },
            Message::Start | Message::Fetch | Message::Judged(_) => Size::default(),
        }
    }

    fn name(message: &Message) -> &'static str {
        match message {
            Message::Start => "Start",
            Message::Probes(_) => "Probes",
            Message::Fetch => "Fetch",
            Message::Records(_) => "Records",
            Message::Judged(_) => "Judged",
        }
    }
}

const SCENARIO: &str = r#"Scenario(
    title: "Matching in an enclave",
    population: Synthetic(eyes: 40, captures: 3, public_eyes: 24),
    schemes: [Custom(name: "enclave")],
    rules: [Rule(threshold: 0.42)],
    steps: [
        Enrol(),
        Audit(label: "audit", budget: 0),
        Network(loss: 0.05, duplicate: 0.1),
        Genuine(label: "lossy network"),
        Network(),
        Lie(silos: [0], to: LockOut),
        Genuine(label: "lying silo"),
    ],
    expect: [
        Rate(label: "audit", breached: ["Silo(0)"], at_most: 0.2),
        Rate(label: "audit", breached: ["Enclave"], at_least: 0.9),
        Rate(label: "lossy network", at_least: 0.9),
        Rate(label: "lying silo", at_most: 0.05),
    ],
)"#;

fn main() -> Result<(), Error> {
    let options = Options {
        registry: Registry::default().with_protocol::<InEnclave>("enclave"),
        ..Options::default()
    };
    let mut scenario = Scenario::parse(SCENARIO)?;
    let results = scenario.run(&options)?;
    print!("{}", irisilo::report::table(&results));
    assert!(results.passed);

    // The search adds faults and logins of its own.
    scenario.steps.truncate(1);
    scenario.expect.clear();
    let found = scenario.explore(Search::default(), &options)?;
    println!(
        "{} runs with random faults broke no promise.",
        found.sound_runs
    );
    assert!(found.counterexample.is_none(), "{:?}", found.counterexample);
    Ok(())
}
