//! Hao, Anderson and Daugman's code: Hadamard blocks for scattered errors, under Reed-Solomon for bursts.

use super::{BinaryCode, CodeError, Hadamard, ReedSolomon, require, to_bits, to_symbol};

/// Consecutive Hadamard blocks, each of which carries one Reed-Solomon symbol.
#[derive(Clone, Debug)]
pub struct HadamardReedSolomon {
    inner: Hadamard,
    outer: ReedSolomon,
}

impl HadamardReedSolomon {
    /// `blocks` blocks of `block_bits` bits that carry `key_bits`. The published code is `(64, 32, 140)`.
    pub fn new(block_bits: usize, blocks: usize, key_bits: usize) -> Result<Self, CodeError> {
        let inner = Hadamard::new(block_bits)?;
        let width = inner.dimension();
        require(
            &format!("the number of blocks of {block_bits} bits"),
            blocks,
            1..2 * block_bits,
        )?;
        let what = format!("the number of key bits in {blocks} blocks of {block_bits} bits");
        require(&what, key_bits, (1..=blocks).map(|symbols| symbols * width))?;
        Ok(Self {
            inner,
            outer: ReedSolomon::new(width, blocks, key_bits / width)?,
        })
    }

    /// The code of each block.
    pub fn inner(&self) -> Hadamard {
        self.inner
    }

    /// The code across the blocks.
    pub fn outer(&self) -> &ReedSolomon {
        &self.outer
    }

    /// The key behind one symbol per block, where `None` is an erased block.
    pub fn decode_symbols(&self, symbols: &[Option<u16>]) -> Option<Vec<bool>> {
        let message = self.outer.decode(symbols)?;
        Some(
            message
                .into_iter()
                .flat_map(|symbol| to_bits(symbol, self.inner.dimension()))
                .collect(),
        )
    }
}

impl BinaryCode for HadamardReedSolomon {
    fn length(&self) -> usize {
        self.inner.length() * self.outer.length()
    }

    fn dimension(&self) -> usize {
        self.inner.dimension() * self.outer.dimension()
    }

    /// A block needs its whole distance to go wrong or tie, and a wrong block costs the outer code 2.
    fn guarantee(&self) -> usize {
        (self.inner.guarantee() + 1) * (self.outer.guarantee() / 2 + 1) - 1
    }

    fn encode(&self, message: &[bool]) -> Vec<bool> {
        assert_eq!(message.len(), self.dimension());
        let symbols: Vec<u16> = message
            .chunks(self.inner.dimension())
            .map(to_symbol)
            .collect();
        self.outer
            .encode(&symbols)
            .into_iter()
            .flat_map(|symbol| self.inner.codeword(symbol))
            .collect()
    }

    fn decode(&self, word: &[Option<bool>]) -> Option<Vec<bool>> {
        if word.len() != self.length() {
            return None;
        }
        self.decode_symbols(&self.inner.nearest_each(word))
    }
}
