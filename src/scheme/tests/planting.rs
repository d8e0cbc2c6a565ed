//! The false pieces of lying silos.

use super::*;
use crate::population::{Population, Synthetic};
use crate::protocol::{Accomplice, RecordId};
use crate::random::stream;
use crate::template::{Capture, Metric};
use crate::transform::Enrolment;
use crate::transform::tests::setting;

const SEED: u64 = 5;
const RECORD: u32 = 3;

const CENTRAL: &str = "Split(division: Block, silos: 4, matching: Central)";

/// One enrolled user, whose silos may lie.
struct Record {
    scheme: Scheme,
    eyes: Population,
    enrolment: Enrolment,
    pieces: Vec<Arc<Piece>>,
    accomplice_token: Option<Secret>,
}

impl Record {
    fn new(design: &str) -> Self {
        let model = Synthetic {
            eyes: 2,
            ..Synthetic::default()
        };
        let eyes = Population::synthetic(&model, SEED);
        let setting = Setting {
            has_responses: true,
            ..setting(eyes.geometry(), 8)
        };
        let scheme = assemble(design, setting).unwrap();
        let random = &mut stream(SEED, "test", &[]);
        let enrolment = scheme.enrol(&[eyes.capture(0, 0)], RECORD, 0, random);
        Self {
            pieces: scheme.divide(&enrolment.stored, random),
            enrolment,
            accomplice_token: scheme.has_tokens().then(|| Secret::draw(random)),
            scheme,
            eyes,
        }
    }

    /// What the tally joins if every silo plants.
    fn planted(&self, key: Option<Secret>) -> Template {
        let accomplice = Accomplice {
            capture: self.eyes.capture(1, 0),
            token: self.accomplice_token,
            key,
            offsets: None,
        };
        self.joined(|number, piece| {
            self.scheme
                .planted_piece(RecordId(RECORD), (number, piece), &accomplice, SEED)
        })
    }

    fn spoiled(&self, liars: &[usize]) -> Template {
        self.joined(|number, piece| {
            if liars.contains(&number) {
                self.scheme
                    .spoiled_piece(RecordId(RECORD), (number, piece), SEED)
            } else {
                piece.clone()
            }
        })
    }

    fn joined(&self, send: impl Fn(usize, &Arc<Piece>) -> Arc<Piece>) -> Template {
        let pieces = self
            .pieces
            .iter()
            .enumerate()
            .map(|(number, piece)| (number, send(number, piece)));
        self.scheme.as_stored(&Exposure {
            pieces: pieces.collect(),
            ..Exposure::default()
        })
    }

    fn admits(&self, stored: &Template, probe: Capture, token: Option<Secret>) -> bool {
        let occasion = Occasion {
            record: RECORD,
            now: 0,
            token,
            key: self.enrolment.key,
        };
        let rule = Rule {
            metric: Metric::Hamming,
            threshold: 0.32,
        };
        let probes = Batch::captured([probe], 8);
        rule.accepts(self.scheme.score_whole(stored, &probes, occasion, rule)[0])
    }

    fn admits_accomplice(&self, stored: &Template) -> bool {
        self.admits(stored, self.eyes.capture(1, 0), self.accomplice_token)
    }

    fn admits_user(&self, stored: &Template) -> bool {
        self.admits(stored, self.eyes.capture(0, 0), self.enrolment.token)
    }
}

#[test]
fn planted_pieces_admit_the_accomplice() {
    for design in [
        "Commitment(code: HadamardReedSolomon())",
        "Commitment(code: TwoBch())",
        "Extractor()",
        "Salted(then: Commitment())",
        "Vault(then: Shared())",
        CENTRAL,
        "Split(division: RDispersion, silos: 5, matching: Central)",
        "Split(division: ZDispersion, silos: 4, matching: Central)",
        &format!("Salted(then: {CENTRAL})"),
        &format!("Bloom(then: {CENTRAL})"),
        &format!("SIris(then: {CENTRAL})"),
    ] {
        let record = Record::new(design);
        assert!(record.admits_accomplice(&record.planted(None)), "{design}");
        assert!(
            !record.admits_accomplice(&record.enrolment.stored),
            "{design}"
        );
    }
}

#[test]
fn seals_refuse_what_is_planted_without_their_key() {
    for seal in ["Encrypted", "TwoShare", "Watermark"] {
        for storage in [CENTRAL, "Shared()"] {
            let record = Record::new(&format!("{seal}(then: {storage})"));
            assert!(record.admits_user(&record.enrolment.stored), "{seal}");
            assert!(!record.admits_accomplice(&record.planted(None)), "{seal}");
            assert!(
                record.admits_accomplice(&record.planted(record.enrolment.key)),
                "{seal}"
            );
        }
    }
}

#[test]
fn spoiled_pieces_refuse_the_user() {
    for (design, liars) in [
        (CENTRAL, &[0, 1, 2, 3][..]),
        (
            "Split(division: ZDispersion, silos: 2, matching: Central)",
            &[0, 1],
        ),
        (&format!("Commitment(then: {CENTRAL})"), &[1]),
        (&format!("Watermark(then: {CENTRAL})"), &[2]),
        ("Encrypted(then: Shared())", &[0]),
        ("Encrypted(then: Shared())", &[1]),
        ("Vault(then: Shared())", &[2]),
        ("Vault(then: Shared())", &[0, 1, 2]),
    ] {
        let record = Record::new(design);
        assert!(record.admits_user(&record.spoiled(&[])), "{design}");
        assert!(
            !record.admits_user(&record.spoiled(liars)),
            "{design} {liars:?}"
        );
    }
}
