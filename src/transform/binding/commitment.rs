//! The fuzzy commitment, and key generation from the same sketch.

use std::sync::OnceLock;

use rand::RngExt;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::code::Built;
use super::form::{Form, digits, number};
use super::hash::{HASH_BITS, hash};
use super::reliable::most_reliable;
use super::{Bind, Code, Lattice, Lock, Offset};
use crate::random::{Random, stream};
use crate::template::{Bits, Capture, Geometry, Template};
use crate::transform::{Assembly, DesignError, Transform};

/// Reliable bits are picked from at least so many, if the template has them.
const CANDIDATES: usize = 2048;

/// A random key's codeword, added to the template and stored with the key's hash.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Commitment<Then> {
    /// The code.
    pub code: Code,
    /// What stores the helper data.
    pub then: Box<Then>,
}

/// A key from the template alone: a secure sketch restores the enrolled bits, and their hash is the key.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Extractor<Then> {
    /// The sketch's code.
    pub code: Code,
    /// What stores the sketch.
    pub then: Box<Then>,
}

/// Where the key comes from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Key {
    /// It is the codeword's message.
    Bound,
    /// It is a hash of the enrolled bits.
    Generated,
}

/// The layer. For each word it stores an offset, a mask, the positions if they vary, and a hash.
pub(super) struct Sketch {
    pub built: Built,
    pub key: Key,
    /// The bits that it reads, or from which it picks the reliable ones.
    pub lattice: Lattice,
    /// Where each bit of a codeword is stored. Offsets lie in the template's order, interleaved or not.
    places: Vec<usize>,
    /// The codeword of each single message bit.
    pub basis: OnceLock<Vec<Bits>>,
    /// The size of a stored position: 0 where all records use the same.
    position_bits: usize,
    form: Form,
}

const FIELDS: usize = 4;

impl<Then> Transform for Commitment<Then> {
    fn add_to(&self, assembly: Assembly) -> Result<Assembly, DesignError> {
        let sketch = Sketch::new(&self.code, Key::Bound, assembly.geometry())?;
        assembly.bind("Commitment", sketch)
    }
}

impl<Then> Transform for Extractor<Then> {
    fn add_to(&self, assembly: Assembly) -> Result<Assembly, DesignError> {
        let sketch = Sketch::new(&self.code, Key::Generated, assembly.geometry())?;
        assembly.bind("Extractor", sketch)
    }
}

impl Sketch {
    fn new(code: &Code, key: Key, geometry: Geometry) -> Result<Self, DesignError> {
        let built = code.build(geometry.bits())?;
        let length = built.code().length();
        let (read, position_bits) = match built {
            Built::Halves(_) => (
                CANDIDATES.max(4 * length).min(geometry.bits()),
                (geometry.bits() - 1).ilog2() as usize + 1,
            ),
            _ => (length, 0),
        };
        let lattice = Lattice::new(geometry, read);
        let mut places: Vec<usize> = (0..length).collect();
        if matches!(built, Built::Product(_)) {
            places.shuffle(&mut stream(0, "interleaver", &[]));
        }
        let fields: [usize; FIELDS] = [length, length, length * position_bits, HASH_BITS];
        let form = Form::new(fields.repeat(built.words()))?;
        Ok(Self {
            built,
            key,
            lattice,
            places,
            basis: OnceLock::new(),
            position_bits,
            form,
        })
    }

    /// The sites of each word. Halves take turns, so that an eyelid hits both alike.
    fn words(&self, reference: &Capture) -> Vec<Vec<usize>> {
        if self.position_bits == 0 {
            return vec![
                self.places
                    .iter()
                    .map(|&place| self.lattice.sites[place])
                    .collect(),
            ];
        }
        let chosen = most_reliable(
            reference,
            &self.lattice.sites,
            2 * self.built.code().length(),
        );
        (0..2)
            .map(|half| chosen.iter().copied().skip(half).step_by(2).collect())
            .collect()
    }

