//! An attack of your own, called by name from a scenario: `cargo run --release --example own_attack`.

use irisilo::attack::{Attack, Public, Registry, Target};
use irisilo::random::Random;
use irisilo::scenario::{Error, Options, Results, Scenario};
use irisilo::template::{Capture, Template};

/// Gives each unknown bit the value of the nearest known one in its row, if there is one within `reach`.
#[derive(serde::Deserialize)]
struct Smear {
    reach: isize,
}

impl Attack for Smear {
    fn forge(&self, _: &Public, target: &Target, attempts: usize, _: &mut Random) -> Vec<Capture> {
        let known = target.known();
        let widen =
            |probe: Template, by: isize| probe.over(&known.rolled(by)).over(&known.rolled(-by));
        vec![(1..=self.reach).fold(known.clone(), widen).into(); attempts]
    }
}

const SCENARIO: &str = r#"Scenario(
    title: "Smearing a leak",
    population: Synthetic(eyes: 60, captures: 2),
    schemes: [Split(division: RDispersion, silos: 8)],
    rules: [Rule(metric: ModifiedHamming, threshold: 0.431)],
    steps: [
        Enrol(),
        Leak(from: AnySilos(1)),
        Attack(label: "bare", method: Occlusion()),
        Attack(label: "smeared", method: Custom(name: "smear", params: (reach: 1))),
    ],
)"#;

pub(crate) fn study() -> Result<Results, Error> {
    let registry = Registry::default().with::<Smear>("smear");
    Scenario::parse(SCENARIO)?.run(&Options {
        registry,
        ..Options::default()
    })
}

fn main() -> Result<(), Error> {
    print!("{}", irisilo::report::table(&study()?));
    Ok(())
}
