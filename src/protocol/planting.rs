//! The false pieces that a lying silo uses in place of its own.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Accomplice, Exposure, Piece, RecordId, Scheme};
use crate::random::{Random, stream};
use crate::template::Template;
use crate::transform::{Occasion, Secret};

/// A piece with its number.
type Numbered<'a> = (usize, &'a Arc<Piece>);

impl Scheme {
    /// What lets an accomplice in: the silo's piece of an enrolment of the accomplice's capture.
    ///
    /// All liars of one record draw the same randomness, so their pieces fit together. Without a
    /// key, seals are made under a guess.
    pub(crate) fn planted_piece(
        &self,
        record: RecordId,
        piece: Numbered,
        accomplice: &Accomplice,
        seed: u64,
    ) -> Arc<Piece> {
        let random = &mut stream(seed, "planted piece", &[record.into()]);
        let occasion = Occasion {
            record: record.0,
            // A watermark holds the time, and the liars are not all asked at once.
            now: 0,
            token: accomplice.token,
            key: Some(accomplice.key.unwrap_or(Secret::draw(random))),
        };
        self.refill_one(
            piece,
            &self.protect(&accomplice.capture, occasion, random),
            random,
        )
    }

    /// What locks the user out: the piece's valid bits inverted, or shares that fit no others.
    pub(crate) fn spoiled_piece(
        &self,
        record: RecordId,
        piece @ (number, own): Numbered,
        seed: u64,
    ) -> Arc<Piece> {
        let own = self.as_rewritable(&Exposure::of_piece(number, own));
        let spoiled = Template::new(own.geometry(), own.code() ^ own.mask(), own.mask().clone());
        self.refill_one(
            piece,
            &spoiled,
            &mut stream(seed, "spoiled piece", &[record.into(), number as u64]),
        )
    }

    fn refill_one(
        &self,
        (number, piece): Numbered,
        stored: &Template,
        random: &mut Random,
    ) -> Arc<Piece> {
        let (_, refilled) = self
            .refill(&BTreeMap::from([(number, piece.clone())]), stored, random)
            .remove(0);
        refilled
    }
}