    fn commit(
        &self,
        reference: &Template,
        sites: &[usize],
        random: &mut Random,
    ) -> [Vec<bool>; FIELDS] {
        let code = self.built.code();
        let message: Vec<bool> = (0..code.dimension()).map(|_| random.random()).collect();
        let bits: Vec<Option<bool>> = sites.iter().map(|&site| reference.get(site)).collect();
        // What lies under a mask is often all zeros, which would show the codeword there.
        let hide = |(bit, coded): (&Option<bool>, bool)| {
            bit.map_or_else(|| random.random(), |bit| bit ^ coded)
        };
        let offset = bits.iter().zip(code.encode(&message)).map(hide);
        let key = match self.key {
            Key::Bound => message,
            Key::Generated => self.generate(bits.iter().flatten().copied()),
        };
        let positions = sites
            .iter()
            .flat_map(|&site| digits(site, self.position_bits))
            .collect();
        [
            self.laid_out(offset),
            self.laid_out(bits.iter().map(Option::is_some)),
            positions,
            hash(&key),
        ]
    }

    fn laid_out(&self, word: impl Iterator<Item = bool>) -> Vec<bool> {
        let mut stored = vec![false; self.places.len()];
        self.places
            .iter()
            .zip(word)
            .for_each(|(&place, bit)| stored[place] = bit);
        stored
    }

    /// The sketch leaves only as many bits open as a message has, so the key is cut to that length.
    pub fn generate(&self, enrolled: impl Iterator<Item = bool>) -> Vec<bool> {
        let mut key = hash(&enrolled.collect::<Vec<_>>());
        key.truncate(self.built.code().dimension());
        key
    }

    fn lock(&self, helper: &Template, word: usize) -> Offset<'_> {
        let fields: [_; FIELDS] =
            std::array::from_fn(|field| self.form.read(helper, FIELDS * word + field));
        let complete = fields[..FIELDS - 1].iter().flatten().all(Option::is_some);
        let [offset, mask, positions, hash] = fields;
        let site = |at: usize| match self.position_bits {
            0 => Some(self.lattice.sites[at]),
            width => number(&positions[at * width..][..width])
                .filter(|&site| site < self.lattice.geometry.bits()),
        };
        // Most bits are valid, so one whose mask is unknown is worth using.
        let bit = |at: usize| site(at).zip(offset[at]).filter(|_| mask[at] != Some(false));
        Offset {
            sketch: self,
            bits: self.places.iter().copied().map(bit).collect(),
            hash,
            complete,
        }
    }
}

impl Bind for Sketch {
    fn geometry(&self) -> Geometry {
        self.form.geometry()
    }

    fn key_bits(&self) -> usize {
        let most = if self.key == Key::Generated {
            HASH_BITS
        } else {
            usize::MAX
        };
        self.built.words() * self.built.code().dimension().min(most)
    }

    fn bind(&self, reference: &Capture, random: &mut Random) -> Template {
        let words = self.words(reference);
        let fields = words
            .iter()
            .flat_map(|sites| self.commit(&reference.template, sites, random));
        self.form.write(&fields.collect::<Vec<_>>())
    }

    fn locks(&self, helper: &Template) -> Vec<Lock<'_>> {
        (0..self.built.words())
            .map(|word| Lock::Offset(self.lock(helper, word)))
            .collect()
    }

    fn cost(&self) -> f64 {
        self.built.cost()
    }
}

/// What is known of the fields that are stored for one bit of a codeword.
pub(crate) struct StoredBit {
    pub sum: Option<bool>,
    pub valid: Option<bool>,
    /// Its place in the template, if all records use the same.
    pub site: Option<usize>,
    /// Otherwise the digits of that place, lowest first.
    pub position: Vec<Option<bool>>,
}

impl Offset<'_> {
    /// For each bit of the codeword, given the `helper` that this was read from and which word of it this is.
    pub(crate) fn stored_bits(&self, helper: &Template, word: usize) -> Vec<StoredBit> {
        let (sketch, width) = (self.sketch, self.sketch.position_bits);
        let [sums, mask, positions] =
            [0, 1, 2].map(|field| sketch.form.read(helper, FIELDS * word + field));
        let bit = |&at: &usize| StoredBit {
            sum: sums[at],
            valid: mask[at],
            site: (width == 0).then(|| sketch.lattice.sites[at]),
            position: positions[at * width..][..width].to_vec(),
        };
        sketch.places.iter().map(bit).collect()
    }
}
