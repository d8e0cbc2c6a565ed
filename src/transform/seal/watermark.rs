//! A keyed, fragile mark in the template's own bits.

use serde::{Deserialize, Serialize};

use super::authenticate;
use crate::range::within;
use crate::sim::MS;
use crate::template::{Bits, Geometry, Template};
use crate::transform::{Assembly, Clue, DesignError, Occasion, Seal, Secret, Transform};

/// Milliseconds for 34 years.
const EXPIRY_BITS: usize = 40;
const LAST_MS: u64 = (1 << EXPIRY_BITS) - 1;
const TAG_BITS: usize = 48;
/// They tell the tally which site is worth checking.
const SYNC_BITS: usize = 8;
pub const MARK_BITS: usize = SYNC_BITS + EXPIRY_BITS + TAG_BITS;
/// The mark lies in so many outer rings, at one of so many sites round the eye.
const RINGS: usize = 3;
const SITES: usize = 32;
/// In a smaller template the mark would leave too little of the eye.
pub const FEWEST_BITS: usize = 4 * MARK_BITS;

/// Writes an expiry time and a tag into 96 bits, where the eyelids hide most of them. Both are under the
/// tally's key, and the tag covers that time, the record's number and every other bit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Watermark<Then> {
    /// How long after its enrolment a record is refused. The default is a year.
    pub lifetime_ms: u64,
    /// What stores the marked template.
    pub then: Box<Then>,
}

impl<Then: Default> Default for Watermark<Then> {
    fn default() -> Self {
        Self {
            lifetime_ms: 365 * 24 * 3_600_000,
            then: Box::default(),
        }
    }
}

struct Marker {
    geometry: Geometry,
    lifetime_ms: u64,
    /// The bits of each place where a mark may lie.
    sites: Vec<Vec<usize>>,
}

impl<Then> Transform for Watermark<Then> {
    fn add_to(&self, assembly: Assembly) -> Result<Assembly, DesignError> {
        let geometry = assembly.geometry();
        within("lifetime_ms", self.lifetime_ms, 1..=LAST_MS)?;
        if assembly.must_join() {
            return Err(DesignError::WatermarkInside);
        }
        if geometry.bits() < FEWEST_BITS {
            return Err(DesignError::TooSmallForWatermark {
                bits: geometry.bits(),
            });
        }
        assembly.seal("Watermark", Marker::new(geometry, self.lifetime_ms))
    }
}

impl Marker {
    fn new(geometry: Geometry, lifetime_ms: u64) -> Self {
        let rings = RINGS.max(FEWEST_BITS.div_ceil(geometry.planes() * geometry.columns()));
        let is_outer = |&at: &usize| geometry.site(at).row + rings >= geometry.rows();
        let band: Vec<usize> = (0..geometry.bits()).filter(is_outer).collect();
        let site = |site| {
            (0..MARK_BITS)
                .map(|at| band[(site * band.len() / SITES + at) % band.len()])
                .collect()
        };
        Self {
            geometry,
            lifetime_ms,
            sites: (0..SITES).map(site).collect(),
        }
    }

    fn without(&self, site: &[usize], template: &Template) -> Template {
        template.restricted(&!&Bits::from_indices(
            self.geometry.bits(),
            site.iter().copied(),
        ))
    }

    /// The template without its mark, and its expiry, if the mark is right.
    fn find(&self, marked: &Template, occasion: Occasion) -> Option<(Template, u64)> {
        let (key, pad) = (occasion.key?, pad(occasion.key?));
        self.sites.iter().find_map(|site| {
            let in_step = (0..SYNC_BITS).all(|at| marked.get(site[at]) == Some(pad.get(at)));
            let found: Bits =
                in_step.then(|| site.iter().map(|&at| marked.get(at)).collect::<Option<_>>())??;
            let (rest, expiry_ms) = (
                self.without(site, marked),
                (&found ^ &pad).words()[0] >> SYNC_BITS & LAST_MS,
            );
            (found == mark(&rest, site, expiry_ms, key, occasion.record))
                .then_some((rest, expiry_ms))
        })
    }
}

/// Without the key it looks random.
fn mark(rest: &Template, site: &[usize], expiry_ms: u64, key: Secret, record: u32) -> Bits {
    let (head, place) = (
        Bits::from_words([expiry_ms << SYNC_BITS], SYNC_BITS + EXPIRY_BITS),
        Bits::from_words([site[0] as u64], 64),
    );
    let tag = authenticate(
        key,
        record,
        &[&head, &place, rest.code(), rest.mask()],
        TAG_BITS,
    );
    &head.iter().chain(tag.iter()).collect() ^ &pad(key)
}

fn pad(key: Secret) -> Bits {
    Bits::random(MARK_BITS, &mut key.stream("mark", 0))
}

impl Seal for Marker {
    fn geometry(&self) -> Geometry {
        self.geometry
    }

    fn keeps_scores(&self) -> bool {
        false
    }

    fn seal(&self, template: &Template, occasion: Occasion) -> Template {
        let valid_bits =
            |site: &&Vec<usize>| site.iter().filter(|&&at| template.mask().get(at)).count();
        let site = self
            .sites
            .iter()
            .min_by_key(valid_bits)
            .expect("there are sites");
        let (key, mut marked) = (
            occasion.key.expect("whoever seals has a key"),
            self.without(site, template),
        );
        let expiry_ms = (occasion.now / MS + self.lifetime_ms).min(LAST_MS);
        let mark = mark(&marked, site, expiry_ms, key, occasion.record);
        site.iter()
            .zip(mark.iter())
            .for_each(|(&at, bit)| marked.set(at, Some(bit)));
        marked
    }

    fn open(&self, sealed: &Template, occasion: Occasion) -> Option<Template> {
        let (rest, expiry_ms) = self.find(sealed, occasion)?;
        (occasion.now / MS < expiry_ms).then_some(rest)
    }

    /// The key shows where the mark is, given the whole template.
    fn peek(&self, sealed: &Clue, occasion: Occasion) -> Clue {
        self.find(&sealed.bits, occasion)
            .map_or_else(|| sealed.clone(), |(rest, _)| Clue::whole(rest))
    }
}
