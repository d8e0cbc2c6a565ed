//! What must hold of the engine, whatever the scheme or attack.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;
use std::sync::{Arc, Mutex};

use irisilo::attack::{Access, Attack, Bench, Method, Public, Registry, Reply, Search, Target};
use irisilo::population::{Eye, Gallery, Population, Synthetic};
use irisilo::protocol::Cheat;
use irisilo::random::Random;
use irisilo::scenario::{Error, Options, Scenario};
use irisilo::scheme::Scheme;
use irisilo::template::{Capture, Template};
use ron::extensions::Extensions;
use tempfile::tempdir;

use crate::harness::{command, files, finish, run};
use crate::shipped::{scaled_down, shipped};

#[test]
fn every_row_comes_from_messages_between_actors() {
    let with = |fault: &str| {
        run(&format!(
            r#"population: Synthetic(eyes: 6, captures: 2), schemes: [Split(division: Block, silos: 4)], rules: [Rule(metric: Hamming, threshold: 1)],
            steps: [Enrol(), Leak(from: AllSilos), {fault} Genuine(label: "g"), Impostor(label: "i"), Identify(label: "s"), Attack(label: "a", method: Occlusion())]"#
        ))
    };
    for row in with("").rows {
        // A claim and a verdict, and a query and an answer for each silo.
        assert_eq!(
            (row.accepted, row.messages_per_trial),
            (row.trials, Some(10.0)),
            "{}",
            row.label
        );
    }
    for actor in ["Terminal", "Tally", "Silo(3)"] {
        let results = with(&format!("Crash(actor: {actor}),"));
        assert!(
            results
                .rows
                .iter()
                .all(|row| row.trials > 0 && (row.accepted, row.unavailable) == (0, row.trials)),
            "{actor}"
        );
    }
}

/// What an attack did and heard, by record.
type Transcript = BTreeMap<u32, Vec<Entry>>;

#[derive(Debug, PartialEq)]
enum Entry {
    Made(Template),
    Heard(String, u64),
}

static TRANSCRIPT: Mutex<Transcript> = Mutex::new(BTreeMap::new());

fn note(record: u32, entry: Entry) {
    TRANSCRIPT
        .lock()
        .unwrap()
        .entry(record)
        .or_default()
        .push(entry);
}

fn ron() -> ron::Options {
    ron::Options::default()
        .with_default_extension(Extensions::IMPLICIT_SOME | Extensions::UNWRAP_VARIANT_NEWTYPES)
}

/// Any built-in attack, with all that it does written down.
#[derive(serde::Deserialize)]
#[serde(from = "String")]
struct Spy(Arc<dyn Attack>);

struct SpiedSearch(u32, Box<dyn Search>);

impl From<String> for Spy {
    fn from(method: String) -> Self {
        Self(
            ron()
                .from_str::<Method>(&method)
                .unwrap()
                .attack(&Registry::default())
                .unwrap()
                .unwrap(),
        )
    }
}

impl Attack for Spy {
    fn forge(
        &self,
        public: &Public,
        target: &Target,
        attempts: usize,
        random: &mut Random,
    ) -> Vec<Capture> {
        self.0.forge(public, target, attempts, random)
    }

    fn forge_all(
        &self,
        public: &Public,
        targets: &[&Target],
        attempts: usize,
        bench: &mut Bench,
    ) -> Vec<Vec<Capture>> {
        let forged = self.0.forge_all(public, targets, attempts, bench);
        for (target, probes) in targets.iter().zip(&forged) {
            probes
                .iter()
                .for_each(|probe| note(target.record, Entry::Made(probe.template.clone())));
        }
        forged
    }

    fn objection(&self, access: &Access, scheme: &Scheme) -> Option<String> {
        self.0.objection(access, scheme)
    }

    fn budget(&self) -> usize {
        self.0.budget()
    }

    fn cheat(&self, public: &Public, probe: &Capture) -> Option<Cheat> {
        self.0.cheat(public, probe)
    }

    fn search(
        &self,
        public: &Public,
        target: &Target,
        start: Capture,
        random: Random,
    ) -> Option<Box<dyn Search>> {
        Some(Box::new(SpiedSearch(
            target.record,
            self.0.search(public, target, start, random)?,
        )))
    }
}

