use irisilo::codes::{Bch, BinaryCode, Hadamard, HadamardReedSolomon, ReedMullerProduct};
use irisilo::random::{Random, stream};
use rand::RngExt;

use super::{cost, damaged, shuffled, spend};

fn codes() -> Vec<Box<dyn BinaryCode>> {
    let mut codes: Vec<Box<dyn BinaryCode>> = Vec::new();
    for length in [2, 4, 64, 1024, 16_384] {
        codes.push(Box::new(Hadamard::new(length).unwrap()));
    }
    for (length, dimension) in [
        (3, 1),
        (4, 1),
        (15, 1),
        (15, 7),
        (50, 23),
        (255, 47),
        (1023, 46),
    ] {
        codes.push(Box::new(Bch::new(length, dimension).unwrap()));
    }
    for (block_bits, blocks, key_bits) in [(2, 3, 2), (8, 15, 24), (64, 32, 140), (64, 32, 224)] {
        codes.push(Box::new(
            HadamardReedSolomon::new(block_bits, blocks, key_bits).unwrap(),
        ));
    }
    for (rows, columns) in [
        (16, 16),
        (64, 32),
        (32, 64),
        (16, 1024),
        (1024, 16),
        (128, 128),
    ] {
        codes.push(Box::new(ReedMullerProduct::new(rows, columns).unwrap()));
    }
    codes
}

fn coins(count: usize, random: &mut Random) -> Vec<bool> {
    (0..count).map(|_| random.random()).collect()
}

fn xor(a: &[bool], b: &[bool]) -> Vec<bool> {
    a.iter().zip(b).map(|(a, b)| a ^ b).collect()
}

#[test]
fn every_pattern_within_the_guarantee_is_corrected() {
    let random = &mut stream(1, "guarantee", &[]);
    for (number, code) in codes().iter().enumerate() {
        for trial in 0..(200_000 / code.length()).min(300) {
            let message = coins(code.dimension(), random);
            let codeword = code.encode(&message);
            let mut places = shuffled(code.length(), random);
            // Scattered, in one burst, or all on the way to a close codeword.
            let mut step = vec![false; code.dimension()];
            step[random.random_range(0..code.dimension())] = true;
            let towards = code.encode(&step);
            match trial % 3 {
                0 => {}
                1 => places.sort_unstable(),
                _ => places.sort_by_key(|&at| !towards[at]),
            }
            let word = damaged(&codeword, &places, spend(code.guarantee(), random), |bit| {
                !bit
            });
            assert_eq!(
                code.decode(&word),
                Some(message),
                "code {number}, trial {trial}"
            );
        }
    }
}

#[test]
fn codes_are_linear() {
    let random = &mut stream(1, "linear", &[]);
    for code in codes() {
        let (a, b) = (
            coins(code.dimension(), random),
            coins(code.dimension(), random),
        );
        assert_eq!(
            code.encode(&xor(&a, &b)),
            xor(&code.encode(&a), &code.encode(&b))
        );
    }
}

#[test]
fn a_word_that_is_all_erased_or_of_the_wrong_length_is_rejected() {
    for code in codes() {
        assert_eq!(code.decode(&vec![None; code.length()]), None);
        for length in [0, code.length() - 1, code.length() + 1] {
            assert_eq!(code.decode(&vec![Some(false); length]), None);
        }
    }
}

/// Every word of 8 bits, erasures included, with every message and its cost, cheapest first.
fn by_brute_force(code: &dyn BinaryCode, check: impl Fn(Option<Vec<bool>>, &[(usize, Vec<bool>)])) {
    for number in 0..3_usize.pow(8) {
        let word: Vec<_> = (0..8)
            .map(|at| [None, Some(false), Some(true)][number / 3_usize.pow(at) % 3])
            .collect();
        let message = |value: usize| {
            (0..code.dimension())
                .map(|at| value >> at & 1 == 1)
                .collect::<Vec<_>>()
        };
        let messages = (0..1 << code.dimension()).map(message);
        let mut ranked: Vec<_> = messages
            .map(|message| (cost(&code.encode(&message), &word), message))
            .collect();
        ranked.sort();
        check(code.decode(&word), &ranked);
    }
}

#[test]
fn hadamard_finds_the_nearest_codeword_unless_two_tie() {
    by_brute_force(&Hadamard::new(8).unwrap(), |decoded, ranked| {
        assert_eq!(
            decoded,
            (ranked[0].0 < ranked[1].0).then(|| ranked[0].1.clone())
        );
    });
}

#[test]
fn bch_decodes_exactly_the_words_within_its_guarantee() {
    by_brute_force(&Bch::new(8, 4).unwrap(), |decoded, ranked| {
        assert_eq!(decoded, (ranked[0].0 <= 2).then(|| ranked[0].1.clone()));
    });
}

#[test]
fn the_product_code_goes_far_beyond_its_guarantee_but_not_beyond_capacity() {
    let (code, random) = (
        ReedMullerProduct::new(64, 32).unwrap(),
        &mut stream(1, "product", &[]),
    );
    let mut recovered = |errors| {
        let trial = |_: &usize| {
            let message = coins(42, random);
            let word = damaged(
                &code.encode(&message),
                &shuffled(2048, random),
                (errors, 548),
                |bit| !bit,
            );
            code.decode(&word) == Some(message)
        };
        (0..200).filter(trial).count()
    };
    assert!(recovered(525) >= 196);
    assert_eq!(recovered(680), 0);
}
