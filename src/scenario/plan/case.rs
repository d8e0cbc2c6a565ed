//! One scheme under one combination of the sweep, ready to be simulated.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Source;
use crate::attack::Registry;
use crate::mistake::{Mistake, Place};
use crate::protocol::ActorConfig;
use crate::scenario::outline::{CaseOutline, RunKind};
use crate::scenario::{Options, Scenario};
use crate::scheme::{self, Defences, Design, DesignError, Scheme};

use crate::sim::MS;
use crate::step::{Enrol, Rule, Script, Setup, Step, walk};
use crate::template::Metric;
use crate::world::{Participants, WorldConfig};

pub struct Case {
    pub outline: CaseOutline,
    /// Until they are calibrated, rules with an `fmr` have a threshold of 0.
    pub(super) runs: BTreeMap<RunKind, Setup>,
    /// Until `Strongest` has chosen, the run in which it will.
    pub(super) rehearsal: Option<Setup>,
}

/// The eyes of one seed, with the records that the scenario's `Enrol` makes.
pub fn participants(
    scenario: &Scenario,
    source: &Source,
    seed: u64,
    learns: bool,
    place: &Place,
) -> Result<Arc<Participants>, Mistake> {
    let (enrolled, public) = source
        .split(seed, learns)
        .map_err(|error| place.mistake(error))?;
    let found = walk(
        &scenario.steps,
        &Place::of("steps"),
        &mut |step, place| match step {
            Step::Enrol(enrol) => Err((enrol.clone(), place.clone())),
            _ => Ok(()),
        },
    );
    let (
        Enrol {
            each_capture,
            limit,
        },
        place,
    ) = found.err().unwrap_or_default();
    let participants = Participants::enrolling(enrolled, public, each_capture, limit, seed);
    participants
        .map(Arc::new)
        .map_err(|error| place.mistake(error))
}

/// Some steps, under the scenario's rules.
pub fn script(scenario: &Scenario, steps: Vec<Step>, options: &Options) -> Script {
    Script::new(
        steps,
        scenario.all_rules(),
        scenario.hosts.clone(),
        &options.registry,
    )
}

impl Case {
    pub fn new(
        scenario: &Scenario,
        outline: CaseOutline,
        participants: &Arc<Participants>,
        script: &Script,
    ) -> Result<Self, Mistake> {
        let scheme = assemble(
            scenario,
            &outline,
            &scenario.schemes[outline.scheme],
            scenario.defences,
            participants,
            script.registry(),
        )?;
        let outline = CaseOutline {
            silos: scheme.silos(),
            records: participants.roster.len(),
            is_synthetic: participants.population.is_synthetic(),
            key_bits: scheme.key_bits(),
            ..outline
        };
        let rule = |rule: Rule| scheme::Rule {
            metric: rule.metric,
            threshold: rule.threshold.unwrap_or(0.0),
        };
        let world = WorldConfig {
            rescores: true,
            actors: ActorConfig {
                scheme,
                seed: outline.seed,
                timeout: scenario.timeout_ms * MS,
                retries: scenario.retries,
            },
            participants: participants.clone(),
            rules: scenario.all_rules().into_iter().map(rule).collect(),
        };
        Ok(Self {
            outline,
            rehearsal: None,
            runs: [(
                RunKind::Main,
                Setup {
                    world,
                    script: script.clone(),
                },
            )]
            .into(),
        })
    }

    pub fn main(&self) -> &Setup {
        &self.runs[&RunKind::Main]
    }

    pub fn scheme(&self) -> &Scheme {
        &self.main().world.actors.scheme
    }
}

/// A case's design, or a variant of it, for some eyes.
pub(super) fn assemble(
    scenario: &Scenario,
    case: &CaseOutline,
    design: &Design,
    defences: Defences,
    participants: &Participants,
    registry: &Registry,
) -> Result<Arc<Scheme>, Mistake> {
    let scheme = design.assemble(
        participants.setting(case.max_shift, defences),
        registry.schemes(),
    );
    let suited = scheme.and_then(|scheme| {
        scenario
            .all_rules()
            .into_iter()
            .try_for_each(|rule| suits(&scheme, rule))?;
        Ok(Arc::new(scheme))
    });
    suited.map_err(|error| Place::of("schemes").item(case.scheme).mistake(error))
}

fn suits(
    scheme: &Scheme,
    Rule {
        metric: asked,
        threshold,
        ..
    }: Rule,
) -> Result<(), DesignError> {
    let own = scheme.metric(asked);
    if scheme.setting().defences.cohort && asked != Metric::ModifiedHamming {
        // A cohort measures a probe's agreement over the whole template, as only the modified distance does.
        Err(DesignError::CohortMetric(asked))
    } else if threshold.is_some() && own != asked {
        // A scheme with a metric of its own can meet an `fmr`, but a threshold for another means nothing to it.
        Err(DesignError::ForeignThreshold { asked, own })
    } else {
        scheme.check_metric(asked)
    }
}