impl Search for SpiedSearch {
    fn ask(&mut self) -> Option<Capture> {
        self.1
            .ask()
            .inspect(|query| note(self.0, Entry::Made(query.template.clone())))
    }

    fn hear(&mut self, reply: &Reply, target: &Target) {
        let counts = irisilo::sim::fingerprint((
            &reply.counts,
            &reply.total,
            &reply.matches,
            target.fingerprint,
        ));
        note(
            self.0,
            Entry::Heard(format!("{} {:?}", reply.accepted, reply.score), counts),
        );
        self.1.hear(reply, target);
    }

    fn finish(&mut self) -> Capture {
        let probe = self.1.finish();
        note(self.0, Entry::Made(probe.template.clone()));
        probe
    }
}

const PUBLIC_EYES: usize = 8;

/// Two populations with the same public eyes, whose enrolled eyes agree only where `shows(capture, column)`.
fn twins(shows: fn(usize, usize) -> bool) -> [Vec<Vec<Template>>; 2] {
    let population = Population::synthetic(
        &Synthetic {
            eyes: PUBLIC_EYES + 3,
            captures: 2,
            ..Synthetic::default()
        },
        3,
    );
    let eyes: Vec<Eye> = (0..population.eyes())
        .map(|eye| Eye {
            name: eye.to_string(),
            captures: population.eye(eye),
        })
        .collect();
    let geometry = population.geometry();
    let (enrolled, _) = Population::loaded(Arc::new(Gallery {
        geometry,
        eyes: eyes.clone(),
    }))
    .split(PUBLIC_EYES, 0);
    [false, true].map(|altered| {
        let alter = |eye: &Eye| {
            let altered = altered && (0..3).any(|at| enrolled.name(at) == eye.name);
            let capture = |(number, capture): (usize, &Capture)| {
                Template::from_fn(geometry, |site| {
                    match capture.template.get(geometry.index(site)) {
                        bit if !altered || shows(number, site.column) => bit,
                        bit => Some(bit != Some(true)),
                    }
                })
            };
            eye.captures.iter().enumerate().map(capture).collect()
        };
        eyes.iter().map(alter).collect()
    })
}

#[test]
fn no_attack_depends_on_a_bit_that_did_not_leak() {
    let sector: fn(usize, usize) -> bool =
        |capture, column| [32..64, 24..72][capture].contains(&column);
    let first_capture: fn(usize, usize) -> bool = |capture, _| capture == 0;
    let (blocks, all_then_new) = (
        "Split(division: Block, silos: 4)",
        "Leak(from: AllSilos), Replace()",
    );
    let second_capture: fn(usize, usize) -> bool = |capture, _| capture == 1;
    let incidents = [
        (
            blocks,
            r#"Leak(from: Silos([1])), Tap(on: Silo(1)), Genuine(label: "g")"#,
            sector,
        ),
        (blocks, "Leak(from: Silos([1])), Tap(on: Tally)", sector),
        (blocks, all_then_new, first_capture),
        (
            "Salted()",
            "Leak(from: AllSilos), Leak(from: Tokens), Replace()",
            first_capture,
        ),
        (
            "Salted()",
            r#"Tap(on: Terminal), Genuine(label: "g")"#,
            second_capture,
        ),
        (
            "Commitment(code: HadamardReedSolomon())",
            all_then_new,
            first_capture,
        ),
        ("Commitment(code: TwoBch())", all_then_new, first_capture),
        (
            "Defended(by: Defences(), then: Shared(reveal: Shifts))",
            "Breach(of: [Terminal, Silo(0)]), Lie(silos: [1], to: Admit)",
            |_, _| false,
        ),
    ];
    let options = Options {
        registry: Registry::default().with::<Spy>("spy"),
        ..Options::default()
    };
    let methods: Vec<String> = Method::candidates(20, &Registry::default())
        .iter()
        .map(|method| ron().to_string(method).unwrap())
        .collect();
    let mut untried: BTreeSet<&String> = methods.iter().collect();
    for (scheme, incident, shows) in incidents {
        let folders = [tempdir().unwrap(), tempdir().unwrap()];
        let populations: Vec<String> = folders
            .iter()
            .zip(twins(shows))
            .map(|(folder, eyes)| {
                files(folder.path(), eyes, &format!("public_eyes: {PUBLIC_EYES}"))
            })
            .collect();
        for method in methods
            .iter()
            .filter(|method| scheme == blocks || untried.contains(method))
            .collect::<Vec<_>>()
        {
            let transcript = |population: &String| {
                let text = format!(
                    r#"Scenario(population: {population}, schemes: [{scheme}], rules: [Rule(threshold: 0.431)], defences: Defences(reply: Score),
                    steps: [Enrol(), {incident}, Attack(label: "a", method: Custom(name: "spy", params: {method:?}), attempts: 2)])"#
                );
                match Scenario::parse(&text).unwrap().run(&options) {
                    Err(Error::Scenario { cause, .. })
                        if cause.contains("applies to no scheme") =>
                    {
                        None
                    }
                    results => Some((
                        results.unwrap().digest,
                        std::mem::take(&mut *TRANSCRIPT.lock().unwrap()),
                    )),
                }
            };
            let (Some((digest, first)), Some((other_digest, second))) =
                (transcript(&populations[0]), transcript(&populations[1]))
            else {
                continue;
            };
            assert!(
                digest != other_digest && first.len() == 3,
                "the twins must differ"
            );
            for (first, second) in first.values().zip(second.values()) {
                // A reply may tell an adaptive attack something, but nothing else may.
                let parting = first
                    .iter()
                    .zip(second)
                    .find(|(first, second)| first != second);
                assert!(
                    matches!(parting, None | Some((Entry::Heard(..), Entry::Heard(..)))),
                    "{method} under {scheme}"
                );
            }
            untried.remove(method);
        }
    }
    assert!(
        untried.is_empty(),
        "no incident here lets these attacks run: {untried:?}"
    );
}

