//! Synthetic eyes, their statistics, and the fit of the model to templates.

mod fit;
mod realism;
mod statistics;
mod synthetic;

use std::sync::Arc;

use irisilo::population::{Eye, Gallery, Population, Synthetic};
use irisilo::template::Template;

fn model(ron: &str) -> Synthetic {
    ron::from_str(ron).unwrap()
}

fn drawn(ron: &str, seed: u64) -> Population {
    let model = model(ron);
    model.validate().unwrap();
    Population::synthetic(&model, seed)
}

fn loaded(eyes: Vec<Vec<Template>>) -> Population {
    let geometry = eyes[0][0].geometry();
    let eye = |(at, templates): (usize, Vec<Template>)| Eye {
        name: format!("{at:03}"),
        captures: templates.into_iter().map(Into::into).collect(),
    };
    Population::loaded(Arc::new(Gallery {
        geometry,
        eyes: eyes.into_iter().enumerate().map(eye).collect(),
    }))
}

fn templates(population: &Population) -> Vec<Vec<Template>> {
    let eye = |eye| {
        population
            .eye(eye)
            .into_iter()
            .map(|capture| capture.template)
            .collect()
    };
    (0..population.eyes()).map(eye).collect()
}

#[track_caller]
fn assert_near(got: f64, expected: f64, tolerance: f64) {
    assert!(
        (got - expected).abs() <= tolerance,
        "{got} is not within {tolerance} of {expected}"
    );
}
