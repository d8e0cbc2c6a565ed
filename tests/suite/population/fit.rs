use irisilo::population::{Population, Statistics, Synthetic, fit};
use irisilo::template::{Geometry, Template};

use super::{assert_near, drawn, loaded, model, templates};

#[test]
fn known_parameters_are_recovered_from_templates_alone() {
    let truth = "(eyes: 600, captures: 6, rows: 16, columns: 96, noise: 0.45, occlusion: 0.12, rotation: 5.0, \
        cycles: 13.0, cycles_spread: 0.1, sigma_on_f: 0.62, row_correlation: 0.5, noise_spread: 0.3, noise_per_eye: 0.75, \
        occlusion_spread: 0.4, occlusion_per_eye: 0.3, upper_lid: 0.65)";
    let fitted = fit(&loaded(templates(&drawn(truth, 5))));
    assert_eq!(
        (fitted.eyes, fitted.captures, fitted.rows, fitted.columns),
        (600, 6, 16, 96)
    );
    assert_near(fitted.noise, 0.45, 0.025);
    assert_near(fitted.occlusion, 0.12, 0.01);
    assert_near(fitted.rotation, 5.0, 0.3);
    assert_near(fitted.cycles, 13.0, 0.3);
    assert_near(fitted.cycles_spread, 0.1, 0.015);
    assert_near(fitted.sigma_on_f, 0.62, 0.021);
    assert_near(fitted.row_correlation, 0.5, 0.02);
    assert_near(fitted.noise_spread, 0.3, 0.03);
    assert_near(fitted.noise_per_eye, 0.75, 0.08);
    assert_near(fitted.occlusion_spread, 0.4, 0.04);
    assert_near(fitted.occlusion_per_eye, 0.3, 0.08);
    assert_near(fitted.upper_lid, 0.65, 0.02);

    let line = fitted.to_string();
    assert!(
        line.starts_with("Synthetic(eyes: 600, captures: 6, planes: 2,") && !line.contains('\n'),
        "{line}"
    );
    assert_eq!(model(&line), fitted);
}

#[test]
fn degenerate_templates_give_a_valid_model() {
    for (planes, rows, columns) in [(1, 1, 1), (2, 2, 3), (2, 2, 16), (70, 1, 4)] {
        let geometry = Geometry::new(planes, rows, columns).unwrap();
        for bit in [None, Some(true)] {
            let flat = Template::from_fn(geometry, |_| bit);
            let fitted = fit(&loaded(vec![vec![flat.clone(), flat]]));
            assert_eq!(fitted.validate(), Ok(()));
            assert_eq!(fitted.occlusion == 0.0, bit.is_some());
        }
    }
}

#[test]
fn one_capture_an_eye_says_nothing_about_noise() {
    let fitted = fit(&drawn(
        "(eyes: 50, captures: 1, noise: 0.1, rotation: 9.0, rows: 2)",
        1,
    ));
    assert_eq!(
        (fitted.noise, fitted.rotation),
        (Synthetic::default().noise, Synthetic::default().rotation)
    );
}

#[test]
fn eyes_that_are_more_alike_than_their_filter_suggests_keep_their_degrees_of_freedom() {
    let mut eyes = templates(&drawn("(eyes: 300, captures: 2)", 1));
    for template in eyes.iter_mut().flatten() {
        // The outer two rows repeat the inner two, which no neighbouring bits show.
        for at in (0..2048).filter(|at| at % 8 >= 6) {
            template.set(at, template.get(at).and(template.get(at - 6)));
        }
    }
    let population = loaded(eyes);
    let freedom =
        |population: &Population| Statistics::of(population, 0).degrees_of_freedom.unwrap();
    assert_near(
        freedom(&Population::synthetic(&fit(&population), 2)) / freedom(&population),
        1.0,
        0.06,
    );
}
