use irisilo::population::Statistics;
use irisilo::random::stream;
use irisilo::template::{Bits, Geometry, Metric, Template};

use super::{assert_near, drawn, loaded, templates};

#[test]
fn distances_are_those_of_every_pair() {
    let eyes = templates(&drawn("(eyes: 90, captures: 3, rows: 2, columns: 32)", 1));
    let all = eyes.concat();
    let (mut genuine, mut impostor) = (Vec::new(), Vec::new());
    for (a, b) in (0..all.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
        let scores = if a / 3 == b / 3 {
            &mut genuine
        } else {
            &mut impostor
        };
        scores.push(all[a].compare(&all[b], 2, Metric::Hamming).unwrap().score);
    }
    let statistics = Statistics::of(&loaded(eyes), 2);
    for (got, scores) in [
        (statistics.genuine.unwrap(), genuine),
        (statistics.impostor.unwrap(), impostor),
    ] {
        let mean_of =
            |power| scores.iter().map(|score| score.powi(power)).sum::<f64>() / scores.len() as f64;
        assert_eq!(got.count, scores.len());
        assert_near(got.mean, mean_of(1), 1e-9);
        assert_near(
            got.deviation,
            (mean_of(2) - mean_of(1).powi(2)).sqrt(),
            1e-9,
        );
    }
}

#[test]
fn fair_coins_have_one_degree_of_freedom_each() {
    let (geometry, random) = (
        Geometry::new(2, 4, 50).unwrap(),
        &mut stream(1, "coins", &[]),
    );
    let mut coins = || Template::new(geometry, Bits::random(400, random), Bits::ones(400));
    let statistics = Statistics::of(
        &loaded((0..150).map(|_| vec![coins(), coins()]).collect()),
        3,
    );
    assert_near(statistics.degrees_of_freedom.unwrap(), 400.0, 10.0);
    assert_near(statistics.eer.unwrap(), 0.5, 0.1);
}

#[test]
fn correlations_of_stripes_are_exact_and_ignore_masked_bits() {
    let stripes = Template::from_fn(Geometry::new(2, 4, 16).unwrap(), |site| {
        (site.row < 3).then_some(((site.column + 8 - 2 * site.plane) % 8 < 4) == (site.row == 1))
    });
    let statistics = Statistics::of(&loaded(vec![vec![stripes]]), 8);
    assert_eq!(
        statistics.along_rows,
        [0.5, 0.0, -0.5, -1.0, -0.5, 0.0, 0.5, 1.0]
    );
    assert_eq!(statistics.across_rows, [-1.0, 1.0]);
    assert_eq!(statistics.between_planes, [0.0, 0.5, 1.0, 0.5, 0.0, -0.5]);
    assert_eq!(statistics.valid_by_row, [1.0, 1.0, 1.0, 0.0]);
}

#[test]
fn what_cannot_be_measured_is_absent() {
    let blank = Template::blank(Geometry::new(1, 1, 1).unwrap());
    let cases = [
        (drawn("(eyes: 1)", 1), true, false),
        (drawn("(eyes: 3, captures: 1)", 1), false, true),
        (drawn("(eyes: 1)", 1).split(0, 1).1, false, false),
        (loaded(vec![vec![blank.clone(), blank]]), false, false),
    ];
    for (population, genuine, impostor) in cases {
        let statistics = Statistics::of(&population, usize::MAX);
        assert_eq!(
            (statistics.genuine.is_some(), statistics.impostor.is_some()),
            (genuine, impostor)
        );
        assert_eq!(statistics.eer, None);
        assert!(!statistics.to_string().contains("NaN"));
    }
}

#[test]
fn a_large_population_is_sampled_and_says_so() {
    let statistics = Statistics::of(
        &drawn("(eyes: 10000000, captures: 100, rows: 2, columns: 32)", 1),
        1,
    );
    assert_eq!(
        (statistics.captures, statistics.sampled_captures),
        (1_000_000_000, 4_096)
    );
    assert!(
        statistics
            .to_string()
            .contains("10000000, of which 256 were measured")
    );
}
