//! What the tests of other modules build on, and scores of counts that can't be true.

use std::sync::Arc;

use rand::RngExt;

use super::*;
use crate::population::{Population, PublicEyes, Synthetic};
use crate::random::Random;
use crate::template::{Bits, Count, Counts, Geometry, Metric, Template};

/// With no defences and no public eyes.
pub(crate) fn setting(geometry: Geometry, max_shift: usize) -> Setting {
    let nobody = Population::synthetic(&Synthetic::default(), 0)
        .split(0, 0)
        .1;
    let public = Arc::new(PublicEyes::new(nobody, 0));
    Setting {
        geometry,
        max_shift,
        fewest_captures: 1,
        has_responses: false,
        defences: Defences::default(),
        public,
    }
}

/// With no layer.
pub(crate) fn pipeline(geometry: Geometry, max_shift: usize) -> Pipeline {
    Assembly::new(setting(geometry, max_shift))
        .finish()
        .unwrap()
}

pub(crate) fn random_template(geometry: Geometry, random: &mut Random) -> Template {
    let code = Bits::random(geometry.bits(), random);
    Template::new(
        geometry,
        code,
        Bits::from_fn(geometry.bits(), |_| random.random_bool(0.8)),
    )
}

#[test]
fn impossible_counts_score_zero_or_infinity() {
    let scheme = pipeline(Geometry::new(2, 8, 128).unwrap(), 0);
    let cases = [
        (0, u32::MAX, 0.0),
        (0, 2049, 0.0),
        (512, 2048, 0.25),
        (2048, 2048, 1.0),
        (2049, 2048, f64::INFINITY),
        (u32::MAX, 1, f64::INFINITY),
        (u32::MAX, u32::MAX, f64::INFINITY),
    ];
    let rules = [
        Metric::ModifiedHamming,
        Metric::Hamming,
        Metric::OpenIris,
        Metric::Daugman,
    ]
    .map(|metric| Rule {
        metric,
        threshold: 0.3,
    });
    // Small and large batches are held in different forms.
    for probes in [cases.len(), 100 * cases.len()] {
        let counts = Counts::from_fn(probes, 3, |probe, _| {
            let (differing, valid, _) = cases[probe % cases.len()];
            Count { differing, valid }
        });
        let scores = scheme.score(&Comparison::Counted(Counts::sum(&[&counts])), None, &rules);
        for probe in 0..probes {
            assert_eq!(
                scores.under(Metric::ModifiedHamming)[probe],
                cases[probe % cases.len()].2
            );
            for rule in rules {
                let score = scores.under(rule.metric)[probe];
                let unchecked = rule.metric.score(counts.get(probe, 0), 2048).unwrap();
                assert!((0.0..=1.0).contains(&score) || score == f64::INFINITY);
                assert_eq!(rule.accepts(score), rule.accepts(unchecked));
            }
        }
    }
}
