//! Small random scenarios: schemes, steps, attacks and faults.

use irisilo::random::Random;
use irisilo::scenario::{Error, Options, Results, Scenario};
use rand::RngExt;
use rand::seq::IndexedRandom;

/// Designs that score exactly as `Whole()` does, and need no token.
pub const PLAIN: &[&str] = &[
    "Whole()",
    "Split(division: Block, silos: 4)",
    "Split(division: Block, silos: 4, matching: Central)",
    "Split(division: RDispersion, silos: 4, cut_at: Terminal)",
    "Split(division: RDispersion, silos: 3, cut_at: Terminal, blind: true)",
    "Split(division: ZDispersion, silos: 4)",
    "Split(division: Grid(rows: 2), silos: 4, padding: Reference, replicas: 2)",
    "Shared()",
    "Shared(reveal: Shifts)",
    "Shared(reveal: Decision)",
    "Homomorphic()",
    "Encrypted()",
    "Encrypted(then: Split(division: Block, silos: 2))",
];

const OTHERS: &[&str] = &[
    "Salted()",
    "Salted(then: Split(division: Block, silos: 4))",
    "TwoShare()",
    "OnCard()",
    "Bloom(sectors: 16)",
    "SIris(features: Responses)",
    "Watermark()",
    "Fragile(by: WeakResponse())",
    "Commitment(code: ReedMullerProduct(rows: 32, columns: 16))",
    "Extractor(code: ReedMullerProduct(rows: 32, columns: 16), then: Split(division: Block, silos: 2))",
];

const DEFENCES: &[&str] = &[
    "",
    "",
    "",
    "lockout: 2",
    "lockout: 3, reply: Score",
    "reply: Score",
    "min_valid_bits: 300",
    "check_counts: true",
];

pub const LEAKS: &[&str] = &[
    "Leak(from: AnySilos(1))",
    "Leak(from: Silos([0]))",
    "Leak(from: AllSilos)",
    "Leak(from: AllSilos, share: 0.5)",
    "Leak(from: Tally)",
    "Leak(from: Terminal)",
    "Leak(from: Tokens)",
    "Leak(from: KeyHolder)",
];

pub const TAPS: &[&str] = &[
    "Tap(on: Silo(0))",
    "Tap(on: Tally)",
    "Tap(on: Terminal)",
    "Tap(on: Authority)",
    "Tap(on: KeyHolder)",
];

pub const FAULTS: &[&str] = &[
    "Network(loss: 0.3)",
    "Network(loss: 0.1, duplicate: 0.3, reorder: 0.2)",
    "Crash(actor: Silo(0))",
    "Crash(actor: Tally)",
    "Crash(actor: Terminal)",
    "Partition(from: [Tally], one_way: true)",
    "Meanwhile(after_ms: 20, steps: [Crash(actor: Tally), Wait(ms: 3000), Restart(actor: Tally)])",
];

pub const NAMED_ATTACKS: &[&str] = &[
    "Wolf()",
    "Occlusion()",
    "Learned()",
    "Donor()",
    "Replay()",
    "HillClimb(budget: 4)",
    "TallyOracle(budget: 3)",
    "CentreSearch(budget: 3)",
    "ShiftOracle(budget: 3)",
    "Invert(guesses: 100)",
];

/// A scenario in parts, each as RON.
#[derive(Clone, Debug)]
pub struct Draft {
    pub seed: u64,
    pub eyes: usize,
    pub schemes: Vec<String>,
    pub defences: String,
    pub rule: String,
    pub risk_limit: f64,
    /// After `Enrol()`.
    pub steps: Vec<String>,
    labels: usize,
}

pub fn pick(choices: &[&str], random: &mut Random) -> String {
    (*choices.choose(random).unwrap()).into()
}

impl Draft {
    /// One scheme, and no steps yet.
    pub fn new(seed: u64, random: &mut Random) -> Self {
        let scheme = pick(
            if random.random_bool(0.6) {
                PLAIN
            } else {
                OTHERS
            },
            random,
        );
        let rules = [
            "Rule(fmr: 0.01)",
            "Rule(fmr: 0.003)",
            "Rule(metric: Daugman, fmr: 0.01)",
        ];
        Self {
            seed,
            eyes: 16,
            schemes: vec![scheme],
            defences: pick(DEFENCES, random),
            rule: pick(&rules, random),
            risk_limit: *[0.25, 0.5, 0.9].choose(random).unwrap(),
            steps: Vec::new(),
            labels: 0,
        }
    }

    /// Adds a step that makes a row, and gives its label.
    pub fn add_row(&mut self, step: &str, fields: &str) -> String {
        self.labels += 1;
        let label = format!("{}-{}", step.to_lowercase(), self.labels);
        self.steps
            .push(format!("{step}(label: {label:?}, {fields})"));
        label
    }

    pub fn add_attack(&mut self, method: &str, attempts: usize) -> String {
        self.add_row("Attack", &format!("method: {method}, attempts: {attempts}"))
    }

    /// Adds some leaks, taps, traffic, replacements and named attacks, with no fault.
    pub fn add_history(&mut self, most: usize, random: &mut Random) {
        for _ in 0..random.random_range(0..=most) {
            match random.random_range(0..12) {
                0..=3 => self.steps.push(pick(LEAKS, random)),
                4 | 5 => self.steps.push(pick(TAPS, random)),
                6 => self.steps.push(pick(
                    &["Replace()", "Replace()", "Replace(share: 0.5)"],
                    random,
                )),
                7 => _ = self.add_row("Genuine", ""),
                8 => {
                    _ = self.add_row(
                        "Impostor",
                        &format!("limit: {}", random.random_range(1..200)),
                    )
                }
                9 => _ = self.add_row("Identify", &format!("limit: {}", random.random_range(1..6))),
                _ => _ = self.add_attack(&pick(NAMED_ATTACKS, random), random.random_range(1..=2)),
            }
        }
    }

    pub fn text(&self) -> String {
        let Self {
            seed,
            eyes,
            defences,
            rule,
            risk_limit,
            ..
        } = self;
        let (schemes, steps) = (self.schemes.join(", "), self.steps.join(",\n"));
        format!(
            "Scenario(seed: {seed}, population: Synthetic(eyes: {eyes}, captures: 3, public_eyes: 12, rows: 4, columns: 64),
schemes: [{schemes}], rules: [{rule}], defences: Defences({defences}), max_shift: 4, risk_limit: {risk_limit}, steps: [Enrol(),
{steps}])"
        )
    }

    /// Runs it, without the steps that turn out to apply to no scheme. Each step is on a line of its own.
    pub fn run(&mut self) -> Results {
        loop {
            let options = Options {
                jobs: 0,
                ..Options::default()
            };
            match Scenario::parse(&self.text()).and_then(|scenario| scenario.run(&options)) {
                Ok(results) => return results,
                Err(Error::Scenario { line, cause, .. })
                    if cause.contains("applies to no scheme") =>
                {
                    self.steps.remove(line - 3);
                }
                // Where only match bits are opened, there is no score to reply with, and no normalised distance.
                Err(Error::Scenario { cause, .. }) if cause.contains("no party has a score") => {
                    self.defences = String::new()
                }
                Err(Error::Scenario { cause, .. }) if cause.contains("can compute only") => {
                    self.rule = "Rule(fmr: 0.01)".into()
                }
                Err(error) => panic!("{error}\n{}", self.text()),
            }
        }
    }
}
