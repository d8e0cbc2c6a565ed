//! The sizes and limits of a comparison under BFV. `benches/peers/bfv.py` runs that comparison in
//! Microsoft SEAL, and holds it against these figures.
//!
//! Signs and mask are the coefficients of polynomials. Each line of a template (one row of one
//! plane) takes as many as it has columns, and as many more as there are shifts. One product of
//! two polynomials then holds the dot product at every shift.

use crate::template::Geometry;

/// The coefficients of a polynomial. With SEAL's 109-bit modulus for it, security is 128 bits.
const DEGREE: usize = 4096;

/// The bits of that modulus which a ciphertext has. The rest serve only relinearisation.
const CIPHERTEXT_MODULUS_BITS: u64 = 72;

/// Plain numbers wrap round at this prime.
const PLAIN_MODULUS: u64 = 65_537;

/// Two polynomials, with their coefficients packed.
const CIPHERTEXT_BYTES: u64 = 2 * DEGREE as u64 * CIPHERTEXT_MODULUS_BITS / 8;

/// One ciphertext for the agreements, and one for the valid bits.
pub const RESULT_BYTES: u64 = 2 * CIPHERTEXT_BYTES;

/// How a template lies in ciphertexts.
pub struct Packing {
    /// For the signs, and as many for the mask.
    polynomials: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum TooLarge {
    #[error("counts are encrypted modulo {PLAIN_MODULUS}, which has room for templates of up to {most} bits, not {0}; use a smaller template, or `Shared()`", most = PLAIN_MODULUS / 2)]
    ForModulus(usize),
    #[error(
        "a row and its shifts take {0} coefficients, and the cipher's ring has {DEGREE}; use fewer columns or a lower `max_shift`, or `Shared()`"
    )]
    ForRing(usize),
}

impl Packing {
    pub fn new(geometry: Geometry, rolling: usize) -> Result<Self, TooLarge> {
        // With no shift, the bits need not keep to their lines.
        let (lines, line) = match rolling {
            0 => (geometry.bits(), 1),
            _ => (geometry.column_bits(), geometry.columns() + 2 * rolling),
        };
        if geometry.bits() as u64 > PLAIN_MODULUS / 2 {
            Err(TooLarge::ForModulus(geometry.bits()))
        } else if line > DEGREE {
            Err(TooLarge::ForRing(line))
        } else {
            Ok(Self {
                polynomials: lines.div_ceil(DEGREE / line),
            })
        }
    }

    pub fn template_bytes(&self) -> u64 {
        2 * self.polynomials as u64 * CIPHERTEXT_BYTES
    }
}

/// A count in which each bit stands for `weight`.
pub fn weighted(count: u32, weight: u32) -> u32 {
    (u64::from(count) * u64::from(weight) % PLAIN_MODULUS) as u32
}
