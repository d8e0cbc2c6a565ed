//! The `Link` step, and D_sys.

use irisilo::random::stream;
use irisilo::scenario::Results;
use irisilo::stats::Linkage;
use rand::RngExt;

use crate::harness::{run, try_run};

fn linkage(
    mated: impl IntoIterator<Item = f64>,
    non_mated: impl IntoIterator<Item = f64>,
) -> Linkage {
    let mut linkage = Linkage::default();
    mated
        .into_iter()
        .for_each(|distance| linkage.mated.add(distance));
    non_mated
        .into_iter()
        .for_each(|distance| linkage.non_mated.add(distance));
    linkage
}

fn d_sys(results: &Results, scheme: usize, label: &str) -> f64 {
    results.row(scheme, label).unwrap().linkability.unwrap()
}

#[test]
fn d_sys_of_separated_equal_and_missing_distances() {
    assert_eq!(
        linkage([0.1, 0.3999], [0.4001, f64::INFINITY]).d_sys(),
        Some(1.0)
    );
    assert_eq!(linkage([0.1, 0.3], [0.1, 0.3, 0.1, 0.3]).d_sys(), Some(0.0));
    assert_eq!(linkage([f64::INFINITY], [f64::INFINITY]).d_sys(), Some(0.0));
    // Three quarters of the mated mass at a likelihood ratio of 3, where D is a half.
    assert_eq!(
        linkage([0.1, 0.1, 0.1, 0.5], [0.1, 0.5, 0.5, 0.5]).d_sys(),
        Some(0.375)
    );
    assert_eq!(linkage([0.1], []).d_sys(), None);
}

#[test]
fn d_sys_approaches_its_integral_and_its_floor_falls_with_the_sample() {
    let random = &mut stream(1, "distances", &[]);
    // Densities 2(1 - s) and 2s give D(s) = 1 - 2s below a half, and a mean of 5/12.
    let [(_, few), (d_sys, many)] = [100, 20_000].map(|pairs| {
        let rising: Vec<f64> = (0..5 * pairs)
            .map(|_| random.random::<f64>().sqrt())
            .collect();
        let linkage = linkage(
            rising[..pairs].iter().map(|s| 1.0 - s),
            rising[pairs..].iter().copied(),
        );
        (
            linkage.d_sys().unwrap(),
            Linkage::floor(&[&linkage], random).unwrap(),
        )
    });
    assert!((d_sys - 5.0 / 12.0).abs() < 0.01, "{d_sys}");
    assert!((0.02..0.1).contains(&few) && many < 0.01, "{few}, {many}");
}

#[test]
fn plain_templates_link_and_one_secret_share_does_not() {
    let results = run(
        r#"population: Synthetic(eyes: 100, captures: 2), schemes: [Whole(), Shared()],
        rules: [Rule(threshold: 0.4)],
        steps: [Enrol(), Leak(from: Silos([0])), Replace(), Leak(from: Silos([0])), Link(label: "link")],
        expect: [Rate(label: "link", of: Linkability, scheme: 0, at_least: 0.9)]"#,
    );
    let (plain, share) = (
        results.row(0, "link").unwrap(),
        results.row(1, "link").unwrap(),
    );
    assert!(results.passed);
    assert_eq!(
        (
            plain.trials,
            plain.eyes,
            plain.rate,
            plain.method.as_deref()
        ),
        (100, 100, None, Some("Bits()"))
    );
    assert!(d_sys(&results, 1, "link") < 2.5 * share.linkability_floor.unwrap());
    assert!(irisilo::report::table(&results).contains("by chance"));
}

#[test]
fn dispersed_leaks_that_hardly_overlap_link_once_they_are_predicted() {
    let results = run(
        r#"population: Synthetic(eyes: 64, captures: 2, public_eyes: 100), rules: [Rule(threshold: 0.4)],
        schemes: [Split(division: RDispersion, silos: 16)],
        steps: [Enrol(), Leak(from: AnySilos(1)), Replace(), Leak(from: AnySilos(1)),
            Link(label: "bits", method: Bits()), Link(label: "best")]"#,
    );
    assert!(
        d_sys(&results, 0, "best") > d_sys(&results, 0, "bits") + 0.1,
        "{}",
        irisilo::report::table(&results)
    );
}

#[test]
fn linking_needs_two_leaked_enrolments() {
    let with = |steps: &str| {
        try_run(&format!(
            r#"population: Synthetic(eyes: 4, captures: 2), schemes: [Whole()], rules: [Rule(threshold: 0.4)],
            steps: [Enrol(), {steps}, Link(label: "link")]"#
        ))
    };
    for steps in [
        "Leak(from: AllSilos), Replace()",
        "Replace(), Leak(from: AllSilos), Leak(from: AllSilos)",
    ] {
        assert!(
            with(steps)
                .unwrap_err()
                .to_string()
                .contains("another `Leak`")
        );
    }
    let results = with("Leak(from: AllSilos), Replace(share: 0.0), Leak(from: AllSilos)").unwrap();
    assert!(results.rows[0].linkability.is_none() && results.rows[0].reason.is_some());
}
