//! Binary BCH codes, shortened to any length, with errors and erasures.

use super::{BinaryCode, CodeError, Field, errata, require};

/// A systematic, narrow-sense code over the smallest field that fits its length.
#[derive(Clone, Debug)]
pub struct Bch {
    field: &'static Field,
    length: usize,
    generator: Vec<u16>,
    /// How many consecutive powers, from the first on, are roots of the generator. Always even.
    run: usize,
}

impl Bch {
    /// The code of `length` bits that carries `dimension` bits. Only some dimensions exist.
    pub fn new(length: usize, dimension: usize) -> Result<Self, CodeError> {
        let dimensions = Self::dimensions(length)?.into_iter();
        let field = Field::new(length.ilog2() as usize + 1)?;
        let cosets = cosets(field.order());
        require(
            &format!("the dimension of a BCH code of length {length}"),
            dimension,
            dimensions.clone(),
        )?;
        let used = dimensions
            .take_while(|&possible| possible >= dimension)
            .count();
        let mut generator = vec![1];
        for coset in &cosets[..used] {
            let minimal = field.with_roots(coset.iter().map(|&exponent| field.power(exponent)));
            let mut product = vec![0; generator.len() + coset.len()];
            for at in (0..minimal.len()).filter(|&at| minimal[at] == 1) {
                product[at..]
                    .iter_mut()
                    .zip(&generator)
                    .for_each(|(sum, bit)| *sum ^= bit);
            }
            generator = product;
        }
        let run = cosets.get(used).map_or(field.order(), |next| next[0]) - 1;
        Ok(Self {
            field,
            length,
            generator,
            run,
        })
    }

    /// The dimensions that exist at one length, falling.
    pub fn dimensions(length: usize) -> Result<Vec<usize>, CodeError> {
        require(
            "the length of a BCH code",
            length,
            3..=usize::from(u16::MAX),
        )?;
        let dimensions =
            cosets((2 << length.ilog2()) - 1)
                .into_iter()
                .scan(length, |left, coset| {
                    *left = left.saturating_sub(coset.len());
                    Some(*left).filter(|&left| left > 0)
                });
        Ok(dimensions.collect())
    }
}

/// The exponents from 1 to `order - 1`, grouped by doubling. Each group starts with its lowest.
fn cosets(order: usize) -> Vec<Vec<usize>> {
    let coset = |first: usize| -> Vec<usize> {
        std::iter::successors(Some(first), |at| {
            Some(2 * at % order).filter(|&at| at != first)
        })
        .collect()
    };
    (1..order)
        .step_by(2)
        .map(coset)
        .filter(|coset| coset.iter().all(|&at| at >= coset[0]))
        .collect()
}

impl BinaryCode for Bch {
    fn length(&self) -> usize {
        self.length
    }

    fn dimension(&self) -> usize {
        self.length + 1 - self.generator.len()
    }

    fn guarantee(&self) -> usize {
        self.run
    }

    fn encode(&self, message: &[bool]) -> Vec<bool> {
        assert_eq!(message.len(), self.dimension());
        let message: Vec<u16> = message.iter().map(|&bit| bit.into()).collect();
        errata::systematic(self.field, &self.generator, &message)
            .into_iter()
            .map(|bit| bit == 1)
            .collect()
    }

    fn decode(&self, word: &[Option<bool>]) -> Option<Vec<bool>> {
        if word.len() != self.length {
            return None;
        }
        let field = self.field;
        let mut odd = vec![0; self.run / 2];
        for (exponent, _) in word
            .iter()
            .rev()
            .enumerate()
            .filter(|(_, bit)| **bit == Some(true))
        {
            let place = field.power(exponent);
            field.add_progression(&mut odd, place, field.multiply(place, place));
        }
        // A binary word's value at a square is the square of its value.
        let mut syndromes = vec![0; self.run];
        for (at, &value) in odd.iter().enumerate() {
            syndromes[2 * at] = value;
            syndromes[2 * at + 1] = field.multiply(syndromes[at], syndromes[at]);
        }
        let word: Vec<Option<u16>> = word.iter().map(|bit| bit.map(u16::from)).collect();
        let corrected = errata::correct(field, &word, &syndromes)?;
        let binary = corrected.iter().all(|&symbol| symbol <= 1);
        binary.then(|| {
            corrected[..self.dimension()]
                .iter()
                .map(|&bit| bit == 1)
                .collect()
        })
    }
}
