//! The polynomials of a fuzzy vault: through given points, some of which may be wrong.

use super::{Field, errata};

/// A polynomial over a [`Field`].
#[derive(Clone, Debug)]
pub struct Polynomial {
    field: &'static Field,
    coefficients: Vec<u16>,
}

impl Polynomial {
    /// From its coefficients, highest first, which must lie in the field.
    pub fn new(field: &'static Field, coefficients: Vec<u16>) -> Self {
        Self {
            field,
            coefficients,
        }
    }

    /// Highest first, leading zeros included.
    pub fn coefficients(&self) -> &[u16] {
        &self.coefficients
    }

    /// The value at `x`.
    pub fn at(&self, x: u16) -> u16 {
        self.field.horner(&self.coefficients, x)
    }

    /// The polynomial with one coefficient per point that passes through every `(x, y)`.
    ///
    /// Gives `None` if an `x` repeats or a point lies outside the field.
    pub fn interpolate(field: &'static Field, points: &[(u16, u16)]) -> Option<Self> {
        let points = weighted(field, points)?;
        let vanishing = field.with_roots(points.iter().map(|&(x, _)| x));
        let mut coefficients = vec![0; points.len()];
        for (x, weight) in points {
            // Dividing the vanishing polynomial by this point's factor gives its Lagrange basis.
            let mut quotient = 0;
            for (sum, &term) in coefficients.iter_mut().zip(&vanishing) {
                quotient = field.multiply(quotient, x) ^ term;
                *sum ^= field.multiply(quotient, weight);
            }
        }
        Some(Self {
            field,
            coefficients,
        })
    }

    /// The polynomial with `dimension` coefficients that misses at most `(points - dimension) / 2` points.
    ///
    /// Gives `None` if there is none, an `x` repeats or a point lies outside the field.
    pub fn decode(field: &'static Field, points: &[(u16, u16)], dimension: usize) -> Option<Self> {
        let mut syndromes = vec![0; points.len().checked_sub(dimension)?];
        for (x, weight) in weighted(field, points)? {
            field.add_progression(&mut syndromes, weight, x);
        }
        let locator = errata::locator(field, &syndromes, &[])?;
        let mut right = points.to_vec();
        right.retain(|&(x, _)| field.horner(&locator, x) != 0);
        if points.len() - right.len() != locator.len() - 1 {
            return None;
        }
        Self::interpolate(field, &right[..dimension])
    }
}

/// Each point with its `y` divided by the product of its distances from the others.
fn weighted(field: &Field, points: &[(u16, u16)]) -> Option<Vec<(u16, u16)>> {
    if points
        .iter()
        .any(|&(x, y)| usize::from(x.max(y)) > field.order())
    {
        return None;
    }
    let weigh = |(at, &(x, y)): (usize, &(u16, u16))| {
        let others = points[..at].iter().chain(&points[at + 1..]);
        let distances = field.product(others.map(|&(other, _)| x ^ other));
        (distances != 0).then(|| (x, field.divide(y, distances)))
    };
    points.iter().enumerate().map(weigh).collect()
}
