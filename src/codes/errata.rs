//! The one algebraic decoder, behind Reed-Solomon, BCH and the vault's polynomials.

use super::Field;

/// Berlekamp and Massey's algorithm, started from the erasures.
///
/// `syndromes[j]` is the sum of `weight * place^j` over the wrong places. The result has those
/// places and the erased ones as its roots, highest coefficient first, unless there are too many.
pub(super) fn locator(field: &Field, syndromes: &[u16], erased: &[u16]) -> Option<Vec<u16>> {
    if erased.len() > syndromes.len() {
        return None;
    }
    let mut locator = field.with_roots(erased.iter().copied());
    let (mut previous, mut previous_discrepancy, mut gap) = (locator.clone(), 1, 1);
    let mut before = Vec::new();
    for step in erased.len()..syndromes.len() {
        let discrepancy = convolved(field, &locator, &syndromes[..=step]);
        if discrepancy != 0 {
            let degree = locator.len() - 1;
            let grows = 2 * degree <= step + erased.len();
            if grows {
                before.clone_from(&locator);
                locator.resize(step + erased.len() + 2 - degree, 0);
            }
            field.add_multiple(
                &mut locator[gap..],
                &previous,
                field.divide(discrepancy, previous_discrepancy),
            );
            if grows {
                std::mem::swap(&mut previous, &mut before);
                (previous_discrepancy, gap) = (discrepancy, 0);
            }
        }
        gap += 1;
    }
    (2 * (locator.len() - 1) <= syndromes.len() + erased.len()).then_some(locator)
}

/// Corrects `word`, highest power first, to a multiple of the polynomial with roots
/// `a^1 ... a^syndromes.len()`. `syndromes` are the word's values there, with erasures as 0.
pub(super) fn correct(field: &Field, word: &[Option<u16>], syndromes: &[u16]) -> Option<Vec<u16>> {
    let last = word.len() - 1;
    let erased = (0..word.len())
        .filter(|&at| word[at].is_none())
        .map(|at| field.power(last - at));
    let locator = locator(field, syndromes, &erased.collect::<Vec<_>>())?;
    let degree = locator.len() - 1;

    // Chien's search: the locator's value at every power of the generator that the word has.
    let mut values = vec![0; word.len()];
    for (exponent, &coefficient) in locator.iter().rev().enumerate() {
        field.add_progression(&mut values, coefficient, field.power(exponent));
    }
    let roots: Vec<usize> = (0..word.len())
        .filter(|&exponent| values[exponent] == 0)
        .collect();
    if roots.len() != degree {
        return None;
    }

    // Forney's formula. In characteristic 2 a derivative keeps only the odd powers.
    let evaluator: Vec<u16> = (0..degree)
        .map(|at| convolved(field, &locator, &syndromes[..=at]))
        .collect();
    let mut corrected: Vec<u16> = word.iter().map(|symbol| symbol.unwrap_or(0)).collect();
    for exponent in roots {
        let inverse = field.power(field.order() - exponent);
        let slope = field.horner(
            locator[1..].iter().step_by(2).rev(),
            field.multiply(inverse, inverse),
        );
        corrected[last - exponent] ^=
            field.divide(field.horner(evaluator.iter().rev(), inverse), slope);
    }
    Some(corrected)
}

/// The last term of the convolution of `locator` with `syndromes` that needs no later syndrome.
fn convolved(field: &Field, locator: &[u16], syndromes: &[u16]) -> u16 {
    locator
        .iter()
        .zip(syndromes.iter().rev())
        .fold(0, |sum, (&a, &b)| sum ^ field.multiply(a, b))
}

/// `message` followed by the check symbols that make it a multiple of the monic `generator`.
pub(super) fn systematic(field: &Field, generator: &[u16], message: &[u16]) -> Vec<u16> {
    let mut word = message.to_vec();
    word.resize(message.len() + generator.len() - 1, 0);
    for at in 0..message.len() {
        let quotient = word[at];
        field.add_multiple(&mut word[at..], generator, quotient);
    }
    word[..message.len()].copy_from_slice(message);
    word
}
