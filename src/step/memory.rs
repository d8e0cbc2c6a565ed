//! Roughly what one simulation holds in memory.

use super::{Setup, Step, total, written};
use crate::attack::Registry;

/// A scheme may declare more than it takes to model it, as an ideal cipher does.
const MAX_STORED_TEMPLATES: f64 = 64.0;
/// A record is in its stores and in the ground truth.
const COPIES_OF_RECORD: f64 = 2.0;
/// Of more leaks or logins of one record, the attacker drops the older.
const MAX_HISTORY: f64 = 64.0;
/// What a tap keeps of one record's logins, in probes of the stored form.
const OVERHEARD_COPIES: f64 = 9.0;
/// The probes of one request that have taken the stored form.
const PREPARED_PROBES: f64 = 256.0;
/// The counts of one piece for one request, and the most of all pieces.
const COUNTS_BYTES: f64 = 3e5;
const MAX_COUNTS_BYTES: f64 = 4e7;

const SMALL_PIECES: f64 = 128.0;
const SMALL_PIECE_BYTES: f64 = 200.0;

/// What the memory of a step depends on.
pub struct Weights<'a> {
    /// The bytes of one template, and of what is stored for one record.
    pub(super) template: f64,
    stored: f64,
    /// The forms in which one probe travels: one, or one for each shift.
    views: f64,
    pub(super) bits: usize,
    pub(super) registry: &'a Registry,
}

impl Weights<'_> {
    /// Of what a tap keeps of one record's logins.
    pub(super) fn overheard(&self) -> f64 {
        OVERHEARD_COPIES * self.views * self.stored
    }
}

impl Setup {
    /// For a simulation of so many records, if the parties store `stored_bytes` for each.
    pub fn bytes(&self, records: usize, stored_bytes: f64) -> f64 {
        let scheme = &self.world.actors.scheme;
        let (bits, pieces) = (scheme.setting().geometry.bits(), scheme.pieces() as f64);
        let template = bits as f64 / 4.0;
        let weights = Weights {
            template,
            stored: stored_bytes.clamp(template, MAX_STORED_TEMPLATES * template),
            views: (2 * (scheme.setting().max_shift - scheme.rolling()) + 1) as f64,
            bits,
            registry: self.script.registry(),
        };
        let steps = written(self.script.steps()).into_iter();
        let held = steps
            .map(|step| step.get().held_bytes(&weights))
            .fold(0.0, f64::max);

        // A piece takes a whole template's room, with the other bits masked, unless it is tiny.
        let pieces_bytes = pieces
            * if pieces > SMALL_PIECES {
                SMALL_PIECE_BYTES
            } else {
                template
            };
        let plays = |is_it: fn(&Step) -> bool| {
            total(self.script.steps(), &|step| usize::from(is_it(step))) as f64
        };
        let leaks = plays(|step| matches!(step, Step::Leak(_))).min(MAX_HISTORY);
        let logins = match plays(|step| matches!(step, Step::Tap(_) | Step::Breach(_))) > 0.0 {
            true => plays(|step| matches!(step, Step::Genuine(_))).min(MAX_HISTORY),
            false => 0.0,
        };
        let record = (COPIES_OF_RECORD + leaks) * weights.stored.max(pieces_bytes)
            + logins * weights.overheard()
            + held;
        let prepared = PREPARED_PROBES.min(self.world.participants.captures as f64);
        records as f64 * record
            + prepared * weights.stored
            + (pieces * COUNTS_BYTES).min(MAX_COUNTS_BYTES)
    }
}
