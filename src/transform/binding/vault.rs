//! The fuzzy vault. A template's set holds, for each position, that position with the short word found there.

use rand::RngExt;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::form::{Form, digits, number};
use super::hash::{HASH_BITS, agrees, hash};
use super::{Bind, Lattice, Lock};
use crate::codes::{CodeError, Field, Polynomial, require};
use crate::random::Random;
use crate::template::{Capture, Geometry, Template};
use crate::transform::{Assembly, DesignError, Transform};

/// The key is a polynomial, whose values on the template's set are hidden among chaff.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Vault<Then> {
    /// The length of all coefficients together. One has as many bits as a position and a word.
    pub key_bits: usize,
    /// How many words are read from the template.
    pub positions: usize,
    /// The length of a word: 2, 4 or 8.
    pub word_bits: usize,
    /// The false words at each position.
    pub chaff: usize,
    /// What stores the vault.
    pub then: Box<Then>,
}

/// The layer. It stores `chaff + 1` points for each position, sorted, and a hash.
struct Locker {
    field: &'static Field,
    coefficients: usize,
    word_bits: usize,
    points_each: usize,
    lattice: Lattice,
    form: Form,
}

/// One vault, as far as it is known.
pub struct Points<'a> {
    locker: &'a Locker,
    /// For each position, the words that have a point, with its value if that is known.
    pub(crate) words: Vec<Vec<(u16, Option<u16>)>>,
    pub(super) hash: Vec<Option<bool>>,
}

impl<Then: Default> Default for Vault<Then> {
    fn default() -> Self {
        Self {
            key_bits: 468,
            positions: 512,
            word_bits: 4,
            chaff: 1,
            then: Box::default(),
        }
    }
}

impl<Then> Vault<Then> {
    /// The field, if the parameters exist and fit a template of so many `bits`.
    fn field(&self, bits: usize) -> Result<&'static Field, CodeError> {
        let Self {
            key_bits,
            positions,
            word_bits,
            chaff,
            ..
        } = *self;
        require("a vault's `word_bits`", word_bits, [2, 4, 8].into_iter())?;
        require(
            &format!("a vault's `chaff` with words of {word_bits} bits"),
            chaff,
            1..1 << word_bits,
        )?;
        let (step, most) = (
            Lattice::LANES / word_bits,
            (bits / word_bits).min(1 << (16 - word_bits)),
        );
        let what =
            format!("a vault's `positions` with words of {word_bits} bits in a template of {bits}");
        require(&what, positions, (step..=most).step_by(step))?;
        let field = Field::new((positions - 1).ilog2() as usize + 1 + word_bits)?;
        let what = format!(
            "a vault's `key_bits` with {positions} positions and words of {word_bits} bits"
        );
        require(
            &what,
            key_bits,
            (1..=positions).map(|coefficients| coefficients * field.bits()),
        )?;
        Ok(field)
    }
}

impl<Then> Transform for Vault<Then> {
    fn add_to(&self, assembly: Assembly) -> Result<Assembly, DesignError> {
        let geometry = assembly.geometry();
        if geometry.bits() < Lattice::LANES {
            return Err(DesignError::TooSmallForVault);
        }
        let field = self.field(geometry.bits())?;
        let (word_bits, points_each) = (self.word_bits, self.chaff + 1);
        let locker = Locker {
            field,
            coefficients: self.key_bits / field.bits(),
            word_bits,
            points_each,
            lattice: Lattice::new(geometry, self.positions * word_bits),
            form: Form::new(vec![
                self.positions * points_each * (word_bits + field.bits()),
                HASH_BITS,
            ])?,
        };
        assembly.bind("Vault", locker)
    }
}

impl Locker {
    /// Where on the lattice a word's bits lie: in one column, so that a rotation moves whole words,
    /// and far apart in it, so that all words are about equally likely.
    fn places(&self, position: usize) -> impl DoubleEndedIterator<Item = usize> + use<> {
        let words = Lattice::LANES / self.word_bits;
        let first = position / words * Lattice::LANES + position % words;
        (0..self.word_bits).map(move |bit| first + bit * words)
    }

    fn word(&self, template: &Template, position: usize) -> Option<u16> {
        let mut bits = self
            .places(position)
            .rev()
            .map(|place| template.get(self.lattice.sites[place]));
        bits.try_fold(0, |word, bit| Some(word << 1 | u16::from(bit?)))
    }

    fn element(&self, position: usize, word: u16) -> u16 {
        (position << self.word_bits) as u16 | word
    }

    fn key(&self, polynomial: &Polynomial) -> Vec<bool> {
        polynomial
            .coefficients()
            .iter()
            .flat_map(|&value| digits(value.into(), self.field.bits()))
            .collect()
    }
}

impl Bind for Locker {
    fn geometry(&self) -> Geometry {
        self.form.geometry()
    }

    fn key_bits(&self) -> usize {
        self.coefficients * self.field.bits()
    }

