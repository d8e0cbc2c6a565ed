//! What numbers that are stored in rising order show of each other's bits that didn't leak.

/// For each number, given as its known bits with the lowest first: the chance of each value below `values`.
pub fn chances(numbers: &[&[Option<bool>]], values: usize) -> Vec<Vec<f64>> {
    let fits = |bits: &[Option<bool>], value: usize| {
        let mut bits = bits.iter().enumerate();
        bits.all(|(at, bit)| bit.is_none_or(|bit| bit == (value >> at & 1 == 1)))
    };
    let fitting: Vec<Vec<bool>> = (numbers.iter())
        .map(|bits| (0..values).map(|value| fits(bits, value)).collect())
        .collect();
    let reversed = |values: &Vec<bool>| values.iter().rev().copied().collect();
    let below = rising_ways(&fitting);
    let above = rising_ways(&fitting.iter().rev().map(reversed).collect::<Vec<_>>());
    let both = |(below, above): (&Vec<f64>, &Vec<f64>)| {
        normalised(
            below
                .iter()
                .zip(above.iter().rev())
                .map(|(a, b)| a * b)
                .collect(),
        )
    };
    below.iter().zip(above.iter().rev()).map(both).collect()
}

/// For each number and value that fits it: in proportion to the ways in which the numbers before it can rise to it.
fn rising_ways(fitting: &[Vec<bool>]) -> Vec<Vec<f64>> {
    let mut ways: Vec<Vec<f64>> = Vec::new();
    for values in fitting {
        let mut lower = f64::from(u8::from(ways.is_empty()));
        let each = values.iter().enumerate().map(|(value, &fits)| {
            let here = if fits { lower } else { 0.0 };
            lower += ways.last().map_or(0.0, |last| last[value]);
            here
        });
        ways.push(normalised(each.collect()));
    }
    ways
}

fn normalised(weights: Vec<f64>) -> Vec<f64> {
    let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    weights.into_iter().map(|weight| weight / total).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn order_settles_what_it_can() {
        // 1 or 3, then anything, then 4 or 5: (1, 2, 4), (1, 3, 4), (1, 2..=4, 5) or (3, 4, 5).
        let first = [Some(true), None, Some(false)];
        let last = [None, Some(false), Some(true)];
        let chances = chances(&[&first, &[None; 3], &last], 8);
        let sixths =
            |at: usize| Vec::from_iter(chances[at].iter().map(|each| (6.0 * each).round() as u8));
        assert_eq!(sixths(0), [0, 5, 0, 1, 0, 0, 0, 0]);
        assert_eq!(sixths(1), [0, 0, 2, 2, 2, 0, 0, 0]);
        assert_eq!(sixths(2), [0, 0, 0, 0, 2, 4, 0, 0]);
    }
}
