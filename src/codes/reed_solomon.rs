//! Reed-Solomon codes, shortened to any length, with errors and erasures.

use super::{CodeError, Field, errata, require};

/// A systematic, narrow-sense code: the message comes first, highest power first.
#[derive(Clone, Debug)]
pub struct ReedSolomon {
    field: &'static Field,
    length: usize,
    generator: Vec<u16>,
}

impl ReedSolomon {
    /// A code of `length` symbols of `symbol_bits` bits, of which `dimension` are the message.
    pub fn new(symbol_bits: usize, length: usize, dimension: usize) -> Result<Self, CodeError> {
        let field = Field::new(symbol_bits)?;
        require(
            &format!("the length of a Reed-Solomon code over {field:?}"),
            length,
            1..=field.order(),
        )?;
        require(
            &format!("the dimension of a Reed-Solomon code of length {length}"),
            dimension,
            1..=length,
        )?;
        let generator =
            field.with_roots((1..=length - dimension).map(|exponent| field.power(exponent)));
        Ok(Self {
            field,
            length,
            generator,
        })
    }

    /// Symbols in a codeword.
    pub fn length(&self) -> usize {
        self.length
    }

    /// Symbols in a message.
    pub fn dimension(&self) -> usize {
        self.length - self.guarantee()
    }

    /// Exactly the patterns with `2 * errors + erasures` of at most this are corrected.
    pub fn guarantee(&self) -> usize {
        self.generator.len() - 1
    }

    /// The codeword for `message`.
    ///
    /// # Panics
    /// If the message has the wrong length, or a symbol outside the field.
    pub fn encode(&self, message: &[u16]) -> Vec<u16> {
        assert_eq!(message.len(), self.dimension());
        errata::systematic(self.field, &self.generator, message)
    }

    /// The message of the codeword within the guarantee of `word`, in which `None` is an erasure.
    ///
    /// Gives `None` if there is none, or the word has the wrong length or a symbol outside the field.
    pub fn decode(&self, word: &[Option<u16>]) -> Option<Vec<u16>> {
        let field = self.field;
        if word.len() != self.length
            || word
                .iter()
                .flatten()
                .any(|&value| usize::from(value) > field.order())
        {
            return None;
        }
        let mut syndromes = vec![0; self.guarantee()];
        for (exponent, symbol) in word.iter().rev().enumerate() {
            let place = field.power(exponent);
            field.add_progression(
                &mut syndromes,
                field.multiply(symbol.unwrap_or(0), place),
                place,
            );
        }
        let mut message = errata::correct(field, word, &syndromes)?;
        message.truncate(self.dimension());
        Some(message)
    }
}
