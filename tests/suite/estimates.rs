//! What `check` expects a run to take. `benches/run` holds that against real runs; here only
//! differences of orders of magnitude count, which no busy machine can make or hide.

use irisilo::scenario::{Estimate, Options, Scenario};

use crate::harness::{every_scheme, irisilo};

const GENUINE: &str = r#"Genuine(label: "g")"#;

fn text(eyes: &str, scheme: &str, rest: &str, steps: &str) -> String {
    format!(
        "(population: Synthetic(captures: 3, public_eyes: 16, {eyes}), schemes: [{scheme}], {rest}, steps: [Enrol(), {steps}])"
    )
}

fn estimate(eyes: &str, scheme: &str, rest: &str, steps: &str) -> Estimate {
    let options = Options {
        jobs: 1,
        ..Options::default()
    };
    let scenario = Scenario::parse(&text(eyes, scheme, rest, steps)).unwrap();
    scenario.plan(&options).unwrap().estimate(&options).unwrap()
}

const FIXED: &str = "rules: [Rule(threshold: 0.42)]";

#[test]
fn it_counts_the_work_that_its_sample_leaves_out() {
    let seconds = |eyes, rest, steps: &str| estimate(eyes, "Salted()", rest, steps).seconds;
    let little = seconds("eyes: 100", FIXED, GENUINE);
    let seeds = format!(
        "{FIXED}, sweep: Sweep(seeds: {:?})",
        Vec::from_iter(0..5000)
    );
    let attack = |method| format!(r#"Leak(from: AllSilos), Attack(label: "a", method: {method})"#);
    let much = [
        ("records", seconds("eyes: 1000000", FIXED, GENUINE)),
        ("seeds", seconds("eyes: 100", &seeds, GENUINE)),
        (
            "calibration",
            seconds("eyes: 4000", "rules: [Rule(fmr: 0.000001)]", "Wait(ms: 1)"),
        ),
        (
            "impostors",
            seconds("eyes: 5000", FIXED, r#"Impostor(label: "i")"#),
        ),
        (
            "repeats",
            seconds(
                "eyes: 100",
                FIXED,
                &format!("Repeat(times: 10000, steps: [{GENUINE}])"),
            ),
        ),
        (
            "attempts",
            seconds("eyes: 1000", FIXED, &attack("Preimage(), attempts: 10000")),
        ),
        (
            "guesses",
            seconds("eyes: 10", FIXED, &attack("Invert(guesses: 100000000)")),
        ),
    ];
    for (what, seconds) in much {
        assert!(
            seconds > 100.0 * little,
            "{what}: {seconds} against {little}"
        );
    }
}

#[test]
fn memory_follows_the_size_of_templates_and_not_the_seeds() {
    let megabytes = |eyes, rest| estimate(eyes, "Shared()", rest, GENUINE).megabytes;
    let usual = megabytes("eyes: 200", FIXED);
    let seeds = format!("{FIXED}, sweep: Sweep(seeds: {:?})", Vec::from_iter(0..100));
    assert!(megabytes("eyes: 200", &seeds) < 1.2 * usual);
    assert!(megabytes("eyes: 200, planes: 4, rows: 16, columns: 256", FIXED) > 2.0 * usual);
}

#[test]
fn every_scheme_can_be_sampled_under_every_kind_of_step() {
    let steps = r#"Genuine(label: "g"), Impostor(label: "i"), Identify(label: "s"), Leak(from: AllSilos, share: 0.1),
        Meanwhile(steps: [Replace()]), Repeat(times: 20, steps: [Attack(label: "a", method: Wolf(), attempts: 2)]), Revoke()"#;
    let eyes = "eyes: 3, captures: 12";
    let text = text(
        eyes,
        &every_scheme().join(", "),
        "rules: [Rule(fmr: 0.1)]",
        steps,
    )
    .replacen("captures: 3, ", "", 1);
    let options = Options::default();
    let plan = Scenario::parse(&text).unwrap().plan(&options).unwrap();
    let Estimate {
        seconds, megabytes, ..
    } = plan.estimate(&options).unwrap();
    assert!(seconds > 0.0 && seconds.is_finite() && megabytes.is_finite());
}

#[test]
fn check_prints_seconds_and_megabytes_unless_told_not_to() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("a.ron"),
        text("eyes: 100", "Whole()", FIXED, GENUINE),
    )
    .unwrap();
    let check = |more: &[&str]| irisilo(folder.path(), &[&["check", "a.ron"], more].concat()).out;
    let line = check(&["--jobs", "3", "--shards", "2"]);
    assert!(
        line.starts_with("a.ron: fine. 2 simulations: about "),
        "{line}"
    );
    assert!(
        line.contains(" s and ") && line.ends_with(" MB on 3 threads, for each shard.\n"),
        "{line}"
    );
    assert_eq!(check(&["--no-estimate"]), "a.ron: fine. 2 simulations.\n");
}

#[test]
fn calibration_past_the_limit_is_refused_however_many_the_shards() {
    let rest = format!(
        "rules: [Rule(fmr: 0.000001)], sweep: Sweep(seeds: {:?})",
        Vec::from_iter(0..500)
    );
    let scenario = Scenario::parse(&text("eyes: 4000", "SIris()", &rest, GENUINE)).unwrap();
    let refused = scenario.plan(&Options {
        shards: 1000,
        ..Options::default()
    });
    let message = refused.err().unwrap().to_string();
    assert!(
        message.contains("setting the thresholds needs"),
        "{message}"
    );
}
