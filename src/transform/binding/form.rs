//! How helper data is written down: as a template, so that any storage can deal it out.
//!
//! Each field takes whole rows and runs from the first column to the last, so a block of columns
//! holds the same share of every field. The last row is a checksum.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use crate::template::{Bits, Geometry, Template};
use crate::transform::DesignError;

const COLUMNS: usize = u128::BITS as usize;

/// Why stored helper data can't be used. The way out is to enrol the eye again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, thiserror::Error)]
pub enum Damage {
    /// It has another size.
    #[error("the helper data was made by another scheme; enrol the eye again")]
    Foreign,
    /// So many bits are missing.
    #[error("{0} bits of the helper data are missing; restore it, or enrol the eye again")]
    Incomplete(usize),
    /// Its checksum is wrong.
    #[error("the helper data doesn't match its checksum; restore it, or enrol the eye again")]
    Altered,
}

/// The length of each field.
pub(super) struct Form {
    lengths: Vec<usize>,
    geometry: Geometry,
}

impl Form {
    pub fn new(lengths: Vec<usize>) -> Result<Self, DesignError> {
        let geometry = Geometry::new(1, rows(&lengths) + 1, COLUMNS)
            .map_err(|_| DesignError::HelperDataTooLarge)?;
        Ok(Self { lengths, geometry })
    }

    pub fn geometry(&self) -> Geometry {
        self.geometry
    }

    pub fn write(&self, fields: &[Vec<bool>]) -> Template {
        let mut code = Bits::zeros(self.geometry.bits());
        for (field, bits) in fields.iter().enumerate() {
            self.places(field)
                .zip(bits)
                .for_each(|(place, &bit)| code.set(place, bit));
        }
        Template::new(
            self.geometry,
            with_checksum(code),
            Bits::ones(self.geometry.bits()),
        )
    }

    /// One field, with `None` for each bit that is unknown.
    pub fn read(&self, helper: &Template, field: usize) -> Vec<Option<bool>> {
        self.places(field).map(|place| helper.get(place)).collect()
    }

    fn places(&self, field: usize) -> impl Iterator<Item = usize> {
        let (first, last) = (rows(&self.lengths[..field]), rows(&self.lengths[..=field]));
        let columns = (0..self.geometry.bits()).step_by(self.geometry.rows());
        columns
            .flat_map(move |column| column + first..column + last)
            .take(self.lengths[field])
    }
}

fn rows(lengths: &[usize]) -> usize {
    lengths.iter().map(|length| length.div_ceil(COLUMNS)).sum()
}

/// It guards against accidents. Whoever can write to a silo can mend it too.
fn with_checksum(mut code: Bits) -> Bits {
    let rows = code.len() / COLUMNS;
    let places = (rows - 1..code.len()).step_by(rows);
    places.clone().for_each(|place| code.set(place, false));
    let sum = xxh3_128(
        &code
            .words()
            .iter()
            .flat_map(|word| word.to_le_bytes())
            .collect::<Vec<_>>(),
    );
    places
        .enumerate()
        .for_each(|(at, place)| code.set(place, sum >> at & 1 == 1));
    code
}

pub(super) fn verify(helper: &Template, geometry: Geometry) -> Result<(), Damage> {
    if helper.geometry() != geometry {
        return Err(Damage::Foreign);
    }
    match geometry.bits() - helper.mask().count_ones() {
        0 if with_checksum(helper.code().clone()) == *helper.code() => Ok(()),
        0 => Err(Damage::Altered),
        missing => Err(Damage::Incomplete(missing)),
    }
}

/// The lowest `width` bits of a number, lowest first.
pub(super) fn digits(number: usize, width: usize) -> impl Iterator<Item = bool> {
    (0..width).map(move |at| number >> at & 1 == 1)
}

/// The inverse of [`digits`], if all are known.
pub(super) fn number(digits: &[Option<bool>]) -> Option<usize> {
    digits
        .iter()
        .rev()
        .try_fold(0, |number, &digit| Some(number << 1 | usize::from(digit?)))
}
