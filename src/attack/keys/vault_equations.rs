//! Solving for a vault's key from points whose values have leaked only in part.
//!
//! Each bit of a polynomial's value is a XOR of key bits, so each leaked bit of a genuine point is
//! one linear equation.

use super::vault_beliefs::Candidate;
use crate::transform::Points;

/// The key bits in a XOR, and after them one bit for its value.
pub type Equation = Vec<u64>;

/// What a candidate says of the key, if it is genuine.
pub fn equations(vault: &Points, candidate: &Candidate) -> Vec<Equation> {
    let (field, key_bits) = (vault.field(), key_bits(vault));
    let element = vault.element(candidate.position, candidate.word);
    // The value that each key bit gives on its own.
    let (mut values, mut power) = (Vec::new(), 1);
    for _ in 0..vault.coefficients() {
        values.extend((0..field.bits()).map(|bit| field.multiply(1 << bit, power)));
        power = field.multiply(power, element);
    }
    let equation = |(bit, known): (usize, &Option<bool>)| {
        let mut words = vec![0; key_bits / 64 + 1];
        words[key_bits / 64] = u64::from((*known)?) << (key_bits % 64);
        for (at, value) in values.iter().enumerate() {
            words[at / 64] |= u64::from(value >> bit & 1) << (at % 64);
        }
        Some(words)
    };
    candidate
        .value
        .iter()
        .enumerate()
        .filter_map(equation)
        .collect()
}

/// The coefficients, highest first, that satisfy the first equations that settle them. Any that contradicts those
/// before it is passed over.
pub fn solve<'a>(
    vault: &Points,
    mut equations: impl Iterator<Item = &'a Equation>,
) -> Option<Vec<u16>> {
    let (key_bits, width) = (key_bits(vault), vault.field().bits());
    // By their first key bit.
    let (mut rows, mut rank): (Vec<Option<Equation>>, _) = (vec![None; key_bits], 0);
    while rank < key_bits {
        let mut equation = equations.next()?.clone();
        while let Some(first) = first_bit(&equation).filter(|&first| first < key_bits) {
            let Some(row) = &rows[first] else {
                rows[first] = Some(equation);
                rank += 1;
                break;
            };
            for (own, other) in equation.iter_mut().zip(row).skip(first / 64) {
                *own ^= other;
            }
        }
    }
    let (mut key, mut coefficients) = (
        vec![0_u64; key_bits / 64 + 1],
        vec![0; vault.coefficients()],
    );
    key[key_bits / 64] = 1 << (key_bits % 64);
    for (at, row) in rows.iter().enumerate().rev() {
        let terms = row
            .as_ref()?
            .iter()
            .zip(&key)
            .fold(0, |sum, (a, b)| sum ^ a & b);
        let bit = terms.count_ones() % 2;
        key[at / 64] |= u64::from(bit) << (at % 64);
        coefficients[at / width] |= (bit as u16) << (at % width);
    }
    coefficients.reverse();
    Some(coefficients)
}

pub fn key_bits(vault: &Points) -> usize {
    vault.coefficients() * vault.field().bits()
}

fn first_bit(words: &[u64]) -> Option<usize> {
    let word = words.iter().position(|&word| word != 0)?;
    Some(64 * word + words[word].trailing_zeros() as usize)
}
