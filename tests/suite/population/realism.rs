//! The default model against the figures that it was fitted to, on a seed that it was not.

use std::f64::consts::TAU;
use std::sync::Arc;

use irisilo::stats::{Bins, FineHistogram, equal_error_rate};
use irisilo::template::{Metric, Probes, Reference, Template};

use super::{drawn, templates};

const METRICS: [Metric; 2] = [Metric::Hamming, Metric::ModifiedHamming];

/// Each metric's scores for every pair of a probe and a reference.
fn score(probes: &[Template], references: &[Template], scores: &mut [Vec<f64>; 2]) {
    let probes = Probes::rolled(&probes.iter().cloned().map(Arc::new).collect::<Vec<_>>(), 8);
    for reference in references {
        let counts = Reference::new(reference.clone()).count(&probes);
        scores
            .iter_mut()
            .zip(METRICS)
            .for_each(|(scores, metric)| scores.extend(counts.best(metric, 2048, 0)));
    }
}

fn histogram<const N: usize>(scores: &[f64]) -> Bins<N> {
    let mut histogram = Bins::default();
    scores.iter().for_each(|&score| histogram.add(score));
    histogram
}

fn percent_accepted(scores: &[f64], threshold: f64) -> f64 {
    100.0 * scores.iter().filter(|&&score| score <= threshold).count() as f64 / scores.len() as f64
}

#[test]
fn error_rates_and_the_best_stripes_are_those_of_real_eyes() {
    let eyes = templates(&drawn("(eyes: 3000)", 101));
    let (mut genuine, mut impostor) = (Default::default(), Default::default());
    eyes.iter()
        .for_each(|eye| score(&eye[..4], &eye[4..], &mut genuine));
    let firsts: Vec<Template> = eyes.iter().map(|eye| eye[0].clone()).collect();
    firsts
        .chunks(500)
        .for_each(|group| score(&group[..250], &group[250..], &mut impostor));

    let fmr = |metric: usize, threshold| percent_accepted(&impostor[metric], threshold);
    let fnmr = |metric: usize, threshold| 100.0 - percent_accepted(&genuine[metric], threshold);
    let eer = |at: usize| {
        100.0 * equal_error_rate(&histogram(&genuine[at]), &histogram(&impostor[at])).unwrap()
    };
    let got = [
        fmr(0, 0.4),
        fmr(0, 0.431),
        eer(0),
        fnmr(1, 0.4),
        fmr(1, 0.431),
        fnmr(1, 0.431),
        eer(1),
    ];
    for (got, published) in got
        .into_iter()
        .zip([0.1766, 5.0555, 0.1176, 9.2726, 0.1736, 0.9911, 0.5112])
    {
        assert!(
            (1.0 / 1.4..1.4).contains(&(got / published)),
            "{got}% against {published}%"
        );
    }

    let threshold = FineHistogram::threshold_for(&histogram(&impostor[1]), 0.001736);
    let stripes = |cycles: u32| {
        let probe = Template::from_fn(firsts[0].geometry(), |site| {
            let turns = f64::from(cycles) * site.column as f64 / 128.0 - site.plane as f64 / 4.0;
            Some(libm::cos(TAU * turns + 0.1) > 0.0)
        });
        let mut scores = Default::default();
        score(&[probe], &firsts, &mut scores);
        percent_accepted(&scores[1], threshold)
    };
    // On CASIA-IrisV1 they pass 8.7% of the time.
    let best = (8..=13).map(stripes).fold(0.0, f64::max);
    assert!((8.7 / 1.5..8.7 * 1.5).contains(&best), "{best}%");
}
