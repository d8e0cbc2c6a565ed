use irisilo::codes::{
    Bch, BinaryCode, Hadamard, HadamardReedSolomon, ReedMullerProduct, ReedSolomon, capacity_bits,
};

#[test]
fn published_codes_have_their_published_sizes() {
    let sizes = |code: &dyn BinaryCode| (code.length(), code.dimension(), code.guarantee() / 2);
    assert_eq!(sizes(&Hadamard::new(64).unwrap()), (64, 7, 15));
    assert_eq!(
        sizes(&HadamardReedSolomon::new(64, 32, 140).unwrap()),
        (2048, 140, 111)
    );
    assert_eq!(
        sizes(&ReedMullerProduct::new(64, 32).unwrap()),
        (2048, 42, 255)
    );
    assert_eq!(sizes(&Bch::new(255, 47).unwrap()), (255, 47, 42));
}

#[test]
fn impossible_parameters_are_refused_with_the_nearest_possible() {
    assert_eq!(
        Bch::new(255, 50).unwrap_err().to_string(),
        "the dimension of a BCH code of length 255 cannot be 50; the nearest possible is 47 or 55"
    );
    assert_eq!(Bch::new(255, 0).unwrap_err().nearest, [1]);
    assert_eq!(Bch::new(usize::MAX, 1).unwrap_err().nearest, [65_535]);
    assert_eq!(Hadamard::new(100).unwrap_err().nearest, [64, 128]);
    assert_eq!(ReedSolomon::new(17, 32, 20).unwrap_err().nearest, [16]);
    assert_eq!(ReedSolomon::new(7, 128, 20).unwrap_err().nearest, [127]);
    assert_eq!(ReedSolomon::new(7, 32, 33).unwrap_err().nearest, [32]);
    assert_eq!(
        HadamardReedSolomon::new(64, 32, 128).unwrap_err().nearest,
        [126, 133]
    );
    assert_eq!(HadamardReedSolomon::new(64, 0, 7).unwrap_err().nearest, [1]);
    assert_eq!(ReedMullerProduct::new(0, 32).unwrap_err().nearest, [16]);
    assert_eq!(ReedMullerProduct::new(256, 256).unwrap_err().nearest, [64]);
}

#[test]
fn what_a_refusal_suggests_exists() {
    for length in 3..300 {
        for dimension in Bch::new(length, length / 3)
            .err()
            .map_or(vec![], |error| error.nearest)
        {
            assert_eq!(Bch::new(length, dimension).unwrap().dimension(), dimension);
        }
    }
}

#[test]
fn capacity_is_shannons() {
    assert_eq!(capacity_bits(2048, 48, 0), 2000.0);
    assert!((capacity_bits(2048, 48, 500) - 377.444).abs() < 0.001);
    for (erasures, errors) in [(48, 1000), (48, 2000), (2048, 0), (3000, 0)] {
        assert_eq!(capacity_bits(2048, erasures, errors), 0.0);
    }
}
