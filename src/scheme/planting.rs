//! What a lying silo sends in place of its piece, where the tally joins the pieces.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::storage::Content;
use super::{Occasion, Piece, Scheme, Secret};
use crate::random::{Random, stream};
use crate::template::{Capture, Template};

impl Scheme {
    /// What a silo sends to let its accomplice in: its piece of an enrolment of the accomplice's capture.
    ///
    /// All liars of one record draw the same randomness, so their pieces fit together. Without a
    /// key, seals are made under a guess.
    pub(crate) fn planted_piece(
        &self,
        number: usize,
        piece: &Arc<Piece>,
        accomplice: &Capture,
        occasion: Occasion,
        seed: u64,
    ) -> Arc<Piece> {
        let random = &mut stream(seed, "planted piece", &[occasion.record.into()]);
        let occasion = Occasion {
            key: Some(occasion.key.unwrap_or(Secret::draw(random))),
            ..occasion
        };
        let accomplice = self.rewrite(accomplice, occasion.token);
        let unsealed = match self.binding() {
            Some(bind) => bind.bind(&accomplice, random),
            None => accomplice.template,
        };
        self.refill_one(number, piece, &self.seal(unsealed, occasion), random)
    }

    /// What a silo sends to lock the user out: its valid bits inverted, or shares that fit no others.
    pub(crate) fn spoiled_piece(
        &self,
        number: usize,
        piece: &Arc<Piece>,
        record: u32,
        seed: u64,
    ) -> Arc<Piece> {
        let geometry = self.layers.stored(self.setting.geometry);
        let spoiled = match &piece.content {
            Content::Bits { reference, .. } => {
                let own = reference.template();
                Template::new(geometry, own.code() ^ own.mask(), own.mask().clone())
            }
            // One silo's shares of any template are uniformly random.
            Content::Shares(_) => Template::blank(geometry),
        };
        let random = &mut stream(seed, "spoiled piece", &[record.into(), number as u64]);
        self.refill_one(number, piece, &spoiled, random)
    }

    fn refill_one(
        &self,
        number: usize,
        piece: &Arc<Piece>,
        stored: &Template,
        random: &mut Random,
    ) -> Arc<Piece> {
        let pieces = BTreeMap::from([(number, piece.clone())]);
        let (_, refilled) = self.refill(&pieces, stored, random).remove(0);
        refilled
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::population::{Population, Synthetic};
    use crate::scheme::tests::setting;
    use crate::scheme::{Assemble, Assembly, Batch, Design, Enrolment, Rule, Setting};
    use crate::template::Metric;

    const SEED: u64 = 5;
    const RECORD: u32 = 3;

    const CENTRAL: &str = "Split(division: Block, silos: 4, matching: Central)";

    /// One enrolled user, whose silos may lie.
    struct Record {
        scheme: Scheme,
        eyes: Population,
        enrolment: Enrolment,
        accomplice_token: Option<Secret>,
    }

    impl Record {
        fn new(design: &str) -> Self {
            let model = Synthetic {
                eyes: 2,
                ..Synthetic::default()
            };
            let eyes = Population::synthetic(&model, SEED);
            let text = format!("#![enable(unwrap_variant_newtypes)] {design}");
            let design: Design = ron::from_str(&text).unwrap();
            let setting = Setting {
                has_responses: true,
                ..setting(eyes.geometry(), 8)
            };
            let scheme = design.assemble(Assembly::new(setting)).unwrap();
            let random = &mut stream(SEED, "test", &[]);
            Self {
                enrolment: scheme.enrol(&[eyes.capture(0, 0)], RECORD, 0, random),
                accomplice_token: scheme.has_tokens().then(|| Secret::draw(random)),
                scheme,
                eyes,
            }
        }

        /// What the tally joins if every silo plants.
        fn planted(&self, key: Option<Secret>) -> Template {
            let occasion = Occasion {
                record: RECORD,
                now: 0,
                token: self.accomplice_token,
                key,
            };
            let accomplice = self.eyes.capture(1, 0);
            self.joined(|number, piece| {
                self.scheme
                    .planted_piece(number, piece, &accomplice, occasion, SEED)
            })
        }

        fn spoiled(&self, liars: &[usize]) -> Template {
            self.joined(|number, piece| {
                if liars.contains(&number) {
                    self.scheme.spoiled_piece(number, piece, RECORD, SEED)
                } else {
                    piece.clone()
                }
            })
        }

        fn joined(&self, send: impl Fn(usize, &Arc<Piece>) -> Arc<Piece>) -> Template {
            let pieces = self.enrolment.pieces.iter().enumerate();
            self.scheme.stitch(
                pieces
                    .map(|(number, piece)| (number, send(number, piece)))
                    .collect(),
            )
        }

        fn admits(&self, stored: &Template, probe: Capture, token: Option<Secret>) -> bool {
            let occasion = Occasion {
                record: RECORD,
                now: 0,
                token,
                key: self.enrolment.custody.key,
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
                    record.admits_accomplice(&record.planted(record.enrolment.custody.key)),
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
}
