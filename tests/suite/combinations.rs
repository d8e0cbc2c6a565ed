//! Every scheme with every attack, step and fault: a result or a clear refusal, and never a silent 0%.

use irisilo::scenario::{Error, Kind};

use crate::harness::{choices, every_scheme, try_run};

/// Runs the steps, and checks what comes back. Returns whether they applied.
fn is_sound(scheme: &str, steps: &str) -> bool {
    let fields = format!(
        "population: Synthetic(eyes: 2, captures: 7, public_eyes: 4), schemes: [{scheme}], rules: [Rule(fmr: 0.1)], steps: [Enrol(), {steps}]"
    );
    let results = match try_run(&fields) {
        Ok(results) => results,
        Err(Error::Scenario { cause, .. }) if cause.contains("no scheme") => {
            return false;
        }
        Err(error) => panic!("{scheme}, {steps}: {error}"),
    };
    assert!(
        results.passed || steps.contains("Lie(") || steps.contains("Tamper("),
        "{scheme}, {steps}: {:?}",
        results.violations
    );
    for row in &results.rows {
        // Checked counts can catch a liar, and there is then no decision.
        let caught = if steps.contains("Lie(") {
            row.unavailable
        } else {
            0
        };
        assert!(
            (row.trials == caught) == row.rate.or(row.linkability).is_none(),
            "{scheme}, {steps}: {row:?}"
        );
        assert!(
            row.trials > 0 || row.reason.is_some(),
            "{scheme}, {steps}: {row:?}"
        );
        // With every store, key and token in hand, an attack that applies has something to work with.
        if row.kind == Kind::Attack
            && row.method.as_deref() == Some("Occlusion()")
            && steps.contains("Tap(on: Authority)")
        {
            assert!(row.bits_known > Some(0.9), "{scheme}, {steps}: {row:?}");
        }
    }
    assert!(
        irisilo::report::files(&results)
            .iter()
            .all(|(_, text)| !text.contains("NaN")),
        "{scheme}, {steps}"
    );
    true
}

#[test]
fn every_scheme_meets_every_attack() {
    let incidents = [
        r#"Leak(from: AnySilos(1)), Tap(on: Silo(0)), Tap(on: Tally), Genuine(label: "g")"#,
        "Leak(from: AllSilos), Leak(from: Tokens)",
        "Tap(on: Authority), Replace()",
    ];
    let cheating = ["Breach(of: [Terminal, Tally]), Lie(silos: [0], to: Admit)"];
    for method in choices("steps: [Attack(method: Nonesuch())]")
        .into_iter()
        .filter(|method| method != "Custom")
    {
        let budget = if choices(&format!("steps: [Attack(method: {method}(nonesuch: 0))]"))
            .contains(&"budget".into())
        {
            "budget: 3"
        } else if method == "Invert" {
            "guesses: 70"
        } else {
            ""
        };
        // `Strongest` tries the others on many more eyes, so one incident is enough for it.
        let incidents = match &*method {
            "Strongest" => &incidents[..1],
            "Invert" => &incidents[1..2],
            "Malformed" | "DecisionOracle" => &cheating,
            _ => &incidents,
        };
        let tries = every_scheme().into_iter().flat_map(|scheme| {
            incidents
                .iter()
                .map(move |incident| (scheme.clone(), incident))
        });
        let applied = tries.filter(|(scheme, incident)| {
            is_sound(
                scheme,
                &format!(r#"{incident}, Attack(label: "a", method: {method}({budget}))"#),
            )
        });
        assert!(applied.count() > 0, "{method} never applied");
    }
}

#[test]
fn every_scheme_meets_every_step_and_fault() {
    let steps = [
        r#"Impostor(label: "own", token: Own), Identify(label: "search"), Identify(label: "anyone", method: Wolf())"#,
        r#"Leak(from: AllSilos), Replace(), Leak(from: AllSilos), Link(label: "link"), Forget(), Breach(of: [Tally])"#,
        "Revoke(share: 0.5), Repeat(times: 2, steps: [Replace(wrap: false)]), UseRule(rule: Rule(metric: ModifiedHamming, fmr: 0.3))",
        "Network(loss: 0.2, duplicate: 0.2, reorder: 0.2), Meanwhile(steps: [Replace()]), Wait(ms: 3)",
        "Crash(actor: Tally), Replace(), Restart(actor: Tally), Partition(from: [Silo(0)]), Replace(), Heal()",
        r#"Lie(silos: [0], to: Admit), Impostor(label: "admitted"), Honest(), Lie(silos: [0], to: LockOut)"#,
        r#"Tamper(label: "swap", how: Swap()), Tamper(label: "plant", how: Plant()), Tamper(label: "damage", how: Damage())"#,
    ];
    // The leaderboard audits every scheme.
    for step in choices("steps: [Nonesuch()]") {
        assert!(
            ["Enrol", "Genuine", "Attack", "Tap", "Audit"].contains(&step.as_str())
                || steps.concat().contains(&format!("{step}(")),
            "{step}"
        );
    }
    for steps in steps {
        let applied = every_scheme()
            .into_iter()
            .filter(|scheme| is_sound(scheme, &format!(r#"{steps}, Genuine(label: "g")"#)));
        assert!(applied.count() > 0, "{steps} never applied");
    }
}
