//! What a lying silo sends in place of its piece, where the tally joins the pieces.

use std::collections::BTreeMap;
use std::sync::Arc;

use rand::RngExt;

use super::storage::Content;
use super::{Occasion, Piece, Scheme, Secret};
use crate::random::{Random, stream};
use crate::template::{Bits, Capture, Geometry, Template};

/// Noise in the shape of a capture. Nothing checks that a stored template came from an eye.
pub(crate) fn noise_capture(geometry: Geometry, random: &mut Random) -> Capture {
    let response: Box<[f32]> = (0..geometry.bits())
        .map(|_| random.random::<f32>() - 0.5)
        .collect();
    let code = response.iter().map(|&part| part > 0.0).collect();
    Capture {
        template: Template::new(geometry, code, Bits::ones(geometry.bits())),
        response: Some(response),
    }
}

impl Scheme {
    /// The "eye" of the lying silos' accomplice.
    pub(crate) fn planted_capture(&self, seed: u64) -> Capture {
        noise_capture(
            self.setting.geometry,
            &mut stream(seed, "planted capture", &[]),
        )
    }

    /// What a silo sends to let the accomplice in, and strangers too where helper data allows it.
    ///
    /// All liars of one record draw the same randomness, so their pieces fit together. `occasion`
    /// must hold the accomplice's token if the scheme has tokens. Without a key, seals are made
    /// under a guess.
    pub(crate) fn planted_piece(
        &self,
        number: usize,
        piece: &Arc<Piece>,
        occasion: Occasion,
        seed: u64,
    ) -> Arc<Piece> {
        let random = &mut stream(seed, "planted piece", &[occasion.record.into()]);
        let occasion = Occasion {
            // A watermark holds the time, and the liars are not all asked at once.
            now: 0,
            key: Some(occasion.key.unwrap_or(Secret::draw(random))),
            ..occasion
        };
        let accomplice = self.rewrite(&self.planted_capture(seed), occasion.token);
        let unsealed = match self.binding() {
            Some(bind) => bind.plant(&accomplice, random),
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
    const STRANGERS: usize = 200;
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
                eyes: STRANGERS + 1,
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

        /// What the tally joins if every silo plants, each at another time.
        fn planted(&self) -> Template {
            self.joined(|number, piece| {
                let occasion = Occasion {
                    record: RECORD,
                    now: 1_000_000 * number as u64,
                    token: self.accomplice_token,
                    key: None,
                };
                self.scheme.planted_piece(number, piece, occasion, SEED)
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
            self.admits(
                stored,
                self.scheme.planted_capture(SEED),
                self.accomplice_token,
            )
        }

        fn admits_user(&self, stored: &Template) -> bool {
            self.admits(stored, self.eyes.capture(0, 0), self.enrolment.token)
        }
    }

    #[test]
    fn planted_helper_data_admits_strangers_where_the_decoder_allows() {
        for (design, expected) in [
            ("Commitment(code: HadamardReedSolomon())", 0..=0),
            ("Commitment(code: ReedMullerProduct())", 0..=0),
            ("Commitment(code: TwoBch())", 190..=STRANGERS),
            ("Extractor(code: HadamardReedSolomon())", 0..=0),
            ("Extractor(code: ReedMullerProduct())", 0..=0),
            ("Extractor(code: TwoBch())", 190..=STRANGERS),
            // The salt moves the one site, perhaps under an eyelid.
            ("Salted(then: Commitment(code: TwoBch()))", 100..=STRANGERS),
            ("Vault()", 150..=STRANGERS),
            ("Vault(chaff: 3, then: Shared())", 190..=STRANGERS),
        ] {
            let record = Record::new(design);
            let planted = record.planted();
            let admitted = (1..=STRANGERS)
                .map(|eye| record.eyes.capture(eye, 0))
                .filter(|probe| record.admits(&planted, probe.clone(), record.accomplice_token))
                .count();
            println!("{design}: {admitted} of {STRANGERS}");
            assert!(expected.contains(&admitted), "{design}: {admitted}");
            assert!(record.admits_accomplice(&planted), "{design}");
        }
    }

    #[test]
    fn no_code_decodes_a_word_that_is_all_erased() {
        for code in ["HadamardReedSolomon", "ReedMullerProduct", "TwoBch"] {
            let record = Record::new(&format!("Commitment(code: {code}())"));
            let locks = record.scheme.binding().unwrap().empty_locks();
            let decoder = locks[0].offset().unwrap().code();
            assert_eq!(
                decoder.decode(&vec![None; decoder.length()]),
                None,
                "{code}"
            );
        }
    }

    #[test]
    fn the_planted_capture_passes_under_central_matching() {
        for design in [
            CENTRAL,
            "Split(division: RDispersion, silos: 5, matching: Central)",
            "Split(division: ZDispersion, silos: 4, matching: Central)",
            &format!("Salted(then: {CENTRAL})"),
            &format!("Bloom(then: {CENTRAL})"),
            &format!("SIris(then: {CENTRAL})"),
        ] {
            let record = Record::new(design);
            assert!(record.admits_accomplice(&record.planted()), "{design}");
            assert!(
                !record.admits_accomplice(&record.enrolment.stored),
                "{design}"
            );
        }
    }

    #[test]
    fn seals_refuse_what_is_planted() {
        for seal in ["Encrypted", "TwoShare", "Watermark"] {
            for storage in [CENTRAL, "Shared()"] {
                let record = Record::new(&format!("{seal}(then: {storage})"));
                assert!(record.admits_user(&record.enrolment.stored), "{seal}");
                assert!(!record.admits_accomplice(&record.planted()), "{seal}");
            }
        }
    }

    #[test]
    fn the_time_does_not_change_what_is_planted() {
        let [whole, split] = ["Whole()", CENTRAL]
            .map(|storage| Record::new(&format!("Watermark(then: {storage})")).planted());
        assert_eq!(whole, split);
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