#[test]
fn a_dying_actor_fails_the_run() {
    #[derive(serde::Deserialize)]
    struct Lazy {}

    impl Attack for Lazy {
        fn forge(&self, _: &Public, _: &Target, _: usize, _: &mut Random) -> Vec<Capture> {
            Vec::new()
        }
    }

    let text = r#"Scenario(population: Synthetic(eyes: 2), schemes: [Whole()],
        steps: [Enrol(), Leak(from: AllSilos), Attack(label: "a", method: Custom(name: "lazy"))])"#;
    let options = Options {
        registry: Registry::default().with::<Lazy>("lazy"),
        ..Options::default()
    };
    let error = Scenario::parse(text).unwrap().run(&options).unwrap_err();
    assert!(error.to_string().contains("Attacker died"), "{error}");
}

/// Scalar code is too slow in a debug build for more than a few scenarios. `.ci/run` names a release
/// build, and then every one is held to the debug build's results.
#[test]
fn a_scenario_has_one_result_across_processes_threads_builds_and_instruction_sets() {
    const FEW: [&str; 4] = [
        "one-silo-breached.ron",
        "bad-day.ron",
        "learned-attacker.ron",
        "blinded-counts.ron",
    ];
    let (folder, release) = (tempdir().unwrap(), std::env::var_os("IRISILO_OTHER_BUILD"));
    let is_wanted = |scenario: &Scenario| {
        release.is_some() || FEW.iter().any(|name| scenario.name().ends_with(name))
    };
    let scenarios: Vec<Scenario> = shipped().into_iter().filter(is_wanted).collect();
    assert!(scenarios.len() >= FEW.len());
    for scenario in scenarios {
        let is_small = scenario.plan(&Options::default()).unwrap().work() < 1e7;
        let scenario = scaled_down(scenario, if is_small { 70 } else { 3 });
        std::fs::write(folder.path().join("scenario.ron"), scenario.to_ron()).unwrap();
        let args = |jobs| ["run", "scenario.ron", "--json", "--jobs", jobs];
        let expected = finish(&mut command(folder.path(), &args("2"))).out;
        assert!(expected.contains("\"digest\""), "{}", scenario.name());
        for (jobs, simd) in [("1", "on"), ("7", "off")] {
            let mut other = Command::new(
                release
                    .as_deref()
                    .unwrap_or(env!("CARGO_BIN_EXE_irisilo").as_ref()),
            );
            other
                .current_dir(folder.path())
                .args(args(jobs))
                .env("IRISILO_SIMD", simd);
            assert_eq!(finish(&mut other).out, expected, "{}", scenario.name());
        }
    }
}
