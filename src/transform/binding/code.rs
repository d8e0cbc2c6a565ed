//! The codes that a commitment can use, as a scenario names them.

use serde::{Deserialize, Serialize};

use crate::codes::{self, BinaryCode, CodeError};
use crate::transform::DesignError;

/// An error-correcting code, and how it is laid over the template.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub enum Code {
    /// Hao, Anderson and Daugman's: one Hadamard block for each sector, under a Reed-Solomon code.
    HadamardReedSolomon {
        /// The key's length: a multiple of the bits that one block carries.
        #[serde(default = "number::<140>")]
        key_bits: usize,
        /// The length of a block, a power of two.
        #[serde(default = "number::<64>")]
        block_bits: usize,
        /// The number of blocks.
        #[serde(default = "number::<32>")]
        blocks: usize,
    },
    /// Bringer and others': a product of two Reed-Muller codes over interleaved bits.
    /// It carries `(log2(rows) + 1) * (log2(columns) + 1)` bits.
    ReedMullerProduct {
        /// The length of one factor, a power of two.
        #[serde(default = "number::<64>")]
        rows: usize,
        /// The length of the other.
        #[serde(default = "number::<32>")]
        columns: usize,
    },
    /// Yang and Verbauwhede's: two BCH words over the most reliable bits, each with half of the key and its own hash.
    TwoBch {
        /// The length of both halves together.
        #[serde(default = "number::<42>")]
        key_bits: usize,
        /// The length of one word.
        #[serde(default = "number::<255>")]
        length: usize,
    },
}

/// A code whose parameters exist.
pub(super) enum Built {
    Blocks(codes::HadamardReedSolomon),
    Product(codes::ReedMullerProduct),
    Halves(codes::Bch),
}

fn number<const N: usize>() -> usize {
    N
}

impl Default for Code {
    fn default() -> Self {
        Self::ReedMullerProduct {
            rows: 64,
            columns: 32,
        }
    }
}

impl Code {
    /// Refuses parameters that don't exist, or need more than the template's `bits`, with the nearest that do.
    pub(super) fn build(&self, bits: usize) -> Result<Built, DesignError> {
        let built = self.existing()?;
        let needed = built.words() * built.code().length();
        if needed <= bits {
            return Ok(built);
        }
        Err(DesignError::CodeTooLong {
            code: self.clone(),
            needed,
            bits,
            nearest: self.shrunk(bits),
        })
    }

    fn existing(&self) -> Result<Built, CodeError> {
        Ok(match *self {
            Self::HadamardReedSolomon {
                key_bits,
                block_bits,
                blocks,
            } => Built::Blocks(codes::HadamardReedSolomon::new(
                block_bits, blocks, key_bits,
            )?),
            Self::ReedMullerProduct { rows, columns } => {
                Built::Product(codes::ReedMullerProduct::new(rows, columns)?)
            }
            Self::TwoBch { key_bits, length } => {
                let dimensions = codes::Bch::dimensions(length)?;
                let what = format!("the number of key bits in two BCH words of {length} bits");
                codes::require(&what, key_bits, dimensions.iter().map(|half| 2 * half))?;
                Built::Halves(codes::Bch::new(length, key_bits / 2)?)
            }
        })
    }

    /// The longest code of this kind within `bits`, at about the same rate.
    fn shrunk(&self, bits: usize) -> Option<Self> {
        let shrunk = match *self {
            Self::HadamardReedSolomon {
                key_bits,
                block_bits,
                blocks,
            } => {
                let (fewer, symbol) = (bits / block_bits, block_bits.ilog2() as usize + 1);
                let key_bits = (key_bits / symbol * fewer / blocks).max(1) * symbol;
                Self::HadamardReedSolomon {
                    key_bits,
                    block_bits,
                    blocks: fewer,
                }
            }
            Self::ReedMullerProduct { .. } => {
                let order = bits.ilog2();
                Self::ReedMullerProduct {
                    rows: 1 << order.div_ceil(2),
                    columns: 1 << (order / 2),
                }
            }
            Self::TwoBch { key_bits, length } => {
                let (shorter, dimensions) = (bits / 2, codes::Bch::dimensions(bits / 2).ok()?);
                let half = dimensions
                    .into_iter()
                    .min_by_key(|half| (2 * half).abs_diff(key_bits * shorter / length))?;
                Self::TwoBch {
                    key_bits: 2 * half,
                    length: shorter,
                }
            }
        };
        shrunk.existing().is_ok().then_some(shrunk)
    }

    /// As a scenario writes it.
    pub(in crate::transform) fn spelled(&self) -> String {
        format!("{self:?}").replace(" { ", "(").replace(" }", ")")
    }
}

impl Built {
    pub fn code(&self) -> &dyn BinaryCode {
        match self {
            Self::Blocks(code) => code,
            Self::Product(code) => code,
            Self::Halves(code) => code,
        }
    }

    /// How many codewords a key is spread over.
    pub fn words(&self) -> usize {
        if matches!(self, Self::Halves(_)) {
            2
        } else {
            1
        }
    }

    /// Roughly how many plain comparisons it costs to gather and decode one word.
    pub fn cost(&self) -> f64 {
        let length = self.code().length() as f64;
        match self {
            Self::Blocks(_) => 0.15 * length,
            Self::Product(_) => 0.25 * length,
            Self::Halves(code) => 0.04 * length * code.guarantee() as f64,
        }
    }
}
