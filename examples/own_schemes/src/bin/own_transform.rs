//! A transform of your own: `cargo run --release -p own-schemes --bin own_transform`.

use irisilo::attack::Registry;
use irisilo::scenario::{Error, Options, Scenario};
use irisilo::template::{Capture, Geometry, Site, Template};
use irisilo::transform::{Assembly, DesignError, Distort, Secret, Transform};
use rand::RngExt;

/// Turns each row by a secret number of columns and XORs the rows in pairs, so that half of the bits are lost for good.
#[derive(serde::Deserialize)]
struct FoldRows {}

/// The layer that it adds, which knows the shape of its result.
struct Folded(Geometry);

impl Transform for FoldRows {
    fn add_to(&self, assembly: Assembly) -> Result<Assembly, DesignError> {
        let captured = assembly.geometry();
        let folded = Geometry::new(captured.planes(), captured.rows() / 2, captured.columns())?;
        assembly.distort("fold rows", Folded(folded))
    }
}

impl Distort for Folded {
    fn geometry(&self) -> Geometry {
        self.0
    }

    fn reference(&self, Capture { template, .. }: &Capture, token: Secret) -> Template {
        let (mut random, columns) = (token.stream("turns", 0), self.0.columns());
        let turns: Vec<u32> = (0..2 * self.0.rows()).map(|_| random.random()).collect();
        let turned = |site: Site, row: usize| {
            let column = (site.column + turns[row] as usize % columns) % columns;
            template.get(template.geometry().index(Site {
                row,
                column,
                ..site
            }))
        };
        Template::from_fn(self.0, |site| {
            Some(turned(site, site.row)? ^ turned(site, site.row + self.0.rows())?)
        })
    }
}

const SCENARIO: &str = r#"Scenario(
    title: "Losing half of the bits is no protection",
    population: Synthetic(eyes: 24, captures: 3, public_eyes: 24),
    schemes: [Custom(name: "fold rows", then: Split(division: Block, silos: 2))],
    rules: [Rule(fmr: 0.01)],
    steps: [Enrol(), Genuine(label: "genuine"), Leak(from: AllSilos), Attack(label: "inverted", method: Invert(guesses: 500))],
    expect: [Rate(label: "genuine", at_least: 0.5), Rate(label: "inverted", at_least: 0.9)],
)"#;

fn main() -> Result<(), Error> {
    let registry = Registry::default().with_transform::<FoldRows>("fold rows");
    let results = Scenario::parse(SCENARIO)?.run(&Options {
        registry,
        ..Options::default()
    })?;
    print!("{}", irisilo::report::table(&results));
    assert!(results.passed);
    Ok(())
}
