//! Damaged files give an error or a template, never a panic.

use rand::Rng;

use super::formats::{CODE, EYE, MASK, npy, zipped};
use super::*;

/// Per sample. Set `IRISILO_MUTATIONS` for a longer search.
fn mutations() -> u64 {
    std::env::var("IRISILO_MUTATIONS").map_or(100, |count| count.parse().unwrap())
}

fn mutated(bytes: &[u8], seed: u64) -> Vec<u8> {
    let mut random = crate::random::stream(seed, "damage", &[]);
    let mut below = |limit: usize| random.next_u32() as usize % limit;
    let mut bytes = bytes.to_vec();
    for _ in 0..=below(3) {
        // Most of the structure is at the ends.
        let (len, near) = (bytes.len(), below(bytes.len().min(260)));
        let at = [below(len), near, len - 1 - near][below(3)];
        bytes[at] = [0, 0xff, 0x7f, b'0' + below(10) as u8, below(256) as u8][below(5)];
    }
    if below(5) == 0 {
        bytes.truncate(below(bytes.len()));
    }
    bytes
}

const SAMPLES: [(&str, bool); 8] = [
    ("masek/001_1_1.mat", true),
    ("masek/001_1_2.jpg.mat", false),
    ("masek/002_1_1.mat", true),
    ("numpy/uint8.npz", true),
    ("numpy/bool-named-eyes.npz", true),
    ("numpy/float-fortran-order.npz", true),
    ("open-iris/002_1_1.json", false),
    ("iris-mpc/three-eyes.ndjson", false),
];

#[test]
fn damage_never_panics_and_checksums_are_tested() {
    let folder = TempDir::new().unwrap();
    for (name, has_checksum) in SAMPLES {
        let (bytes, whole) = (sample_bytes(name), loaded(sample(name)).gallery);
        let (mut refused, mut misread) = (0, 0);
        for seed in 0..mutations() {
            match load(
                &put(&folder, name, mutated(&bytes, seed)),
                &LoadOptions::default(),
                &|_, _| {},
            ) {
                Ok(loaded) => misread += u64::from(loaded.gallery != whole),
                Err(_) => refused += 1,
            }
        }
        assert!(refused > mutations() / 4, "{name}");
        // MATLAB's checksum is Adler-32, which a few changes in ten thousand leave as it was.
        assert!(!has_checksum || misread <= mutations() / 1000, "{name}");
        assert_refused(
            put(&folder, name, &bytes[..bytes.len() - 20]),
            &[name, "truncated"],
        );
    }
}

#[test]
fn damage_under_a_right_checksum_never_panics() {
    let folder = TempDir::new().unwrap();
    let (text, response) = (
        ("eye", "<U1", "(2,)", &b"a\0\0\0b\0\0\0"[..]),
        ("response", "<f2", CODE.2, &[0; 8][..]),
    );
    let refused = (0..4 * mutations()).filter(|&seed| {
        let arrays = [CODE, MASK, if seed % 8 < 4 { EYE } else { text }, response];
        let mut arrays = arrays.map(|array| {
            (
                array.0,
                npy(array, if seed % 3 == 0 { "True" } else { "False" }),
            )
        });
        let victim = &mut arrays[seed as usize % 4].1;
        *victim = mutated(victim, seed);
        load(
            &put(&folder, "a.npz", zipped(arrays)),
            &LoadOptions::default(),
            &|_, _| {},
        )
        .is_err()
    });
    assert!(refused.count() as u64 > mutations());
}
