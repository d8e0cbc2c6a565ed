//! Scenarios: load one, run it, and read its rows.
//!
//! ```
//! use irisilo::scenario::{Options, Scenario};
//!
//! let scenario = Scenario::parse(r#"Scenario(
//!     population: Synthetic(eyes: 20, captures: 2),
//!     schemes: [Split(division: Block, silos: 16)],
//!     rules: [Rule(metric: Hamming, threshold: 0.4)],
//!     steps: [Enrol(), Leak(from: Silos([3])), Attack(label: "occlusion", method: Occlusion())],
//! )"#)?;
//! let results = scenario.run(&Options::default())?;
//! assert!(results.rows[0].rate > Some(0.5));
//! # Ok::<(), irisilo::scenario::Error>(())
//! ```

mod error;
mod execute;
mod explore;
mod incident;
mod judge;
mod language;
mod measurement;
mod outline;
mod pin;
mod plan;
mod ranking;
mod results;
mod row;
mod source;

use std::path::Path;
use std::sync::Arc;

pub use error::Error;
pub use explore::{Counterexample, Exploration, Failure, Search};
pub(crate) use incident::Incident;
pub use language::{Expectation, Eyes, Figure, Published, Scenario, Sweep};
pub(crate) use measurement::{Fmr, Measurement};
pub(crate) use outline::{CaseOutline, Collector, DIGEST_FORMAT, Outline, Unit};
pub use plan::{Estimate, Plan};
pub use ranking::{Risk, RiskBasis, Standing};
pub use results::{Finding, Results, Violation};
pub use row::{FmrBasis, Row};
pub use source::{BuiltIn, built_ins, find};

use crate::attack::Registry;
use crate::population::Population;
pub use crate::protocol::Actor;
use crate::ron_text::spelled_out;
pub use crate::step::{Basis, Hosts, Kind, Rule, Step};
pub use crate::world::{Breakdown, Check, Event, TraceFilter};

/// Told the name of a stage, how much of it is done, and its size. It may be called from any thread.
pub type Progress = Arc<dyn Fn(&str, usize, usize) + Send + Sync>;

/// How to run. Only the registry can change a result.
#[derive(Clone)]
pub struct Options {
    /// Threads. The default is one for each core.
    pub jobs: usize,
    /// The attacks that `Custom` can name.
    pub registry: Registry,
    /// Which events go to `tracing`, if a subscriber wants the target `irisilo::event` at debug level.
    pub trace: TraceFilter,
    /// Whether results may hold a few loaded templates, for pictures. Synthetic ones always may.
    pub show_real_templates: bool,
    /// How many processes share the run. Each may take on the limit of work.
    pub shards: usize,
    /// Told how the run is going.
    pub progress: Progress,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            jobs: std::thread::available_parallelism().map_or(1, usize::from),
            registry: Registry::default(),
            trace: TraceFilter::default(),
            show_real_templates: false,
            shards: 1,
            progress: Arc::new(|_, _, _| {}),
        }
    }
}

impl Scenario {
    /// Loads the population and checks everything, without simulating.
    pub fn plan(&self, options: &Options) -> Result<Plan, Error> {
        Plan::new(self, options)
    }

    /// Checks it and runs it.
    pub fn run(&self, options: &Options) -> Result<Results, Error> {
        self.plan(options)?.run(options)
    }

    /// Its own population, whatever it sweeps over.
    pub fn population(&self, options: &Options) -> Result<Population, Error> {
        language::validate(self, &options.registry)
            .map_err(|mistake| self.origin.blame(mistake))?;
        Ok(
            plan::Source::open(&self.population, &self.origin.folder, options)?
                .population(self.seed),
        )
    }

    /// The scenario with another seed. A `Digest` can't hold then, and is dropped.
    pub fn with_seed(mut self, seed: u64) -> Self {
        let expected = self.expect.len();
        self.expect
            .retain(|expectation| !matches!(expectation, Expectation::Digest(_)));
        if self.expect.len() < expected {
            self.origin
                .notes
                .push("The seed was overridden, so the `Digest` expectation is skipped.".into());
        }
        (self.seed, self.sweep.seeds) = (seed, Vec::new());
        self
    }

    /// The scenario on other eyes, with images encoded at its own size. Its expectations were made
    /// for its own eyes, and are dropped.
    pub fn with_population(mut self, path: &Path) -> Result<Self, Error> {
        let (Eyes::Synthetic(crate::population::Synthetic { rows, columns, .. })
        | Eyes::Files { rows, columns, .. }) = self.population;
        let path = std::path::absolute(path).map_err(Error::at(path))?;
        (self.population, self.sweep.populations) = (
            Eyes::Files {
                path,
                public_eyes: None,
                rows,
                columns,
            },
            Vec::new(),
        );
        // An unsafe design stays unsafe on any eyes.
        self.expect
            .retain(|expectation| matches!(expectation, Expectation::Violation { .. }));
        self.origin
            .notes
            .push("The population was overridden, so expectations are skipped.".into());
        Ok(self)
    }

    /// The file or built-in name that it came from.
    pub fn name(&self) -> &str {
        &self.origin.name
    }

    /// The scenario with every default spelled out, and paths that hold from any folder.
    pub fn to_ron(&self) -> String {
        spelled_out(&self.anchored()) + "\n"
    }

    fn anchored(&self) -> Self {
        let mut anchored = self.clone();
        for eyes in anchored
            .sweep
            .populations
            .iter_mut()
            .chain([&mut anchored.population])
        {
            if let Eyes::Files { path, .. } = eyes {
                let joined = self.origin.folder.join(&path);
                *path = std::path::absolute(&joined)
                    .unwrap_or(joined)
                    .to_string_lossy()
                    .into_owned()
                    .into();
            }
        }
        anchored
    }
}
