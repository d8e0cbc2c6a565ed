use irisilo::codes::{Field, Polynomial, ReedSolomon};
use irisilo::random::{Random, stream};
use rand::RngExt;

use super::{cost, damaged, shuffled, spend};

fn symbols(count: usize, field: &Field, random: &mut Random) -> Vec<u16> {
    (0..count)
        .map(|_| random.random_range(0..=field.order() as u16))
        .collect()
}

#[test]
fn fields_multiply_as_polynomials_do() {
    let moduli = [
        7, 11, 19, 37, 67, 131, 285, 529, 1033, 2053, 4179, 8219, 16_427, 32_771, 65_581_u32,
    ];
    let random = &mut stream(1, "field", &[]);
    for (bits, modulus) in (2..).zip(moduli) {
        let field = Field::new(bits).unwrap();
        for &[a, b] in symbols(1_000, field, random).as_chunks().0 {
            let product = (0..bits).rev().fold(0, |sum: u32, at| {
                (sum << 1) ^ ((sum >> (bits - 1)) * modulus) ^ u32::from(a * (b >> at & 1))
            });
            assert_eq!(u32::from(field.multiply(a, b)), product);
            assert!(b == 0 || field.divide(product as u16, b) == a);
        }
    }
}

#[test]
fn reed_solomon_corrects_within_its_guarantee_and_never_strays_beyond_it() {
    let random = &mut stream(1, "reed-solomon", &[]);
    let (mut rejected, mut mistaken) = (0, 0);
    for _ in 0..4_000 {
        let field = Field::new(random.random_range(2..=16)).unwrap();
        let length = random.random_range(1..=field.order().min(60));
        let code = ReedSolomon::new(field.bits(), length, random.random_range(1..=length)).unwrap();
        let message = symbols(code.dimension(), field, random);
        let (codeword, places) = (code.encode(&message), shuffled(length, random));
        let (within, beyond) = (
            spend(code.guarantee(), random),
            spend(length.min(code.guarantee() + 3), random),
        );
        let mut spoil = |symbol| symbol ^ random.random_range(1..=field.order() as u16);
        assert_eq!(
            code.decode(&damaged(&codeword, &places, within, &mut spoil)),
            Some(message)
        );
        let word = damaged(&codeword, &places, beyond, spoil);
        match code.decode(&word) {
            Some(other) => {
                assert!(cost(&code.encode(&other), &word) <= code.guarantee());
                mistaken += 1;
            }
            None => rejected += 1,
        }
    }
    assert!(rejected > 0 && mistaken > 0);
}

#[test]
fn a_vault_polynomial_is_found_among_as_much_chaff_as_is_possible_and_no_more() {
    let random = &mut stream(1, "vault", &[]);
    for trial in 0..1_000 {
        let field = Field::new([4, 16][trial % 2]).unwrap();
        let count = random.random_range(1..=field.order().min(60) + 1);
        let dimension = random.random_range(1..=count);
        let secret = Polynomial::new(field, symbols(dimension, field, random));
        let xs = shuffled(count, random)
            .into_iter()
            .map(|x| field.multiply(x as u16, field.order() as u16));
        let mut points: Vec<_> = xs.map(|x| (x, secret.at(x))).collect();
        let through = Polynomial::interpolate(field, &points[..dimension]).unwrap();
        assert_eq!(through.coefficients(), secret.coefficients());

        let most = (count - dimension) / 2;
        points[..most]
            .iter_mut()
            .for_each(|(_, y)| *y ^= random.random_range(1..=field.order() as u16));
        assert_eq!(
            Polynomial::decode(field, &points, dimension)
                .unwrap()
                .coefficients(),
            secret.coefficients()
        );
        points[most].1 ^= 1;
        if let Some(other) = Polynomial::decode(field, &points, dimension) {
            assert!(points.iter().filter(|&&(x, y)| other.at(x) != y).count() <= most);
        }
    }
}

#[test]
fn damaged_input_is_rejected() {
    let (field, code) = (Field::new(3).unwrap(), ReedSolomon::new(3, 4, 2).unwrap());
    assert_eq!(code.decode(&[Some(0), Some(0), Some(0), Some(8)]), None);
    assert_eq!(code.decode(&[Some(0); 3]), None);
    for points in [&[(1, 2), (1, 2)][..], &[(1, 2), (8, 0)], &[(1, 8), (2, 0)]] {
        assert!(Polynomial::interpolate(field, points).is_none());
        assert!(Polynomial::decode(field, points, 2).is_none());
    }
    assert!(Polynomial::decode(field, &[(1, 2)], 2).is_none());
}
