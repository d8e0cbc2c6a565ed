//! Error-correcting codes for binding keys to templates. Nothing here knows about irises.
//!
//! ```
//! use irisilo::codes::{BinaryCode, HadamardReedSolomon};
//!
//! let code = HadamardReedSolomon::new(64, 32, 140)?;
//! let key: Vec<bool> = (0..140).map(|bit| bit % 3 == 0).collect();
//! let mut word: Vec<Option<bool>> = code.encode(&key).into_iter().map(Some).collect();
//! word[..300].fill(None);
//! word.iter_mut().step_by(5).for_each(|bit| *bit = bit.map(|bit| !bit));
//! assert_eq!(code.decode(&word), Some(key));
//! # Ok::<(), irisilo::codes::CodeError>(())
//! ```

mod bch;
mod concatenated;
mod errata;
mod field;
mod hadamard;
mod polynomial;
mod product;
mod reed_solomon;

pub use bch::Bch;
pub use concatenated::HadamardReedSolomon;
pub use field::Field;
pub use hadamard::Hadamard;
pub use polynomial::Polynomial;
pub use product::ReedMullerProduct;
pub use reed_solomon::ReedSolomon;

/// A linear code over bits.
pub trait BinaryCode: Send + Sync {
    /// Bits in a codeword.
    fn length(&self) -> usize;

    /// Bits in a message.
    fn dimension(&self) -> usize;

    /// Every pattern with `2 * errors + erasures` of at most this is corrected. Many larger ones are too.
    fn guarantee(&self) -> usize;

    /// The codeword for `message`.
    ///
    /// # Panics
    /// If the message's length is not the code's dimension.
    fn encode(&self, message: &[bool]) -> Vec<bool>;

    /// The message behind `word`, in which `None` is an erasure.
    ///
    /// A word of the wrong length gives `None`. A word beyond the guarantee may give `None` or the
    /// message of another codeword, which no decoder can tell from the right one: check a hash.
    fn decode(&self, word: &[Option<bool>]) -> Option<Vec<bool>>;
}

/// Parameters for which there is no code.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{what} cannot be {given}; the nearest possible is {}", list(.nearest))]
pub struct CodeError {
    /// The parameter, such as "the length of a Hadamard code".
    pub what: String,
    /// The value asked for.
    pub given: usize,
    /// The possible values just below and just above it.
    pub nearest: Vec<usize>,
}

fn list(values: &[usize]) -> String {
    values
        .iter()
        .map(usize::to_string)
        .collect::<Vec<_>>()
        .join(" or ")
}

/// Checks that `given` is among the `possible` values, of which there is at least one.
pub(crate) fn require(
    what: &str,
    given: usize,
    possible: impl Iterator<Item = usize> + Clone,
) -> Result<(), CodeError> {
    let below = possible.clone().filter(|&value| value <= given).max();
    if below == Some(given) {
        return Ok(());
    }
    let above = possible.filter(|&value| value > given).min();
    Err(CodeError {
        what: what.to_owned(),
        given,
        nearest: below.into_iter().chain(above).collect(),
    })
}

/// Shannon's bound on the key that any code of `length` bits can carry through so many erasures
/// and errors at random places: `kept * (1 - h(errors / kept))`, and 0 once half of the kept bits are wrong.
pub fn capacity_bits(length: usize, erasures: usize, errors: usize) -> f64 {
    let kept = length.saturating_sub(erasures) as f64;
    if 2.0 * errors as f64 >= kept {
        return 0.0;
    }
    let term = |share: f64| {
        if share > 0.0 {
            share * libm::log2(share)
        } else {
            0.0
        }
    };
    let wrong = errors as f64 / kept;
    kept * (1.0 + term(wrong) + term(1.0 - wrong))
}

/// Reads bits as a number, lowest first.
fn to_symbol(bits: &[bool]) -> u16 {
    bits.iter()
        .rev()
        .fold(0, |symbol, &bit| symbol << 1 | u16::from(bit))
}

/// The lowest `width` bits of `symbol`, lowest first.
fn to_bits(symbol: u16, width: usize) -> impl Iterator<Item = bool> {
    (0..width).map(move |at| symbol >> at & 1 == 1)
}
