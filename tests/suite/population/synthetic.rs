use std::collections::BTreeSet;
use std::f64::consts::PI;

use irisilo::population::{Population, Statistics, Synthetic};
use irisilo::template::Metric;
use xxhash_rust::xxh3::xxh3_64;

use super::{assert_near, drawn, loaded, model, templates};

#[test]
fn a_capture_depends_on_the_seed_the_eye_and_its_number_alone() {
    let capture = drawn("(eyes: 4, captures: 3)", 1).capture(3, 2);
    assert_eq!(drawn("(eyes: 900, captures: 9)", 1).eye(3)[2], capture);
    for (seed, eye, number) in [(2, 3, 2), (1, 2, 2), (1, 3, 1), (1, 2, 3)] {
        assert_ne!(drawn("()", seed).capture(eye, number), capture);
    }
}

#[test]
fn captures_are_the_same_on_every_machine() {
    let capture = drawn("(planes: 3, rows: 5, columns: 77)", 1).capture(2, 3);
    let mut bytes: Vec<u8> = capture
        .response
        .unwrap()
        .iter()
        .flat_map(|value| value.to_le_bytes())
        .collect();
    bytes.extend(capture.template.mask().iter().map(u8::from));
    assert_eq!(xxh3_64(&bytes), 3_781_825_107_953_147_385);
}

#[test]
fn every_geometry_has_balanced_bits_that_follow_the_responses_and_the_stated_occlusion() {
    for (planes, rows, columns) in [
        (1, 1, 1),
        (2, 1, 2),
        (2, 2, 16),
        (3, 5, 33),
        (4, 16, 64),
        (9, 3, 7),
    ] {
        let population = drawn(
            &format!("(planes: {planes}, rows: {rows}, columns: {columns}, eyes: 500)"),
            1,
        );
        let geometry = population.geometry();
        let (mut ones, mut valid) = (vec![0; planes], 0);
        for capture in (0..500).map(|eye| population.capture(eye, 0)) {
            let signs = capture
                .response
                .unwrap()
                .iter()
                .map(|&value| value > 0.0)
                .collect();
            assert_eq!(capture.template.code(), &signs);
            capture
                .template
                .code()
                .indices()
                .for_each(|at| ones[geometry.site(at).plane] += 1);
            valid += capture.template.mask().count_ones();
        }
        ones.iter().for_each(|&ones| {
            assert_near(f64::from(ones) / (500 * rows * columns) as f64, 0.5, 0.08)
        });
        if columns >= 16 {
            assert_near(valid as f64 / (500 * geometry.bits()) as f64, 0.82, 0.03);
        }
    }
}

#[test]
fn noise_sets_the_genuine_distance_as_theory_says() {
    for noise in [0.0, 0.07, 0.22, 0.8] {
        let population = drawn(
            &format!("(eyes: 30, noise: {noise:?}, noise_spread: 0.0, occlusion: 0.0)"),
            1,
        );
        let statistics = Statistics::of(&population, 8);
        assert_near(
            statistics.genuine.unwrap().mean,
            libm::acos(1.0 / (1.0 + noise * noise)) / PI,
            0.005,
        );
        assert_eq!(statistics.valid.unwrap().mean, 1.0);
    }
}

#[test]
fn heavy_occlusion_is_not_lost_in_rows_that_are_already_full() {
    for occlusion in [0.9, 1.0] {
        let population = drawn(
            &format!("(occlusion: {occlusion:?}, occlusion_spread: 0.0, max_occlusion: 1.0)"),
            1,
        );
        assert_near(
            population.capture(0, 0).template.mask().count_ones() as f64 / 2048.0,
            1.0 - occlusion,
            0.005,
        );
    }
}

