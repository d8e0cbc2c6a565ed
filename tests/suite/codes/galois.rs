use irisilo::codes::{Bch, BinaryCode, ReedSolomon};
use serde::Deserialize;

/// One line of what `make_vectors.py` prints. BCH symbols have one bit.
#[derive(Deserialize)]
struct Vector {
    bits: usize,
    distance: usize,
    message: Vec<u16>,
    codeword: Vec<u16>,
    word: Vec<Option<u16>>,
    decoded: Option<Vec<u16>>,
}

fn vectors(wanted: impl Fn(&Vector) -> bool) -> Vec<Vector> {
    let mut vectors: Vec<Vector> = serde_json::from_str(include_str!("vectors.json")).unwrap();
    vectors.retain(wanted);
    assert_eq!(vectors.len(), 12);
    vectors
}

#[test]
fn reed_solomon_agrees() {
    for vector in vectors(|vector| vector.bits > 1) {
        let code = ReedSolomon::new(vector.bits, vector.word.len(), vector.message.len()).unwrap();
        assert_eq!(code.guarantee() + 1, vector.distance);
        assert_eq!(code.encode(&vector.message), vector.codeword);
        assert_eq!(code.decode(&vector.word), vector.decoded);
    }
}

#[test]
fn bch_agrees() {
    let bits = |symbols: &[u16]| {
        symbols
            .iter()
            .map(|&symbol| symbol == 1)
            .collect::<Vec<_>>()
    };
    for vector in vectors(|vector| vector.bits == 1) {
        let code = Bch::new(vector.word.len(), vector.message.len()).unwrap();
        assert_eq!(code.guarantee() + 1, vector.distance);
        assert_eq!(code.encode(&bits(&vector.message)), bits(&vector.codeword));
        let word: Vec<_> = vector
            .word
            .iter()
            .map(|symbol| symbol.map(|symbol| symbol == 1))
            .collect();
        assert_eq!(code.decode(&word), vector.decoded.as_deref().map(bits));
    }
}
