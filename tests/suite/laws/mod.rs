//! The laws that compare runs, on seeded, generated scenarios. `docs/architecture.md` states them.
//!
//! `IRISILO_LAW_CASES=2000 cargo test --release laws::` runs that many scenarios for each law, and
//! `IRISILO_LAW_FIRST` names the first.

mod generator;
mod more_is_never_less;
mod one_answer;
mod only_what_happened;
mod risk_in_people;
mod unknown_is_never_safe;

use generator::Draft;
use irisilo::random::{Random, stream};

/// Holds a law to `quick` scenarios, or as many as the environment asks for. `holds` says whether a
/// scenario reached the hard case, which a fair share must.
fn check(law: &str, quick: u64, holds: impl Fn(Draft, &mut Random) -> bool) {
    let number = |name| {
        std::env::var(name)
            .ok()
            .map(|text| text.parse::<u64>().unwrap())
    };
    let (first, cases) = (
        number("IRISILO_LAW_FIRST").unwrap_or(0),
        number("IRISILO_LAW_CASES").unwrap_or(quick),
    );
    let (mut telling, mut failed) = (0, Vec::new());
    for case in first..first + cases {
        let random = &mut stream(case, law, &[]);
        let draft = Draft::new(case, random);
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| holds(draft, random))) {
            Ok(is_telling) => telling += u64::from(is_telling),
            Err(_) => failed.push(case),
        }
    }
    assert!(
        failed.is_empty(),
        "\"{law}\" fails in cases {failed:?}; repeat one with IRISILO_LAW_FIRST=N IRISILO_LAW_CASES=1"
    );
    assert!(
        10 * telling >= cases,
        "only {telling} of {cases} scenarios put \"{law}\" to the test"
    );
    println!("\"{law}\" holds in {cases} scenarios, of which {telling} reached the hard case");
}
