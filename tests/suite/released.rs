//! What a release stored must open in every later one. Never make these fixtures again: add new ones.

use std::path::Path;

use irisilo::archive::{Replay, replay};
use irisilo::population::{LoadOptions, load};
use irisilo::scenario::{Options, Results};
use irisilo::template::Metric;

const RELEASED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/released/0.1.0");

/// This also pins the digest, and with it every random draw that the scenario makes.
#[test]
fn a_saved_run_opens_and_replays() {
    let folder = Path::new(RELEASED).join("run");
    let saved: Results =
        serde_json::from_str(&std::fs::read_to_string(folder.join("results.json")).unwrap())
            .unwrap();
    assert_eq!((saved.rows.len(), saved.rows[0].trials), (12, 10));
    match replay(&folder, &Options::default()).unwrap() {
        Replay::Confirmed { digest } => assert_eq!(digest, saved.digest),
        other => assert!(
            matches!(
                other,
                Replay::Differs {
                    other_version: Some(_),
                    scenario_changed: false,
                    ..
                }
            ),
            "{other}"
        ),
    }
}

#[test]
fn saved_templates_open_whole() {
    let eyes = load(
        &Path::new(RELEASED).join("eyes.npz"),
        &LoadOptions::default(),
        &|_, _| {},
    )
    .unwrap()
    .gallery
    .eyes;
    let [first, second] = &eyes[1].captures[..] else {
        panic!("two captures")
    };
    let best = second
        .template
        .compare(&first.template, 2, Metric::Hamming)
        .unwrap();
    assert_eq!(
        (
            eyes.len(),
            eyes[1].name.as_str(),
            best.count.differing,
            best.count.valid
        ),
        (2, "eye-1", 69, 248)
    );
    assert_eq!(
        first.response.as_ref().map(|response| response.len()),
        Some(256)
    );
}
