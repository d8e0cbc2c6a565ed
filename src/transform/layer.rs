//! The layers that may stand between a capture and its storage. `binding` has the fourth kind.

use std::any::Any;
use std::fmt;

use rand::Rng;

use super::{Batch, Clue, climb};
use crate::random::{Random, stream};
use crate::sim::Micros;
use crate::template::{Capture, Geometry, Metric, Template};

/// How many captures are rewritten in search of a preimage, where a distortion can't be undone.
const PREIMAGE_GUESSES: usize = 4096;

/// A user's token, or a key that a server holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Secret([u64; 4]);

/// Which record is sealed or opened, when, and with which secrets.
#[derive(Clone, Copy, Debug)]
pub struct Occasion {
    /// The record's number.
    pub record: u32,
    /// The virtual time.
    pub now: Micros,
    /// The user's token, if it is at hand.
    pub token: Option<Secret>,
    /// The tally's key for this record, if it is at hand.
    pub key: Option<Secret>,
}

/// Makes a better reference. Probes stay as they are.
pub trait Refine: Any + Send + Sync {
    /// How many captures it trains on.
    fn captures(&self) -> usize;

    /// The reference, in the captures' geometry.
    fn refine(&self, captures: &[Capture], random: &mut Random) -> Capture;

    /// For each bit of the first capture, how many more captures would agree with it if it were flipped.
    fn gains(&self, captures: &[Capture]) -> Option<Vec<i16>>;

    /// Roughly how many plain comparisons one reference costs.
    fn cost(&self) -> f64;
}

/// Rewrites reference and probe under the user's token, so that they are compared in that form.
pub trait Distort: Any + Send + Sync {
    /// The shape of a rewritten template.
    fn geometry(&self) -> Geometry;

    /// Whether it reads filter responses.
    fn reads_responses(&self) -> bool {
        false
    }

    /// Whether every score stays exactly as it was.
    fn keeps_scores(&self) -> bool {
        false
    }

    /// The only metric that makes sense on what it makes, if there is just one.
    fn metric(&self) -> Option<Metric> {
        None
    }

    /// A distance of its own, in place of counting bits. The tally then joins what the silos hold.
    fn distance(&self) -> Option<&dyn Distance> {
        None
    }

    /// The rewritten reference.
    fn reference(&self, capture: &Capture, token: Secret) -> Template;

    /// Each probe rewritten at each alignment that the matcher tries. By default, as a reference is.
    fn probes(&self, batch: &Batch, token: Secret) -> Vec<Vec<Template>> {
        let alignments = |probe| {
            let capture = batch.capture(probe);
            let rewritten = |shift| self.reference(&capture.rolled(shift), token);
            crate::template::shifts(batch.rolling())
                .map(rewritten)
                .collect()
        };
        (0..batch.len()).map(alignments).collect()
    }

    /// The attacker's best guess at the bits that `token` turned into the valid bits of `rewritten`.
    /// The default, `None`, leaves it to a search.
    fn undo(&self, _rewritten: &Template, _token: Secret) -> Option<Template> {
        None
    }

    /// A capture, of the shape `captured`, that `token` turns into much the same as `rewritten`.
    fn preimage(&self, rewritten: &Template, token: Secret, captured: Geometry) -> Capture {
        let distance = |capture: &Capture| {
            let count = self.reference(capture, token).count(rewritten);
            Metric::ModifiedHamming
                .score(count, self.geometry().bits())
                .unwrap_or(1.0)
        };
        let search = || {
            let start = Capture::noise(captured, &mut token.stream("preimage", 0));
            climb(start, PREIMAGE_GUESSES, |guesses| {
                guesses.iter().map(distance).collect()
            })
        };
        self.undo(rewritten, token).map_or_else(search, Into::into)
    }

    /// A pattern in `rewritten` that is the same under every token, if it leaves one.
    fn residue(&self, _rewritten: &Template) -> Option<Template> {
        None
    }

    /// Roughly how many plain comparisons one rewritten probe costs.
    fn cost(&self) -> f64 {
        self.geometry().bits() as f64
    }
}

/// A way to compare two rewritten templates.
pub trait Distance {
    /// From 0 to 1, and lower if they are more alike; or infinite, if there is nothing to compare.
    fn between(&self, probe: &Template, reference: &Template) -> f64;
}

/// Wraps what is stored. The tally takes the wrapping off before it matches.
pub trait Seal: Any + Send + Sync {
    /// The shape of a sealed template.
    fn geometry(&self) -> Geometry;

    /// Whether it uses the user's token, which then travels to the tally. Every seal uses the tally's key.
    fn uses_token(&self) -> bool {
        false
    }

    /// Whether it opens to exactly what was sealed.
    fn keeps_scores(&self) -> bool {
        true
    }

    /// Wraps a template.
    fn seal(&self, template: &Template, occasion: Occasion) -> Template;

    /// Unwraps a template, or refuses one that is damaged, swapped, forged or expired.
    fn open(&self, sealed: &Template, occasion: Occasion) -> Option<Template>;

    /// What an attacker can read inside, given part of a sealed template and the secrets at hand.
    fn peek(&self, sealed: &Clue, occasion: Occasion) -> Clue;
}

impl Secret {
    /// Its size when stored or sent.
    pub const BYTES: u64 = 32;

    /// A fresh secret.
    pub fn draw(random: &mut Random) -> Self {
        Self(std::array::from_fn(|_| random.next_u64()))
    }

    /// Randomness that only a holder of the secret can reproduce.
    pub fn stream(self, purpose: &str, nonce: u64) -> Random {
        let [a, b, c, d] = self.0;
        stream(a, purpose, &[b, c, d, nonce])
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret")
    }
}
