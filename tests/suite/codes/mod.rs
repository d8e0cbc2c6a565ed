//! The error-correcting codes against their guarantees, brute force and an independent library.

mod binary;
mod galois;
mod parameters;
mod symbols;

use irisilo::random::Random;
use rand::RngExt;
use rand::seq::SliceRandom;

/// A way to spend all of `budget`, where an error costs 2 and an erasure 1.
fn spend(budget: usize, random: &mut Random) -> (usize, usize) {
    let errors = [0, budget / 2, random.random_range(0..=budget / 2)][random.random_range(0..3)];
    (errors, budget - 2 * errors)
}

/// `word` with errors made by `spoil`, then erasures, at the first of `places`.
fn damaged<T: Copy>(
    word: &[T],
    places: &[usize],
    (errors, erasures): (usize, usize),
    mut spoil: impl FnMut(T) -> T,
) -> Vec<Option<T>> {
    let mut damaged: Vec<Option<T>> = word.iter().copied().map(Some).collect();
    for (rank, &at) in places[..errors + erasures].iter().enumerate() {
        damaged[at] = (rank < errors).then(|| spoil(word[at]));
    }
    damaged
}

fn shuffled(length: usize, random: &mut Random) -> Vec<usize> {
    let mut places: Vec<usize> = (0..length).collect();
    places.shuffle(random);
    places
}

/// Twice the errors plus the erasures.
fn cost<T: PartialEq>(codeword: &[T], word: &[Option<T>]) -> usize {
    let one =
        |(sent, got): (&T, &Option<T>)| got.as_ref().map_or(1, |got| 2 * usize::from(got != sent));
    codeword.iter().zip(word).map(one).sum()
}
