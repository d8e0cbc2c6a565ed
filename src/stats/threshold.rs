//! The threshold that gives a false match rate.

const STEPS: f64 = 1e6;

/// The largest threshold of six decimals, from 0 to 1, that accepts at most the share `rate` of
/// `scores`; and the share that it does accept, which is higher only if too many scores are 0.
pub fn threshold_for(scores: &mut [f64], rate: f64) -> (f64, f64) {
    let total = scores.len() as f64;
    let nearest = (rate * total).round();
    let allowed = if nearest / total <= rate {
        nearest
    } else {
        nearest - 1.0
    } as usize;
    let threshold = if allowed < scores.len() {
        let first_refused = scores
            .select_nth_unstable_by(allowed, f64::total_cmp)
            .1
            .min(2.0);
        let step = (first_refused * STEPS).round();
        ((if step / STEPS < first_refused {
            step
        } else {
            step - 1.0
        }) / STEPS)
            .clamp(0.0, 1.0)
    } else {
        1.0
    };
    let accepted = scores.iter().filter(|&&score| score <= threshold).count();
    (threshold, accepted as f64 / total.max(1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_threshold_stops_just_short_of_the_first_score_too_many() {
        let scores = [
            0.46,
            0.1,
            0.45,
            0.45,
            0.47,
            0.48,
            0.49,
            0.5,
            0.5,
            f64::INFINITY,
        ];
        let at = |rate| threshold_for(&mut scores.clone(), rate);
        assert_eq!(at(0.0), (0.099999, 0.0));
        assert_eq!(at(0.001), (0.099999, 0.0));
        assert_eq!(at(0.1), (0.449999, 0.1));
        assert_eq!(
            at(0.2),
            (0.449999, 0.1),
            "tied scores pass together or not at all"
        );
        assert_eq!(at(0.3), (0.459999, 0.3));
        assert_eq!(at(0.9), (1.0, 0.9));
        assert_eq!(at(1.0), (1.0, 0.9));
    }
}
