//! The time to decode one word, and how often it succeeds, as lines of JSON: `cargo bench --bench codes`.

use cpu_time::ProcessTime;
use irisilo::codes::{
    Bch, BinaryCode, CodeError, HadamardReedSolomon, ReedMullerProduct, ReedSolomon,
};
use irisilo::random::{Random, stream};
use rand::RngExt;
use rand::seq::index::sample;
use serde_json::json;

const WORDS: usize = 2_000;

/// A message and the word that was received for it.
type Trial<T> = (Vec<T>, Vec<Option<T>>);

fn measure<T: PartialEq>(
    name: &str,
    trial: impl Fn(&mut Random) -> Trial<T>,
    decode: impl Fn(&[Option<T>]) -> Option<Vec<T>>,
) {
    let random = &mut stream(1, name, &[]);
    let trials: Vec<Trial<T>> = (0..WORDS).map(|_| trial(random)).collect();
    let start = ProcessTime::now();
    let right = trials
        .iter()
        .filter(|(message, word)| decode(word).as_ref() == Some(message))
        .count();
    let microseconds = start.elapsed().as_secs_f64() * 1e6 / WORDS as f64;
    let decoded = right as f64 / WORDS as f64;
    println!(
        "{}",
        json!({ "case": name, "words": WORDS, "microseconds": microseconds, "decoded": decoded })
    );
}

fn binary(name: &str, code: &dyn BinaryCode, errors: usize, erasures: usize) {
    let trial = |random: &mut Random| {
        let message: Vec<bool> = (0..code.dimension()).map(|_| random.random()).collect();
        let mut word: Vec<_> = code.encode(&message).into_iter().map(Some).collect();
        for (rank, at) in sample(random, word.len(), errors + erasures)
            .into_iter()
            .enumerate()
        {
            word[at] = word[at].filter(|_| rank < errors).map(|bit| !bit);
        }
        (message, word)
    };
    measure(
        &format!("{name}, {errors} errors, {erasures} erasures"),
        trial,
        |word| code.decode(word),
    );
}

fn main() -> Result<(), CodeError> {
    for (bits, length, dimension) in [(7, 32, 20), (8, 255, 223)] {
        let (code, errors) = (
            ReedSolomon::new(bits, length, dimension)?,
            (length - dimension) / 2,
        );
        let trial = |random: &mut Random| {
            let message: Vec<u16> = (0..dimension)
                .map(|_| random.random_range(0..1 << bits))
                .collect();
            let mut word = code.encode(&message);
            for at in sample(random, length, errors) {
                word[at] ^= random.random_range(1..1 << bits);
            }
            (message, word.into_iter().map(Some).collect())
        };
        measure(
            &format!("RS({length}, {dimension}), {errors} errors"),
            trial,
            |word| code.decode(word),
        );
    }
    binary("BCH(255, 47)", &Bch::new(255, 47)?, 42, 0);
    binary("BCH(1023, 46)", &Bch::new(1023, 46)?, 219, 0);
    binary(
        "Hadamard under RS, 140 bits",
        &HadamardReedSolomon::new(64, 32, 140)?,
        400,
        0,
    );
    for errors in [400, 540, 570, 600, 750] {
        binary(
            "Reed-Muller product, 42 bits",
            &ReedMullerProduct::new(64, 32)?,
            errors,
            548,
        );
    }
    Ok(())
}
