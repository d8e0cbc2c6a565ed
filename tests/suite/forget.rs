//! `Forget()` lets incidents stand apart.

use crate::harness::{run, try_run};

const SYSTEM: &str = "population: Synthetic(eyes: 8, captures: 3, public_eyes: 8),
    schemes: [Split(division: Block, silos: 16)], rules: [Rule(threshold: 0.4)]";
const EARLIER: &str = r#"Leak(from: AllSilos), Tap(on: Terminal), Genuine(label: "heard"), Attack(label: "all", method: Occlusion())"#;

#[test]
fn an_incident_after_forgetting_is_as_if_it_came_first() {
    let incident = r#"Genuine(label: "unheard"), Leak(from: AnySilos(1)),
        Attack(label: "one", method: Occlusion()), Attack(label: "best", method: Strongest())"#;
    let alone = run(&format!("{SYSTEM}, steps: [Enrol(), {incident}]"));
    let after = run(&format!(
        "{SYSTEM}, steps: [Enrol(), {EARLIER}, Forget(), {incident}]"
    ));
    assert_eq!(after.row(0, "all").unwrap().rate, Some(1.0));
    for label in ["one", "best"] {
        let [alone, after] = [&alone, &after].map(|results| results.row(0, label).unwrap());
        assert!(after.bits_known > Some(0.0) && after.bits_known < Some(0.1));
        assert_eq!(
            (after.bits_known, &after.method),
            (alone.bits_known, &alone.method)
        );
    }
}

#[test]
fn an_attack_that_needs_a_leak_has_none_after_forgetting() {
    let steps =
        format!(r#"Enrol(), {EARLIER}, Forget(), Attack(label: "none", method: Occlusion())"#);
    let error = try_run(&format!("{SYSTEM}, steps: [{steps}]"))
        .unwrap_err()
        .to_string();
    assert!(error.contains("applies to no scheme"), "{error}");
}
