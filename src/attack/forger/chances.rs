//! From real scores to a chance of passing that does not hang on a few lucky references.
//!
//! A count of passes is too noisy to steer by, and is often 0. So a normal curve is fitted to the
//! best scores, and each score is drawn towards its mean and blurred by as much as that took away.
//! A near miss then counts for something, and scores that really are normal keep their rate.

use super::normal::tail;

/// The share of the scores that the curve is fitted to.
const FITTED: f64 = 0.2;
/// Where that share of a standard normal curve begins, and the mean by which all of it passes there.
const EDGE: f64 = 0.8416;
const MEAN_EXCESS: f64 = 0.1116;
/// However far out the threshold is, the scores that count most lie within so many deviations.
const WELL_SAMPLED: f64 = 1.6;
/// The most of a score's deviation that is kept.
const MOST_KEPT: f64 = 0.9;

/// For each score, the chance that one like it is at most `threshold`. An infinite one has none.
pub fn chances(scores: &[f64], threshold: f64) -> Vec<f64> {
    let Some((mean, deviation)) = fit(scores) else {
        let passes = |&score: &f64| f64::from(u8::from(score <= threshold));
        return scores.iter().map(passes).collect();
    };
    let hurdle = (mean - threshold) / deviation;
    let kept = (WELL_SAMPLED / hurdle.abs()).min(MOST_KEPT);
    let blur = (1.0 - kept * kept).sqrt();
    let chance = |&score: &f64| match score.is_finite() {
        true => tail((hurdle - kept * (mean - score) / deviation) / blur),
        false => 0.0,
    };
    scores.iter().map(chance).collect()
}

/// The mean and deviation of a normal curve with the same lower tail, unless the best scores are all equal.
fn fit(scores: &[f64]) -> Option<(f64, f64)> {
    let mut finite = scores.to_vec();
    finite.retain(|score| score.is_finite());
    let count = finite.len();
    if count == 0 {
        return None;
    }
    let (_, &mut edge, _) =
        finite.select_nth_unstable_by((FITTED * count as f64) as usize, f64::total_cmp);
    let excess: f64 = scores.iter().map(|score| (edge - score).max(0.0)).sum();
    let deviation = excess / count as f64 / MEAN_EXCESS;
    (deviation > 0.0).then_some((edge + EDGE * deviation, deviation))
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{ContinuousCDF, Normal};

    use super::*;

    #[test]
    fn normal_scores_keep_their_rate_even_where_none_passes() {
        let curve = Normal::new(0.5, 0.02).unwrap();
        let quantile = |at: u16| curve.inverse_cdf((f64::from(at) + 0.5) / 1000.0);
        let scores: Vec<f64> = (0..1000).map(quantile).collect();
        for threshold in [0.5, 0.46, 0.42] {
            let rate = chances(&scores, threshold).iter().sum::<f64>() / 1000.0;
            assert!((rate / curve.cdf(threshold) - 1.0).abs() < 0.1, "{rate}");
        }
    }

    #[test]
    fn equal_scores_are_counted_and_infinite_ones_never_pass() {
        assert_eq!(chances(&[0.3, 0.3, f64::INFINITY], 0.3), [1.0, 1.0, 0.0]);
        assert_eq!(chances(&[0.3, 0.3], 0.29), [0.0; 2]);
        assert_eq!(chances(&[f64::INFINITY], 0.3), [0.0]);
    }
}
