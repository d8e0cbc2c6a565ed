//! A keyed, fragile mark in the template's own bits.

use rand::seq::index;
use serde::{Deserialize, Serialize};

use super::authenticate;
use crate::scheme::assembly::within;
use crate::scheme::{Assemble, Assembly, Clue, Design, Occasion, Scheme, Seal, Secret};
use crate::sim::MS;
use crate::template::{Bits, Geometry, Template};

/// Milliseconds for 34 years.
const EXPIRY_BITS: usize = 40;
const LAST_MS: u64 = (1 << EXPIRY_BITS) - 1;
const TAG_BITS: usize = 56;
const MARK_BITS: usize = EXPIRY_BITS + TAG_BITS;
/// In a smaller template the mark would leave too little of the eye.
const FEWEST_BITS: usize = 4 * MARK_BITS;

/// Overwrites 96 valid bits, chosen by the tally's key, with an expiry time and a tag. The tag covers
/// that time, the record's number and every other bit. It hides nothing of the eye.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Watermark {
    /// How long after its enrolment a record is refused. The default is a year.
    pub lifetime_ms: u64,
    /// What stores the marked template.
    pub then: Box<Design>,
}

impl Default for Watermark {
    fn default() -> Self {
        Self { lifetime_ms: 365 * 24 * 3_600_000, then: Box::default() }
    }
}

struct Marker {
    geometry: Geometry,
    lifetime_ms: u64,
}

impl Assemble for Watermark {
    fn assemble(&self, assembly: Assembly) -> Result<Scheme, String> {
        let geometry = assembly.geometry();
        within("lifetime_ms", self.lifetime_ms, 1..=LAST_MS)?;
        if assembly.must_join() {
            return Err("`Watermark` overwrites bits, which would ruin a ciphertext, a share, helper data or another \
                        mark; mark the template first, as in `Watermark(then: Encrypted())`, or leave it out"
                .into());
        }
        if geometry.bits() < FEWEST_BITS {
            return Err(format!(
                "a watermark takes {MARK_BITS} bits, and needs a template of at least {FEWEST_BITS}, not {}; use `Encrypted`",
                geometry.bits()
            ));
        }
        self.then.assemble(assembly.seal("Watermark", Marker { geometry, lifetime_ms: self.lifetime_ms })?)
    }

    fn learns(&self) -> bool {
        self.then.learns()
    }
}

impl Marker {
    /// The bits that carry the mark, and the template without them. `None` if too few are valid.
    fn carriers(template: &Template, key: Secret) -> Option<(Vec<usize>, Template)> {
        let valid: Vec<usize> = template.mask().indices().collect();
        let chosen = (valid.len() >= MARK_BITS)
            .then(|| index::sample(&mut key.stream("carriers", 0), valid.len(), MARK_BITS))?;
        let carriers: Vec<usize> = chosen.iter().map(|at| valid[at]).collect();
        let rest =
            template.restricted(&!&Bits::from_indices(template.mask().len(), carriers.iter().copied()));
        Some((carriers, rest))
    }

    /// Without the key it looks random. The tag comes first.
    fn mark(rest: &Template, expiry_ms: u64, key: Secret, record: u32) -> Bits {
        let expiry = Bits::from_words([expiry_ms], EXPIRY_BITS);
        let tag = authenticate(key, record, &[&expiry, rest.code(), rest.mask()], TAG_BITS);
        tag.iter().chain((&expiry ^ &Self::expiry_pad(key)).iter()).collect()
    }

    fn expiry_pad(key: Secret) -> Bits {
        Bits::random(EXPIRY_BITS, &mut key.stream("expiry", 0))
    }
}

impl Seal for Marker {
    fn geometry(&self) -> Geometry {
        self.geometry
    }

    fn keeps_scores(&self) -> bool {
        false
    }

    /// A template with too few valid bits stays unmarked, and so is never accepted.
    fn seal(&self, template: &Template, occasion: Occasion) -> Template {
        let key = occasion.key.expect("whoever seals has a key");
        let Some((carriers, mut marked)) = Self::carriers(template, key) else { return template.clone() };
        let mark =
            Self::mark(&marked, (occasion.now / MS + self.lifetime_ms).min(LAST_MS), key, occasion.record);
        carriers.into_iter().zip(mark.iter()).for_each(|(at, bit)| marked.set(at, Some(bit)));
        marked
    }

    fn open(&self, sealed: &Template, occasion: Occasion) -> Option<Template> {
        let key = occasion.key?;
        let (carriers, rest) = Self::carriers(sealed, key)?;
        let found: Bits = carriers.iter().map(|&at| sealed.code().get(at)).collect();
        let expiry_ms = (&found.iter().skip(TAG_BITS).collect() ^ &Self::expiry_pad(key)).words()[0];
        (found == Self::mark(&rest, expiry_ms, key, occasion.record) && occasion.now / MS < expiry_ms)
            .then_some(rest)
    }

    /// The key shows where the mark is, given the whole mask.
    fn peek(&self, sealed: &Clue, occasion: Occasion) -> Clue {
        let is_whole = (sealed.bits.mask() | &sealed.occluded).count_ones() == self.geometry.bits();
        let unmarked = occasion.key.filter(|_| is_whole).and_then(|key| Self::carriers(&sealed.bits, key));
        Clue { bits: unmarked.map_or_else(|| sealed.bits.clone(), |(_, rest)| rest), ..sealed.clone() }
    }
}
