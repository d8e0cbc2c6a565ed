//! Arithmetic in GF(2^m), by tables of logarithms.

use std::fmt;
use std::sync::OnceLock;

use super::{CodeError, require};

/// The field of `2^bits` elements, built on the lowest primitive polynomial. Addition is XOR.
///
/// An operand outside the field panics.
pub struct Field {
    bits: usize,
    /// Two rounds of the generator's powers, then zeros, so that a product needs no branch.
    powers: Vec<u16>,
    /// The logarithm of 0 points into those zeros.
    logarithms: Vec<u32>,
}

impl Field {
    /// The field whose elements have from 2 to 16 `bits`. Its tables are built once.
    pub fn new(bits: usize) -> Result<&'static Self, CodeError> {
        static FIELDS: [OnceLock<Field>; 17] = [const { OnceLock::new() }; 17];
        require("the number of bits in a symbol", bits, 2..=16)?;
        Ok(FIELDS[bits].get_or_init(|| Self::build(bits)))
    }

    fn build(bits: usize) -> Self {
        let order = (1 << bits) - 1;
        let cycle = |modulus: usize| -> Vec<u16> {
            let times_x = |&value: &usize| {
                Some((value << 1) ^ ((value >> (bits - 1)) * modulus)).filter(|&next| next != 1)
            };
            std::iter::successors(Some(1), times_x)
                .map(|value| value as u16)
                .collect()
        };
        let mut cycles = (order + 2..).step_by(2).map(cycle);
        let mut powers = cycles
            .find(|cycle| cycle.len() == order)
            .expect("every degree has a primitive");
        let mut logarithms = vec![2 * order as u32; order + 1];
        (0..)
            .zip(&powers)
            .for_each(|(exponent, &power)| logarithms[usize::from(power)] = exponent);
        powers.extend_from_within(..);
        powers.resize(4 * order + 1, 0);
        Self {
            bits,
            powers,
            logarithms,
        }
    }

    /// Bits in an element.
    pub fn bits(&self) -> usize {
        self.bits
    }

    /// The number of elements other than 0, which is also the largest element.
    pub fn order(&self) -> usize {
        self.logarithms.len() - 1
    }

    /// The product.
    #[inline]
    pub fn multiply(&self, a: u16, b: u16) -> u16 {
        self.powers[self.logarithm(a) + self.logarithm(b)]
    }

    /// The quotient.
    ///
    /// # Panics
    /// If `b` is 0.
    #[inline]
    pub fn divide(&self, a: u16, b: u16) -> u16 {
        assert_ne!(b, 0, "division by zero");
        self.powers[self.logarithm(a) + self.order() - self.logarithm(b)]
    }

    /// The generator to the power of `exponent`.
    #[inline]
    pub(super) fn power(&self, exponent: usize) -> u16 {
        self.powers[exponent % self.order()]
    }

    /// The product of all `factors`.
    pub(super) fn product(&self, mut factors: impl Iterator<Item = u16>) -> u16 {
        let sum = factors.try_fold(0, |sum, factor| {
            (factor != 0).then(|| sum + self.logarithm(factor))
        });
        sum.map_or(0, |exponent| self.power(exponent))
    }

    /// Adds `value * ratio^j` to each `sums[j]`.
    pub(super) fn add_progression(&self, sums: &mut [u16], value: u16, ratio: u16) {
        if value == 0 || ratio == 0 {
            return sums.iter_mut().take(1).for_each(|first| *first ^= value);
        }
        let (mut exponent, step, order) =
            (self.logarithm(value), self.logarithm(ratio), self.order());
        for sum in sums {
            *sum ^= self.powers[exponent];
            exponent += step;
            exponent = exponent.min(exponent.wrapping_sub(order));
        }
    }

    /// Adds `factor * terms[j]` to each `sums[j]`.
    pub(super) fn add_multiple(&self, sums: &mut [u16], terms: &[u16], factor: u16) {
        sums.iter_mut()
            .zip(terms)
            .for_each(|(sum, &term)| *sum ^= self.multiply(term, factor));
    }

    /// The value at `x` of the polynomial whose coefficients come highest first.
    pub(super) fn horner<'a>(
        &self,
        coefficients: impl IntoIterator<Item = &'a u16>,
        x: u16,
    ) -> u16 {
        coefficients.into_iter().fold(0, |value, coefficient| {
            self.multiply(value, x) ^ coefficient
        })
    }

    /// The product of `x - root` over all `roots`, highest coefficient first.
    pub(super) fn with_roots(&self, roots: impl IntoIterator<Item = u16>) -> Vec<u16> {
        let mut product = vec![1];
        for root in roots {
            product.push(0);
            for at in (1..product.len()).rev() {
                product[at] ^= self.multiply(product[at - 1], root);
            }
        }
        product
    }

    #[inline]
    fn logarithm(&self, value: u16) -> usize {
        self.logarithms[usize::from(value)] as usize
    }
}

impl fmt::Debug for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "GF(2^{})", self.bits)
    }
}