#[test]
fn a_larger_template_samples_the_same_eyes_more_finely() {
    let coarse = Statistics::of(&drawn("(eyes: 100, captures: 2)", 1), 8);
    let population = drawn("(eyes: 100, captures: 2, rows: 61, columns: 360)", 1);
    let fine = Statistics::of(&population, 8);
    assert_near(
        fine.genuine.unwrap().mean,
        coarse.genuine.unwrap().mean,
        0.01,
    );
    let gain = fine.degrees_of_freedom.unwrap() / coarse.degrees_of_freedom.unwrap();
    assert!(
        (1.0..2.5).contains(&gain),
        "21 times the bits gave {gain} times the freedom"
    );
    let shift = |eye: &Vec<irisilo::template::Template>| {
        eye[0].compare(&eye[1], 20, Metric::Hamming).unwrap().shift
    };
    let shifts: Vec<isize> = templates(&population).iter().map(shift).collect();
    assert!(shifts.iter().filter(|shift| shift.abs() > 8).count() <= 1);
    assert!(shifts.iter().any(|shift| shift.abs() > 4));
}

#[test]
fn public_eyes_are_other_eyes_however_many_are_enrolled() {
    let (enrolled, public) = drawn("(eyes: 20, captures: 1)", 1).split(30, 1);
    assert_eq!(
        templates(&enrolled),
        templates(&drawn("(eyes: 20, captures: 1)", 1))
    );
    assert_eq!(
        templates(&public),
        templates(&drawn("(eyes: 5, captures: 1)", 1).split(30, 1).1)
    );
    assert_eq!(public.eyes(), 30);
    for (a, b) in templates(&enrolled).iter().zip(templates(&public)) {
        assert!(a[0].compare(&b[0], 8, Metric::Hamming).unwrap().score > 0.39);
    }
}

#[test]
fn loaded_eyes_are_split_by_the_seed_and_none_is_lost_or_shared() {
    let all = templates(&drawn("(eyes: 20, captures: 2)", 1));
    let population = loaded(all.clone());
    assert!(!population.has_responses() && !population.is_synthetic());
    let names = |part: &Population| {
        (0..part.eyes())
            .map(|eye| part.name(eye))
            .collect::<BTreeSet<_>>()
    };
    let (enrolled, public) = population.split(7, 1);
    assert_eq!((enrolled.eyes(), public.eyes()), (13, 7));
    assert_eq!(&names(&enrolled) | &names(&public), names(&population));
    assert_ne!(names(&population.split(7, 2).1), names(&public));
    assert_eq!(
        public.capture(6, 1).template,
        all[public.name(6).parse::<usize>().unwrap()][1]
    );
    assert_eq!(population.split(99, 1).0.eyes(), 0);
}

#[test]
fn every_parameter_is_checked() {
    let fields = serde_json::to_value(Synthetic {
        public_eyes: Some(1),
        ..Synthetic::default()
    })
    .unwrap();
    for (field, default) in fields.as_object().unwrap() {
        let bad = if default.is_f64() {
            &["NaN", "inf", "-0.1"][..]
        } else {
            &["99999999999"]
        };
        for value in bad {
            let model = model(&format!("#![enable(implicit_some)] ({field}: {value})"));
            assert_eq!(model.validate().unwrap_err().field(), field);
        }
    }
    assert_eq!(
        model("(eyes: 0)").validate().unwrap_err().to_string(),
        "`eyes` is 0, but must be from 1 to 10000000"
    );
    assert!(model("(rows: 4000, columns: 4000)").validate().is_err());
    assert!(
        model("(occlusion: 0.7)")
            .validate()
            .unwrap_err()
            .to_string()
            .contains("max_occlusion")
    );
}

#[test]
fn narrow_templates_have_the_stated_occlusion() {
    for columns in 1..16 {
        let population = drawn(
            &format!("(planes: 1, rows: 64, columns: {columns}, eyes: 300)"),
            1,
        );
        let valid: usize = (0..300)
            .map(|eye| population.capture(eye, 0).template.mask().count_ones())
            .sum();
        assert_near(valid as f64 / (300 * 64 * columns) as f64, 0.82, 0.03);
    }
}