    /// A masked position gets chaff alone, so the vault doesn't show the mask.
    fn bind(&self, reference: &Capture, random: &mut Random) -> Template {
        let largest = self.field.order() as u16;
        let coefficients = (0..self.coefficients)
            .map(|_| random.random_range(0..=largest))
            .collect();
        let (polynomial, mut points) = (Polynomial::new(self.field, coefficients), Vec::new());
        for position in 0..self.lattice.sites.len() / self.word_bits {
            let genuine = self.word(&reference.template, position);
            let mut words: Vec<u16> = (0..1 << self.word_bits).collect();
            words.shuffle(random);
            words.sort_by_key(|&word| Some(word) != genuine);
            words.truncate(self.points_each);
            words.sort_unstable();
            for word in words {
                let miss = if Some(word) == genuine {
                    0
                } else {
                    random.random_range(1..=largest)
                };
                let value = polynomial.at(self.element(position, word)) ^ miss;
                points.extend(
                    digits(word.into(), self.word_bits)
                        .chain(digits(value.into(), self.field.bits())),
                );
            }
        }
        self.form.write(&[points, hash(&self.key(&polynomial))])
    }

    fn locks(&self, helper: &Template) -> Vec<Lock<'_>> {
        let point = |bits: &[Option<bool>]| {
            let (word, value) = bits.split_at(self.word_bits);
            Some((
                number(word)? as u16,
                number(value).map(|value| value as u16),
            ))
        };
        let (points, size) = (
            self.form.read(helper, 0),
            self.word_bits + self.field.bits(),
        );
        let words = points
            .chunks(self.points_each * size)
            .map(|points| points.chunks(size).filter_map(point).collect());
        vec![Lock::Points(Points {
            locker: self,
            words: words.collect(),
            hash: self.form.read(helper, 1),
        })]
    }

    fn cost(&self) -> f64 {
        let positions = (self.lattice.sites.len() / self.word_bits) as f64;
        let hits = positions * self.points_each as f64 / f64::from(1 << self.word_bits);
        0.4 * positions + 0.1 * hits * hits
    }
}

impl Points<'_> {
    pub(super) fn open(&self, probe: &Template) -> Option<Template> {
        let words = (0..self.words.len())
            .filter_map(|position| Some((position, self.locker.word(probe, position)?)));
        self.open_with(words)
    }

    /// Decodes the points of some (position, word) pairs. The right ones must outnumber the wrong
    /// ones by the number of coefficients.
    pub(crate) fn open_with(&self, set: impl Iterator<Item = (usize, u16)>) -> Option<Template> {
        let locker = self.locker;
        let point = |(position, word): (usize, u16)| {
            let &(_, value) = self.words[position]
                .iter()
                .find(|(stored, _)| *stored == word)?;
            Some((locker.element(position, word), value?))
        };
        let points: Vec<(u16, u16)> = set.filter_map(point).collect();
        let polynomial = Polynomial::decode(locker.field, &points, locker.coefficients)?;
        agrees(&locker.key(&polynomial), &self.hash).then(|| self.reference(&polynomial))
    }

    /// The words whose points lie on the polynomial.
    fn reference(&self, polynomial: &Polynomial) -> Template {
        let (locker, mut reference) = (self.locker, Template::blank(self.locker.lattice.geometry));
        for (position, words) in self.words.iter().enumerate() {
            let is_genuine =
                |&&(word, value): &&_| value == Some(polynomial.at(locker.element(position, word)));
            let Some(&(word, _)) = words.iter().find(is_genuine) else {
                continue;
            };
            for (place, bit) in locker
                .places(position)
                .zip(digits(word.into(), locker.word_bits))
            {
                reference.set(locker.lattice.sites[place], Some(bit));
            }
        }
        reference
    }

    pub(crate) fn lattice(&self) -> &Lattice {
        &self.locker.lattice
    }

    /// Where on the lattice each bit of a position's word lies, lowest first.
    pub(crate) fn places(&self, position: usize) -> impl Iterator<Item = usize> + use<> {
        self.locker.places(position)
    }

    /// How many genuine points settle the polynomial.
    pub(crate) fn coefficients(&self) -> usize {
        self.locker.coefficients
    }
}

impl Points<'_> {
    /// For each position and point of the `helper` that this was read from: the word's bits and
    /// then the value's, lowest first, as far as they are known.
    pub(crate) fn stored_bits(&self, helper: &Template) -> Vec<Vec<Vec<Option<bool>>>> {
        let size = self.locker.word_bits + self.locker.field.bits();
        let bits = self.locker.form.read(helper, 0);
        let positions = bits.chunks(self.locker.points_each * size);
        positions
            .map(|points| points.chunks(size).map(<[_]>::to_vec).collect())
            .collect()
    }

    pub(crate) fn field(&self) -> &'static Field {
        self.locker.field
    }

    /// Where the polynomial is evaluated for a position's word.
    pub(crate) fn element(&self, position: usize, word: u16) -> u16 {
        self.locker.element(position, word)
    }

    /// Whether a polynomial's key agrees with every known bit of the hash.
    pub(crate) fn confirms(&self, polynomial: &Polynomial) -> bool {
        agrees(&self.locker.key(polynomial), &self.hash)
    }
}
